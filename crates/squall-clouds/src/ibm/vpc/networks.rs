//! What comes with a VPC, a subnet and a public gateway, and what holds each of them.

use serde_json::{Value, json};

use super::{addresses, children, declared, invalid, lookup, reference, region, search};
use crate::ibm::declared::{create_part, is_given};
use crate::ibm::groups::Group;
use crate::ibm::{optional, places, required};
use crate::table::{Type, Verb};
use crate::{Answer, Call, Error, Problem, View, fields};

/// The types of which each VPC has a default one.
pub(super) const DEFAULTS: [&str; 3] = ["network_acl", "routing_table", "security_group"];

/// A VPC's default object of one of the [`DEFAULTS`].
pub(super) fn default_of(call: &mut Call<'_>, noun: &str, vpc: &Value) -> Option<Value> {
    search(call, None, noun, |it| it["squall_default_of"] == *vpc).pop()
}

/// Gives a new VPC its default ACL, routing table and security group, and an address prefix in each zone.
pub(super) fn add_defaults(call: &mut Call<'_>, vpc: &Value) -> Result<(), Error> {
    let (id, group) = (&vpc["id"], &vpc["resource_group"]);
    call.params["vpc_id"] = id.clone();
    let accepted = ["vpn_gateway", "vpn_server"].map(|it| json!({"resource_type": it}));
    let table =
        json!({"is_default": true, "accept_routes_from": accepted, "squall_default_of": id});
    create_part(call, declared("routing_table"), table)?;

    let part = json!({"vpc": {"id": id}, "resource_group": group, "squall_default_of": id});
    let acl = create_part(call, declared("network_acl"), part.clone())?;
    let security_group = create_part(call, declared("security_group"), part)?;
    call.params["network_acl_id"] = acl["id"].clone();
    call.params["security_group_id"] = security_group["id"].clone();
    let remotes = [
        ("outbound", json!({"cidr_block": "0.0.0.0/0"})),
        ("inbound", json!({"id": security_group["id"]})),
    ];
    for (direction, remote) in remotes {
        let rule = json!({"direction": direction, "protocol": "icmp_tcp_udp", "remote": remote});
        create_part(call, declared("security_group_rule"), rule)?;
    }
    for direction in ["inbound", "outbound"] {
        let rule = json!({
            "name": format!("allow-{direction}"), "action": "allow", "direction": direction,
            "protocol": "icmp_tcp_udp", "source": "0.0.0.0/0", "destination": "0.0.0.0/0",
        });
        create_part(call, declared("network_acl_rule"), rule)?;
    }

    if vpc["address_prefix_management"] == "manual" {
        return Ok(());
    }
    let region = region(call)?;
    let network = places::find(&region).map_or(240, |it| it.network);
    for index in 0..3 {
        let (zone, cidr) = (
            format!("{region}-{}", index + 1),
            format!("10.{network}.{}.0/18", index * 64),
        );
        let prefix = json!({"zone": {"name": zone}, "cidr": cidr, "is_default": true});
        create_part(call, declared("address_prefix"), prefix)?;
    }
    Ok(())
}

pub(super) fn show_vpc(call: &mut Call<'_>, vpc: &mut Value) {
    for noun in DEFAULTS {
        if let Some(default) = default_of(call, noun, &vpc["id"]) {
            vpc[format!("default_{noun}")] = reference(&default);
        }
    }
    let region = region(call).unwrap_or_default();
    let source = |number| json!({"ip": {"address": format!("10.16.{number}.1")}, "zone": {"name": format!("{region}-{number}")}});
    vpc["cse_source_ips"] = (1..=3).map(source).collect();
}

pub(super) fn complete_subnet(
    call: &mut Call<'_>,
    of: &Type,
    old: Option<&Value>,
    subnet: &mut Value,
) -> Result<(), Error> {
    let vpc = subnet["vpc"]["id"].clone();
    for noun in ["network_acl", "routing_table", "public_gateway"] {
        // A change that names one by its CRN has been laid over the id that was there.
        let named = subnet[noun]
            .get("crn")
            .unwrap_or(&subnet[noun]["id"])
            .clone();
        let found = match named.as_str() {
            Some(_) if old.is_some_and(|it| it[noun]["id"] == named) => continue,
            Some(name) => lookup(call, Some(View::Reference), noun, &named)
                .ok_or_else(|| of.missing(&declared(noun).kind, name))?,
            None => match default_of(call, noun, &vpc) {
                Some(default) => default,
                None => continue,
            },
        };
        let is_near = found["zone"].is_null() || found["zone"]["name"] == subnet["zone"]["name"];
        if !is_near || (found["vpc"]["id"] != vpc && found["squall_parent"] != vpc) {
            return Err(invalid(format!(
                "The {noun} is not in the subnet's VPC and zone."
            )));
        }
        subnet[noun] = json!({"id": found["id"]});
    }
    match old {
        Some(_) => Ok(()),
        None => addresses::place_subnet(call, subnet, is_given(call, of)),
    }
}

