//! Cloudant. Each instance has a host of its own, and its databases hold no documents here.

use serde_json::{Value, json};

use crate::ibm::instances::{self, INSTANCE};
use crate::ibm::{Service, behind_stubs, required};
use crate::{Answer, Call, Catalog, Error, Problem, Reply, Resource, fields};

pub(super) const SERVICE: Service =
    Service("cloudant", &["*-bluemix.cloudantnosqldb.appdomain.cloud"]);

/// What follows an instance's GUID in the name of its host.
pub(in crate::ibm) const HOST: &str = "-bluemix.cloudantnosqldb.appdomain.cloud";

/// The number of shards of a database that asks for none.
const SHARDS: u32 = 16;

pub(super) fn catalog() -> Catalog {
    let catalog = Catalog::default()
        .operations([SERVICE.op("GetServer", &["GET /"], get_server)])
        .resources([Resource::new("ibm_cloudant", INSTANCE, instances::claims)])
        .data_sources(["ibm_cloudant"]);
    behind_stubs(catalog)
}

/// Where an instance answers. One of the second generation also shows here the settings that it was given.
pub(in crate::ibm) fn extensions(instance: &Value) -> Value {
    let host = format!("{}{HOST}", fields::text(instance, "guid"));
    if !fields::text(instance, "resource_plan_id").ends_with("-gen2") {
        return json!({"endpoints": {"public": host}});
    }
    let connection = json!({"public_endpoint_url": format!("https://{host}")});
    let settings = fields::at(instance, "parameters.dataservices.cloudant");
    json!({"dataservices": {"connection": connection, "cloudant": settings}})
}

/// What a resource key of an instance says about it. The password of a legacy credential is not among it.
pub(in crate::ibm) fn credentials(instance: &Value) -> Value {
    let guid = fields::text(instance, "guid");
    let host = format!("{guid}{HOST}");
    json!({"url": format!("https://{host}"), "host": host, "username": format!("{guid}-bluemix")})
}

fn get_server(call: &mut Call<'_>) -> Answer {
    instances::referenced(call, &required(call, "instance")?)?;
    Ok(Reply::ok(json!({
        "couchdb": "Welcome", "version": "3.5.0", "vendor": {"name": "IBM Cloudant", "version": "8600", "variant": "paas"},
        "features": ["iam", "partitioned"], "features_flags": ["partitioned"],
    })))
}

pub(super) fn complete_database(call: &Call<'_>, database: &mut Value) -> Result<(), Error> {
    let name = fields::text(database, "db_name");
    if !name.starts_with(|it: char| it.is_ascii_lowercase()) {
        let message = format!("Name: '{name}'. A name must begin with a lowercase letter.");
        return Err(Error::new(400, "illegal_database_name", message));
    }
    let shards = call.maybe("q")?.unwrap_or(SHARDS);
    database["cluster"] = json!({"q": shards, "n": 3, "r": 2, "w": 2});
    database["props"] = match call.maybe("partitioned")? {
        Some(true) => json!({"partitioned": true}),
        _ => json!({}),
    };
    Ok(())
}

/// A block is 100 reads, 50 writes and 5 queries a second. A change takes effect at once.
pub(super) fn complete_capacity(call: &Call<'_>, capacity: &mut Value) -> Result<(), Error> {
    let blocks: u64 = call.param("blocks")?;
    if !(1..=100).contains(&blocks) {
        let why = "`blocks` must be from 1 to 100".into();
        return Err(call.error(Problem::Malformed(why)));
    }
    let throughput =
        json!({"blocks": blocks, "read": blocks * 100, "write": blocks * 50, "query": blocks * 5});
    capacity["current"] = json!({"throughput": throughput});
    Ok(())
}
