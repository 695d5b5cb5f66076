//! A cluster as a read has it: what the client asked for, and what the service fills in.

use serde_json::{Value, json};

use super::{Cluster, SOURCE, State};
use crate::databricks::{auth, fixed_number, pick, text};
use crate::{Call, fields};

impl Cluster {
    pub(super) fn describe(&self, call: &Call<'_>) -> Value {
        let mut info = Value::from(self.spec.clone());
        for defaults in [
            cloud_defaults(auth::cloud_of(call.request)),
            defaults(&info),
        ] {
            fields::fill(&mut info, &defaults, false, &mut Value::clone);
        }
        let phase = self.phase_at(call.now);
        let own = json!({
            "cluster_id": self.cluster_id,
            "cluster_source": SOURCE,
            "creator_user_name": self.creator,
            "default_tags": {
                "Vendor": "Databricks",
                "Creator": self.creator,
                "ClusterName": text(&info["cluster_name"]),
                "ClusterId": self.cluster_id,
            },
            "disk_spec": disk_spec(&info["aws_attributes"]),
            "instance_source": source(&info, ""),
            "driver_instance_source": source(&info, "driver_"),
            "init_scripts_safe_mode": false,
            "spark_context_id": fixed_number(&self.cluster_id),
            "start_time": self.created_ms,
            "last_restarted_time": self.started_ms,
            "last_state_loss_time": self.started_ms,
            "state": phase.state,
            "state_message": "",
        });
        fields::merge(&mut info, &own);
        match phase.state {
            State::Running | State::Resizing => info["jdbc_port"] = 10_000.into(),
            State::Terminating | State::Terminated => {
                fields::merge(&mut info, &self.why_it_ended());
                info["terminated_time"] = phase.since_ms.into();
            }
            State::Pending | State::Restarting => {}
        }
        info
    }

    /// A cluster that no call has stopped was idle for too long.
    fn why_it_ended(&self) -> Value {
        if matches!(self.phase.state, State::Terminating | State::Terminated) {
            return json!({"termination_reason": {"code": "USER_REQUEST", "type": "SUCCESS"}});
        }
        let minutes = self.idle_minutes().to_string();
        json!({
            "state_message": format!("Inactive cluster terminated (inactive for {minutes} minutes)."),
            "termination_reason": {
                "code": "INACTIVITY",
                "type": "SUCCESS",
                "parameters": {"inactivity_duration_min": minutes},
            },
        })
    }
}

fn cloud_defaults(cloud: &str) -> Value {
    match cloud {
        "AZURE" => json!({
            "azure_attributes": {"availability": "ON_DEMAND_AZURE", "first_on_demand": 1, "spot_bid_max_price": -1},
            "enable_elastic_disk": true,
        }),
        "GCP" => json!({"gcp_attributes": {"availability": "ON_DEMAND_GCP"}}),
        _ => json!({
            "aws_attributes": {
                "availability": "SPOT_WITH_FALLBACK",
                "first_on_demand": 0,
                "spot_bid_price_percent": 100,
                "zone_id": "auto",
            },
        }),
    }
}

fn defaults(spec: &Value) -> Value {
    json!({
        "autotermination_minutes": 0,
        "driver_instance_pool_id": spec["instance_pool_id"],
        "enable_elastic_disk": false,
        "enable_local_disk_encryption": false,
    })
}

/// The EBS volumes of a cluster on AWS, in other words. Without any it is empty.
fn disk_spec(aws: &Value) -> Value {
    let volume_type = pick(aws, &["ebs_volume_type"]);
    let spec = json!({
        "disk_count": aws["ebs_volume_count"],
        "disk_size": aws["ebs_volume_size"],
        "disk_type": (!volume_type.is_empty()).then_some(volume_type),
    });
    pick(&spec, &["disk_count", "disk_size", "disk_type"]).into()
}

/// Where the workers come from, or with the prefix `driver_` the driver.
fn source(spec: &Value, prefix: &str) -> Value {
    let setting = |name: &str| &spec[format!("{prefix}{name}")];
    match setting("instance_pool_id") {
        Value::Null => json!({"node_type_id": text(setting("node_type_id"))}),
        pool => json!({"instance_pool_id": pool}),
    }
}
