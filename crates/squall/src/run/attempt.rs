//! Does what a step says, once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::{Map, Value};
use squall_sim::Pace;

use super::child::{LogFiles, Ran};
use super::session::Session;
use super::work::{remove, write};
use crate::scenario::{StepAction, TerraformCommand, fill, has_placeholder};
use crate::{Error, Result, Step};

/// The simulated time after which a command is a `hang`, unless its step says otherwise.
const TIMEOUT: Duration = Duration::from_secs(4 * 3600);

/// The last by name of the files that terraform loads unasked. Unlike `-var`, it is no error with a saved plan.
const VARS_FILE: &str = "zzz_squall.auto.tfvars.json";

impl Session {
    /// Writes the step's files that stay the same from one attempt to the next. One may be a starting state, which a
    /// later attempt must find as terraform left it.
    pub(super) fn write_plain_files(&self, step: &Step) -> Result<()> {
        let mut plain = step.files.iter().filter(|(_, text)| !has_placeholder(text));
        plain.try_for_each(|(path, text)| self.write_file(path, text))
    }

    fn write_file(&self, path: &str, text: &str) -> Result<()> {
        let path = match path.strip_prefix("~/") {
            Some(in_home) => self.work.path("home").join(in_home),
            None => self.folder().join(path),
        };
        write(&path, text)
    }

    /// Each attempt gets fresh credentials.
    pub(super) fn attempt(&mut self, step: &Step, action: &StepAction) -> Result<Ran> {
        for (path, text) in step.files.iter().filter(|(_, text)| has_placeholder(text)) {
            self.write_file(path, &self.filled(text)?)?;
        }
        let (program, words) = match action {
            StepAction::Wait(time) => return self.pass(*time).map(|()| Ran::default()),
            StepAction::Call(operation, params) => return self.call(operation, params.clone()),
            StepAction::Run(command) => (
                self.progress.tools.core_path(),
                command.unattended_words(self.served_backend().is_some()),
            ),
            StepAction::Exec(words, _) => (self.program(&words[0], step)?, words[1..].to_vec()),
        };
        let mut variables = BTreeMap::new();
        for (name, value) in &step.env {
            variables.insert(name.clone(), self.filled(value)?);
        }
        let words = words
            .iter()
            .map(|word| self.filled(word))
            .collect::<Result<Vec<_>>>()?;
        self.write_vars(step)?;

        let mut setup = self.progress.staging.configuration.setup();
        setup.variables = variables.keys().cloned().collect();
        setup.blocks.extend(self.backend_block(action.terraform()));
        let environment = self.fakes.environment(&setup);
        let mut command = self.launcher().command(&program, &environment)?;
        command.args(&words).envs(&variables);
        if let Some(arguments) = variables.get("TF_CLI_ARGS") {
            command.env("TF_CLI_ARGS", format!("-no-color {arguments}"));
        }
        self.attach_provider(&mut command, &environment, &variables)?;
        let mut generated = environment.variables;
        let is_filled = |(name, _): &(String, String)| has_placeholder(&step.env[name]);
        generated.extend(variables.into_iter().filter(is_filled));
        self.launcher()
            .attach_shim(&mut command, generated, &self.private_copies());
        let logs = self
            .progress
            .logs
            .next(&self.work, words.first().map(String::as_str));
        let trace = logs.stdout.with_extension("log");
        self.runner.terraform_log.direct(&mut command, &trace);
        let timeout = step.timeout.map_or(TIMEOUT, |timeout| timeout.0);
        let ran = self.run_command(command, timeout, &logs);
        let verb = words.first().map_or("", String::as_str);
        let heading = format!("{}, step `{}`: {verb}", self.plan.name(), step.label());
        self.runner.terraform_log.deliver(&heading, &trace)?;
        ran
    }

