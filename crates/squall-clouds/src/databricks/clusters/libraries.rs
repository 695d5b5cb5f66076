//! The libraries of a cluster. Nothing is fetched, so every library installs.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Cluster, State};
use crate::databricks::{claim, done, invalid, key, op, text};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View, fields};

const LIBRARY: Kind<Installation> = Kind::new("databricks.libraries.library");
const INSTALL_MILLISECONDS: i64 = 30_000;

/// The fields of which one names a library.
const NAMES: [&str; 7] = [
    "jar",
    "egg",
    "whl",
    "requirements",
    "pypi.package",
    "maven.coordinates",
    "cran.package",
];

#[derive(Serialize, Deserialize)]
struct Installation {
    library: Value,
    ready_at: i64,
}

pub(in crate::databricks) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            op(
                "libraries.InstallLibraries",
                &["POST /api/2.0/libraries/install"],
                install,
            ),
            op(
                "libraries.UninstallLibraries",
                &["POST /api/2.0/libraries/uninstall"],
                uninstall,
            ),
            op(
                "libraries.GetClusterStatus",
                &["GET /api/2.0/libraries/cluster-status"],
                get_status,
            ),
        ])
        .objects([Object::new(LIBRARY).symptom(
            "databricks.libraries",
            "failed to find the installed library",
        )])
        .resources([Resource::new("databricks_library", LIBRARY, |it| {
            Vec::from_iter(claim_block(&text(&it["cluster_id"]), it))
        })])
}

/// Claims the library of a block in state, where each nested block is a list of one.
pub(super) fn claim_block(cluster: &str, block: &Value) -> Option<Claim> {
    let name = name_by(|path| fields::text(block, &path.replace('.', ".0.")))?;
    Some(claim(LIBRARY, format!("{cluster}/{name}")))
}

fn name_by<'a>(field: impl Fn(&str) -> &'a str) -> Option<&'a str> {
    NAMES.into_iter().map(field).find(|name| !name.is_empty())
}

/// Drops the libraries of a cluster that is being deleted.
pub(super) fn forget(call: &mut Call<'_>, cluster: &str) {
    call.delete_all(LIBRARY, &key(call, &format!("{cluster}/")), |_| true);
}

/// The libraries that a request names, each with its key.
fn named(call: &Call<'_>, cluster: &Cluster) -> Result<Vec<(String, Value)>, Error> {
    let keyed = |library: Value| {
        let name = name_by(|path| fields::text(&library, path));
        let name = name.ok_or_else(|| invalid("A library must have a type and a name."))?;
        Ok((
            key(call, &format!("{}/{name}", cluster.cluster_id)),
            library,
        ))
    };
    call.param::<Vec<Value>>("libraries")?
        .into_iter()
        .map(keyed)
        .collect()
}

fn install(call: &mut Call<'_>) -> Answer {
    let cluster = Cluster::load(call, Some(View::Reference))?;
    if matches!(cluster.state(call), State::Terminating | State::Terminated) {
        let message = format!(
            "Cluster {} is terminated or does not exist",
            cluster.cluster_id
        );
        return Err(Error::new(400, "INVALID_STATE", message));
    }
    let ready_at = call.now.as_millisecond() + INSTALL_MILLISECONDS;
    for (key, library) in named(call, &cluster)? {
        call.put(LIBRARY, &key, &Installation { library, ready_at });
    }
    done()
}

/// The real service keeps a library until the next restart. Here it goes at once.
fn uninstall(call: &mut Call<'_>) -> Answer {
    let cluster = Cluster::load(call, None)?;
    for (key, _) in named(call, &cluster)? {
        call.delete(LIBRARY, &key);
    }
    done()
}

fn get_status(call: &mut Call<'_>) -> Answer {
    let cluster = Cluster::load(call, Some(View::Reference))?;
    let is_up = matches!(cluster.state(call), State::Running | State::Resizing);
    let now = call.now.as_millisecond();
    let installations = call.list(LIBRARY, &key(call, &format!("{}/", cluster.cluster_id)));
    let statuses = installations.iter().map(|it| {
        let status = match is_up {
            false => "PENDING",
            true if now < it.ready_at => "INSTALLING",
            true => "INSTALLED",
        };
        json!({"library": it.library, "status": status, "is_library_for_all_clusters": false})
    });
    let statuses = Value::from_iter(statuses);
    Ok(Reply::ok(
        json!({"cluster_id": cluster.cluster_id, "library_statuses": statuses}),
    ))
}
