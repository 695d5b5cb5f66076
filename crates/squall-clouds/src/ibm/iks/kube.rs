//! As much of an OpenShift cluster's Kubernetes API as it takes to manage the objects that its add-ons define.
//!
//! No operator acts on them, and only a client holds them to their schema. None of Kubernetes' own kinds is served.

use serde_json::{Value, json};

use super::addons::{self, Definition};
use super::kubeconfig::MASTER_HOST;
use super::{TYPES, clusters};
use crate::ibm::{Service, behind_stubs, optional, required};
use crate::table::Verb;
use crate::{Answer, Call, Catalog, Error, Reply, View};

const KUBE: Service = Service("kube", &[MASTER_HOST]);

/// The kind whose objects define the others.
const DEFINITIONS: Definition = Definition {
    group: "apiextensions.k8s.io",
    kind: "CustomResourceDefinition",
    plural: "customresourcedefinitions",
    spec: &[],
};

pub(super) fn catalog() -> Catalog {
    let object = |name, method: &str, verb| {
        let route = format!("{method} /apis/{{group}}/v1/{{plural}}/{{name}}");
        KUBE.op(name, &[&route], move |call| answer(call, verb))
    };
    let definitions = ["GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions"];
    behind_stubs(Catalog::default().operations([
        KUBE.op("ListCoreVersions", &["GET /api"], |_| {
            Ok(Reply::ok(json!({"kind": "APIVersions", "versions": []})))
        }),
        KUBE.op("ListGroups", &["GET /apis"], list_groups),
        KUBE.op("ListKinds", &["GET /apis/{group}/v1"], list_kinds),
        KUBE.op("ListDefinitions", &definitions, list_definitions),
        KUBE.op("GetSchema", &["GET /openapi/v2"], get_schema),
        object("GetObject", "GET", Verb::Get),
        object("ApplyObject", "PATCH", Verb::Replace),
        object("DeleteObject", "DELETE", Verb::Delete),
    ]))
}

/// The kinds that the add-ons of the call's cluster define.
fn defined(call: &mut Call<'_>) -> Result<Vec<Definition>, Error> {
    if optional(call, "cluster")?.is_none() {
        return Err(call.unserved("it has the Kubernetes API of OpenShift clusters alone"));
    }
    let cluster = clusters::find(call, Some(View::Reference))?;
    Ok(addons::definitions(call, &cluster.id))
}

fn list_groups(call: &mut Call<'_>) -> Answer {
    let groups = defined(call)?.into_iter().chain([DEFINITIONS]).map(|it| {
        let version = json!({"groupVersion": format!("{}/v1", it.group), "version": "v1"});
        json!({"name": it.group, "versions": [version], "preferredVersion": version})
    });
    Ok(Reply::ok(
        json!({"apiVersion": "v1", "kind": "APIGroupList", "groups": Vec::from_iter(groups)}),
    ))
}

fn list_kinds(call: &mut Call<'_>) -> Answer {
    let group = required(call, "group")?;
    let kinds = defined(call)?.into_iter().chain([DEFINITIONS]);
    let kinds = kinds.filter(|it| it.group == group).map(|it| {
        json!({"name": it.plural, "singularName": it.kind.to_lowercase(), "kind": it.kind, "namespaced": false, "verbs": ["get", "patch", "delete"]})
    });
    let (version, kinds) = (format!("{group}/v1"), Vec::from_iter(kinds));
    Ok(Reply::ok(
        json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": kinds}),
    ))
}

fn list_definitions(call: &mut Call<'_>) -> Answer {
    let api = format!("{}/v1", DEFINITIONS.group);
    let items = defined(call)?.into_iter().map(|it| {
        json!({
            "apiVersion": api, "kind": DEFINITIONS.kind, "metadata": {"name": format!("{}.{}", it.plural, it.group)},
            "spec": {
                "group": it.group, "names": {"kind": it.kind, "plural": it.plural}, "scope": "Cluster",
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema(&it)}}],
            },
        })
    });
    let (kind, items) = (format!("{}List", DEFINITIONS.kind), Vec::from_iter(items));
    Ok(Reply::ok(
        json!({"apiVersion": api, "kind": kind, "metadata": {}, "items": items}),
    ))
}

fn schema(definition: &Definition) -> Value {
    let mut spec = json!({});
    for (kind, names) in definition.spec {
        for name in names.split_whitespace() {
            spec[name] = match *kind {
                "array" => json!({"type": kind, "items": {"type": "string"}}),
                _ => json!({"type": kind}),
            };
        }
    }
    json!({"type": "object", "properties": {"spec": {"type": "object", "properties": spec}}})
}

/// It has only the metadata that all objects share.
fn get_schema(_call: &mut Call<'_>) -> Answer {
    let text = json!({"type": "string"});
    let texts = json!({"type": "object", "additionalProperties": text});
    let properties =
        json!({"name": text, "namespace": text, "labels": texts, "annotations": texts});
    Ok(Reply::ok(json!({
        "swagger": "2.0", "info": {"title": "Kubernetes", "version": "v1"}, "paths": {},
        "definitions": {"io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": {"type": "object", "properties": properties}},
    })))
}

fn answer(call: &mut Call<'_>, verb: Verb) -> Answer {
    let (group, plural) = (required(call, "group")?, required(call, "plural")?);
    if !defined(call)?
        .iter()
        .any(|it| it.group == group && it.plural == plural)
    {
        return Err(call.unserved(format!(
            "no add-on of the cluster defines `{plural}.{group}`"
        )));
    }
    if verb != Verb::Replace {
        return TYPES.get("ibm.kube.object").answer(call, verb);
    }
    if call.request.header("content-type") != Some("application/apply-patch+yaml") {
        return Err(call.unserved("it honours no patch but an apply"));
    }
    match (optional(call, "dryRun")?, &call.body) {
        (Some(_), object @ Value::Object(_)) => Ok(Reply::ok(object.clone())),
        _ => TYPES.get("ibm.kube.object").answer(call, verb),
    }
}
