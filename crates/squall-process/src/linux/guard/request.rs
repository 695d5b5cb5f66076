//! One stopped system call: which file it names, and what is done about it.

use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::super::check;
use super::calls::{self, Action, PathArgument};
use crate::{Change, ChangeKind, FileGuard};

/// The kernel follows no more links than this.
const MOST_LINKS: usize = 40;

/// An `open` with any of these flags can change a file.
const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// How a call ends, unless it fails.
pub(super) enum Reply {
    /// The kernel makes the call as it stands.
    GoOn,
    /// The call succeeds, and the kernel does nothing.
    Done,
    /// The call returns this file, which was opened with these flags.
    Opened { file: OwnedFd, flags: i32 },
}

/// What a change is made to.
enum Target {
    Real,
    Copy(PathBuf),
    /// A folder that is held back. Folders have no private copies.
    HeldFolder,
}

pub(super) struct Request<'a> {
    thread: u32,
    number: i64,
    arguments: [u64; 6],
    guard: &'a mut dyn FileGuard,
}

impl<'a> Request<'a> {
    pub(super) fn new(call: &libc::seccomp_notif, guard: &'a mut dyn FileGuard) -> Self {
        Self {
            thread: call.pid,
            number: call.data.nr.into(),
            arguments: call.data.args,
            guard,
        }
    }

    pub(super) fn answer(&mut self) -> io::Result<Reply> {
        let Some((argument, action)) = calls::find(self.number) else {
            return Ok(Reply::GoOn);
        };
        let (only_reads, follows_link) = match action {
            Action::Open => {
                let flags = self.arguments[argument.text + 1] as i32;
                (flags & WRITING == 0, flags & libc::O_NOFOLLOW == 0)
            }
            Action::Stat { flags, .. } => {
                let flags = flags.map_or(0, |flags| self.arguments[flags] as i32);
                (true, flags & libc::AT_SYMLINK_NOFOLLOW == 0)
            }
            Action::Access => (true, true),
            Action::Create | Action::Alter => (false, true),
            Action::Make | Action::Remove | Action::Rename { .. } => (false, false),
        };
        let opens = matches!(action, Action::Open | Action::Create);
        if only_reads
            && opens
            && self.guard.observes_reads()
            && let Some(path) = self.read_path(argument)
        {
            self.tell(&path, ChangeKind::Read);
        }
        // Nearly every call ends here.
        if only_reads && self.guard.copies().iter().next().is_none() {
            return Ok(Reply::GoOn);
        }
        // The kernel has its own error for a path that leads nowhere.
        let Some(path) = self.resolve(argument, follows_link) else {
            return Ok(Reply::GoOn);
        };
        match action {
            Action::Remove => self.tell(&path, ChangeKind::Remove),
            _ if opens && !only_reads => self.tell(&path, ChangeKind::Write),
            _ => {}
        }
        let target = match action {
            _ if only_reads => self.copy_of(&path).map_or(Target::Real, Target::Copy),
            Action::Rename { to } => return self.rename(&path, to),
            Action::Make => return self.make(&path),
            Action::Remove => return self.remove(&path, argument),
            Action::Open if self.appends(argument) => {
                self.target(&path, ChangeKind::Append, None)?
            }
            _ => self.target(&path, ChangeKind::Write, None)?,
        };
        match (target, action) {
            (Target::Copy(copy), _) => self.repeat_on(&copy, argument, action),
            (Target::HeldFolder, Action::Alter) => Ok(Reply::Done),
            _ => Ok(Reply::GoOn),
        }
    }

    fn appends(&self, argument: PathArgument) -> bool {
        let flags = self.arguments[argument.text + 1] as i32;
        flags & (libc::O_APPEND | libc::O_TRUNC) == libc::O_APPEND
    }

    fn copy_of(&mut self, path: &Path) -> Option<PathBuf> {
        self.guard.copies().get(path).map(Path::to_owned)
    }

    fn tell(&mut self, path: &Path, kind: ChangeKind) {
        self.guard.observe(&Change {
            path,
            kind,
            source: None,
            thread: self.thread,
        });
    }

    fn is_held_back(&mut self, path: &Path, kind: ChangeKind, source: Option<&Path>) -> bool {
        let thread = self.thread;
        self.guard.holds_back(&Change {
            path,
            kind,
            source,
            thread,
        })
    }

