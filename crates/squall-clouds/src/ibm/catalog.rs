//! The global catalog: services, their plans, and where each plan can be deployed.

use serde_json::{Value, json};

use super::places::REGIONS;
use super::{Service, optional, required};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

const CATALOG: Service = Service("catalog", &["*globalcatalog.cloud.ibm.com/api/v1"]);

/// The services and plans that `given` instances have.
const ENTRY: Kind = Kind::new("ibm.catalog.entry");

/// The services that the catalog always has, and their plans.
const SERVICES: [(&[&str], &[&str]); 25] = [
    (&["apprapp"], &["lite", "basic", "standardv2", "enterprise"]),
    (
        &["appid", "sysdig-monitor", "sysdig-secure"],
        &["lite", "free-trial", "graduated-tier"],
    ),
    (
        &["cloud-object-storage"],
        &["lite", "standard", "cos-one-rate-plan"],
    ),
    (
        &["cloudantnosqldb"],
        &["lite", "standard", "standard-gen2", "dedicated-hardware"],
    ),
    (&["event-notifications"], &["lite", "standard"]),
    (
        &["compliance"],
        &[
            "security-compliance-center-standard-plan",
            "security-compliance-center-trial-plan",
        ],
    ),
    (&["continuous-delivery"], &["lite", "professional"]),
    (
        &["conversation", "discovery"],
        &["lite", "plus", "enterprise"],
    ),
    (
        &["databases-for-elasticsearch"],
        &["standard", "enterprise", "platinum"],
    ),
    (
        &[
            "databases-for-etcd",
            "databases-for-mysql",
            "databases-for-postgresql",
            "databases-for-redis",
        ],
        &["standard"],
    ),
    (&["databases-for-mongodb"], &["standard", "enterprise"]),
    (
        &["data-virtualization"],
        &["data-virtualization-enterprise"],
    ),
    (
        &["dashdb-for-transactions"],
        &["free", "standard", "enterprise", "performance"],
    ),
    (&["dns-svcs"], &["standard-dns"]),
    (
        &[
            "hs-crypto",
            "logs",
            "messages-for-rabbitmq",
            "privileged-access-gateway",
        ],
        &["standard"],
    ),
    (
        &["internet-svcs"],
        &["trial", "standard", "standard-next", "enterprise-usage"],
    ),
    (&["kms"], &["tiered-pricing", "cross-region-resiliency"]),
    (
        &["logdna", "logdnaat"],
        &["lite", "7-day", "14-day", "30-day"],
    ),
    (
        &["messagehub"],
        &["lite", "standard", "enterprise-3nodes-2tb"],
    ),
    (&["natural-language-understanding"], &["free", "standard"]),
    (&["openpages"], &["essentials", "standard"]),
    (&["pm-20"], &["lite", "v2-standard", "v2-professional"]),
    (&["power-iaas"], &["power-virtual-server-group"]),
    (&["secrets-manager"], &["trial", "standard"]),
    (
        &["speech-to-text", "text-to-speech"],
        &["lite", "standard", "plus"],
    ),
];

/// The services whose instances are in no region.
const GLOBAL: [&str; 4] = [
    "cloud-object-storage",
    "dns-svcs",
    "internet-svcs",
    "openpages",
];

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            CATALOG.op("GetEntry", &["GET /{id}"], get),
            CATALOG.op("ListEntries", &["GET /"], list_services),
            CATALOG.op("ListChildren", &["GET /{id}/{kind}"], list_children),
        ])
        .objects([Object::new(ENTRY).bookkeeping()])
}

fn service_entry(name: &str) -> Value {
    let metadata = json!({"service": {"rc_provisionable": true, "iam_compatible": true}});
    json!({"id": name, "name": name, "kind": "service", "parent_id": "", "active": true, "metadata": metadata})
}

fn plan_entry(service: &str, name: &str) -> Value {
    json!({"id": format!("{service}-{name}"), "name": name, "kind": "plan", "parent_id": service})
}

/// Puts a service and a plan in the catalog, and returns the plan.
pub(super) fn add(call: &mut Call<'_>, service: &str, plan: &str) -> Value {
    let entry = plan_entry(service, plan);
    call.put_implicit(ENTRY, service, &service_entry(service));
    call.put_implicit(ENTRY, &format!("{service}-{plan}"), &entry);
    entry
}

fn entries(call: &mut Call<'_>, view: View, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
    let given = call.scan(Some(view), ENTRY, "", &wanted).into_iter();
    let mut found: Vec<_> = given.map(|(_, entry)| entry).collect();
    for (services, plans) in SERVICES {
        for service in services {
            let own = plans
                .iter()
                .map(|plan| plan_entry(service, plan))
                .chain([service_entry(service)]);
            let fresh: Vec<_> = own.filter(|it| wanted(it) && !found.contains(it)).collect();
            found.extend(fresh);
        }
    }
    found
}

/// The plan with this id.
pub(super) fn plan(call: &mut Call<'_>, id: &str) -> Option<Value> {
    entries(call, View::Reference, |it| {
        it["id"] == id && it["kind"] == "plan"
    })
    .pop()
}

/// Where a plan can be deployed.
pub(super) fn locations(plan: &Value) -> Vec<&'static str> {
    match GLOBAL.iter().any(|it| plan["parent_id"] == *it) {
        true => vec!["global"],
        false => REGIONS.iter().map(|it| it.name).collect(),
    }
}

fn get(call: &mut Call<'_>) -> Answer {
    let id = required(call, "id")?;
    let entry = entries(call, View::Get, |it| it["id"] == id).pop();
    entry
        .map(Reply::ok)
        .ok_or_else(|| Error::new(404, "not_found", format!("There is no entry {id}.")))
}

fn page(entries: Vec<Value>) -> Answer {
    Ok(Reply::ok(
        json!({"count": entries.len(), "resource_count": entries.len(), "resources": entries}),
    ))
}

fn children(call: &mut Call<'_>, parent: &str) -> Result<Vec<Value>, Error> {
    let name = optional(call, "q")?;
    Ok(entries(call, View::List, |it| {
        it["parent_id"] == parent && name.as_ref().is_none_or(|name| it["name"] == *name)
    }))
}

/// IBM has far more services than are listed here. A client that asks for one in depth is about to order it, and
/// must not be told that it does not exist.
fn list_services(call: &mut Call<'_>) -> Answer {
    let found = children(call, "")?;
    if found.is_empty() && call.params["include"] == "*" {
        let name = &call.params["q"];
        return Err(call.unserved(format!(
            "it knows no service {name}; a given `ibm.resource.instance` adds its service and plan"
        )));
    }
    page(found)
}

fn list_children(call: &mut Call<'_>) -> Answer {
    let id = required(call, "id")?;
    let Some(plan) = plan(call, &id) else {
        return page(children(call, &id)?);
    };
    let deployment = |location| {
        json!({
            "id": format!("{id}:{location}"), "name": location, "kind": "deployment",
            "catalog_crn": format!("crn:v1:bluemix:public:globalcatalog::::deployment:{id}%3A{location}"),
            "metadata": {"rc_compatible": true, "deployment": {"location": location}},
        })
    };
    page(locations(&plan).into_iter().map(deployment).collect())
}
