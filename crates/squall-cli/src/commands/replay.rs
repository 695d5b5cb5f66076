//! `squall replay`.

use std::path::PathBuf;

use serde::Serialize;
use squall::{Cancel, Outcome, Verdict};
use squall_replay::{Mechanism, Options, Replay, Replayed, Report};

use super::options::RunnerOptions;
use crate::exit::Exit;
use crate::report::html::{self, timeline};
use crate::report::output;
use crate::report::style::{DIM, ERROR, GOOD, WARNING};
use crate::report::terminal::describe;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file, `-` for standard input, or the URL of a GitHub issue
    report: PathBuf,

    /// The scenario folder to write. It must be new or empty
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    /// Only write the likeliest guess
    #[arg(long)]
    no_run: bool,

    /// Replay the error that starts on this line [default: the most telling one]
    #[arg(long, value_name = "N")]
    line: Option<usize>,

    /// Spend at most about so many runs on guesses
    #[arg(long, value_name = "N", default_value_t = Options::default().tries)]
    tries: usize,

    /// Also write the scenario as a Go test for the provider's repository, in the same folder
    #[arg(long)]
    go_test: bool,

    /// Print one JSON document on stdout, and the report on stderr
    #[arg(long)]
    json: bool,

    /// Write a timeline of the calls, as one page
    #[arg(long, value_name = "FILE", value_parser = html::place, conflicts_with = "no_run")]
    html: Option<PathBuf>,

    #[command(flatten)]
    options: RunnerOptions,
}

/// The document of `squall run --json`, and more.
#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    reproduced: bool,
    mechanism: Mechanism,
    cause: &'a str,
    seen: Option<&'a str>,
    advice: &'a [String],
    notes: &'a [String],
    cases: &'a [Outcome],
}

pub fn run(args: Args, cancel: &Cancel) -> anyhow::Result<Exit> {
    let say = |text: &str| output::say(args.json, text);
    let (runner, mut options) = (args.options.runner(cancel)?, Options::default());
    (options.tools.terraform, options.tools.tofu) =
        (args.options.terraform.clone(), args.options.tofu.clone());
    options
        .tools
        .providers
        .extend(args.options.providers.iter().cloned());
    (options.line, options.tries, options.seed) = (args.line, args.tries, args.options.seed);
    options.cancel = cancel.clone();
    options.jobs = args.options.jobs.unwrap_or(options.jobs);

    let report = Report::load(&args.report)?;
    crate::signals::expect_cleanup();
    let replay = match args.no_run {
        true => Replay::new(&report, &runner, &options)?,
        false => Replay::with_schemas(&report, &runner, &options)?,
    };
    let failure = replay.failure();
    let subject = replay
        .subject()
        .map_or_else(|| "the backend".to_owned(), ToString::to_string);
    let call = replay
        .operation()
        .map(|operation| format!(" from {operation}"))
        .unwrap_or_default();
    say(&format!(
        "line {}: {}{call} in {subject}",
        failure.line, failure.cause
    ));
    let replayed = match args.no_run {
        true => replay.write(&args.out)?,
        false => replay.run(&args.out, &mut |trial| {
            say(&format!("{DIM}tried {trial}{DIM:#}"))
        })?,
    };

    let Replayed {
        reproduced,
        mechanism,
        cause,
        seen,
        advice,
        notes,
        outcomes,
        ..
    } = &replayed;
    notes
        .iter()
        .for_each(|note| say(&format!("{WARNING}note:{WARNING:#} {note}")));
    let unavailable = outcomes
        .iter()
        .any(|outcome| outcome.verdict == Verdict::Unavailable);
    // Why a case fails is advice for a scenario's author, and the reporter gets their own below.
    for outcome in outcomes.iter().filter(|_| *reproduced || unavailable) {
        say(&describe(outcome, false));
    }
    let meaning = match mechanism {
        Mechanism::Modelled => "The error follows from that cause, and was not played back.",
        Mechanism::Injected => {
            "No modelled cause gave the error, so the reply was played back. That shows how the provider takes it, \
             but not why the service sent it."
        }
    };
    let next: String = advice.iter().map(|it| format!("\n  next: {it}")).collect();
    let (exit, verdict) = match seen {
        None if args.no_run => (
            Exit::AS_EXPECTED,
            format!("not run; the guess ({mechanism}): {cause}"),
        ),
        None => (
            Exit::AS_EXPECTED,
            format!("{GOOD}reproduced{GOOD:#} ({mechanism}): {cause}\n  {meaning}"),
        ),
        Some(_) if unavailable => (
            Exit::UNAVAILABLE,
            format!("{WARNING}not run{WARNING:#}: a tool could not be had"),
        ),
        Some(seen) => (
            Exit::NOT_AS_EXPECTED,
            format!(
                "{ERROR}not reproduced{ERROR:#}\n  seen instead: {seen}{next}\n  The folder has the nearest guess, and fails until that is put right: {cause}"
            ),
        ),
    };
    say(&format!(
        "\n{verdict}\nwrote {}",
        args.out.join("scenario.toml").display()
    ));
    if args.go_test && seen.is_none() {
        say(&super::go_test::write(&args.out)?);
    }
    if args.json {
        let (reproduced, mechanism, seen) = (*reproduced, *mechanism, seen.as_deref());
        let document = Document {
            format: 1,
            reproduced,
            mechanism,
            cause,
            seen,
            advice,
            notes,
            cases: outcomes,
        };
        output::print_json(&document)?;
    }
    if let Some(file) = &args.html {
        html::write(file, timeline::render(outcomes))?;
    }
    Ok(exit)
}
