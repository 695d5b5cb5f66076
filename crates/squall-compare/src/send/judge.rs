//! Says what became of a call. Two replies may differ for a reason that is no fault of the fake's.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use squall_sim::Write;

use super::writes::own_name;
use super::{Answered, Sender, azure, is_read, span};
use crate::comparison::{Reason, Verdict};
use crate::exchange::Reply;
use crate::measure::is_sign_in;
use crate::shape::mismatches;

/// If the cloud is never seen to catch up, a reply this long after a write is a difference, and not lag.
const LONGEST_LAG: SignedDuration = SignedDuration::from_mins(30);
/// How many later repeats of a request are searched for the one in which the cloud has caught up.
const MOST_REPEATS: usize = 200;
/// Of those, how many have their fields read. They are spread evenly, and the last is among them.
const MOST_READ: usize = 12;

impl Answered<'_> {
    fn is_read(&self) -> bool {
        is_read(&self.exchange.request, &self.entry.op)
    }
}

impl<'a> Sender<'a> {
    pub(super) fn judge(&mut self, call: &Answered<'_>) -> Verdict {
        if !call.entry.served {
            return Verdict::NotCompared(Reason::NotServed);
        }
        if call.exchange.request.method != "PUT"
            && !call.cloud.is_refusal()
            && self.azure.shows_stand_in(&call.fake)
        {
            return Verdict::NotCompared(Reason::OlderObject);
        }
        let verdict = Verdict::from(mismatches(call.cloud, &call.fake, &|name| {
            self.secrets.show_name(name)
        }));
        let differs = matches!(verdict, Verdict::Differs(_));
        if call.cloud.is_guess && differs {
            return Verdict::NotCompared(Reason::UnsureReply);
        }
        if !call.cloud.is_guess {
            let missed = self.missed_change(call, differs);
            if missed.is_some_and(|it| self.writes.changes[it].overlaps(call.exchange)) {
                return Verdict::NotCompared(Reason::Overlap);
            }
            self.watch(call, missed);
            if missed.is_some() {
                return Verdict::NotCompared(Reason::Lag);
            }
        }
        match self.excuse(call).filter(|_| differs) {
            Some(reason) => Verdict::NotCompared(reason),
            None => verdict,
        }
    }

    /// Why a difference may not be the fake's fault.
    fn excuse(&self, call: &Answered<'_>) -> Option<Reason> {
        let Answered {
            exchange,
            cloud,
            fake,
            entry,
            ..
        } = call;
        let subject = entry.object.as_ref();
        let is_made = subject.is_some_and(|it| self.writes.latest(it).is_some());
        if cloud.is_refusal() == fake.is_refusal() {
            let is_out_of_step = subject.is_some_and(|it| self.out_of_step.contains(&own_name(it)));
            let is_about_older = fake.is_not_found() && !cloud.is_not_found() && !is_made;
            return match () {
                () if is_out_of_step => Some(Reason::AfterGap),
                () if exchange.is_altered
                    && (fake.is_refusal() || exchange.request.body.is_empty()) =>
                {
                    Some(Reason::RequestCut)
                }
                () if cloud.status == 403 && fake.status != 403 => Some(Reason::Credential),
                () => is_about_older.then_some(Reason::OlderObject),
            };
        }
        let refusal = if cloud.is_refusal() { cloud } else { fake };
        let is_about_credential = [401, 403].contains(&refusal.status)
            || is_sign_in(&exchange.request)
            || refusal.code().is_some_and(|code| code.contains("Expired"));
        let reasons = [
            (exchange.is_altered, Reason::RequestCut),
            (is_about_credential, Reason::Credential),
            (!call.words.is_disjoint(&self.out_of_step), Reason::AfterGap),
            (
                call.is_foreign || fake.is_not_found() && !is_made,
                Reason::OlderObject,
            ),
            (
                !is_made && re!(r"(?i-u)already ?_?(exist|taken)").is_match(&cloud.text()),
                Reason::OlderObject,
            ),
            (
                cloud.is_refusal() && self.repeats(call).any(|it| !it.is_refusal()),
                Reason::Transient,
            ),
        ];
        reasons
            .into_iter()
            .find(|(holds, _)| *holds)
            .map(|(_, reason)| reason)
    }

