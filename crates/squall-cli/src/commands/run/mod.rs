//! `squall run`.

pub(super) mod gate;
mod seeds;
mod watch;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use squall::sim::unknown;
use squall::{Cancel, Error, Keep, Outcome, Plan, Runner, Scenario, Snapshots, Verdict};
use squall_explore::Mender;

use self::gate::Gate;
pub use self::seeds::Rate;
use self::seeds::Seeds;
use self::watch::Watched;
use super::attach::AttachOption;
use super::module::{self, ModuleOptions};
use super::options::RunnerOptions;
use super::shard::Shard;
use crate::exit::Exit;
use crate::report::html::{self, timeline};
use crate::report::junit::Junit;
use crate::report::output::say;
use crate::report::shell::Shell;
use crate::report::terminal::Terminal;
use crate::report::{github, json, mending};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Scenario files, or folders to search for scenario.toml
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Run only the cases of this name. May be repeated
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<String>,

    /// Run only the cases with this tag. May be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Run only this part of the cases, such as 2/8 for the second of eight
    #[arg(long, value_name = "INDEX/COUNT")]
    shard: Option<Shard>,

    /// Run each case once for each of these seeds, such as 1..20, and give its rate of failure
    #[arg(long, value_name = "FIRST..LAST", conflicts_with_all = ["seed", "update"])]
    seeds: Option<Seeds>,

    /// Try the remedies of the first case that fails, each on a copy, and write the one that works as a patch
    #[arg(long, value_name = "FILE", value_parser = html::place)]
    patch: Option<PathBuf>,

    /// Write the snapshot of each case that meets its expectations
    #[arg(long)]
    update: bool,

    /// Print one JSON document on stdout, and the report on stderr
    #[arg(long)]
    json: bool,

    /// Write a timeline of the calls, as one page
    #[arg(long, value_name = "FILE", value_parser = html::place)]
    html: Option<PathBuf>,

    /// Write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Show each step's errors and every call
    #[arg(long)]
    calls: bool,

    /// Keep each case's work folder, with the output of every command
    #[arg(long)]
    keep: bool,

    /// Run again whenever a provider's checkout, a scenario or a configuration changes, until Ctrl-C
    #[arg(long, conflicts_with_all = ["file", "patch"])]
    watch: bool,

    #[command(flatten)]
    attach: AttachOption,

    #[command(flatten)]
    gate: Gate,

    #[command(flatten)]
    module: ModuleOptions,

    #[command(flatten)]
    options: RunnerOptions,
}

pub fn run(args: Args, cancel: &Cancel) -> anyhow::Result<Exit> {
    anyhow::ensure!(
        args.attach.file.is_none() || args.patch.is_none(),
        "--patch tries each remedy on other fakes, so it cannot be used with --attach"
    );
    match args.watch {
        true => watch::repeat(&args.paths, cancel, |watched| {
            run_once(&args, cancel, Some(watched))
        }),
        false => run_once(&args, cancel, None),
    }
}

fn run_once(args: &Args, cancel: &Cancel, watched: Option<&mut Watched>) -> anyhow::Result<Exit> {
    let keep = if args.keep { Keep::Always } else { Keep::Never };
    let mut runner = args
        .attach
        .apply(args.options.runner(cancel)?.keep(keep), cancel);
    if args.update {
        runner = runner.snapshots(Snapshots::Update);
    }
    let plans = load(&runner, &args.paths, &args.gate, &args.module)?;
    runner.check_providers(&plans)?;
    let mut plans = select(plans, args)?;
    if let Some(shard) = args.shard {
        plans = shard.take(plans);
    }
    if let Some(watched) = watched {
        watched.add_inputs_of(&plans);
    }
    plans.iter().try_for_each(|plan| runner.check(plan))?;
    if let Some(Seeds(seeds)) = &args.seeds {
        let each_seed = |plan: &Plan| {
            seeds
                .clone()
                .map(|seed| with_seed(plan, seed))
                .collect::<Vec<_>>()
        };
        plans = plans.iter().flat_map(each_seed).collect();
    }
    args.attach.restrict(&mut plans)?;
    crate::signals::expect_cleanup();
    let junit = args.junit.as_deref().map(Junit::create).transpose()?;

    let mut terminal =
        Terminal::new(plans.len(), args.json, args.calls).by_seed(args.seeds.is_some());
    let mut results = runner.run_all(&plans, |event| {
        terminal.show(&event, |it| args.gate.caveat(it))
    });
    if cancel.is_cancelled() {
        return Err(Error::Cancelled.into());
    }
    for outcome in results.iter_mut().flatten() {
        outcome
            .notices
            .extend(args.gate.caveat(outcome).map(str::to_owned));
    }
    terminal.finish(&results);
    let runs: Vec<_> = plans
        .iter()
        .zip(results.iter().map(|it| it.as_ref().ok()))
        .collect();
    let rates = args.rates(&runs);
    if !rates.is_empty() {
        say(args.json, &seeds::describe(&rates));
    }
    let mending = args.mend(runner.keep(Keep::Never), cancel, &runs)?;
    github::annotate(&plans, &results);
    if let Some(junit) = junit {
        junit
            .by_seed(args.seeds.is_some())
            .write(&plans, &results)?;
    }
    let error = results
        .iter()
        .find_map(|result| result.as_ref().err())
        .map(|error| Exit(error.exit_code()));
    let outcomes: Vec<_> = results.into_iter().flatten().collect();
    if args.json && error.is_none() {
        json::print(&outcomes, &rates, mending.as_ref())?;
    }
    if let Some(file) = &args.html {
        html::write(file, timeline::render(&outcomes))?;
    }
    Ok(error.unwrap_or_else(|| exit(&outcomes)))
}

