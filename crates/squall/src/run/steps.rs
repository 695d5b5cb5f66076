//! One step from end to end: `init` if it is needed, the attempts, the findings and the verdict.

use std::collections::{BTreeMap, BTreeSet};

use super::judge;
use super::session::Session;
use crate::configuration::shown;
use crate::{Error, Problem, Result, Step, StepOutcome};

impl Session {
    /// Runs `terraform init` now, unless it has run. Otherwise the first step that needs it does.
    pub fn init(&mut self) -> Result<()> {
        let first = self.plan.steps.iter().find(|step| step.command().is_some()).cloned().unwrap_or_default();
        self.stage(&Step::default())?;
        self.implied_init(&first)
    }

    /// Runs a step, looks for findings, and judges both by its `expect`.
    ///
    /// The scenario's `vars` and `env` are part of the steps in its [`Plan`](crate::Plan), and are not added here.
    pub fn step(&mut self, step: &Step) -> Result<&StepOutcome> {
        step.validate()?;
        self.stage(step)?;
        match step.command() {
            Some("init") => self.prepare()?,
            Some(_) => self.implied_init(step)?,
            // The program may be a wrapper around terraform.
            None if step.exec.is_some() && self.progress.configuration.has_files() => self.prepare()?,
            None => {}
        }
        self.start_clock();
        self.fakes.world().begin_step(step.label());
        let (at, fired_before, first_call) = (self.fakes.clock().now(), self.fired(), self.last_call());
        let (mut ran, mut attempts) = (self.attempt(step)?, 1);
        let mut findings = self.mishaps(step, &ran, first_call);
        while ran.exit != 0 && attempts < step.attempts.unwrap_or(1) {
            let first_call = self.last_call();
            (ran, attempts) = (self.attempt(step)?, attempts + 1);
            findings.extend(self.mishaps(step, &ran, first_call));
        }
        let simulated = self.fakes.clock().now().saturating_sub(at);
        findings.extend(self.audit(step, first_call));
        findings.extend(self.run_checks(step, &ran)?);
        let mut seen = BTreeSet::new();
        findings.retain(|finding| seen.insert((finding.kind, finding.object.clone())));
        match step.command() {
            Some("init") => self.progress.initialised = true,
            Some("plan") => self.progress.planned = Some(step.clone()),
            _ => {}
        }

        let mut fired = self.fired();
        fired.retain(|name, times| {
            *times = times.saturating_sub(fired_before.get(name).copied().unwrap_or(0));
            *times > 0
        });
        let outcome = StepOutcome {
            name: step.label().to_owned(),
            exit: ran.exit,
            errors: ran.errors,
            attempts,
            state: self.progress.state.managed.iter().map(|managed| managed.address.clone()).collect(),
            tainted: self.progress.state.tainted.clone(),
            outputs: self.progress.state.outputs.clone(),
            fired,
            at,
            simulated,
            stdout: ran.stdout,
            stderr: ran.stderr,
            contested: self.contested(step, ran.exit == 0),
        };
        let (world, all) = (self.fakes.world(), &mut self.progress.outcome);
        let calls: Vec<_> = world.journal().since(first_call).collect();
        all.problems.extend(Problem::unserved(calls.iter().copied()));
        all.problems.extend(judge::step(&step.expect, &outcome, &findings, &calls));
        all.findings.extend(findings);
        Ok(all.steps.push_mut(outcome))
    }

    pub(super) fn last_call(&self) -> u64 {
        self.fakes.world().journal().last_call()
    }

    fn fired(&self) -> BTreeMap<String, u64> {
        self.fakes.world().schedule().rules().map(|(_, tally)| (tally.name.clone(), tally.fired)).collect()
    }

    /// A contested step that fails leaves a state that differs from run to run, until an apply or a destroy succeeds.
    fn contested(&mut self, step: &Step, ok: bool) -> Option<Vec<String>> {
        let unsettled = &mut self.progress.unsettled;
        if ok && matches!(step.command(), Some("apply" | "destroy")) {
            *unsettled = None;
        }
        let now = self.fakes.world().schedule().contested().map(Vec::from_iter);
        let words = [unsettled.clone(), now].into_iter().flatten().reduce(|a, b| [a, b].concat());
        if !ok {
            unsettled.clone_from(&words);
        }
        words
    }

    /// Runs `init` with the variables and files of the step that needs it, which a backend may read.
    fn implied_init(&mut self, step: &Step) -> Result<()> {
        if self.progress.initialised {
            return Ok(());
        }
        self.progress.configuration.require_files()?;
        self.prepare()?;
        self.start_clock();
        self.fakes.world().begin_step("init");
        let first_call = self.last_call();
        let ran = self.attempt(&Step { run: Some("init".into()), args: None, timeout: None, ..step.clone() })?;
        let unserved = Problem::unserved(self.fakes.world().journal().since(first_call));
        if ran.exit != 0 {
            let hint = "to expect this, declare a step with `run = \"init\"`".to_owned();
            let said = ran.stderr.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("  {line}"));
            let lines = ran.overran.into_iter().chain(unserved.into_iter().map(|it| it.actual)).chain(said);
            let why = lines.chain((self.last_call() > first_call).then_some(hint)).collect::<Vec<_>>().join("\n");
            return Err(Error::Input(format!("`init` fails in {}:\n{why}", shown(&self.progress.root).display())));
        }
        self.progress.outcome.problems.extend(unserved);
        self.progress.initialised = true;
        Ok(())
    }
}
