//! What delve needs in order to build a test inside the sealed network.

use std::collections::BTreeMap;
use std::process::Command;

/// Where the user's Go keeps its modules and its builds, which an empty home folder would hide.
const GO_SETTINGS: [&str; 5] = ["GOCACHE", "GOMODCACHE", "GOPATH", "GOFLAGS", "CGO_ENABLED"];

/// Those settings, as the user's `go` has them. With no `go` there are none, and `dlv exec` needs none.
pub(super) fn go_settings() -> BTreeMap<String, String> {
    let mut go = Command::new("go");
    let output = go.args(["env", "-json"]).args(GO_SETTINGS).output();
    let printed = output.map(|output| output.stdout).unwrap_or_default();
    serde_json::from_slice(&printed).unwrap_or_default()
}
