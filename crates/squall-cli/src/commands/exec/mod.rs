//! `squall exec`.

mod go;
mod launch;
mod test_binary;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use squall::{Cancel, Span};

use self::launch::Launcher;
use super::attach::{self, AttachOption};
use super::options::RunnerOptions;
use super::scenario_choice::ScenarioChoice;
use crate::exit::Exit;
use crate::report::summary::Summary;

#[derive(Debug, clap::Args)]
#[command(mut_arg("jobs", |jobs| jobs.hide(true)))]
pub struct Args {
    /// The program and its arguments. Of `go test` and `go run`, only what Go builds is sealed and on the clock
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,

    /// The settings of the `squall exec -- go test` that this one runs a test binary for
    #[arg(long, env = go::SETTINGS, hide = true)]
    inherited: Option<String>,

    #[command(flatten)]
    attach: AttachOption,

    #[command(flatten)]
    settings: Settings,
}

/// The flags, which `squall exec -- go test` hands on to the `squall exec` of each test binary.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
struct Settings {
    /// Set a variable, or with no value pass yours on. May be repeated
    #[arg(long, short, value_name = "NAME[=VALUE]", value_parser = variable)]
    env: Vec<(String, String)>,

    /// End the command after this much simulated time
    #[arg(long, value_name = "DURATION", default_value = "30d")]
    timeout: Span,

    /// Let terraform change this file, or the files in this folder. May be repeated
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,

    /// Show every call afterwards
    #[arg(long)]
    calls: bool,

    /// Fail on a finding, a rule that never matched, a call that was not served, or a run that skipped every test
    #[arg(long)]
    strict: bool,

    /// Skip each Go test that makes a call that is not served, and list those tests
    #[arg(long)]
    skip_unserved: bool,

    /// Give each Go test, and each parallel subtest, its own process, fakes and clock
    #[arg(long)]
    isolate: bool,

    /// The folder in which the `squall exec` of each test binary leaves its summary, for the one that started `go`.
    #[arg(skip)]
    summaries: Option<PathBuf>,

    #[command(flatten)]
    choice: ScenarioChoice,

    #[command(flatten)]
    options: RunnerOptions,
}

fn variable(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some(("", _)) => Err("write it like NAME=VALUE".into()),
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => std::env::var(text)
            .map(|value| (text.to_owned(), value))
            .map_err(|error| error.to_string()),
    }
}

pub fn run(args: Args, cancel: &Cancel) -> anyhow::Result<Exit> {
    let command = args.command;
    let mut settings = match args.inherited {
        Some(json) => serde_json::from_str(&json)
            .with_context(|| format!("{} is squall's own variable: unset it", go::SETTINGS))?,
        None => args.settings,
    };
    let go_verb = go::end_of_verb(&command);
    let is_test = test_binary::package(&command).is_some();
    ensure!(
        is_test || go_verb.is_some() || !(settings.isolate || settings.skip_unserved),
        "--isolate and --skip-unserved are for `go test`, and for a binary that it has built"
    );
    ensure!(
        args.attach.file.is_none() || !(is_test || go_verb.is_some()),
        "a Go test serves its provider itself, so it needs no --attach: run it under `dlv test`"
    );
    if let Some(at) = go_verb {
        return go::run(&command, at, settings, cancel);
    }
    // A process can have only one tracer, and skipping time takes one.
    settings.options.real_time |= Path::new(&command[0]).file_stem() == Some("dlv".as_ref());

    let mut runner = settings.options.runner(cancel)?;
    if !settings
        .env
        .iter()
        .any(|(name, _)| name == attach::REATTACH)
    {
        runner = args.attach.apply(runner, cancel);
    }
    let (plan, mut step) = settings.choice.load(&runner)?;
    step.env.extend(settings.env.clone());
    step.timeout = Some(settings.timeout);
    let launcher = Launcher {
        settings: &settings,
        runner,
        plan,
        step,
    };
    let ran = match is_test {
        true => test_binary::run(&launcher, &command)?,
        false => launcher.run(&command)?,
    };
    match &settings.summaries {
        Some(folder) => go::hand_back(&ran.summary, folder).map(|()| ran.exit),
        None => Ok(conclude(ran.exit, &ran.summary, settings.strict)),
    }
}

/// Prints the summary, and returns the exit code. A command that has failed keeps its own.
fn conclude(exit: Exit, summary: &Summary, strict: bool) -> Exit {
    let has_faults = summary.print(strict);
    match strict && has_faults && exit == Exit::AS_EXPECTED {
        true => Exit::NOT_AS_EXPECTED,
        false => exit,
    }
}
