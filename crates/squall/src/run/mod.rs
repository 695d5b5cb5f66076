//! Runs cases: real terraform, on a copy of the user's files, against the fakes.

mod attach;
mod attempt;
mod audit;
mod checks;
mod child;
mod contest;
mod copy;
mod diagnostics;
mod engine;
mod exec;
mod export;
mod gaps;
mod guard;
mod in_place;
mod inputs;
mod judge;
mod locate;
mod mishaps;
mod overrides;
mod platform;
mod preflight;
mod prepare;
mod random;
mod remedies;
mod senders;
mod session;
mod shim;
mod short_lag;
mod staging;
mod state;
mod state_files;
mod steps;
mod temporary;
mod terraform_log;
mod terragrunt;
mod tools;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once, mpsc};
use std::thread;
use std::time::Duration;

use squall_clouds::Clouds;
use squall_moto::Engines;
use squall_process::host;
use squall_toolchain::Toolchain;

use self::attach::Attach;
pub use self::exec::ExecOptions;
pub(crate) use self::random::RandomValues;
pub use self::session::{Checkpoint, Session};
pub use self::temporary::work_parent;
use self::terraform_log::TerraformLog;
pub use self::terragrunt::TerragruntUnit;
use crate::configuration::{Configuration, ParseCache};
use crate::scenario::short_source;
use crate::{
    Cancel, Error, Outcome, Plan, Problem, ProblemKind, Result, Scenario, Snapshots, Swaps, Verdict,
};

/// How much real time a command may take while the clock skips.
const REAL_LIMIT: Duration = Duration::from_secs(15 * 60);

/// Runs cases. It changes nothing global, so any number may be in use at once, on any threads.
///
/// ```
/// use squall::{Runner, Scenario};
///
/// let runner = Runner::new()?.tofu("1.11.5");
/// let scenario = Scenario::new("No cloud at all").tf(r#"resource "terraform_data" "it" {}"#);
/// for plan in runner.plans(&scenario)? {
///     runner.run(&plan)?.assert_passed();
/// }
/// # Ok::<(), squall::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Runner {
    clouds: Clouds,
    toolchain: Toolchain,
    swaps: Swaps,
    snapshots: Snapshots,
    real_time: bool,
    real_limit: Duration,
    whole_schema: bool,
    keep: Keep,
    jobs: NonZeroUsize,
    cancel: Cancel,
    parse_cache: ParseCache,
    engines: Engines,
    terraform_log: TerraformLog,
    attach: Option<Attach>,
}

/// Which cases leave their work folder behind, with each command's output in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    /// None.
    #[default]
    Never,
    /// Those that do not pass.
    Failed,
    /// All.
    Always,
}

/// What [`Runner::run_all`] has just done.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A case has begun.
    Started(&'a Plan),
    /// A case has ended, or could not be run.
    Finished(&'a Plan, &'a Result<Outcome>),
}

impl Runner {
    /// A runner with the built-in clouds. It reads `SQUALL_CACHE`, `SQUALL_SOURCES`, `INSTA_UPDATE`, `CI`, and
    /// `TF_LOG` with its kin.
    pub fn new() -> Result<Self> {
        Ok(Self {
            clouds: Clouds::builtin(),
            toolchain: Toolchain::from_env()?,
            swaps: Swaps::default(),
            snapshots: Snapshots::from_env()?,
            real_time: false,
            real_limit: REAL_LIMIT,
            whole_schema: false,
            keep: Keep::Never,
            jobs: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            cancel: Cancel::default(),
            parse_cache: ParseCache::default(),
            engines: Engines::default(),
            terraform_log: TerraformLog::from_env(),
            attach: None,
        })
    }

    /// Serves these clouds.
    pub fn clouds(self, clouds: Clouds) -> Self {
        Self { clouds, ..self }
    }

    /// Takes tools from this cache and its sources.
    pub fn toolchain(self, toolchain: Toolchain) -> Self {
        Self {
            toolchain,
            engines: Engines::default(),
            ..self
        }
    }

    /// Uses this version of terraform, or the binary at this path, unless a case pins its own.
    pub fn terraform(mut self, version: &str) -> Self {
        (self.swaps.tools.terraform, self.swaps.tools.tofu) = (Some(version.to_owned()), None);
        self
    }

