//! Resource groups. The account starts with one, `Default`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ACCOUNT, Service, crn, last_id, timestamp};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View, non_empty};

pub(super) const CONTROLLER: Service = Service("resource", &["*resource-controller.cloud.ibm.com"]);

const GROUP: Kind<Group> = Kind::new("ibm.resource.group");

/// The groups that have been deleted, which a list can ask for.
const DELETED: Kind<Group> = Kind::new("ibm.resource.group.deleted");

pub(super) const DEFAULT_ID: &str = "defa0175c0a11defa0175c0a11defa01";

/// When the account, and its default group, were made.
const ACCOUNT_OPENED: &str = "2020-01-01T00:00:00Z";

/// The id of the quota that every group has.
const QUOTA: &str = "a3d7b8d01e261c24677937c29ab33f3c";

#[derive(Serialize, Deserialize)]
pub(super) struct Group {
    pub id: String,
    pub name: String,
    created_at: String,
    updated_at: String,
}

#[derive(Deserialize)]
struct CreateGroup {
    #[serde(deserialize_with = "non_empty")]
    name: String,
    /// Only a `given` group has one.
    #[serde(default)]
    id: String,
}

/// IBM's Go clients send `""` for a text that is not set, so here and below that means none.
#[derive(Deserialize)]
struct ListGroups {
    #[serde(default)]
    name: String,
    #[serde(default, rename = "default")]
    only_default: bool,
    /// A month, as `2023-10`, by the end of which a group was made.
    #[serde(default)]
    date: String,
    #[serde(default)]
    include_deleted: bool,
}

#[derive(Deserialize)]
struct UpdateGroup {
    #[serde(default)]
    name: String,
}

/// The path of every call about one group.
#[derive(Deserialize)]
struct GroupId {
    #[serde(deserialize_with = "non_empty")]
    id: String,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            CONTROLLER.op("CreateGroup", &["POST /v2/resource_groups"], create),
            CONTROLLER.op("GetGroup", &["GET /v2/resource_groups/{id}"], get),
            CONTROLLER.op("ListGroups", &["GET /v2/resource_groups"], list),
            CONTROLLER.op("UpdateGroup", &["PATCH /v2/resource_groups/{id}"], update),
            CONTROLLER.op("DeleteGroup", &["DELETE /v2/resource_groups/{id}"], delete),
        ])
        .objects([Object::new(GROUP)
            .given(&[("name", "name"), ("id", "id")], create)
            .symptom(
                "ibm.resource.GetGroup.get",
                "Resource group * was not found",
            )
            .symptom(
                "ibm.resource.ListGroups.list",
                "Given resource Group : * doesn't exist",
            )])
        .resources([Resource::new(
            "ibm_resource_group",
            GROUP,
            |it| match last_id(it) {
                id if id == DEFAULT_ID => Vec::new(),
                id => vec![Claim::owns(GROUP, id)],
            },
        )])
        .data_sources(["ibm_resource_group", "ibm_resource_groups"])
}

impl Default for Group {
    fn default() -> Self {
        Self {
            id: DEFAULT_ID.into(),
            name: "Default".into(),
            created_at: ACCOUNT_OPENED.into(),
            updated_at: ACCOUNT_OPENED.into(),
        }
    }
}

impl Group {
    /// The group with this id or name, or the default one. An id that is not known is taken on trust, since
    /// configurations hold the ids of real groups.
    pub(super) fn named(call: &mut Call<'_>, group: Option<String>) -> Self {
        let Some(group) = group.filter(|group| ![DEFAULT_ID, "Default"].contains(&group.as_str()))
        else {
            return Self::default();
        };
        let known = call
            .search(None, GROUP, "", |it| it.id == group || it.name == group)
            .pop();
        known.map_or_else(
            || Self {
                id: group.clone(),
                name: group,
                ..Self::default()
            },
            |(_, known)| known,
        )
    }

