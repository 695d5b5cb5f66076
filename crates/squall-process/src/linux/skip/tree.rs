//! The threads of a tree, and whether all of them are waiting.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::mem::replace;
use std::time::{Duration, Instant};

use squall_sim::Clock;

use super::page::read_clock;
use super::process::Process;
use super::thread::{Thread, Wait, has_gone};
use crate::Server;

/// Timers are estimated a little late, so one that seems this far off may already be due.
const SLACK: Duration = Duration::from_millis(1);

/// Work that lasts less than this may be no more than a ticker's.
const STEADY: Duration = Duration::from_millis(1);

/// What a look at the tree found.
pub(super) enum Survey {
    /// Something is working.
    Busy,
    /// This program waits for real time to pass.
    RealTime(String),
    /// Only Go's monitor threads have yet to notice that there is no work.
    Napping,
    /// Everything waits. The nearest timer is due then.
    Idle(Option<Duration>),
}

pub(super) struct Tree {
    clock: Clock,
    processes: BTreeMap<i32, Process>,
    server: Thread,
    /// The thread that was last woken or found awake, and most likely still is.
    suspect: Option<(i32, i32)>,
    /// The work that had been done when the last survey began.
    work: Work,
    /// When that was.
    surveyed: Instant,
}

/// Changes whenever a thread has run.
#[derive(Default, PartialEq)]
struct Work {
    /// The CPU time of each process.
    cpu: Vec<Option<Duration>>,
    /// How often the server has been given a core.
    server_runs: Option<u64>,
}

impl Work {
    fn total_cpu(&self) -> Duration {
        self.cpu.iter().flatten().sum()
    }
}

impl Tree {
    pub(super) fn new(clock: Clock, server: Server) -> io::Result<Self> {
        let server = Thread::open(std::process::id() as i32, server.0 as i32, clock.now())
            .map_err(|error| {
                io::Error::other(format!(
                    "/proc does not show what threads are doing ({error})"
                ))
            })?;
        if server.runs().unwrap_or(0) == 0 {
            return Err(io::Error::other(
                "this kernel does not count how often a thread runs (CONFIG_SCHED_INFO)",
            ));
        }
        Ok(Self {
            clock,
            processes: BTreeMap::new(),
            server,
            suspect: None,
            work: Work::default(),
            surveyed: Instant::now(),
        })
    }

    /// Adds what a thread has just started: most often a thread of the same process, which is quick to tell.
    pub(super) fn add_child(&mut self, parent: i32, tid: i32) {
        let family = self
            .processes
            .iter()
            .find(|(_, process)| process.threads.contains_key(&parent));
        match family
            .map(|(pid, _)| Thread::new(*pid, tid, self.clock.now()))
            .filter(Thread::exists)
        {
            Some(thread) => self.insert(thread, None),
            None => self.add(tid),
        }
    }

