//! One case under way, a step at a time.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use squall_clouds::World;
use squall_clouds::aws::S3Backend;
use squall_process::Exit;
use squall_sim::{Clock, Pace};
use squall_wire::{Authority, Options, Server};

use super::Runner;
use super::audit::Auditor;
use super::child::Logs;
use super::contest::Contest;
use super::inputs::PlanInputs;
use super::random::RandomValues;
use super::senders::Senders;
use super::short_lag::ShortLags;
use super::staging::Staging;
use super::state::States;
use super::tools::InstalledTools;
use super::work::Work;
use crate::{Cancel, Fakes, Outcome, Plan, Problem, Result, Step, Verdict};

/// Less than this at real speed is not worth a notice.
const NOTABLY_SLOW: Duration = Duration::from_secs(10);

/// A case under way. Give it steps one at a time, change its rules between them, and take [`Checkpoint`]s.
///
/// ```
/// use squall::{Runner, Scenario, Step};
///
/// let runner = Runner::new()?;
/// let scenario = Scenario::new("Two futures").tf(r#"resource "terraform_data" "it" {}"#);
/// let mut session = runner.start(&runner.plans(&scenario)?[0])?;
/// session.step(&Step::run("apply"))?;
///
/// let applied = session.checkpoint()?;
/// assert!(session.step(&Step::run("destroy"))?.state.is_empty());
/// assert_eq!(applied.resume()?.step(&Step::run("plan"))?.state, ["terraform_data.it"]);
/// # Ok::<(), squall::Error>(())
/// ```
#[derive(Debug)]
pub struct Session {
    pub(super) runner: Runner,
    pub(super) plan: Arc<Plan>,
    pub(super) fakes: Fakes,
    pub(super) work: Work,
    pub(super) progress: Progress,
    started: Instant,
}

/// All that a session knows beside its world and its files. Each part keeps its own state, and a checkpoint clones them.
#[derive(Clone, Debug)]
pub(super) struct Progress {
    pub outcome: Outcome,
    pub staging: Staging,
    pub readiness: Readiness,
    pub tools: InstalledTools,
    pub logs: Logs,
    pub states: States,
    pub plan_inputs: PlanInputs,
    pub auditor: Auditor,
    pub contest: Contest,
    pub senders: Senders,
    pub random_values: RandomValues,
    pub short_lags: ShortLags,
    /// Steps were left out, because an earlier one did not end as expected.
    pub cut_short: bool,
    /// What the steps have done to files outside the copy.
    pub changes: super::guard::Changes,
    /// The `TF_REATTACH_PROVIDERS` of a provider that the user has started.
    pub attached: Option<String>,
}

/// How far the current configuration is from being able to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Readiness {
    Copied,
    /// Its modules have been fetched and its tools installed.
    Prepared,
    /// `init` has run.
    Initialised,
}

/// A session as it was at one moment: the clouds, the rules, the clock and every file.
///
/// It can be resumed any number of times, from any thread, with no second `init`.
pub struct Checkpoint {
    runner: Runner,
    plan: Arc<Plan>,
    world: World,
    authority: Arc<Authority>,
    now: Duration,
    work: Work,
    progress: Progress,
}

impl Session {
    pub(super) fn new(runner: &Runner, plan: &Plan) -> Result<Self> {
        runner.warn_of_host();
        let progress = Progress {
            outcome: Outcome::new(plan),
            staging: Staging::new(plan, &runner.parse_cache),
            readiness: Readiness::Copied,
            tools: InstalledTools::default(),
            logs: Logs::default(),
            states: States::default(),
            plan_inputs: PlanInputs::default(),
            auditor: Auditor::default(),
            contest: Contest::default(),
            senders: Senders::default(),
            random_values: RandomValues::default(),
            short_lags: ShortLags::default(),
            cut_short: false,
            changes: Default::default(),
            attached: None,
        };
        let mut runner = runner.clone();
        let moto = runner.moto(plan)?;
        runner.clouds = runner.clouds.with_engine(moto);
        if plan.backend.serve {
            runner.clouds = runner.clouds.with(S3Backend::default());
        }
        // The clock starts with the first command, so that installing a tool costs no simulated time.
        let fakes = Fakes::serve(Server::start(
            plan.world(&runner.clouds, Clock::new(Pace::Still))?,
        ))?;
        let plan = Arc::new(plan.clone());
        Ok(Self {
            runner,
            plan,
            fakes,
            work: Work::new()?,
            progress,
            started: Instant::now(),
        })
    }

