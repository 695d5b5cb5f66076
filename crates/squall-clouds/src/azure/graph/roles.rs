//! The built-in directory roles, which are both role definitions and the templates of directory roles.

use serde_json::{Value, json};

use super::declared::TYPES;
use super::page::Page;
use super::{guid, not_found, operation, text};
use crate::{Answer, Call, Catalog, Kind, Reply};

pub(super) const DIRECTORY_ROLE: Kind = Kind::new("azure.graph.directory_role");
const DEFINITION: &str = "azure.graph.role_definition";
const CATALOG_ROLE: &str = "azure.graph.catalog_role";

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([
        operation(
            "ListDirectoryRoleTemplates",
            "GET /directoryRoleTemplates",
            list_templates,
        ),
        operation(
            "GetDirectoryRoleTemplate",
            "GET /directoryRoleTemplates/{id}",
            get_template,
        ),
    ])
}

/// Fills in a built-in role, whose row has only an id and a name. Any other object is left as it is.
pub(super) fn complete(kind: &str, role: &mut Value) {
    if ![DEFINITION, CATALOG_ROLE].contains(&kind) || role["isBuiltIn"] == false {
        return;
    }
    role["description"] = description(role).into();
    role["templateId"] = role["id"].clone();
    role["isBuiltIn"] = true.into();
    role["isEnabled"] = true.into();
    role["rolePermissions"] = json!([]);
}

fn description(role: &Value) -> String {
    format!("The built-in role {}.", text(role, "displayName"))
}

fn templates() -> impl Iterator<Item = Value> {
    TYPES.get(DEFINITION).row.exists.iter().map(|role| {
        json!({"id": role["id"], "displayName": role["displayName"], "description": description(role)})
    })
}

fn list_templates(call: &mut Call<'_>) -> Answer {
    Page::filtered(call, templates()).map(Reply::from)
}

fn get_template(call: &mut Call<'_>) -> Answer {
    let id = guid(call, "id")?;
    let template = templates().find(|it| it["id"] == id);
    template.map(Reply::ok).ok_or_else(|| not_found(&id))
}
