//! Worker pools and their zones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::clusters::{self, Cluster};
use super::{IKS, Moment, albs, is_v1, now, workers};
use crate::ibm::declared::claim;
use crate::ibm::{last_id, optional, places, required};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Problem, Reply, Resource, View};

/// Under `cluster/name`.
pub(super) const POOL: Kind<Pool> = Kind::new("ibm.iks.worker_pool");

const NOT_FOUND: &str = "The specified worker pool could not be found";

/// The service's quota for a region, applied here to each pool.
const MOST_WORKERS: usize = 500;

#[derive(Serialize, Deserialize)]
pub(super) struct Pool {
    pub id: String,
    pub name: String,
    pub spec: PoolRequest,
    taints: Option<BTreeMap<String, String>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PoolRequest {
    pub flavor: String,
    #[serde(rename = "vpcID")]
    pub vpc: String,
    /// In each zone.
    pub worker_count: usize,
    pub zones: Vec<Zone>,
    pub labels: Option<BTreeMap<String, String>>,
    pub operating_system: Option<String>,
    pub isolation: Option<String>,
    /// A pool of dedicated hosts. The request for a cluster has another name for it than that for a pool.
    #[serde(alias = "hostPoolID")]
    pub host_pool: Option<String>,
    pub worker_volume_encryption: Option<BTreeMap<String, String>>,
    pub secondary_storage_option: Option<String>,
}

/// A zone has a subnet in a VPC, and VLANs on classic infrastructure.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Zone {
    pub id: String,
    #[serde(default, rename = "subnetID")]
    pub subnet: String,
    #[serde(default)]
    pub private_vlan: String,
    #[serde(default)]
    pub public_vlan: String,
}

pub(super) fn claims(attributes: &Value) -> Vec<Claim> {
    vec![claim(POOL, &last_id(attributes))]
}

pub(super) fn catalog() -> Catalog {
    let zone = "/v1/clusters/{cluster}/workerpools/{workerpool}/zones";
    let others = [
        IKS.op(
            "SetWorkerPoolOperatingSystem",
            &["POST /v2/setWorkerPoolOperatingSystem"],
            set_operating_system,
        ),
        IKS.op("AddClassicZone", &[&format!("POST {zone}")], |call| {
            add_zone(call, "workerpool")
        }),
        IKS.op(
            "UpdateClassicZone",
            &[&format!("PATCH {zone}/{{zone}}")],
            update_zone,
        ),
    ];
    Catalog::default()
        .operations([
            IKS.op(
                "CreateWorkerPool",
                &["POST /v2/vpc/createWorkerPool"],
                create,
            ),
            IKS.op(
                "GetWorkerPool",
                &[
                    "GET /v2/vpc/getWorkerPool",
                    "GET /v2/getWorkerPool",
                    "GET /v1/clusters/{cluster}/workerpools/{workerpool}",
                ],
                get,
            ),
            IKS.op(
                "ListWorkerPools",
                &[
                    "GET /v2/vpc/getWorkerPools",
                    "GET /v2/getWorkerPools",
                    "GET /v1/clusters/{cluster}/workerpools",
                ],
                list,
            ),
            IKS.op(
                "UpdateWorkerPool",
                &["PATCH /v1/clusters/{cluster}/workerpools/{workerpool}"],
                update,
            ),
            IKS.op(
                "SetWorkerPoolTaints",
                &["POST /v2/setWorkerPoolTaints"],
                set_taints,
            ),
            IKS.op(
                "DeleteWorkerPool",
                &["DELETE /v1/clusters/{cluster}/workerpools/{workerpool}"],
                delete,
            ),
            IKS.op("AddZone", &["POST /v2/vpc/createWorkerPoolZone"], |call| {
                add_zone(call, "workerPoolID")
            }),
            IKS.op(
                "RemoveZone",
                &["DELETE /v1/clusters/{cluster}/workerpools/{workerpool}/zones/{zone}"],
                remove_zone,
            ),
        ])
        .operations(others.map(|it| it.behind_stubs()))
        .objects([Object::new(POOL).symptom("ibm.iks.GetWorkerPool.get", NOT_FOUND)])
        .resources([Resource::new("ibm_container_vpc_worker_pool", POOL, claims)])
        .data_sources([
            "ibm_container_vpc_cluster_worker_pool",
            "ibm_container_vpc_worker_pool",
        ])
}

impl Zone {
    fn region(&self, is_classic: bool) -> Option<&str> {
        match is_classic {
            true => places::region_of_data_center(&self.id),
            false => places::region_of(&self.id),
        }
    }
}