    /// The cloud's later replies to the same request, until a write to the same path that it reads.
    fn repeats(&self, call: &Answered<'_>) -> impl Iterator<Item = &'a Reply> + use<'a> {
        let all = &self.repeats[&call.exchange.identity()];
        let later = all[all.partition_point(|index| *index <= call.index)..]
            .iter()
            .take(MOST_REPEATS);
        let (exchanges, own) = (self.exchanges, &call.exchange.request);
        let is_write = |index: &usize| {
            let other = &exchanges[*index].request;
            own.method == "GET"
                && ["PUT", "PATCH", "DELETE"].contains(&other.method.as_str())
                && other.path == own.path
        };
        let last = later.clone().next_back().map_or(call.index, |it| *it);
        let end = (call.index..last).find(is_write).unwrap_or(usize::MAX);
        let before_write = later.take_while(|index| **index < end);
        Vec::from_iter(before_write.filter_map(|index| exchanges[*index].reply.as_ref()))
            .into_iter()
    }

    fn is_recent(&self, change: usize, call: &Answered<'_>) -> bool {
        let times = self.writes.changes[change].span.zip(call.exchange.sent);
        times.is_none_or(|((_, written), read)| read.duration_since(written) < LONGEST_LAG)
    }

    /// The change that the fake's reply shows, and the cloud's does not show yet.
    fn missed_change(&self, call: &Answered<'_>, differs: bool) -> Option<usize> {
        let subject = call.entry.object.as_ref();
        let latest = subject.and_then(|it| self.writes.latest(it));
        if call.is_poll {
            return self
                .operation_of(call)
                .filter(|_| azure::is_running(call.cloud));
        }
        match (call.cloud.is_refusal(), call.fake.is_refusal()) {
            (true, false) => self.missed_create(call),
            (false, true) if call.is_read() && call.fake.is_not_found() => latest.filter(|it| {
                self.writes.changes[*it].write == Write::Delete && self.is_recent(*it, call)
            }),
            (false, false) if call.is_read() => self.missed_value(call, differs),
            _ => None,
        }
    }

    /// The start of the long-running operation that a poll is about.
    fn operation_of(&self, call: &Answered<'_>) -> Option<usize> {
        let id = &call.entry.object.as_ref()?.id;
        let is_start = |it: &super::Change| {
            it.object.kind.starts_with("azure.operation.") && it.object.id == *id
        };
        self.writes.changes.iter().rposition(is_start)
    }

    /// The cloud refuses a call that the fake takes.
    fn missed_create(&self, call: &Answered<'_>) -> Option<usize> {
        // A write that the cloud has taken before is not refused for want of what it names.
        let mut earlier = self.repeats[&call.exchange.identity()]
            .iter()
            .take_while(|it| **it < call.index);
        let was_taken = |index: &usize| {
            self.exchanges[*index]
                .reply
                .as_ref()
                .is_some_and(|it| !it.is_refusal())
        };
        if !call.is_read() && earlier.any(was_taken) {
            return None;
        }
        let refusal = self.ids.translate(&call.cloud.text()).into_owned();
        let catches_up = self.repeats(call).any(|it| !it.is_refusal());
        let is_named =
            |change: &usize| !self.writes.changes[*change].names.is_disjoint(&call.words);
        let subject = call
            .entry
            .object
            .as_ref()
            .filter(|_| call.is_read() && call.cloud.is_not_found());
        let own = subject
            .and_then(|it| self.writes.creation(it))
            .filter(is_named);
        let known = own.or_else(|| {
            self.writes
                .with_symptom(self.world.clouds(), &call.words, &refusal)
        });
        if let Some(change) = known.filter(|it| catches_up || self.is_recent(*it, call)) {
            return Some(change);
        }
        // With no retry to go by, a refusal of a write may be a check that the fake lacks.
        let says_unknown = call.cloud.is_not_found() || call.cloud.status == 400;
        let is_likely = catches_up && says_unknown || call.is_read() && call.cloud.status == 404;
        let blamed = self
            .writes
            .blamed(&call.words, &refusal)
            .filter(|_| is_likely);
        blamed.filter(|it| catches_up || self.is_recent(*it, call) && self.has_missed(*it))
    }

