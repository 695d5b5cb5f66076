//! Clusters on classic infrastructure, and the `/v1` calls that only they have. VLANs are taken on trust.

use serde::Deserialize;
use serde_json::{Value, json};

use super::clusters::{self, Classic, NewCluster};
use super::pools::{self, PoolRequest, Zone};
use super::{IKS, albs, now};
use crate::ibm::{behind_stubs, filter, last_id, required};
use crate::{Answer, Call, Catalog, Claim, Kind, Object, Reply, Resource, View, non_empty};

/// A portable subnet of the account, under its id. It can only be `given`.
const SUBNET: Kind = Kind::new("ibm.iks.classic_subnet");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CreateCluster {
    #[serde(deserialize_with = "non_empty")]
    data_center: String,
    worker_num: Option<usize>,
    #[serde(default)]
    master_version: String,
    #[serde(default)]
    private_vlan: String,
    #[serde(default)]
    public_vlan: String,
    #[serde(default)]
    no_subnet: bool,
    /// The service spells it so.
    #[serde(default, rename = "privateSeviceEndpoint")]
    private_endpoint: bool,
    #[serde(default, rename = "publicServiceEndpoint")]
    public_endpoint: bool,
    #[serde(default, rename = "GatewayEnabled")]
    gateway: bool,
}

/// What the requests for a cluster and for a pool both say about the workers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Machines {
    #[serde(deserialize_with = "non_empty")]
    machine_type: String,
    #[serde(default)]
    disk_encryption: bool,
    isolation: Option<String>,
    operating_system: Option<String>,
}

pub(super) fn catalog() -> Catalog {
    let cluster = |it: &Value| vec![Claim::owns(clusters::CLUSTER, last_id(it))];
    let catalog = Catalog::default()
        .operations([
            IKS.op("CreateClassicCluster", &["POST /v1/clusters"], create),
            IKS.op(
                "GetClassicCluster",
                &["GET /v1/clusters/{cluster}"],
                clusters::get,
            ),
            IKS.op("ListClassicClusters", &["GET /v1/clusters"], |call| {
                clusters::list(call, true)
            }),
            IKS.op(
                "CreateClassicWorkerPool",
                &["POST /v1/clusters/{cluster}/workerpools"],
                create_pool,
            ),
            IKS.op("ListClassicSubnets", &["GET /v1/subnets"], list_subnets),
            IKS.op(
                "AddClassicSubnet",
                &["PUT /v1/clusters/{cluster}/subnets/{subnet}"],
                add_subnet,
            ),
        ])
        .objects([Object::new(SUBNET).given(&["id", "type"].map(|it| (it, it)), give_subnet)])
        .resources([
            Resource::new("ibm_container_cluster", clusters::CLUSTER, cluster),
            Resource::new("ibm_container_cluster_feature", clusters::CLUSTER, |_| {
                Vec::new()
            }),
            Resource::new("ibm_container_worker_pool", pools::POOL, pools::claims),
            Resource::new(
                "ibm_container_worker_pool_zone_attachment",
                pools::POOL,
                |_| Vec::new(),
            ),
        ])
        .data_sources(["ibm_container_cluster", "ibm_container_worker_pool"]);
    behind_stubs(catalog)
}

impl Machines {
    fn pool(self, worker_count: usize, zones: Vec<Zone>) -> PoolRequest {
        let suffix = if self.disk_encryption {
            ".encrypted"
        } else {
            ""
        };
        PoolRequest {
            flavor: format!("{}{suffix}", self.machine_type),
            worker_count,
            zones,
            isolation: self.isolation,
            operating_system: self.operating_system,
            ..PoolRequest::default()
        }
    }
}

fn create(call: &mut Call<'_>) -> Answer {
    let request: CreateCluster = call.input()?;
    if request.gateway {
        return Err(call.unserved("it has no gateway clusters"));
    }
    let classic = Classic {
        data_center: request.data_center.clone(),
        has_ingress: !request.no_subnet && !request.public_vlan.is_empty(),
        private_endpoint: request.private_endpoint,
        vlans: [request.private_vlan.clone(), request.public_vlan.clone()],
    };
    let zone = Zone {
        id: request.data_center,
        private_vlan: request.private_vlan,
        public_vlan: request.public_vlan,
        ..Zone::default()
    };
    let new = NewCluster {
        pool: call
            .input::<Machines>()?
            .pool(request.worker_num.unwrap_or(1), vec![zone]),
        version: Some(request.master_version).filter(|it| !it.is_empty()),
        // A cluster has at least one endpoint.
        public_endpoint: request.public_endpoint || !request.private_endpoint,
        classic: Some(classic),
    };
    let id = clusters::provision(call, new, now(call))?;
    Ok(Reply::new(201, json!({"id": id})))
}

fn create_pool(call: &mut Call<'_>) -> Answer {
    let zones = call.maybe("zones")?.unwrap_or_default();
    let mut spec = call
        .input::<Machines>()?
        .pool(call.param("sizePerZone")?, zones);
    spec.labels = call.maybe("labels")?;
    Ok(Reply::new(201, json!({"id": pools::add(call, spec)?})))
}

fn give_subnet(call: &mut Call<'_>) -> Answer {
    let id = required(call, "id")?;
    let subnet = json!({"id": id, "type": required(call, "type")?});
    call.put(SUBNET, &id, &subnet);
    Ok(Reply::ok(subnet))
}

/// A `given` subnet is in every location.
fn list_subnets(call: &mut Call<'_>) -> Answer {
    let wanted = filter(call, &[("type", "/type")])?;
    let found = call.scan(Some(View::List), SUBNET, "", wanted);
    Ok(Reply::ok(found.into_iter().map(|(_, it)| it).collect()))
}

/// A cluster that was made with no subnet gets its ingress with its first public one.
fn add_subnet(call: &mut Call<'_>) -> Answer {
    let (mut cluster, id) = (clusters::load(call)?, required(call, "subnet")?);
    let is_public = call
        .reference(SUBNET, &id)
        .is_some_and(|it| it["type"] == "public");
    if let Some(classic) = cluster.classic.as_mut().filter(|_| is_public) {
        classic.has_ingress = true;
        let zone = classic.data_center.clone();
        call.put(clusters::CLUSTER, &cluster.id, &cluster);
        albs::add_defaults(call, &cluster, &zone);
    }
    Ok(Reply::empty(204))
}
