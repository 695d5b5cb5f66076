//! Keeps track of every state that a case's terraform has written.
//!
//! One is current: that of the selected workspace, or the file that `-state` named. Expectations and snapshots are
//! about it. Findings are about all of them, since what another workspace holds is no orphan.

mod file;
mod location;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;
use squall_sim::draw;

pub(super) use self::file::{Instance, State, Unreadable};
pub(super) use self::location::Storage;
use self::location::{Location, Selection};
use crate::Step;
use crate::scenario::StepAction;

/// The states of one case.
#[derive(Clone, Debug, Default)]
pub(super) struct States {
    selection: Selection,
    /// Every place where terraform has been seen to keep a state.
    known: Vec<Location>,
    /// The digests of the texts that steps have written. Such a file is an input until terraform uses it as its state.
    inputs: BTreeSet<u64>,
    /// The encrypted and old states that terraform has read out, by the digest of their stored form.
    pulled: BTreeMap<u64, State>,
    pub latest: Reading,
}

/// The states at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Reading {
    /// It is empty if it cannot be read.
    pub current: State,
    others: Vec<State>,
    /// Why the current state cannot be read.
    pub current_unreadable: Option<Unreadable>,
    other_unreadable: Option<Unreadable>,
}

impl Reading {
    /// States of which none is the current one.
    pub fn of(states: impl IntoIterator<Item = State>) -> Self {
        Self {
            others: states.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &State> {
        [&self.current].into_iter().chain(&self.others)
    }

    /// Why one of the states cannot be read, if one cannot.
    pub fn unreadable(&self) -> Option<&Unreadable> {
        self.current_unreadable
            .as_ref()
            .or(self.other_unreadable.as_ref())
    }

    /// Whether any state has gained, lost or changed a resource.
    pub fn differs_from(&self, earlier: &Self) -> bool {
        let instances = |reading| Self::all(reading).flat_map(|state| &state.instances);
        !instances(self).eq(instances(earlier))
    }
}

fn digest(bytes: &[u8]) -> u64 {
    draw(0, &[bytes])
}

impl States {
    /// Takes note of which state a step that is about to run will use.
    pub fn select(&mut self, step: &Step, action: &StepAction) {
        self.inputs
            .extend(step.files.values().map(|text| digest(text.as_bytes())));
        if action.starts_a_program() {
            self.selection = Selection::new(action.terraform(), &step.env);
        }
        let written = action
            .terraform()
            .and_then(|command| command.value("state-out"));
        self.remember(written.map(|file| Location::InRoot(file.into())));
    }

    /// The settings of the backend, as `init` saved them in this root module.
    pub fn backend_settings(&self, root: &Path) -> Value {
        self.selection.backend_settings(root)
    }

    fn remember(&mut self, locations: impl IntoIterator<Item = Location>) {
        for location in locations {
            if !self.known.contains(&location) {
                self.known.push(location);
            }
        }
    }

    /// Looks for the states that a script has written, wherever it put them.
    pub fn search(&mut self, storage: &Storage<'_>) {
        let mut found = storage.search();
        found.retain(|location| {
            let bytes = storage.read(location).unwrap_or_default();
            !self.inputs.contains(&digest(&bytes)) && is_state(&bytes)
        });
        self.remember(found);
    }

    /// Reads every state as it is now.
    pub fn read(&mut self, storage: &Storage<'_>) -> Reading {
        let (current, workspaces) = self.selection.locations(storage);
        self.remember(workspaces.into_iter().chain([current.clone()]));
        let load = |location| match storage.read(location) {
            Ok(bytes) => self.parse(&bytes),
            Err(error) => Err(Unreadable::Broken(error.to_string())),
        };

        let mut reading = Reading::default();
        match load(&current) {
            Ok(state) => reading.current = state,
            Err(why) => reading.current_unreadable = Some(why),
        }
        let in_backend = storage
            .backend
            .map(|backend| storage.fakes.world().remote_states(backend));
        let in_backend = in_backend.iter().flatten().filter(|bytes| is_state(bytes));
        let elsewhere = self.known.iter().filter(|location| **location != current);
        for loaded in elsewhere
            .map(load)
            .chain(in_backend.map(|bytes| self.parse(bytes)))
        {
            match loaded {
                Ok(state) => reading.others.push(state),
                Err(why) => reading.other_unreadable = Some(why),
            }
        }
        drop_old_copies(&mut reading);
        reading
    }

    fn parse(&self, bytes: &[u8]) -> Result<State, Unreadable> {
        State::parse(bytes).or_else(|why| self.pulled.get(&digest(bytes)).cloned().ok_or(why))
    }

    /// Whether `terraform state pull` would print the current state. It takes no `-state`.
    pub fn can_pull(&self) -> bool {
        self.selection.file.is_none()
    }

    /// Takes what `terraform state pull` printed for the current state, for as long as that stays the same.
    pub fn accept_pulled(&mut self, storage: &Storage<'_>, printed: &str) {
        let (current, _) = self.selection.locations(storage);
        if let Ok(stored) = storage.read(&current)
            && let Ok(state) = State::parse(printed.as_bytes())
            && lineage(&stored).is_some_and(|lineage| lineage == state.lineage)
        {
            self.pulled.insert(digest(&stored), state);
        }
    }
}

/// Even an encrypted state has its lineage in the clear.
fn lineage(bytes: &[u8]) -> Option<String> {
    let file: Value = serde_json::from_slice(bytes).ok()?;
    file["lineage"].as_str().map(str::to_owned)
}

/// Whether something that no command named is a state, and not a saved plan or a record of a backend.
fn is_state(bytes: &[u8]) -> bool {
    let file: Value = serde_json::from_slice(bytes).unwrap_or_default();
    let has_lineage = file["lineage"]
        .as_str()
        .is_some_and(|lineage| !lineage.is_empty());
    has_lineage && (file["version"] == 4 || file["encrypted_data"].is_string())
}

/// A backup, a pulled copy and a state that has been migrated say what used to be. Only the newest of a lineage counts.
fn drop_old_copies(reading: &mut Reading) {
    reading
        .others
        .sort_by(|a, b| (&a.lineage, b.serial).cmp(&(&b.lineage, a.serial)));
    reading
        .others
        .dedup_by(|a, b| a.lineage == b.lineage && !a.lineage.is_empty());
    let current = &reading.current;
    reading
        .others
        .retain(|other| other.lineage != current.lineage || other.serial > current.serial);
}
