//! Groups.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::builtin::DOMAIN;
use super::declared::ADMINISTRATIVE_UNIT;
use super::directory::{self, build, load, read, search, visible};
use super::links::{self, MEMBERS, OWNERS, ROLE_MEMBERS, Relation, UNIT_MEMBERS};
use super::properties::{invalid, patch, taken};
use super::{NOT_FOUND, VANISHED, from_scenario, guid, items, operation, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

pub(super) const GROUP: Kind = Kind::new("azure.graph.group");

pub(super) fn catalog() -> Catalog {
    let fields = [
        ("display_name", "displayName"),
        ("object_id", "id"),
        ("mail_nickname", "mailNickname"),
        ("mail_enabled", "mailEnabled"),
        ("security_enabled", "securityEnabled"),
        ("members", "members@odata.bind"),
        ("owners", "owners@odata.bind"),
    ];
    let object = Object::new(GROUP)
        .given(&fields, create)
        .symptom(
            "azure.graph.GetGroup",
            "Waiting for update of `display_name` for group",
        )
        .symptom("azure.graph", NOT_FOUND)
        .symptom("azure.graph.GetGroup", VANISHED);
    Catalog::default().objects([object]).operations([
        operation("CreateGroup", "POST /groups", create),
        operation(
            "CreateGroupInAdministrativeUnit",
            "POST /directory/administrativeUnits/{unit}/members",
            create_in_unit,
        ),
        operation("GetGroup", "GET /groups/{id}", |call| {
            directory::get(call, GROUP)
        }),
        operation("ListGroups", "GET /groups", |call| {
            directory::list(call, GROUP)
        }),
        operation("UpdateGroup", "PATCH /groups/{id}", update),
        operation("DeleteGroup", "DELETE /groups/{id}", |call| {
            directory::delete(call, GROUP)
        }),
        operation(
            "ListGroupTransitiveMembers",
            "GET /groups/{id}/transitiveMembers",
            list_transitive_members,
        ),
        operation(
            "ListGroupMemberships",
            "GET /groups/{id}/memberOf",
            |call| list_memberships(call, &[MEMBERS, UNIT_MEMBERS, ROLE_MEMBERS]),
        ),
        operation(
            "ListGroupAdministrativeUnits",
            "GET /groups/{id}/memberOf/microsoft.graph.administrativeUnit",
            |call| list_memberships(call, &[UNIT_MEMBERS]),
        ),
    ])
}

fn blank() -> Value {
    json!({
        "@odata.type": "#microsoft.graph.group", "displayName": "", "mailNickname": "",
        "mailEnabled": false, "securityEnabled": true, "groupTypes": [], "proxyAddresses": [],
        "resourceBehaviorOptions": [], "resourceProvisioningOptions": [], "creationOptions": [],
        "onPremisesProvisioningErrors": [], "serviceProvisioningErrors": [],
        "writebackConfiguration": {"isEnabled": null, "onPremisesGroupType": null},
    })
}

fn create(call: &mut Call<'_>) -> Answer {
    make(call).map(|group| Reply::new(201, group))
}

fn create_in_unit(call: &mut Call<'_>) -> Answer {
    let unit = guid(call, "unit")?;
    read(call, Some(View::Get), ADMINISTRATIVE_UNIT, &unit)?;
    read(call, None, ADMINISTRATIVE_UNIT, &unit)?;
    if !directory::is_one_of(&call.body, &["group", "Group"]) {
        return Err(invalid("@odata.type"));
    }
    let group = make(call)?;
    UNIT_MEMBERS.set(call, &unit, text(&group, "id"), true);
    Ok(Reply::new(201, group))
}

fn make(call: &mut Call<'_>) -> Result<Value, Error> {
    if from_scenario(call) {
        let nickname = call.hex(10);
        call.default_param("mailNickname", nickname);
    }
    let (id, mut group) = build(call, blank())?;
    group["renewedDateTime"] = group["createdDateTime"].clone();
    if is_unified(&group) {
        group["mail"] = format!("{}@{DOMAIN}", text(&group, "mailNickname")).into();
        group["visibility"] = group["visibility"].as_str().unwrap_or("Public").into();
    }
    save(call, &id, &group, true)?;
    Ok(group)
}

fn update(call: &mut Call<'_>) -> Answer {
    let (id, mut group) = load(call, GROUP)?;
    patch(call, &mut group, &blank())?;
    save(call, &id, &group, false)?;
    Ok(Reply::empty(204))
}

fn save(call: &mut Call<'_>, id: &str, group: &Value, new: bool) -> Result<(), Error> {
    let rival = |other: &Value| {
        other["id"] != id && is_unified(other) && other["mailNickname"] == group["mailNickname"]
    };
    if is_unified(group) && !search(call, None, GROUP, rival).is_empty() {
        return Err(taken("mailNickname"));
    }
    call.put(GROUP, id, group);
    OWNERS.bind(call, id, new)?;
    MEMBERS.bind(call, id, new)
}

/// Whether it is a Microsoft 365 group, which has a mailbox.
fn is_unified(group: &Value) -> bool {
    items(&group["groupTypes"]).contains(&json!("Unified"))
}

fn list_transitive_members(call: &mut Call<'_>) -> Answer {
    let (mut pending, mut found) = (vec![visible(call, GROUP)?], BTreeSet::new());
    while let Some(group) = pending.pop() {
        let members = call
            .list(MEMBERS.kind, &format!("{group}/"))
            .into_iter()
            .map(|link| link.id);
        pending.extend(members.filter(|member| found.insert(member.clone())));
    }
    links::page_of(call, found)
}

/// What the group is in, by these relations.
fn list_memberships(call: &mut Call<'_>, relations: &[Relation]) -> Answer {
    let id = visible(call, GROUP)?;
    let mut holders = Vec::new();
    for relation in relations {
        let links = call.scan(Some(View::List), relation.kind, "", |link| link["id"] == id);
        holders.extend(links.into_iter().map(|(_, link)| link.of));
    }
    links::page_of(call, holders)
}
