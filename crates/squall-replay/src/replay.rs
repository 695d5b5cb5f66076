//! A failure from a report, with the block, the releases and the configuration that are chosen for it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::thread;

use squall::clouds::aws::S3Backend;
use squall::{Cancel, Clouds, Outcome, Result, Rule, Runner, Tools};

use crate::config::Configuration;
use crate::draft::Draft;
use crate::guess::{self, Guess, Mechanism, object_of};
use crate::incident::{Backend, Incident};
use crate::refusal::{no_timing, refuse};
use crate::subject::{Certainty, providers_of};
use crate::text::listed;
use crate::tools::{Chooser, Chosen};
use crate::write::{Folder, OtherCause, ensure_free};
use crate::{Address, Cause, Failure, Report};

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
    pub(crate) options: &'a Options,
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
        let pasted = Configuration::read(report, &Clouds::builtin());
        Self::of(pasted, report, runner, options)
    }

    /// The same, but it may run terraform: where the report does not name the block that failed, any type in the
    /// provider's schema may be it.
    pub fn with_schemas(
        report: &'a Report,
        runner: &'a Runner,
        options: &'a Options,
    ) -> Result<Self> {
        let first = Self::new(report, runner, options);
        if first
            .as_ref()
            .is_ok_and(|it| it.incident.certainty == Certainty::Named)
        {
            return first;
        }
        let mut pasted = Configuration::read(report, &Clouds::builtin());
        let chosen = first.as_ref().map(|it| it.failure()).into_iter();
        let unplaced = report.failures.iter().filter(|it| it.address.is_none());
        for failure in chosen.chain(unplaced).take(2) {
            // The fakes list the types of the other providers.
            let names = providers_of(failure, None, report).into_iter();
            for name in names.filter(|it| ["aws", "azurerm"].contains(it)) {
                let mut chosen = Chosen::default();
                let chooser = Chooser::new(report, failure, Some(name), runner, options);
                chooser.core(&mut chosen);
                chooser.provider(name, &mut chosen);
                if pasted.schemas.load(name, &chosen.tools, runner).is_err() {
                    return first;
                }
            }
        }
        Self::of(pasted, report, runner, options).or_else(|error| first.map_err(|_| error))
    }

    fn of(
        mut pasted: Configuration,
        report: &'a Report,
        runner: &'a Runner,
        options: &'a Options,
    ) -> Result<Self> {
        let mut clouds = Clouds::builtin();
        let incident = Incident::choose(report, &pasted, &clouds, options.line)?;
        // The release may be another, now that the failure is chosen.
        pasted.schemas = Default::default();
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
        if let Some(evidence) = replay.incident.permanent_by(report) {
            let config = replay.completed(replay.pasted.clone())?;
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

    fn chooser(&self) -> Chooser<'_> {
        let provider = self.subject().map(Address::provider);
        Chooser::new(
            self.report,
            self.failure(),
            provider,
            self.runner,
            self.options,
        )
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

    /// Whether the release that was chosen has no such type as the one that failed.
    pub(crate) fn lacks_type(&self) -> bool {
        let mut config = self.config.clone();
        self.config
            .providers_to_ask()
            .contains(self.incident.program())
            && self.ask_providers(&mut config, Some(&self.config)).is_ok()
            && self
                .subject()
                .is_some_and(|it| !config.schemas.has_type(it))
    }

    /// The same replay on the default releases, unless it has the very release of the provider that the report names.
    pub(crate) fn on_default_release(&self) -> Option<Self> {
        let name = self.subject()?.provider();
        let chooser = Chooser {
            takes_default: true,
            ..self.chooser()
        };
        let mut chosen = Chosen::default();
        chooser.core(&mut chosen);
        chooser.provider(name, &mut chosen);
        let is_other = chosen.tools != self.chosen.tools;
        let mut newer = Self {
            chosen,
            ..self.clone()
        };
        newer.pasted.older_azuread = false;
        (is_other && !self.chosen.as_reported.contains(name)).then_some(newer)
    }

    /// The likeliest guess with no run to go by.
    pub(crate) fn untried_guess(&self, draft: &Draft) -> Result<Guess> {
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
    pub(crate) fn missing(&self, draft: &Draft, guess: &Guess) -> Option<OtherCause> {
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

    pub(crate) fn notes(&self, draft: &Draft) -> Vec<String> {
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
    pub(crate) fn folder<'b>(
        &'b self,
        draft: &'b Draft,
        guess: &'b Guess,
        notes: &'b [String],
    ) -> Folder<'b> {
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
    pub(crate) fn of(guess: &Guess, notes: Vec<String>) -> Self {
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