    /// As [`named`](Self::named), but a group that this run made is refused while the `reference` view lacks it.
    pub(super) fn referenced(call: &mut Call<'_>, id: &str) -> Result<Self, Error> {
        if call.ever_existed(GROUP, id) {
            let unseen = || {
                Error::new(
                    400,
                    "resource_group_not_found",
                    format!("Resource group {id} was not found."),
                )
            };
            return call.reference(GROUP, id).ok_or_else(unseen);
        }
        Ok(Self::named(
            call,
            Some(id.to_owned()).filter(|it| !it.is_empty()),
        ))
    }

    pub(super) fn crn(&self) -> String {
        crn(
            "resource-controller",
            "",
            &format!(":resource-group:{}", self.id),
        )
    }

    fn show(&self) -> Value {
        json!({
            "id": self.id, "name": self.name, "account_id": ACCOUNT, "state": "ACTIVE", "default": self.id == DEFAULT_ID,
            "crn": self.crn(), "created_at": self.created_at, "updated_at": self.updated_at, "resource_linkages": [],
            "quota_id": QUOTA, "quota_url": format!("/v2/quota_definitions/{QUOTA}"),
        })
    }

    fn save(&self, call: &mut Call<'_>) -> Result<(), Error> {
        let others = call.search(None, GROUP, "", |it| {
            it.name == self.name && it.id != self.id
        });
        if !others.is_empty() || self.name == Self::default().name {
            let message = format!(
                "A resource group with the name {} already exists.",
                self.name
            );
            return Err(Error::new(409, "RC-ResourceGroupConflict", message));
        }
        call.put(GROUP, &self.id, self);
        Ok(())
    }
}

fn find(call: &mut Call<'_>, view: Option<View>) -> Result<Group, Error> {
    let GroupId { id } = call.input()?;
    match (id, view) {
        (id, Some(_)) if id == DEFAULT_ID => Ok(Group::default()),
        (id, None) if id == DEFAULT_ID => Err(Error::new(
            400,
            "RC-BadRequest",
            "The default group cannot be changed.",
        )),
        (id, _) => call.read(view, GROUP, &id).ok_or_else(|| {
            Error::new(
                404,
                "RC-NotFound",
                format!("Resource group {id} was not found."),
            )
        }),
    }
}

fn create(call: &mut Call<'_>) -> Answer {
    let CreateGroup { name, id } = call.input()?;
    let id = if id.is_empty() { call.hex(32) } else { id };
    let group = Group {
        id,
        name,
        created_at: timestamp(call),
        updated_at: timestamp(call),
    };
    group.save(call)?;
    Ok(Reply::new(201, group.show()))
}

fn get(call: &mut Call<'_>) -> Answer {
    Ok(Reply::ok(find(call, Some(View::Get))?.show()))
}

fn list(call: &mut Call<'_>) -> Answer {
    let request: ListGroups = call.input()?;
    let wanted = |group: &Group| {
        let was_there = request.date.is_empty() || group.created_at[..7] <= *request.date;
        was_there && (request.name.is_empty() || group.name == request.name)
    };
    let mut groups = Vec::from_iter(Some(Group::default()).filter(wanted));
    if !request.only_default {
        let found = call.search(Some(View::List), GROUP, "", wanted);
        groups.extend(found.into_iter().map(|(_, group)| group));
    }
    let mut shown: Vec<_> = groups.iter().map(Group::show).collect();
    if request.include_deleted && !request.only_default {
        for (_, group) in call.search(None, DELETED, "", wanted) {
            let mut group = group.show();
            group["state"] = "DELETED".into();
            shown.push(group);
        }
    }
    Ok(Reply::ok(json!({"resources": shown})))
}

fn update(call: &mut Call<'_>) -> Answer {
    let mut group = find(call, None)?;
    let UpdateGroup { name } = call.input()?;
    if !name.is_empty() {
        group.name = name;
    }
    group.updated_at = timestamp(call);
    group.save(call)?;
    Ok(Reply::ok(group.show()))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let group = find(call, None)?;
    call.delete(GROUP, &group.id);
    call.put_implicit(DELETED, &group.id, &group);
    Ok(Reply::empty(204))
}
