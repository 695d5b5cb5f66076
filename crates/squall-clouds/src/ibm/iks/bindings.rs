//! Service instances that are bound to a namespace of a cluster.

use serde_json::{Value, json};

use super::{IKS, clusters};
use crate::ibm::instances::{INSTANCE, guid, is_removed};
use crate::ibm::{behind_stubs, optional, required};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View, fields};

/// Under `cluster/namespace/instance`.
pub(super) const BINDING: Kind = Kind::new("ibm.iks.service_binding");

pub(super) fn catalog() -> Catalog {
    let catalog = Catalog::default()
        .operations([
            IKS.op(
                "BindService",
                &["POST /v1/clusters/{cluster}/services"],
                bind,
            ),
            IKS.op(
                "ListBoundServices",
                &[
                    "GET /v1/clusters/{cluster}/services",
                    "GET /v1/clusters/{cluster}/services/{namespace}",
                ],
                list,
            ),
            IKS.op(
                "UnbindService",
                &["DELETE /v1/clusters/{cluster}/services/{namespace}/{*service}"],
                unbind,
            ),
        ])
        .objects([Object::new(BINDING)])
        .resources([Resource::new("ibm_container_bind_service", BINDING, claims)])
        .data_sources(["ibm_container_bind_service"]);
    behind_stubs(catalog)
}

/// The resource's id is `CLUSTER/SERVICE/NAMESPACE`, with a name or an id for each of the first two. The service can
/// also be a CRN, which has a `/` in it.
fn claims(attributes: &Value) -> Vec<Claim> {
    let id = fields::plain(attributes, "id");
    vec![Claim::owns_where(BINDING, id.clone(), move |key, it| {
        let (cluster, rest) = id.split_once('/').unwrap_or_default();
        let (service, namespace) = rest.rsplit_once('/').unwrap_or_default();
        (key.starts_with(cluster) || it["clusterName"] == cluster)
            && is_for(it, service)
            && it["namespace"] == namespace
    })]
}

fn is_for(binding: &Value, service: &str) -> bool {
    binding["serviceid"] == guid(service) || binding["servicename"] == service
}

fn bind(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::load(call)?;
    let (service, namespace) = (
        required(call, "serviceInstanceGUID")?,
        required(call, "namespaceID")?,
    );
    let is_it = |it: &Value| {
        !is_removed(it)
            && ["guid", "name", "crn"]
                .iter()
                .any(|field| it[field] == service)
    };
    let found = call.scan(Some(View::Reference), INSTANCE, "", is_it).pop();
    let (guid, instance) = found.ok_or_else(|| {
        Error::new(
            404,
            "E0052",
            "The specified service instance could not be found.",
        )
    })?;
    let key = format!("{}/{namespace}/{guid}", cluster.id);
    if call.newest(BINDING, &key).is_some() {
        return Err(Error::new(
            409,
            "E0028",
            "The service is already bound to this namespace.",
        ));
    }
    let binding = json!({
        "servicename": instance["name"], "serviceid": guid, "namespace": namespace, "clusterName": cluster.name,
        "servicekeyname": optional(call, "serviceKeyGUID")?.unwrap_or_else(|| format!("kube-{}", cluster.id)),
    });
    call.put(BINDING, &key, &binding);
    let secret = format!("binding-{}", fields::text(&instance, "name"));
    Ok(Reply::new(
        201,
        json!({"serviceInstanceGUID": guid, "namespaceID": namespace, "secretName": secret}),
    ))
}

fn list(call: &mut Call<'_>) -> Answer {
    let cluster = clusters::find(call, Some(View::Reference))?;
    let namespace = optional(call, "namespace")?.map(|it| it + "/");
    let prefix = format!("{}/{}", cluster.id, namespace.unwrap_or_default());
    Ok(Reply::ok(call.list(BINDING, &prefix).into()))
}

fn unbind(call: &mut Call<'_>) -> Answer {
    let (cluster, service) = (clusters::load(call)?, required(call, "service")?);
    let prefix = format!("{}/{}/", cluster.id, required(call, "namespace")?);
    let found = call
        .scan(None, BINDING, &prefix, |it| is_for(it, &service))
        .pop();
    let (key, _) = found
        .ok_or_else(|| Error::new(404, "E0053", "The service is not bound to this namespace."))?;
    call.delete(BINDING, &key);
    Ok(Reply::empty(204))
}