    /// Asks the guard about a change, and makes the private copy if it is the first that is held back.
    fn target(
        &mut self,
        path: &Path,
        kind: ChangeKind,
        source: Option<&Path>,
    ) -> io::Result<Target> {
        if let Some(copy) = self.copy_of(path) {
            return Ok(Target::Copy(copy));
        }
        if !self.is_held_back(path, kind, source) {
            return Ok(Target::Real);
        }
        if path.is_dir() && !path.is_symlink() {
            return Ok(Target::HeldFolder);
        }
        let copy = self.guard.copies().hide(path)?;
        if path.is_file() {
            fs::copy(path, &copy)?;
        }
        Ok(Target::Copy(copy))
    }

    fn make(&mut self, path: &Path) -> io::Result<Reply> {
        let makes_folder = [libc::SYS_mkdirat, calls::SYS_MKDIR].contains(&self.number);
        match self.copy_of(path) {
            Some(copy) if copy.exists() => Err(io::Error::from_raw_os_error(libc::EEXIST)),
            Some(_) => Err(refusal()),
            // The folder that the program believes that it removed serves as the new one.
            None if makes_folder && self.guard.copies().restore_folder(path) => Ok(Reply::Done),
            None if self.is_held_back(path, ChangeKind::Make, None) => Err(refusal()),
            None => Ok(Reply::GoOn),
        }
    }

    fn remove(&mut self, path: &Path, argument: PathArgument) -> io::Result<Reply> {
        if let Some(copy) = self.copy_of(path) {
            return fs::remove_file(copy).map(|()| Reply::Done);
        }
        let Ok(found) = path.symlink_metadata() else {
            return Ok(Reply::GoOn);
        };
        if found.is_dir() {
            let is_rmdir = match argument.start {
                Some(_) => self.arguments[2] as i32 & libc::AT_REMOVEDIR != 0,
                None => self.number == calls::SYS_RMDIR,
            };
            return match is_rmdir {
                true => self.remove_folder(path),
                false => Ok(Reply::GoOn),
            };
        }
        match self.is_held_back(path, ChangeKind::Remove, None) {
            true => self.guard.copies().hide(path).map(|_| Reply::Done),
            false => Ok(Reply::GoOn),
        }
    }