impl PoolRequest {
    /// The region of its first zone. A request to create a cluster names none of its own.
    pub(super) fn region(&self, call: &Call<'_>, is_classic: bool) -> Result<String, Error> {
        let region = self.zones.first().and_then(|zone| zone.region(is_classic));
        let why = match is_classic {
            true => "`dataCenter` must name a data center such as dal10",
            false => "`zones` must name a zone such as us-south-1",
        };
        region
            .map(str::to_owned)
            .ok_or_else(|| call.error(Problem::Malformed(why.into())))
    }

    /// The operating system of its new workers.
    pub(super) fn operating_system(&self, cluster: &Cluster) -> &str {
        let usual = if cluster.is_openshift() {
            "RHCOS"
        } else {
            "UBUNTU_24_64"
        };
        self.operating_system.as_deref().unwrap_or(usual)
    }

    pub(super) fn isolation(&self) -> &str {
        self.isolation
            .as_deref()
            .filter(|it| !it.is_empty())
            .unwrap_or("public")
    }

    fn check(&self, call: &Call<'_>, cluster: &Cluster) -> Result<(), Error> {
        let is_classic = cluster.classic.is_some();
        let stray = self
            .zones
            .iter()
            .find(|zone| zone.region(is_classic) != Some(&cluster.region));
        let repeated = |zone: &&Zone| {
            self.zones
                .iter()
                .filter(|other| other.id == zone.id)
                .count()
                > 1
        };
        let why = match (stray, self.zones.iter().find(repeated)) {
            (Some(zone), _) => format!("the zone {} is not in {}", zone.id, cluster.region),
            (_, Some(zone)) => format!("the pool already has the zone {}", zone.id),
            _ if !is_classic && self.zones.iter().any(|it| it.subnet.is_empty()) => {
                "a zone has no `subnetID`".into()
            }
            _ if self.flavor.is_empty() => "`flavor` is empty".into(),
            _ if self.worker_count.saturating_mul(self.zones.len()) > MOST_WORKERS => {
                format!("the quota is {MOST_WORKERS} workers")
            }
            _ => return Ok(()),
        };
        Err(call.error(Problem::Malformed(why)))
    }
}

impl Pool {
    fn new(call: &mut Call<'_>, cluster: &Cluster, name: String, spec: PoolRequest) -> Self {
        Self {
            id: format!("{}-{}", cluster.id, call.hex(7)),
            name,
            spec,
            taints: None,
        }
    }

    fn key(&self, cluster: &Cluster) -> String {
        format!("{}/{}", cluster.id, self.name)
    }

    /// Stores it, and orders or deletes workers until they fit it.
    fn save(&self, call: &mut Call<'_>, cluster: &Cluster) -> Result<(), Error> {
        self.spec.check(call, cluster)?;
        call.put(POOL, &self.key(cluster), self);
        self.populate(call, cluster, now(call));
        Ok(())
    }

    fn populate(&self, call: &mut Call<'_>, cluster: &Cluster, at: Moment) {
        workers::reconcile(call, cluster, self, at);
        for zone in &self.spec.zones {
            albs::add_defaults(call, cluster, &zone.id);
        }
    }

    fn show(&self, call: &Call<'_>, cluster: &Cluster) -> Value {
        let (spec, count) = (&self.spec, self.spec.worker_count);
        let (system, isolation) = (spec.operating_system(cluster), spec.isolation());
        if is_v1(call) {
            let zone = |it: &Zone| json!({"id": it.id, "workerCount": count, "privateVlan": it.private_vlan, "publicVlan": it.public_vlan});
            return json!({
                "id": self.id, "name": self.name, "machineType": spec.flavor, "sizePerZone": count, "state": "active",
                "region": cluster.region, "zones": Vec::from_iter(spec.zones.iter().map(zone)), "labels": spec.labels,
                "operatingSystem": system, "isolation": isolation, "isBalanced": true,
            });
        }
        let zone = |it: &Zone| json!({"id": it.id, "workerCount": count, "subnets": [{"id": it.subnet, "primary": true}]});
        json!({
            "id": self.id, "poolName": self.name, "provider": cluster.provider(), "flavor": spec.flavor, "vpcID": spec.vpc,
            "workerCount": count, "zones": Vec::from_iter(spec.zones.iter().map(zone)), "labels": spec.labels,
            "taints": self.taints, "operatingSystem": system, "isolation": isolation,
            "dedicatedHostPoolId": spec.host_pool, "workerVolumeEncryption": spec.worker_volume_encryption,
            "secondaryStorageOption": spec.secondary_storage_option.as_ref().map(|name| json!({"name": name})),
            "lifecycle": {"actualState": "active", "desiredState": "active"},
        })
    }
}

/// The pool that comes with a cluster is called `default`, whatever the request says.
pub(super) fn add_default(
    call: &mut Call<'_>,
    cluster: &Cluster,
    spec: PoolRequest,
) -> Result<(), Error> {
    spec.check(call, cluster)?;
    let pool = Pool::new(call, cluster, "default".into(), spec);
    call.put_implicit(POOL, &pool.key(cluster), &pool);
    pool.populate(call, cluster, cluster.created);
    Ok(())
}

