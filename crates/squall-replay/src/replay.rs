//! From a report to a scenario folder: the control first, then the guesses, then the folder's own run.

use std::num::NonZeroUsize;
use std::path::Path;
use std::thread;

use squall::clouds::aws::S3Backend;
use squall::{Cancel, Clouds, Error, Outcome, Result, Rule, Runner, Scenario, Tools};

use crate::advice::Miss;
use crate::config::Configuration;
use crate::control::Control;
use crate::draft::Draft;
use crate::guess::{self, Guess, Mechanism, object_of};
use crate::incident::{Backend, Incident};
use crate::likeness::{SAME_WORDS, is_summary_of};
use crate::refusal::{no_timing, refuse};
use crate::search::{Search, Trial, matching_failure, summary};
use crate::text::listed;
use crate::tools::{Chooser, Chosen};
use crate::write::{Folder, OtherCause, ensure_free};
use crate::{Address, CONTROL, Cause, Failure, REPORTED, Report};

/// What the user chooses about a replay.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Tools in place of the reported ones.
    pub tools: Tools,
    /// The line on which the error to replay starts. Default: the most telling error.
    pub line: Option<usize>,
    /// How many runs may be spent on guesses.
    pub tries: usize,
    /// How many guesses run at once. Default: one a core.
    pub jobs: NonZeroUsize,
    /// The scenario's seed.
    pub seed: Option<u64>,
    /// Ends the look-up of releases early.
    pub cancel: Cancel,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tools: Tools::default(),
            line: None,
            tries: 16,
            jobs: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            seed: None,
            cancel: Cancel::default(),
        }
    }
}

/// What came of a replay.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// Whether the reported failure came back and the control passed.
    pub reproduced: bool,
    /// How the scenario brings the failure about.
    pub mechanism: Mechanism,
    /// The scenario's rule, in words.
    pub cause: String,
    /// What happened instead, if it ran and was not reproduced.
    pub seen: Option<String>,
    /// What to add to the report or to try next, if it was not reproduced.
    pub advice: Vec<String>,
    /// What was dropped, replaced and guessed.
    pub notes: Vec<String>,
    /// The folder's cases, if they ran.
    pub outcomes: Vec<Outcome>,
}

/// A failure from a report, ready to be turned into a scenario.
#[derive(Clone)]
pub struct Replay<'a> {
    pub(crate) report: &'a Report,
    options: &'a Options,
    pub(crate) runner: &'a Runner,
    pub(crate) clouds: Clouds,
    pub(crate) incident: Incident,
    /// The report's blocks, and the same made whole without the help of any schema.
    pub(crate) pasted: Configuration,
    pub(crate) config: Configuration,
    chosen: Chosen,
}

impl<'a> Replay<'a> {
    /// Picks the failure and the releases. If there is nothing to replay, the error says what is missing.
    pub fn new(report: &'a Report, runner: &'a Runner, options: &'a Options) -> Result<Self> {
        let mut clouds = Clouds::builtin();
        let pasted = Configuration::read(report, &clouds);
        let incident = Incident::choose(report, &pasted, &clouds, options.line)?;
        if incident.subject.is_none() && incident.backend == Backend::S3 {
            clouds = clouds.with(S3Backend::default());
        }
        let mut replay = Self {
            report,
            options,
            runner,
            clouds,
            incident,
            pasted,
            config: Configuration::default(),
            chosen: Chosen::default(),
        };
        if let Some(line) = replay.incident.permanent_by(report) {
            let config = replay.completed(replay.pasted.clone())?;
            let evidence = format!(
                "by line {line} it fails every time, and no line says that waiting or a second run helps"
            );
            return Err(no_timing(report, &replay.incident, &config, &evidence));
        }
        let mut chosen = Chosen::default();
        replay.chooser().core(&mut chosen);
        replay
            .chooser()
            .provider(replay.incident.program(), &mut chosen);
        let azuread = chosen.tools.providers.get("hashicorp/azuread");
        let azuread = azuread.and_then(|it| it.parse::<semver::Version>().ok());
        replay.pasted.older_azuread = azuread.is_some_and(|it| it < semver::Version::new(2, 45, 0));
        replay.chosen = chosen;
        replay.config = replay.completed(replay.pasted.clone())?;
        Ok(replay)
    }

