//! Privileges on securables. What one principal holds on one securable is an object. Nothing is enforced.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{check_securable, key, op};
use crate::databricks::{claim, invalid, query, required, scim, text};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Resource, View, fields, non_empty};

pub(super) const GRANT: Kind = Kind::new("databricks.catalog.grant");

/// What can be granted on the contents of a schema, and so on the schema and on its catalog too.
const IN_SCHEMA: &str = "APPLY_TAG CREATE CREATE_FUNCTION CREATE_MATERIALIZED_VIEW CREATE_MODEL CREATE_TABLE CREATE_VIEW \
    CREATE_VOLUME EXECUTE EXTERNAL_USE_SCHEMA MODIFY READ_VOLUME REFRESH SELECT USAGE USE_SCHEMA WRITE_VOLUME";
const ON_STORAGE: &str = "CREATE_EXTERNAL_TABLE CREATE_TABLE READ_FILES WRITE_FILES";
const ON_ANY: &str = "ALL_PRIVILEGES MANAGE READ_METADATA";

/// Each type of securable, and the privileges that apply to it.
const PRIVILEGES: [(&str, &[&str]); 10] = [
    (
        "metastore",
        &[
            "CREATE_CATALOG CREATE_CLEAN_ROOM CREATE_CONNECTION CREATE_EXTERNAL_LOCATION CREATE_PROVIDER \
            CREATE_RECIPIENT CREATE_SERVICE_CREDENTIAL CREATE_SHARE CREATE_STORAGE_CREDENTIAL MANAGE_ALLOWLIST \
            READ_METADATA SET_SHARE_PERMISSION USE_CONNECTION USE_MARKETPLACE_ASSETS USE_PROVIDER USE_RECIPIENT USE_SHARE",
        ],
    ),
    (
        "catalog",
        &[
            ON_ANY,
            IN_SCHEMA,
            "BROWSE CREATE_CONNECTION CREATE_SCHEMA USE_CATALOG",
        ],
    ),
    ("schema", &[ON_ANY, IN_SCHEMA]),
    ("share", &["SELECT"]),
    ("table", &[ON_ANY, "APPLY_TAG MODIFY REFRESH SELECT"]),
    ("volume", &[ON_ANY, "APPLY_TAG READ_VOLUME WRITE_VOLUME"]),
    (
        "storage_credential",
        &[ON_ANY, ON_STORAGE, "CREATE_EXTERNAL_LOCATION"],
    ),
    (
        "credential",
        &[
            ON_ANY,
            ON_STORAGE,
            "ACCESS CREATE_CONNECTION CREATE_EXTERNAL_LOCATION",
        ],
    ),
    (
        "external_location",
        &[
            ON_ANY,
            ON_STORAGE,
            "BROWSE CREATE_EXTERNAL_VOLUME CREATE_FOREIGN_SECURABLE CREATE_MANAGED_STORAGE EXTERNAL_USE_LOCATION",
        ],
    ),
    (
        "connection",
        &[ON_ANY, "CREATE_FOREIGN_CATALOG USE_CONNECTION"],
    ),
];

#[derive(Deserialize)]
struct PermissionsChange {
    #[serde(deserialize_with = "non_empty")]
    principal: String,
    add: Option<Vec<String>>,
    remove: Option<Vec<String>>,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            op(
                "GetGrants",
                "GET /permissions/{securable_type}/{full_name}",
                get,
            ),
            op(
                "UpdateGrants",
                "PATCH /permissions/{securable_type}/{full_name}",
                update,
            ),
            op(
                "GetShareGrants",
                "GET /shares/{full_name}/permissions",
                |call| get(on_share(call)),
            ),
            op(
                "UpdateShareGrants",
                "PATCH /shares/{full_name}/permissions",
                |call| update(on_share(call)),
            ),
        ])
        .objects([Object::new(GRANT)
            .symptom(
                "databricks.catalog.GetGrants",
                "permissions for * are *, but have to be",
            )
            .symptom("databricks.catalog.GetGrants", "got empty permissions list")])
        .resources([
            Resource::new("databricks_grant", GRANT, |it| {
                vec![claim(GRANT, key_in_state(it))]
            }),
            Resource::new("databricks_grants", GRANT, |it| {
                let name = key_in_state(it);
                let prefix = format!("{name}/");
                let is_on_it = move |id: &str, _: &Value| {
                    id.split_once('/')
                        .is_some_and(|(_, rest)| rest.starts_with(&prefix))
                };
                vec![Claim::owns_where(GRANT, name, is_on_it).in_providers_account()]
            }),
        ])
}

