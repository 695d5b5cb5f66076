//! Managed add-ons, their options, and the kinds of object that they define in a cluster.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ADDON_READY, IKS, Moment, clusters, now};
use crate::ibm::{last_id, optional, required};
use crate::{Answer, Call, Catalog, Claim, Kind, Object, Reply, Resource, View};

/// Under `cluster/name`.
pub(super) const ADDON: Kind<Addon> = Kind::new("ibm.iks.addon");

const DEFAULT_VERSION: &str = "1.0.0";

/// The one add-on whose options are known here, and its versions.
const ODF: &str = "openshift-data-foundation";
const ODF_VERSIONS: RangeInclusive<u8> = 10..=21;

/// Its options in any version, and their defaults.
const ODF_OPTIONS: [(&str, &str); 11] = [
    ("autoDiscoverDevices", "false"),
    ("billingType", "advanced"),
    ("clusterEncryption", "false"),
    ("ignoreNoobaa", "true"),
    ("numOfOsd", "1"),
    ("ocsUpgrade", "false"),
    ("odfDeploy", "true"),
    ("osdDevicePaths", ""),
    ("osdSize", "512Gi"),
    ("osdStorageClassName", "ibmc-vpc-block-metro-10iops-tier"),
    ("workerNodes", "all"),
];

/// A kind of object in a cluster. It is of version `v1`, and in no namespace.
pub(super) struct Definition {
    pub group: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    /// Each type of OpenAPI, and the fields of its `spec` that have it. An array is one of strings.
    pub spec: &'static [(&'static str, &'static str)],
}

const ODF_CLUSTERS: Definition = Definition {
    group: "ocs.ibm.io",
    kind: "OcsCluster",
    plural: "ocsclusters",
    spec: &[
        ("array", "osdDevicePaths workerNodes workerPools"),
        (
            "boolean",
            "addSingleReplicaPool autoDiscoverDevices clusterEncryption disableNoobaaLB enableAutomaticBackup \
             enableAutomaticCapacityScaling enableNFS encryptionInTransit hpcsEncryption ignoreNoobaa ocsUpgrade \
             prepareForDisasterRecovery setDefaultStorageClassForVirtualization taintNodes useCephRBDAsDefaultStorageClass",
        ),
        ("integer", "numOfBackupCopies numOfOsd"),
        (
            "string",
            "backupFrequency billingType clusterExpansionLimit hpcsBaseUrl hpcsInstanceId hpcsSecretName hpcsServiceName \
             hpcsTokenUrl osdSize osdStorageClassName resourceProfile",
        ),
    ],
};

#[derive(Serialize, Deserialize)]
pub(super) struct Addon {
    /// The id and the name of its cluster. State has either.
    cluster: [String; 2],
    name: String,
    version: String,
    options: Option<Value>,
    changed: Moment,
}

#[derive(Deserialize)]
struct AddonRequest {
    name: String,
    version: Option<String>,
    options: Option<Value>,
}

pub(super) fn catalog() -> Catalog {
    let claims = |it: &Value| {
        let cluster = last_id(it);
        let of_cluster =
            move |_: &str, it: &Value| it["cluster"][0] == cluster || it["cluster"][1] == cluster;
        vec![Claim::owns_where(ADDON, "", of_cluster).if_it_exists()]
    };
    Catalog::default()
        .operations([
            IKS.op(
                "ConfigureAddons",
                &["PATCH /v1/clusters/{cluster}/addons"],
                configure,
            ),
            IKS.op("ListAddons", &["GET /v1/clusters/{cluster}/addons"], list),
            IKS.op("ListAddonTemplates", &["GET /v1/addons"], list_templates)
                .behind_stubs(),
        ])
        .objects([
            Object::new(ADDON).given(&["cluster", "name", "version"].map(|it| (it, it)), give)
        ])
        .resources([Resource::new("ibm_container_addons", ADDON, claims)])
        .data_sources(["ibm_container_addons"])
}

/// The kinds that the add-ons of a cluster define.
pub(super) fn definitions(call: &mut Call<'_>, cluster: &str) -> Vec<Definition> {
    let addon = call.reference(ADDON, &format!("{cluster}/{ODF}"));
    Vec::from_iter(addon.map(|_| ODF_CLUSTERS))
}

/// A template is a config map in YAML, of which JSON is a part.
fn list_templates(_call: &mut Call<'_>) -> Answer {
    let map =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "data": Value::from_iter(ODF_OPTIONS)});
    let template = json!({"content": map.to_string()});
    let version = |minor| json!({"name": ODF, "version": format!("4.{minor}.0"), "installOptionsTemplate": template});
    Ok(Reply::ok(ODF_VERSIONS.map(version).collect()))
}

fn give(call: &mut Call<'_>) -> Answer {
    let addon = json!({"name": required(call, "name")?, "version": optional(call, "version")?});
    call.default_param("addons", [addon]);
    call.default_param("enable", true);
    configure(call)
}

fn configure(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::load(call)?;
    let install = call.maybe("enable")? == Some(true) || call.maybe("update")? == Some(true);
    for AddonRequest {
        name,
        version,
        options,
    } in call.maybe::<Vec<_>>("addons")?.unwrap_or_default()
    {
        let key = format!("{}/{name}", cluster.id);
        let version = version
            .filter(|version| !version.is_empty())
            .unwrap_or_else(|| DEFAULT_VERSION.into());
        let cluster = [cluster.id.clone(), cluster.name.clone()];
        if install {
            call.put(
                ADDON,
                &key,
                &Addon {
                    cluster,
                    name,
                    version,
                    options,
                    changed: now(call),
                },
            );
        } else {
            call.delete(ADDON, &key);
        }
    }
    Ok(Reply::ok(json!({})))
}

fn list(call: &mut Call<'_>) -> Answer {
    let (cluster, now) = (clusters::find(call, Some(View::Reference))?, now(call));
    let show = |Addon {
                    name,
                    version,
                    options,
                    changed,
                    ..
                }| {
        let (state, status) = if now < changed + ADDON_READY {
            ("pending", "Enabling")
        } else {
            ("normal", "Addon Ready")
        };
        json!({"name": name, "version": version, "options": options, "healthState": state, "healthStatus": status})
    };
    Ok(Reply::ok(
        call.list(ADDON, &format!("{}/", cluster.id))
            .into_iter()
            .map(show)
            .collect(),
    ))
}
