//! Clusters.

mod details;
pub(super) mod libraries;
mod list;
mod offer;
mod state;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use self::state::{Phase, State};
use super::{
    caller_of, claim, done, invalid, is_usable, key, op, permissions, policies, required, text,
    types,
};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View, fields};

pub(super) const CLUSTER: Kind = Kind::new("databricks.clusters.cluster");
const STORED: Kind<Cluster> = Kind::new(CLUSTER.name());

const POOL: Kind = Kind::new("databricks.pools.instance_pool");

/// What made a cluster. Here jobs and pipelines make none.
const SOURCE: &str = "API";

/// The settings that name another object. One that this run never made is taken to exist.
const REFERENCES: [(&str, Kind); 4] = [
    ("policy_id", policies::POLICY.untyped()),
    ("instance_pool_id", POOL),
    ("driver_instance_pool_id", POOL),
    (
        "aws_attributes.instance_profile_arn",
        Kind::new("databricks.profiles.instance_profile"),
    ),
];

#[derive(Serialize, Deserialize)]
struct Cluster {
    cluster_id: String,
    /// What the client asked for, which is echoed.
    spec: Map<String, Value>,
    creator: String,
    phase: Phase,
    created_ms: i64,
    /// When it was last started or restarted.
    started_ms: i64,
    /// `None` if it was never pinned or unpinned.
    pinned: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct Autoscale {
    #[serde(default)]
    min_workers: u32,
    max_workers: u32,
}

pub(super) fn catalog() -> Catalog {
    let given = [
        "cluster_id",
        "cluster_name",
        "spark_version",
        "node_type_id",
        "num_workers",
        "workspace_id",
    ];
    Catalog::default()
        .operations([
            op(
                "clusters.CreateCluster",
                &["POST /api/2.x/clusters/create"],
                create,
            ),
            op("clusters.GetCluster", &["GET /api/2.x/clusters/get"], get),
            op(
                "clusters.ListClusters",
                &["GET /api/2.x/clusters/list"],
                list::list,
            ),
            op(
                "clusters.ListEvents",
                &["POST /api/2.x/clusters/events"],
                list_events,
            ),
            op(
                "clusters.EditCluster",
                &["POST /api/2.x/clusters/edit"],
                edit,
            ),
            op(
                "clusters.ResizeCluster",
                &["POST /api/2.x/clusters/resize"],
                resize,
            ),
            op(
                "clusters.StartCluster",
                &["POST /api/2.x/clusters/start"],
                start,
            ),
            op(
                "clusters.RestartCluster",
                &["POST /api/2.x/clusters/restart"],
                restart,
            ),
            op(
                "clusters.PinCluster",
                &["POST /api/2.x/clusters/pin"],
                |call| pin(call, true),
            ),
            op(
                "clusters.UnpinCluster",
                &["POST /api/2.x/clusters/unpin"],
                |call| pin(call, false),
            ),
            op(
                "clusters.TerminateCluster",
                &["POST /api/2.x/clusters/delete"],
                terminate,
            ),
            op(
                "clusters.DeleteCluster",
                &["POST /api/2.x/clusters/permanent-delete"],
                delete,
            ),
            op(
                "clusters.ListSparkVersions",
                &["GET /api/2.x/clusters/spark-versions"],
                offer::list_spark_versions,
            ),
            op(
                "clusters.ListZones",
                &["GET /api/2.x/clusters/list-zones"],
                offer::list_zones,
            )
            .behind_stubs(),
            op(
                "clusters.ListNodeTypes",
                &["GET /api/2.x/clusters/list-node-types"],
                offer::list_node_types,
            ),
        ])
        .objects([Object::new(CLUSTER)
            .given(&given.map(|field| (field, field)), give)
            .symptom(
                "databricks.clusters.GetCluster",
                "Cluster *-*-* does not exist",
            )])
        .resources([Resource::new("databricks_cluster", CLUSTER, |it| {
            let id = text(&it["id"]);
            let blocks = fields::items(it, "library").iter();
            let libraries = blocks.filter_map(|block| libraries::claim_block(&id, block));
            libraries
                .map(Claim::if_it_exists)
                .chain([claim(CLUSTER, id.clone())])
                .collect()
        })])
        .data_sources([
            "databricks_cluster",
            "databricks_clusters",
            "databricks_node_type",
            "databricks_spark_version",
            "databricks_zones",
        ])
}

pub(super) fn no_such(id: &str) -> Error {
    invalid(format!("Cluster {id} does not exist"))
}

impl Cluster {
    fn load(call: &mut Call<'_>, view: Option<View>) -> Result<Self, Error> {
        let id = required(call, "cluster_id")?;
        call.read(view, STORED, &key(call, &id))
            .ok_or_else(|| no_such(&id))
    }

