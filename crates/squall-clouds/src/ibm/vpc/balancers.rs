//! Load balancers, which take one change at a time. Their types are declared in `balancers.toml`.
//!
//! A write to a balancer or to a part of it counts as a change of the balancer. It is `update_pending` in each view that
//! has not yet seen the last change, so a lag decides how long that lasts, and for which calls.

use serde_json::{Value, json};

use super::networks::default_of;
use super::{SERVICE, children, declared, invalid, lookup, noun_of, reference, region, search};
use crate::ibm::declared::create_part;
use crate::table::{Type, Verb};
use crate::{Answer, Call, Catalog, Error, View, fields};

pub(super) const BALANCER: &str = "load_balancer";
pub(super) const TARGET: &str = "security_group_target";

const OWNER: &str = "squall_balancer";
const CHANGES: &str = "squall_changes";
const CONFLICT: &str = "load_balancer_update_conflict";
const SUBNET_IN_USE: &str = "subnet_in_use_network_interface_exists";

/// Adds the balancer's delete, and the errors that a stale view of a balancer gives, to the declared types.
pub(super) fn extend(catalog: Catalog) -> Catalog {
    let delete = SERVICE.op(
        "DeleteLoadBalancer",
        &["DELETE /load_balancers/{id}"],
        delete,
    );
    let mut catalog = catalog.operations([delete.behind_stubs()]);
    let is_write = |name: &&str| {
        let is_read = name.contains(".Get") || name.contains(".List");
        let is_about_one = name.contains("LoadBalancer") || name.contains("SecurityGroupTarget");
        is_about_one && !is_read && !name.ends_with("CreateLoadBalancer")
    };
    let names = catalog.operations.iter().map(|it| it.name.as_str());
    let writes = Vec::from_iter(names.filter(is_write));
    let kind = &declared(BALANCER).kind;
    for object in catalog.objects.iter_mut().filter(|it| it.kind == *kind) {
        let held = object
            .clone()
            .symptom("ibm.vpc.DeleteSubnet.reference", SUBNET_IN_USE);
        *object = writes.iter().fold(held, |object, write| {
            let view = format!("{write}.reference");
            let words = "cannot be updated because its status is";
            object.symptom(&view, CONFLICT).symptom(&view, words)
        });
    }
    catalog
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (_, balancer) = declared(BALANCER).find_to_change(call)?;
    check_idle(call, &balancer["id"])?;
    declared(BALANCER).answer(call, Verb::Delete)
}

fn key(call: &Call<'_>, ids: &[&Value]) -> Result<String, Error> {
    let ids = ids.iter().map(|id| format!("/{}", fields::as_text(id)));
    Ok(region(call)? + &String::from_iter(ids))
}

/// Refuses a change to a balancer that is not `active` in the `reference` view, and returns it as it really is.
fn check_idle(call: &mut Call<'_>, id: &Value) -> Result<Value, Error> {
    let (of, name) = (declared(BALANCER), fields::as_text(id));
    let balancer = lookup(call, None, BALANCER, id).ok_or_else(|| of.missing(&of.kind, &name))?;
    let status = match lookup(call, Some(View::Reference), BALANCER, id) {
        Some(seen) => fields::text(&of.show(call, seen)?, "provisioning_status").to_uppercase(),
        None => "UPDATE_PENDING".to_owned(),
    };
    if status == "ACTIVE" {
        return Ok(balancer);
    }
    let message = format!(
        "The load balancer with ID '{name}' cannot be updated because its status is '{status}'."
    );
    Err(Error::new(409, CONFLICT, message))
}

fn count_change(balancer: &mut Value) {
    balancer[CHANGES] = (balancer[CHANGES].as_u64().unwrap_or(0) + 1).into();
}

/// Makes the write of a part a change of its balancer.
pub(super) fn change_owner(call: &mut Call<'_>, part: &Value) -> Result<(), Error> {
    let mut balancer = check_idle(call, &part[OWNER])?;
    count_change(&mut balancer);
    let key = key(call, &[&balancer["id"]])?;
    call.put(declared(BALANCER).stored(), &key, &balancer);
    Ok(())
}