/// Gives a new gateway the floating IP that it names, or else one that goes when the gateway does.
pub(super) fn bind_address(call: &mut Call<'_>, gateway: &mut Value) -> Result<(), Error> {
    let named = gateway["floating_ip"].clone();
    let is_named = |it: &Value| {
        ["id", "address", "crn"]
            .iter()
            .any(|field| it[field] == named[field])
    };
    let address = match search(call, Some(View::Reference), "floating_ip", is_named).pop() {
        Some(address) => address,
        None if named["address"].is_string() || named["crn"].is_string() => {
            return Err(Error::new(
                404,
                "not_found",
                "The floating ip was not found.",
            ));
        }
        None => {
            let sent = json!({"zone": gateway["zone"], "resource_group": gateway["resource_group"], "squall_parent": gateway["id"]});
            create_part(call, declared("floating_ip"), sent)?
        }
    };
    gateway["floating_ip"] = json!({"id": address["id"]});
    Ok(())
}

/// Deletes what goes with an object and is not its child, and returns the noun of one that holds it.
pub(super) fn release(
    call: &mut Call<'_>,
    of: &Type,
    object: &Value,
) -> Result<Option<&'static str>, Error> {
    let (id, prefix) = (&object["id"], region(call)? + "/");
    if lookup(call, None, "vpc", &object["squall_default_of"]).is_some() {
        return Ok(Some("vpc"));
    }
    match of.noun() {
        "vpc" => {
            for noun in ["subnet", "public_gateway"] {
                if !search(call, None, noun, |it| it["vpc"]["id"] == *id).is_empty() {
                    return Ok(Some(noun));
                }
            }
            // Its groups' rules may name one another, and so must go before any of the groups.
            for group in search(call, None, "security_group", |it| it["vpc"]["id"] == *id) {
                call.delete_all(declared("security_group_rule").stored(), &prefix, |it| {
                    it["squall_parent"] == group["id"]
                });
            }
        }
        "address_prefix" if addresses::has_subnets(call, object) => return Ok(Some("subnet")),
        "public_gateway" => {
            for address in children(call, None, "floating_ip", id) {
                call.delete(
                    declared("floating_ip").stored(),
                    &(prefix.clone() + fields::text(&address, "id")),
                );
            }
        }
        _ => {}
    }
    Ok(None)
}

fn give(call: &mut Call<'_>, noun: &str, sent: Value) -> Answer {
    let id = optional(call, "id")?.into();
    let object = declared(noun).create_with_id(call, sent, id)?;
    declared(noun).reply(call, Verb::Get, object)
}

pub(super) fn give_vpc(call: &mut Call<'_>) -> Answer {
    let group = Group::named(call, optional(call, "resource_group")?);
    let is_hub = call.maybe("dns_hub")?.unwrap_or(false);
    let sent = json!({"name": required(call, "name")?, "resource_group": {"id": group.id}, "dns": {"enable_hub": is_hub}});
    give(call, "vpc", sent)
}

pub(super) fn give_subnet(call: &mut Call<'_>) -> Answer {
    let (name, vpc, zone) = (
        required(call, "name")?,
        required(call, "vpc")?,
        required(call, "zone")?,
    );
    let Some(region) = places::region_of(&zone) else {
        return Err(call.error(Problem::Malformed(format!(
            "{zone} is not a zone such as us-south-1"
        ))));
    };
    call.params["region"] = region.into();
    let Some(vpc) = search(call, None, "vpc", |it| it["name"] == vpc || it["id"] == vpc).pop()
    else {
        return Err(call.error(Problem::Malformed(format!(
            "no `ibm.vpc.vpc` in its region is named {vpc}"
        ))));
    };
    let siblings = search(call, None, "subnet", |it| it["vpc"]["id"] == vpc["id"]).len();
    let cidr = optional(call, "cidr")?.unwrap_or_else(|| format!("10.240.{}.0/24", siblings % 256));
    let sent = json!({
        "name": name, "vpc": {"id": vpc["id"]}, "zone": {"name": zone},
        "ipv4_cidr_block": cidr, "resource_group": vpc["resource_group"],
    });
    give(call, "subnet", sent)
}
