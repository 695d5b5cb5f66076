//! Linux: the calling thread starts and watches the tree, and a second thread traces it.

mod guard;
mod handshake;
mod keeper;
mod probe;
#[cfg_attr(target_arch = "x86_64", path = "skip/mod.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "skip/unsupported.rs")]
mod skip;
mod terraform;

use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use self::guard::{Filter, Gate};
use self::keeper::Plan;
pub(crate) use self::probe::{probe, probe_guard, try_clock};
use self::skip::{Skipper, Tracer};
pub(crate) use self::terraform::terraform_above;
use crate::{Ending, Exit, FileGuard, Job, LONGEST_NAP, Seal, Signaller};

/// Why a tree is started.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// To run its program.
    Run,
    /// To try the set-up. The tree exits where it would have started its program.
    TrySetUp,
    /// To try the clock. Its program is put on the clock even if it is not written in Go.
    TryClock,
}

/// Turns a C return value into a result.
fn check<T: Default + PartialOrd>(value: T) -> io::Result<T> {
    if value < T::default() {
        Err(io::Error::last_os_error())
    } else {
        Ok(value)
    }
}

pub(crate) fn thread_id() -> u32 {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

pub(crate) fn signal(first_program: u32, kill: bool) {
    let signal = if kill { libc::SIGKILL } else { libc::SIGINT };
    let mut targets = terraform::terraforms_below(first_program);
    if targets.is_empty() {
        targets.push(first_program);
    }
    for pid in targets {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(pid as i32, signal) };
    }
}

pub(crate) fn run(job: Job, guard: Option<&mut dyn FileGuard>) -> io::Result<Exit> {
    launch(job, guard, Purpose::Run)
}

fn launch(mut job: Job, guard: Option<&mut dyn FileGuard>, purpose: Purpose) -> io::Result<Exit> {
    let (ours, theirs) = handshake::pair()?;
    let skipping = job.skip.take();
    let skipping = skipping.map(|skip| Skipper::new(&job.clock, &skip, purpose));
    let (mut skipper, tracer) = skipping.transpose()?.unzip();
    let (send_calls, receive_calls) = mpsc::channel();
    let greeter = Greeter {
        socket: &ours,
        tracer,
        seal: job.seal.take(),
        signaller: job.signaller.clone(),
        file_calls: send_calls,
    };
    let port = greeter.seal.as_ref().map(|seal| seal.port);
    let filter = guard.is_some().then(Filter::new);
    let mut plan = Plan::new(port, filter, &ours, &theirs, purpose == Purpose::TrySetUp);
    // A debugger reads `/proc`, and can only trace a tree that squall does not.
    plan.own_proc = skipper.is_none();
    if !job.foreground {
        job.command.process_group(0);
    }
    // SAFETY: `enter` makes only async-signal-safe calls, and neither allocates nor takes a lock.
    unsafe { job.command.pre_exec(move || plan.enter()) };

    thread::scope(|scope| {
        // `spawn` returns only once the program has started, and the program waits for the greeter's answer.
        let greeter = thread::Builder::new()
            .name("squall-tracer".into())
            .spawn_scoped(scope, || greeter.run())?;
        let spawned = job.command.spawn();
        drop(theirs);
        let exit = spawned.and_then(|keeper| {
            let calls = receive_calls.try_recv().ok();
            let gate = calls.zip(guard).map(|(it, guard)| Gate::new(it, guard));
            supervise(&job, keeper.id() as i32, &ours, skipper.as_mut(), gate)
        });
        _ = ours.shutdown(std::net::Shutdown::Both);
        let greeted = greeter.join();
        match greeted.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            // With no greeting the set-up failed, and `spawn` knows why.
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
            _ => exit,
        }
    })
}

/// The second thread. It takes charge of the program before it starts, and then traces the tree.
struct Greeter<'a> {
    socket: &'a UnixStream,
    tracer: Option<Tracer>,
    seal: Option<Seal>,
    signaller: Signaller,
    /// Takes the descriptor on which a guarded tree's calls arrive to the thread that answers them.
    file_calls: mpsc::Sender<OwnedFd>,
}