    pub(crate) fn completed(&self, pasted: Configuration) -> Result<Configuration> {
        let lacking =
            "the block that failed: paste it. The release under test has no type of that name";
        let config = pasted.about(&self.incident);
        config.ok_or_else(|| refuse(self.report, Some(self.failure()), lacking))
    }

    /// The failure that is replayed.
    pub fn failure(&self) -> &Failure {
        &self.incident.failure
    }

    /// The resource that fails, unless it is the backend.
    pub fn subject(&self) -> Option<&Address> {
        self.config
            .subject
            .as_ref()
            .or(self.incident.subject.as_ref())
    }

    /// The operation that the report names.
    pub fn operation(&self) -> Option<&str> {
        self.incident.operation.as_deref()
    }

    /// Writes the likeliest guess into a folder that is empty or new, and runs nothing.
    pub fn write(&self, folder: &Path) -> Result<Replayed> {
        ensure_free(folder)?;
        let draft = self.draft(self.config.clone());
        let guess = self.untried_guess(&draft)?;
        let mut notes = self.notes(&draft);
        let unasked = draft.config.providers_to_ask();
        if !unasked.is_empty() {
            notes.push(format!(
                "nothing ran, so no schema of {} has said what its blocks need",
                listed(unasked)
            ));
        }
        let missing = self.missing(&draft, &guess);
        Folder {
            other_cause: missing.as_ref(),
            is_unproven: guess.mechanism == Mechanism::Injected && !self.incident.may_inject(),
            ..self.folder(&draft, &guess, &notes)
        }
        .save(folder)?;
        Ok(Replayed::of(&guess, notes))
    }

    /// Finds a cause that gives the failure, writes it into a folder that is empty or new, and runs that folder.
    /// `progress` gets a line after each trial. It is an error if the failure turns out to need no fault.
    pub fn run(&self, folder: &Path, progress: &mut dyn FnMut(&str)) -> Result<Replayed> {
        ensure_free(folder)?;
        if let Some(newer) = self.on_release_with_type() {
            return newer.run(folder, progress);
        }
        let mut control = match self.control(progress) {
            Err(Error::Unavailable(why)) => {
                let written = self.write(folder)?;
                return Ok(Replayed {
                    seen: Some(why),
                    outcomes: self.confirm(folder, Vec::<(&str, _)>::new())?,
                    ..written
                });
            }
            other => other?,
        };
        if self.failure().cause == Cause::Hang {
            let usual = control.outcome.steps.last().map(|step| step.simulated);
            control.draft.allow(2 * usual.unwrap_or_default());
        }
        let search = Search {
            reported: &self.incident.wanted,
            runner: self.runner,
            control: &control,
            has_exact_words: control
                .draft
                .chosen
                .as_reported
                .contains(self.incident.program())
                && !self.failure().quoted,
            trusts_summary: self.incident.may_inject(),
            jobs: self.options.jobs.get(),
        };
        let nearest = search.best(self.guesses(&control), self.options.tries.max(1), progress)?;
        let miss = match &nearest {
            Some(found) if found.likeness.is_some() => {
                match self.write_found(folder, &search, found)? {
                    Ok(replayed) => return Ok(replayed),
                    Err(miss) => miss,
                }
            }
            nearest => self.explain_miss(&control, nearest.as_ref())?,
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

    fn chooser(&self) -> Chooser<'_> {
        Chooser {
            report: self.report,
            failure: self.failure(),
            provider: self.subject().map(Address::provider),
            wanted: &self.options.tools,
            goes_by_wording: true,
            toolchain: self.runner.tool_source(),
            cancel: &self.options.cancel,
        }
    }

    /// Terraform, the provider that fails, and these providers.
    pub(crate) fn tools_for<'b>(&self, providers: impl IntoIterator<Item = &'b str>) -> Chosen {
        let mut chosen = self.chosen.clone();
        for name in providers {
            self.chooser().provider(name, &mut chosen);
        }
        chosen
    }

    pub(crate) fn draft(&self, config: Configuration) -> Draft {
        let chosen = self.tools_for(config.provider_names());
        Draft::new(config, &self.incident, self.report, chosen)
    }

