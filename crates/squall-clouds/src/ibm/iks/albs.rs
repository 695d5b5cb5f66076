//! Ingress load balancers. Each zone of a cluster gets a public one that is enabled and a private one that is not.
//! None can be deleted but with its cluster.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::clusters::{self, Cluster};
use super::{IKS, MASTER_READY, WORKER_READY, now, workers};
use crate::ibm::declared::claim;
use crate::ibm::{last_id, optional, required};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Problem, Reply, Resource, View};

/// Under `cluster/id`.
pub(super) const ALB: Kind<Alb> = Kind::new("ibm.iks.alb");

#[derive(Serialize, Deserialize)]
pub(super) struct Alb {
    id: String,
    cluster: String,
    kind: String,
    zone: String,
    enabled: bool,
    vlan: String,
    address: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CreateAlb {
    #[serde(rename = "type")]
    kind: String,
    zone: String,
    #[serde(default)]
    enable_by_default: bool,
    #[serde(default, rename = "vlanID")]
    vlan: String,
    #[serde(default)]
    ip: String,
}

pub(super) fn catalog() -> Catalog {
    let types = [
        "ibm_container_alb",
        "ibm_container_alb_create",
        "ibm_container_vpc_alb",
        "ibm_container_vpc_alb_create",
    ];
    let single = [
        IKS.op(
            "CreateAlb",
            &[
                "POST /v2/alb/vpc/createAlb",
                "POST /v1/alb/clusters/{cluster}/zone/{zone}",
            ],
            create,
        ),
        IKS.op(
            "GetAlb",
            &["GET /v2/alb/getAlb", "GET /v1/alb/albs/{albID}"],
            get,
        ),
        IKS.op(
            "EnableAlb",
            &["POST /v2/alb/vpc/enableAlb", "POST /v1/alb/albs"],
            |call| switch(call, true),
        ),
        IKS.op(
            "DisableAlb",
            &["POST /v2/alb/vpc/disableAlb", "DELETE /v1/alb/albs/{albID}"],
            |call| switch(call, false),
        ),
    ];
    Catalog::default()
        .operations([IKS.op(
            "ListAlbs",
            &[
                "GET /v2/alb/getClusterAlbs",
                "GET /v1/alb/clusters/{cluster}",
            ],
            list,
        )])
        .operations(single.map(|it| it.behind_stubs()))
        .objects([Object::new(ALB)])
        .resources(types.map(|name| Resource::new(name, ALB, |it| vec![claim(ALB, &last_id(it))])))
        .data_sources([
            "ibm_container_alb",
            "ibm_container_vpc_alb",
            "ibm_container_vpc_cluster_alb",
        ])
}

impl Alb {
    fn key(&self) -> String {
        format!("{}/{}", self.cluster, self.id)
    }

    /// The fields of `/v1` and of `/v2` together.
    fn show(&self) -> Value {
        json!({
            "albID": self.id, "cluster": self.cluster, "clusterID": self.cluster, "albType": self.kind, "zone": self.zone,
            "enable": self.enabled, "state": if self.enabled { "enabled" } else { "disabled" },
            "status": if self.enabled { "healthy" } else { "" }, "numOfInstances": "2", "resize": false,
            "disableDeployment": false, "vlanID": self.vlan, "albip": self.address,
        })
    }
}

fn new(call: &mut Call<'_>, cluster: &Cluster, request: CreateAlb) -> Alb {
    let siblings = call.search(None, ALB, &format!("{}/", cluster.id), |it| {
        it.kind == request.kind
    });
    Alb {
        id: format!(
            "{}-cr{}-alb{}",
            request.kind,
            cluster.id,
            siblings.len() + 1
        ),
        cluster: cluster.id.clone(),
        kind: request.kind,
        zone: request.zone,
        enabled: request.enable_by_default,
        vlan: request.vlan,
        address: request.ip,
    }
}

/// Gives a zone its two, unless it has some. An OpenShift cluster has routers in their place.
pub(super) fn add_defaults(call: &mut Call<'_>, cluster: &Cluster, zone: &str) {
    let known = call.search(None, ALB, &format!("{}/", cluster.id), |it| it.zone == zone);
    if !known.is_empty() || cluster.is_openshift() || !cluster.has_ingress() {
        return;
    }
    for kind in ["private", "public"] {
        let request = CreateAlb {
            kind: kind.into(),
            zone: zone.into(),
            enable_by_default: kind == "public",
            ..CreateAlb::default()
        };
        let alb = new(call, cluster, request);
        call.put_implicit(ALB, &alb.key(), &alb);
    }
}

fn create(call: &mut Call<'_>) -> Answer {
    let (cluster, request) = (clusters::load(call)?, call.input::<CreateAlb>()?);
    if !["public", "private"].contains(&&*request.kind) {
        return Err(call.error(Problem::Malformed(
            "`type` must be public or private".into(),
        )));
    }
    if !workers::are_in_zone(call, &cluster, &request.zone) {
        return Err(call.error(Problem::Malformed(format!(
            "the cluster has no worker in {}",
            request.zone
        ))));
    }
    let alb = new(call, &cluster, request);
    call.put(ALB, &alb.key(), &alb);
    Ok(Reply::new(
        201,
        json!({"alb": alb.id, "cluster": cluster.id}),
    ))
}

fn find(call: &mut Call<'_>, view: Option<View>) -> Result<Alb, Error> {
    let id = required(call, "albID")?;
    let found = call.search(view, ALB, "", |it| it.id == id).pop();
    found
        .map(|(_, alb)| alb)
        .ok_or_else(|| Error::new(404, "E0b00", "The specified ALB could not be found."))
}

fn get(call: &mut Call<'_>) -> Answer {
    Ok(Reply::ok(find(call, Some(View::Get))?.show()))
}

/// They are listed once the first workers are ready.
fn list(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::find(call, Some(View::Get))?;
    let mut albs = Vec::new();
    if now(call) >= cluster.created + MASTER_READY + WORKER_READY {
        albs.extend(
            call.list(ALB, &format!("{}/", cluster.id))
                .iter()
                .map(Alb::show),
        );
    }
    Ok(Reply::ok(
        json!({"id": cluster.id, "region": cluster.region, "alb": albs}),
    ))
}

fn switch(call: &mut Call<'_>, enabled: bool) -> Answer {
    find(call, Some(View::Reference))?;
    let mut alb = Alb {
        enabled,
        ..find(call, None)?
    };
    if let Some(address) = optional(call, "albip")? {
        alb.address = address;
    }
    call.put(ALB, &alb.key(), &alb);
    Ok(Reply::empty(204))
}