impl Greeter<'_> {
    fn run(mut self) -> io::Result<()> {
        let greeted = self.greet();
        handshake::answer(self.socket, greeted.is_ok());
        if let Some(tracer) = &self.tracer {
            tracer.trace();
        }
        greeted
    }

    fn greet(&mut self) -> io::Result<()> {
        let (pid, descriptors) = handshake::receive(self.socket)?;
        let mut descriptors = descriptors.into_iter();
        if let Some(tracer) = &self.tracer {
            tracer.seize(pid)?;
        }
        if let Some(seal) = self.seal.take()
            && let Some(listener) = descriptors.next()
        {
            (seal.serve)(listener.into());
        }
        if let Some(calls) = descriptors.next() {
            _ = self.file_calls.send(calls);
        }
        self.signaller.with(|program| *program = Some(pid as u32));
        Ok(())
    }
}

/// Watches the tree, skipping time when it can, until the keeper exits and so hangs up its end of the socket.
fn supervise(
    job: &Job,
    keeper: i32,
    socket: &UnixStream,
    mut skipper: Option<&mut Skipper>,
    mut gate: Option<Gate<'_>>,
) -> io::Result<Exit> {
    let started = Instant::now();
    let mut ending = Ending::Exited;
    let mut nap = Duration::ZERO;
    while !hangs_up_within(nap, socket, &mut gate) {
        if let Some(overdue) = job.overdue(started) {
            ending = overdue;
            // SAFETY: `kill` touches no memory, and the keeper is our child and not yet reaped.
            unsafe { libc::kill(keeper, libc::SIGTERM) };
            break;
        }
        let waits_at_gate = || gate.as_ref().is_some_and(Gate::has_call);
        nap = match &mut skipper {
            Some(skipper) => skipper.tick(job.deadline, waits_at_gate),
            None => LONGEST_NAP,
        };
    }
    let (code, cpu) = reap(keeper, !job.foreground)?;
    Ok(Exit {
        code,
        ending,
        cpu,
        slowed_by: skipper.and_then(|skipper| skipper.slowed_by()),
    })
}

/// Waits for less than a second, and meanwhile answers the calls that stop at the gate.
fn hangs_up_within(nap: Duration, socket: &UnixStream, gate: &mut Option<Gate<'_>>) -> bool {
    let watch = |fd, events| libc::pollfd {
        fd,
        events,
        revents: 0,
    };
    // `ppoll` passes over a negative descriptor.
    let calls = gate.as_ref().map_or(-1, Gate::descriptor);
    let mut watched = [
        watch(socket.as_raw_fd(), libc::POLLRDHUP),
        watch(calls, libc::POLLIN),
    ];
    let end = Instant::now() + nap;
    loop {
        let left = end.saturating_duration_since(Instant::now());
        let timeout = libc::timespec {
            tv_sec: 0,
            tv_nsec: left.subsec_nanos().into(),
        };
        // SAFETY: both pointers are to live locals, and no signal mask is given.
        if unsafe { libc::ppoll(watched.as_mut_ptr(), 2, &timeout, std::ptr::null()) } <= 0 {
            return false;
        }
        if watched[0].revents != 0 {
            return true;
        }
        match gate {
            Some(gate) if watched[1].revents & libc::POLLIN != 0 => gate.answer(),
            // The last guarded program has ended.
            _ => watched[1].fd = -1,
        }
        if left.is_zero() {
            return false;
        }
    }
}

/// Waits for the keeper, and returns its exit code and the CPU time of all that it reaped.
fn reap(keeper: i32, leads_group: bool) -> io::Result<(i32, Duration)> {
    // SAFETY: zeroes are valid for these C structs, and every pointer is to a live local.
    let (status, usage) = unsafe {
        let (mut info, mut status, mut usage) = (mem::zeroed(), 0, mem::zeroed::<libc::rusage>());
        while let Err(error) = check(libc::waitid(
            libc::P_PID,
            keeper as u32,
            &mut info,
            libc::WEXITED | libc::WNOWAIT,
        )) {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        // For a keeper that was killed before it could clean up. Until it is reaped, no other group can have its id.
        if leads_group {
            libc::killpg(keeper, libc::SIGKILL);
        }
        check(libc::wait4(keeper, &mut status, 0, &mut usage))?;
        (status, usage)
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok((
        keeper::exit_code(status),
        time(usage.ru_utime) + time(usage.ru_stime),
    ))
}
