//! Runs a replay: the control first, then the guesses, then the folder's own run.

use std::path::Path;

use squall::toolchain::Tool;
use squall::{Error, Outcome, Result, Rule, Scenario};

use crate::advice::Miss;
use crate::control::{self, Control};
use crate::guess::{self, Guess, Mechanism};
use crate::likeness::{SAME_WORDS, is_summary_of};
use crate::replay::{Replay, Replayed};
use crate::search::{Search, Trial, matching_failure, summary};
use crate::text::listed;
use crate::write::{Folder, ensure_free};
use crate::{CONTROL, Cause, REPORTED, config, wording};

/// How often the search starts again without the blocks that got in its way.
const MOST_RESTARTS: usize = 2;

impl Replay<'_> {
    /// Finds a cause that gives the failure, writes it into a folder that is empty or new, and runs that folder.
    /// `progress` gets a line after each trial. It is an error if the failure turns out to need no fault.
    pub fn run(&self, folder: &Path, progress: &mut dyn FnMut(&str)) -> Result<Replayed> {
        ensure_free(folder)?;
        let newer = self.on_default_release();
        let replay = newer.as_ref().filter(|_| self.lacks_type()).unwrap_or(self);
        let control = match replay.control(progress) {
            Err(Error::Unavailable(why)) => {
                let written = replay.write(folder)?;
                return Ok(Replayed {
                    seen: Some(why),
                    outcomes: replay.confirm(folder, Vec::<(&str, _)>::new())?,
                    ..written
                });
            }
            other => other?,
        };
        // A release that only stands in for the reported one may call an API that is no longer served.
        let has_failed = !control.outcome.passed() && !control.failed_unaided;
        if let Some(newer) = newer
            .as_ref()
            .filter(|it| has_failed && !std::ptr::eq(*it, replay))
            && let Ok(control) = newer.control(progress)
            && control.outcome.passed()
        {
            return newer.search_from(control, folder, progress);
        }
        replay.search_from(control, folder, progress)
    }

    fn search_from(
        &self,
        mut control: Control,
        folder: &Path,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Replayed> {
        let tries = self.options.tries.max(1);
        let mut restarts = 0;
        let mut nearest = loop {
            if self.failure().cause == Cause::Hang {
                let usual = control.outcome.steps.last().map(|step| step.simulated);
                control.draft.allow(2 * usual.unwrap_or_default());
            }
            let search = self.search(&control, restarts < MOST_RESTARTS);
            let nearest = search.best(self.guesses(&control), tries, progress)?;
            let Some(trial) = nearest.as_ref().filter(|it| search.stops_at(it)) else {
                break nearest;
            };
            match self.without_bystanders(&control, trial, progress)? {
                Some(smaller) => (control, restarts) = (smaller, restarts + 1),
                None => restarts = MOST_RESTARTS,
            }
        };
        let search = self.search(&control, false);
        let mut miss = None;
        while let Some(found) = nearest.as_ref().filter(|it| it.likeness.is_some()) {
            let mut written = self.write_found(folder, &search, found)?;
            // A client with jitter does not always try as often as it did.
            if let Some(harsher) = found.harsher.as_ref().filter(|_| written.is_err()) {
                written = self.write_found(folder, &search, harsher)?;
            }
            let is_first = match written {
                Ok(replayed) => return Ok(replayed),
                Err(why) => miss.replace(why).is_none(),
            };
            // A cause that depends on the order of parallel calls may not come twice, where the reply itself does.
            let mut rest = self.guesses(&control);
            rest.retain(|it| it.mechanism == Mechanism::Injected);
            if !is_first || found.guess.mechanism == Mechanism::Injected || rest.is_empty() {
                break;
            }
            nearest = search.best(rest, tries.div_ceil(4), progress)?;
        }
        let miss = match miss {
            Some(miss) => miss,
            None => self.explain_miss(&control, nearest.as_ref())?,
        };
        let guess = match nearest {
            Some(trial) => trial.guess,
            None => self.untried_guess(&control.draft)?,
        };
        let notes = self.notes(&control.draft);
        Folder {
            is_unproven: true,
            ..self.folder(&control.draft, &guess, &notes)
        }
        .save(folder)?;
        Ok(Replayed {
            seen: Some(miss.seen),
            advice: miss.advice,
            outcomes: self.confirm(folder, vec![(CONTROL, control.outcome)])?,
            ..Replayed::of(&guess, notes)
        })
    }

    fn search<'b>(&'b self, control: &'b Control, stops_at_bystander: bool) -> Search<'b> {
        let is_reported = control
            .draft
            .chosen
            .as_reported
            .contains(self.incident.program());
        Search {
            reported: &self.incident.wanted,
            runner: self.runner,
            control,
            has_exact_words: is_reported && !self.failure().quoted,
            trusts_summary: self.incident.may_inject(),
            jobs: self.options.jobs.get(),
            // With no address in the report, any block may be the one that failed.
            stops_at_bystander: stops_at_bystander && self.incident.wanted.address.is_some(),
        }
    }

    /// A control without the blocks that a guess struck before the reported one, if that passes.
    fn without_bystanders(
        &self,
        control: &Control,
        trial: &Trial,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Option<Control>> {
        let mut config = control.draft.config.clone();
        config.drop_blocks(&trial.bystanders);
        let names = listed(trial.bystanders.iter().map(|it| format!("`{it}`")));
        config.notes.push(format!(
            "dropped {names}: the same fault strikes there first"
        ));
        let smaller = control::run(self.runner, self.draft(config))?;
        progress(&format!("without {names}: {}", summary(&smaller.outcome)));
        Ok(smaller.outcome.passed().then_some(Control {
            failed_unaided: control.failed_unaided,
            ..smaller
        }))
    }

    /// The guesses that a control gives grounds for, and that would mean something if they worked.
    fn guesses(&self, control: &Control) -> Vec<Guess> {
        if !control.outcome.passed() || self.regression_line().is_some() {
            return Vec::new();
        }
        let journal = Some(&control.outcome.journal);
        let mut guesses = guess::guesses(&self.incident, &control.draft, &self.clouds, journal);
        let has_lost_its_cause =
            control.failed_unaided && !control.draft.config.has_pasted_subject();
        if !self.incident.may_inject() || has_lost_its_cause || self.is_providers_own(control) {
            guesses.retain(|guess| guess.mechanism == Mechanism::Modelled);
        }
        guesses
    }

    /// Whether the provider itself writes what looks like a service's message, so that no reply could hold it.
    fn is_providers_own(&self, control: &Control) -> bool {
        let failure = self.failure();
        let message = match failure.reply() {
            Some(reply) if reply.status.is_none() && reply.code.is_none() => &reply.message,
            None if failure.cause == Cause::Unexplained => failure.last_clause(),
            _ => return false,
        };
        let program = || {
            let source = config::source(self.incident.program())?;
            let release = control.draft.chosen.tools.providers.get(source)?;
            let tool: Tool = source.parse().ok()?;
            let toolchain = self.runner.tool_source();
            toolchain
                .get(&tool, &release.parse().ok()?, &self.options.cancel)
                .ok()
        };
        self.incident.prints_only_message()
            && (wording::speaks_of_provider(message)
                || program().is_some_and(|it| wording::is_written_by(&it.path, message)))
    }

    /// Runs what was found as a whole scenario, from its start, and writes it only if the failure comes again.
    fn write_found(
        &self,
        folder: &Path,
        search: &Search<'_>,
        found: &Trial,
    ) -> Result<Result<Replayed, Miss>> {
        let (draft, guess) = (&search.control.draft, &found.guess);
        let mut missing = self.missing(draft, guess);
        if let Some(missing) = &mut missing {
            let scenario = draft.scenario(None).tf(&missing.main_tf);
            let outcome = self.runner.run(&self.runner.plans(&scenario)?[0])?;
            missing.outcome =
                matching_failure(search.reported, &outcome, &guess.step).map(|_| outcome);
        }
        let missing = missing.filter(|it| it.outcome.is_some());
        let mut notes = self.notes(draft);
        notes.extend(self.doubts(found));
        let written = Folder {
            outcome: Some(&found.outcome),
            other_cause: missing.as_ref(),
            ..self.folder(draft, guess, &notes)
        };
        let trial = tempfile::tempdir()
            .map_err(|it| Error::System(format!("cannot make a temporary folder: {it}")))?;
        written.save(trial.path())?;
        let outcomes = self.confirm(
            trial.path(),
            vec![(CONTROL, search.control.outcome.clone())],
        )?;
        let is_shown = |it: &&Outcome| {
            it.passed() && (it.case != REPORTED || search.judge(guess, it).is_some())
        };
        if let Some(other) = outcomes.iter().find(|it| !is_shown(it)) {
            return Ok(Err(Miss {
                seen: format!("the reported failure came once, and a second run gave this: {}", summary(other)),
                advice: vec!["the order of parallel calls may decide it: paste only the blocks that the bug needs".into()],
            }));
        }
        written.save(folder)?;
        let ran = outcomes.into_iter().map(|it| (it.case.clone(), it));
        Ok(Ok(Replayed {
            reproduced: true,
            outcomes: self.confirm(folder, ran.collect())?,
            ..Replayed::of(guess, notes.clone())
        }))
    }

    /// What a reader should know before trusting a reproduction.
    fn doubts(&self, found: &Trial) -> Vec<String> {
        let seen = matching_failure(&self.incident.wanted, &found.outcome, &found.guess.step);
        let seen = seen.map(|(seen, _)| seen);
        let mut doubts = Vec::new();
        if let Some(seen) = seen.as_ref().filter(|it| is_summary_of(self.failure(), it)) {
            doubts.push(format!(
                "the report has no detail, so only the summary and the block were compared. The whole error was: {}",
                crate::text::brief(&seen.text, 300)
            ));
        } else if found.likeness < Some(SAME_WORDS) {
            doubts.push(format!(
                "the same cause came back in other words: {}",
                summary(&found.outcome)
            ));
        }
        if matches!(&found.guess.rule, Rule::Token(it) if it.rejected_after.is_some()) {
            doubts.push(
                "this release renews the credential before the end that it was told of. The rule has the service \
                 refuse it sooner, and only a client that then signs in again gets through"
                    .to_owned(),
            );
        }
        let is_timing = self.incident.is_always_timing() || self.failure().is_unanswered();
        if !self.incident.comes_and_goes && !is_timing {
            doubts.push(
                "the report does not say whether the failure comes and goes. If it comes every time, this is not its cause"
                    .to_owned(),
            );
        }
        doubts
    }

    /// The outcomes of a folder's cases. Those in `known`, by their names, have run already.
    fn confirm(
        &self,
        folder: &Path,
        mut known: Vec<(impl AsRef<str>, Outcome)>,
    ) -> Result<Vec<Outcome>> {
        let run = |plan: &squall::Plan| {
            let Some(index) = known
                .iter()
                .position(|(case, _)| case.as_ref() == plan.case)
            else {
                return self.runner.run(plan);
            };
            let (_, mut outcome) = known.swap_remove(index);
            outcome.scenario = plan.scenario.clone();
            outcome.case = plan.case.clone();
            outcome.title = plan.title.clone();
            outcome.source = plan.source.clone();
            outcome.path = plan.path.clone();
            Ok(outcome)
        };
        let plans = self.runner.plans(&Scenario::load(folder)?)?;
        plans.iter().map(run).collect()
    }
}
