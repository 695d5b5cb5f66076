//! The types that are declared in TOML, what they have in common, and where those with logic of their own keep it.

use serde_json::{Value, json};

use super::{
    ACCOUNT, ACCOUNT_ID, account, already_exists, auth, caller_of, claim, clusters, credentials,
    invalid, is_account_call, jobs, not_found, permissions, pipelines, policies, query, repos,
    routes_of, scim, settings, sql, text, tokens, unity, workspace_of,
};
use crate::table::{Dialect, Filter, Refusal, Table, Type, Verb};
use crate::{Answer, Call, Catalog, Claim, Error, Object, Reply, View, fields};

pub(super) static TYPES: Table = Table::new(
    "databricks",
    &[
        include_str!("account.toml"),
        include_str!("compute.toml"),
        include_str!("dashboards.toml"),
        include_str!("settings.toml"),
        include_str!("sharing.toml"),
        include_str!("unity.toml"),
        include_str!("workspace.toml"),
    ],
    &Api,
);

/// The logic of a declared type beyond its row. Each method is the hook of the same name in [`Dialect`].
pub(super) trait Logic {
    fn before_save(&self, _: &mut Call<'_>, _: Change<'_>, _new: &mut Value) -> Result<(), Error> {
        Ok(())
    }

    fn after_save(&self, _: &mut Call<'_>, _: Change<'_>, _new: &Value) -> Result<(), Error> {
        Ok(())
    }

    fn on_delete(&self, _: &mut Call<'_>, _: &Type, _object: &Value) -> Result<(), Error> {
        Ok(())
    }

    fn show(&self, _: &mut Call<'_>, _object: &mut Value) {}

    fn filter(&self, _: &mut Call<'_>, _: &Type) -> Result<Filter, Error> {
        Ok(Box::new(|_| true))
    }
}

/// The type of an object that is being saved, and what the object was. A new one was nothing.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub of: &'a Type,
    pub old: Option<&'a Value>,
}

impl Change<'_> {
    /// The text of a field, if it has some and had other text before.
    pub fn new_text<'a>(&self, new: &'a Value, path: &str) -> Option<&'a str> {
        let before = self.old.map(|old| fields::text(old, path));
        Some(fields::text(new, path)).filter(|text| !text.is_empty() && before != Some(text))
    }
}

struct Plain;

impl Logic for Plain {}

fn logic(of: &Type) -> &'static dyn Logic {
    match (of.service(), of.noun()) {
        ("account", "workspace") => &account::Workspaces,
        ("catalog", "system_schema") => &Plain,
        ("catalog", _) => &unity::Securables,
        ("jobs", _) => &jobs::Jobs,
        ("oauth_secrets", _) => &tokens::OAuthSecrets,
        ("pipelines", _) => &pipelines::Pipelines,
        ("profiles", _) => &credentials::InstanceProfiles,
        ("repos", "repo") => &repos::Repos,
        ("settings", "ip_access_list") => &settings::IpAccessLists,
        ("settings", _) | ("account", "disable_legacy_features") => &settings::Settings,
        ("sql", "dashboard") => &sql::Dashboards,
        ("sql", "query") => &sql::Queries,
        ("sql", "warehouse_config") => &sql::WarehouseConfig,
        _ => &Plain,
    }
}

pub(super) fn catalog() -> Catalog {
    let mut catalog = TYPES.catalog();
    catalog.objects = catalog.objects.into_iter().map(describe).collect();
    for operation in &mut catalog.operations {
        if operation.name.starts_with("databricks.catalog.") {
            unity::run_in_metastore(operation);
        }
    }
    catalog
}

/// Adds what a row cannot say of a kind of object.
fn describe(object: Object) -> Object {
    let of = TYPES.get(&object.kind);
    let object = object.symptom("databricks", &of.missing(&of.kind, "*").message);
    match (of.service(), of.noun()) {
        ("account", "workspace") => account::describe_workspaces(object),
        ("account", "log_delivery") => object.gone_when(|it| it["status"] == "DISABLED"),
        ("catalog", _) => object.given(&[], |call| unity::give(call, of)),
        _ => object,
    }
}

/// Makes an object of a declared type, with the id that its fields have if they have one.
pub(super) fn give(call: &mut Call<'_>, of: &Type, sent: Value) -> Answer {
    let id = fields::at(&sent, of.row.id_field()).clone();
    let object = of.create_with_id(call, sent, id)?;
    of.show_new(call, object).map(Reply::ok)
}

/// Moves the named fields of an object into a table of their own.
pub(super) fn set_apart(object: &mut Value, names: &[&str]) -> Value {
    let taken = names
        .iter()
        .filter_map(|name| Some((name.to_string(), fields::take(object, name)?)));
    Value::Object(taken.collect())
}

/// The end of a kind's name as errors have it: `databricks.pools.instance_pool` is `instance pool`.
fn noun_of(kind: &str) -> String {
    kind.rsplit('.').next().unwrap_or(kind).replace('_', " ")
}

