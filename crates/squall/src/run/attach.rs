//! Lets terraform use a provider that the user has started, as under a debugger.
//!
//! Such a provider is outside the sealed network, so only its environment sends it to the fakes. It must therefore be
//! started after them, with their variables.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::{fmt, fs};

use serde_json::{Map, Value};
use squall_clouds::Environment;
use squall_process::host;

use super::session::Session;
use crate::scenario::short_source;
use crate::{Error, Result};

pub(super) const REATTACH: &str = "TF_REATTACH_PROVIDERS";

type Variables = BTreeMap<String, String>;
type Start = dyn Fn(&Variables) -> Result<String> + Send + Sync;

/// Has a provider started with some variables, and returns the `TF_REATTACH_PROVIDERS` that it printed.
#[derive(Clone)]
pub(super) struct Attach(pub Arc<Start>);

impl fmt::Debug for Attach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Attach")
    }
}

impl Session {
    /// Points a command at the user's provider, if there is one. For the first command, that provider is started.
    pub(super) fn attach_provider(
        &mut self,
        command: &mut Command,
        environment: &Environment,
        step_variables: &Variables,
    ) -> Result<()> {
        if let Some(Attach(start)) = &self.runner.attach
            && self.progress.attached.is_none()
        {
            let mut variables = environment.variables.clone();
            variables.extend(step_variables.clone());
            if !environment.files.is_empty() {
                let home = self.work.path("home").to_string_lossy().into_owned();
                variables.insert("HOME".to_owned(), home);
            }
            let printed = start(&variables)?;
            let providers = parse(&printed)?;
            require_proxy(&providers, &self.fakes.proxy_url())?;
            providers
                .keys()
                .try_for_each(|address| self.require_use(address))?;
            self.progress.attached = Some(printed);
        }
        let attached = self.progress.attached.as_ref();
        if let Some(printed) = attached.or(step_variables.get(REATTACH)) {
            command.env(REATTACH, as_seen_from_inside(parse(printed)?));
        }
        Ok(())
    }

    /// Terraform would pass over a provider with another address in silence, and start the release.
    fn require_use(&mut self, address: &str) -> Result<()> {
        let source = short_source(address);
        let used = &self.progress.staging.configuration.providers;
        if !used.is_empty() && !used.contains_key(&source) {
            let used = Vec::from_iter(used.keys().cloned()).join(", ");
            return Err(Error::Input(format!(
                "{REATTACH} names `{address}`, and the configuration uses {used}: put the right one in the line"
            )));
        }
        let notice =
            format!("{source} was the provider that you attached, whatever version is shown");
        self.progress.outcome.notice(notice);
        Ok(())
    }
}

fn parse(printed: &str) -> Result<Map<String, Value>> {
    serde_json::from_str(printed).map_err(|error| {
        Error::Input(format!(
            "{REATTACH} is not what a provider prints with `-debug`: {error}"
        ))
    })
}

/// Refuses a provider that would call the real cloud, where the system shows its environment.
fn require_proxy(providers: &Map<String, Value>, proxy: &str) -> Result<()> {
    let wanted = format!("HTTPS_PROXY={proxy}");
    for (source, provider) in providers {
        let Ok(environment) = fs::read(format!("/proc/{}/environ", provider["Pid"])) else {
            continue;
        };
        let mut variables = environment.split(|byte| *byte == 0);
        if !variables.any(|variable| variable == wanted.as_bytes()) {
            return Err(Error::Input(format!(
                "{source} was not started with this run's variables, so it would not call these fakes"
            )));
        }
    }
    Ok(())
}

/// Terraform gives a provider up once it cannot see its process, and a sealed one sees none outside. It can always
/// see process 1, and no signal of its own ends that.
fn as_seen_from_inside(mut providers: Map<String, Value>) -> String {
    if host().seal.is_ok() {
        for provider in providers.values_mut().filter_map(Value::as_object_mut) {
            provider.insert("Pid".to_owned(), 1.into());
        }
    }
    Value::from(providers).to_string()
}
