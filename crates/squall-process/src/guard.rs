//! Keeps a tree from changing files that it should leave alone, whichever of its programs tries.
//!
//! A change that is held back is made to a private copy. From then on the whole tree finds that copy under the file's
//! name, so the programs carry on as if the change had been made. The file itself is never opened for writing, and so
//! needs no repair if squall is killed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use crate::sys;

/// Says whether this host can guard files, and if not, why. It is tried once in a process.
pub fn can_guard_files() -> &'static Result<(), String> {
    static RESULT: OnceLock<Result<(), String>> = OnceLock::new();
    RESULT.get_or_init(sys::probe_guard)
}

/// Decides which changes reach the real files.
pub trait FileGuard {
    /// Is asked before each change to a file that has no private copy yet.
    fn holds_back(&mut self, change: &Change<'_>) -> bool;

    /// The copies that take the changes that are held back.
    fn copies(&mut self) -> &mut PrivateCopies;

    /// Is told before a file is opened for writing or removed, whether or not it has a private copy. The program
    /// waits meanwhile, and time is not skipped.
    fn observe(&mut self, _change: &Change<'_>) {}

    /// Whether [`observe`](Self::observe) is also told of each file that is opened for reading.
    fn observes_reads(&self) -> bool {
        false
    }
}

/// A change that a program is about to make.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Change<'a> {
    /// The absolute path of the file or folder, with links resolved. It may not exist yet.
    pub path: &'a Path,
    /// What is about to happen to it.
    pub kind: ChangeKind,
    /// For [`ChangeKind::Replace`], what is renamed to this path.
    pub source: Option<&'a Path>,
    /// The thread that asks.
    pub(crate) thread: u32,
}

/// What a [`Change`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Writes to a file, which is made if it is missing, or changes its permissions.
    Write,
    /// Adds to the end of a file, which is made if it is missing.
    Append,
    /// Renames something else to this path.
    Replace,
    /// Makes a folder, a link or a named pipe.
    Make,
    /// Removes it, or renames it to another path.
    Remove,
    /// Opens it for reading. Only [`FileGuard::observe`] is told of this, with the path as the program wrote it.
    Read,
}

/// A running terraform or OpenTofu.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Terraform {
    /// Its arguments, without the program's name.
    pub arguments: Vec<String>,
    /// Its environment.
    pub variables: BTreeMap<String, String>,
    /// The folder that it works in.
    pub folder: PathBuf,
}

impl Change<'_> {
    /// The terraform that makes this change, either itself or through a provider or another program that it started.
    pub fn terraform(&self) -> Option<Terraform> {
        sys::terraform_above(self.thread)
    }
}

/// The private copies of files, by the path of the real file. A copy that does not exist stands for a removed file.
#[derive(Clone, Debug, Default)]
pub struct PrivateCopies {
    folder: PathBuf,
    copies: BTreeMap<PathBuf, PathBuf>,
    /// The folders that a program was told that it had removed.
    #[allow(dead_code, reason = "only read where files are guarded")]
    removed_folders: BTreeSet<PathBuf>,
}

impl PrivateCopies {
    /// Says in which folder the copies are from now on. It is made when the first copy is.
    pub fn move_to(&mut self, folder: PathBuf) {
        for copy in self.copies.values_mut() {
            *copy = folder.join(copy.file_name().unwrap_or_default());
        }
        self.folder = folder;
    }

    /// Each real path, with the path of its copy.
    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.copies.iter().map(|(real, copy)| (&**real, &**copy))
    }

    /// The copy of a file, if it has one.
    pub fn get(&self, real: &Path) -> Option<&Path> {
        self.copies.get(real).map(PathBuf::as_path)
    }

    /// Makes the tree find no file at this path. Returns where the copy goes if the tree writes one.
    pub fn hide(&mut self, real: &Path) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let unused = self.folder.join(self.copies.len().to_string());
        Ok(self.copies.entry(real.to_owned()).or_insert(unused).clone())
    }
}

#[cfg(target_os = "linux")]
impl PrivateCopies {
    pub(crate) fn note_removed_folder(&mut self, real: &Path) {
        self.removed_folders.insert(real.to_owned());
    }

    pub(crate) fn is_removed_folder(&self, real: &Path) -> bool {
        self.removed_folders.contains(real)
    }

    /// Returns whether the folder counted as removed.
    pub(crate) fn restore_folder(&mut self, real: &Path) -> bool {
        self.removed_folders.remove(real)
    }
}
