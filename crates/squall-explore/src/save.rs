//! Writes a failure as a scenario folder, and runs that folder to confirm it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use squall::{
    Case, Check, Configuration, Error, Expect, FindingKind, KnownBug, Plan, Result, Rule, Runner,
    Scenario, Swaps, Tools,
};
use walkdir::WalkDir;

use crate::baseline::Baseline;
use crate::cause::Symptom;
use crate::schedule::Schedule;
use crate::steps::limited_to;
use crate::trial::Trial;
use crate::{Phase, writeup};

/// A longer configuration is left to the files beside the report.
const MOST_QUOTED_LINES: usize = 120;

/// How many files a notice names.
const MOST_NAMED: usize = 10;

pub(crate) fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::System(format!("cannot {verb} {}: {error}", path.display()))
}

/// Makes a new folder in `out`. One that exists, from an earlier search or another shard, is never touched.
fn new_folder(out: &Path, name: &str) -> Result<PathBuf> {
    let mut folder = out.join(name);
    let mut number = 1;
    loop {
        match fs::create_dir(&folder) {
            Ok(()) => return Ok(folder),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(cannot("create", &folder)(error)),
        }
        folder = out.join(format!("{name}-{number}"));
    }
}

/// The tools that the search ran with, each pinned.
fn pinned(baseline: &Baseline) -> Tools {
    let mut tools = Tools::default();
    tools.providers = baseline.tools.clone();
    tools.terraform = tools.providers.remove("terraform");
    tools.tofu = tools.providers.remove("tofu");
    // To pin the engine may change which side serves EC2, so it stays as the scenario had it.
    tools.providers.remove("moto");
    tools.moto.clone_from(&baseline.plan.tools.moto);
    tools
}

/// The case that runs as far as a phase, and has these rules too.
pub(crate) fn plan_of(baseline: &Baseline, phase: Phase, rules: Vec<Rule>) -> Plan {
    let prepared = baseline.phase(phase);
    let mut plan = baseline.plan.clone();
    plan.steps = prepared
        .history
        .iter()
        .chain([&prepared.step])
        .cloned()
        .collect();
    let own = std::mem::take(&mut plan.rules).into_iter();
    plan.rules = own
        .filter_map(|rule| limited_to(rule, &plan.steps))
        .chain(rules)
        .collect();
    plan.source = None;
    plan.tools = pinned(baseline);
    plan
}

/// The case that passes for as long as a schedule goes as it did in this trial.
pub(crate) fn plan_of_trial(baseline: &Baseline, schedule: &Schedule, trial: &Trial) -> Plan {
    let rules = schedule.rules(baseline.phase(schedule.phase).step.label());
    let mut plan = plan_of(baseline, schedule.phase, rules);
    // A check that found nothing would only slow the scenario down.
    let found = |kind| trial.findings.iter().any(|finding| finding.kind == kind);
    let found_something = |check: &Check| match check {
        Check::Stuck => found(FindingKind::Stuck),
        _ => found(FindingKind::Drift),
    };
    if let Some(step) = plan.steps.last_mut() {
        step.expect = trial.expectation();
        step.check = Vec::from_iter(trial.checked.filter(found_something));
    }
    plan
}

/// Writes the scenario, its configuration and its report into a new folder in `out`.
pub(crate) fn write(
    baseline: &Baseline,
    out: &Path,
    op: &str,
    schedule: &Schedule,
    symptom: &Symptom,
    trial: &Trial,
) -> Result<PathBuf> {
    let title = writeup::title(schedule, symptom);
    let mut plan = plan_of_trial(baseline, schedule, trial);
    plan.title = Some(title.clone());

    let folder = new_folder(out, &writeup::folder_name(symptom, op))?;
    let fill = || {
        let mut scenario = plan.export(&folder)?;
        for step in &mut scenario.steps {
            step.name = step
                .name
                .take()
                .filter(|name| Some(name.as_str()) != step.run.as_deref());
            step.args = step
                .args
                .take()
                .filter(|args| *args != squall::Args::List(Vec::new()));
        }
        mark_as_known_bug(&mut scenario);
        let comment: String = schedule
            .injections
            .iter()
            .map(|it| format!("# {}\n", it.explain().replace('`', "")))
            .collect();
        let root = folder.join(scenario.config.clone().unwrap_or_default());
        let report = writeup::report(&title, schedule, trial, &baseline.tools, &quoted(&root)?);
        let files = [
            ("scenario.toml", comment + &scenario.to_toml()?),
            ("report.md", report),
        ];
        files.iter().try_for_each(|(name, text)| {
            fs::write(folder.join(name), text).map_err(cannot("write", &folder.join(name)))
        })
    };
    fill().inspect_err(|_| _ = fs::remove_dir_all(&folder))?;
    Ok(folder)
}

/// Moves what the last step expects of the bug to a `known_bug` case. A build that is swapped in must then succeed.
fn mark_as_known_bug(scenario: &mut Scenario) {
    let Some(step) = scenario.steps.last_mut() else {
        return;
    };
    let bug = std::mem::replace(&mut step.expect, Expect::ok());
    let mut case = Case::new("default").expect(step.label(), bug);
    case.known_bug = Some(KnownBug::Flag(true));
    scenario.cases.push(case);
}

/// The files of a root module that declare something, if they are short.
fn quoted(root: &Path) -> Result<Vec<(String, String)>> {
    let mut paths: Vec<_> = Configuration::read(root)?
        .blocks
        .into_iter()
        .map(|block| block.file)
        .collect();
    paths.sort();
    paths.dedup();
    let read = |path: &PathBuf| {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok((
            name,
            fs::read_to_string(path).map_err(cannot("read", path))?,
        ))
    };
    let files = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    let lines: usize = files.iter().map(|(_, text)| text.lines().count()).sum();
    Ok(if lines <= MOST_QUOTED_LINES {
        files
    } else {
        Vec::new()
    })
}

/// Warns of the files in a finding's folder that are neither configuration nor squall's own, and may be private.
pub(crate) fn copied_files_notice(folder: &Path) -> Option<String> {
    let files = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|it| it.file_type().is_file());
    let names =
        files.filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.display().to_string()));
    let is_expected = |name: &String| {
        name.ends_with(".tf") || ["scenario.toml", "report.md", "remedy.patch"].contains(&&**name)
    };
    let mut names: Vec<_> = names.filter(|name| !is_expected(name)).collect();
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED).len();
        names.push(format!("and {more} more"));
    }
    let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
    Some(format!(
        "read a finding's folder before you publish it, as it has copies of {names}"
    ))
}

/// Whether the folder passes from scratch, as `squall run` would run it.
pub(crate) fn confirm(runner: &Runner, baseline: &Baseline, folder: &Path) -> Result<bool> {
    let mut plan = Scenario::load(folder)?.plans(&Swaps::default())?.remove(0);
    plan.snapshot = None;
    let outcome = runner.run(&plan)?;
    baseline.spend(outcome.cpu);
    Ok(outcome.passed())
}
