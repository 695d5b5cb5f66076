//! Managed identities. Each has a service principal in the directory, which lags like any other.

use serde_json::{Value, json};

use super::facts::Facts;
use super::id::ResourceId;
use super::stored;
use crate::azure::{TENANT_ID, graph};
use crate::fields::{self, text};
use crate::{Call, Error, View};

const USER_ASSIGNED: &str = "Microsoft.ManagedIdentity/userAssignedIdentities";

/// Fills in the identities of a resource that is about to be written.
pub fn assign(
    call: &mut Call<'_>,
    id: &ResourceId,
    old: Option<&Value>,
    resource: &mut Value,
) -> Result<(), Error> {
    let old = old.unwrap_or(&Value::Null);
    if id.is(USER_ASSIGNED) {
        let (principal, client) = match text(old, "properties.principalId") {
            "" => add_principal(call, id),
            principal => (
                principal.to_owned(),
                text(old, "properties.clientId").to_owned(),
            ),
        };
        let ids = json!({"principalId": principal, "clientId": client, "tenantId": TENANT_ID});
        fields::merge(&mut resource["properties"], &ids);
        return Ok(());
    }
    // A request that says nothing of identities leaves them as they are.
    if resource["identity"].is_null() && old["identity"].is_object() {
        resource["identity"] = old["identity"].clone();
    }
    let Some(identity) = resource.get_mut("identity").filter(|it| it.is_object()) else {
        return Ok(());
    };
    if text(identity, "type")
        .to_lowercase()
        .contains("systemassigned")
    {
        identity["tenantId"] = TENANT_ID.into();
        identity["principalId"] = match text(old, "identity.principalId") {
            "" => add_principal(call, id).0.into(),
            principal => principal.into(),
        };
    } else {
        remove(call, old);
        if text(identity, "type").eq_ignore_ascii_case("None") {
            fields::take(resource, "identity");
            return Ok(());
        }
        fields::merge(identity, &json!({"principalId": null, "tenantId": null}));
    }
    let attached = identity
        .get_mut("userAssignedIdentities")
        .and_then(Value::as_object_mut);
    for (identity_id, ids) in attached.into_iter().flatten() {
        *ids = ids_of(call, identity_id)?;
    }
    Ok(())
}

/// The ids of a user-assigned identity. One that the run has never seen is let through without them.
fn ids_of(call: &mut Call<'_>, identity_id: &str) -> Result<Value, Error> {
    let Some(id) = ResourceId::parse(identity_id).filter(|id| stored::ever_existed(call, id))
    else {
        return Ok(json!({}));
    };
    let identity = stored::read(call, Some(View::Reference), &id).ok_or_else(|| {
        let message =
            format!("Identity operation failed: the identity '{identity_id}' was not found.");
        Error::new(400, "FailedIdentityOperation", message)
    })?;
    let ids = &identity["properties"];
    Ok(json!({"principalId": ids["principalId"], "clientId": ids["clientId"]}))
}

/// Deletes the service principal of a resource's own identity.
pub fn remove(call: &mut Call<'_>, resource: &Value) {
    let is_identity = text(resource, "type").eq_ignore_ascii_case(USER_ASSIGNED);
    let path = if is_identity {
        "properties.principalId"
    } else {
        "identity.principalId"
    };
    match text(resource, path) {
        "" => {}
        principal => graph::remove_managed_identity(call, principal, text(resource, "id")),
    }
}

/// Makes the service principal of a resource's own identity, and returns its object id and its client id.
fn add_principal(call: &mut Call<'_>, id: &ResourceId) -> (String, String) {
    let principal = call.uuid();
    let client = graph::add_managed_identity(call, &principal, id.name(), &id.to_string());
    (principal, client)
}

/// Makes the other service principals that come with a resource, such as that of a cluster's nodes.
pub fn add_principals(call: &mut Call<'_>, id: &ResourceId, facts: &Facts, resource: &Value) {
    for path in &facts.principals {
        let principal = text(resource, path);
        if !principal.is_empty() && !graph::has_service_principal(call, principal) {
            graph::add_managed_identity(call, principal, id.name(), &id.to_string());
        }
    }
}

pub fn remove_principals(call: &mut Call<'_>, resource: &Value) {
    for path in &Facts::of(call, text(resource, "type")).principals {
        graph::remove_managed_identity(call, text(resource, path), text(resource, "id"));
    }
}
