//! Which workspaces an isolated securable is bound to. A binding is stored and not enforced.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::grants::target;
use super::op;
use crate::databricks::{claim, query, text, workspace_of};
use crate::{Answer, Call, Catalog, Kind, Object, Reply, Resource, View};

pub(super) const BINDING: Kind = Kind::new("databricks.catalog.binding");

#[derive(Serialize, Deserialize)]
struct Binding {
    workspace_id: u64,
    #[serde(default = "read_write")]
    binding_type: String,
}

fn read_write() -> String {
    "BINDING_TYPE_READ_WRITE".to_owned()
}

pub(super) fn catalog() -> Catalog {
    fn claims(it: &Value) -> Vec<crate::Claim> {
        let [noun, name, workspace] =
            ["securable_type", "securable_name", "workspace_id"].map(|field| text(&it[field]));
        vec![claim(
            BINDING,
            format!("{noun}/{name}/{workspace}").to_lowercase(),
        )]
    }
    Catalog::default()
        .operations([
            op(
                "GetBindings",
                "GET /bindings/{securable_type}/{full_name}",
                get,
            ),
            op(
                "UpdateBindings",
                "PATCH /bindings/{securable_type}/{full_name}",
                update,
            ),
            op(
                "GetCatalogWorkspaces",
                "GET /workspace-bindings/catalogs/{full_name}",
                get_workspaces,
            ),
            op(
                "UpdateCatalogWorkspaces",
                "PATCH /workspace-bindings/catalogs/{full_name}",
                update_workspaces,
            ),
        ])
        .objects([Object::new(BINDING).symptom(
            "databricks.catalog.GetBindings",
            "has no binding to this workspace",
        )])
        .resources([
            Resource::new("databricks_workspace_binding", BINDING, claims),
            Resource::new("databricks_catalog_workspace_binding", BINDING, claims),
        ])
}

fn bindings(call: &mut Call<'_>, view: Option<View>, prefix: &str) -> Vec<Value> {
    let found = call.scan(view, BINDING, prefix, |_| true);
    found.into_iter().map(|(_, binding)| binding).collect()
}

fn change(call: &mut Call<'_>, prefix: &str, add: Vec<Binding>, remove: Vec<Binding>) {
    for binding in remove {
        call.delete(BINDING, &format!("{prefix}{}", binding.workspace_id));
    }
    // The provider binds what it isolates to its own workspace, and has no resource for that.
    let is_asked_for = call
        .request
        .header("user-agent")
        .is_none_or(|it| it.contains("binding"));
    for binding in add {
        let id = format!("{prefix}{}", binding.workspace_id);
        match is_asked_for && binding.workspace_id.to_string() != workspace_of(call) {
            true => call.put(BINDING, &id, &json!(binding)),
            false => call.put_implicit(BINDING, &id, &json!(binding)),
        }
    }
}

fn get(call: &mut Call<'_>) -> Answer {
    let (_, prefix) = target(call)?;
    let bindings = bindings(call, Some(View::Get), &prefix);
    query::page(call, "bindings", bindings)
}

fn update(call: &mut Call<'_>) -> Answer {
    let (_, prefix) = target(call)?;
    let add = call.maybe("add")?.unwrap_or_default();
    let remove = call.maybe("remove")?.unwrap_or_default();
    change(call, &prefix, add, remove);
    Ok(Reply::ok(
        json!({"bindings": bindings(call, None, &prefix)}),
    ))
}

/// The older API binds only catalogs, and knows a binding only by its workspace.
fn workspaces(call: &mut Call<'_>, view: Option<View>, prefix: &str) -> Answer {
    let ids = bindings(call, view, prefix)
        .into_iter()
        .map(|mut it| it["workspace_id"].take());
    Ok(Reply::ok(json!({"workspaces": Value::from_iter(ids)})))
}

fn get_workspaces(call: &mut Call<'_>) -> Answer {
    call.default_param("securable_type", "catalog");
    let (_, prefix) = target(call)?;
    workspaces(call, Some(View::Get), &prefix)
}

fn update_workspaces(call: &mut Call<'_>) -> Answer {
    call.default_param("securable_type", "catalog");
    let (_, prefix) = target(call)?;
    let [add, remove] = ["assign_workspaces", "unassign_workspaces"].map(|name| {
        let ids = call.maybe::<Vec<u64>>(name)?.unwrap_or_default();
        let binding = |workspace_id| Binding {
            workspace_id,
            binding_type: read_write(),
        };
        Ok(Vec::from_iter(ids.into_iter().map(binding)))
    });
    change(call, &prefix, add?, remove?);
    workspaces(call, None, &prefix)
}