    fn run_command(&mut self, command: Command, timeout: Duration, logs: &LogFiles) -> Result<Ran> {
        let uses_random = self
            .progress
            .staging
            .configuration
            .providers
            .contains_key("hashicorp/random");
        let mask = uses_random.then(|| self.progress.random_values.mask(logs.stdout.clone()));
        self.fakes.world().set_mask(mask);
        let senders = &mut self.progress.senders;
        senders.follow(&mut self.fakes.world(), &logs.stdout);
        let (ran, exit) = self.run_on_copy(command, timeout, logs)?;
        self.account(&exit);
        if uses_random {
            self.progress.random_values.learn_from_output(&ran.stdout);
        }
        Ok(ran)
    }

    /// Lets simulated time pass.
    pub(super) fn pass(&self, time: Duration) -> Result<()> {
        let clock = self.fakes.clock();
        let end = clock.now() + time;
        if clock.pace() != Pace::Real {
            clock.advance_to(end);
        }
        while clock.now() < end {
            if self.runner.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            std::thread::sleep(
                end.saturating_sub(clock.now())
                    .min(Duration::from_millis(20)),
            );
        }
        Ok(())
    }

    fn call(&self, operation: &str, params: Map<String, Value>) -> Result<Ran> {
        let params = self.filled_value(params.into())?;
        Ok(match self.fakes.world().call(operation, params)? {
            Ok(reply) => Ran {
                stdout: reply.to_string(),
                ..Ran::default()
            },
            Err(refusal) => Ran {
                exit: 1,
                errors: vec![refusal.to_string()],
                ..Ran::default()
            },
        })
    }

    /// Each of a case's configurations gets those of the variables that it declares.
    pub(super) fn write_vars(&self, step: &Step) -> Result<()> {
        let (configuration, mut vars) = (&self.progress.staging.configuration, step.vars.clone());
        vars.retain(|name, _| step.command() == Some("test") || configuration.may_declare(name));
        let path = self.folder().join(VARS_FILE);
        if vars.is_empty() {
            remove(&path)
        } else {
            write(&path, &self.filled_value(vars.into())?.to_string())
        }
    }

    /// What `-backend-config` has given a served backend, in this command or an earlier one, as if its block had it.
    fn backend_block(
        &self,
        command: Option<&TerraformCommand>,
    ) -> Option<(String, BTreeMap<String, Option<String>>)> {
        let name = format!("backend.{}", self.served_backend()?);
        let saved = self.progress.states.backend_settings(&self.folder());
        let mut settings = BTreeMap::new();
        for (key, value) in saved
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            settings.insert(key.clone(), value.as_str().map(str::to_owned));
        }
        for given in command
            .into_iter()
            .flat_map(|command| command.values("backend-config"))
        {
            match given.split_once('=') {
                Some((key, value)) => _ = settings.insert(key.to_owned(), Some(value.to_owned())),
                None => settings.extend(crate::configuration::settings(&self.folder().join(given))),
            }
        }
        Some((name, settings))
    }

    /// The program of an `exec` step: on `PATH`, else from the root module, else from the scenario's folder.
    fn program(&self, name: &str, step: &Step) -> Result<PathBuf> {
        let path = step
            .env
            .get("PATH")
            .map_or_else(|| self.launcher().search_path(), Into::into);
        let mut folders = [
            self.folder(),
            self.progress.staging.scenario_folder().to_owned(),
        ]
        .into_iter();
        folders
            .find_map(|folder| which::which_in(name, Some(&path), folder).ok())
            .ok_or_else(|| match name.contains(['/', '\\']) {
                true => Error::Input(format!(
                    "`{name}`, in an `exec` step, is not an executable file"
                )),
                false => Error::Unavailable(format!("{name} is unavailable: it is not on PATH")),
            })
    }

    fn filled(&self, text: &str) -> Result<String> {
        Ok(fill(text, &self.fakes.url(), |kind| {
            self.fakes.world().token(kind)
        })?)
    }

    fn filled_value(&self, value: Value) -> Result<Value> {
        match value {
            Value::String(text) => self.filled(&text).map(Value::from),
            Value::Array(items) => items
                .into_iter()
                .map(|item| self.filled_value(item))
                .collect(),
            Value::Object(table) => table
                .into_iter()
                .map(|(key, it)| Ok((key, self.filled_value(it)?)))
                .collect(),
            other => Ok(other),
        }
    }
}
