//! Cluster policies. A definition is kept byte for byte. It can fill in a cluster's defaults, and is not enforced.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::types::TYPES;
use super::{claim, done, fixed_number, invalid, key, not_found, op, permissions, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, Resource, View, fields, non_empty};

pub(super) const POLICY: Kind<Policy> = Kind::new("databricks.policies.policy");

const FAMILY: &str = "databricks.policies.policy_family";

/// A policy, as it is stored and shown.
#[derive(Serialize, Deserialize)]
pub(super) struct Policy {
    policy_id: String,
    created_at_timestamp: i64,
    /// It is its family's own policy, which every workspace starts with.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_default: bool,
    #[serde(flatten)]
    settings: Settings,
}

/// The request of a create or an edit. An edit replaces all of it.
#[derive(Default, Serialize, Deserialize)]
struct Settings {
    #[serde(deserialize_with = "non_empty")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    definition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    libraries: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_clusters_per_user: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy_family_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy_family_definition_overrides: Option<String>,
}

/// The request of every call about one policy.
#[derive(Deserialize)]
struct PolicyId {
    #[serde(deserialize_with = "non_empty")]
    policy_id: String,
}

pub(super) fn catalog() -> Catalog {
    let given = [
        ("name", "name"),
        ("definition", "definition"),
        ("workspace_id", "workspace_id"),
    ];
    Catalog::default()
        .operations([
            op(
                "policies.CreatePolicy",
                &["POST /api/2.0/policies/clusters/create"],
                create,
            ),
            op(
                "policies.GetPolicy",
                &["GET /api/2.0/policies/clusters/get"],
                get,
            ),
            op(
                "policies.ListPolicies",
                &["GET /api/2.0/policies/clusters/list"],
                list,
            ),
            op(
                "policies.EditPolicy",
                &["POST /api/2.0/policies/clusters/edit"],
                edit,
            ),
            op(
                "policies.DeletePolicy",
                &["POST /api/2.0/policies/clusters/delete"],
                delete,
            ),
        ])
        .objects([Object::new(POLICY)
            .given(&given, create)
            .symptom("databricks", "Can't find a cluster policy with id")])
        .resources([Resource::new("databricks_cluster_policy", POLICY, |it| {
            vec![claim(POLICY, text(&it["id"]))]
        })])
        .data_sources(["databricks_cluster_policy"])
}

pub(super) fn no_such(id: &str) -> Error {
    not_found(format!("Can't find a cluster policy with id: {id}."))
}

/// The policies that every workspace starts with. They are only stored once they are changed.
fn built_in() -> impl Iterator<Item = Policy> {
    TYPES.get(FAMILY).row.exists.iter().map(|family| Policy {
        policy_id: format!("{:016X}", fixed_number(&text(&family["name"]))),
        created_at_timestamp: 0,
        is_default: true,
        settings: Settings {
            name: text(&family["name"]),
            definition: Some(text(&family["definition"])),
            policy_family_id: Some(text(&family["policy_family_id"])),
            ..Settings::default()
        },
    })
}

pub(super) fn is_built_in(id: &str) -> bool {
    built_in().any(|it| it.policy_id == id)
}

fn find(call: &mut Call<'_>, view: Option<View>, id: &str) -> Option<Policy> {
    let stored = call.read(view, POLICY, &key(call, id));
    stored.or_else(|| built_in().find(|it| it.policy_id == id))
}

/// The policy that the request names.
fn load(call: &mut Call<'_>, view: Option<View>) -> Result<Policy, Error> {
    let PolicyId { policy_id } = call.input()?;
    find(call, view, &policy_id).ok_or_else(|| no_such(&policy_id))
}

