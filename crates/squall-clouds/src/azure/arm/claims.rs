//! Which objects a resource in state owns. Its id says so, whatever its type.

use serde_json::Value;

use super::id::{ResourceId, segments};
use crate::azure::{storage, vault};
use crate::fields::text;
use crate::{Claim, Kind, Request};

pub fn claims(attributes: &Value) -> Vec<Claim> {
    let id = text(attributes, "id");
    if id.starts_with("https://") {
        let url = Request::new("GET", id);
        let path = segments(&url.path);
        return vault::claim(&url.host, &path)
            .or_else(|| storage::claim(&url.host, &path))
            .into_iter()
            .collect();
    }
    // An association joins two ids, and a diagnostic setting its target's id and its own name.
    // A semicolon can also be part of a name.
    let joined = id.split_once('|').or_else(|| id.split_once(";/"));
    let (first, second) = joined.unwrap_or((id, ""));
    let Some(first) = ResourceId::parse(first) else {
        return Vec::new();
    };
    let owns = |id: &ResourceId| Claim::owns(Kind::<Value>::new(&id.kind()), id.key());
    let setting = ResourceId::parse(&format!(
        "{first}/providers/Microsoft.Insights/diagnosticSettings/{second}"
    ));
    let setting = setting.filter(|it| it.collection() == "diagnosticSettings");
    // Many a resource type stands for a field of another resource, under an id that goes on from that one's.
    let holders = first.ancestors().take_while(|_| !first.is_top_level());
    let holders = holders.filter(|it| it.type_name.starts_with(first.root().type_name.as_str()));
    setting
        .into_iter()
        .chain([first.clone()])
        .chain(holders)
        .map(|id| owns(&id))
        .collect()
}

/// Whether the type's example in the provider's documentation failed when it was last tried.
pub fn is_known_to_fail(resource_type: &str) -> bool {
    let mut lines = include_str!("data/tried.tsv").lines();
    lines.any(|line| {
        line.strip_prefix(resource_type)
            .is_some_and(|rest| rest == "\tfails")
    })
}
