//! The zones that a context-based rule names.

use serde_json::Value;

use super::TYPES;
use crate::ibm::declared::refuse;
use crate::table::{Refusal, Type};
use crate::{Call, Error, fields};

/// The ids of the network zones that a rule's contexts name. One attribute can name several, with commas between them.
fn zones(rule: &Value) -> impl Iterator<Item = &str> {
    let contexts = fields::items(rule, "contexts").iter();
    let attributes = contexts.flat_map(|it| fields::items(it, "attributes"));
    let named = attributes.filter(|it| it["name"] == "networkZoneId");
    named.flat_map(|it| fields::text(it, "value").split(','))
}

/// A zone that this run never made comes from outside the configuration, and is taken to exist.
pub(super) fn check_zones(call: &mut Call<'_>, of: &Type, rule: &Value) -> Result<(), Error> {
    let kind = TYPES.get("ibm.cbr.zone").stored();
    for value in zones(rule) {
        if call.ever_existed(kind, value) && call.reference(kind, value).is_none() {
            let field = "networkZoneId";
            return Err(refuse(of, Refusal::Invalid { field, value }));
        }
    }
    Ok(())
}

/// A zone that a rule names cannot be deleted.
pub(super) fn check_unused(call: &mut Call<'_>, of: &Type, zone: &Value) -> Result<(), Error> {
    let (id, rules) = (&of.id_of(zone), TYPES.get("ibm.cbr.rule"));
    match rules
        .scan(call, None, "", |it| zones(it).any(|zone| zone == id))
        .is_empty()
    {
        true => Ok(()),
        false => Err(refuse(
            of,
            Refusal::InUse {
                id,
                by: &rules.kind,
            },
        )),
    }
}

pub(super) fn count_addresses(zone: &mut Value) {
    zone["address_count"] = fields::items(zone, "addresses").len().into();
    zone["excluded_count"] = fields::items(zone, "excluded").len().into();
}
