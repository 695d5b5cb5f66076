//! Reads what a verbose Go test binary prints, and prints it as the user asked for it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::report::summary::TestCounts;

/// What `-test.v=test2json` puts before each of the test library's own lines.
pub const MARK: &str = "\x16";

/// How a test ended. Of several runs of one test, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skip,
    Pass,
    Fail,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Skip => "SKIP",
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line<'a> {
    /// As in `=== RUN   TestGroup`. The verb is `RUN`, `PAUSE`, `CONT` or `NAME`.
    Event {
        verb: &'a str,
        test: &'a str,
    },
    /// As in `--- PASS: TestGroup (0.50s)`.
    Result {
        status: Status,
        test: &'a str,
        seconds: f64,
    },
    /// What a binary says at its end about all its tests.
    Trailer,
    Text,
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a str) -> Self {
        let line = line.trim_start_matches(MARK).trim_end();
        let ends = ["PASS", "FAIL", "testing: warning: no tests to run"];
        if ends.contains(&line) || line.starts_with("coverage: ") {
            return Self::Trailer;
        }
        Self::event(line)
            .or_else(|| Self::result(line))
            .unwrap_or(Self::Text)
    }

    fn event(line: &'a str) -> Option<Self> {
        let mut words = line.strip_prefix("=== ")?.split_whitespace();
        let verb = words
            .next()
            .filter(|verb| ["RUN", "PAUSE", "CONT", "NAME"].contains(verb))?;
        let test = words.next().unwrap_or_default();
        Some(Self::Event { verb, test })
    }

    fn result(line: &'a str) -> Option<Self> {
        let (word, rest) = line.trim_start().strip_prefix("--- ")?.split_once(": ")?;
        let mut all = [Status::Skip, Status::Pass, Status::Fail].into_iter();
        let status = all.find(|status| status.word() == word)?;
        let (test, time) = rest.split_once(" (")?;
        let seconds = time.strip_suffix("s)")?.parse().ok()?;
        Some(Self::Result {
            status,
            test,
            seconds,
        })
    }
}

/// Whether `inner` is a subtest of `outer`, at any depth.
pub fn is_below(inner: &str, outer: &str) -> bool {
    inner
        .strip_prefix(outer)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// The text of a line that starts a message of `t.Log` and its kin, or one of squall's own about a test.
fn message(line: &str) -> Option<&str> {
    let (place, text) = line.strip_prefix("    ")?.split_once(": ")?;
    (place == "squall" || place.contains(".go:")).then(|| text.trim_end())
}

/// Prints a verbose run on stdout, whole or as Go would without `-v`, and counts its tests.
pub struct Printer {
    is_verbose: bool,
    /// The test that the next messages belong to.
    current: String,
    is_in_message: bool,
    /// What each test that has not ended has logged.
    logs: BTreeMap<String, Vec<String>>,
    /// Each test that has ended, and its last message.
    ended: Vec<(String, Status, String)>,
}

impl Printer {
    pub fn new(is_verbose: bool) -> Self {
        Self {
            is_verbose,
            current: String::new(),
            is_in_message: false,
            logs: BTreeMap::new(),
            ended: Vec::new(),
        }
    }

    /// Takes a line with its line break.
    pub fn print(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let brief = self.read(&text);
        let shown = match &brief {
            Some(brief) if !self.is_verbose => brief.as_bytes(),
            _ => bytes,
        };
        // A reader that has gone is no reason to stop the tests.
        _ = io::stdout().write_all(shown);
    }

    /// Returns what stands for the line in a run that is not verbose, unless that is the line itself.
    fn read(&mut self, line: &str) -> Option<String> {
        let continues = std::mem::take(&mut self.is_in_message) && line.starts_with("        ");
        match Line::parse(line) {
            Line::Event { test, .. } => test.clone_into(&mut self.current),
            Line::Result { status, test, .. } => {
                let log = self.logs.remove(test).unwrap_or_default();
                let last = log.iter().rev().find_map(|line| message(line));
                let last = last.unwrap_or("no reason").to_owned();
                self.ended.push((test.to_owned(), status, last));
                if status == Status::Fail {
                    let indent = &line[..line.len() - line.trim_start().len()];
                    let log: String = log.iter().map(|line| format!("{indent}{line}")).collect();
                    return Some(format!("{line}{log}"));
                }
            }
            Line::Text if continues || message(line).is_some() => {
                self.is_in_message = true;
                self.logs
                    .entry(self.current.clone())
                    .or_default()
                    .push(line.to_owned());
            }
            Line::Text | Line::Trailer => return None,
        }
        Some(String::new())
    }

    /// Counts the tests. If the binary died, what its unfinished tests had logged is printed now.
    pub fn finish(self) -> TestCounts {
        if !self.is_verbose {
            let unprinted: String = self.logs.into_values().flatten().collect();
            _ = io::stdout().write_all(unprinted.as_bytes());
        }
        _ = io::stdout().flush();
        let parents = self
            .ended
            .iter()
            .flat_map(|(test, ..)| test.match_indices('/').map(|(at, _)| &test[..at]));
        let parents: std::collections::BTreeSet<_> = parents.collect();
        let mut counts = TestCounts::default();
        for (test, status, last_message) in &self.ended {
            match status {
                Status::Fail
                    if !self
                        .ended
                        .iter()
                        .any(|it| it.1 == Status::Fail && is_below(&it.0, test)) =>
                {
                    counts.failed += 1
                }
                _ if parents.contains(test.as_str()) => {}
                Status::Skip => *counts.skipped.entry(last_message.clone()).or_default() += 1,
                _ => counts.passed += 1,
            }
        }
        counts
    }
}
