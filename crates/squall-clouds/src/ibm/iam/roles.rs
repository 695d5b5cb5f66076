//! The roles that a policy can grant. The actions of standard roles are known only for Key Protect.

use serde_json::{Value, json};

use super::{IAM, declared};
use crate::ibm::declared::public;
use crate::ibm::optional;
use crate::{Answer, Call, Catalog, Reply, View, fields};

const PLATFORM_ROLES: [&str; 6] = [
    "Administrator",
    "Editor",
    "Operator",
    "Viewer",
    "Service Configuration Reader",
    "Key Manager",
];
const SERVICE_ROLES: [&str; 3] = ["Manager", "Writer", "Reader"];

/// The role with which a service may pass an authorization on to those that it depends on.
const DELEGATOR: &str = "Authorization Delegator";

/// The service roles that only some services, or groups of services, have.
const SPECIAL_ROLES: [(&[&str], &[&str]); 9] = [
    (
        &["cloud-object-storage"],
        &[
            "Content Reader",
            "Object Reader",
            "Object Writer",
            "Notifications Manager",
        ],
    ),
    (&["cloudantnosqldb"], &["Monitor", "Checkpointer"]),
    (
        &["event-notifications"],
        &[
            "Event Source Manager",
            "Channel Editor",
            "Event Notification Publisher",
        ],
    ),
    (
        &["iam-identity", "IAM"],
        &["Service ID creator", "User API key creator"],
    ),
    (&["is"], &["Console Administrator", "IP Spoofing Operator"]),
    (
        &["kms", "hs-crypto"],
        &["ReaderPlus", "KeyPurge", "KmipAdapterManager"],
    ),
    (&["logs"], &["Sender", "Data Access Reader"]),
    (
        &["satellite"],
        &[
            "Satellite Link Administrator",
            "Satellite Cluster Creator",
            "Deployer",
        ],
    ),
    (&["secrets-manager"], &["SecretsReader"]),
];

/// Some of the actions on `kms.secrets` that each of Key Protect's roles adds to those of the one before it.
const KEY_ACTIONS: [(&str, &[&str]); 4] = [
    (
        "Reader",
        &["list", "readmetadata", "wrap", "unwrap", "rewrap"],
    ),
    ("ReaderPlus", &["read"]),
    ("Writer", &["create", "import", "rotate"]),
    ("Manager", &["delete", "disable", "enable", "restore"]),
];

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([IAM.op("ListRoles", &["GET /v2/roles"], list)])
        .data_sources(["ibm_iam_roles", "ibm_iam_role_actions"])
}

fn role(kind: &str, name: &str) -> Value {
    let crn = format!(
        "crn:v1:bluemix:public:iam::::{kind}:{}",
        name.replace(' ', "")
    );
    json!({"crn": crn, "display_name": name, "description": format!("The {name} role."), "actions": []})
}

fn platform_roles(delegates: bool) -> Vec<Value> {
    let names = PLATFORM_ROLES
        .into_iter()
        .chain(delegates.then_some(DELEGATOR));
    names.map(|name| role("role", name)).collect()
}

fn service_roles(has: impl Fn(&str) -> bool) -> Vec<Value> {
    let special = SPECIAL_ROLES
        .iter()
        .filter(|(services, _)| services.iter().any(|it| has(it)));
    let names = SERVICE_ROLES
        .iter()
        .chain(special.flat_map(|(_, names)| *names));
    names.map(|name| role("serviceRole", name)).collect()
}

/// The role that has this CRN or display name. A custom one is read through a view.
pub(super) fn find(call: &mut Call<'_>, view: Option<View>, name: &str) -> Option<Value> {
    let is_it = |role: &Value| role["crn"] == name || role["display_name"] == name;
    let mut standard = platform_roles(true)
        .into_iter()
        .chain(service_roles(|_| true));
    standard
        .find(is_it)
        .or_else(|| Some(declared("custom_role").scan(call, view, "", is_it).pop()?.1))
}

/// The CRN of the role that a request names.
pub(in crate::ibm) fn role_crn(call: &mut Call<'_>, name: &str) -> Option<String> {
    find(call, Some(View::Reference), name).map(|role| fields::plain(&role, "crn"))
}

fn add_key_actions(role: &mut Value) {
    if let Some(rank) = KEY_ACTIONS
        .iter()
        .position(|(name, _)| role["display_name"] == *name)
    {
        let actions = KEY_ACTIONS[..=rank]
            .iter()
            .flat_map(|(_, actions)| *actions);
        role["actions"] = actions.map(|it| format!("kms.secrets.{it}")).collect();
    }
}

fn list(call: &mut Call<'_>) -> Answer {
    let service = optional(call, "service_name")?.or(optional(call, "service_group_id")?);
    let is_for_service = |role: &Value| {
        service
            .as_ref()
            .is_none_or(|it| role["service_name"] == *it)
    };
    let custom = declared("custom_role").scan(call, Some(View::List), "", is_for_service);
    let mut own = service_roles(|it| service.as_deref() == Some(it));
    if service.as_deref() == Some("kms") {
        own.iter_mut().for_each(add_key_actions);
    }
    Ok(Reply::ok(json!({
        "system_roles": platform_roles(call.params["policy_type"] == "authorization"),
        "service_roles": own,
        "custom_roles": Vec::from_iter(custom.into_iter().map(|(_, role)| public(role))),
    })))
}
