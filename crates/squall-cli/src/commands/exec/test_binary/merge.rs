//! Joins the output of the processes that ran one test, so that it reads as that of one.

use std::collections::BTreeSet;

use super::output::{Line, MARK, Status, is_below};

/// What one process printed as it ran one test or subtest, and what squall makes of it.
pub struct Piece {
    pub test: String,
    /// Each with its line break.
    pub lines: Vec<String>,
    /// A result in place of the test's own, and the reasons.
    pub ruling: Option<(Status, Vec<String>)>,
}

struct Ending {
    test: String,
    status: Status,
    seconds: f64,
}

impl Piece {
    pub fn parsed(&self) -> impl Iterator<Item = Line<'_>> {
        self.lines.iter().map(|line| Line::parse(line))
    }

    /// The result of each test that it ran, after the ruling.
    fn endings(&self) -> Vec<Ending> {
        let ending = |line| match line {
            Line::Result {
                status,
                test,
                seconds,
            } => Some(Ending {
                test: test.to_owned(),
                status,
                seconds,
            }),
            _ => None,
        };
        let mut endings: Vec<_> = self.parsed().filter_map(ending).collect();
        let Some((ruled, _)) = self.ruling else {
            return endings;
        };
        // A process that died has said nothing of the test, nor of those that it is part of.
        let ends = self
            .test
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([self.test.len()]);
        for test in ends.map(|end| &self.test[..end]) {
            let has_begun = self
                .parsed()
                .any(|line| line == Line::Event { verb: "RUN", test });
            if (has_begun || test == self.test) && !endings.iter().any(|it| it.test == test) {
                endings.push(Ending {
                    test: test.to_owned(),
                    status: ruled,
                    seconds: 0.0,
                });
            }
        }
        for ending in &mut endings {
            let is_subtest = is_below(&ending.test, &self.test);
            if ruled == Status::Skip || !is_subtest {
                ending.status = ruled;
            }
        }
        endings
    }

    pub fn has_failed(&self) -> bool {
        self.endings().iter().any(|it| it.status == Status::Fail)
    }
}

/// The lines of a verbose run. `is_marked` asks for those of `-test.v=test2json`.
pub fn merge(pieces: &[Piece], is_marked: bool) -> Vec<String> {
    let mark = if is_marked { MARK } else { "" };
    let naming = |test: &str| format!("{mark}=== NAME  {test}\n");
    let (mut lines, mut events) = (Vec::new(), BTreeSet::new());
    let mut endings: Vec<Ending> = Vec::new();
    for piece in pieces {
        // Each process starts the tests above its own again. That is said once, but their messages stay theirs.
        let mut unnamed = None;
        for (line, parsed) in piece.lines.iter().zip(piece.parsed()) {
            match parsed {
                Line::Event { verb, test } if verb == "NAME" || !events.insert((verb, test)) => {
                    unnamed = Some(test)
                }
                Line::Event { .. } => {
                    unnamed = None;
                    lines.push(line.clone());
                }
                Line::Text => {
                    lines.extend(unnamed.take().map(naming).into_iter().chain([line.clone()]))
                }
                Line::Result { .. } | Line::Trailer => {}
            }
        }
        if let Some((_, reasons)) = &piece.ruling {
            lines.push(naming(&piece.test));
            lines.extend(
                reasons
                    .iter()
                    .map(|reason| format!("    squall: {reason}\n")),
            );
        }
        for new in piece.endings() {
            match endings.iter_mut().find(|old| old.test == new.test) {
                Some(old) => {
                    (old.status, old.seconds) =
                        (old.status.max(new.status), old.seconds.max(new.seconds))
                }
                None => endings.push(new),
            }
        }
    }
    endings.sort_by(|a, b| a.test.split('/').cmp(b.test.split('/')));
    // Go gives a test's result before those of its subtests, but after them to `go test -json`.
    if is_marked {
        endings.reverse();
    }
    for Ending {
        test,
        status,
        seconds,
    } in &endings
    {
        let depth = endings
            .iter()
            .filter(|it| !is_marked && is_below(test, &it.test))
            .count();
        let (indent, word) = ("    ".repeat(depth), status.word());
        lines.push(format!(
            "{mark}{indent}--- {word}: {test} ({seconds:.2}s)\n"
        ));
    }
    lines
}
