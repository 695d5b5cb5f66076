//! The writes that the fake has made, and which of them a reply of the cloud's does not show yet.

use std::collections::HashMap;

use jiff::Timestamp;
use squall_clouds::Clouds;
use squall_sim::{Entry, Key, Write};

use super::ids::Words;
use crate::exchange::Exchange;

/// How many of the latest calls that wrote are searched for one that a reply misses.
const MOST_RECENT: usize = 1000;

/// One object's change.
pub struct Change {
    pub object: Key,
    pub write: Write,
    /// When the call was sent, and when it was answered.
    pub span: Option<(Timestamp, Timestamp)>,
    /// The line of a log on which the call was answered.
    last_line: usize,
    /// What tells the object from others: its name and its ids.
    pub names: Words,
    /// The values in the request. Only the first change of a call has them.
    values: Words,
}

impl Change {
    /// Whether a call was sent before this change was answered, so that it may well have come first.
    pub fn overlaps(&self, call: &Exchange) -> bool {
        let times = self.span.zip(call.sent);
        call.place < self.last_line || times.is_some_and(|((_, answered), sent)| sent < answered)
    }
}

#[derive(Default)]
pub struct Writes {
    pub changes: Vec<Change>,
    latest: HashMap<String, usize>,
}

/// The end of an object's id, which is its own part of it.
pub fn own_name(object: &Key) -> String {
    object
        .id
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_lowercase()
}

impl Writes {
    /// `ids` are those that the reply made known.
    pub fn add(&mut self, entry: &Entry, exchange: &Exchange, values: &Words, ids: &Words) {
        for written in &entry.writes {
            let mut change = Change {
                object: written.object.clone(),
                write: written.write,
                span: super::span(exchange),
                last_line: exchange.last_line,
                names: Words::from([own_name(&written.object)]),
                values: Words::new(),
            };
            if let Some(earlier) = self.latest(&written.object) {
                change
                    .names
                    .extend(self.changes[earlier].names.iter().cloned());
            }
            if entry.object.as_ref() == Some(&written.object) {
                change.names.extend(ids.iter().cloned());
                change.values = values.union(ids).cloned().collect();
            }
            self.latest
                .insert(written.object.to_string(), self.changes.len());
            self.changes.push(change);
        }
    }

    /// The index of an object's last change.
    pub fn latest(&self, object: &Key) -> Option<usize> {
        self.latest.get(&object.to_string()).copied()
    }

    fn recent(&self) -> impl Iterator<Item = (usize, &Change)> + Clone {
        let all = self.changes.iter().enumerate().rev();
        all.filter(|(_, change)| !change.values.is_empty())
            .take(MOST_RECENT)
    }

    /// The create of an object, which a read misses if it does not find the object at all.
    pub fn creation(&self, object: &Key) -> Option<usize> {
        let is_create = |change: &Change| change.object == *object && change.write == Write::Create;
        self.changes.iter().rposition(is_create)
    }

    /// The creates of the objects that a request names, the latest first. A link, such as a membership, is named
    /// after what it links, so only the first object to have a name counts for it.
    fn named(&self, words: &Words) -> Vec<usize> {
        let mut firsts = HashMap::new();
        for (index, change) in self.recent().filter(|(_, it)| it.write == Write::Create) {
            let is_alive = self
                .latest(&change.object)
                .is_some_and(|it| self.changes[it].write != Write::Delete);
            if is_alive {
                firsts.extend(change.names.intersection(words).map(|name| (name, index)));
            }
        }
        let mut named = Vec::from_iter(firsts.into_values());
        named.sort_unstable_by(|one, other| other.cmp(one));
        named
    }

    /// The write that a refusal is the known symptom of, among those to objects that the request names.
    pub fn with_symptom(&self, clouds: &Clouds, words: &Words, refusal: &str) -> Option<usize> {
        let is_symptom = |change: &Change| {
            let kind = clouds.object(&change.object.kind);
            kind.is_some_and(|kind| kind.symptoms.iter().any(|symptom| symptom.is_in(refusal)))
        };
        let named = self
            .recent()
            .filter(|(_, it)| it.write == Write::Create && !it.names.is_disjoint(words));
        let mut fitting = named
            .filter(|(_, change)| is_symptom(change))
            .map(|(index, _)| index);
        let first = fitting.next()?;
        // Words such as "does not exist" are a symptom of many kinds, and then do not say which.
        fitting.next().is_none().then_some(first)
    }

    /// The create of the object that both a request and its refusal name, or else of the latest that the request does.
    pub fn blamed(&self, words: &Words, refusal: &str) -> Option<usize> {
        let named = self.named(words);
        let refusal = refusal.to_lowercase();
        let is_blamed = |index: &&usize| {
            let mut names = self.changes[**index].names.iter();
            names.any(|name| refusal.contains(name) || refusal.contains(&name.replace('-', "")))
        };
        named.iter().find(is_blamed).or(named.first()).copied()
    }

    /// The latest change whose request had this value. One to `subject` comes first.
    pub fn with_value(&self, value: &str, subject: Option<&Key>, is_delete: bool) -> Option<usize> {
        let has_value = |change: &Change| {
            let is_named = change.names.contains(value);
            (change.write == Write::Delete) == is_delete
                && (is_named || !is_delete && change.values.contains(value))
        };
        let mut holders = self.recent().filter(|(_, change)| has_value(change));
        let own = holders
            .clone()
            .find(|(_, change)| Some(&change.object) == subject);
        let named = holders
            .clone()
            .find(|(_, change)| change.names.contains(value));
        own.or(named)
            .or_else(|| holders.next())
            .map(|(index, _)| index)
    }
}
