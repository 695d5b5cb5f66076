//! What happens between `fork` and `exec`. The parent has other threads, so nothing here allocates or takes a lock.
//!
//! ```text
//! squall ── keeper ── init (only when sealed: process 1 of the new namespace) ── the program ── …
//! ```
//!
//! The keeper is told when squall dies, even by SIGKILL, and ends the tree. It also keeps the traced program from being
//! squall's direct child, whose stops any `wait` in squall's process could steal.

use std::ffi::CStr;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::{io, mem, ptr};

use super::guard::{Filter, Trial};
use super::{check, handshake};

/// All that the child needs, made ready before the fork.
pub(super) struct Plan {
    port: Option<u16>,
    filter: Option<Filter>,
    ours: RawFd,
    theirs: RawFd,
    squall: i32,
    uid_map: String,
    gid_map: String,
    trial: bool,
    /// Whether a sealed tree gets a `/proc` that knows its processes by the ids that they have for themselves.
    pub(super) own_proc: bool,
}

impl Plan {
    /// With a `port` the tree is sealed, and with a `filter` guarded. A `trial` exits where it would start the program.
    pub(super) fn new(
        port: Option<u16>,
        filter: Option<Filter>,
        ours: &UnixStream,
        theirs: &UnixStream,
        trial: bool,
    ) -> Self {
        // SAFETY: these calls take no arguments and cannot fail.
        let (uid, gid) = unsafe { (libc::geteuid(), libc::getegid()) };
        Self {
            port,
            filter,
            ours: ours.as_raw_fd(),
            theirs: theirs.as_raw_fd(),
            squall: std::process::id() as i32,
            uid_map: format!("{uid} {uid} 1"),
            gid_map: format!("{gid} {gid} 1"),
            trial,
            own_proc: false,
        }
    }

    /// Returns only in the process that is to become the program, or with an error.
    pub(super) fn enter(&self) -> io::Result<()> {
        // SAFETY: plain system calls on live locals, in a process that has a single thread.
        unsafe {
            libc::close(self.ours);
            mask_signals(libc::sigfillset);
            let listener = self.port.map(|port| self.seal(port)).transpose()?;
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
            if libc::getppid() != self.squall {
                libc::_exit(1);
            }
            if let child @ 1.. = fork()? {
                libc::dup2(self.theirs, 0);
                close_from(1);
                keep(child, listener.is_some());
            }
            if listener.is_some() && self.own_proc {
                mount_proc();
            }
            if listener.is_some()
                && let child @ 1.. = fork()?
            {
                close_from(0);
                init(child);
            }
            let file_calls = self.filter.as_ref().map(Filter::install).transpose()?;
            handshake::greet(self.theirs, [listener, file_calls])?;
            if self.trial {
                // squall answers no call until `spawn` has returned, which waits for a descriptor to close.
                close_from(0);
                let works = file_calls.is_none() || Trial::is_refused();
                libc::_exit(i32::from(!works));
            }
            mask_signals(libc::sigemptyset);
        }
        Ok(())
    }

    /// Moves to new user, network and process namespaces, and listens on the new loopback.
    fn seal(&self, port: u16) -> io::Result<RawFd> {
        // SAFETY: plain system calls; zeroes are valid for both C structs, and each pointer is to a live local.
        unsafe {
            check(libc::unshare(
                libc::CLONE_NEWUSER | libc::CLONE_NEWNET | libc::CLONE_NEWPID,
            ))?;
            write(c"/proc/self/setgroups", "deny")?;
            write(c"/proc/self/uid_map", &self.uid_map)?;
            write(c"/proc/self/gid_map", &self.gid_map)?;

            let socket = check(libc::socket(
                libc::AF_INET,
                libc::SOCK_STREAM | libc::SOCK_CLOEXEC,
                0,
            ))?;
            let mut loopback: libc::ifreq = mem::zeroed();
            (loopback.ifr_name[0], loopback.ifr_name[1]) = (b'l' as _, b'o' as _);
            loopback.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK) as _;
            check(libc::ioctl(
                socket,
                libc::SIOCSIFFLAGS as _,
                &raw const loopback,
            ))?;

            let mut address: libc::sockaddr_in = mem::zeroed();
            address.sin_family = libc::AF_INET as _;
            (address.sin_port, address.sin_addr.s_addr) =
                (port.to_be(), libc::INADDR_LOOPBACK.to_be());
            check(libc::bind(
                socket,
                (&raw const address).cast(),
                size_of_val(&address) as _,
            ))?;
            check(libc::listen(socket, 1024))?;
            Ok(socket)
        }
    }
}

