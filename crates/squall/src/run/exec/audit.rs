//! Looks for findings while a command of the user's runs terraform.
//!
//! Terraform locks a local state for each plan and apply, by making a file beside it. The file guard sees that file
//! come and go, while terraform waits. So the calls between the two moments are that command's, and at the second
//! moment the state is whole and can be compared with the clouds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde_json::json;
use squall_process::{PrivateCopies, Terraform};

use crate::FindingKind::{Duplicate, Ghost, Orphan};
use crate::run::audit::{self, Auditor, Ended};
use crate::run::locate::Locator;
use crate::run::mishaps;
use crate::run::senders::Senders;
use crate::run::state::{Reading, State};
use crate::scenario::{StepAction, TerraformCommand};
use crate::{Configuration, Fakes, Finding, Step};

/// A terraform command that holds the lock of a state.
struct Locking {
    command: TerraformCommand,
    folder: PathBuf,
    /// The number of the last call before it.
    first_call: u64,
    /// Whether no other has run beside it, so that every call since then is its own.
    is_alone: bool,
}

pub(super) struct LiveAudit<'a> {
    fakes: &'a Fakes,
    step: &'a Step,
    auditor: Auditor,
    /// By the path of the state.
    under_way: BTreeMap<PathBuf, Locking>,
    /// Each state as it was last seen. A test removes its folder when it ends.
    states: BTreeMap<PathBuf, State>,
    /// The states at the last comparison.
    compared: Reading,
    /// The calls that came while an apply ran. What any other call made was never meant for a state.
    applied: Vec<RangeInclusive<u64>>,
    has_unreadable_state: bool,
    findings: BTreeMap<u64, Finding>,
    notices: BTreeSet<String>,
}

/// The state that a lock file such as `.terraform.tfstate.lock.info` is for.
pub(super) fn state_of_lock(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    Some(path.with_file_name(name.strip_prefix('.')?.strip_suffix(".lock.info")?))
}

/// The command of a running terraform, past options such as `-chdir`.
pub(super) fn command_of(terraform: &Terraform) -> TerraformCommand {
    let words = terraform.arguments.iter().cloned();
    let words: Vec<_> = words.skip_while(|word| word.starts_with('-')).collect();
    TerraformCommand::parse(&words, &terraform.variables)
}

impl<'a> LiveAudit<'a> {
    pub fn new(fakes: &'a Fakes, step: &'a Step) -> Self {
        Self {
            fakes,
            step,
            auditor: Auditor::default(),
            under_way: BTreeMap::new(),
            states: BTreeMap::new(),
            compared: Reading::default(),
            applied: Vec::new(),
            has_unreadable_state: false,
            findings: BTreeMap::new(),
            notices: BTreeSet::new(),
        }
    }

    pub fn locked(&mut self, state: PathBuf, terraform: &Terraform, copies: &PrivateCopies) {
        // A terraform that was killed never unlocked it.
        self.unlocked(&state, copies);
        for other in self.under_way.values_mut() {
            other.is_alone = false;
        }
        let locking = Locking {
            command: command_of(terraform),
            folder: terraform.folder.clone(),
            first_call: self.fakes.world().journal().last_call(),
            is_alone: self.under_way.is_empty(),
        };
        self.under_way.insert(state, locking);
    }

    pub fn unlocked(&mut self, state: &Path, copies: &PrivateCopies) {
        let Some(locking) = self.under_way.remove(state) else {
            return;
        };
        let bytes = fs::read(copies.get(state).unwrap_or(state));
        let parsed = self.parse(&bytes.unwrap_or_default());
        self.states.insert(state.to_owned(), parsed.clone());

        let world = self.fakes.world();
        let calls: Vec<_> = world.journal().since(locking.first_call).collect();
        let mut findings = Vec::new();
        if locking.is_alone {
            findings.extend(mishaps::storms(self.step, &calls));
        }
        if locking.is_alone && locking.command.only_reads() {
            findings.extend(mishaps::writes(&world, self.step, &calls));
        }
        if !locking.command.only_reads() {
            let calls = locking.first_call + 1..=world.journal().last_call();
            self.applied.push(calls);
        }
        drop(world);

        let configuration = Configuration::read(&locking.folder).unwrap_or_default();
        let is_plan_alone = locking.is_alone && locking.command.only_reads();
        // Another command may have made objects that its state does not have yet.
        if self.under_way.is_empty() && !is_plan_alone {
            findings.extend(self.compare(&locking, &parsed, &configuration));
        }
        self.record(findings, &configuration);
    }