    fn has_missed(&self, change: usize) -> bool {
        self.watches
            .iter()
            .any(|((index, _), watch)| *index == change && watch.misses > 0)
    }

    /// Both sides answer a read, and one has a value that a write has put there or taken away.
    fn missed_value(&self, call: &Answered<'_>, differs: bool) -> Option<usize> {
        let values = |reply: &Reply, is_cloud: bool| {
            let content = reply.content();
            content.fields()?;
            let texts = content.leaves().into_iter().map(|(_, text)| text);
            let word = |text: String| {
                if is_cloud {
                    self.ids.translate(&text).to_lowercase()
                } else {
                    text.to_lowercase()
                }
            };
            Some(BTreeSet::from_iter(
                texts.filter(|text| text.len() > 1).map(word),
            ))
        };
        let (cloud, fake) = (
            values(call.cloud, true)?,
            values(&call.fake, false).unwrap_or_default(),
        );
        let subject = call.entry.object.as_ref();
        let added = fake.difference(&cloud).map(|value| (value, false));
        let removed = cloud.difference(&fake).map(|value| (value, true));
        let with_change = |(value, is_delete): (&'_ String, bool)| {
            Some((
                self.writes.with_value(value, subject, is_delete)?,
                value.clone(),
                is_delete,
            ))
        };
        let mut candidates = Vec::from_iter(
            added
                .chain(removed)
                .take(MOST_REPEATS)
                .filter_map(with_change),
        );
        if candidates.is_empty() {
            return None;
        }
        candidates.sort_unstable_by(|one, other| other.cmp(one));
        let later = Vec::from_iter(self.repeats(call).filter(|it| !it.is_refusal()));
        let spread = later
            .iter()
            .rev()
            .step_by(later.len().div_ceil(MOST_READ).max(1));
        let later = Vec::from_iter(spread.filter_map(|reply| values(reply, true)));
        let is_missed = |(change, value, is_delete): &(usize, String, bool)| {
            let catches_up = later
                .iter()
                .any(|values| values.contains(value) != *is_delete);
            // A list that has the right shape and lacks a new object needs no retry to tell.
            let is_member = !differs
                && self.writes.changes[*change].write != Write::Update
                && self.writes.changes[*change].names.contains(value);
            let is_list = ["List", "Describe"]
                .iter()
                .any(|verb| call.entry.op.contains(verb));
            (catches_up || is_member && is_list && later.is_empty())
                && self.is_recent(*change, call)
        };
        candidates
            .into_iter()
            .find(is_missed)
            .map(|(change, ..)| change)
    }

    /// Records that a call missed a change, or that it saw those that it is about.
    fn watch(&mut self, call: &Answered<'_>, missed: Option<usize>) {
        let op = self.show_operation(&call.entry.op);
        let time = span(call.exchange);
        let request = call.exchange.identity();
        if let Some(change) = missed {
            self.missed.entry(request).or_default().push(change);
            return self.watches.entry((change, op)).or_default().miss(time);
        }
        if call.cloud.is_refusal() != call.fake.is_refusal() {
            return;
        }
        let subject = call.entry.object.as_ref().filter(|_| call.is_read());
        let latest = if call.is_poll {
            self.operation_of(call)
        } else {
            subject.and_then(|it| self.writes.latest(it))
        };
        // An update may have changed nothing that this read shows.
        let seen =
            latest.filter(|it| call.is_poll || self.writes.changes[*it].write != Write::Update);
        let seen = seen
            .filter(|it| call.is_poll || !self.writes.changes[*it].names.is_disjoint(&call.words));
        let caught_up = self.missed.remove(&request).unwrap_or_default();
        for change in seen.into_iter().chain(caught_up) {
            self.watches
                .entry((change, op.clone()))
                .or_default()
                .see(time);
        }
    }
}
