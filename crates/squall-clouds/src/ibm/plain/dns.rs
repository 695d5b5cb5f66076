//! What the zones and records of DNS Services do beyond their rows.

use serde_json::Value;

use super::{TYPES, children};
use crate::ibm::required;
use crate::{Call, Error, fields};

/// Gives a record or a load balancer its whole name. That of a service's record starts with the service and protocol.
pub(super) fn qualify(call: &mut Call<'_>, object: &mut Value) -> Result<(), Error> {
    let id = required(call, "zone_id")?;
    let zone = id.split(':').next().unwrap_or_default();
    let name = fields::text(object, "name").to_lowercase();
    let whole = match fields::text(object, "type") {
        _ if name.ends_with(&format!(".{zone}")) || name == zone => name,
        "PTR" => name,
        "SRV" => {
            let [service, protocol] =
                ["service", "protocol"].map(|it| fields::text(object, it).trim_start_matches('_'));
            format!("_{service}._{protocol}.{name}.{zone}")
        }
        _ if name == "@" => zone.to_owned(),
        _ => format!("{name}.{zone}"),
    };
    object["name"] = whole.into();
    Ok(())
}

/// A zone is active once a network may use it.
pub(super) fn show_zone(call: &mut Call<'_>, zone: &mut Value) {
    let key = ["instance_id", "id"]
        .map(|it| fields::text(zone, it))
        .join("/");
    zone["state"] = match children(call, TYPES.get("ibm.dns.permitted_network"), &key).is_empty() {
        true => "PENDING_NETWORK_ADD",
        false => "ACTIVE",
    }
    .into();
}
