//! Tries the guesses on real terraform, and makes the one that works as mild as it can be.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use std::thread;

use squall::{
    Action, Entry, Error, Expect, FindingKind, Outcome, Per, ProblemKind, Result, Rule, Runner,
};

use crate::control::Control;
use crate::draft::Draft;
use crate::guess::{Guess, Mechanism, RULE, SHORTEST_LAG};
use crate::likeness::{OTHER_CALL, SAME_WORDS, is_summary_of, likeness};
use crate::stage::{are_other_actions, reported_stage};
use crate::text::brief;
use crate::{Address, Cause, Failure, Report};

/// Of the runs that are allowed, so many are kept for playing the reply back.
const FOR_INJECTION: usize = 4;

/// Once the cause has come back in other words, so many more guesses may find the report's own.
const FOR_BETTER_WORDS: usize = 2;

/// A likelier guess that comes this close is not given up for another that has more of the words.
const CLOSE_WORDS: f64 = 0.7;

/// A client that has waited so long for one reply has no deadline.
const LONGEST_STALL: Duration = Duration::from_secs(95 * 60);

/// A guess, and what came of it.
#[derive(Clone)]
pub(crate) struct Trial {
    pub guess: Guess,
    pub outcome: Outcome,
    /// `None` unless the reported failure came back.
    pub likeness: Option<f64>,
    /// The blocks that failed in its place, and that the reported one does not need.
    pub bystanders: Vec<Address>,
    /// The trial that this one is a milder form of.
    pub harsher: Option<Box<Trial>>,
}

pub(crate) struct Search<'a> {
    pub reported: &'a Failure,
    pub runner: &'a Runner,
    /// Each guess starts from one of its checkpoints.
    pub control: &'a Control,
    /// The release that runs is the reported one, and the report has its error as it was printed.
    pub has_exact_words: bool,
    /// Many causes share a summary, so one with no detail counts only if the failure is known to pass.
    pub trusts_summary: bool,
    /// How many guesses run at once.
    pub jobs: usize,
    /// The search ends at the first guess that strikes a bystander, so that it can start again without that block.
    pub stops_at_bystander: bool,
}

/// The errors of a step, read as a report's are.
pub(crate) fn failures(outcome: &Outcome, step: &str) -> Vec<Failure> {
    let Some(step) = outcome.step(step).filter(|step| !step.ok()) else {
        return Vec::new();
    };
    let mut failures = Report::unredacted(&format!("{}\n{}", step.stdout, step.stderr)).failures;
    failures.retain(|failure| failure.cause != Cause::Hang);
    if outcome
        .findings
        .iter()
        .any(|finding| finding.kind == FindingKind::Hang && finding.step == step.name)
    {
        failures.push(Failure::new(0, String::new(), Cause::Hang));
    }
    failures
}

/// The error of a step that is most like the reported one, and how alike they are.
pub(crate) fn matching_failure(
    reported: &Failure,
    outcome: &Outcome,
    step: &str,
) -> Option<(Failure, f64)> {
    let alike = |seen: Failure| {
        let likeness = likeness(reported, &seen)?;
        Some((
            seen,
            if reported.cause == Cause::Hang {
                1.0
            } else {
                likeness
            },
        ))
    };
    failures(outcome, step)
        .into_iter()
        .filter_map(alike)
        .max_by(|one, other| one.1.total_cmp(&other.1))
}

/// What a run came to, in a line.
pub(crate) fn summary(outcome: &Outcome) -> String {
    let hang = outcome
        .found(FindingKind::Hang)
        .then(|| "a hang".to_owned());
    let error = outcome
        .steps
        .iter()
        .rev()
        .find_map(|step| step.errors.first())
        .cloned();
    // That a step which should fail did not is no news here, but why it did not is.
    let telling = outcome.problems.iter().find(|it| {
        !matches!(
            it.kind,
            ProblemKind::Expectation | ProblemKind::UnmatchedRule
        )
    });
    let problem = || telling.map(|problem| problem.actual.clone());
    brief(
        &error
            .or(hang)
            .or_else(problem)
            .unwrap_or_else(|| "every step succeeds".to_owned()),
        300,
    )
}

