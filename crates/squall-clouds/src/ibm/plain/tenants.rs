//! The targets in a tenant of the older API for routing logs.

use serde_json::{Value, json};

use super::TYPES;
use crate::ibm::{Service, behind_stubs, optional};
use crate::{Answer, Call, Catalog, Reply, View, fields};

pub(super) const SERVICE: Service = Service(
    "logs_routing",
    &["management.*.logs-router.cloud.ibm.com/v1"],
);

pub(super) fn catalog() -> Catalog {
    let list = SERVICE.op("ListTargets", &["GET /tenants/{id}/targets"], list_targets);
    behind_stubs(Catalog::default().operations([list]))
}

/// A target's type follows from the service that it sends to. Its credential is never read back.
pub(super) fn complete(tenant: &mut Value) {
    for target in fields::each_mut(tenant, "targets.*") {
        let is_logdna = fields::text(target, "log_sink_crn").contains(":logdna:");
        fields::set(
            target,
            "type",
            if is_logdna { "logdna" } else { "logs" }.into(),
        );
        fields::take(target, "parameters.access_credential");
    }
}

fn list_targets(call: &mut Call<'_>) -> Answer {
    let (_, tenant) = TYPES
        .get("ibm.logs_routing.tenant")
        .find(call, Some(View::Get))?;
    let name = optional(call, "name")?;
    let targets = fields::items(&tenant, "targets").iter();
    let named = targets.filter(|it| name.as_ref().is_none_or(|name| it["name"] == *name));
    Ok(Reply::ok(json!({"targets": Vec::from_iter(named)})))
}
