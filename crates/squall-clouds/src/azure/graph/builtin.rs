//! What a new tenant has from the start.

use serde_json::{Value, json};

use super::bad_request;
use super::principals::{self, SERVICE_PRINCIPAL};
use crate::azure::{CALLER_ID, CLIENT_ID};
use crate::{Call, Error, Kind};

pub(super) const DOMAIN: &str = "example.onmicrosoft.com";
pub(super) const GRAPH_CLIENT_ID: &str = "00000003-0000-0000-c000-000000000000";
const GRAPH_OBJECT_ID: &str = "00000000-0000-4000-8000-00000000ffff";

/// The permissions of Graph that configurations most often ask for, with their published ids.
const GRAPH_ROLES: [(&str, &str); 9] = [
    (
        "Application.Read.All",
        "9a5d68dd-52b0-4cc2-bd40-abcf44ac3a30",
    ),
    (
        "Application.ReadWrite.All",
        "1bfefb4e-e0b5-418b-a88f-73c46d2cc8e9",
    ),
    (
        "Application.ReadWrite.OwnedBy",
        "18a4783c-866b-4cc7-a460-3d5e5662c884",
    ),
    ("Directory.Read.All", "7ab1d382-f21e-4acd-a863-ba3e13f7da61"),
    (
        "Directory.ReadWrite.All",
        "19dbc75e-c2e2-444c-a770-ec69d8559fc7",
    ),
    ("Group.Read.All", "5b567255-7703-4780-807c-7be8301ae99b"),
    (
        "Group.ReadWrite.All",
        "62a82d76-70ea-41e2-9197-370581804d09",
    ),
    ("User.Read.All", "df021288-bdef-4463-88db-98f22de89214"),
    ("User.ReadWrite.All", "741f803b-c850-494e-b5df-cde7c675a1ca"),
];
const GRAPH_SCOPES: [(&str, &str); 6] = [
    ("User.Read", "e1fe6dd8-ba31-4d61-89e7-88639da4683d"),
    ("User.ReadWrite", "b4e74841-8e56-480b-be8b-910348b18b4c"),
    ("email", "64a6cdd6-aab1-4aaf-94b8-3cc8405e90d0"),
    ("offline_access", "7427e0e9-2fba-42fe-b0c0-848c9e6a8182"),
    ("openid", "37f7f235-527c-4136-accd-4a02d197296e"),
    ("profile", "14dad69e-099b-42c9-810b-d002981feec1"),
];

/// The service principals of the caller and of Graph itself. They are only stored once they have been changed.
pub(super) fn objects(call: &Call<'_>, kind: Kind) -> impl Iterator<Item = Value> + use<> {
    let unregistered = call.caller["appid"]
        .as_str()
        .filter(|_| call.caller["oid"] == CALLER_ID);
    let principals = || {
        [
            principal(CALLER_ID, unregistered.unwrap_or(CLIENT_ID), "terraform"),
            graph(),
        ]
    };
    (kind.name() == SERVICE_PRINCIPAL.name())
        .then(principals)
        .into_iter()
        .flatten()
}

pub(super) fn is_builtin(id: &str) -> bool {
    [CALLER_ID, GRAPH_OBJECT_ID].contains(&id)
}

pub(super) fn check_removable(id: &str) -> Result<(), Error> {
    if is_builtin(id) {
        Err(bad_request(
            "Specified App Principal ID is Microsoft Internal.",
        ))
    } else {
        Ok(())
    }
}

fn principal(id: &str, client_id: &str, name: &str) -> Value {
    let mut principal = principals::blank();
    (principal["id"], principal["appId"]) = (id.into(), client_id.into());
    (principal["displayName"], principal["servicePrincipalNames"]) =
        (name.into(), json!([client_id]));
    principal
}

fn graph() -> Value {
    let role = |(value, id): (&str, &str)| {
        json!({
            "id": id, "value": value, "displayName": value, "isEnabled": true, "allowedMemberTypes": ["Application"],
        })
    };
    let scope = |(value, id): (&str, &str)| json!({"id": id, "value": value, "isEnabled": true, "type": "User"});
    let mut graph = principal(GRAPH_OBJECT_ID, GRAPH_CLIENT_ID, "Microsoft Graph");
    graph["appRoles"] = json!(GRAPH_ROLES.map(role));
    principals::set_scopes(&mut graph, &json!(GRAPH_SCOPES.map(scope)));
    graph
}
