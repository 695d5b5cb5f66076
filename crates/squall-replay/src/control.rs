//! The run with no fault: the report's own configuration first, and then what it takes to make that pass.

use squall::{Checkpoint, Error, Outcome, Result, Runner, Scenario};

use crate::config::Configuration;
use crate::draft::Draft;
use crate::refusal::no_timing;
use crate::replay::Replay;
use crate::search::{failures, matching_failure, summary};
use crate::text::brief;
use crate::{Failure, Report};

/// How often a configuration is mended before a minimal one takes its place.
const MOST_REPAIRS: usize = 6;

/// A run with no fault.
pub(crate) struct Control {
    pub draft: Draft,
    pub outcome: Outcome,
    /// The run as it was before each of its steps.
    pub checkpoints: Vec<Checkpoint>,
    /// Some form of the configuration gave the reported error by itself.
    pub failed_unaided: bool,
}

pub(crate) fn run(runner: &Runner, draft: Draft) -> Result<Control> {
    let mut scenario: Scenario = draft.scenario(None);
    scenario
        .steps
        .iter_mut()
        .for_each(|step| step.timeout = None);
    let plan = runner.plans(&scenario)?.remove(0);
    runner.check(&plan)?;
    let mut session = runner.start(&plan)?;
    if plan.steps.first().and_then(|step| step.command()) != Some("init") {
        session.init()?;
    }
    let mut checkpoints = Vec::new();
    for step in &plan.steps {
        checkpoints.push(session.checkpoint()?);
        if !session.step(step)?.ok() {
            break;
        }
    }
    Ok(Control {
        draft,
        outcome: session.outcome(),
        checkpoints,
        failed_unaided: false,
    })
}

impl Control {
    fn failed_step(&self) -> &str {
        let failed = self.outcome.steps.iter().find(|step| !step.ok());
        failed.map_or("", |step| &step.name)
    }

    /// Whether no call was made for the block that is to fail.
    fn has_idle_subject(&self) -> bool {
        let subject = self.draft.config.subject.as_ref().map(ToString::to_string);
        let mut senders = self.outcome.journal.iter().flat_map(|it| &it.senders);
        subject.is_some_and(|subject| senders.all(|it| it.block != subject))
    }

    /// Its error that is the reported one, if it has one.
    fn reported_failure(&self, reported: &Failure) -> Option<Failure> {
        let (seen, likeness) = matching_failure(reported, &self.outcome, self.failed_step())?;
        // What stands in for a secret may be refused as the reporter's value never was.
        let is_own = seen.text.contains("edacted-") && !reported.text.contains("edacted-");
        (likeness > crate::likeness::LOOSELY_ALIKE && !is_own).then_some(seen)
    }
}

