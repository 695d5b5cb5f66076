//! Dedicated hosts, their pools and their flavors. No worker is ever placed on one.

use serde_json::{Value, json};

use super::{IKS, declared};
use crate::ibm::{behind_stubs, places, required};
use crate::table::Verb;
use crate::{Answer, Call, Catalog, Problem, Reply, View, fields};

/// Each is `CLASS.host.CPUSxGIGABYTES`.
const FLAVORS: [(&str, u32, u32); 6] = [
    ("bx2", 152, 608),
    ("bx2d", 152, 608),
    ("cx2", 152, 304),
    ("cx2d", 152, 304),
    ("mx2", 152, 1216),
    ("mx2d", 152, 1216),
];

pub(super) fn catalog() -> Catalog {
    let catalog = Catalog::default()
        .operations([
            IKS.op(
                "EnableHostPlacement",
                &["POST /v2/enableDedicatedHostPlacement"],
                |call| set_placement(call, true),
            ),
            IKS.op(
                "DisableHostPlacement",
                &["POST /v2/disableDedicatedHostPlacement"],
                |call| set_placement(call, false),
            ),
            IKS.op(
                "ListHostFlavors",
                &["GET /v2/getDedicatedHostFlavors"],
                list_flavors,
            ),
        ])
        .data_sources([
            "ibm_container_dedicated_host_flavor",
            "ibm_container_dedicated_host_flavors",
        ]);
    behind_stubs(catalog)
}

fn set_placement(call: &mut Call<'_>, is_enabled: bool) -> Answer {
    call.body = json!({"placementEnabled": is_enabled});
    declared("host").answer(call, Verb::Update)
}

fn list_flavors(call: &mut Call<'_>) -> Answer {
    let zone = required(call, "zone")?;
    let unknown = || call.error(Problem::Malformed(format!("there is no zone {zone}")));
    let region = places::region_of(&zone).ok_or_else(unknown)?;
    let flavors = FLAVORS.map(|(class, cpus, memory)| {
        json!({
            "id": format!("{class}.host.{cpus}x{memory}"), "flavorClass": class, "region": region, "zone": zone,
            "maxVCPUs": cpus, "maxMemory": memory, "deprecated": false,
        })
    });
    Ok(Reply::ok(flavors.to_vec().into()))
}

pub(super) fn show_pool(call: &mut Call<'_>, pool: &mut Value) {
    let prefix = format!("{}/", fields::text(pool, "id"));
    let hosts = declared("host").scan(call, Some(View::List), &prefix, |_| true);
    pool["hostCount"] = hosts.len().into();
}
