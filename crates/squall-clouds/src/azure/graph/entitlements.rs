//! The requests that put a resource in a catalog or take it out, and the roles that an access package hands out.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::declared::TYPES;
use super::properties::invalid;
use super::{operation, query, text};
use crate::{Answer, Call, Catalog, Error, Kind, Reply, View};

pub(super) const CATALOG: Kind = Kind::new("azure.graph.access_package_catalog");
const RESOURCE: &str = "azure.graph.access_package_resource";
const ROLE_SCOPE: &str = "azure.graph.access_package_resource_role_scope";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResourceRequest {
    catalog_id: String,
    request_type: String,
    access_package_resource: Map<String, Value>,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([operation(
        "CreateAccessPackageResourceRequest",
        "POST /identityGovernance/entitlementManagement/accessPackageResourceRequests",
        request,
    )])
}

fn request(call: &mut Call<'_>) -> Answer {
    let request: ResourceRequest = call.input()?;
    let resource = request.access_package_resource.into();
    match request.request_type.as_str() {
        "AdminAdd" => drop(TYPES.get(RESOURCE).create(call, resource)?),
        "AdminRemove" => remove(call, &resource)?,
        _ => return Err(invalid("requestType")),
    }
    let reply = json!({
        "id": call.uuid(), "catalogId": request.catalog_id, "requestType": request.request_type,
        "requestState": "Delivered", "requestStatus": "Fulfilled",
    });
    Ok(Reply::new(201, reply))
}

/// A request names the resource by its own id, or by the one that it has where it comes from.
fn remove(call: &mut Call<'_>, named: &Value) -> Result<(), Error> {
    let resources = TYPES.get(RESOURCE);
    let place = resources.place(call)?;
    let is_named = |it: &Value| it["id"] == named["id"] || it["originId"] == named["originId"];
    let Some((key, resource)) = resources.scan(call, None, &place.prefix, is_named).pop() else {
        return Err(Error::new(
            404,
            "ResourceNotFound",
            "The resource was not found.",
        ));
    };
    let uses = TYPES
        .get(ROLE_SCOPE)
        .scan(call, None, "", |it| it["resourceKey"] == key);
    if !uses.is_empty() {
        let name = text(&resource, "displayName");
        let message =
            format!("The resource: {name} can not be deleted while an access package has it.");
        return Err(Error::new(
            400,
            "InvalidDeleteResourceHasEntitlements",
            message,
        ));
    }
    resources.delete(call, &key, &resource)
}

/// Adds to an access package what the call's `$expand` asks for.
pub(super) fn expand(call: &mut Call<'_>, package: &mut Value) -> Result<(), Error> {
    const PROPERTY: &str = "accessPackageResourceRoleScopes";
    if query::expansions(call, &[PROPERTY])?.is_empty() {
        return Ok(());
    }
    let (scopes, prefix) = (TYPES.get(ROLE_SCOPE), format!("{}/", text(package, "id")));
    let found = scopes.scan(call, Some(View::List), &prefix, |_| true);
    let shown = found.into_iter().map(|(_, scope)| scopes.show(call, scope));
    package[PROPERTY] = shown.collect::<Result<_, _>>()?;
    Ok(())
}