    /// Adds a new thread or process, unless it has already gone.
    pub(super) fn add(&mut self, tid: i32) {
        let status = fs::read(format!("/proc/{tid}/status"));
        if status.as_ref().is_err_and(has_gone) {
            return;
        }
        let status = String::from_utf8_lossy(status.as_deref().unwrap_or_default());
        let field = |name: &str| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .map(str::trim)
        };
        // A child can end, and be reported, before its parent's fork is.
        if field("TracerPid:") == Some("0") {
            return;
        }
        let pid = field("Tgid:")
            .and_then(|pid| pid.parse().ok())
            .unwrap_or(tid);
        self.insert(Thread::new(pid, tid, self.clock.now()), field("Name:"));
    }

    fn insert(&mut self, thread: Thread, name: Option<&str>) {
        let process = self
            .processes
            .entry(thread.pid)
            .or_insert_with(|| Process::new(name.unwrap_or("a program")));
        process.insert(thread);
    }

    pub(super) fn remove(&mut self, tid: i32) {
        let ends_process = self.processes.contains_key(&tid);
        self.processes.retain(|_, process| {
            process.threads.remove(&tid);
            // The SIGCHLD goes to the thread that started it, which may be parked.
            process.cpu_asleep.take_if(|_| ends_process);
            !process.threads.is_empty()
        });
    }

    /// The process runs a new program, in a single thread.
    pub(super) fn replace(&mut self, pid: i32, memory: Option<File>) {
        self.processes.remove(&pid);
        self.add(pid);
        self.processes
            .entry(pid)
            .and_modify(|process| process.memory = memory);
    }

    fn work(&self) -> Work {
        // The id that `clock_getcpuclockid` would give.
        let cpu = |pid: &i32| read_clock(!pid << 3 | 2);
        Work {
            cpu: self.processes.keys().map(cpu).collect(),
            server_runs: self.server.runs(),
        }
    }

    /// A thread that was found asleep can only have been woken by one that then ran, which shows in the work done.
    pub(super) fn survey(&mut self) -> Survey {
        let clock = self.clock.clone();
        for process in self.processes.values_mut() {
            if process.needs_real_time(&clock) {
                return Survey::RealTime(process.name.clone());
            }
        }
        let work = self.work();
        let passed = replace(&mut self.surveyed, Instant::now()).elapsed();
        let earlier = replace(&mut self.work, work);
        let used = self.work.total_cpu().saturating_sub(earlier.total_cpu());
        // A tree that has kept a core busy since the last look is not worth reading thread by thread.
        let is_steady = passed >= STEADY && used >= passed * 3 / 4;
        let suspect = self
            .suspect
            .and_then(|(pid, tid)| self.processes.get(&pid)?.threads.get(&tid));
        let is_awake = |thread: &Thread| matches!(thread.state(), Some(b'R' | b't'));
        if self.processes.is_empty() || is_steady || suspect.is_some_and(is_awake) {
            return Survey::Busy;
        }
        // A server that is running now could wake a thread and fall asleep again with no new run to show for it.
        if !self.server.awaits_io(self.work.server_runs) {
            return Survey::Busy;
        }
        // Those that have run since they were last found asleep are the likeliest to be running still.
        let mut processes: Vec<_> = self.processes.iter_mut().zip(&self.work.cpu).collect();
        processes.sort_by_key(|((_, process), cpu)| process.cpu_asleep == **cpu);
        for ((pid, process), cpu) in processes {
            if let Err(tid) = process.check_asleep(*cpu, &clock) {
                self.suspect = Some((*pid, tid));
                return Survey::Busy;
            }
        }
        self.suspect = None;
        if !self.server.awaits_io(self.work.server_runs) || self.work() != self.work {
            return Survey::Busy;
        }
        if let Some(process) = self
            .processes
            .values()
            .find(|process| process.waits(Wait::Real))
        {
            Survey::RealTime(process.name.clone())
        } else if self.processes.values().any(Process::naps_with_work) {
            Survey::Napping
        } else {
            let threads = self
                .processes
                .values_mut()
                .flat_map(|process| process.threads.values_mut());
            threads.for_each(|thread| thread.is_new = false);
            Survey::Idle(
                self.processes
                    .values()
                    .filter_map(Process::next_timer)
                    .min(),
            )
        }
    }

    /// Moves the clock of a tree that was just found idle, and wakes the processes whose timers are due.
    pub(super) fn jump(&mut self, target: Duration) {
        self.clock.advance_to(target);
        let now = self.clock.now();
        let undisturbed = self.work().cpu == self.work.cpu;
        for process in self.processes.values_mut() {
            // Unless a real timeout ran out just now, every later sleep begins after the jump.
            process
                .threads
                .values_mut()
                .filter(|_| undisturbed)
                .for_each(|thread| thread.seen = now);
            if process.next_timer().is_some_and(|due| due <= now + SLACK) {
                for (thread, _) in process.timers() {
                    thread.wake();
                    self.suspect = Some((thread.pid, thread.tid));
                }
            }
        }
    }

    fn on_clock(&self) -> impl Iterator<Item = &Process> {
        self.processes
            .values()
            .filter(|process| process.memory.is_some())
    }

    /// Makes those of the threads on the clock whose wait is `chosen` look at it again.
    pub(super) fn wake(&self, chosen: impl Fn(Wait) -> bool) {
        let threads = self.on_clock().flat_map(|process| process.threads.values());
        threads
            .filter(|thread| chosen(thread.wait))
            .for_each(Thread::wake);
    }

    pub(super) fn wake_monitors(&self) {
        self.on_clock()
            .filter_map(Process::monitor)
            .for_each(Thread::wake);
    }
}
