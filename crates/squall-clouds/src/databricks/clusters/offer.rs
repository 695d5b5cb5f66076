//! The runtimes and node types on offer. A cluster may name any other too.

use serde_json::{Value, json};

use crate::databricks::auth::cloud_of;
use crate::{Answer, Call, Reply};

pub(super) fn list_spark_versions(_: &mut Call<'_>) -> Answer {
    let releases = [
        ("12.2", "3.3.2", "2.12"),
        ("13.3", "3.4.1", "2.12"),
        ("14.3", "3.5.0", "2.12"),
        ("15.4", "3.5.0", "2.12"),
        ("16.4", "3.5.2", "2.12"),
        ("16.4", "3.5.2", "2.13"),
        ("17.3", "4.0.0", "2.13"),
    ];
    let flavours = [
        ("", ""),
        ("-photon", " Photon"),
        ("-cpu-ml", " ML"),
        ("-gpu-ml", " ML GPU"),
    ];
    let versions = releases.iter().flat_map(|(release, spark, scala)| {
        flavours.map(|(key, name)| {
            let name =
                format!("{release} LTS{name} (includes Apache Spark {spark}, Scala {scala})");
            json!({"key": format!("{release}.x{key}-scala{scala}"), "name": name})
        })
    });
    Ok(Reply::ok(json!({"versions": Value::from_iter(versions)})))
}

pub(super) fn list_zones(_: &mut Call<'_>) -> Answer {
    let zones = ["us-east-1a", "us-east-1b", "us-east-1c"];
    Ok(Reply::ok(json!({"zones": zones, "default_zone": zones[0]})))
}

pub(super) fn list_node_types(call: &mut Call<'_>) -> Answer {
    let names = match cloud_of(call.request) {
        "AZURE" => ["Standard_D4ds_v5", "Standard_D8ds_v5", "Standard_D16ds_v5"],
        "GCP" => ["n2-standard-4", "n2-standard-8", "n2-standard-16"],
        _ => ["m5d.xlarge", "m5d.2xlarge", "m5d.4xlarge"],
    };
    let types = names.iter().zip([4, 8, 16]).map(|(name, cores)| {
        json!({
            "node_type_id": name,
            "instance_type_id": name,
            "description": name,
            "category": "General Purpose",
            "num_cores": cores,
            "memory_mb": cores * 4096,
            "photon_driver_capable": true,
            "photon_worker_capable": true,
            "node_instance_type": {"instance_type_id": name, "local_disks": 1, "local_disk_size_gb": cores * 75 / 2},
        })
    });
    Ok(Reply::ok(json!({"node_types": Value::from_iter(types)})))
}
