//! `--attach`: use a provider that the user starts, as under a debugger.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, io, thread};

use squall::{Cancel, Error, FindingKind, Plan, Runner};

use crate::report::output::eprint_line;
use crate::report::shell::Shell;
use crate::report::summary::warn;

pub const REATTACH: &str = "TF_REATTACH_PROVIDERS";

#[derive(Clone, Debug, Default, clap::Args)]
pub struct AttachOption {
    /// Use a provider that you start, as under a debugger: write its variables to this file, and read its
    /// TF_REATTACH_PROVIDERS from stdin
    #[arg(long = "attach", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

impl AttachOption {
    pub fn apply(&self, runner: Runner, cancel: &Cancel) -> Runner {
        let Some(file) = self.file.clone() else {
            if env::var_os(REATTACH).is_some_and(|value| !value.is_empty()) {
                warn(&format!(
                    "{REATTACH} is not passed on, since a provider that was started before these fakes does not \
                     call them: use `--attach FILE`"
                ));
            }
            return runner;
        };
        let cancel = cancel.clone();
        runner.attach(move |variables| {
            write_variables(&file, variables)?;
            eprint_line(&format!(
                "Start the provider with `-debug` and the variables in {}, and paste its {REATTACH} line here.",
                file.display()
            ));
            read_answer(&cancel)
        })
    }

    /// Leaves out the checks, which run on a copy of the fakes that the provider does not know of.
    pub fn restrict(&self, plans: &mut [Plan]) -> anyhow::Result<()> {
        if self.file.is_none() {
            return Ok(());
        }
        let [plan] = plans else {
            anyhow::bail!(
                "--attach takes one case, and {} are selected: choose one with --case",
                plans.len()
            );
        };
        for step in plan.steps.iter_mut().filter(|step| !step.check.is_empty()) {
            warn(&format!(
                "under --attach, the `check` of the step `{}` is left out",
                step.label()
            ));
            step.check.clear();
            let needs_check = [FindingKind::Drift, FindingKind::Stuck];
            step.expect.ok = Some(step.expect.succeeds());
            step.expect
                .findings
                .retain(|it| !needs_check.contains(&it.kind));
            plan.snapshot = None;
        }
        Ok(())
    }
}

fn write_variables(file: &Path, variables: &BTreeMap<String, String>) -> squall::Result<()> {
    const HEADING: &str = "# Written by `squall --attach`.\n";
    let shown = file.display();
    if fs::read(file).is_ok_and(|old| !old.is_empty() && !old.starts_with(HEADING.as_bytes())) {
        return Err(Error::Input(format!(
            "{shown} exists, and squall did not write it: name another file"
        )));
    }
    let script = Shell::detect().script(variables);
    let script = script.map_err(|name| Error::Input(format!("a shell cannot set `{name}`")))?;
    fs::write(file, format!("{HEADING}{script}"))
        .map_err(|error| Error::System(format!("cannot write {shown}: {error}")))
}

fn read_answer(cancel: &Cancel) -> squall::Result<String> {
    let (tell, told) = mpsc::channel();
    // It reads on to the end, so that a provider whose output is piped here never blocks.
    thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            _ = tell.send(line);
        }
    });
    while !cancel.is_cancelled() {
        match told.recv_timeout(Duration::from_millis(50)) {
            Ok(line) => match json_in(&line) {
                Some(json) => return Ok(json.to_owned()),
                None => continue,
            },
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::Input(format!(
                    "stdin ended before a line with {REATTACH}"
                )));
            }
        }
    }
    Err(Error::Cancelled)
}

/// The value in `TF_REATTACH_PROVIDERS='{…}'`, or in a line that is only the value.
fn json_in(line: &str) -> Option<&str> {
    let json = line.get(line.find('{')?..=line.rfind('}')?)?;
    json.contains("\"Addr\"").then_some(json)
}
