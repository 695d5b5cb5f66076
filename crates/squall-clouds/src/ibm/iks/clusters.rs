//! Clusters.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::pools::{self, PoolRequest};
use super::{
    IKS, INGRESS_READY, MASTER_READY, MASTER_UPDATED, MINUTE, Moment, TEARDOWN, TYPES, WORKER_READY,
};
use super::{addons, albs, bindings, keys, now, workers};
use crate::ibm::groups::Group;
use crate::ibm::{crn, filter, last_id, optional, required, tags};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View, fields};

pub(super) const CLUSTER: Kind<Cluster> = Kind::new("ibm.iks.cluster");

const NOT_FOUND: &str = "The specified cluster could not be found";
pub(super) const DEFAULT_VERSION: &str = "1.33.4";

#[derive(Serialize, Deserialize)]
pub(super) struct Cluster {
    pub id: String,
    pub name: String,
    pub region: String,
    pub group: Group,
    pub created: Moment,
    deleted: Option<Moment>,
    version: String,
    /// The version that the master is being updated to, and since when.
    update: Option<(String, Moment)>,
    vpc: String,
    pod_subnet: String,
    service_subnet: String,
    pub public_endpoint: bool,
    pub key_protect: bool,
    pub image_security: bool,
    pub classic: Option<Classic>,
    network_plugin: Option<String>,
    offering: Option<String>,
}

/// What only a cluster on classic infrastructure has.
#[derive(Serialize, Deserialize)]
pub(super) struct Classic {
    pub data_center: String,
    /// It has a public subnet for its load balancers.
    pub has_ingress: bool,
    pub private_endpoint: bool,
    /// The private one and the public one. Either may be empty.
    pub vlans: [String; 2],
}

/// What the two calls that create a cluster word differently.
pub(super) struct NewCluster {
    pub pool: PoolRequest,
    pub version: Option<String>,
    pub public_endpoint: bool,
    pub classic: Option<Classic>,
}

pub(super) fn catalog() -> Catalog {
    let fields = [
        "name",
        "zone",
        "resource_group",
        "vpc_id",
        "kube_version",
        "host_pool",
    ]
    .map(|field| (field, field));
    let claims = |it: &Value| vec![Claim::owns(CLUSTER, last_id(it))];
    Catalog::default()
        .operations([
            IKS.op("CreateCluster", &["POST /v2/vpc/createCluster"], |call| {
                create(call, now(call))
            }),
            IKS.op(
                "GetCluster",
                &["GET /v2/getCluster", "GET /v2/vpc/getCluster"],
                get,
            ),
            IKS.op("ListClusters", &["GET /v2/vpc/getClusters"], |call| {
                list(call, false)
            }),
            IKS.op("DeleteCluster", &["DELETE /v1/clusters/{cluster}"], delete),
        ])
        .objects([Object::new(CLUSTER)
            .given(&fields, give)
            .gone_when(|it| !it["deleted"].is_null())
            .symptom("ibm.iks", NOT_FOUND)])
        .resources([Resource::new("ibm_container_vpc_cluster", CLUSTER, claims)])
        .data_sources(["ibm_container_vpc_cluster"])
}

/// A version as the service shows it, with its build: `1.18.13_1535`, `4.5.18_1535_openshift`.
fn built(version: &str) -> String {
    match version.split_once('_') {
        Some((number, flavor)) => format!("{number}_1535_{flavor}"),
        None => format!("{version}_1535"),
    }
}

impl Cluster {
    fn crn(&self) -> String {
        crn(
            "containers-kubernetes",
            &self.region,
            &format!("{}::", self.id),
        )
    }

    pub(super) fn is_openshift(&self) -> bool {
        self.version.ends_with("_openshift")
    }

    pub(super) fn has_ingress(&self) -> bool {
        self.classic.as_ref().is_none_or(|it| it.has_ingress)
    }

    pub(super) fn has_private_endpoint(&self) -> bool {
        self.classic.as_ref().is_none_or(|it| it.private_endpoint)
    }