/// A snapshot is of a case's own seed.
fn with_seed(plan: &Plan, seed: u64) -> Plan {
    let mut seeded = plan.clone();
    seeded.seed = seed;
    seeded.snapshot.take_if(|_| seed != plan.seed);
    seeded
}

/// A case, and what came of it if it could be run.
type Run<'a> = (&'a Plan, Option<&'a Outcome>);

/// Every case under the paths, each once however many paths lead to it.
pub(super) fn load(
    runner: &Runner,
    paths: &[PathBuf],
    gate: &Gate,
    options: &ModuleOptions,
) -> anyhow::Result<Vec<Plan>> {
    let mut seen = BTreeSet::new();
    let mut is_new =
        |path: &Path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
    let mut plans = Vec::new();
    for path in paths {
        if module::is_unit(path) || gate.adds_rules() && module::is_bare(path)? {
            if is_new(path) {
                plans.extend(gate.plans_of_module(runner, path, options)?);
            }
            continue;
        }
        for file in Scenario::find(path)?.iter().filter(|file| is_new(file)) {
            options.refuse_for(file)?;
            plans.extend(gate.plans(runner, Scenario::load(file)?)?);
        }
    }
    Ok(plans)
}

impl Args {
    fn rates(&self, runs: &[Run<'_>]) -> Vec<Rate> {
        let Some(Seeds(seeds)) = &self.seeds else {
            return Vec::new();
        };
        let cases = runs.chunks(seeds.clone().count());
        cases
            .map(|runs| Rate::of(runs, |plan| self.command_for(plan)))
            .collect()
    }

    /// The command that runs just this case with its seed. A case with no scenario has its folder as its `source`.
    fn command_for(&self, plan: &Plan) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let path = plan
            .path
            .clone()
            .or(plan.source.as_ref().map(PathBuf::from))
            .unwrap_or_default();
        let path = Path::new(".").join(path.strip_prefix(&here).unwrap_or(&path));
        let path: PathBuf = path.components().collect();
        let mut words = vec![path.to_string_lossy().into_owned()];
        words.extend(plan.path.as_ref().map(|_| format!("--case={}", plan.case)));
        words.extend([self.gate.words(), self.module.words(), self.options.words()].concat());
        let shell = Shell::detect();
        let quote = |word: &String| match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => format!("{flag} {}", shell.word(value)),
            None => shell.word(word),
        };
        let words: Vec<_> = words.iter().map(quote).collect();
        format!("squall run {} --seed {}", words.join(" "), plan.seed)
    }

    /// Under `--patch`, tries the remedies of the first case that failed.
    fn mend(
        &self,
        runner: Runner,
        cancel: &Cancel,
        runs: &[Run<'_>],
    ) -> anyhow::Result<Option<squall_explore::Mending>> {
        let mut outcomes = runs
            .iter()
            .filter_map(|(plan, outcome)| Some((*plan, (*outcome)?)));
        let failed = outcomes.find(|(_, outcome)| outcome.verdict == Verdict::Fail);
        let Some((file, (plan, outcome))) = self.patch.as_ref().zip(failed) else {
            return Ok(None);
        };
        let mender = Mender::new(runner).cancel(cancel.clone());
        say(self.json, "");
        let mut mended = mender.mend(plan, outcome, |it| {
            say(self.json, &format!("trying: {}", it.advice))
        })?;
        if let Some(patch) = &mut mended.patch {
            let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
            let written = folder.and_then(|()| fs::write(file, &patch.text));
            written.with_context(|| format!("cannot write {}", file.display()))?;
            patch.file = Some(file.clone());
        }
        say(self.json, &format!("\n{}", mending::describe(&mended)));
        Ok(Some(mended))
    }
}

/// A case that failed is worse news than one that could not be run.
pub fn exit(outcomes: &[Outcome]) -> Exit {
    let any = |verdict| outcomes.iter().any(|outcome| outcome.verdict == verdict);
    if any(Verdict::Fail) {
        Exit::NOT_AS_EXPECTED
    } else if any(Verdict::Unavailable) {
        Exit::UNAVAILABLE
    } else {
        Exit::AS_EXPECTED
    }
}

fn select(mut plans: Vec<Plan>, args: &Args) -> anyhow::Result<Vec<Plan>> {
    let is_named = |plan: &Plan, name: &String| plan.case == *name || plan.name() == *name;
    for name in &args.cases {
        if !plans.iter().any(|plan| is_named(plan, name)) {
            let known: BTreeSet<_> = plans.iter().map(|plan| &plan.case).collect();
            bail!(unknown("case", name, known));
        }
    }
    let known_tags: BTreeSet<_> = plans.iter().flat_map(|plan| &plan.tags).collect();
    if let Some(tag) = args.tags.iter().find(|tag| !known_tags.contains(tag)) {
        bail!(unknown("tag", tag, known_tags));
    }
    plans
        .retain(|plan| args.cases.is_empty() || args.cases.iter().any(|name| is_named(plan, name)));
    plans
        .retain(|plan| args.tags.is_empty() || args.tags.iter().any(|tag| plan.tags.contains(tag)));
    if plans.is_empty() {
        bail!("no case has both that name and that tag");
    }
    Ok(plans)
}
