//! A VPC's DNS resolver, and the bindings through which one VPC uses the resolver of a hub.

use serde_json::{Value, json};

use super::{children, invalid, lookup, reference, search};
use crate::{Call, Error, View, fields};

/// IBM's own name servers.
const SYSTEM_SERVERS: [&str; 2] = ["161.26.0.10", "161.26.0.11"];

pub(super) fn complete_resolver(call: &mut Call<'_>, vpc: &mut Value) -> Result<(), Error> {
    let resolver = match fields::text(vpc, "dns.resolver.type") {
        "system" => {
            let servers = SYSTEM_SERVERS.map(|it| json!({"address": it}));
            json!({"type": "system", "configuration": "default", "servers": servers})
        }
        "manual" => {
            let servers = fields::items(vpc, "dns.resolver.manual_servers");
            json!({"type": "manual", "manual_servers": servers, "servers": servers})
        }
        "delegated" => {
            let named = fields::at(vpc, "dns.resolver.vpc");
            let bindings = children(call, Some(View::Reference), "dns_binding", &vpc["id"]);
            let hubs = bindings
                .iter()
                .filter_map(|it| lookup(call, None, "vpc", &it["vpc"]["id"]));
            let hub = Vec::from_iter(hubs)
                .into_iter()
                .find(|it| it["id"] == named["id"] || it["crn"] == named["crn"]);
            let hub =
                hub.ok_or_else(|| invalid("The VPC has no DNS resolution binding to that hub."))?;
            json!({"type": "delegated", "vpc": reference(&hub), "servers": hub["dns"]["resolver"]["servers"]})
        }
        other => return Err(invalid(format!("The resolver's type cannot be {other}."))),
    };
    fields::set(vpc, "dns.resolver", resolver);
    Ok(())
}

/// A VPC is bound to one hub at most.
pub(super) fn check_binding(call: &mut Call<'_>, binding: &mut Value) -> Result<(), Error> {
    if !children(call, None, "dns_binding", &binding["squall_parent"]).is_empty() {
        return Err(invalid(
            "This VPC already contains DNS Resolution Bindings.",
        ));
    }
    let hub = lookup(call, None, "vpc", &binding["vpc"]["id"])
        .filter(|it| it["dns"]["enable_hub"] == true);
    binding["vpc"] =
        json!({"id": hub.ok_or_else(|| invalid("The VPC to bind to is not a hub."))?["id"]});
    Ok(())
}

/// Both ends of a binding count it.
pub(super) fn count_bindings(call: &mut Call<'_>, vpc: &mut Value) {
    let has_it = |it: &Value| it["squall_parent"] == vpc["id"] || it["vpc"]["id"] == vpc["id"];
    let count = search(call, Some(View::List), "dns_binding", has_it).len();
    fields::set(vpc, "dns.resolution_binding_count", count.into());
}
