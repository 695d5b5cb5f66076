//! How the azuread provider's state names objects. Its ids changed shape over the releases, but kept their GUIDs.

use serde_json::Value;

use super::applications::APPLICATION;
use super::assignments::ASSIGNMENT;
use super::builtin::is_builtin;
use super::credentials::{CERTIFICATE, PASSWORD};
use super::federated::FEDERATED_CREDENTIAL;
use super::groups::GROUP;
use super::links::{CLAIMS_POLICIES, MEMBERS, OWNERS, ROLE_MEMBERS, Relation, UNIT_MEMBERS};
use super::principals::SERVICE_PRINCIPAL;
use super::role_policies::ROLE_POLICY;
use super::synchronization::{SECRETS, secrets_key};
use super::users::USER;
use super::{is_guid, items, text};
use crate::{Catalog, Claim, Kind, Resource};

/// Each of these manages some properties of an application, and no object.
const APPLICATION_PARTS: [&str; 9] = [
    "azuread_application_api_access",
    "azuread_application_app_role",
    "azuread_application_fallback_public_client",
    "azuread_application_identifier_uri",
    "azuread_application_known_clients",
    "azuread_application_optional_claims",
    "azuread_application_permission_scope",
    "azuread_application_pre_authorized",
    "azuread_application_redirect_uris",
];

pub(super) fn catalog() -> Catalog {
    let resources = [
        Resource::new("azuread_application", APPLICATION, application),
        Resource::new("azuread_application_registration", APPLICATION, application),
        Resource::new("azuread_application_from_template", APPLICATION, instance),
        Resource::new("azuread_application_certificate", CERTIFICATE, |it| {
            part(CERTIFICATE, it)
        }),
        Resource::new(
            "azuread_application_federated_identity_credential",
            FEDERATED_CREDENTIAL,
            |it| part(FEDERATED_CREDENTIAL, it),
        ),
        Resource::new("azuread_application_owner", OWNERS.kind, |it| {
            part(OWNERS.kind, it)
        }),
        Resource::new("azuread_application_password", PASSWORD, |it| {
            part(PASSWORD, it)
        }),
        Resource::new("azuread_service_principal", SERVICE_PRINCIPAL, |it| {
            whole(SERVICE_PRINCIPAL, it)
        }),
        Resource::new("azuread_service_principal_certificate", CERTIFICATE, |it| {
            part(CERTIFICATE, it)
        }),
        Resource::new("azuread_service_principal_password", PASSWORD, |it| {
            part(PASSWORD, it)
        }),
        Resource::new("azuread_app_role_assignment", ASSIGNMENT, |it| {
            part(ASSIGNMENT, it)
        }),
        Resource::new("azuread_group", GROUP, |it| whole(GROUP, it)),
        Resource::new("azuread_group_without_members", GROUP, |it| {
            whole(GROUP, it)
        }),
        Resource::new("azuread_group_member", MEMBERS.kind, |it| {
            part(MEMBERS.kind, it)
        }),
        Resource::new("azuread_user", USER, |it| whole(USER, it)),
        Resource::new("azuread_invitation", USER, |it| {
            vec![Claim::owns(USER, text(it, "user_id"))]
        }),
        Resource::new(
            "azuread_application_flexible_federated_identity_credential",
            FEDERATED_CREDENTIAL,
            |it| part(FEDERATED_CREDENTIAL, it),
        ),
        Resource::new(
            "azuread_service_principal_token_signing_certificate",
            CERTIFICATE,
            |it| part(CERTIFICATE, it),
        ),
        Resource::new(
            "azuread_service_principal_claims_mapping_policy_assignment",
            CLAIMS_POLICIES.kind,
            |it| part(CLAIMS_POLICIES.kind, it),
        ),
        Resource::new(
            "azuread_administrative_unit_member",
            UNIT_MEMBERS.kind,
            |it| part(UNIT_MEMBERS.kind, it),
        ),
        Resource::new("azuread_directory_role_member", ROLE_MEMBERS.kind, |it| {
            part(ROLE_MEMBERS.kind, it)
        }),
        Resource::new("azuread_synchronization_secret", SECRETS, |it| {
            vec![Claim::owns(SECRETS, secrets_key(&first_guid(it)))]
        }),
        // A group has its policies whether or not a resource manages them.
        Resource::new("azuread_group_role_management_policy", ROLE_POLICY, |_| {
            Vec::new()
        }),
    ];
    let parts = APPLICATION_PARTS.map(|name| Resource::new(name, APPLICATION, |_| Vec::new()));
    Catalog::default()
        .resources(resources)
        .resources(parts)
        .data_sources([
            "azuread_application",
            "azuread_application_published_app_ids",
            "azuread_client_config",
            "azuread_directory_object",
            "azuread_group",
            "azuread_group_role_management_policy",
            "azuread_groups",
            "azuread_service_principal",
            "azuread_service_principals",
            "azuread_user",
            "azuread_users",
        ])
}

fn first_guid(attributes: &Value) -> String {
    text(attributes, "id")
        .split('/')
        .find(|part| is_guid(part))
        .unwrap_or_default()
        .to_lowercase()
}

/// A directory object, with the owners and members that its resource lists.
fn whole(kind: Kind, attributes: &Value) -> Vec<Claim> {
    let id = first_guid(attributes);
    let own = Claim::owns(kind, &id);
    let mut claims = vec![if is_builtin(&id) {
        own.if_it_exists()
    } else {
        own
    }];
    claims.extend(linked(OWNERS, &id, &attributes["owners"]));
    claims.extend(linked(MEMBERS, &id, &attributes["members"]));
    let units = ids(&attributes["administrative_unit_ids"]);
    claims.extend(
        units.map(|unit| Claim::owns(UNIT_MEMBERS.kind, format!("{unit}/{id}")).if_it_exists()),
    );
    claims
}

/// The links from an object to those in a list.
pub(super) fn linked(relation: Relation, holder: &str, list: &Value) -> Vec<Claim> {
    let claim = |id| Claim::owns(relation.kind, format!("{holder}/{id}")).if_it_exists();
    ids(list).map(claim).collect()
}

fn ids(list: &Value) -> impl Iterator<Item = String> {
    items(list)
        .iter()
        .filter_map(Value::as_str)
        .map(str::to_lowercase)
}

fn application(attributes: &Value) -> Vec<Claim> {
    let key = |password: &Value| format!("{}/{}", first_guid(attributes), text(password, "key_id"));
    let passwords = items(&attributes["password"])
        .iter()
        .map(|it| Claim::owns(PASSWORD, key(it)).if_it_exists());
    whole(APPLICATION, attributes)
        .into_iter()
        .chain(passwords)
        .collect()
}

/// The id ends in `<application>/<principal>`. A resource that was tainted before its first read has nothing else.
fn instance(attributes: &Value) -> Vec<Claim> {
    vec![Claim::owns(
        APPLICATION,
        text(attributes, "id")
            .rsplit('/')
            .nth(1)
            .unwrap_or_default()
            .to_lowercase(),
    )]
}

/// Something that an object holds, with an id such as `<object>/password/<key>`.
fn part<T>(kind: Kind<'_, T>, attributes: &Value) -> Vec<Claim> {
    let last = text(attributes, "id")
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    vec![Claim::owns(
        kind,
        format!("{}/{last}", first_guid(attributes)),
    )]
}
