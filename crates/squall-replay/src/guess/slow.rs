//! Guesses for a service that is slow or busy: an object that stays in a state, an operation that goes on, and calls
//! that overlap.

use std::time::Duration;

use squall::{Action, Lag, Limit, Rule, Write};

use super::faults::{answering, own_reply};
use super::{CallSite, Guess, Guesser, LONGEST_LAG, Mechanism, RULE};
use crate::{Cause, Stage};

/// The kind of object of Resource Manager's long-running operations.
pub(super) const OPERATION: &str = "azure.operation";

/// How long an operation runs that another is to collide with, one that outlasts a token, and one that outlasts any wait.
const BUSY: Duration = Duration::from_secs(60);
pub(super) const OUTLASTS_TOKEN: Duration = Duration::from_secs(20 * 60);
const ENDLESS: Duration = Duration::from_secs(48 * 3600);

/// The name of a rule that only sets the scene for a slow service.
const SCENE: &str = "takes-long";

impl Guesser<'_> {
    pub(super) fn slow_services(&self) -> Vec<Guess> {
        let overlap = self.overlap().into_iter();
        let slow = self
            .lasting_states()
            .into_iter()
            .chain(self.slow_operation());
        slow.chain(overlap).collect()
    }

    /// Resource Manager refuses a write while an earlier one's operation runs, and a client stops waiting for one.
    fn slow_operation(&self) -> Option<Guess> {
        let failure = &self.incident.failure;
        let lag = match failure.cause {
            _ if failure.is_collision() => Lag::of(OPERATION).delay(BUSY),
            Cause::Timeout | Cause::Hang => self.own_operation(ENDLESS)?,
            _ => return None,
        };
        let has_any = self.written.iter().any(|it| it.kind.starts_with(OPERATION));
        let why = "a long-running operation takes its time";
        has_any.then(|| self.guess(lag.named(RULE), self.draft.last_step(), why))
    }

    /// The lag that makes the failing block's own operations take this long.
    pub(super) fn own_operation(&self, time: Duration) -> Option<Lag> {
        let step = self.draft.last_step();
        let mut own = self
            .written
            .iter()
            .filter(|it| it.is_own && it.step == step);
        let operation = own.find(|it| it.kind.starts_with(OPERATION))?;
        let lag = Lag::of(operation.kind.as_str()).named(SCENE).delay(time);
        Some(if self.draft.steps.len() > 1 {
            lag.step(step)
        } else {
            lag
        })
    }

    /// A read shows the state that the report saw last, in the field where the control's showed the awaited one.
    fn lasting_states(&self) -> Vec<Guess> {
        let Some((wanted, last)) = self.incident.failure.awaited_states() else {
            return Vec::new();
        };
        let is_delete = self.incident.stage == Stage::Destroy;
        let mut found = Vec::new();
        for site in self
            .ranked
            .iter()
            .filter(|it| it.step == self.draft.last_step())
        {
            let mut own = self.written.iter();
            let Some(write) = own.find(|it| it.is_own && it.step == site.step) else {
                continue;
            };
            let is_awaited = |state: &str| wanted.iter().any(|it| it.eq_ignore_ascii_case(state));
            let states = site
                .states
                .iter()
                .filter(|(_, state)| is_delete || is_awaited(state));
            let Some((path, shown)) = states.min_by_key(|(path, _)| path.matches('.').count())
            else {
                continue;
            };
            let state = last.map_or_else(|| self.usual_state(site, shown), str::to_owned);
            let mut fault = self.fault(site, Action::Rewrite).rewrite(path, &*state);
            let earlier = site.numbers.iter().filter(|it| **it < write.call).count();
            fault.skip = Some(earlier as u64).filter(|it| *it > 0);
            let mut guess = self.guess(
                fault,
                &site.step,
                "the object stays in that state for longer than the client waits",
            );
            if is_delete && write.write == Write::Delete {
                let lag = Lag::of(write.kind.as_str()).writes([Write::Delete]);
                let lag = lag.named(RULE).delay(LONGEST_LAG).seen_by(site.op.as_str());
                let mut shown = std::mem::replace(&mut guess.rule, lag.into());
                if let Rule::Fault(fault) = &mut shown {
                    *fault = fault.clone().named(SCENE);
                }
                guess.scene.push(shown);
            }
            // A state that never passes, such as `FAILED`, is no slowness.
            if !re!(r"(?i)ing\b|ing[_-]|progress").is_match(&state)
                && self.incident.failure.cause != Cause::Timeout
            {
                guess.mechanism = Mechanism::Injected;
                guess.why = "it is the reported state";
            }
            found.push(guess);
        }
        found
    }

    /// The usual name of the state between two others, in the capitals of one that the service has.
    fn usual_state(&self, site: &CallSite, like: &str) -> String {
        let state = match self.incident.stage {
            Stage::Destroy => "Deleting",
            Stage::Update => "Modifying",
            _ if site.op.starts_with("aws.ec2.") => "Pending",
            _ => "Creating",
        };
        match like {
            _ if like == like.to_uppercase() => state.to_uppercase(),
            _ if like == like.to_lowercase() => state.to_lowercase(),
            _ => state.to_owned(),
        }
    }

    /// The service takes one such write at a time, and the configuration has several.
    fn overlap(&self) -> Option<Guess> {
        let failure = &self.incident.failure;
        let reply = failure.reply().filter(|_| failure.is_overlap())?;
        let is_write = |site: &&CallSite| !site.written.is_empty();
        let site = self
            .ranked
            .iter()
            .find(is_write)
            .filter(|it| it.calls > 1)?;
        let reply = own_reply(site, reply, &failure.cause)?;
        let refusal = answering(self.fault(site, Action::Error), &reply, failure.client);
        let mut limit = Limit::on(site.op.as_str())
            .named(RULE)
            .in_flight(1)
            .action(Action::Error);
        (limit.status, limit.code) = (refusal.status, refusal.code);
        (limit.message, limit.body) = (refusal.message, refusal.body);
        if self.draft.steps.len() > 1 {
            limit = limit.step(&site.step);
        }
        Some(self.guess(
            limit,
            &site.step,
            "the service refuses a write while another is under way",
        ))
    }
}
