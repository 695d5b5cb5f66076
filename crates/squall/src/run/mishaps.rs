//! The findings that one attempt shows by itself: a crash, a hang, a write during a plan, a storm of retries.

use std::collections::BTreeMap;
use std::time::Duration;

use squall_clouds::World;
use squall_sim::{Entry, Key};

use super::child::Ran;
use super::{diagnostics, gaps};
use crate::FindingKind::{Crash, Hang, RetryStorm, WriteDuringPlan};
use crate::scenario::StepAction;
use crate::{Finding, Step};

/// So many failures in a row with no pause are a storm. Terraform's ten parallel calls can look alike, and are not.
const STORM: usize = 12;
const NO_PAUSE: Duration = Duration::from_millis(50);

/// How many of the last calls are shown with a crash or a hang.
const LAST_CALLS: usize = 5;

/// One attempt at a step.
pub(super) struct Attempt<'a> {
    pub step: &'a Step,
    pub action: &'a StepAction,
    /// `terraform` or `tofu`.
    pub core: &'a str,
    pub ran: &'a Ran,
    /// The number of the last call before it.
    pub first_call: u64,
}

pub(super) fn find(world: &mut World, attempt: &Attempt<'_>) -> Vec<Finding> {
    let Attempt {
        step, action, ran, ..
    } = *attempt;
    let program = match action {
        StepAction::Run(_) => attempt.core,
        StepAction::Exec(words, _) => &words[0],
        StepAction::Wait(_) | StepAction::Call(..) => return Vec::new(),
    };
    let crash = diagnostics::crash(&ran.stderr)
        .filter(|(plugin, panic)| !gaps::explain_panic(world, attempt, *plugin, panic));
    gaps::explain_errors(world, attempt);
    let overran = ran
        .overran
        .as_ref()
        .filter(|_| !gaps::explain_hang(world, attempt));
    let calls: Vec<_> = world.journal().since(attempt.first_call).collect();
    let last_calls = || numbers(&calls[calls.len().saturating_sub(LAST_CALLS)..]);

    let mut findings = storms(step, &calls);
    if let Some(limit) = overran {
        findings.push(Finding::new(
            Hang,
            step,
            program,
            limit.clone(),
            last_calls(),
        ));
    }
    if let Some((plugin, panic)) = crash {
        findings.push(Finding::new(
            Crash,
            step,
            plugin.unwrap_or(program),
            panic.to_owned(),
            last_calls(),
        ));
    }
    if action
        .terraform()
        .is_some_and(|command| command.only_reads())
    {
        findings.extend(writes(world, step, &calls));
    }
    findings
}

fn numbers(calls: &[&Entry]) -> Vec<u64> {
    calls.iter().map(|entry| entry.call).collect()
}

pub(super) fn writes(world: &World, step: &Step, calls: &[&Entry]) -> Vec<Finding> {
    let counts = |key: &Key| {
        let object = world.clouds().object(&key.kind);
        world.is_on_engine(key) || object.is_some_and(|object| !object.bookkeeping)
    };
    let mut findings = Vec::new();
    for entry in calls {
        for written in entry
            .writes
            .iter()
            .filter(|written| counts(&written.object))
        {
            let detail = format!("{} changed it", entry.op);
            findings.push(Finding::new(
                WriteDuringPlan,
                step,
                &written.object,
                detail,
                vec![entry.call],
            ));
        }
    }
    findings
}

pub(super) fn storms(step: &Step, calls: &[&Entry]) -> Vec<Finding> {
    let mut resends: BTreeMap<u64, Vec<&Entry>> = BTreeMap::new();
    for entry in calls.iter().filter(|entry| entry.connection != 0) {
        resends.entry(entry.digest).or_default().push(entry);
    }
    let storm = |tries: &Vec<&Entry>| {
        let (detail, calls) = too_early(tries).or_else(|| without_pause(tries))?;
        Some(Finding::new(RetryStorm, step, &tries[0].op, detail, calls))
    };
    resends.values().filter_map(storm).collect()
}

fn pause(before: &Entry, after: &Entry) -> Duration {
    after.at.saturating_sub(before.ended.unwrap_or(before.at))
}

/// The first resend that came before its `Retry-After` had passed.
fn too_early(tries: &[&Entry]) -> Option<(String, Vec<u64>)> {
    tries.windows(2).find_map(|pair| {
        let asked = pair[0].retry_after.filter(|_| pair[0].failed())?;
        let waited = pause(pair[0], pair[1]);
        let detail = format!(
            "Retry-After asked for {}s, and it came again after {:.1}s",
            asked.as_secs(),
            waited.as_secs_f64()
        );
        (waited + NO_PAUSE < asked).then(|| (detail, numbers(pair)))
    })
}

fn without_pause(tries: &[&Entry]) -> Option<(String, Vec<u64>)> {
    let mut runs =
        tries.chunk_by(|before, after| before.failed() && pause(before, after) < NO_PAUSE);
    let run = runs.find(|run| run.len() >= STORM)?;
    Some((
        format!("it was sent {} times with no pause", run.len()),
        numbers(run),
    ))
}