/// A share has paths of its own, which do not name the type.
fn on_share<'a, 'b>(call: &'a mut Call<'b>) -> &'a mut Call<'b> {
    call.default_param("securable_type", "share");
    call
}

fn key_in_state(attributes: &Value) -> String {
    let id = text(&attributes["id"]).to_lowercase();
    id.replacen("foreign_connection/", "connection/", 1)
}

/// The type of the securable that a call is about, and what the keys of its grants start with.
pub(super) fn target(call: &mut Call<'_>) -> Result<(String, String), Error> {
    let noun = required(call, "securable_type")?
        .to_lowercase()
        .replace('-', "_");
    let name = required(call, "full_name")?;
    check_securable(call, &noun, &name)?;
    let prefix = key(call, &format!("{noun}/{name}/"));
    Ok((noun, prefix))
}

fn describe(call: &mut Call<'_>, view: Option<View>, prefix: &str) -> Answer {
    let principal = call.maybe::<String>("principal")?.unwrap_or_default();
    let wanted = |it: &Value| principal.is_empty() || it["principal"] == principal;
    let grants = call.scan(view, GRANT, prefix, wanted).into_iter();
    query::page(
        call,
        "privilege_assignments",
        grants.map(|it| it.1).collect(),
    )
}

fn get(call: &mut Call<'_>) -> Answer {
    let (_, prefix) = target(call)?;
    describe(call, Some(View::Get), &prefix)
}

/// A privilege as the service keeps it: `use schema` is `USE_SCHEMA`.
fn normal(privilege: &str) -> String {
    privilege.to_uppercase().replace(' ', "_")
}

fn applies(privilege: &str, noun: &str) -> bool {
    let lists = PRIVILEGES
        .iter()
        .filter(|row| row.0 == noun)
        .flat_map(|row| row.1);
    lists
        .flat_map(|list| list.split(' '))
        .any(|it| it == privilege)
}

fn update(call: &mut Call<'_>) -> Answer {
    let (noun, prefix) = target(call)?;
    for change in call
        .maybe::<Vec<PermissionsChange>>("changes")?
        .unwrap_or_default()
    {
        let added = Vec::from_iter(change.add.iter().flatten().map(|it| normal(it)));
        if let Some(wrong) = added.iter().find(|it| !applies(it, &noun)) {
            return Err(invalid(format!(
                "Privilege {wrong} is not applicable to this entity [{}]. If this seems unexpected, please check the \
                privilege version of the metastore in use [1.0].",
                noun.to_uppercase()
            )));
        }
        let mut principal = change.principal;
        if !added.is_empty() && noun == "share" {
            check_securable(call, "recipient", &principal)?;
        } else if !added.is_empty() {
            principal = scim::check_account_principal(call, &principal)?;
        }
        let id = format!("{prefix}{}", principal.to_lowercase());
        let old = call.newest(GRANT, &id).unwrap_or_default();
        let mut held = BTreeSet::from_iter(fields::items(&old, "privileges").iter().map(text));
        for privilege in change.remove.iter().flatten() {
            held.remove(&normal(privilege));
        }
        held.extend(added);
        if !held.is_empty() {
            call.put(
                GRANT,
                &id,
                &json!({"principal": principal, "privileges": held}),
            );
        } else if !old.is_null() {
            call.delete(GRANT, &id);
        }
    }
    describe(call, None, &prefix)
}
