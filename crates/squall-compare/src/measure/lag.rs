//! How long each kind of object stayed unseen.
//!
//! A recording gives only bounds. A lag is longer than the time to the last read that missed the write, and no longer
//! than the time to the next read, which saw it.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use squall_sim::Write;
use toml_edit::{Table, value};

use super::{Rule, names, roundest, seconds, written};
use crate::send::Change;

/// When a call was sent, and when it was answered.
type Times = Option<(Timestamp, Timestamp)>;

/// By the index of a change and by an operation, how that operation saw the change.
pub type Watches = BTreeMap<(usize, String), Watch>;

/// How one operation saw one change.
#[derive(Default)]
pub struct Watch {
    pub misses: u32,

    last_missed: Option<Timestamp>,
    first_seen: Option<Timestamp>,
    /// When it was first seen after the last miss.
    seen_at_last: Option<Timestamp>,
}

impl Watch {
    pub fn miss(&mut self, times: Times) {
        self.misses += 1;
        self.last_missed = times.map(|(sent, _)| sent);
        self.seen_at_last = None;
    }

    pub fn see(&mut self, times: Times) {
        let answered = times.map(|(_, answered)| answered);
        self.first_seen = self.first_seen.or(answered);
        self.seen_at_last = self.seen_at_last.or(answered);
    }
}

/// Writes to one kind of object that some operations saw late.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MeasuredLag {
    /// The kind of object.
    pub object: String,
    /// The operations that missed a write.
    pub seen_by: Vec<String>,
    /// The kind of write.
    pub write: Write,
    /// The most calls to one operation that missed one write.
    pub most_misses: u32,
    /// The longest time after which a write was still unseen. `None` if the recording has no times.
    #[serde(rename = "unseen_after_s", serialize_with = "seconds")]
    pub unseen_after: Option<Duration>,
    /// The time by which that write was seen. `None` if it never was.
    #[serde(rename = "seen_after_s", serialize_with = "seconds")]
    pub seen_after: Option<Duration>,
    /// The shortest time after which any write was seen, if that is shorter than `unseen_after`. No single delay
    /// explains such a recording.
    #[serde(rename = "soonest_seen_s", serialize_with = "seconds")]
    pub soonest_seen: Option<Duration>,
}

fn between(earlier: Option<Timestamp>, later: Option<Timestamp>) -> Option<Duration> {
    Some(
        later?
            .duration_since(earlier?)
            .try_into()
            .unwrap_or_default(),
    )
}

pub fn measure(changes: &[Change], watches: &Watches) -> Vec<MeasuredLag> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for ((change, op), watch) in watches {
        let change = &changes[*change];
        groups
            .entry((&change.object.kind, change.write as u8, op))
            .or_default()
            .push((change, watch));
    }
    let mut lags = Vec::<MeasuredLag>::new();
    for ((.., op), group) in groups {
        let Some(lag) = of_one_operation(op, &group) else {
            continue;
        };
        if !lags.iter_mut().any(|known| known.absorb(&lag)) {
            lags.push(lag);
        }
    }
    lags
}

fn of_one_operation(op: &str, group: &[(&Change, &Watch)]) -> Option<MeasuredLag> {
    let unseen = |(change, watch): &(&Change, &Watch)| {
        between(change.span.map(|it| it.1), watch.last_missed)
    };
    let since_sent = |change: &Change, time| between(change.span.map(|it| it.0), time);
    let missed = group.iter().filter(|(_, watch)| watch.misses > 0);
    let slowest = missed.clone().max_by_key(|it| unseen(it))?;
    let unseen_after = unseen(slowest);
    let soonest = group
        .iter()
        .filter_map(|(change, watch)| since_sent(change, watch.first_seen))
        .min();
    let soonest_seen = soonest.filter(|soonest| Some(*soonest) < unseen_after);
    Some(MeasuredLag {
        object: slowest.0.object.kind.clone(),
        seen_by: vec![op.to_owned()],
        write: slowest.0.write,
        most_misses: missed.map(|(_, watch)| watch.misses).max()?,
        unseen_after,
        seen_after: match soonest_seen {
            Some(_) => since_sent(slowest.0, slowest.1.seen_at_last),
            None => soonest,
        },
        soonest_seen,
    })
}

impl MeasuredLag {
    /// Takes in another operation's lag, if one delay explains both.
    fn absorb(&mut self, other: &Self) -> bool {
        let unseen_after = self.unseen_after.max(other.unseen_after);
        let seen_after = self.seen_after.into_iter().chain(other.seen_after).min();
        let is_steady = self.soonest_seen.is_none() && other.soonest_seen.is_none();
        let overlaps =
            unseen_after.is_some_and(|unseen| seen_after.is_none_or(|seen| unseen < seen));
        let fits =
            self.object == other.object && self.write == other.write && is_steady && overlaps;
        if fits {
            self.seen_by.extend(other.seen_by.iter().cloned());
            self.most_misses = self.most_misses.max(other.most_misses);
            (self.unseen_after, self.seen_after) = (unseen_after, seen_after);
        }
        fits
    }

    pub(super) fn rule(&self) -> Rule {
        let (write, described) = match self.write {
            Write::Create => ("create", "A create"),
            Write::Update => ("update", "An update"),
            Write::Delete => ("delete", "A delete"),
        };
        let mut keys = Table::new();
        keys["object"] = value(&self.object);
        keys["seen_by"] = names(&self.seen_by);
        keys["writes"] = value(write);
        let Some(unseen) = self.unseen_after else {
            keys["reads"] = value(i64::from(self.most_misses));
            let comment = format!(
                "{described} was missed by up to {} of these calls. The recording has no times.",
                self.most_misses
            );
            return Rule {
                name: "lag",
                comment,
                keys,
            };
        };
        let end = match self.seen_after {
            Some(seen) => format!("seen after {}", written(seen)),
            None => "not seen again, so the lag may be longer".to_owned(),
        };
        let mut comment = format!(
            "{described} was still unseen after {}, and {end}.",
            written(unseen)
        );
        // Times in whole seconds can make the two bounds meet.
        let delay = written(roundest(
            unseen,
            self.seen_after.filter(|seen| *seen > unseen),
        ));
        keys["delay"] = match self.soonest_seen {
            Some(soonest) => {
                comment += &format!(
                    " Another read saw one after {}, as a faster replica would.",
                    written(soonest)
                );
                names(&[written(soonest), delay])
            }
            None => value(delay),
        };
        Rule {
            name: "lag",
            comment,
            keys,
        }
    }
}