    /// A folder that holds files that are held back stays, and the program is told that it has gone.
    fn remove_folder(&mut self, folder: &Path) -> io::Result<Reply> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let entries: Vec<_> = entries.map(|entry| entry.path()).collect();
        let copies = self.guard.copies();
        let has_gone = |entry: &PathBuf| match copies.get(entry) {
            Some(copy) => !copy.exists(),
            None => copies.is_removed_folder(entry),
        };
        // The call fails as usual, and the caller then removes what is inside.
        if !entries.iter().all(has_gone) {
            return Ok(Reply::GoOn);
        }
        // A file that is only a private copy is in no listing, so the caller has not removed it.
        for (_, copy) in copies.iter().filter(|(real, _)| real.starts_with(folder)) {
            _ = fs::remove_file(copy);
        }
        if entries.is_empty() && !self.is_held_back(folder, ChangeKind::Remove, None) {
            return Ok(Reply::GoOn);
        }
        self.guard.copies().note_removed_folder(folder);
        Ok(Reply::Done)
    }

    fn rename(&mut self, from: &Path, to: PathArgument) -> io::Result<Reply> {
        let Some(to) = self.resolve(to, false) else {
            return Ok(Reply::GoOn);
        };
        let flags = match self.number {
            libc::SYS_renameat2 => self.arguments[4] as u32,
            _ => 0,
        };
        let found = self.copy_of(&to).unwrap_or_else(|| to.clone());
        if flags & libc::RENAME_NOREPLACE != 0 && found.symlink_metadata().is_ok() {
            return Err(io::Error::from_raw_os_error(libc::EEXIST));
        }
        let source = self.target(from, ChangeKind::Remove, None)?;
        let destination = self.target(&to, ChangeKind::Replace, Some(from))?;
        let (source, destination) = match (source, destination) {
            (Target::Real, Target::Real) => return Ok(Reply::GoOn),
            (Target::Real, Target::Copy(copy)) => (from.to_owned(), copy),
            (Target::Copy(copy), Target::Real) => (copy, to),
            (Target::Copy(source), Target::Copy(destination)) => (source, destination),
            _ => return Err(refusal()),
        };
        if source.is_dir() || flags & libc::RENAME_EXCHANGE != 0 {
            return Err(refusal());
        }
        // The copies may be on another file system. A link at the destination is replaced, and not written through.
        if source.is_symlink() || fs::rename(&source, &destination).is_err() {
            source.metadata()?;
            _ = fs::remove_file(&destination);
            fs::copy(&source, &destination)?;
            fs::remove_file(&source)?;
        }
        Ok(Reply::Done)
    }

    /// Makes the same call here, with the path of the private copy in place of the program's.
    fn repeat_on(&self, copy: &Path, argument: PathArgument, action: Action) -> io::Result<Reply> {
        let copy = CString::new(copy.as_os_str().as_bytes())?;
        if let Action::Open | Action::Create = action {
            let [next, after_next] = [1, 2].map(|offset| self.arguments[argument.text + offset]);
            let (flags, mode) = match action {
                Action::Open => (next as i32, after_next as u32),
                _ => (libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC, next as u32),
            };
            // The kernel cannot hand over a descriptor that is only a path.
            let own_flags = flags & !libc::O_PATH | libc::O_CLOEXEC;
            // SAFETY: the path ends with a NUL, and the new descriptor has no other owner.
            let file =
                unsafe { OwnedFd::from_raw_fd(check(libc::open(copy.as_ptr(), own_flags, mode))?) };
            return Ok(Reply::Opened { file, flags });
        }
        let mut arguments = self.arguments;
        let mut result = [0u8; 256];
        arguments[argument.text] = copy.as_ptr().expose_provenance() as u64;
        if let Action::Stat { output, .. } = action {
            arguments[output] = result.as_mut_ptr().expose_provenance() as u64;
        }
        let [a, b, c, d, e, _] = arguments;
        // SAFETY: these calls take no pointer but the path and the result, and both now point at live locals of
        // enough room. The path is absolute, so the program's descriptor of a folder is ignored.
        check(unsafe { libc::syscall(self.number, a, b, c, d, e) })?;
        if let Action::Stat { output, size, .. } = action {
            let memory = File::options().write(true).open(self.in_proc("mem"))?;
            memory.write_all_at(&result[..size], self.arguments[output])?;
        }
        Ok(Reply::Done)
    }

    fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    /// The absolute path that an argument names. Links are resolved, the last one only if the call follows it.
    fn resolve(&mut self, argument: PathArgument, follows_link: bool) -> Option<PathBuf> {
        let mut path = self.read_path(argument)?;
        for _ in 0..MOST_LINKS {
            // These name the program's own descriptors, and would name squall's if they were resolved here.
            let own_names = ["/proc", "/dev/fd", "/dev/stdout", "/dev/stderr"];
            if own_names.iter().any(|name| path.starts_with(name)) {
                return None;
            }
            let Some((folder, name)) = path.parent().zip(path.file_name()) else {
                return path.canonicalize().ok();
            };
            let folder = folder.canonicalize().ok()?;
            path = folder.join(name);
            if !follows_link || self.copy_of(&path).is_some() {
                return Some(path);
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) => return Some(path),
            }
        }
        None
    }

    /// Reads a path from the program's memory, and puts before it the folder that it starts from.
    fn read_path(&self, argument: PathArgument) -> Option<PathBuf> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        let memory = File::open(self.in_proc("mem")).ok()?;
        let address = self.arguments[argument.text];
        let length = memory.read_at(&mut buffer, address).ok()?;
        let text = CStr::from_bytes_until_nul(&buffer[..length]).ok()?;
        let path = Path::new(OsStr::from_bytes(text.to_bytes()));
        if path.is_absolute() {
            return Some(path.to_owned());
        }
        let start = match argument.start.map(|start| self.arguments[start] as i32) {
            None | Some(libc::AT_FDCWD) => self.in_proc("cwd"),
            Some(descriptor) => self.in_proc(&format!("fd/{descriptor}")),
        };
        Some(fs::read_link(start).ok()?.join(path))
    }
}

/// For a change that is held back and that a private copy cannot stand in for.
fn refusal() -> io::Error {
    io::Error::from_raw_os_error(libc::EACCES)
}
