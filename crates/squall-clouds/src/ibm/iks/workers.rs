//! Worker nodes. They follow their pool, and one that is deleted stays listed under `showDeleted`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::clusters::{self, Cluster};
use super::pools::{POOL, Pool, Zone};
use super::{IKS, MASTER_READY, Moment, TEARDOWN, WORKER_READY, is_v1, now};
use crate::ibm::{optional, required};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Problem, Reply, View};

/// Under `cluster/id`.
pub(super) const WORKER: Kind<Worker> = Kind::new("ibm.iks.worker");

const NOT_FOUND: &str = "The specified worker node could not be found";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Worker {
    id: String,
    pool_id: String,
    pool_name: String,
    flavor: String,
    zone: Zone,
    isolation: String,
    host_pool: Option<String>,
    operating_system: String,
    version: String,
    ready: Moment,
    deleted: Option<Moment>,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            IKS.op(
                "GetWorker",
                &[
                    "GET /v2/vpc/getWorker",
                    "GET /v1/clusters/{cluster}/workers/{worker}",
                ],
                get,
            ),
            IKS.op(
                "GetClassicWorker",
                &["GET /v1/workers/{worker}"],
                get_anywhere,
            )
            .behind_stubs(),
            IKS.op(
                "ListWorkers",
                &[
                    "GET /v2/vpc/getWorkers",
                    "GET /v2/getWorkers",
                    "GET /v1/clusters/{cluster}/workers",
                ],
                list,
            ),
            IKS.op(
                "UpdateClassicWorker",
                &["PUT /v1/clusters/{cluster}/workers/{worker}"],
                reload,
            )
            .behind_stubs(),
            IKS.op("ReplaceWorker", &["POST /v2/vpc/replaceWorker"], replace),
        ])
        .objects([Object::new(WORKER)
            .gone_when(|it| !it["deleted"].is_null())
            .symptom("ibm.iks.GetWorker.get", NOT_FOUND)])
        .data_sources([
            "ibm_container_cluster_worker",
            "ibm_container_vpc_cluster_worker",
        ])
}

impl Worker {
    fn state(&self, now: Moment) -> &'static str {
        match self.deleted {
            Some(since) if now >= since + TEARDOWN => "deleted",
            Some(_) => "deleting",
            None if now >= self.ready => "deployed",
            None if now >= self.ready - WORKER_READY => "provisioning",
            None => "provision_pending",
        }
    }

    fn show(&self, call: &Call<'_>, cluster: &Cluster) -> Value {
        let (state, target) = (self.state(now(call)), cluster.version(now(call)));
        if is_v1(call) {
            let (state, status) = if state == "deployed" {
                ("normal", "Ready")
            } else {
                (state, "")
            };
            return json!({
                "id": self.id, "poolid": self.pool_id, "poolName": self.pool_name, "machineType": self.flavor,
                "location": self.zone.id, "privateVlan": self.zone.private_vlan, "publicVlan": self.zone.public_vlan,
                "isolation": self.isolation, "kubeVersion": self.version, "targetVersion": target, "state": state, "status": status,
            });
        }
        let desired = if self.deleted.is_some() {
            "deleted"
        } else {
            "deployed"
        };
        json!({
            "id": self.id, "poolID": self.pool_id, "poolName": self.pool_name, "flavor": self.flavor,
            "location": self.zone.id, "kubeVersion": {"actual": self.version, "desired": self.version, "target": target},
            "dedicatedHostPoolId": self.host_pool,
            "lifecycle": {"actualState": state, "desiredState": desired, "actualOperatingSystem": self.operating_system},
            "health": {"state": if state == "deployed" { "normal" } else { "pending" }},
            "networkInterfaces": [{"subnetID": self.zone.subnet, "primary": true}],
        })
    }

    fn save(&self, call: &mut Call<'_>, cluster: &Cluster) {
        call.put_implicit(WORKER, &format!("{}/{}", cluster.id, self.id), self);
    }

    /// Gives it the version of its master, and the operating system of its pool.
    fn update(&mut self, call: &mut Call<'_>, cluster: &Cluster) {
        cluster.version(now(call)).clone_into(&mut self.version);
        if let Some(pool) = call.newest(POOL, &format!("{}/{}", cluster.id, self.pool_name)) {
            self.operating_system = pool.spec.operating_system(cluster).into();
        }
    }

    /// Orders a new worker like this one. Workers are numbered in their cluster, so that they list in that order.
    fn order(&self, call: &mut Call<'_>, cluster: &Cluster, number: usize, at: Moment) {
        let id = format!("kube-{}-{number:08x}", cluster.id);
        let ready = at.max(cluster.created + MASTER_READY) + WORKER_READY;
        Self {
            id,
            ready,
            deleted: None,
            ..self.clone()
        }
        .save(call, cluster);
    }
}

