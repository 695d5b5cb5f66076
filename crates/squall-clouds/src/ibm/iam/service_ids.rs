//! Service IDs, under `/v1` and under the path from before it, which nests the same fields.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{IAM, members};
use crate::ibm::declared::check_version;
use crate::ibm::{ACCOUNT, crn, filter, last_id, optional, required, timestamp};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View};

pub(super) const SERVICE_ID: Kind<ServiceId> = Kind::new("ibm.iam.service_id");

#[derive(Serialize, Deserialize)]
pub(super) struct ServiceId {
    pub id: String,
    name: String,
    description: String,
    version: u64,
    created_at: String,
    modified_at: String,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            IAM.op(
                "CreateServiceId",
                &["POST /v1/serviceids", "POST /serviceids"],
                create,
            ),
            IAM.op(
                "GetServiceId",
                &["GET /v1/serviceids/{id}", "GET /serviceids/{id}"],
                get,
            ),
            IAM.op(
                "ListServiceIds",
                &["GET /v1/serviceids", "GET /serviceids"],
                list,
            ),
            IAM.op(
                "UpdateServiceId",
                &["PUT /v1/serviceids/{id}", "PUT /serviceids/{id}"],
                update,
            ),
            IAM.op(
                "DeleteServiceId",
                &["DELETE /v1/serviceids/{id}", "DELETE /serviceids/{id}"],
                delete,
            ),
        ])
        .objects([Object::new(SERVICE_ID)
            .given(&[("name", "name"), ("description", "description")], create)
            .symptom("ibm.iam.GetServiceId.get", "Service ID * not found")
            .symptom(
                "ibm.iam.ListServiceIds.list",
                "No serviceID found with name",
            )])
        .resources([Resource::new("ibm_iam_service_id", SERVICE_ID, |it| {
            vec![Claim::owns(SERVICE_ID, last_id(it))]
        })])
        .data_sources(["ibm_iam_service_id"])
}

fn is_legacy(call: &Call<'_>) -> bool {
    call.request.path.starts_with("/serviceids")
}

impl ServiceId {
    pub(super) fn iam_id(&self) -> String {
        format!("iam-{}", self.id)
    }

    fn etag(&self) -> String {
        format!("{}-squall", self.version)
    }

    fn show(&self, call: &Call<'_>) -> Value {
        let Self {
            id,
            name,
            description,
            ..
        } = self;
        let (iam_id, etag, name_in_cloud) = (
            self.iam_id(),
            self.etag(),
            crn("iam-identity", "", &format!(":serviceid:{id}")),
        );
        if is_legacy(call) {
            return json!({
                "metadata": {"uuid": id, "iam_id": iam_id, "crn": name_in_cloud, "version": etag},
                "entity": {"name": name, "description": description, "boundTo": crn("", "", "::")},
            });
        }
        json!({
            "id": id, "iam_id": iam_id, "crn": name_in_cloud, "entity_tag": etag, "locked": false,
            "account_id": ACCOUNT, "name": name, "description": description,
            "created_at": self.created_at, "modified_at": self.modified_at,
        })
    }

    fn reply(&self, call: &Call<'_>, status: u16) -> Answer {
        Ok(Reply::new(status, self.show(call)).with_header("etag", self.etag()))
    }
}

fn find(call: &mut Call<'_>, view: Option<View>) -> Result<ServiceId, Error> {
    let id = required(call, "id")?;
    call.read(view, SERVICE_ID, &id)
        .ok_or_else(|| Error::new(404, "BXNIM0102E", format!("Service ID {id} not found.")))
}

/// Names need not be unique, so a create that is sent twice makes two.
pub(super) fn add(call: &mut Call<'_>, name: String, description: String) -> ServiceId {
    let added = ServiceId {
        id: format!("ServiceId-{}", call.uuid()),
        name,
        description,
        version: 1,
        created_at: timestamp(call),
        modified_at: timestamp(call),
    };
    call.put(SERVICE_ID, &added.id, &added);
    added
}

fn create(call: &mut Call<'_>) -> Answer {
    let (name, description) = (required(call, "name")?, optional(call, "description")?);
    add(call, name, description.unwrap_or_default()).reply(call, 201)
}

fn get(call: &mut Call<'_>) -> Answer {
    find(call, Some(View::Get))?.reply(call, 200)
}

fn list(call: &mut Call<'_>) -> Answer {
    let wanted = filter(call, &[("name", "/name")])?;
    let found = call.scan(Some(View::List), SERVICE_ID, "", wanted);
    let shown: Vec<_> = found.iter().map(|(_, it)| it.show(call)).collect();
    Ok(Reply::ok(if is_legacy(call) {
        json!({"items": shown})
    } else {
        json!({"serviceids": shown})
    }))
}

fn update(call: &mut Call<'_>) -> Answer {
    let mut changed = find(call, None)?;
    check_version(call, &changed.etag(), 409)?;
    changed.name = optional(call, "name")?.unwrap_or(changed.name);
    changed.description = call.maybe("description")?.unwrap_or(changed.description);
    changed.version += 1;
    changed.modified_at = timestamp(call);
    call.put(SERVICE_ID, &changed.id, &changed);
    changed.reply(call, 200)
}

fn delete(call: &mut Call<'_>) -> Answer {
    let deleted = find(call, None)?;
    call.delete(SERVICE_ID, &deleted.id);
    members::forget(call, &deleted.iam_id());
    Ok(Reply::empty(204))
}