    fn parse(&mut self, bytes: &[u8]) -> State {
        State::parse(bytes).unwrap_or_else(|why| {
            self.has_unreadable_state = true;
            self.notices.insert(format!(
                "not checked for orphans and ghosts, as a state cannot be read: {why}"
            ));
            State::default()
        })
    }

    /// Where all the states and the clouds newly disagree. `own` is the state of the command that has just ended.
    fn compare(
        &mut self,
        locking: &Locking,
        own: &State,
        configuration: &Configuration,
    ) -> Vec<Finding> {
        if self.has_unreadable_state {
            return Vec::new();
        }
        let after = Reading::of(self.states.values().cloned());
        let world = self.fakes.world();
        let ended = Ended {
            step: self.step,
            action: &StepAction::Run(locking.command.clone()),
            succeeded: true,
            first_call: locking.first_call,
            configuration,
            before: &self.compared,
            after: &after,
        };
        let (mut findings, unchecked) = self.auditor.audit(&world, &ended);
        self.compared = after;
        if !unchecked.is_empty() {
            let types = Vec::from_iter(unchecked).join(", ");
            let notice = format!("not checked for orphans and ghosts: {types}");
            self.notices.insert(notice);
        }

        let is_terraforms = |call: &u64| {
            let sender = world.journal().get(*call).and_then(|it| it.from_terraform);
            sender != Some(false) && self.applied.iter().any(|calls| calls.contains(call))
        };
        let own_addresses = own.addresses();
        let is_own = |address: &String| locking.is_alone && own_addresses.contains(address);
        findings.retain(|finding| match finding.kind {
            // `terraform state rm` lets an object go on purpose.
            _ if locking.command.name() == "state" => false,
            Orphan | Duplicate => finding.calls.first().is_some_and(is_terraforms),
            Ghost => finding.address.as_ref().is_some_and(is_own),
            _ => true,
        });
        findings
    }

    fn record(&mut self, mut findings: Vec<Finding>, configuration: &Configuration) {
        let locator = Locator {
            world: &self.fakes.world(),
            configuration,
            places: configuration.places(),
            senders: &Senders::default(),
            states: &self.compared,
        };
        locator.complete(&mut findings);
        for finding in findings {
            let mut described = json!(finding);
            described["advisory"] = finding.kind.is_advisory().into();
            let number = self.fakes.server().observations().add_finding(described);
            self.findings.insert(number, finding);
        }
    }

    /// A state in a served backend has no lock file, so it is compared once, when the user's command has ended.
    fn compare_backend(&mut self, backend: &str, configuration: &Configuration) {
        let stored = self.fakes.world().remote_states(backend);
        let mut own = State::default();
        for (number, bytes) in stored.iter().enumerate() {
            let state = self.parse(bytes);
            own.instances.extend(state.instances.iter().cloned());
            let name = format!("{backend} {number}");
            self.states.insert(name.into(), state);
        }
        self.applied.push(0..=u64::MAX);
        let whole_run = Locking {
            command: TerraformCommand::parse(&["apply".to_owned()], &BTreeMap::new()),
            folder: configuration.folder.clone(),
            first_call: 0,
            is_alone: true,
        };
        let findings = self.compare(&whole_run, &own, configuration);
        self.record(findings, configuration);
    }

    /// Returns the findings that no test has dismissed, and what could not be checked.
    pub fn finish(
        mut self,
        configuration: &Configuration,
        served_backend: Option<&str>,
        copies: &PrivateCopies,
    ) -> (Vec<Finding>, BTreeSet<String>) {
        for state in Vec::from_iter(self.under_way.keys().cloned()) {
            self.unlocked(&state, copies);
        }
        if let Some(backend) = served_backend {
            self.compare_backend(backend, configuration);
        }
        let world = self.fakes.world();
        let mut calls = world.journal().iter();
        let provider_wrote = calls.any(|call| call.from_provider && !call.writes.is_empty());
        if self.applied.is_empty() && provider_wrote && audit::clients_made_objects(&world) {
            let notice = "not checked for findings, as squall saw no apply lock a local state";
            self.notices.insert(notice.to_owned());
        }
        let standing = &self.fakes.server().observations().findings;
        self.findings
            .retain(|number, _| standing.contains_key(number));
        (self.findings.into_values().collect(), self.notices)
    }
}
