//! What to do once a finding has happened.

use std::collections::BTreeMap;

use serde_json::Value;
use squall_clouds::Advice;

use super::Failure;
use crate::configuration::Mode;
use crate::run::locate::Locator;
use crate::snapshot::block_of;
use crate::{Finding, FindingKind, Remedy, RemedyKind};

/// A finding's remedy, in a sentence.
pub(in crate::run) fn describe(locator: &Locator<'_>, finding: &Finding) -> String {
    let provider_bug = "a configuration cannot prevent this: look for a release that mends it with `squall bisect`";
    let advice = match finding.kind {
        FindingKind::Orphan => match import_of(locator, finding) {
            Some((to, id)) => {
                let block = import_block(&to, &id);
                return format!("delete it by hand, or adopt it with this block (not tried):\n{block}");
            }
            None => "adopt it with an `import` block, or delete it by hand".to_owned(),
        },
        FindingKind::Duplicate => "delete it by hand, since state has its twin".to_owned(),
        FindingKind::Ghost => "run `terraform apply -refresh-only`, or drop it with `terraform state rm`".to_owned(),
        FindingKind::Drift => "apply again, and if the change comes back, list it in `ignore_changes`".to_owned(),
        FindingKind::LeakedLock => {
            "run `terraform force-unlock ID`, with the ID that the next plan prints, once no other run is under way".to_owned()
        }
        FindingKind::Hang => "give the block a shorter `timeouts` value, or its provider fewer retries".to_owned(),
        FindingKind::Stuck => {
            "make state agree with the cloud, with an `import` block or `terraform state rm`, and run it again".to_owned()
        }
        FindingKind::WriteDuringPlan | FindingKind::Crash | FindingKind::RetryStorm => provider_bug.to_owned(),
    };
    format!("{advice} (not tried)")
}

fn import_block(to: &str, id: &str) -> String {
    format!("import {{\n  to = {to}\n  id = {id}\n}}")
}

/// The `to` and the `id` of the block that would import an orphan, as HCL.
fn import_of(locator: &Locator<'_>, orphan: &Finding) -> Option<(String, String)> {
    let address = orphan.address.as_ref()?;
    let block = locator.places.block(&block_of(address))?;
    let is_instance = |it: &String| locator.senders.verb(it).is_some();
    if block.mode != Mode::Resource || locator.is_in_state(address) || !is_instance(address) {
        return None;
    }
    let (kind, key) = orphan.object.split_once('/')?;
    let stored = locator.world.store().newest(kind, key).map(AsRef::as_ref);
    let id = Advice::import_id(locator.advice(), &block.type_name, key, stored)?;
    let quoted = Value::from(id).to_string();
    Some((
        address.clone(),
        quoted.replace("${", "$${").replace("%{", "%%{"),
    ))
}

/// A new file with an `import` block for each orphan of the step.
pub(super) fn import(failure: &Failure<'_>) -> Option<Remedy> {
    let orphans = failure
        .findings
        .iter()
        .filter(|it| it.kind == FindingKind::Orphan);
    // One resource may have made several objects, of which the first is its own.
    let mut orphans: Vec<_> = orphans.collect();
    orphans.sort_by_key(|orphan| std::cmp::Reverse(orphan.calls.first().copied()));
    let imports = orphans
        .iter()
        .filter_map(|it| import_of(failure.locator, it));
    let imports: BTreeMap<_, _> = imports.collect();
    if failure.destroys || failure.causes.is_empty() {
        return None;
    }
    let address = imports.keys().next()?.clone();
    let blocks = imports.iter().map(|(to, id)| import_block(to, id) + "\n");
    let root = &failure.locator.configuration.folder;
    let mut name = "imports".to_owned();
    let is_taken = |name: &str| {
        let path = root.join(format!("{name}.tf"));
        path.exists() || failure.files.memory.contains_key(&path)
    };
    while is_taken(&name) {
        name += "_more";
    }
    let adopted = Vec::from_iter(imports.keys().map(String::as_str)).join(", ");
    Some(Remedy {
        kind: RemedyKind::Import,
        step: failure.step.name.clone(),
        advice: format!(
            "after such a failure, adopt what it left of {adopted} with an `import` block"
        ),
        edits: BTreeMap::from([(
            root.join(format!("{name}.tf")),
            Vec::from_iter(blocks).join("\n"),
        )]),
        address,
        provider: None,
    })
}