/// The error for an object of any kind that is not there.
pub(super) fn missing(kind: &str, id: &str) -> Error {
    match TYPES.find(kind) {
        Some(declared) if declared.row.missing.is_some() => declared.missing(kind, id),
        _ if kind == clusters::CLUSTER.name() => clusters::no_such(id),
        _ if kind == policies::POLICY.name() => policies::no_such(id),
        _ => not_found(format!("The {} {id} does not exist.", noun_of(kind))),
    }
}

/// The error for deleting an object that one of another kind names.
pub(super) fn in_use(id: &str, by: &str) -> Error {
    let message = format!("Cannot delete {id}, since a {} uses it.", noun_of(by));
    Error::new(409, "INVALID_STATE", message)
}

struct Api;

impl Dialect for Api {
    fn routes(&self, _: &Type, route: &str) -> Vec<String> {
        routes_of(route)
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        match refusal {
            Refusal::Missing { kind, id } => missing(kind, id),
            Refusal::Taken { field, value } => {
                already_exists(format!("The {field} {value} already exists."))
            }
            Refusal::InUse { id, by } => in_use(id, by),
            Refusal::Invalid { field, value } => {
                match of.row.references.iter().find(|link| link.field == field) {
                    // Unity Catalog alone answers with a 404 for what a request names.
                    Some(link) if of.service() == "catalog" => missing(&link.kind, value),
                    Some(link) => invalid(missing(&link.kind, value).message),
                    None => invalid(format!("Invalid {field}: {value}.")),
                }
            }
        }
    }

    fn scope(&self, call: &Call<'_>, kind: &str) -> Result<String, Error> {
        let scope = match kind.split('.').nth(1) {
            _ if kind == credentials::CREDENTIAL.name() => return Ok(String::new()),
            Some("account") => ACCOUNT.to_owned(),
            Some("catalog") => unity::metastore_of(call),
            Some("scim") => scim::scope_of(call),
            _ => workspace_of(call),
        };
        Ok(scope + "/")
    }

    fn parameters(&self, verb: Verb) -> &[&str] {
        match verb {
            Verb::List => query::PAGING,
            _ => &[],
        }
    }

    fn placeholder(&self, call: &mut Call<'_>, name: &str, _: &Value) -> Option<Value> {
        let value = match name {
            "account" if is_account_call(call) => text(&call.params["account_id"]),
            "account" => ACCOUNT_ID.to_owned(),
            "caller" => caller_of(call),
            "cloud" => auth::cloud_of(call.request).to_lowercase(),
            "host" => auth::host_of(call.request).to_owned(),
            _ => return None,
        };
        Some(value.into())
    }

    fn key(&self, _: &mut Call<'_>, kind: &str, prefix: &str, id: &str) -> String {
        match kind.starts_with("databricks.catalog.") {
            true => format!("{prefix}{}", id.to_lowercase()),
            false => format!("{prefix}{id}"),
        }
    }

    /// A workspace that the account's API never made is in Azure, or came from outside the configuration.
    fn parent(&self, call: &mut Call<'_>, of: &Type, kind: &str, key: &str) -> Option<Value> {
        match kind == account::WORKSPACE.name() && !call.ever_existed(account::WORKSPACE, key) {
            true => Some(json!({})),
            false => of.read_other(call, Some(View::Get), kind, key),
        }
    }

    fn referent(&self, call: &mut Call<'_>, of: &Type, kind: &str, name: &str) -> Option<Value> {
        match kind {
            unity::STORAGE_CREDENTIAL => unity::storage_credential(call, name),
            _ => of.referent(call, kind, name),
        }
    }

    fn before_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &mut Value,
    ) -> Result<(), Error> {
        if of.service() != "account" {
            // In a `given` table it says where the object is.
            fields::take(new, "workspace_id");
        }
        logic(of).before_save(call, Change { of, old }, new)
    }

    fn after_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &Value,
    ) -> Result<(), Error> {
        logic(of).after_save(call, Change { of, old }, new)
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        permissions::forget(call, of.stored(), &of.id_of(object));
        logic(of).on_delete(call, of, object)
    }

    fn show(&self, call: &mut Call<'_>, of: &Type, object: &mut Value) -> Result<(), Error> {
        logic(of).show(call, object);
        Ok(())
    }

    fn filter(&self, call: &mut Call<'_>, of: &Type) -> Result<Filter, Error> {
        logic(of).filter(call, of)
    }

    fn list(&self, call: &mut Call<'_>, of: &Type, objects: Vec<Value>) -> Answer {
        match &of.row.list {
            Some(field) => query::page(call, field, objects),
            None => Ok(Reply::ok(objects.into())),
        }
    }

    fn reply(&self, call: &mut Call<'_>, of: &Type, verb: Verb, object: Value) -> Reply {
        Reply::ok(match verb {
            Verb::Delete => json!({}),
            _ if of.service() == "catalog" && is_account_call(call) => {
                json!({"credential_info": object})
            }
            _ => object,
        })
    }

    fn claims(&self, of: &Type, _: &str, id: String, attributes: &Value) -> Vec<Claim> {
        match (of.service(), of.noun()) {
            ("account", "workspace") => account::claims(&id, attributes),
            ("catalog", _) => vec![claim(of.stored(), id.to_lowercase())],
            _ => vec![claim(of.stored(), id)],
        }
    }
}