    /// Loads a cluster for a change that only some states allow.
    fn load_in(call: &mut Call<'_>, allowed: &[State]) -> Result<Self, Error> {
        let cluster = Self::load(call, None)?;
        match cluster.state(call) {
            state if allowed.contains(&state) => Ok(cluster),
            state => {
                let message = format!(
                    "Cluster {} is in unexpected state {state:?}.",
                    cluster.cluster_id
                );
                Err(Error::new(400, "INVALID_STATE", message))
            }
        }
    }

    fn state(&self, call: &Call<'_>) -> State {
        self.state_at(call.now)
    }

    fn state_at(&self, now: Timestamp) -> State {
        self.phase_at(now).state
    }

    fn phase_at(&self, now: Timestamp) -> Phase {
        self.phase.at(now, self.idle_minutes())
    }

    fn idle_minutes(&self) -> i64 {
        let minutes = self.spec.get("autotermination_minutes");
        minutes.and_then(Value::as_i64).unwrap_or(0)
    }

    fn save(&self, call: &mut Call<'_>) -> Answer {
        call.put(STORED, &key(call, &self.cluster_id), self);
        done()
    }

    fn enter(mut self, call: &mut Call<'_>, state: State) -> Answer {
        self.phase = Phase::begin(state, call.now);
        if matches!(state, State::Pending | State::Restarting) {
            self.started_ms = self.phase.since_ms;
        }
        self.save(call)
    }
}

/// The size that a request asks for, as a field of the spec.
fn size(call: &Call<'_>) -> Result<(String, Value), Error> {
    match call.maybe::<Autoscale>("autoscale")? {
        Some(range) if range.min_workers > range.max_workers => {
            Err(invalid("min_workers exceeds max_workers."))
        }
        Some(range) => Ok(("autoscale".to_owned(), json!(range))),
        None => Ok((
            "num_workers".to_owned(),
            call.maybe::<u32>("num_workers")?.unwrap_or(0).into(),
        )),
    }
}

fn spec(call: &mut Call<'_>) -> Result<Map<String, Value>, Error> {
    for (field, kind) in REFERENCES {
        let id = call.maybe::<String>(field)?.unwrap_or_default();
        if !id.is_empty() && !is_usable(call, kind, &key(call, &id)) {
            return Err(invalid(types::missing(kind.name(), &id).message));
        }
    }
    let mut asked = call.body.clone();
    policies::apply_defaults(call, &mut asked);
    if asked["spark_version"].is_null() || asked["spark_version"] == "" {
        required(call, "spark_version")?;
    }
    let pool = fields::text(&asked, "instance_pool_id");
    if pool.is_empty() && fields::text(&asked, "policy_id").is_empty() {
        required(call, "node_type_id")?;
    }
    let pool = (!pool.is_empty()).then(|| call.newest(POOL, &key(call, pool)));
    if call
        .maybe::<u32>("autotermination_minutes")?
        .is_some_and(|minutes| (1..10).contains(&minutes))
    {
        return Err(invalid(
            "The cluster autotermination time cannot be less than 10 minutes.",
        ));
    }
    let mut spec = asked.as_object().cloned().unwrap_or_default();
    if let Some(node_type) = pool
        .flatten()
        .as_ref()
        .and_then(|it| it.get("node_type_id"))
    {
        spec.entry("node_type_id").or_insert(node_type.clone());
    }
    spec.retain(|field, _| {
        !["cluster_id", "workspace_id", "num_workers", "autoscale"].contains(&field.as_str())
    });
    match &asked["autoscale"] {
        // The range came from the policy.
        range @ Value::Object(_) if call.body["autoscale"].is_null() => {
            spec.extend([("autoscale".to_owned(), range.clone())])
        }
        _ => spec.extend([size(call)?]),
    }
    if let Some(node_type) = spec.get("node_type_id").cloned() {
        spec.entry("driver_node_type_id").or_insert(node_type);
    }
    Ok(spec)
}

fn launch(call: &mut Call<'_>, id: Option<String>, state: State) -> Answer {
    // A real id starts with the date and time, which would differ from run to run.
    let digits = "0123456789";
    let cluster_id = id.unwrap_or_else(|| {
        format!(
            "{}-{}-{}",
            call.id(digits, 4),
            call.id(digits, 6),
            call.hex(8)
        )
    });
    let (spec, creator, phase) = (spec(call)?, caller_of(call), Phase::begin(state, call.now));
    Cluster {
        cluster_id: cluster_id.clone(),
        spec,
        creator,
        phase,
        created_ms: phase.since_ms,
        started_ms: phase.since_ms,
        pinned: None,
    }
    .save(call)?;
    Ok(Reply::ok(json!({"cluster_id": cluster_id})))
}

fn give(call: &mut Call<'_>) -> Answer {
    call.default_param("spark_version", "15.4.x-scala2.12");
    call.default_param("node_type_id", "m5d.xlarge");
    launch(call, call.maybe("cluster_id")?, State::Running)
}

fn create(call: &mut Call<'_>) -> Answer {
    let token = call
        .maybe::<String>("idempotency_token")?
        .filter(|token| !token.is_empty());
    let same = |it: &Value| {
        token
            .as_ref()
            .is_some_and(|token| it["spec"]["idempotency_token"] == **token)
    };
    match call.scan(None, STORED, &key(call, ""), same).pop() {
        Some((_, earlier)) => Ok(Reply::ok(json!({"cluster_id": earlier.cluster_id}))),
        None => launch(call, None, State::Pending),
    }
}

fn get(call: &mut Call<'_>) -> Answer {
    Ok(Reply::ok(
        Cluster::load(call, Some(View::Get))?.describe(call),
    ))
}

/// Only the latest pin or unpin is on record, which is what clients ask for.
fn list_events(call: &mut Call<'_>) -> Answer {
    let cluster = Cluster::load(call, Some(View::Get))?;
    let types = call
        .maybe::<Vec<String>>("event_types")?
        .unwrap_or_default();
    let latest = cluster
        .pinned
        .map(|pinned| if pinned { "PINNED" } else { "UNPINNED" });
    let asked = latest.filter(|event| types.is_empty() || types.iter().any(|it| it == event));
    let events =
        Vec::from_iter(asked.map(|event| json!({"cluster_id": cluster.cluster_id, "type": event})));
    Ok(Reply::ok(
        json!({"events": events, "total_count": events.len()}),
    ))
}

fn edit(call: &mut Call<'_>) -> Answer {
    let mut cluster = Cluster::load_in(call, &[State::Running, State::Terminated])?;
    let next = if cluster.state(call) == State::Running {
        State::Restarting
    } else {
        State::Terminated
    };
    cluster.spec = spec(call)?;
    cluster.enter(call, next)
}

fn resize(call: &mut Call<'_>) -> Answer {
    let mut cluster = Cluster::load_in(call, &[State::Running])?;
    cluster
        .spec
        .retain(|field, _| field != "num_workers" && field != "autoscale");
    cluster.spec.extend([size(call)?]);
    cluster.enter(call, State::Resizing)
}

fn start(call: &mut Call<'_>) -> Answer {
    Cluster::load_in(call, &[State::Terminated])?.enter(call, State::Pending)
}

fn restart(call: &mut Call<'_>) -> Answer {
    Cluster::load_in(call, &[State::Running])?.enter(call, State::Restarting)
}

fn pin(call: &mut Call<'_>, pinned: bool) -> Answer {
    Cluster {
        pinned: Some(pinned),
        ..Cluster::load(call, None)?
    }
    .save(call)
}

fn terminate(call: &mut Call<'_>) -> Answer {
    let cluster = Cluster::load(call, None)?;
    match cluster.state(call) {
        State::Terminating | State::Terminated => done(),
        _ => cluster.enter(call, State::Terminating),
    }
}

fn delete(call: &mut Call<'_>) -> Answer {
    let Cluster {
        cluster_id: id,
        pinned,
        ..
    } = Cluster::load(call, None)?;
    if pinned == Some(true) {
        return Err(invalid(format!(
            "Cluster {id} is pinned. To delete it permanently, unpin the cluster first."
        )));
    }
    call.delete(CLUSTER, &key(call, &id));
    libraries::forget(call, &id);
    permissions::forget(call, CLUSTER, &id);
    done()
}
