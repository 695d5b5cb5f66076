//! Follows terraform's progress lines and plans: what was under way, for how long, and what was to change.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use regex::Regex;

use super::address::ADDRESS;
use super::lines::Line;
use super::{Address, Cause, Failure, MOST_KEPT, Stage};
use crate::text::{collapse, go_duration, words};

/// A wait shorter than this is no hang.
const SHORTEST_HANG: Duration = Duration::from_secs(60);

/// An argument that a plan changes in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub line: usize,
    pub address: Address,
    pub argument: String,
    /// The old value and the new, as literals.
    pub before: String,
    pub after: Option<String>,
}

struct Work {
    stage: Stage,
    line: usize,
    elapsed: Option<Duration>,
    /// Its last line, if that says `Still`.
    still: Option<String>,
}

#[derive(Default)]
pub(super) struct Progress {
    /// By address with its key, as one instance may end while another goes on.
    open: BTreeMap<String, Work>,
    destroyed: BTreeSet<String>,
    last_completion: Option<f64>,
    planned: Option<Address>,
    pub changes: Vec<Change>,
    /// The types of the resources that were created.
    pub created: BTreeSet<String>,
    /// The types that any progress line shows.
    pub shown: BTreeSet<String>,
}

fn progress_line() -> &'static Regex {
    const DOING: &str =
        r"(Still )?((?i:creat|modif|destr|read|refresh))\w*(?: state)?(\.\.\.| complete)";
    re!("(", ADDRESS, r")(?: \(\w[\w ]*\))?: ", DOING)
}

impl Progress {
    /// Whether the text is a progress line.
    pub fn is_in(text: &str) -> bool {
        progress_line().is_match(text)
    }

    pub fn read(&mut self, line: Line<'_>) {
        if line.text.contains(" -> ") || line.text.contains(" be ") {
            self.read_plan(line);
        }
        let Some(found) = progress_line().captures(line.text) else {
            return;
        };
        if self.shown.len() < MOST_KEPT {
            self.shown
                .extend(Address::parse(&found[1]).map(|it| it.kind));
        }
        if &found[4] != "..." {
            self.open.remove(&found[1]);
            if &found[3] == "Destr" && self.destroyed.len() < MOST_KEPT {
                self.destroyed.insert(found[1].to_owned());
            }
            if &found[3] == "Creat" && self.created.len() < MOST_KEPT {
                self.created
                    .extend(Address::parse(&found[1]).map(|it| it.kind));
            }
            self.last_completion = line.time.or(self.last_completion);
            return;
        }
        let stage = match found[3].to_lowercase().as_str() {
            "creat" if self.destroyed.contains(&found[1]) => Stage::Replace,
            "creat" | "read" => Stage::Create,
            "modif" => Stage::Update,
            "destr" => Stage::Destroy,
            _ => Stage::Refresh,
        };
        let elapsed = re!(r"([\dhms]+) elapsed")
            .captures(line.text)
            .and_then(|it| go_duration(&it[1]));
        let still = found
            .get(2)
            .map(|_| collapse(&line.text[found.get_match().start()..]));
        if self.open.len() >= MOST_KEPT {
            self.open.retain(|_, work| work.still.is_some());
        }
        if self.open.len() < MOST_KEPT {
            self.open.insert(
                found[1].to_owned(),
                Work {
                    stage,
                    line: line.number,
                    elapsed,
                    still,
                },
            );
        }
    }

    fn read_plan(&mut self, line: Line<'_>) {
        const LITERAL: &str = r#"("[^"\\$%]*"|\d+|true|false)"#;
        if let Some(found) = re!(r"# (", ADDRESS, r") (?:will|must) be (\w+)").captures(line.text) {
            self.planned = Address::parse(&found[1]).filter(|_| &found[2] == "updated");
        } else if let Some(address) = self
            .planned
            .clone()
            .filter(|_| self.changes.len() < MOST_KEPT)
            && let Some(found) =
                re!(r"^ {0,7}~ (\w+) += ", LITERAL, " -> ", LITERAL, "?").captures(line.text)
        {
            self.changes.push(Change {
                line: line.number,
                address,
                argument: found[1].into(),
                before: found[2].into(),
                after: found.get(3).map(|it| it.as_str().into()),
            });
        }
    }

    /// Adds to a failure what was under way when it came. `instance` is its address as it was printed.
    pub fn explain(&mut self, failure: &mut Failure, instance: Option<&str>, time: Option<f64>) {
        let fits =
            |name: &str| failure.address.is_none() || Address::parse(name) == failure.address;
        let latest = || {
            let fitting = self.open.iter().filter(|(name, _)| fits(name));
            // A refresh never says that it has ended, so it is no sign of which resource failed.
            let telling = fitting
                .filter(|(_, work)| failure.address.is_some() || work.stage != Stage::Refresh);
            // Of several blocks that are under way, it is one whose type the error speaks of.
            let said = words(failure.own_words());
            let is_spoken_of = |name: &str| {
                let kind = Address::parse(name).map(|it| words(&it.kind));
                kind.is_some_and(|it| it.last().is_some_and(|noun| said.contains(noun)))
            };
            telling.max_by_key(|(name, work)| (is_spoken_of(name), work.line))
        };
        if let Some((name, work)) = instance
            .and_then(|name| self.open.get_key_value(name))
            .or_else(latest)
        {
            // An error of its own ends a wait, unless it only says that someone ran out of patience.
            let ended =
                failure.address.is_some() && !re!("(?i)cancel|halted").is_match(&failure.text);
            failure.address = Address::parse(name);
            failure.stage = Some(work.stage);
            failure.elapsed = work.elapsed;
            if let Some(work) = self.open.get_mut(&name.clone()).filter(|_| ended) {
                work.still = None;
            }
        }
        let gap = time.zip(self.last_completion).map(|(now, then)| now - then);
        failure.since_last_success = gap.and_then(|gap| Duration::try_from_secs_f64(gap).ok());
    }

    /// The longest wait that never ended.
    pub fn hang(&self) -> Option<Failure> {
        let waiting = self
            .open
            .iter()
            .filter(|(_, work)| work.still.is_some() && work.elapsed >= Some(SHORTEST_HANG));
        let (name, work) = waiting.max_by_key(|(_, work)| work.elapsed)?;
        Some(Failure {
            address: Address::parse(name),
            stage: Some(work.stage),
            elapsed: work.elapsed,
            ..Failure::new(work.line, work.still.clone()?, Cause::Hang)
        })
    }
}
