//! Resource keys: the credentials of a service instance. One that is deleted can still be read, in the state `removed`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::groups::CONTROLLER;
use super::instances::{self, is_removed};
use super::plain::cloudant;
use super::{ACCOUNT, behind_stubs, crn, iam, required, timestamp};
use crate::{
    Answer, Call, Catalog, Claim, Error, Kind, Object, Problem, Reply, Resource, View, fields,
    non_empty,
};

/// Under its GUID.
pub(super) const KEY: Kind = Kind::new("ibm.resource.key");

#[derive(Deserialize)]
struct CreateKey {
    #[serde(deserialize_with = "non_empty")]
    name: String,
    source: String,
    role: Option<String>,
    #[serde(default)]
    parameters: Value,
}

pub(super) fn catalog() -> Catalog {
    let claims = |it: &Value| vec![Claim::owns(KEY, guid(fields::text(it, "id")))];
    let catalog = Catalog::default()
        .operations([
            CONTROLLER.op("CreateKey", &["POST /v2/resource_keys"], create),
            CONTROLLER.op("GetKey", &["GET /v2/resource_keys/{*id}"], |call| {
                find(call, Some(View::Get)).map(Reply::ok)
            }),
            CONTROLLER.op("ListKeys", &["GET /v2/resource_keys"], |call| {
                instances::page(instances::search(call, KEY)?)
            }),
            CONTROLLER.op("DeleteKey", &["DELETE /v2/resource_keys/{*id}"], delete),
        ])
        .objects([Object::new(KEY)
            .given(&["name", "source", "role"].map(|it| (it, it)), create)
            .gone_when(is_removed)
            .symptom(
                "ibm.resource.GetKey.get",
                "The resource key cannot be found",
            )])
        .resources([Resource::new("ibm_resource_key", KEY, claims)])
        .data_sources(["ibm_resource_key"]);
    behind_stubs(catalog)
}

fn guid(id: &str) -> &str {
    id.rsplit(':').next().unwrap_or(id)
}

/// The keys of an instance that are not removed.
pub(super) fn of_instance(call: &mut Call<'_>, instance: &Value) -> Vec<Value> {
    let found = call.scan(None, KEY, "", |it| {
        it["source_crn"] == instance["crn"] && !is_removed(it)
    });
    found.into_iter().map(|(_, key)| key).collect()
}

/// What IAM adds to every key, and what Object Storage and Cloudant add to their own.
/// Other services' fields are not known here.
fn credentials(call: &mut Call<'_>, request: &CreateKey, instance: &Value) -> Result<Value, Error> {
    let mut credentials = json!({});
    let role = request.role.as_deref().unwrap_or("Writer");
    if role != "NONE" {
        let role = iam::role_crn(call, role)
            .ok_or_else(|| call.error(Problem::Malformed(format!("there is no role {role}"))))?;
        credentials = json!({
            "apikey": format!("squall-{}", call.hex(37)), "iam_apikey_id": format!("ApiKey-{}", call.uuid()),
            "iam_apikey_name": request.name, "iam_apikey_description": format!("Auto-generated for key {}", request.name),
            "iam_role_crn": role,
            "iam_serviceid_crn": crn("iam-identity", "", &format!(":serviceid:ServiceId-{}", call.uuid())),
        });
    }
    if instance["resource_id"] == "cloud-object-storage" {
        credentials["endpoints"] =
            "https://control.cloud-object-storage.cloud.ibm.com/v2/endpoints".into();
        credentials["resource_instance_id"] = instance["crn"].clone();
        if request.parameters["HMAC"] == true {
            credentials["cos_hmac_keys"] =
                json!({"access_key_id": call.hex(32), "secret_access_key": call.hex(48)});
        }
    }
    if instance["resource_id"] == "cloudantnosqldb" {
        fields::merge(&mut credentials, &cloudant::credentials(instance));
    }
    Ok(credentials)
}

/// Names need not be unique, so a create that is sent twice makes two.
fn create(call: &mut Call<'_>) -> Answer {
    let request: CreateKey = call.input()?;
    let (instance, guid, now) = (
        instances::referenced(call, &request.source)?,
        call.uuid(),
        timestamp(call),
    );
    let id = format!(
        "{}:resource-key:{guid}",
        fields::text(&instance, "crn").trim_end_matches(':')
    );
    let key = json!({
        "id": id, "crn": id, "guid": guid, "url": format!("/v2/resource_keys/{guid}"), "name": request.name,
        "state": "active", "account_id": ACCOUNT, "source_crn": instance["crn"], "resource_instance_url": instance["url"],
        "resource_group_id": instance["resource_group_id"], "resource_id": instance["resource_id"],
        "iam_compatible": true, "onetime_credentials": false, "credentials": credentials(call, &request, &instance)?,
        "created_at": now, "updated_at": now, "created_by": call.caller["id"], "updated_by": "", "deleted_by": "",
    });
    call.put(KEY, &guid, &key);
    Ok(Reply::new(201, key))
}

fn find(call: &mut Call<'_>, view: Option<View>) -> Result<Value, Error> {
    let id = required(call, "id")?;
    let missing = || {
        Error::new(
            404,
            "RC-NotFound",
            format!("The resource key cannot be found: {id}"),
        )
    };
    call.read(view, KEY, guid(&id)).ok_or_else(missing)
}

fn delete(call: &mut Call<'_>) -> Answer {
    find(call, Some(View::Get))?;
    let key = find(call, None)?;
    if is_removed(&key) {
        return Err(Error::new(
            410,
            "RC-Gone",
            "The resource key has been removed.",
        ));
    }
    instances::remove(call, KEY, key);
    Ok(Reply::empty(204))
}
