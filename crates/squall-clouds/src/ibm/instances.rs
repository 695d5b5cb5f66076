//! Service instances. One that is deleted can still be read, in the state `removed`.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::groups::{CONTROLLER, Group};
use super::{
    ACCOUNT, DEFAULT_REGION, catalog as plans, crn, declared, filter, kms, optional, plain,
    required, resource_keys, tags, timestamp,
};
use crate::{
    Answer, Call, Catalog, Claim, Error, Kind, Object, Problem, Reply, Resource, View, fields,
    non_empty,
};

/// Under its GUID.
pub(super) const INSTANCE: Kind = Kind::new("ibm.resource.instance");

/// How long a database takes to provision, in seconds. Other instances are ready at once.
const DATABASE_READY: i64 = 600;

#[derive(Deserialize)]
struct CreateInstance {
    #[serde(deserialize_with = "non_empty")]
    name: String,
    /// A location, or the CRN of a deployment in the catalog.
    target: String,
    resource_group: String,
    resource_plan_id: String,
    parameters: Option<Map<String, Value>>,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct UpdateInstance {
    name: Option<String>,
    resource_plan_id: Option<String>,
    parameters: Option<Map<String, Value>>,
}

pub(super) fn catalog() -> Catalog {
    let fields = [
        "name",
        "service",
        "plan",
        "location",
        "resource_group",
        "guid",
    ]
    .map(|field| (field, field));
    Catalog::default()
        .operations([
            CONTROLLER
                .op("CreateInstance", &["POST /v2/resource_instances"], create)
                .behind_stubs(),
            CONTROLLER.op("GetInstance", &["GET /v2/resource_instances/{*id}"], get),
            CONTROLLER.op(
                "ListInstances",
                &["GET /v2/resource_instances", "GET /v1/resource_instances"],
                list,
            ),
            CONTROLLER
                .op(
                    "UpdateInstance",
                    &["PATCH /v2/resource_instances/{*id}"],
                    update,
                )
                .behind_stubs(),
            CONTROLLER
                .op(
                    "DeleteInstance",
                    &["DELETE /v2/resource_instances/{*id}"],
                    delete,
                )
                .behind_stubs(),
        ])
        .objects([Object::new(INSTANCE)
            .given(&fields, give)
            .gone_when(is_removed)
            .symptom("ibm.resource.GetInstance.get", "Instance * was not found")])
        .resources(
            ["ibm_resource_instance", "ibm_db2", "ibm_pag_instance"]
                .map(|it| Resource::new(it, INSTANCE, claims)),
        )
        .data_sources(["ibm_resource_instance"])
}

pub(super) fn claims(attributes: &Value) -> Vec<Claim> {
    vec![Claim::owns(INSTANCE, guid(fields::text(attributes, "id")))]
}

/// The GUID of the instance that this GUID or CRN names.
pub(super) fn guid(id: &str) -> &str {
    id.split(':').nth(7).unwrap_or(id)
}

pub(super) fn is_removed(object: &Value) -> bool {
    object["state"] == "removed"
}

/// Marks an instance or a key as deleted.
pub(super) fn remove(call: &mut Call<'_>, kind: Kind<'_>, mut object: Value) {
    let deletion =
        json!({"state": "removed", "deleted_at": timestamp(call), "deleted_by": call.caller["id"]});
    fields::merge(&mut object, &deletion);
    call.put(kind, fields::text(&object, "guid"), &object);
    tags::forget(call, fields::text(&object, "crn"));
}

fn missing(id: &str) -> Error {
    Error::new(404, "RC-NotFound", format!("Instance {id} was not found."))
}

/// The instance that a request names, unless the `reference` view lacks it or it is removed.
pub(super) fn referenced(call: &mut Call<'_>, id: &str) -> Result<Value, Error> {
    call.reference(INSTANCE, guid(id))
        .filter(|it| !is_removed(it))
        .ok_or_else(|| missing(id))
}

fn new(
    call: &Call<'_>,
    name: &str,
    guid: &str,
    plan: &Value,
    location: &str,
    group: &Group,
) -> Value {
    let service = fields::text(plan, "parent_id");
    let id = crn(service, location, &format!("{guid}::"));
    let host = format!("{location}.{service}.cloud.ibm.com");
    let (now, url) = (timestamp(call), format!("/v2/resource_instances/{guid}"));
    json!({
        "id": id, "crn": id, "guid": guid, "name": name, "state": "active", "type": "service_instance", "url": url,
        "account_id": ACCOUNT, "region_id": location, "resource_group_id": group.id, "resource_group_crn": group.crn(),
        "resource_id": service, "resource_plan_id": plan["id"], "resource_keys_url": format!("{url}/resource_keys"),
        "plan_history": [{"resource_plan_id": plan["id"], "start_date": now}],
        "created_at": now, "updated_at": now, "created_by": call.caller["id"],
        "allow_cleanup": false, "locked": false, "onetime_credentials": false,
        "extensions": {"endpoints": {"public": format!("https://{host}"), "private": format!("https://private.{host}")}},
    })
}

fn show(call: &Call<'_>, mut instance: Value) -> Value {
    let ready_at = instance["squall_ready_at"].as_i64();
    let is_pending = !is_removed(&instance) && ready_at.is_some_and(|it| call.now.as_second() < it);
    if is_pending {
        instance["state"] = "provisioning".into();
    }
    instance["last_operation"] = json!({
        "type": if is_removed(&instance) { "delete" } else { "create" },
        "state": if is_pending { "in progress" } else { "succeeded" },
        "async": ready_at.is_some(), "description": "", "cancelable": false, "poll": is_pending,
    });
    if instance["resource_id"] == "cloudantnosqldb" {
        instance["extensions"] = plain::cloudant::extensions(&instance);
    }
    declared::public(instance)
}

fn give(call: &mut Call<'_>) -> Answer {
    let (name, service) = (required(call, "name")?, required(call, "service")?);
    let plan = optional(call, "plan")?.unwrap_or_else(|| "standard".into());
    let location = optional(call, "location")?.unwrap_or_else(|| DEFAULT_REGION.into());
    let guid = optional(call, "guid")?.unwrap_or_else(|| call.uuid());
    let group = Group::named(call, optional(call, "resource_group")?);
    let plan = plans::add(call, &service, &plan);
    let instance = new(call, &name, &guid, &plan, &location, &group);
    call.put(INSTANCE, &guid, &instance);
    Ok(Reply::ok(show(call, instance)))
}

fn find_plan(call: &mut Call<'_>, id: &str) -> Result<Value, Error> {
    plans::plan(call, id)
        .ok_or_else(|| call.error(Problem::Malformed(format!("there is no plan {id}"))))
}

/// Names need not be unique, so a create that is sent twice makes two.
fn create(call: &mut Call<'_>) -> Answer {
    let request: CreateInstance = call.input()?;
    if request.tags.is_some_and(|it| !it.is_empty()) {
        return Err(call.unserved("it does not honour `tags`"));
    }
    let plan = find_plan(call, &request.resource_plan_id)?;
    let location = request.target.rsplit("%3A").next().unwrap_or_default();
    if !plans::locations(&plan).contains(&location) {
        return Err(call.error(Problem::Malformed(format!(
            "the plan is not deployed in {location}"
        ))));
    }
    let (group, guid) = (
        Group::referenced(call, &request.resource_group)?,
        call.uuid(),
    );
    let mut instance = new(call, &request.name, &guid, &plan, location, &group);
    fields::merge(&mut instance, &json!({"parameters": request.parameters}));
    let service = fields::text(&plan, "parent_id");
    let is_database = service.starts_with("databases-for-") || service.starts_with("messages-for-");
    if is_database {
        instance["squall_ready_at"] = (call.now.as_second() + DATABASE_READY).into();
    }
    call.put(INSTANCE, &guid, &instance);
    Ok(Reply::new(
        if is_database { 202 } else { 201 },
        show(call, instance),
    ))
}

fn find(call: &mut Call<'_>, view: Option<View>) -> Result<Value, Error> {
    let id = required(call, "id")?;
    call.read(view, INSTANCE, guid(&id))
        .ok_or_else(|| missing(&id))
}

fn find_to_change(call: &mut Call<'_>) -> Result<Value, Error> {
    find(call, Some(View::Get))?;
    let instance = Some(find(call, None)?).filter(|it| !is_removed(it));
    instance.ok_or_else(|| Error::new(410, "RC-Gone", "The instance has been removed."))
}

fn get(call: &mut Call<'_>) -> Answer {
    let instance = find(call, Some(View::Get))?;
    Ok(Reply::ok(show(call, instance)))
}

/// The instances or keys that pass the call's filters. Those that are removed are listed only if `state` asks for them.
pub(super) fn search(call: &mut Call<'_>, kind: Kind<'_>) -> Result<Vec<Value>, Error> {
    for param in ["updated_from", "updated_to", "sub_type", "start"] {
        if optional(call, param)?.is_some() {
            return Err(call.unserved(format!("it does not honour `{param}`")));
        }
    }
    let fields = [
        ("name", "/name"),
        ("guid", "/guid"),
        ("state", "/state"),
        ("type", "/type"),
        ("resource_group_id", "/resource_group_id"),
        ("resource_id", "/resource_id"),
        ("resource_plan_id", "/resource_plan_id"),
    ];
    let (wanted, lists_removed) = (filter(call, &fields)?, call.params["state"] == "removed");
    let found = call.scan(Some(View::List), kind, "", |it| {
        wanted(it) && is_removed(it) == lists_removed
    });
    Ok(found.into_iter().map(|(_, it)| it).collect())
}

pub(super) fn page(resources: Vec<Value>) -> Answer {
    Ok(Reply::ok(
        json!({"rows_count": resources.len(), "next_url": null, "resources": resources}),
    ))
}

fn list(call: &mut Call<'_>) -> Answer {
    let found = search(call, INSTANCE)?;
    page(found.into_iter().map(|it| show(call, it)).collect())
}

fn update(call: &mut Call<'_>) -> Answer {
    let (mut instance, request) = (find_to_change(call)?, call.input::<UpdateInstance>()?);
    let now = timestamp(call);
    if let Some(id) = request.resource_plan_id {
        if find_plan(call, &id)?["parent_id"] != instance["resource_id"] {
            return Err(call.error(Problem::Malformed(format!(
                "{id} is a plan of another service"
            ))));
        }
        let mut history = fields::items(&instance, "plan_history").to_vec();
        history.push(json!({"resource_plan_id": id, "start_date": now}));
        fields::merge(
            &mut instance,
            &json!({"resource_plan_id": id, "plan_history": history}),
        );
    }
    if let Some(name) = request.name {
        instance["name"] = name.into();
    }
    if let Some(parameters) = request.parameters {
        instance["parameters"] = parameters.into();
    }
    instance["updated_at"] = now.into();
    call.put(INSTANCE, fields::text(&instance, "guid"), &instance);
    Ok(Reply::ok(show(call, instance)))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let instance = find_to_change(call)?;
    let keys = resource_keys::of_instance(call, &instance);
    if !keys.is_empty() && call.maybe("recursive")? != Some(true) {
        return Err(call.error(Problem::Malformed(
            "the instance has resource keys, and `recursive` is not set".into(),
        )));
    }
    let source = instance["guid"].as_str().unwrap_or_default().to_owned();
    remove(call, INSTANCE, instance);
    for key in keys {
        remove(call, resource_keys::KEY, key);
    }
    kms::release(call, &source)?;
    plain::release(call, &source)?;
    Ok(Reply::empty(204))
}
