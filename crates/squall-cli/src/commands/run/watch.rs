//! `squall run --watch`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use squall::{Cancel, Error, Plan};

use crate::exit::Exit;
use crate::report::output::eprint_line;

/// The ends of the names of the files that count. A report or a log that a run writes must not start the next.
const SOURCES: [&str; 11] = [
    ".go",
    "go.mod",
    "go.sum",
    "go.work",
    ".tf",
    ".tf.json",
    ".tofu",
    ".tfvars",
    ".tfvars.json",
    ".hcl",
    ".toml",
];

const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// The watched files and folders, and how each file was when it was last looked at.
#[derive(Default)]
pub struct Watched {
    roots: BTreeSet<PathBuf>,
    files: Files,
}

type Files = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

impl Watched {
    /// Starts to watch a file, or the sources in a folder.
    pub fn add(&mut self, root: &Path) {
        let root = std::path::absolute(root).unwrap_or_else(|_| root.to_owned());
        if !self
            .roots
            .iter()
            .any(|known| root.starts_with(known) && root.is_dir())
        {
            look_at(&root, &mut self.files);
            self.roots.insert(root);
        }
    }

    /// Watches the cases' folders, their root modules, and the tools that they name by a path.
    pub fn add_inputs_of(&mut self, plans: &[Plan]) {
        for plan in plans {
            let tools = &plan.tools;
            let named = tools
                .providers
                .values()
                .chain(&tools.terraform)
                .chain(&tools.tofu);
            for path in named.map(Path::new).filter(|path| path.is_absolute()) {
                self.add(path);
            }
            let folder = plan.folder().unwrap_or_default();
            let configs = plan.steps.iter().filter_map(|step| step.config.as_ref());
            for config in configs.chain(&plan.config) {
                self.add(&folder.join(config));
            }
            plan.folder().iter().for_each(|folder| self.add(folder));
        }
    }

    fn look(&self) -> Files {
        let mut files = Files::new();
        self.roots.iter().for_each(|root| look_at(root, &mut files));
        files
    }

    /// Returns a file that has changed since the last run began, once the changes have stopped.
    fn next_change(&mut self, cancel: &Cancel) -> Option<PathBuf> {
        let mut changed = None;
        while !cancel.is_cancelled() {
            let started = Instant::now();
            let now = self.look();
            let mut paths = now.keys().chain(self.files.keys());
            match paths.find(|path| now.get(*path) != self.files.get(*path)) {
                Some(path) => changed = Some(path.clone()),
                None if changed.is_some() => return changed,
                None => {}
            }
            self.files = now;
            // A large checkout is looked at less often, so that watching takes little of a core.
            let pause = match changed {
                Some(_) => SHORTEST_PAUSE,
                None => (started.elapsed() * 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
            };
            let end = Instant::now() + pause;
            while Instant::now() < end && !cancel.is_cancelled() {
                thread::sleep(SHORTEST_PAUSE / 4);
            }
        }
        None
    }
}

fn look_at(path: &Path, files: &mut Files) {
    let Ok(entries) = fs::read_dir(path) else {
        let stamp = path.metadata().map(|it| (it.modified().ok(), it.len()));
        return files.extend(stamp.map(|stamp| (path.to_owned(), stamp)));
    };
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let is_source = SOURCES.iter().any(|end| name.ends_with(end));
        if !name.starts_with('.') && (is_folder || is_source) {
            look_at(&entry.path(), files);
        }
    }
}

/// Calls `run` now and after each change, until Ctrl-C. An error, such as a checkout that does not compile, is only shown.
pub fn repeat(
    paths: &[PathBuf],
    cancel: &Cancel,
    mut run: impl FnMut(&mut Watched) -> anyhow::Result<Exit>,
) -> anyhow::Result<Exit> {
    let mut watched = Watched::default();
    for path in paths {
        anyhow::ensure!(path.exists(), "{} does not exist", path.display());
        watched.add(path);
    }
    loop {
        let result = run(&mut watched);
        if cancel.is_cancelled() {
            return Err(Error::Cancelled.into());
        }
        if let Err(error) = result {
            Exit::report(&error);
        }
        eprint_line("Watching for changes until Ctrl-C");
        let changed = watched.next_change(cancel).ok_or(Error::Cancelled)?;
        eprint_line(&format!("\n{} has changed", changed.display()));
    }
}