impl Replay<'_> {
    /// Mends the configuration until it runs with no fault, or nothing is left to try. It is an error if the
    /// configuration needs no fault to give the reported failure.
    pub(crate) fn control(&self, progress: &mut dyn FnMut(&str)) -> Result<Control> {
        let start = self.fitted()?;
        self.try_as_written(&start, progress)?;
        let mut config = start.clone();
        let mut failed_unaided = false;
        let mut repairs = 0;
        let last = loop {
            let draft = self.draft(config);
            config = draft.config.clone();
            // What `init` refuses is an error, not an outcome, and may be mended all the same.
            let ran = run(self.runner, draft);
            let (errors, said) = match &ran {
                Ok(control) => (
                    failures(&control.outcome, control.failed_step()),
                    summary(&control.outcome),
                ),
                Err(Error::Input(text)) => (Report::unredacted(text).failures, text.clone()),
                Err(other) => return Err(other.clone()),
            };
            progress(&format!("with no fault: {}", brief(&said, 160)));
            if let Ok(control) = &ran
                && control.reported_failure(&self.incident.wanted).is_some()
            {
                failed_unaided = true;
                let is_own_doing = self.is_own_doing(&config);
                if is_own_doing {
                    self.refuse_if_sure(&config)?;
                }
                // Mending it would take out what may be the cause.
                if is_own_doing || !self.incident.comes_and_goes {
                    break ran;
                }
            }
            if let Some(control) = ran.as_ref().ok().filter(|it| it.outcome.passed()) {
                if control.has_idle_subject() && config.force_instance() {
                    continue;
                }
                break ran;
            }
            repairs += 1;
            if repairs <= MOST_REPAIRS
                && ran
                    .as_ref()
                    .is_ok_and(|it| config.stub_reads(&it.outcome.journal))
            {
                continue;
            }
            if repairs <= MOST_REPAIRS && !errors.is_empty() {
                self.ask_providers(&mut config, None)?;
                if config.repair(&errors) {
                    continue;
                }
            }
            let why = format!("fails with no fault: {}", brief(&said, 160));
            let is_first = !config
                .notes
                .first()
                .is_some_and(|it| it.starts_with("a minimal"));
            match start
                .minimal(&why)
                .filter(|it| is_first && it.render().text != config.render().text)
            {
                Some(minimal) => (config, repairs) = (minimal, 1),
                None => break ran,
            }
        };
        last.map(|control| Control {
            failed_unaided,
            ..control
        })
    }

    /// The report's configuration, completed with the help of the schemas that it needs.
    fn fitted(&self) -> Result<Configuration> {
        let mut pasted = self.pasted.clone();
        self.ask_providers(&mut pasted, Some(&self.config))?;
        self.completed(pasted)
    }

    /// Reads the schemas that `wanting` needs, or else those of all the providers in use.
    pub(crate) fn ask_providers(
        &self,
        config: &mut Configuration,
        wanting: Option<&Configuration>,
    ) -> Result<()> {
        let names =
            wanting.map_or_else(|| config.provider_names(), Configuration::providers_to_ask);
        let tools = self.tools_for(names.iter().copied()).tools;
        names
            .into_iter()
            .try_for_each(|name| config.schemas.load(name, &tools, self.runner))
    }

    /// If squall has made an object that the error names, it first runs without it.
    fn try_as_written(&self, config: &Configuration, progress: &mut dyn FnMut(&str)) -> Result<()> {
        let Some(culprit) = self.incident.culprit(config).filter(|it| it.is_linked) else {
            return Ok(());
        };
        // An object that a second run finds did exist, in a part of the configuration that was not pasted.
        let was_not_pasted = self.incident.comes_and_goes && culprit.namesake.is_none();
        let Some(as_written) = config
            .unlinked(&culprit.argument, None)
            .filter(|_| !was_not_pasted)
        else {
            return Ok(());
        };
        let control = match run(self.runner, self.draft(as_written)) {
            Err(Error::Input(_)) => return Ok(()),
            other => other?,
        };
        progress(&format!(
            "as it is written: {}",
            brief(&summary(&control.outcome), 160)
        ));
        match control.reported_failure(&self.incident.wanted) {
            Some(_) => Err(no_timing(self.report, &self.incident, config, UNAIDED)),
            None => Ok(()),
        }
    }

    /// Whether an error of this configuration comes from what the reporter wrote, and not from what squall has added.
    fn is_own_doing(&self, config: &Configuration) -> bool {
        let culprit = self.incident.culprit(config);
        let is_in_message =
            self.failure().reply().is_some() && culprit.is_some_and(|it| !it.is_linked);
        config.has_pasted_subject() && (is_in_message || config.is_as_pasted(&self.pasted))
    }

    /// Where no fake was written for the type, the error may be a gap in what serves it, and the reporter knows better.
    fn refuse_if_sure(&self, config: &Configuration) -> Result<()> {
        let is_faked = config
            .subject
            .as_ref()
            .is_some_and(|it| self.clouds.resource(&it.kind).is_some());
        match is_faked || !self.incident.comes_and_goes {
            true => Err(no_timing(self.report, &self.incident, config, UNAIDED)),
            false => Ok(()),
        }
    }
}

const UNAIDED: &str = "its configuration gives that error with no fault at all";