    /// Uses this version of OpenTofu, or the binary at this path, unless a case pins its own.
    pub fn tofu(mut self, version: &str) -> Self {
        (self.swaps.tools.terraform, self.swaps.tools.tofu) = (None, Some(version.to_owned()));
        self
    }

    /// Uses this version of a provider, or the binary or Go checkout at this path, unless a case pins its own.
    pub fn provider(mut self, source: &str, version: &str) -> Self {
        self.swaps
            .tools
            .providers
            .insert(source.to_owned(), version.to_owned());
        self
    }

    /// Uses this seed. Snapshots are of a case's own seed, so with another they are not compared.
    pub fn seed(mut self, seed: u64) -> Self {
        self.swaps.seed = Some(seed);
        self
    }

    /// Says what to do about snapshots.
    pub fn snapshots(self, snapshots: Snapshots) -> Self {
        Self { snapshots, ..self }
    }

    /// Waits in real time, as on a host that cannot skip.
    pub fn real_time(self, real_time: bool) -> Self {
        Self { real_time, ..self }
    }

    /// Sets the real time after which a command on the skipping clock is a `hang`. Default: 15 minutes.
    pub fn real_limit(self, real_limit: Duration) -> Self {
        Self { real_limit, ..self }
    }

    /// Lets terraform talk to each provider directly, and so get its whole schema. By default a shim between the two
    /// answers from a cache, with only the types that are in use, which saves most of the CPU time of a large provider.
    pub fn whole_schema(self, whole_schema: bool) -> Self {
        Self {
            whole_schema,
            ..self
        }
    }

