//! What the control API knows beside the world: the findings so far, and the tests that have named themselves.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// What `squall exec` and the tests that it runs tell one another.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Observations {
    /// Whether anything is looking for findings.
    pub checked: bool,
    /// The findings that no client has dismissed, by their number.
    pub findings: BTreeMap<u64, Value>,
    /// The number of the latest finding.
    pub last_finding: u64,
    /// The names of the tests that have begun.
    pub tests: BTreeSet<String>,
}

impl Observations {
    /// Records a finding, which is a JSON object, and returns its number.
    pub fn add_finding(&mut self, mut finding: Value) -> u64 {
        self.last_finding += 1;
        finding["number"] = self.last_finding.into();
        self.findings.insert(self.last_finding, finding);
        self.last_finding
    }
}