    /// The line that blames a release, if nothing speaks of timing. A bug in a release may look just like a lag.
    pub(crate) fn regression_line(&self) -> Option<usize> {
        self.report
            .timing
            .regression
            .filter(|_| !self.incident.may_inject())
    }

    /// The same replay on the provider's default release, if the one that squall has guessed lacks the type that failed.
    fn on_release_with_type(&self) -> Option<Self> {
        let name = self.incident.program();
        let is_guess =
            !self.report.versions.contains_key(name) && self.report.unnamed_version.is_none();
        if !is_guess || !self.config.providers_to_ask().contains(name) {
            return None;
        }
        let mut config = self.config.clone();
        self.ask_providers(&mut config, Some(&self.config)).ok()?;
        if config.schemas.has_type(self.subject()?) {
            return None;
        }
        let chooser = Chooser {
            goes_by_wording: false,
            ..self.chooser()
        };
        let mut chosen = Chosen::default();
        chooser.core(&mut chosen);
        chooser.provider(name, &mut chosen);
        (chosen.tools.providers != self.chosen.tools.providers).then(|| Self {
            chosen,
            ..self.clone()
        })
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
        if !self.incident.may_inject() || has_lost_its_cause {
            guesses.retain(|guess| guess.mechanism == Mechanism::Modelled);
        }
        guesses
    }

    /// The likeliest guess with no run to go by.
    fn untried_guess(&self, draft: &Draft) -> Result<Guess> {
        let first = guess::guesses(&self.incident, draft, &self.clouds, None)
            .into_iter()
            .next();
        let lacking = "a call to a fake that could fail in that way";
        let mut guess = first.ok_or_else(|| refuse(self.report, Some(self.failure()), lacking))?;
        if let Rule::Fault(fault) = &mut guess.rule {
            let once = (!self.incident.is_left_locked()).then_some(1);
            fault.times = fault.times.or(self.failure().attempts).or(once);
        }
        Ok(guess)
    }

    /// An object that one request names is refused alike whether it lags or was never made.
    fn missing(&self, draft: &Draft, guess: &Guess) -> Option<OtherCause> {
        let Rule::Lag(lag) = &guess.rule else {
            return None;
        };
        let own = draft
            .config
            .subject
            .as_ref()
            .and_then(|subject| object_of(&self.clouds, subject));
        let lagging = self
            .clouds
            .resources()
            .filter(|it| lag.object.matches(&it.object) && Some(&*it.object) != own);
        let types: Vec<_> = lagging.map(|resource| resource.name.as_str()).collect();
        let (config, argument) = draft
            .config
            .missing(&types)
            .filter(|_| draft.steps.len() == 1)?;
        let why = format!("what `{argument}` names was never made, and no retry cures that");
        Some(OtherCause {
            name: "missing",
            main_tf: config.render().text,
            why,
            outcome: None,
        })
    }

    fn notes(&self, draft: &Draft) -> Vec<String> {
        let other = |it: &&Failure| {
            !it.quoted && it.cause != Cause::Hang && it.cause != self.failure().cause
        };
        let others: Vec<_> = self
            .report
            .failures
            .iter()
            .filter(other)
            .take(10)
            .map(|it| it.line.to_string())
            .collect();
        let others = (!others.is_empty()).then(|| {
            format!(
                "other errors are on line {}: `--line` picks one",
                listed(others)
            )
        });
        draft
            .chosen
            .notes
            .iter()
            .chain(&draft.config.notes)
            .cloned()
            .chain(others)
            .collect()
    }

    /// The folder of a guess that has not run.
    fn folder<'b>(&'b self, draft: &'b Draft, guess: &'b Guess, notes: &'b [String]) -> Folder<'b> {
        Folder {
            report: self.report,
            failure: &self.incident.wanted,
            draft,
            guess,
            outcome: None,
            other_cause: None,
            is_unproven: false,
            notes,
            seed: self.options.seed,
        }
    }
}

impl Replayed {
    fn of(guess: &Guess, notes: Vec<String>) -> Self {
        Self {
            reproduced: false,
            mechanism: guess.mechanism,
            cause: guess.to_string(),
            seen: None,
            advice: Vec::new(),
            notes,
            outcomes: Vec::new(),
        }
    }
}