/// The pool that a parameter names, by id or by name.
fn find(
    call: &mut Call<'_>,
    view: Option<View>,
    cluster: &Cluster,
    param: &str,
) -> Result<Pool, Error> {
    let (asked, prefix) = (required(call, param)?, format!("{}/", cluster.id));
    let key = call
        .scan(view, POOL, &prefix, |it| it["id"] == asked)
        .pop()
        .map_or(prefix + &asked, |(key, _)| key);
    call.read(view, POOL, &key)
        .ok_or_else(|| Error::new(404, "E0d26", format!("{NOT_FOUND}.")))
}

fn change(
    call: &mut Call<'_>,
    param: &str,
    edit: impl Fn(&Call<'_>, &mut Pool) -> Result<(), Error>,
) -> Answer {
    let cluster = clusters::load(call)?;
    let mut pool = find(call, None, &cluster, param)?;
    edit(call, &mut pool)?;
    pool.save(call, &cluster)?;
    Ok(Reply::empty(202))
}

fn create(call: &mut Call<'_>) -> Answer {
    let spec = call.input()?;
    Ok(Reply::new(201, json!({"workerPoolID": add(call, spec)?})))
}

/// Adds a pool to the cluster that the call names, and returns its id.
pub(super) fn add(call: &mut Call<'_>, spec: PoolRequest) -> Result<String, Error> {
    let (cluster, name) = (clusters::load(call)?, required(call, "name")?);
    let pool = Pool::new(call, &cluster, name, spec);
    if call.newest(POOL, &pool.key(&cluster)).is_some() {
        let message = "A worker pool with the same name already exists within the cluster. Choose another name.";
        return Err(Error::new(409, "E0d39", message));
    }
    pool.save(call, &cluster)?;
    Ok(pool.id)
}

fn get(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::find(call, Some(View::Reference))?;
    Ok(Reply::ok(
        find(call, Some(View::Get), &cluster, "workerpool")?.show(call, &cluster),
    ))
}

fn list(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::find(call, Some(View::Reference))?;
    Ok(Reply::ok(
        call.list(POOL, &format!("{}/", cluster.id))
            .iter()
            .map(|pool| pool.show(call, &cluster))
            .collect(),
    ))
}

fn update(call: &mut Call<'_>) -> Answer {
    change(call, "workerpool", |call, pool| {
        match &*required(call, "state")? {
            "resizing" => pool.spec.worker_count = call.param("sizePerZone")?,
            "labels" => pool.spec.labels = call.maybe("labels")?,
            "rebalancing" => {}
            other => {
                return Err(call.error(Problem::Malformed(format!("`state` cannot be {other}"))));
            }
        }
        Ok(())
    })
}

fn set_taints(call: &mut Call<'_>) -> Answer {
    change(call, "workerpool", |call, pool| {
        pool.taints = call
            .maybe("taints")?
            .filter(|taints: &BTreeMap<_, _>| !taints.is_empty());
        Ok(())
    })
}

fn set_operating_system(call: &mut Call<'_>) -> Answer {
    change(call, "workerPool", |call, pool| {
        pool.spec.operating_system = optional(call, "operatingSystem")?;
        Ok(())
    })
}

fn add_zone(call: &mut Call<'_>, param: &str) -> Answer {
    change(call, param, |call, pool| {
        call.input().map(|zone| pool.spec.zones.push(zone))
    })
}

/// The place in a pool's list of the zone that the call names.
fn zone_index(call: &Call<'_>, pool: &Pool) -> Result<usize, Error> {
    let zone = required(call, "zone")?;
    let index = pool.spec.zones.iter().position(|it| it.id == zone);
    index.ok_or_else(|| Error::new(404, "E0d27", "The specified zone could not be found."))
}

/// The workers that are there keep their VLANs.
fn update_zone(call: &mut Call<'_>) -> Answer {
    change(call, "workerpool", |call, pool| {
        let index = zone_index(call, pool)?;
        pool.spec.zones[index].private_vlan = required(call, "privateVlan")?;
        pool.spec.zones[index].public_vlan = optional(call, "publicVlan")?.unwrap_or_default();
        Ok(())
    })
}

fn remove_zone(call: &mut Call<'_>) -> Answer {
    change(call, "workerpool", |call, pool| {
        pool.spec.zones.remove(zone_index(call, pool)?);
        Ok(())
    })
}

fn delete(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::load(call)?;
    let mut pool = find(call, None, &cluster, "workerpool")?;
    call.delete(POOL, &pool.key(&cluster));
    pool.spec.zones.clear();
    workers::reconcile(call, &cluster, &pool, now(call));
    Ok(Reply::empty(204))
}
