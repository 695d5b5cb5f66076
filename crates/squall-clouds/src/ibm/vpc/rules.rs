//! The rules of security groups and network ACLs, which have an order.

use serde_json::{Value, json};

use super::{children, declared, invalid, reference};
use crate::ibm::declared::create_part;
use crate::table::Type;
use crate::{Call, Error, fields};

/// A rule comes before those of its siblings that have a greater number here.
const POSITION: &str = "squall_position";

/// To a client that asks for an older version of the API, a rule for several protocols has the protocol `all`.
const PROTOCOLS_NAMED_SINCE: &str = "2025-12-09";

fn position(rule: &Value) -> f64 {
    rule[POSITION].as_f64().unwrap_or_default()
}

pub(super) fn put_in_order(objects: &mut [Value]) {
    objects.sort_by(|one, other| position(one).total_cmp(&position(other)));
}

/// Puts a rule just before the sibling with this id, or with null after them all.
fn place(call: &mut Call<'_>, noun: &str, rule: &mut Value, before: &Value) -> Result<(), Error> {
    let mut siblings = children(call, None, noun, &rule["squall_parent"]);
    siblings.retain(|it| it["id"] != rule["id"]);
    let index = match siblings.iter().position(|it| it["id"] == *before) {
        Some(index) => index,
        None if before.is_null() => siblings.len(),
        None => {
            return Err(invalid(format!(
                "There is no other rule {before} to come before."
            )));
        }
    };
    let previous = siblings[..index].last().map_or(0.0, position);
    let next = siblings.get(index).map_or(previous + 2.0, position);
    rule[POSITION] = previous.midpoint(next).into();
    Ok(())
}

/// A rule for TCP or UDP covers every port unless it says otherwise. `ranges` start the names of its fields for ports.
fn complete_protocol(rule: &mut Value, ranges: &[&str]) -> Result<(), Error> {
    if rule["protocol"] == "all" {
        rule["protocol"] = "icmp_tcp_udp".into();
    }
    if rule["protocol"] != "tcp" && rule["protocol"] != "udp" {
        return Ok(());
    }
    for range in ranges {
        let (min, max) = (format!("{range}_min"), format!("{range}_max"));
        let (first, last) = (
            rule[&min].as_i64().unwrap_or(1),
            rule[&max].as_i64().unwrap_or(65535),
        );
        if first < 1 || first > last || last > 65535 {
            return Err(invalid(format!(
                "{min} and {max} must be in order, from 1 to 65535."
            )));
        }
        (rule[min], rule[max]) = (first.into(), last.into());
    }
    Ok(())
}

pub(super) fn complete_group_rule(
    call: &mut Call<'_>,
    old: Option<&Value>,
    rule: &mut Value,
) -> Result<(), Error> {
    for side in ["local", "remote"] {
        // Each is an address, a range or a group, so a change replaces it whole.
        if old.is_some() && call.body[side].is_object() {
            rule[side] = call.body[side].clone();
        }
        if rule[side].as_object().is_none_or(|it| it.is_empty()) {
            rule[side] = json!({"cidr_block": "0.0.0.0/0"});
        }
    }
    if old.is_none() {
        place(call, "security_group_rule", rule, &Value::Null)?;
    }
    complete_protocol(rule, &["port"])
}

pub(super) fn complete_acl_rule(
    call: &mut Call<'_>,
    old: Option<&Value>,
    rule: &mut Value,
) -> Result<(), Error> {
    let before = fields::take(rule, "before").unwrap_or_default();
    if old.is_none() || call.body.get("before").is_some() {
        place(call, "network_acl_rule", rule, &before["id"])?;
    }
    complete_protocol(rule, &["source_port", "destination_port"])
}

pub(super) fn show(call: &mut Call<'_>, of: &Type, rule: &mut Value) {
    let is_old_client = call.params["version"]
        .as_str()
        .is_some_and(|it| it < PROTOCOLS_NAMED_SINCE);
    if is_old_client && (rule["protocol"] == "icmp_tcp_udp" || rule["protocol"] == "any") {
        rule["protocol"] = "all".into();
    }
    if of.noun() == "network_acl_rule" {
        let siblings = children(call, None, of.noun(), &rule["squall_parent"]);
        if let Some(next) = siblings.iter().find(|it| position(it) > position(rule)) {
            rule["before"] = reference(next);
        }
    }
}

/// Creates the rules or routes that the request for a new object lists in `field`.
pub(super) fn add_inline(
    call: &mut Call<'_>,
    of: &Type,
    parent: &Value,
    field: &str,
    noun: &str,
) -> Result<(), Error> {
    for sent in fields::items(parent, field) {
        if !sent.is_object() {
            return Err(invalid(format!("Each of the {field} must be an object.")));
        }
        call.params[format!("{}_id", of.noun())] = parent["id"].clone();
        create_part(call, declared(noun), sent.clone())?;
    }
    Ok(())
}
