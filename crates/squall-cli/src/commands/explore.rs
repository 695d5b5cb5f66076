//! `squall explore`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::bail;
use serde::Serialize;
use squall::sim::unknown;
use squall::{Cancel, Error, Names, Plan, Runner, Scenario, Span};
use squall_explore::{Ending, Exploration, Explorer, FaultKind, Phase};

use super::module::ModuleOptions;
use super::options::RunnerOptions;
use super::shard::Shard;
use crate::exit::Exit;
use crate::report::exploration::{Progress, describe};
use crate::report::html;
use crate::report::output::{self, say};

#[derive(Debug, clap::Args)]
#[command(mut_arg("jobs", |arg| arg.help("Run so many schedules at once [default: one a core]")))]
#[command(mut_arg("seed", |arg| arg.help("Use this seed for every draw")))]
pub struct Args {
    /// A folder of .tf files, or a scenario
    #[arg(default_value = ".")]
    path: PathBuf,

    /// Keep a scenario for each finding, and a patch for each remedy that works, in this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Also write each finding as a Go test for the provider's repository, in the finding's folder
    #[arg(long, requires = "out")]
    go_test: bool,

    /// Do not try the remedies after the search
    #[arg(long)]
    no_remedies: bool,

    /// Begin no try after this much real time. The remedies get as much again
    #[arg(long, value_name = "DURATION", default_value = "60s")]
    budget: Span,

    /// Make at most so many tries, within the budget
    #[arg(long, value_name = "N")]
    tries: Option<u64>,

    /// End after the first pass, and draw no further schedules
    #[arg(long)]
    first_pass: bool,

    /// Take tools and variables from this case of the scenario [default: the first]
    #[arg(long, value_name = "NAME")]
    case: Option<String>,

    /// Strike only these phases: apply, refresh, update, destroy
    #[arg(long = "phase", value_name = "PHASE", value_delimiter = ',')]
    phases: Vec<Phase>,

    /// Try only these faults: eof-after-write, eof, reset, truncate, stale, lag, throttle, error, token
    #[arg(long = "fault", value_name = "KIND", value_delimiter = ',')]
    faults: Vec<FaultKind>,

    /// Strike only these operations, by glob or dotted prefix
    #[arg(long, value_name = "OPERATION", value_delimiter = ',')]
    on: Vec<String>,

    /// Make only this share of the tries, as in 2/8
    #[arg(long, value_name = "N/COUNT")]
    shard: Option<Shard>,

    /// Print one JSON document on stdout, and the report on stderr
    #[arg(long)]
    json: bool,

    /// Write the report as one page
    #[arg(long, value_name = "FILE", value_parser = html::place)]
    html: Option<PathBuf>,

    #[command(flatten)]
    module: ModuleOptions,

    #[command(flatten)]
    options: RunnerOptions,
}

/// A report as a `--json` document.
#[derive(Serialize)]
struct Document<'a, T> {
    format: u32,
    #[serde(flatten)]
    report: &'a T,
}

pub(super) fn print_json(report: &impl Serialize) -> io::Result<()> {
    output::print_json(&Document { format: 1, report })
}

/// Prints the document of a command that could not have a tool, and passes the result on.
pub(super) fn or_unavailable<T>(result: squall::Result<T>, json: bool) -> anyhow::Result<T> {
    if json && let Err(Error::Unavailable(why)) = &result {
        print_json(&serde_json::json!({"unavailable": why}))?;
    }
    Ok(result?)
}

/// One case of the scenario at `path`, or the plain configuration there.
pub(super) fn load(
    runner: &Runner,
    path: &Path,
    case: Option<&str>,
    module: &ModuleOptions,
) -> anyhow::Result<Plan> {
    let scenario = if path.is_dir() && !path.join("scenario.toml").exists() {
        let (scenario, step) = module.scenario(runner, path)?;
        scenario.step(step("apply"))
    } else if path.extension().is_some_and(|extension| extension == "tf") {
        bail!(
            "{} is one file of a configuration: name its folder",
            path.display()
        );
    } else {
        module.refuse_for(path)?;
        Scenario::load(path)?
    };
    let mut plans = runner.plans(&scenario)?;
    match plans
        .iter()
        .position(|plan| case.is_none_or(|name| plan.case == name))
    {
        Some(index) => Ok(plans.swap_remove(index)),
        None => bail!(unknown(
            "case",
            case.unwrap_or_default(),
            plans.iter().map(|plan| &plan.case)
        )),
    }
}