/// Is called in process 1 of a new namespace. A container engine may refuse, which only a debugger will notice.
fn mount_proc() {
    let flags = libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC;
    let (name, place) = (c"proc".as_ptr(), c"/proc".as_ptr());
    // SAFETY: each text ends with a NUL. Mounts in a namespace that a new user namespace owns never reach the host's.
    unsafe {
        if libc::unshare(libc::CLONE_NEWNS) == 0 {
            libc::mount(name, place, name, flags, ptr::null());
        }
    }
}

/// Forks. The child dies with its parent.
fn fork() -> io::Result<i32> {
    // SAFETY: the process has a single thread, and the child goes on to make only async-signal-safe calls.
    unsafe {
        let child = check(libc::fork())?;
        if child == 0 {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        }
        Ok(child)
    }
}

/// Waits for the child, and returns its wait status. A SIGTERM meanwhile sends it `signal`.
fn outlive(child: i32, signal: i32) -> i32 {
    // SAFETY: plain system calls on live locals.
    unsafe {
        let mut awaited = mem::zeroed();
        libc::sigemptyset(&mut awaited);
        libc::sigaddset(&mut awaited, libc::SIGCHLD);
        libc::sigaddset(&mut awaited, libc::SIGTERM);
        let mut status = 0;
        loop {
            match libc::waitpid(-1, &mut status, libc::WNOHANG) {
                0 if libc::sigwaitinfo(&awaited, ptr::null_mut()) == libc::SIGTERM => {
                    _ = libc::kill(child, signal)
                }
                ended if ended == child || ended < 0 => return status,
                _ => {}
            }
        }
    }
}

/// The keeper: waits for its child, or for SIGTERM, then ends whatever is left.
fn keep(child: i32, sealed: bool) -> ! {
    let status = outlive(child, if sealed { libc::SIGTERM } else { libc::SIGKILL });
    // SAFETY: plain system calls that touch no memory.
    unsafe {
        // Orphans come to a subreaper, and as each dies its own children come too.
        while kill_children() {
            libc::waitpid(-1, ptr::null_mut(), 0);
        }
        libc::_exit(exit_code(status))
    }
}

/// Process 1 of a sealed tree. The kernel would kill the rest when it exits, but their CPU time would go uncounted.
fn init(child: i32) -> ! {
    let status = outlive(child, libc::SIGKILL);
    // SAFETY: plain system calls that touch no memory. From process 1 of a namespace, -1 is only that namespace.
    unsafe {
        while libc::getpid() == 1
            && libc::kill(-1, libc::SIGKILL) == 0
            && libc::waitpid(-1, ptr::null_mut(), 0) > 0
        {}
        libc::_exit(exit_code(status))
    }
}

/// Returns whether there were any.
fn kill_children() -> bool {
    let mut list = [0u8; 4096];
    // SAFETY: `read` is given the buffer's true length.
    let length = unsafe {
        let file = libc::open(c"/proc/thread-self/children".as_ptr(), libc::O_RDONLY);
        let length = libc::read(file, list.as_mut_ptr().cast(), list.len());
        libc::close(file);
        length.max(0) as usize
    };
    // Every id ends with a space, so one that the buffer cut short is left for the next round.
    for id in list[..length]
        .split_inclusive(|byte| *byte == b' ')
        .filter_map(|id| id.strip_suffix(b" "))
    {
        if let Some(pid @ 1..) = str::from_utf8(id).ok().and_then(|id| id.parse().ok()) {
            // SAFETY: `kill` touches no memory, and the id is that of our own unreaped child.
            unsafe { libc::kill(pid, libc::SIGKILL) };
        }
    }
    length > 0
}

/// A wait status as a shell reports it.
pub(super) fn exit_code(status: i32) -> i32 {
    if libc::WIFEXITED(status) {
        libc::WEXITSTATUS(status)
    } else {
        128 + libc::WTERMSIG(status)
    }
}

fn mask_signals(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> i32) {
    // SAFETY: `fill` initialises the set before it is used.
    unsafe {
        let mut signals = mem::zeroed();
        fill(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, ptr::null_mut());
    }
}

/// The waiters hold copies of every descriptor of squall's, other cases' sockets among them.
fn close_from(first: i32) {
    // SAFETY: the calling process never uses these descriptors again.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) < 0 {
            (first..libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 20) as i32)
                .for_each(|fd| _ = libc::close(fd));
        }
    }
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    // SAFETY: the path ends with a NUL, and `write` is given the text's true length.
    unsafe {
        let file = check(libc::open(path.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC))?;
        let written = check(libc::write(file, text.as_ptr().cast(), text.len()));
        libc::close(file);
        written.map(drop)
    }
}
