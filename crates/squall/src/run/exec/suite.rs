//! What the acceptance tests of a known provider want before they run.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use squall_clouds::SuiteSetup;

/// The set-up for the tests of the Go module that this folder is in. `given` holds the variables that the user has set.
pub(super) fn setup_for(folder: &Path, given: &BTreeMap<String, String>) -> SuiteSetup {
    let module = module_of(folder).unwrap_or_default();
    // A fork has another owner, so only the repository's name counts.
    let mut parts = module.split('/');
    let provider = parts.find_map(|part| part.strip_prefix("terraform-provider-"));
    SuiteSetup::of(provider.unwrap_or_default(), given)
}

fn module_of(folder: &Path) -> Option<String> {
    let mut files = folder.ancestors().map(|folder| folder.join("go.mod"));
    let text = files.find_map(|file| fs::read_to_string(file).ok())?;
    let mut lines = text.lines().map(str::trim);
    let rest = lines.find_map(|line| line.strip_prefix("module"))?;
    Some(rest.split_whitespace().next()?.trim_matches('"').to_owned())
}
