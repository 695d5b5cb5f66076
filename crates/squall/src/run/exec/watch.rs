//! Follows the terraforms that a command of the user's starts, by the files that they touch.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Map, Value};
use squall_process::{Change, ChangeKind, FileGuard, PrivateCopies, Terraform};

use super::audit::{LiveAudit, command_of, state_of_lock};
use crate::Configuration;
use crate::run::attach::REATTACH;
use crate::run::guard::UserFiles;
use crate::run::tools::Installer;
use crate::scenario::short_source;

/// Guards the user's files, and on the way looks for findings and installs what a test's `init` needs.
pub(super) struct Watch<'a> {
    pub files: UserFiles,
    pub audit: LiveAudit<'a>,
    /// Only a test has configurations that squall has not read beforehand.
    pub installer: Option<Installer<'a>>,
    /// The file of settings that every terraform reads as it starts.
    pub settings: PathBuf,
}

impl Watch<'_> {
    /// Installs the providers of an `init` that is starting, but for those that the test serves itself.
    fn install_for(&mut self, terraform: &Terraform) {
        let is_init = command_of(terraform).name() == "init";
        let Some(installer) = self.installer.as_mut().filter(|_| is_init) else {
            return;
        };
        // Terraform has its own words for a configuration that cannot be read.
        let Ok(configuration) = Configuration::read(&terraform.folder) else {
            return;
        };
        let own = served_by_the_test(terraform);
        for (source, constraints) in &configuration.providers {
            if own.contains(source) {
                continue;
            }
            let name = source.rsplit('/').next();
            if let Some(namesake) = own.iter().find(|it| it.rsplit('/').next() == name) {
                installer.outcome.notice(format!(
                    "a test serves {namesake} itself, but its configuration uses {source}, which is not that code"
                ));
            }
            if let Err(why) = installer.offer(source, constraints) {
                installer.outcome.notice(format!(
                    "a test needs the provider {source}: name a release or a build with \
                     `--provider {source}=VERSION|PATH`. {why}"
                ));
            }
        }
    }
}

fn served_by_the_test(terraform: &Terraform) -> BTreeSet<String> {
    let text = terraform.variables.get(REATTACH).map_or("", String::as_str);
    let providers: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
    let sources = providers.keys().map(|source| short_source(source));
    // The test library also offers each under the address that terraform 0.12 had for it.
    sources.filter(|source| !source.starts_with("-/")).collect()
}

impl FileGuard for Watch<'_> {
    fn holds_back(&mut self, change: &Change<'_>) -> bool {
        self.files.holds_back(change)
    }

    fn copies(&mut self) -> &mut PrivateCopies {
        self.files.copies()
    }

    fn observes_reads(&self) -> bool {
        self.installer.is_some()
    }

    fn observe(&mut self, change: &Change<'_>) {
        match (change.kind, state_of_lock(change.path)) {
            (ChangeKind::Read, _) if change.path == self.settings => {
                if let Some(terraform) = change.terraform() {
                    self.install_for(&terraform);
                }
            }
            (ChangeKind::Write, Some(state)) => {
                if let Some(terraform) = change.terraform() {
                    self.audit.locked(state, &terraform, self.files.copies());
                }
            }
            (ChangeKind::Remove, Some(state)) => self.audit.unlocked(&state, self.files.copies()),
            // After terraform was killed, a test may remove the state before the lock.
            (ChangeKind::Remove, None) => self.audit.unlocked(change.path, self.files.copies()),
            _ => {}
        }
    }
}