    /// The case's fakes: to add and remove rules, and to read the journal.
    pub fn fakes(&self) -> &Fakes {
        &self.fakes
    }

    /// Stops, and kills every child, when this is cancelled, in place of the runner's flag.
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.runner.cancel = cancel;
    }

    /// Runs steps in order, as far as the first that fails where it should succeed or succeeds where it should fail.
    pub fn run_steps(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            if self.step(step)?.ok() != step.expect.succeeds() {
                self.progress.cut_short = true;
                break;
            }
        }
        Ok(())
    }

    /// What has happened so far, judged by the steps' expectations and by the rules. No snapshot is compared.
    pub fn outcome(&self) -> Outcome {
        let (world, mut outcome) = (self.fakes.world(), self.progress.outcome.clone());
        // A step that should have failed may have succeeded for want of a fault. One that broke hides the later calls.
        if !self.progress.cut_short || outcome.steps.last().is_some_and(|step| step.ok()) {
            outcome
                .problems
                .extend(Problem::unmatched(world.schedule()));
        }
        if world.journal().dropped() > 0 {
            let dropped = world.journal().dropped();
            outcome.notice(format!(
                "the journal is full: its first {dropped} calls are neither shown nor counted"
            ));
        }
        for limit in world.limits_reached() {
            outcome.notice(limit.to_owned());
        }
        for answerer in world.unobserved_answerers() {
            outcome.notice(format!(
                "not checked for orphans, duplicates, ghosts and writes during a plan: what {answerer} answered"
            ));
        }
        outcome.verdict = if outcome.problems.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Fail
        };
        outcome.rules = world
            .schedule()
            .rules()
            .map(|(_, tally)| tally.clone())
            .collect();
        (outcome.wall, outcome.simulated) = (self.started.elapsed(), world.clock().now());
        Outcome {
            journal: world.journal().clone(),
            ..outcome
        }
    }

    /// Copies the session as it is now. What an upstream holds cannot be copied, so in the copy a call to one is not
    /// served.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let world = self.fakes.world().checkpoint();
        self.checkpoint_of(world)
    }

    pub(super) fn checkpoint_of(&self, world: World) -> Result<Checkpoint> {
        let authority = self.fakes.server().authority();
        Ok(Checkpoint {
            runner: self.runner.clone(),
            plan: Arc::clone(&self.plan),
            now: world.clock().now(),
            world,
            authority,
            work: self.work.fork()?,
            progress: self.progress.clone(),
        })
    }

    /// Ends the session and leaves its work folder behind, which it returns.
    pub fn keep(self) -> PathBuf {
        self.work.keep()
    }

    /// Adds what a tree of processes cost to the outcome.
    pub(super) fn account(&mut self, exit: &Exit) {
        let outcome = &mut self.progress.outcome;
        outcome.cpu += exit.cpu;
        if let Some((program, time)) = &exit.slowed_by
            && *time >= NOTABLY_SLOW
        {
            outcome.notice(format!("time was not skipped while `{program}` waited: it is not Go, or it was reading input"));
        }
    }

    /// Lets the clock run, unless it does already.
    pub(super) fn start_clock(&mut self) {
        let mut world = self.fakes.world();
        let (epoch, now) = (world.clock().epoch(), world.clock().now());
        if world.clock().pace() != Pace::Still {
            return;
        }
        world.set_clock(match self.runner.skips() {
            true => Clock::resume(Pace::Crawl, epoch, now),
            // In real time the children read the real date, and the fakes must agree with it.
            false => Clock::resume(
                Pace::Real,
                Timestamp::now().checked_sub(now).unwrap_or(epoch),
                now,
            ),
        });
        self.started = Instant::now();
    }
}

impl Checkpoint {
    /// A new session that carries on from here. Its outcome has the earlier steps too.
    pub fn resume(&self) -> Result<Session> {
        let mut world = self.world.clone();
        world.set_clock(Clock::resume(
            Pace::Still,
            self.world.clock().epoch(),
            self.now,
        ));
        Ok(Session {
            runner: self.runner.clone(),
            plan: Arc::clone(&self.plan),
            fakes: Fakes::serve(Server::start_as(
                world,
                Options::default(),
                Arc::clone(&self.authority),
            ))?,
            work: self.work.fork()?,
            progress: self.progress.clone(),
            started: Instant::now(),
        })
    }
}