    pub(super) fn provider(&self) -> &'static str {
        if self.classic.is_some() {
            "classic"
        } else {
            "vpc-gen2"
        }
    }

    /// The address of one of its master's endpoints. That of an OpenShift cluster has its id, since its API is served.
    pub(super) fn url(&self, is_private: bool) -> String {
        let host = if is_private { "c1.private" } else { "c1" };
        let place = match self.is_openshift() {
            true => format!("{}.{}", self.id, self.region),
            false => self.region.clone(),
        };
        format!("https://{host}.{place}.containers.cloud.ibm.com:30443")
    }

    pub(super) fn begin_update(&mut self, version: &str, now: Moment) {
        self.version = self.version(now).to_owned();
        self.update = Some((built(version), now));
    }

    /// The version that the master runs.
    pub(super) fn version(&self, now: Moment) -> &str {
        self.update
            .as_ref()
            .filter(|(_, since)| now >= since + MASTER_UPDATED)
            .map_or(&self.version, |(next, _)| next)
    }

    /// The fields of `/v2`, and beside them those that `/v1` names differently.
    fn show(&self, now: Moment) -> Value {
        let age = now - self.created;
        let pending = self
            .update
            .as_ref()
            .filter(|(_, since)| now < since + MASTER_UPDATED);
        let (state, master_state, master_status) = match age {
            _ if self.deleted.is_some() => ("deleting", "deleting", "Delete in progress"),
            ..MINUTE => ("deploying", "deploying", "Deploy requested"),
            MINUTE..MASTER_READY => ("deploying", "deploying", "Deploy in progress"),
            _ if pending.is_some() => ("updating", "updating", "Version update in progress"),
            _ if age < MASTER_READY + MINUTE => ("deploying", "deployed", "Ready"),
            _ if age < MASTER_READY + WORKER_READY => ("pending", "deployed", "Ready"),
            _ => ("normal", "deployed", "Ready"),
        };
        let version = match pending {
            Some((next, _)) => format!("{} --> {next} (pending)", self.version),
            None => self.version(now).to_owned(),
        };
        let Self {
            id, name, region, ..
        } = self;
        let once = |ready: bool, text: String| if ready { text } else { String::new() };
        let url =
            |is_private, is_enabled| once(is_enabled && age >= MASTER_READY, self.url(is_private));
        let (public, private) = (
            url(false, self.public_endpoint),
            url(true, self.has_private_endpoint()),
        );
        let master_url = if self.public_endpoint {
            &public
        } else {
            &private
        };
        let ingress = |text: String| once(age >= INGRESS_READY && self.has_ingress(), text);
        let hostname = ingress(format!("{name}-{id}.{region}.containers.appdomain.cloud"));
        let secret = ingress(format!("{name}-{id}"));
        let kind = if self.is_openshift() {
            "openshift"
        } else {
            "kubernetes"
        };
        let endpoints = json!({
            "publicServiceEndpointEnabled": self.public_endpoint, "publicServiceEndpointURL": public,
            "privateServiceEndpointEnabled": self.has_private_endpoint(), "privateServiceEndpointURL": private,
        });
        let mut shown = json!({
            "id": id, "name": name, "crn": self.crn(), "region": region, "state": state, "provider": self.provider(),
            "type": kind, "resourceGroup": self.group.id, "resourceGroupName": self.group.name,
            "masterKubeVersion": version, "masterURL": master_url, "serverURL": master_url, "masterStatus": master_status,
            "podSubnet": self.pod_subnet, "serviceSubnet": self.service_subnet,
            "networkPlugin": self.network_plugin.as_deref().unwrap_or("Calico"),
            "offering": self.offering.as_deref().unwrap_or(kind),
            "lifecycle": {"masterState": master_state, "masterStatus": master_status},
            "ingress": {"hostname": hostname, "secretName": secret}, "ingressHostname": hostname, "ingressSecretName": secret,
            "serviceEndpoints": endpoints, "imageSecurityEnabled": self.image_security,
            "features": {"keyProtectEnabled": self.key_protect}, "keyProtectEnabled": self.key_protect,
        });
        fields::merge(&mut shown, &endpoints);
        match &self.classic {
            None => shown["vpcs"] = json!([self.vpc]),
            Some(Classic {
                data_center, vlans, ..
            }) => {
                let vlans = vlans.iter().filter(|it| !it.is_empty());
                shown["vlans"] = vlans
                    .map(|id| json!({"id": id, "zone": data_center, "subnets": []}))
                    .collect();
                shown["dataCenter"] = data_center.as_str().into();
            }
        }
        shown
    }
}

fn scan(call: &mut Call<'_>, view: Option<View>, wanted: impl Fn(&Value) -> bool) -> Vec<Cluster> {
    let now = now(call);
    let found = call
        .scan(view, CLUSTER, "", wanted)
        .into_iter()
        .map(|(_, cluster)| cluster);
    found
        .filter(|cluster| cluster.deleted.is_none_or(|since| now < since + TEARDOWN))
        .collect()
}

/// The cluster that the parameter `cluster` names, by id or by name.
pub(super) fn find(call: &mut Call<'_>, view: Option<View>) -> Result<Cluster, Error> {
    let (asked, now) = (required(call, "cluster")?, now(call));
    let id = scan(call, view, |it| it["name"] == asked)
        .pop()
        .map_or(asked, |cluster| cluster.id);
    call.read(view, CLUSTER, &id)
        .filter(|it| it.deleted.is_none_or(|since| now < since + TEARDOWN))
        .ok_or_else(|| {
            let advice =
                "If applicable, make sure that you target the correct account and resource group.";
            Error::new(404, "G0004", format!("{NOT_FOUND}. {advice}"))
        })
}

