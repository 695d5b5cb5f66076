//! Guesses at which view of which object lags. The control's journal says what the failing block reads and names.

use std::collections::BTreeSet;
use std::time::Duration;

use squall::clouds::{Object, Symptom, View};
use squall::{Action, Fault, Lag, Pattern, Per, Write};

use super::sites::Written;
use super::slow::OPERATION;
use super::{CallSite, Guess, Guesser, LONGEST_LAG, RULE, SHORTEST_LAG, distinct, object_of};
use crate::subject::Certainty;
use crate::text::words;
use crate::{Address, Cause, Client, Stage};

/// More would leave no runs for the other kinds of guess.
const MOST_LAGS: usize = 9;
/// An error that does not say that anything is missing or refused is seldom a lag's.
const MOST_UNLIKELY_LAGS: usize = 4;

const LISTED: &str = "the fake gives that error for a stale view";
const READS: &str = "the block that failed reads or names that object soon after it is written";

impl Guesser<'_> {
    pub(super) fn lags(&self) -> Vec<Guess> {
        let failure = &self.incident.failure;
        let is_answer = !matches!(failure.cause, Cause::Transport(_) | Cause::Hang);
        let is_busy = failure.is_throttled() || failure.is_overlap();
        // No lag makes a credential expire.
        let is_expiry = self.incident.token.is_some() && failure.text.contains("xpired");
        if !is_answer || is_busy || is_expiry || failure.is_outage() && !failure.is_absence() {
            return Vec::new();
        }
        let mut found: Vec<_> = match self.ran {
            true => self
                .ranked
                .iter()
                .flat_map(|site| self.lags_at(site))
                .collect(),
            false => self.lags_by_catalog(),
        };
        found.sort_by_key(|(score, _)| -score);
        let is_likely =
            failure.is_absence() || failure.is_denial() || failure.cause == Cause::Unexplained;
        let mut found = distinct(found.into_iter().map(|(_, guess)| guess));
        found.truncate(if is_likely {
            MOST_LAGS
        } else {
            MOST_UNLIKELY_LAGS
        });
        found
    }

    /// A lag of each kind that was written before these calls and that they could miss, and a stale read of each.
    fn lags_at(&self, site: &CallSite) -> Vec<(i32, Guess)> {
        let failure = &self.incident.failure;
        let config = &self.draft.config;
        let is_read = site.written.is_empty();
        let is_own_only = failure.cause == Cause::Vanished;
        if is_own_only && !is_read {
            return Vec::new();
        }
        let direct: BTreeSet<_> = config
            .direct_dependencies()
            .iter()
            .map(ToString::to_string)
            .collect();
        let said = words(&failure.text);
        // What was there long before cannot lag, and what was never there gives the same error. So unless the error
        // comes and goes, the report itself must show that an object is new.
        let is_shown_new = |block: &String| {
            let is_logged =
                Address::parse(block).is_some_and(|it| self.incident.created.contains(&it.kind));
            is_logged || config.has_pasted_subject() && !config.stands_in(block)
        };
        let may_lag = |it: &&Written| {
            self.incident.comes_and_goes
                || it.is_own
                || it.blocks.is_empty()
                || it.blocks.iter().any(is_shown_new)
        };
        let earlier = self
            .written
            .iter()
            .filter(|it| it.call < site.last_call)
            .filter(may_lag);
        let earlier: Vec<_> = earlier.filter(|it| it.is_own || !is_own_only).collect();
        let mut kinds: BTreeSet<_> = earlier.iter().map(|it| it.kind.as_str()).collect();
        // Only a write collides with an operation that it takes to be running, and nothing else misses one.
        kinds.retain(|kind| match kind.starts_with(OPERATION) {
            true => failure.is_collision() && !is_read,
            false if failure.is_collision() => self.symptom(kind, site).is_some(),
            false => *kind != "azure.last_operation",
        });
        let mut found = Vec::new();
        for kind in kinds {
            let writes: Vec<_> = earlier.iter().filter(|it| it.kind == kind).collect();
            let symptom = self.symptom(kind, site);
            let is_own = writes.iter().any(|it| it.is_own);
            let is_about = site.kinds.contains(kind);
            let is_named = writes.iter().any(|it| site.names(it));
            let is_referred_to = writes
                .iter()
                .flat_map(|it| &it.blocks)
                .any(|it| direct.contains(it));
            let grants =
                failure.is_denial() && re!("polic|role|grant|permission|vaults").is_match(kind);
            let could_miss = match is_read {
                true => is_about || site.reads_writes && (is_own || is_referred_to),
                false => is_named || is_referred_to || is_about,
            };
            // A read that is behind finds nothing, or old values. It is not refused for what it sent.
            let is_refusal = failure.reply().is_some()
                && !failure.is_absence()
                && !failure.is_taken()
                && failure.client != Some(Client::Databricks);
            if symptom.is_none() && !grants && (!could_miss || is_read && is_refusal) {
                continue;
            }
            let noun = words(kind.rsplit('.').next().unwrap_or_default());
            let points = [
                (symptom.is_some(), 10),
                (
                    symptom.is_some_and(|it| it.seen_by.starts_with(&site.op)),
                    8,
                ),
                (noun.iter().all(|word| said.contains(word)), 4),
                (is_read && is_own, 4),
                (is_read && is_about, 3),
                (!is_read && is_named, 3),
                (!is_read && is_referred_to, 3),
                (grants, 3),
                (
                    grants && kind.contains("role") && said.iter().any(|it| it == "assignment"),
                    6,
                ),
                (self.is_known_to_lag(kind, site), 4),
                (
                    self.clouds.object(kind).is_some_and(|it| it.bookkeeping),
                    -8,
                ),
            ];
            let points = points
                .iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, points)| points);
            let score = site.score + points.sum::<i32>();

            // Where one service waits on another, all of it does.
            let service = |name: &str| Vec::from_iter(name.split('.').take(2)).join(".");
            let wide = symptom
                .filter(|it| service(&it.seen_by) != service(kind) && it.seen_by.contains('.'));
            let seen_by = wide.map_or(site.op.as_str(), |it| &it.seen_by);
            let mut lag = Lag::of(kind)
                .named(RULE)
                .delay(LONGEST_LAG)
                .seen_by(seen_by);
            // A block that only changes another's object leaves that one's own create in peace.
            let only_changes = writes
                .iter()
                .filter(|it| it.is_own)
                .all(|it| it.write == Write::Update);
            if is_read && is_own && only_changes && site.is_shared {
                lag = lag.writes([Write::Update]);
            }
            if self.draft.steps.len() > 1 && writes.iter().any(|it| it.step == site.step) {
                lag = lag.step(&site.step);
            }
            if self.incident.stage == Stage::Replace && is_own && failure.is_taken() {
                lag = lag.writes([Write::Delete]);
            }
            let why = if symptom.is_some() { LISTED } else { READS };
            found.push((score, self.guess(lag, &site.step, why)));
        }
        if let Some(best) = found.iter().map(|(score, _)| *score).max() {
            let stale = self.stale_reads(site).into_iter().zip(0..);
            let why = "one replica of several may be behind, so that a read misses after an earlier one hit";
            found.extend(
                stale.map(|(fault, doubt)| {
                    (best - 2 - 2 * doubt, self.guess(fault, &site.step, why))
                }),
            );
        }
        found
    }

    /// Faults that make the block's reads stale from a later one on: the last, and then each earlier one.
    fn stale_reads(&self, site: &CallSite) -> Vec<Fault> {
        let first_is_lags = usize::from(!site.is_shared);
        // Counted for each object, a fault would strike the other blocks' reads too.
        let turns = if site.is_shared {
            &site.overall_turns
        } else {
            &site.turns
        };
        let turns = turns.iter().skip(first_is_lags).rev().take(3);
        let stale = |turn: &u64| {
            let mut fault = self.fault(site, Action::Stale);
            fault.skip = Some(*turn).filter(|it| *it > 0);
            if !site.is_shared && site.objects > 1 {
                fault.per(Per::Object)
            } else {
                fault
            }
        };
        turns.map(stale).collect()
    }

    /// With no run to go by: what the catalogs list for the error, or else a lag of the block's own object.
    fn lags_by_catalog(&self) -> Vec<(i32, Guess)> {
        let config = &self.draft.config;
        let failure = &self.incident.failure;
        let kind_of = |address| object_of(self.clouds, address);
        let own = config.subject.as_ref().and_then(kind_of);
        let (addresses, dependencies) = (Vec::from_iter(config.addresses()), config.dependencies());
        let needed: BTreeSet<_> = dependencies.iter().filter_map(kind_of).collect();
        let declared: BTreeSet<_> = addresses.iter().filter_map(kind_of).collect();
        let lag = |kind: &str, site: &CallSite| {
            let lag = Lag::of(kind).named(RULE).delay(self.first_delay());
            if self.draft.steps.len() > 1 {
                lag.step(&site.step)
            } else {
                lag
            }
        };
        let mut found = Vec::new();
        for kind in declared
            .into_iter()
            .filter(|it| failure.cause != Cause::Vanished || own == Some(it))
        {
            let closeness = if own == Some(kind) {
                3
            } else {
                2 * i32::from(needed.contains(kind))
            };
            for site in &self.ranked {
                let reads = failure.cause != Cause::Vanished || site.stage() == Stage::Refresh;
                let score = site.score + closeness;
                if let Some(symptom) = self.symptom(kind, site) {
                    let points = if symptom.seen_by.starts_with(&site.op) {
                        18
                    } else {
                        10
                    };
                    let lag = lag(kind, site).seen_by(symptom.seen_by.as_str());
                    found.push((score + points, self.guess(lag, &site.step, LISTED)));
                } else if failure.is_absence() && closeness > 0 && reads {
                    found.push((score, self.guess(lag(kind, site), &site.step, READS)));
                }
            }
        }
        // No catalog maps the types of the engine and of Resource Manager to kinds, so their whole service lags.
        let service = config
            .subject
            .as_ref()
            .and_then(|it| super::sites::service_of(self.clouds, it));
        if let Some((service, site)) = service.zip(self.ranked.first())
            && (failure.is_absence()
                || self.incident.certainty == Certainty::Named
                    && failure.cause == Cause::Unexplained)
        {
            found.push((
                site.score + 4,
                self.guess(lag(service, site), &site.step, READS),
            ));
        }
        found
    }

    /// What a catalog lists for a lag of this kind that these calls would show.
    fn symptoms_at(&self, kind: &str, site: &CallSite) -> Vec<&Symptom> {
        let sees = |symptom: &&Symptom| {
            let views = Pattern::from(symptom.seen_by.as_str());
            View::ALL
                .iter()
                .any(|view| views.matches(&format!("{}.{}", site.op, view.name())))
        };
        let object = self.clouds.object(kind).into_iter();
        object.flat_map(|it| &it.symptoms).filter(sees).collect()
    }

    /// Whether a catalog lists the error, but for other calls than these.
    pub(super) fn is_listed_for_others(&self, site: &CallSite) -> bool {
        let has_it = |object: &&Object| {
            object
                .symptoms
                .iter()
                .any(|it| it.is_in(&self.incident.failure.text))
        };
        let listing: Vec<_> = self.clouds.objects().filter(has_it).collect();
        !listing.is_empty()
            && listing
                .iter()
                .all(|it| self.symptom(&it.kind, site).is_none())
    }

    fn is_known_to_lag(&self, kind: &str, site: &CallSite) -> bool {
        self.symptoms_at(kind, site)
            .iter()
            .any(|it| it.seen_by.starts_with(&site.op))
    }

    /// The one of those that has the error's words.
    fn symptom(&self, kind: &str, site: &CallSite) -> Option<&Symptom> {
        let symptoms = self.symptoms_at(kind, site).into_iter();
        let shown = symptoms.filter(|it| it.is_in(&self.incident.failure.text));
        shown.max_by_key(|it| it.seen_by.starts_with(&site.op))
    }

    /// The report's timestamps say how long the lag had lasted when the client gave up.
    fn first_delay(&self) -> Duration {
        let gap = self.incident.failure.since_last_success;
        let gap = gap.filter(|gap| gap.as_secs() < 120).unwrap_or_default();
        SHORTEST_LAG.max(Duration::from_secs(
            (gap.as_secs() + 10).next_multiple_of(5),
        ))
    }
}
