//! What warehouses, queries and dashboards have beyond their rows in `types/compute.toml` and `types/dashboards.toml`.

use serde_json::{Value, json};

use super::types::{Change, Logic, TYPES};
use super::{auth, done, invalid, key, op};
use crate::{Answer, Call, Catalog, Error, Reply, View};

pub(super) const WAREHOUSE: &str = "databricks.sql.warehouse";

pub(super) fn catalog() -> Catalog {
    let start = ["POST /api/2.0/sql/warehouses/{id}/start"];
    let stop = ["POST /api/2.0/sql/warehouses/{id}/stop"];
    let sources = ["GET /api/2.0/preview/sql/data_sources"];
    Catalog::default().operations([
        op("sql.StartWarehouse", &start, |call| enter(call, "RUNNING")),
        op("sql.StopWarehouse", &stop, |call| enter(call, "STOPPED")),
        op("sql.ListDataSources", &sources, list_data_sources),
    ])
}

fn enter(call: &mut Call<'_>, state: &str) -> Answer {
    let warehouses = TYPES.get(WAREHOUSE);
    let (key, mut warehouse) = warehouses.find_to_change(call)?;
    warehouse["state"] = state.into();
    call.put(warehouses.stored(), &key, &warehouse);
    done()
}

/// The older SQL API knows each warehouse by a second id.
fn list_data_sources(call: &mut Call<'_>) -> Answer {
    let warehouses = TYPES
        .get(WAREHOUSE)
        .scan(call, Some(View::List), &key(call, ""), |_| true);
    let sources = warehouses.iter().map(|(_, it)| {
        json!({"id": it["data_source_id"], "name": it["name"], "warehouse_id": it["id"], "endpoint_id": it["id"]})
    });
    Ok(Reply::ok(sources.collect()))
}

/// The objects of a kind that have the id of their owner in a field.
fn parts(call: &mut Call<'_>, kind: &str, field: &str, owner: &Value) -> Vec<Value> {
    let is_part = |it: &Value| it[field] == owner["id"];
    let found = TYPES
        .get(kind)
        .scan(call, Some(View::Get), &key(call, ""), is_part);
    found.into_iter().map(|(_, part)| part).collect()
}

pub(super) struct Queries;

impl Logic for Queries {
    fn show(&self, call: &mut Call<'_>, query: &mut Value) {
        query["visualizations"] =
            parts(call, "databricks.sql.visualization", "query_id", query).into();
    }
}

pub(super) struct Dashboards;

impl Logic for Dashboards {
    fn show(&self, call: &mut Call<'_>, dashboard: &mut Value) {
        dashboard["widgets"] =
            parts(call, "databricks.sql.widget", "dashboard_id", dashboard).into();
    }
}

pub(super) struct WarehouseConfig;

impl Logic for WarehouseConfig {
    fn before_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        config: &mut Value,
    ) -> Result<(), Error> {
        let cloud = auth::cloud_of(call.request);
        let sets = |field| change.new_text(config, field).is_some();
        if cloud != "GCP" && sets("google_service_account") {
            return Err(invalid(format!(
                "Google Service Account is not supported on {cloud}"
            )));
        }
        if cloud != "AWS" && sets("instance_profile_arn") {
            return Err(invalid(format!(
                "Instance profiles are not supported on {cloud}"
            )));
        }
        Ok(())
    }
}