impl Search<'_> {
    /// The trial that came nearest to the report, out of at most `tries`. `progress` gets a line for each.
    pub fn best(
        &self,
        mut guesses: Vec<Guess>,
        tries: usize,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Option<Trial>> {
        let modelled = guesses
            .iter()
            .take_while(|it| it.mechanism == Mechanism::Modelled)
            .count();
        let kept = (guesses.len() - modelled).min(FOR_INJECTION).min(tries / 2);
        guesses.drain(modelled.min(tries - kept)..modelled);
        guesses.truncate(tries);
        let mut best: Option<Trial> = None;
        let mut pending = &guesses[..];
        while let Some(next) = pending.first() {
            // The likeliest is often right, so it runs alone. No reply is played back while a model may explain it.
            let width = if best.is_some() { self.jobs } else { 1 };
            let alike = pending
                .iter()
                .take(width)
                .take_while(|it| it.mechanism == next.mechanism);
            let (batch, rest) = pending.split_at(alike.count());
            pending = rest;
            let was_found = best.as_ref().is_some_and(|it| it.likeness.is_some());
            for trial in self.side_by_side(batch)? {
                progress(&trial.to_string());
                let merit = |it: &Trial| {
                    let likeness = it.likeness.map(|likeness| likeness.min(SAME_WORDS));
                    let has_errors = it.outcome.errors().next().is_some();
                    (likeness, self.stops_at(it), has_errors)
                };
                if best.as_ref().is_none_or(|best| merit(&trial) > merit(best)) {
                    best = Some(trial);
                }
            }
            if best.as_ref().is_some_and(|it| self.stops_at(it)) {
                break;
            }
            let Some(found) = best.as_ref().filter(|it| it.likeness.is_some()) else {
                continue;
            };
            if found.likeness >= Some(CLOSE_WORDS) {
                break;
            }
            if !was_found {
                let more = pending.iter().take(FOR_BETTER_WORDS);
                pending = &pending[..more
                    .take_while(|it| it.mechanism == found.guess.mechanism)
                    .count()];
            }
        }
        match best {
            Some(trial) if trial.likeness.is_some() => self.make_milder(trial, progress).map(Some),
            other => Ok(other),
        }
    }

    pub fn stops_at(&self, trial: &Trial) -> bool {
        self.stops_at_bystander && trial.likeness.is_none() && !trial.bystanders.is_empty()
    }

    /// Leaves out a guess that no scenario could hold.
    fn side_by_side(&self, guesses: &[Guess]) -> Result<Vec<Trial>> {
        thread::scope(|scope| {
            let started = guesses
                .iter()
                .map(|guess| scope.spawn(|| self.attempt(guess.clone())));
            let started: Vec<_> = started.collect();
            let ended = started.into_iter().map(|it| {
                it.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            ended
                .filter(|it| !matches!(it, Err(Error::Input(_))))
                .collect()
        })
    }

    /// Runs a guess, from the last checkpoint before the first step that it acts in.
    fn attempt(&self, guess: Guess) -> Result<Trial> {
        let mut scenario = self.control.draft.scenario(Some(&guess));
        for step in scenario
            .steps
            .iter_mut()
            .filter(|it| it.label() == Draft::CUT_OFF)
        {
            step.expect = Expect::failure().finding(FindingKind::LeakedLock);
        }
        if matches!(&guess.rule, Rule::Fault(it) if it.action == Action::Stall)
            && let Some(last) = scenario.steps.last_mut()
        {
            last.timeout.get_or_insert(LONGEST_STALL.into());
        }
        let steps = self.runner.plans(&scenario)?.remove(0).steps;
        let first = guess.rule.steps().first();
        let start = first.and_then(|name| steps.iter().position(|step| step.label() == name));
        let start = start.unwrap_or(0);
        let mut session = self.control.checkpoints[start].resume()?;
        for rule in [&guess.rule].into_iter().chain(&guess.scene) {
            session.fakes().rule(rule.clone())?;
        }
        session.run_steps(&steps[start..])?;
        let outcome = session.outcome();
        let config = &self.control.draft.config;
        let needed = config.dependencies();
        let is_bystander = |it: &Address| {
            let subject = config.subject.as_ref();
            subject.is_some_and(|subject| subject.kind != it.kind) && !needed.contains(it)
        };
        let failed = failures(&outcome, &guess.step).into_iter();
        Ok(Trial {
            bystanders: failed
                .filter_map(|it| it.address)
                .filter(is_bystander)
                .collect(),
            harsher: None,
            likeness: self.judge(&guess, &outcome),
            guess,
            outcome,
        })
    }

    /// How like the report's a run's failure is, if the guess caused it.
    pub fn judge(&self, guess: &Guess, outcome: &Outcome) -> Option<f64> {
        let (seen, likeness) = matching_failure(self.reported, outcome, &guess.step)?;
        let is_partial = is_summary_of(self.reported, &seen) || self.reported.is_cut_short();
        if is_partial && !self.trusts_summary {
            return None;
        }
        let is_named = self.reported.call.operation.is_some() || self.reported.call.url.is_some();
        // Another release may have other words for a call, but not those for a read in place of a create.
        let is_same_stage = reported_stage(self.reported) == reported_stage(&seen);
        let may_differ =
            guess.mechanism == Mechanism::Modelled && !self.has_exact_words && is_same_stage;
        // A reply comes back from whichever call it is played back on, and a lag has many ways to show.
        if (guess.mechanism == Mechanism::Injected || !self.trusts_summary)
            && !is_named
            && are_other_actions(self.reported, &seen)
        {
            return None;
        }
        // What is played back in place of unexplained words must come back as just those words.
        let is_echo = guess.mechanism == Mechanism::Injected
            && self.reported.cause == Cause::Unexplained
            && seen
                .reply()
                .is_none_or(|it| it.message != self.reported.text)
            && seen.text.len() > self.reported.text.len() * 3 / 2;
        let is_served = !is_echo
            && outcome
                .problems
                .iter()
                .all(|it| it.kind != ProblemKind::Unserved);
        (is_served && (is_named || may_differ || likeness > OTHER_CALL)).then_some(likeness)
    }

    /// Goes no further than it took, so that a client that tries a little harder gets through.
    fn make_milder(&self, trial: Trial, progress: &mut dyn FnMut(&str)) -> Result<Trial> {
        let struck: Vec<_> = trial
            .outcome
            .journal
            .iter()
            .filter(|it| it.rule.as_deref() == Some(RULE))
            .collect();
        let with_margin = |time: Duration| {
            Duration::from_secs((time.as_secs() * 23 / 20 + 8).next_multiple_of(5))
        };
        let rules: Vec<Rule> = match &trial.guess.rule {
            Rule::Lag(lag) => {
                // The client held out from a write that it missed to its last stale read.
                let (Some(first), Some(last)) = (struck.first(), struck.last()) else {
                    return Ok(trial);
                };
                let is_held = |it: &&Entry| {
                    it.call < first.call && it.writes.iter().any(|it| it.seen_by_all.is_some())
                };
                let held: Vec<_> = trial
                    .outcome
                    .journal
                    .iter()
                    .filter(is_held)
                    .map(|it| it.at)
                    .collect();
                let since = |written: Option<&Duration>| {
                    last.at.saturating_sub(*written.unwrap_or(&first.at))
                };
                let mut delays = Vec::from(
                    [held.last(), held.first()].map(|it| with_margin(since(it)).max(SHORTEST_LAG)),
                );
                delays.dedup();
                delays.retain(|delay| Some(*delay) < lag.longest());
                delays
                    .into_iter()
                    .map(|delay| lag.clone().delay(delay).into())
                    .collect()
            }
            Rule::Fault(fault) if fault.times.is_none() && !struck.is_empty() => {
                let mut tries = BTreeMap::new();
                struck
                    .iter()
                    .for_each(|entry| *tries.entry(entry.fingerprint).or_insert(0) += 1);
                let most = tries.values().copied().max().unwrap_or(1);
                let lasted = struck[struck.len() - 1].at.saturating_sub(struck[0].at);
                let timed =
                    re!(r"(?i)timed out|timeout|deadline").is_match(&summary(&trial.outcome));
                let milder = match (most, tries.len()) {
                    // With jitter, a client that gives up by the clock does not always try as often.
                    (3.., _)
                        if timed
                            && fault.action != Action::Stall
                            && (fault.skip.is_none() || fault.action == Action::Rewrite) =>
                    {
                        fault
                            .clone()
                            .until(with_margin(lasted) + Duration::from_secs(30))
                    }
                    (1, _) | (_, 1) => fault.clone().times(most),
                    _ => fault.clone().times(most).per(Per::Object),
                };
                vec![milder.into()]
            }
            _ => return Ok(trial),
        };
        // Where each strike was an error, one is enough.
        let is_fatal = struck.len() <= trial.outcome.errors().count().max(1);
        for rule in rules {
            let guess = Guess {
                rule,
                ..trial.guess.clone()
            };
            if is_fatal && matches!(&guess.rule, Rule::Fault(fault) if fault.times == Some(1)) {
                return Ok(Trial { guess, ..trial });
            }
            let milder = self.attempt(guess)?;
            progress(&milder.to_string());
            if milder.likeness >= trial.likeness.map(|likeness| likeness.min(SAME_WORDS)) {
                let harsher = Some(Box::new(trial));
                return Ok(Trial { harsher, ..milder });
            }
        }
        Ok(trial)
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.likeness {
            Some(likeness) if likeness >= SAME_WORDS => "the reported failure".to_owned(),
            Some(_) => "the reported failure, in other words".to_owned(),
            None if self
                .outcome
                .step(&self.guess.step)
                .is_some_and(|step| step.ok()) =>
            {
                "no error".to_owned()
            }
            None => format!("another error: {}", brief(&summary(&self.outcome), 160)),
        };
        let steps = self.guess.rule.steps();
        let place = steps
            .first()
            .map(|step| format!(" in `{step}`"))
            .unwrap_or_default();
        write!(f, "{}{place}: {verdict}", self.guess)
    }
}
