//! Applications.

use serde_json::{Value, json};

use super::builtin::DOMAIN;
use super::declared::TYPES;
use super::directory::{self, build, load, search};
use super::links::OWNERS;
use super::principals::{self, SERVICE_PRINCIPAL};
use super::properties::{patch, taken};
use super::{NOT_FOUND, VANISHED, credentials, guid, items, new_id, operation, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply};

pub(super) const APPLICATION: Kind = Kind::new("azure.graph.application");
/// The object id behind each client id. It outlives the application, so that a deleted one cannot sign in.
pub(super) const CLIENT: Kind<String> = Kind::new("azure.entra.client");

pub(super) fn catalog() -> Catalog {
    let fields = [
        ("display_name", "displayName"),
        ("object_id", "id"),
        ("client_id", "appId"),
        ("identifier_uris", "identifierUris"),
    ];
    let object = Object::new(APPLICATION)
        .given(&fields, create)
        .symptom(
            "azure.graph.CreateServicePrincipal",
            "backing application of the service principal being created",
        )
        .symptom(
            "azure.graph.CreateServicePrincipal",
            "does not reference a valid application object",
        )
        .symptom("azure.entra", "AADSTS700016")
        .symptom("azure.graph.*.get", NOT_FOUND)
        .symptom("azure.graph.GetApplication", VANISHED);
    Catalog::default()
        .objects([object, Object::new(CLIENT).bookkeeping()])
        .operations([
            operation("CreateApplication", "POST /applications", create),
            operation("GetApplication", "GET /applications/{id}", |call| {
                directory::get(call, APPLICATION)
            }),
            operation("ListApplications", "GET /applications", |call| {
                directory::list(call, APPLICATION)
            }),
            operation("UpdateApplication", "PATCH /applications/{id}", update),
            operation("DeleteApplication", "DELETE /applications/{id}", delete),
            operation(
                "SetApplicationLogo",
                "PUT /applications/{id}/logo",
                set_logo,
            )
            .raw(),
            operation(
                "InstantiateApplicationTemplate",
                "POST /applicationTemplates/{template}/instantiate",
                instantiate,
            ),
        ])
}

fn blank() -> Value {
    json!({
        "@odata.type": "#microsoft.graph.application", "displayName": "", "signInAudience": "AzureADMyOrg",
        "publisherDomain": DOMAIN, "appRoles": [], "identifierUris": [], "requiredResourceAccess": [], "tags": [],
        "api": {"knownClientApplications": [], "oauth2PermissionScopes": [], "preAuthorizedApplications": []},
        "info": {}, "publicClient": {"redirectUris": []}, "spa": {"redirectUris": []},
        "web": {
            "redirectUris": [],
            "implicitGrantSettings": {"enableAccessTokenIssuance": false, "enableIdTokenIssuance": false},
        },
    })
}

fn create(call: &mut Call<'_>) -> Answer {
    let (id, mut application) = register(call, blank())?;
    OWNERS.bind(call, &id, true)?;
    credentials::create_with(call, &mut application)?;
    Ok(Reply::new(201, application))
}

fn instantiate(call: &mut Call<'_>) -> Answer {
    let mut template = blank();
    let template_id = guid(call, "template")?;
    // The real gallery has thousands, so one that is not listed here is taken to exist.
    let listed = TYPES
        .get("azure.graph.application_template")
        .read(call, None, &template_id);
    template["appRoles"] = items(&listed.unwrap_or_default()["appRoles"]).into();
    template["applicationTemplateId"] = template_id.into();
    let (_, application) = register(call, template)?;
    let (id, mut principal) = (call.uuid(), principals::blank());
    principal["id"] = json!(id);
    principals::mirror(&mut principal, &application);
    call.put_implicit(SERVICE_PRINCIPAL, &id, &principal);
    Ok(Reply::new(
        201,
        json!({"application": application, "servicePrincipal": principal}),
    ))
}

fn register(call: &mut Call<'_>, blank: Value) -> Result<(String, Value), Error> {
    let ((id, mut application), client_id) = (build(call, blank)?, new_id(call, "appId")?);
    if call.newest(CLIENT, &client_id).is_some() {
        return Err(taken("appId"));
    }
    application["appId"] = json!(client_id);
    check_uris(call, &application)?;
    call.put(APPLICATION, &id, &application);
    call.put_implicit(CLIENT, &client_id, &id);
    Ok((id, application))
}

fn update(call: &mut Call<'_>) -> Answer {
    let (id, before) = load(call, APPLICATION)?;
    let mut application = before.clone();
    patch(call, &mut application, &blank())?;
    check_uris(call, &application)?;
    check_entitlements(&before["appRoles"], &application["appRoles"])?;
    check_entitlements(
        &before["api"]["oauth2PermissionScopes"],
        &application["api"]["oauth2PermissionScopes"],
    )?;
    call.put(APPLICATION, &id, &application);
    credentials::replace_certificates(call, &id)?;
    if let Some(mut principal) = principals::of_client(call, None, text(&application, "appId")) {
        principals::mirror(&mut principal, &application);
        call.put(SERVICE_PRINCIPAL, text(&principal, "id"), &principal);
    }
    Ok(Reply::empty(204))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (id, application) = load(call, APPLICATION)?;
    directory::remove(call, APPLICATION, &id);
    if let Some(principal) = principals::of_client(call, None, text(&application, "appId")) {
        directory::remove(call, SERVICE_PRINCIPAL, text(&principal, "id"));
    }
    Ok(Reply::empty(204))
}

fn set_logo(call: &mut Call<'_>) -> Answer {
    let (id, mut application) = load(call, APPLICATION)?;
    let url = format!("https://aadcdn.msftauthimages.net/appbranding/{id}/bannerlogo");
    application["info"]["logoUrl"] = json!(Some(url).filter(|_| !call.request.body.is_empty()));
    call.put(APPLICATION, &id, &application);
    Ok(Reply::empty(204))
}

fn check_uris(call: &mut Call<'_>, application: &Value) -> Result<(), Error> {
    let uris = items(&application["identifierUris"]);
    let rival = |other: &Value| {
        other["id"] != application["id"]
            && items(&other["identifierUris"])
                .iter()
                .any(|uri| uris.contains(uri))
    };
    if uris.is_empty() || search(call, None, APPLICATION, rival).is_empty() {
        Ok(())
    } else {
        Err(taken("identifierUris"))
    }
}

/// A role or a scope must be disabled by one call before another takes it away.
fn check_entitlements(before: &Value, after: &Value) -> Result<(), Error> {
    let dropped = |old: &Value| {
        old["isEnabled"] == true && items(after).iter().all(|new| new["id"] != old["id"])
    };
    if items(before).iter().any(dropped) {
        let message =
            "Permission (scope or role) cannot be deleted or updated unless disabled first.";
        return Err(Error::new(
            400,
            "CannotDeleteOrUpdateEnabledEntitlement",
            message,
        ));
    }
    Ok(())
}