/// The cluster that a call changes, or changes a part of. The call's own view must show it first.
pub(super) fn load(call: &mut Call<'_>) -> Result<Cluster, Error> {
    find(call, Some(View::Reference))?;
    let cluster = find(call, None)?;
    match cluster.deleted {
        Some(_) => Err(Error::new(409, "E0019", "The cluster is being deleted.")),
        None => Ok(cluster),
    }
}

fn create(call: &mut Call<'_>, created: Moment) -> Answer {
    let new = NewCluster {
        pool: call.param("workerPool")?,
        version: optional(call, "kubeVersion")?,
        public_endpoint: call.maybe("disablePublicServiceEndpoint")? != Some(true),
        classic: None,
    };
    Ok(Reply::new(
        201,
        json!({"clusterID": provision(call, new, created)?}),
    ))
}

/// Stores a new cluster with its default pool, and returns its id.
pub(super) fn provision(
    call: &mut Call<'_>,
    new: NewCluster,
    created: Moment,
) -> Result<String, Error> {
    let (name, pool) = (required(call, "name")?, new.pool);
    let (region, group) = (
        pool.region(call, new.classic.is_some())?,
        keys::group(call)?,
    );
    keys::ensure(call, &region, &group)?;
    if !scan(call, None, |it| it["name"] == name).is_empty() {
        return Err(Error::new(
            409,
            "E0007",
            "A cluster with the same name already exists. Choose another name.",
        ));
    }
    let cluster = Cluster {
        id: call.id("0123456789abcdefghijklmnopqrstuv", 20),
        name,
        region,
        group,
        created,
        deleted: None,
        version: built(new.version.as_deref().unwrap_or(DEFAULT_VERSION)),
        update: None,
        vpc: pool.vpc.clone(),
        pod_subnet: optional(call, "podSubnet")?.unwrap_or_else(|| "172.17.0.0/18".into()),
        service_subnet: optional(call, "serviceSubnet")?.unwrap_or_else(|| "172.21.0.0/16".into()),
        public_endpoint: new.public_endpoint,
        key_protect: false,
        image_security: false,
        classic: new.classic,
        network_plugin: optional(call, "networkPlugin")?,
        offering: optional(call, "offering")?,
    };
    call.put(CLUSTER, &cluster.id, &cluster);
    pools::add_default(call, &cluster, pool)?;
    Ok(cluster.id)
}

/// A cluster that has been ready for a while, with one worker.
fn give(call: &mut Call<'_>) -> Answer {
    let zone = optional(call, "zone")?.unwrap_or_else(|| "us-south-1".into());
    let vpc = optional(call, "vpc_id")?.unwrap_or_else(|| format!("r006-{}", call.uuid()));
    let zones = json!([{"id": zone, "subnetID": format!("0717-{}", call.uuid())}]);
    let hosts = optional(call, "host_pool")?;
    call.default_param(
        "workerPool",
        json!({"flavor": "bx2.4x16", "vpcID": vpc, "workerCount": 1, "zones": zones, "hostPoolID": hosts}),
    );
    call.default_param("kubeVersion", optional(call, "kube_version")?);
    create(call, now(call) - 2 * INGRESS_READY)
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    let cluster = find(call, Some(View::Get))?;
    let mut shown = cluster.show(now(call));
    shown["workerCount"] = workers::count(call, &cluster).into();
    Ok(Reply::ok(shown))
}

pub(super) fn list(call: &mut Call<'_>, classic: bool) -> Answer {
    let wanted = filter(call, &[("resource_group", "/group/id")])?;
    let found = scan(call, Some(View::List), |it| {
        it["classic"].is_object() == classic && wanted(it)
    });
    Ok(Reply::ok(
        found
            .iter()
            .map(|cluster| cluster.show(now(call)))
            .collect(),
    ))
}

fn delete(call: &mut Call<'_>) -> Answer {
    find(call, Some(View::Get))?;
    let mut cluster = find(call, None)?;
    cluster.deleted.get_or_insert(now(call));
    call.put(CLUSTER, &cluster.id, &cluster);
    let parts = format!("{}/", cluster.id);
    call.delete_all(pools::POOL, &parts, |_| true);
    call.delete_all(workers::WORKER, &parts, |_| true);
    call.delete_all(addons::ADDON, &parts, |_| true);
    call.delete_all(albs::ALB, &parts, |_| true);
    call.delete_all(bindings::BINDING, &parts, |_| true);
    TYPES.release(call, CLUSTER.name(), &cluster.id, &cluster.id)?;
    tags::forget(call, &cluster.crn());
    Ok(Reply::empty(204))
}