pub(super) fn is_part(of: &Type) -> bool {
    of.noun() != BALANCER && of.row.sets.contains_key(OWNER)
}

fn refuse_inline(call: &mut Call<'_>, object: &Value, lists: &[&str]) -> Result<(), Error> {
    match lists
        .iter()
        .find(|it| !fields::items(object, it).is_empty())
    {
        Some(list) => Err(call.unserved(format!("it does not make the `{list}` of a request"))),
        None => Ok(()),
    }
}

pub(super) fn complete(
    call: &mut Call<'_>,
    old: Option<&Value>,
    balancer: &mut Value,
) -> Result<(), Error> {
    refuse_inline(call, balancer, &["listeners", "pools"])?;
    let mut vpcs = Vec::from_iter(old.map(|it| it["squall_vpc"].clone()));
    for (list, noun) in [("subnets", "subnet"), ("security_groups", "security_group")] {
        let is_read = old.is_none() || noun == "subnet";
        for named in fields::items(balancer, list).iter().filter(|_| is_read) {
            let found = lookup(call, None, noun, &named["id"]);
            let found =
                found.ok_or_else(|| invalid(format!("Each of the {list} must have an id.")))?;
            vpcs.push(found["vpc"]["id"].clone());
        }
    }
    vpcs.dedup();
    if vpcs.len() != 1 || fields::items(balancer, "subnets").is_empty() {
        return Err(invalid(
            "A load balancer needs subnets, and they and its security groups must be in one VPC.",
        ));
    }
    balancer["squall_vpc"] = vpcs.remove(0);
    if old.is_some() {
        check_idle(call, &balancer["id"])?;
        count_change(balancer);
        return Ok(());
    }
    let is_application = balancer["profile"]["name"] == "dynamic";
    let family = if is_application {
        "application"
    } else {
        "network"
    };
    fields::set(balancer, "profile.family", family.into());
    balancer["udp_supported"] = (!is_application).into();
    let public = match balancer["is_public"] == true {
        true => json!([{"address": "{public_address}"}]),
        false => json!([]),
    };
    balancer["public_ips"] = declared(BALANCER).expand(call, &public, balancer, &Value::Null);
    Ok(())
}

/// A listener has one port or a range of them, and the objects that a part names are of its own balancer.
pub(super) fn complete_part(
    call: &mut Call<'_>,
    of: &Type,
    old: Option<&Value>,
    part: &mut Value,
) -> Result<(), Error> {
    refuse_inline(call, part, &["members", "policies"])?;
    if !fields::at(part, "target.id").is_null() {
        return Err(call.unserved("it has no server that `target.id` could name"));
    }
    for link in &of.row.references {
        let named = lookup(
            call,
            None,
            noun_of(&link.kind),
            fields::at(part, &link.field),
        );
        if named.is_some_and(|it| it[OWNER] != part[OWNER]) {
            return Err(invalid(format!(
                "The {} is of another load balancer.",
                link.field
            )));
        }
    }
    if of.noun() != "load_balancer_listener" {
        return Ok(());
    }
    if part["port"] != old.unwrap_or(&Value::Null)["port"] {
        part["port_min"] = part["port"].clone();
        part["port_max"] = part["port"].clone();
    }
    part["port"] = part["port_min"].clone();
    match ["port_min", "port_max"].map(|it| part[it].as_u64()) {
        [Some(min @ 1..), Some(max @ ..=65535)] if min <= max => Ok(()),
        _ => Err(invalid(
            "A listener needs a port, or a range of them, from 1 to 65535.",
        )),
    }
}