pub fn run(args: Args, cancel: &Cancel) -> anyhow::Result<Exit> {
    let runner = args.options.runner(cancel)?;
    let plan = load(&runner, &args.path, args.case.as_deref(), &args.module)?;
    let mut explorer = Explorer::new(runner)
        .cancel(cancel.clone())
        .budget(args.budget.0)
        .remedies(!args.no_remedies)
        .first_pass_only(args.first_pass);
    if let Some(jobs) = args.options.jobs {
        explorer = explorer.jobs(jobs);
    }
    if let Some(tries) = args.tries {
        explorer = explorer.tries(tries);
    }
    if let Some(shard) = args.shard {
        explorer = explorer.shard(shard.index, shard.count);
    }
    if !args.phases.is_empty() {
        explorer = explorer.phases(&args.phases);
    }
    if !args.faults.is_empty() {
        explorer = explorer.faults(&args.faults);
    }
    if !args.on.is_empty() {
        explorer = explorer.on(Names(args.on.clone()));
    }

    // A finding is confirmed by running its folder, so one is written even if it is not kept.
    let scratch = tempfile::tempdir_in(squall::work_parent()?)?;
    let out = args.out.as_deref().unwrap_or(scratch.path());
    let progress = Progress::new(args.budget.0);
    let explored = explorer.explore(&plan, out, |event| {
        progress.show(&event, |line| say(args.json, line))
    });
    drop(progress);
    let mut exploration = or_unavailable(explored, args.json)?;
    if args.out.is_none() {
        forget_files(&mut exploration);
    }
    if args.go_test {
        for found in &exploration.findings {
            let written = super::go_test::write(&found.scenario)?;
            exploration.notices.push(written);
        }
    }
    say(args.json, &describe(&exploration));
    if args.json {
        print_json(&exploration)?;
    }
    if let Some(file) = &args.html {
        html::write(file, html::exploration::render(&args.path, &exploration))?;
    }
    Ok(match exploration.ended {
        _ if exploration.found_a_bug() => Exit::NOT_AS_EXPECTED,
        Ending::Interrupted => Exit(Error::Cancelled.exit_code()),
        _ if exploration.tested_nothing() => {
            bail!(
                "nothing was tested: {}",
                why_nothing_was_tested(&exploration)
            )
        }
        _ => Exit::AS_EXPECTED,
    })
}

/// Takes out of a report the files that are not kept.
fn forget_files(exploration: &mut Exploration) {
    exploration
        .notices
        .retain(|it| !it.contains("before you publish it"));
    let patches = exploration
        .remedies
        .iter_mut()
        .filter_map(|it| it.patch.as_mut());
    let mut files: Vec<_> = patches.filter_map(|patch| patch.file.take()).collect();
    files.extend(
        exploration
            .findings
            .iter_mut()
            .map(|it| std::mem::take(&mut it.scenario)),
    );
    if !files.is_empty() {
        let notice =
            "no file was written: give `--out DIR` to keep each finding's scenario and each patch";
        exploration.notices.push(notice.to_owned());
    }
}

fn why_nothing_was_tested(exploration: &Exploration) -> &'static str {
    match exploration.ended {
        _ if exploration.schedules > 0 => {
            "in every try the fault never fired, a call was not served, or the finding did not repeat"
        }
        Ending::Budget => "the run with no faults took the whole budget. Give a longer --budget",
        Ending::Tries => "--tries allows no try",
        _ if exploration.table.is_empty() => {
            "no call can meet the chosen faults. Widen --fault, --on or --phase"
        }
        _ => "every try belongs to another shard. Use fewer shards",
    }
}
