//! The archive with a cluster's kubeconfig, and the login that an OpenShift cluster's own server gives.
//!
//! The certificates are well formed and prove nothing, so a client that trusts only them cannot reach the master.

use std::io::{Cursor, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{CertificateParams, KeyPair};
use serde_json::json;
use squall_sim::draw;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::clusters::{self, Cluster};
use super::{IKS, MASTER_READY, now};
use crate::ibm::{Service, behind_stubs, iam, optional};
use crate::{Answer, Call, Catalog, Error, Problem, Reply, View};

pub(super) const MASTER_HOST: &str = "c1.*containers.cloud.ibm.com";
const MASTER: Service = Service("iks", &[MASTER_HOST]);

/// The start of an Ed25519 key in PKCS #8, which its 32 bytes follow.
const KEY_HEADER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

const CALICO_TEMPLATE: &str = "apiVersion: projectcalico.org/v3\nkind: CalicoAPIConfig\nspec:\n  datastoreType: kubernetes\n  kubeconfig: {{.certDir}}/kube-config.yaml\n";

pub(super) fn catalog() -> Catalog {
    let catalog = Catalog::default()
        .operations([
            IKS.op(
                "GetKubeconfig",
                &["POST /v2/applyRBACAndGetKubeconfig"],
                download,
            ),
            IKS.op("GetRbacStatus", &["GET /v2/getRBACStatus"], |call| {
                clusters::find(call, Some(View::Reference))?;
                Ok(Reply::ok(json!({"synchronized": true, "error": false})))
            }),
            MASTER
                .op(
                    "GetOpenshiftLoginUrl",
                    &["GET /.well-known/oauth-authorization-server"],
                    |call| {
                        let url = format!("https://{}:30443/oauth/authorize", call.request.host);
                        Ok(Reply::ok(json!({"authorization_endpoint": url})))
                    },
                )
                .public(),
            MASTER
                .op("LogInToOpenshift", &["GET /oauth/authorize"], log_in)
                .public(),
            MASTER.op(
                "GetOpenshiftUser",
                &["GET /apis/user.openshift.io/v1/users/~"],
                |call| {
                    let name = format!("IAM#{}", call.caller["sub"].as_str().unwrap_or_default());
                    Ok(Reply::ok(json!({"metadata": {"name": name}})))
                },
            ),
        ])
        .data_sources(["ibm_container_cluster_config"]);
    behind_stubs(catalog)
}

/// The id of the OpenShift cluster whose master has this host.
pub(in crate::ibm) fn cluster_at(host: &str) -> Option<&str> {
    let place = host
        .strip_prefix("c1.")?
        .strip_suffix(".containers.cloud.ibm.com")?;
    Some(place.trim_start_matches("private.").split_once('.')?.0)
}

/// A certificate and its key, which are the same at every download.
fn identity(cluster: &Cluster, name: &str) -> Result<[String; 2], rcgen::Error> {
    let seed =
        (0..4).flat_map(|part| draw(part, &[cluster.id.as_bytes(), name.as_bytes()]).to_le_bytes());
    let key = KeyPair::try_from(Vec::from_iter(KEY_HEADER.iter().copied().chain(seed)))?;
    let certificate = CertificateParams::new([name.to_owned()])?.self_signed(&key)?;
    Ok([certificate.pem(), key.serialize_pem()])
}

fn archive(files: &[(&str, String)]) -> zip::result::ZipResult<Vec<u8>> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        writer.start_file(*name, SimpleFileOptions::default())?;
        writer.write_all(content.as_bytes())?;
    }
    Ok(writer.finish()?.into_inner())
}

fn download(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::find(call, Some(View::Reference))?;
    if now(call) < cluster.created + MASTER_READY {
        return Err(Error::new(
            409,
            "E0030",
            "The cluster's master is not ready yet. Wait a few minutes and try again.",
        ));
    }
    if optional(call, "format")?.as_deref() != Some("zip") {
        return Err(call.unserved("it gives a kubeconfig only with `format` set to zip"));
    }
    let is_private = optional(call, "endpointType")?.is_some_and(|it| it != "public")
        || !cluster.public_endpoint;
    let [authority, _] = identity(&cluster, "ca").map_err(|_| call.error(Problem::Internal))?;
    let mut files = vec![("ca.pem", authority)];
    let user = if call.maybe("admin")? == Some(true) {
        let [certificate, key] =
            identity(&cluster, "admin").map_err(|_| call.error(Problem::Internal))?;
        files.extend([("admin.pem", certificate), ("admin-key.pem", key)]);
        json!({"client-certificate": "admin.pem", "client-key": "admin-key.pem"})
    } else {
        let caller = call.caller.clone();
        let config = json!({"client-id": "kube", "id-token": iam::access_token(call, &caller), "idp-issuer-url": "https://iam.cloud.ibm.com/identity"});
        json!({"auth-provider": {"name": "oidc", "config": config}})
    };
    let name = format!("{}/{}", cluster.name, cluster.id);
    // JSON is YAML too.
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": cluster.url(is_private), "certificate-authority": "ca.pem"}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": "default"}}],
        "users": [{"name": name, "user": user}],
    });
    files.push(("kube-config.yaml", format!("{config:#}\n")));
    if call.maybe("network")? == Some(true) {
        files.push(("calicoctl.cfg.template", CALICO_TEMPLATE.into()));
    }
    let bytes = archive(&files).map_err(|_| call.error(Problem::Internal))?;
    Ok(Reply::raw(200, bytes).with_header("content-type", "application/zip"))
}

/// Takes an API key as the password of the user `apikey`, and gives the token in the fragment of a redirect.
fn log_in(call: &mut Call<'_>) -> Answer {
    let encoded = call
        .request
        .header("authorization")
        .and_then(|it| it.strip_prefix("Basic "));
    let decoded = encoded.and_then(|it| String::from_utf8(BASE64_STANDARD.decode(it).ok()?).ok());
    let key = decoded.as_deref().and_then(|it| it.strip_prefix("apikey:"));
    let owner = iam::owner_of_key(
        call,
        key.ok_or_else(|| Error::new(401, "A0001", "The login needs an API key."))?,
    )?;
    let token = iam::access_token(call, &owner);
    let location = format!(
        "https://{}:30443/oauth/token/implicit#access_token={token}",
        call.request.host
    );
    Ok(Reply::empty(302).with_header("location", location))
}