/// Fills in the settings that a cluster's policy has a value for, if the cluster asks for that and leaves them out.
pub(super) fn apply_defaults(call: &mut Call<'_>, cluster: &mut Value) {
    if cluster["apply_policy_default_values"] != true {
        return;
    }
    let policy = find(call, None, &text(&cluster["policy_id"]));
    let definition = policy
        .and_then(|it| it.settings.definition)
        .unwrap_or_default();
    let rules: Map<String, Value> = serde_json::from_str(&definition).unwrap_or_default();
    for (path, rule) in rules {
        let value = &rule[if rule["type"] == "fixed" {
            "value"
        } else {
            "defaultValue"
        }];
        // The names in these two tables can hold dots.
        let path = match path.split_once('.') {
            Some((table @ ("spark_conf" | "custom_tags"), name)) => {
                format!("{table}.{}", name.replace('.', ":"))
            }
            _ => path,
        };
        let is_setting = !["cluster_type", "dbus_per_hour"].contains(&path.as_str());
        let is_in_list = path
            .split('.')
            .any(|it| it == "*" || it.parse::<usize>().is_ok());
        if is_setting && !is_in_list && !value.is_null() && fields::at(cluster, &path).is_null() {
            fields::set(cluster, &path, value.clone());
        }
    }
}

/// The settings of a request. A policy of a family has that family's definition, under its own overrides.
fn settings(call: &mut Call<'_>) -> Result<Settings, Error> {
    let mut settings: Settings = call.input()?;
    if let Some(id) = settings
        .policy_family_id
        .as_deref()
        .filter(|id| !id.is_empty())
    {
        let family = TYPES.get(FAMILY).read(call, None, id);
        let family =
            family.ok_or_else(|| invalid(format!("Can't find a policy family with id: {id}.")))?;
        let mut rules = Map::new();
        let overrides = settings
            .policy_family_definition_overrides
            .clone()
            .unwrap_or_default();
        for layer in [text(&family["definition"]), overrides]
            .iter()
            .filter(|it| !it.is_empty())
        {
            let parsed = serde_json::from_str::<Map<String, Value>>(layer);
            rules.extend(parsed.map_err(|error| {
                invalid(format!("The overrides are not a JSON object: {error}"))
            })?);
        }
        settings.definition = Some(Value::from(rules).to_string());
    }
    Ok(settings)
}

fn save(call: &mut Call<'_>, policy: &Policy) -> Result<(), Error> {
    if let Some(definition) = &policy.settings.definition
        && let Err(error) = serde_json::from_str::<Map<String, Value>>(definition)
    {
        return Err(invalid(format!(
            "The policy definition is not a JSON object: {error}"
        )));
    }
    let name = &policy.settings.name;
    let namesakes = call.search(None, POLICY, &key(call, ""), |other| {
        other.settings.name == *name && other.policy_id != policy.policy_id
    });
    if !namesakes.is_empty() {
        return Err(invalid(format!(
            "Cluster policy with name '{name}' already exists."
        )));
    }
    let put = if policy.is_default {
        Call::put_implicit
    } else {
        Call::put
    };
    put(call, POLICY, &key(call, &policy.policy_id), policy);
    Ok(())
}

fn create(call: &mut Call<'_>) -> Answer {
    let policy = Policy {
        settings: settings(call)?,
        is_default: false,
        policy_id: call.hex(16).to_uppercase(),
        created_at_timestamp: call.now.as_millisecond(),
    };
    save(call, &policy)?;
    Ok(Reply::ok(json!({"policy_id": policy.policy_id})))
}

fn get(call: &mut Call<'_>) -> Answer {
    let policy = load(call, Some(View::Get))?;
    Ok(Reply::ok(json!(policy)))
}

fn list(call: &mut Call<'_>) -> Answer {
    let mut policies = call.list(POLICY, &key(call, ""));
    let is_shadowed = |original: &Policy| {
        policies
            .iter()
            .any(|it| it.settings.name == original.settings.name)
    };
    let originals = Vec::from_iter(built_in().filter(|it| !is_shadowed(it)));
    policies.extend(originals);
    Ok(Reply::ok(json!({"policies": policies})))
}

fn edit(call: &mut Call<'_>) -> Answer {
    let mut policy = load(call, None)?;
    policy.settings = settings(call)?;
    save(call, &policy)?;
    done()
}

fn delete(call: &mut Call<'_>) -> Answer {
    let Policy {
        policy_id,
        is_default,
        ..
    } = load(call, None)?;
    if is_default {
        return Err(invalid(format!(
            "The default policy {policy_id} cannot be deleted."
        )));
    }
    call.delete(POLICY, &key(call, &policy_id));
    permissions::forget(call, POLICY.untyped(), &policy_id);
    done()
}
