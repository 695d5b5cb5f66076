//! The threads of a tree, and whether all of them are waiting.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::time::Duration;

use squall_sim::Clock;

use super::page::read_clock;
use super::thread::{Thread, Wait};
use crate::Server;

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

struct Process {
    name: String,
    /// Its memory, if it is on the clock.
    memory: Option<File>,
    /// `None` is a thread whose files could not be opened.
    threads: BTreeMap<i32, Option<Thread>>,
    /// Its CPU time when all its threads were last found asleep.
    cpu_asleep: Option<Duration>,
}

pub(super) struct Tree {
    clock: Clock,
    processes: BTreeMap<i32, Process>,
    server: Thread,
    /// The thread that was awake last time, and most likely still is.
    suspect: Option<(i32, i32)>,
    /// The work that had been done when the last survey began.
    work: Work,
}

/// Changes whenever a thread has run: each process's CPU time, and how often the server has been run.
type Work = (Vec<Option<Duration>>, Option<u64>);

impl Tree {
    pub(super) fn new(clock: Clock, server: Server) -> io::Result<Self> {
        let server = Thread::open(std::process::id() as i32, server.0 as i32, clock.now())
            .map_err(|error| io::Error::other(format!("/proc does not show what threads are doing ({error})")))?;
        if server.runs().unwrap_or(0) == 0 {
            return Err(io::Error::other("this kernel does not count how often a thread runs (CONFIG_SCHED_INFO)"));
        }
        Ok(Self { clock, processes: BTreeMap::new(), server, suspect: None, work: Work::default() })
    }

    /// Adds a new thread or process, unless it has already gone.
    pub(super) fn add(&mut self, tid: i32) {
        let status = fs::read(format!("/proc/{tid}/status"));
        if status.as_ref().is_err_and(has_gone) {
            return;
        }
        let status = String::from_utf8_lossy(status.as_deref().unwrap_or_default());
        let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        // A child can end, and be reported, before its parent's fork is.
        if field("TracerPid:") == Some("0") {
            return;
        }
        let pid = field("Tgid:").and_then(|pid| pid.parse().ok()).unwrap_or(tid);
        let process = self.processes.entry(pid).or_insert_with(|| Process {
            name: field("Name:").unwrap_or("a program").to_owned(),
            memory: None,
            threads: BTreeMap::new(),
            cpu_asleep: None,
        });
        process.cpu_asleep = None;
        process.threads.entry(tid).or_insert_with(|| Thread::open(pid, tid, self.clock.now()).ok());
    }

    pub(super) fn remove(&mut self, tid: i32) {
        self.processes.retain(|_, process| {
            process.threads.remove(&tid);
            !process.threads.is_empty()
        });
    }

    /// The process runs a new program, in a single thread.
    pub(super) fn replace(&mut self, pid: i32, memory: Option<File>) {
        self.processes.remove(&pid);
        self.add(pid);
        self.processes.entry(pid).and_modify(|process| process.memory = memory);
    }

    fn work(&self) -> Work {
        // The id that `clock_getcpuclockid` would give.
        let cpu = |pid: &i32| read_clock(!pid << 3 | 2);
        (self.processes.keys().map(cpu).collect(), self.server.runs())
    }

    /// A thread that was found asleep can only have been woken by one that then ran, which shows in the work done.
    pub(super) fn survey(&mut self) -> Survey {
        let clock = self.clock.clone();
        if let Some(process) = self.processes.values_mut().find_map(|process| process.needs_real_time(&clock)) {
            return Survey::RealTime(process);
        }
        let suspect = self.suspect.and_then(|(pid, tid)| self.processes.get(&pid)?.threads.get(&tid)?.as_ref());
        if self.processes.is_empty() || suspect.is_some_and(|thread| thread.state() == Some(b'R')) {
            return Survey::Busy;
        }
        self.work = self.work();
        // Those that have run since they were last found asleep are the likeliest to be running still.
        let mut processes: Vec<_> = self.processes.iter_mut().zip(&self.work.0).collect();
        processes.sort_by_key(|((_, process), cpu)| process.cpu_asleep == **cpu);
        for ((pid, process), cpu) in processes {
            if let Err(tid) = process.check_asleep(*cpu, &clock) {
                self.suspect = Some((*pid, tid));
                return Survey::Busy;
            }
        }
        self.suspect = None;
        if !self.server.awaits_io() || self.work() != self.work {
            return Survey::Busy;
        }
        let waits = |wait| move |process: &&Process| process.threads().any(|thread| thread.wait == wait);
        if let Some(process) = self.processes.values().find(waits(Wait::Real)) {
            Survey::RealTime(process.name.clone())
        } else if self.processes.values().any(|process| waits(Wait::Nap)(&process)) {
            Survey::Napping
        } else {
            Survey::Idle(self.processes.values().filter_map(Process::next_timer).min())
        }
    }

    /// Moves the clock of a tree that was just found idle, and wakes the processes whose timers are due.
    pub(super) fn jump(&mut self, target: Duration) {
        self.clock.advance_to(target);
        let (now, undisturbed) = (self.clock.now(), self.work().0 == self.work.0);
        for process in self.processes.values_mut() {
            // Unless a real timeout ran out just now, every later sleep begins after the jump.
            process.threads.values_mut().flatten().filter(|_| undisturbed).for_each(|thread| thread.seen = now);
            if process.next_timer().is_some_and(|due| due <= now + SLACK) {
                process.threads().filter(|thread| matches!(thread.wait, Wait::Timer(_))).for_each(Thread::wake);
            }
        }
    }

    pub(super) fn wake_nappers(&self) {
        self.processes
            .values()
            .flat_map(Process::threads)
            .filter(|thread| thread.wait == Wait::Nap)
            .for_each(Thread::wake);
    }

    /// Makes every thread on the clock look at it again.
    pub(super) fn wake_all(&self) {
        self.processes
            .values()
            .filter(|process| process.memory.is_some())
            .flat_map(Process::threads)
            .for_each(Thread::wake);
    }
}

/// Timers are estimated a little late, so one that seems this far off may already be due.
const SLACK: Duration = Duration::from_millis(1);

fn has_gone(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ESRCH))
}

impl Process {
    fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.threads.values().flatten()
    }

    fn next_timer(&self) -> Option<Duration> {
        self.threads().filter_map(|thread| if let Wait::Timer(due) = thread.wait { Some(due) } else { None }).min()
    }

    /// Its name, if it is off the clock and in a timed wait, or cannot be watched. This holds however busy the rest is.
    fn needs_real_time(&mut self, clock: &Clock) -> Option<String> {
        let off_clock = self.memory.is_none();
        let real = |thread: &mut Option<Thread>| match thread {
            Some(thread) => off_clock && thread.look(None, || clock.now()) == Some(Wait::Real),
            None => true,
        };
        self.threads.values_mut().any(real).then(|| self.name.clone())
    }

    /// Fails with a thread that is awake.
    fn check_asleep(&mut self, cpu: Option<Duration>, clock: &Clock) -> Result<(), i32> {
        let (has_run, alone) = (cpu.is_none() || cpu != self.cpu_asleep, self.threads.len() == 1);
        for thread in self.threads.values_mut().flatten() {
            match thread.state() {
                Some(b'S') if has_run => _ = thread.look(self.memory.as_ref(), || clock.now()).ok_or(thread.tid)?,
                Some(b'S') => {}
                // A first thread that has ended stays until the last one does.
                Some(b'Z') if thread.tid == thread.pid && !alone => thread.wait = Wait::Untimed,
                _ => return Err(thread.tid),
            }
        }
        self.cpu_asleep = cpu;
        Ok(())
    }
}
