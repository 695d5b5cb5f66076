//! The calls that change one setting of a cluster, and the versions that a cluster can have.

use serde_json::{Value, json};

use super::clusters::{self, CLUSTER, Cluster, DEFAULT_VERSION};
use super::{IKS, now};
use crate::ibm::{optional, required};
use crate::{Answer, Call, Catalog, Error, Problem, Reply};

/// The releases that are listed, as major, minor and patch. A cluster may ask for any other.
const KUBERNETES: [[u8; 3]; 3] = [[1, 32, 8], [1, 33, 4], [1, 34, 1]];
const OPENSHIFT: [[u8; 3]; 3] = [[4, 17, 38], [4, 18, 23], [4, 19, 10]];

pub(super) fn catalog() -> Catalog {
    let image_security = |is_on| {
        move |call: &mut Call<'_>| {
            change(call, |_, cluster| {
                cluster.image_security = is_on;
                Ok(())
            })
        }
    };
    let others = [
        IKS.op(
            "EnableImageSecurity",
            &["POST /v2/enableImageSecurity"],
            image_security(true),
        ),
        IKS.op(
            "DisableImageSecurity",
            &["POST /v2/disableImageSecurity"],
            image_security(false),
        ),
        IKS.op(
            "SetOutboundTrafficProtection",
            &["POST /network/v2/outbound-traffic-protection"],
            accept,
        ),
        IKS.op(
            "EnableSecureByDefault",
            &["POST /network/v2/secure-by-default/enable"],
            accept,
        ),
        IKS.op(
            "RefreshMasters",
            &["PUT /v1/clusters/{cluster}/masters"],
            accept,
        ),
        IKS.op(
            "AddWebhook",
            &["POST /v1/clusters/{cluster}/webhooks"],
            accept,
        ),
        IKS.op("ListVersions", &["GET /v1/versions"], |_| {
            Ok(Reply::ok(
                json!({"kubernetes": releases(KUBERNETES), "openshift": releases(OPENSHIFT)}),
            ))
        }),
    ];
    Catalog::default()
        .operations([
            IKS.op("UpdateCluster", &["PUT /v1/clusters/{cluster}"], |call| {
                change(call, update)
            }),
            IKS.op("EnableKms", &["POST /v2/enableKMS"], |call| {
                change(call, enable_kms)
            }),
        ])
        .operations(others.map(|it| it.behind_stubs()))
        .data_sources(["ibm_container_cluster_versions"])
}

/// The middle one is the default.
fn releases(releases: [[u8; 3]; 3]) -> [Value; 3] {
    releases.map(
        |it| json!({"major": it[0], "minor": it[1], "patch": it[2], "default": it == releases[1]}),
    )
}

fn change(
    call: &mut Call<'_>,
    edit: impl Fn(&Call<'_>, &mut Cluster) -> Result<(), Error>,
) -> Answer {
    let mut cluster = clusters::load(call)?;
    edit(call, &mut cluster)?;
    call.put(CLUSTER, &cluster.id, &cluster);
    Ok(Reply::empty(204))
}

/// A change to a cluster's traffic or notices, which no call that is served here reads back.
fn accept(call: &mut Call<'_>) -> Answer {
    clusters::load(call).map(|_| Reply::empty(204))
}

fn update(call: &Call<'_>, cluster: &mut Cluster) -> Result<(), Error> {
    match &*required(call, "action")? {
        "update" => {
            let version = optional(call, "version")?;
            cluster.begin_update(version.as_deref().unwrap_or(DEFAULT_VERSION), now(call));
        }
        "enablePublicServiceEndpoint" => cluster.public_endpoint = true,
        "disablePublicServiceEndpoint" if cluster.has_private_endpoint() => {
            cluster.public_endpoint = false
        }
        "disablePublicServiceEndpoint" => {
            return Err(call.error(Problem::Malformed(
                "the private service endpoint must be enabled first".into(),
            )));
        }
        "enablePrivateServiceEndpoint" => cluster
            .classic
            .iter_mut()
            .for_each(|it| it.private_endpoint = true),
        other => return Err(call.error(Problem::Malformed(format!("`action` cannot be {other}")))),
    }
    Ok(())
}

fn enable_kms(call: &Call<'_>, cluster: &mut Cluster) -> Result<(), Error> {
    required(call, "instance_id")?;
    required(call, "crk_id")?;
    cluster.key_protect = true;
    Ok(())
}