    /// Has terraform use a provider that is started elsewhere, and waits in real time. Before a case's first command,
    /// `start` is given the variables that the provider must have, and returns its `TF_REATTACH_PROVIDERS`.
    #[doc(hidden)]
    pub fn attach(
        self,
        start: impl Fn(&BTreeMap<String, String>) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            attach: Some(Attach(Arc::new(start))),
            real_time: true,
            ..self
        }
    }

    /// Says which cases leave their work folder behind.
    pub fn keep(self, keep: Keep) -> Self {
        Self { keep, ..self }
    }

    /// Sets how many cases [`run_all`](Self::run_all) runs at once. Default: one a core.
    pub fn jobs(self, jobs: NonZeroUsize) -> Self {
        Self { jobs, ..self }
    }

    /// Stops, and kills every child, when this is cancelled.
    pub fn cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Checks a scenario's names, and returns each of its cases with this runner's tools and seed in place.
    pub fn plans(&self, scenario: &Scenario) -> Result<Vec<Plan>> {
        scenario.check(&self.clouds)?;
        scenario.plans(&self.swaps)
    }

    /// Reads each configuration of a case, as running it would, and runs nothing.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        preflight::check(plan, &self.parse_cache)
    }

    /// Each configuration that a case's steps run on, in order.
    pub fn configurations(&self, plan: &Plan) -> Result<Vec<Configuration>> {
        preflight::distinct_configurations(plan, &self.parse_cache)
    }

    /// Refuses a provider that is named and never used, since another build than the one meant would be tested. One
    /// that a scenario names must be used by one of its cases, and one given to this runner by any of `plans`.
    pub fn check_providers(&self, plans: &[Plan]) -> Result<()> {
        let used: Vec<_> = plans
            .iter()
            .map(|plan| (plan, preflight::providers(plan, &self.parse_cache)))
            .collect();
        for (plan, source) in plans
            .iter()
            .flat_map(|plan| plan.tools.providers.keys().map(move |it| (plan, it)))
        {
            let swapped = self
                .swaps
                .tools
                .providers
                .keys()
                .any(|given| short_source(given) == *source);
            let peers = used
                .iter()
                .filter(|(peer, _)| swapped || peer.path == plan.path);
            let Some(peers) = peers
                .map(|(_, used)| used.as_ref())
                .collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            let known: BTreeSet<_> = peers.into_iter().flatten().map(String::as_str).collect();
            if !known.contains(source.as_str()) && !known.is_empty() {
                let place = plan
                    .path
                    .as_ref()
                    .filter(|_| !swapped)
                    .map(|path| format!("{}: ", path.display()));
                let (place, known) = (place.unwrap_or_default(), Vec::from_iter(known).join(", "));
                return Err(Error::Input(format!(
                    "{place}no configuration uses the provider {source}, only {known}"
                )));
            }
        }
        Ok(())
    }

    /// Starts a case's fakes. No step runs until it is given to the session.
    pub fn start(&self, plan: &Plan) -> Result<Session> {
        Session::new(self, plan)
    }

    /// Runs a case and judges it. One that goes wrong, or whose tool cannot be had, is still an outcome.
    pub fn run(&self, plan: &Plan) -> Result<Outcome> {
        self.check(plan)?;
        let mut session = self.start(plan)?;
        let unavailable = match session.run_steps(&plan.steps) {
            Ok(()) => None,
            Err(Error::Unavailable(why)) => Some(why),
            Err(error) => return Err(error),
        };
        let mut outcome = session.outcome();
        if let Some(why) = unavailable {
            outcome.problems = vec![Problem::new(
                ProblemKind::Unavailable,
                "every tool to be had",
                why,
            )];
            outcome.verdict = Verdict::Unavailable;
            return Ok(outcome);
        }
        if plan.should_fail {
            judge::known_bug(&plan.steps, &mut outcome);
        }
        if let Some(path) = &plan.snapshot {
            self.snapshots.judge(path, &mut outcome)?;
        }
        outcome.verdict = if outcome.problems.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Fail
        };
        if self.keep == Keep::Always || (self.keep == Keep::Failed && !outcome.passed()) {
            outcome.work_dir = Some(session.keep());
        }
        Ok(outcome)
    }

    /// Runs cases side by side, and returns what came of each, in order. `watch` is called on this thread.
    pub fn run_all(
        &self,
        plans: &[Plan],
        mut watch: impl FnMut(Event<'_>),
    ) -> Vec<Result<Outcome>> {
        let (next, (tell, told)) = (AtomicUsize::new(0), mpsc::channel());
        let mut results: Vec<_> = plans.iter().map(|_| Err(Error::Cancelled)).collect();
        thread::scope(|scope| {
            for tell in vec![tell; self.jobs.get().min(plans.len())] {
                let next = &next;
                scope.spawn(move || {
                    let take = || {
                        Some(next.fetch_add(1, Ordering::Relaxed))
                            .filter(|index| *index < plans.len())
                    };
                    while let Some(index) = take().filter(|_| !self.cancel.is_cancelled()) {
                        _ = tell.send((index, None));
                        _ = tell.send((index, Some(self.run(&plans[index]))));
                    }
                });
            }
            for (index, result) in told {
                match result {
                    None => watch(Event::Started(&plans[index])),
                    Some(result) => {
                        watch(Event::Finished(&plans[index], &result));
                        results[index] = result;
                    }
                }
            }
        });
        results
    }

    /// Where it takes tools from.
    #[doc(hidden)]
    pub fn tool_source(&self) -> &Toolchain {
        &self.toolchain
    }

    fn skips(&self) -> bool {
        !self.real_time && host().clock.is_ok()
    }

    /// Says, once a process, what this host does not allow.
    fn warn_of_host(&self) {
        static CLOCK: Once = Once::new();
        static SEAL: Once = Once::new();
        if let Some(why) = host().clock.as_ref().err().filter(|_| !self.real_time) {
            CLOCK.call_once(|| {
                eprintln!("warning: time is not skipped, so waits take as long as they say: {why}")
            });
        }
        if let Err(why) = &host().seal {
            SEAL.call_once(|| {
                eprintln!(
                    "warning: the network is not sealed, so squall relies on its proxy: {why}"
                )
            });
        }
    }
}

impl Scenario {
    /// Runs its only case, with [`Runner::new`].
    pub fn run(&self) -> Result<Outcome> {
        let runner = Runner::new()?;
        match &runner.plans(self)?[..] {
            [only] => runner.run(only),
            _ => Err(Error::Input(
                "the scenario has several cases: choose one with `run_case`".to_owned(),
            )),
        }
    }

    /// Runs the case of this name, with [`Runner::new`].
    pub fn run_case(&self, name: &str) -> Result<Outcome> {
        let runner = Runner::new()?;
        let plans = runner.plans(self)?;
        let unknown = || {
            Error::Input(squall_sim::unknown(
                "case",
                name,
                plans.iter().map(|plan| &plan.case),
            ))
        };
        runner.run(
            plans
                .iter()
                .find(|plan| plan.case == name)
                .ok_or_else(unknown)?,
        )
    }
}