/// Attaches a new balancer's security groups, or else its VPC's default one.
pub(super) fn attach_groups(call: &mut Call<'_>, balancer: &Value) -> Result<(), Error> {
    let (id, mut groups) = (
        &balancer["id"],
        fields::items(balancer, "security_groups").to_vec(),
    );
    if groups.is_empty() {
        groups.extend(default_of(call, "security_group", &balancer["squall_vpc"]));
    }
    for group in groups {
        let target = json!({"id": id, "squall_parent": group["id"], OWNER: id});
        let key = key(call, &[&group["id"], id])?;
        call.put_implicit(declared(TARGET).stored(), &key, &target);
    }
    Ok(())
}

/// Leaves a balancer with one reserved IP in each of these subnets, and none in any other.
pub(super) fn hold_addresses(
    call: &mut Call<'_>,
    id: &Value,
    subnets: &[Value],
) -> Result<(), Error> {
    let (of, held) = (
        declared("reserved_ip"),
        parts(call, None, "reserved_ip", id),
    );
    let is_in = |address: &Value, subnet: &Value| address["squall_parent"] == subnet["id"];
    call.delete_all(of.stored(), "", |it| {
        it[OWNER] == *id && !subnets.iter().any(|subnet| is_in(it, subnet))
    });
    for subnet in subnets
        .iter()
        .filter(|subnet| !held.iter().any(|it| is_in(it, subnet)))
    {
        call.params["subnet_id"] = subnet["id"].clone();
        create_part(
            call,
            of,
            json!({"auto_delete": true, "owner": "provider", OWNER: id}),
        )?;
    }
    Ok(())
}

/// Deletes what goes with a balancer and is not its child.
pub(super) fn release(call: &mut Call<'_>, id: &Value) -> Result<(), Error> {
    call.delete_all(declared(TARGET).stored(), "", |it| it[OWNER] == *id);
    hold_addresses(call, id, &[])
}

/// A subnet is held by a balancer that is in it, or that the `reference` view still shows there.
pub(super) fn check_subnet_free(call: &mut Call<'_>, id: &Value) -> Result<(), Error> {
    let is_in_it = |it: &Value| {
        fields::items(it, "subnets")
            .iter()
            .any(|subnet| subnet["id"] == *id)
    };
    let mut views = [None, Some(View::Reference)].into_iter();
    if views.all(|view| search(call, view, BALANCER, is_in_it).is_empty()) {
        return Ok(());
    }
    let message = "Cannot delete the subnet while it is in use by a network interface.";
    Err(Error::new(409, SUBNET_IN_USE, message))
}

fn parts(call: &mut Call<'_>, view: Option<View>, noun: &str, id: &Value) -> Vec<Value> {
    search(call, view, noun, |it| it[OWNER] == *id)
}

pub(super) fn show(call: &mut Call<'_>, balancer: &mut Value) {
    let id = balancer["id"].clone();
    match lookup(call, None, BALANCER, &id) {
        None => balancer["provisioning_status"] = "delete_pending".into(),
        Some(newest) if newest[CHANGES] != balancer[CHANGES] => {
            balancer["provisioning_status"] = "update_pending".into();
        }
        Some(_) => {}
    }
    let lists = [
        ("listeners", "load_balancer_listener"),
        ("pools", "load_balancer_pool"),
        ("private_ips", "reserved_ip"),
    ];
    for (list, noun) in lists {
        balancer[list] = parts(call, None, noun, &id).iter().map(reference).collect();
    }
    let targets = parts(call, None, TARGET, &id).into_iter();
    let groups =
        targets.filter_map(|it| lookup(call, None, "security_group", &it["squall_parent"]));
    balancer["security_groups"] = groups.map(|it| reference(&it)).collect();
}

pub(super) fn show_pool(call: &mut Call<'_>, pool: &mut Value) {
    let members = children(
        call,
        Some(View::List),
        "load_balancer_pool_member",
        &pool["id"],
    );
    pool["members"] = members.iter().map(reference).collect();
}

/// A target is shown as a reference to its balancer.
pub(super) fn show_target(call: &mut Call<'_>, target: &mut Value) {
    if let Some(balancer) = lookup(call, None, BALANCER, &target["id"]) {
        fields::merge(target, &reference(&balancer));
    }
}
