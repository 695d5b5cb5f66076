//! Service principals.

use serde_json::{Value, json};

use super::applications::{APPLICATION, CLIENT};
use super::directory::{self, build, load, search};
use super::links::OWNERS;
use super::properties::patch;
use super::{
    NOT_FOUND, VANISHED, bad_request, credentials, guid, items, new_id, operation, signing,
};
use crate::azure::TENANT_ID;
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

pub(super) const SERVICE_PRINCIPAL: Kind = Kind::new("azure.graph.service_principal");

pub(super) fn catalog() -> Catalog {
    let fields = [
        ("display_name", "displayName"),
        ("object_id", "id"),
        ("client_id", "appId"),
        ("app_roles", "appRoles"),
    ];
    let object = Object::new(SERVICE_PRINCIPAL)
        .given(&fields, give)
        .symptom(
            "azure.graph.ListServicePrincipals",
            "Request_MultipleObjectsWithSameKeyValue",
        )
        .symptom(
            "azure.graph.UpdateServicePrincipal",
            "waiting for new service principal to be replicated",
        )
        .symptom("azure.entra", "AADSTS7000229")
        .symptom("azure.graph", NOT_FOUND)
        .symptom("azure.graph.GetServicePrincipal", VANISHED);
    Catalog::default().objects([object]).operations([
        operation("CreateServicePrincipal", "POST /servicePrincipals", create),
        operation(
            "GetServicePrincipal",
            "GET /servicePrincipals/{id}",
            |call| directory::get(call, SERVICE_PRINCIPAL),
        ),
        operation("ListServicePrincipals", "GET /servicePrincipals", |call| {
            directory::list(call, SERVICE_PRINCIPAL)
        }),
        operation(
            "UpdateServicePrincipal",
            "PATCH /servicePrincipals/{id}",
            update,
        ),
        operation(
            "DeleteServicePrincipal",
            "DELETE /servicePrincipals/{id}",
            |call| directory::delete(call, SERVICE_PRINCIPAL),
        ),
    ])
}

pub(super) fn blank() -> Value {
    json!({
        "@odata.type": "#microsoft.graph.servicePrincipal", "servicePrincipalType": "Application",
        "accountEnabled": true, "appRoleAssignmentRequired": false, "appOwnerOrganizationId": TENANT_ID,
        "alternativeNames": [], "appRoles": [], "notificationEmailAddresses": [], "oauth2PermissionScopes": [],
        "replyUrls": [], "servicePrincipalNames": [], "tags": [], "addIns": [],
        "resourceSpecificApplicationPermissions": [],
        "verifiedPublisher": {"addedDateTime": null, "displayName": null, "verifiedPublisherId": null},
    })
}

fn create(call: &mut Call<'_>) -> Answer {
    let client_id = guid(call, "appId")?;
    check_free(call, &client_id)?;
    let Some(id) = call
        .newest(CLIENT, &client_id)
        .filter(|id| call.newest(APPLICATION, id).is_some())
    else {
        let message = format!(
            "The appId '{client_id}' of the service principal does not reference a valid application object."
        );
        return Err(bad_request(message));
    };
    // The missing word is Graph's own, and clients match on this text.
    let message = "When using this permission, the backing application of the service principal being created must in \
                   the local tenant";
    let application = call
        .reference(APPLICATION, &id)
        .and(call.newest(APPLICATION, &id));
    let application =
        application.ok_or_else(|| Error::new(403, "Authorization_RequestDenied", message))?;
    let (id, mut principal) = build(call, blank())?;
    mirror(&mut principal, &application);
    call.put(SERVICE_PRINCIPAL, &id, &principal);
    OWNERS.bind(call, &id, true)?;
    credentials::create_with(call, &mut principal)?;
    Ok(Reply::new(201, principal))
}

/// A given principal needs no application here: that may be in another tenant.
fn give(call: &mut Call<'_>) -> Answer {
    let client_id = new_id(call, "appId")?;
    if call.newest(CLIENT, &client_id).is_some() {
        return create(call);
    }
    check_free(call, &client_id)?;
    let (id, mut principal) = build(call, blank())?;
    (principal["appId"], principal["servicePrincipalNames"]) =
        (json!(client_id), json!([client_id]));
    call.put(SERVICE_PRINCIPAL, &id, &principal);
    Ok(Reply::new(201, principal))
}

fn update(call: &mut Call<'_>) -> Answer {
    let (id, mut principal) = load(call, SERVICE_PRINCIPAL)?;
    patch(call, &mut principal, &blank())?;
    // The first change to a built-in principal stores it, and must not make it an orphan.
    if call.ever_existed(SERVICE_PRINCIPAL, &id) {
        call.put(SERVICE_PRINCIPAL, &id, &principal);
    } else {
        call.put_implicit(SERVICE_PRINCIPAL, &id, &principal);
    }
    credentials::replace_certificates(call, &id)?;
    signing::drop_passwords(call, &id);
    Ok(Reply::empty(204))
}

fn check_free(call: &mut Call<'_>, client_id: &str) -> Result<(), Error> {
    let message = format!(
        "The service principal cannot be created, updated, or restored because the service principal name {client_id} \
         is already in use."
    );
    let taken = of_client(call, None, client_id);
    taken.map_or(Ok(()), |_| {
        Err(Error::new(
            409,
            "Request_MultipleObjectsWithSameKeyValue",
            message,
        ))
    })
}

pub(super) fn of_client(call: &mut Call<'_>, view: Option<View>, client_id: &str) -> Option<Value> {
    search(call, view, SERVICE_PRINCIPAL, |principal| {
        principal["appId"] == client_id
    })
    .pop()
}

/// Copies what a principal takes from its application.
pub(super) fn mirror(principal: &mut Value, application: &Value) {
    for name in [
        "appId",
        "appRoles",
        "applicationTemplateId",
        "displayName",
        "signInAudience",
    ] {
        principal[name] = application[name].clone();
    }
    let (web, client_id) = (&application["web"], &application["appId"]);
    principal["appDisplayName"] = application["displayName"].clone();
    (principal["homepage"], principal["logoutUrl"]) =
        (web["homePageUrl"].clone(), web["logoutUrl"].clone());
    let clients = ["web", "spa", "publicClient"].into_iter();
    principal["replyUrls"] = clients
        .flat_map(|client| items(&application[client]["redirectUris"]))
        .cloned()
        .collect();
    principal["servicePrincipalNames"] = items(&application["identifierUris"])
        .iter()
        .chain([client_id])
        .cloned()
        .collect();
    set_scopes(principal, &application["api"]["oauth2PermissionScopes"]);
}

/// `v1.0` and `beta` name them differently.
pub(super) fn set_scopes(principal: &mut Value, scopes: &Value) {
    (
        principal["oauth2PermissionScopes"],
        principal["publishedPermissionScopes"],
    ) = (scopes.clone(), scopes.clone());
}