fn all(call: &mut Call<'_>, cluster: &Cluster) -> Vec<Worker> {
    call.scan(None, WORKER, &format!("{}/", cluster.id), |_| true)
        .into_iter()
        .map(|(_, worker)| worker)
        .collect()
}

pub(super) fn count(call: &mut Call<'_>, cluster: &Cluster) -> usize {
    all(call, cluster)
        .iter()
        .filter(|it| it.deleted.is_none())
        .count()
}

pub(super) fn are_in_zone(call: &mut Call<'_>, cluster: &Cluster, zone: &str) -> bool {
    all(call, cluster)
        .iter()
        .any(|it| it.deleted.is_none() && it.zone.id == zone)
}

/// Orders and deletes workers until each zone of the pool has its count.
pub(super) fn reconcile(call: &mut Call<'_>, cluster: &Cluster, pool: &Pool, at: Moment) {
    let mut surplus = all(call, cluster);
    let mut number = surplus.len();
    surplus.retain(|worker| worker.pool_id == pool.id && worker.deleted.is_none());
    for zone in &pool.spec.zones {
        let kept = surplus
            .extract_if(.., |worker| worker.zone.id == zone.id)
            .take(pool.spec.worker_count)
            .count();
        let model = Worker {
            id: String::new(),
            pool_id: pool.id.clone(),
            pool_name: pool.name.clone(),
            flavor: pool.spec.flavor.clone(),
            zone: zone.clone(),
            isolation: pool.spec.isolation().into(),
            host_pool: pool.spec.host_pool.clone(),
            operating_system: pool.spec.operating_system(cluster).into(),
            version: cluster.version(at).to_owned(),
            ready: at,
            deleted: None,
        };
        for _ in kept..pool.spec.worker_count {
            number += 1;
            model.order(call, cluster, number, at);
        }
    }
    for worker in surplus {
        Worker {
            deleted: Some(at),
            ..worker
        }
        .save(call, cluster);
    }
}

fn missing() -> Error {
    Error::new(404, "E0012", format!("{NOT_FOUND}."))
}

fn get(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::find(call, Some(View::Reference))?;
    let key = format!("{}/{}", cluster.id, required(call, "worker")?);
    let worker = call.get(WORKER, &key).ok_or_else(missing)?;
    Ok(Reply::ok(worker.show(call, &cluster)))
}

/// A worker's id has that of its cluster in it.
fn get_anywhere(call: &mut Call<'_>) -> Answer {
    let id = required(call, "worker")?;
    call.params["cluster"] = id.split('-').nth(1).ok_or_else(missing)?.into();
    get(call)
}

/// A classic worker keeps its id when it is reloaded or updated, and takes as long as a new one.
fn reload(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::load(call)?;
    let key = format!("{}/{}", cluster.id, required(call, "worker")?);
    let mut worker = call
        .newest(WORKER, &key)
        .filter(|it| it.deleted.is_none())
        .ok_or_else(missing)?;
    match &*required(call, "action")? {
        "update" => worker.update(call, &cluster),
        "reload" | "reboot" | "os_reboot" | "power_cycle" => {}
        other => return Err(call.error(Problem::Malformed(format!("`action` cannot be {other}")))),
    }
    worker.ready = now(call) + WORKER_READY;
    call.put(WORKER, &key, &worker);
    Ok(Reply::empty(204))
}

fn list(call: &mut Call<'_>) -> Answer {
    let (cluster, now) = (clusters::find(call, Some(View::Reference))?, now(call));
    let (pool, deleted) = (
        optional(call, "pool")?,
        call.maybe("showDeleted")? == Some(true),
    );
    let in_pool = |it: &Value| {
        pool.as_ref()
            .is_none_or(|pool| it["pool_id"] == *pool || it["pool_name"] == *pool)
    };
    let found = call.scan(
        Some(View::List),
        WORKER,
        &format!("{}/", cluster.id),
        in_pool,
    );
    let shown = found
        .iter()
        .filter(|(_, worker)| deleted || worker.state(now) != "deleted");
    Ok(Reply::ok(
        shown
            .map(|(_, worker)| worker.show(call, &cluster))
            .collect(),
    ))
}

fn replace(call: &mut Call<'_>) -> Answer {
    let (cluster, id, now) = (
        clusters::load(call)?,
        required(call, "workerID")?,
        now(call),
    );
    let workers = all(call, &cluster);
    let mut worker = workers
        .iter()
        .find(|it| it.id == id && it.deleted.is_none())
        .ok_or_else(missing)?
        .clone();
    Worker {
        deleted: Some(now),
        ..worker.clone()
    }
    .save(call, &cluster);
    if call.maybe("update")? == Some(true) {
        worker.update(call, &cluster);
    }
    worker.order(call, &cluster, workers.len() + 1, now);
    Ok(Reply::empty(204))
}
