//! What every securable has beyond its row in `types/unity.toml`, and how catalogs and schemas hold others.

use serde_json::{Value, json};

use super::{bindings, check_securable, grants, key, metastore_of, sharing, storage};
use crate::databricks::types::{Change, Logic, TYPES, set_apart};
use crate::databricks::{caller_of, files, invalid, required, scim, text};
use crate::table::{Filter, Type};
use crate::{Call, Error, Kind, fields};

const SCHEMA: Kind = Kind::new("databricks.catalog.schema");

/// The schema that every catalog has, and that does not keep it from being deleted.
const INFORMATION_SCHEMA: &str = "information_schema";

/// The fields that make up a full name, in order.
const NAME_PARTS: [&str; 3] = ["catalog_name", "schema_name", "name"];

pub(in crate::databricks) struct Securables;

impl Logic for Securables {
    fn before_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        new: &mut Value,
    ) -> Result<(), Error> {
        let options = set_apart(new, &["force", "new_name", "skip_validation"]);
        if !fields::text(&options, "new_name").is_empty() {
            new["name"] = options["new_name"].clone();
        }
        settle_name(new)?;
        // An update replaces these tables whole.
        for table in ["properties", "properties_kvpairs", "options"] {
            if call.body[table].is_object() {
                new[table] = call.body[table].clone();
            }
        }
        if let Some(owner) = change.new_text(new, "owner") {
            scim::check_account_principal(call, owner)?;
        }
        let (caller, now) = (caller_of(call), call.now.as_millisecond());
        let first = json!({"owner": caller, "created_by": caller, "created_at": now});
        fields::fill(new, &first, false, &mut Value::clone);
        let latest =
            json!({"metastore_id": metastore_of(call), "updated_by": caller, "updated_at": now});
        fields::merge(new, &latest);
        match change.of.noun() {
            "catalog" => new["catalog_type"] = catalog_type(new).into(),
            "recipient" => sharing::issue_token(call, new),
            "share" => sharing::update_objects(call, new)?,
            _ => {}
        }
        let validate = options["skip_validation"] != true && call.params["skip_validation"] != true;
        storage::before_save(call, change, new, validate)
    }

    fn after_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        new: &Value,
    ) -> Result<(), Error> {
        let (noun, name) = (change.of.noun(), fields::text(new, "full_name"));
        match change.old.map(|old| fields::text(old, "full_name")) {
            None if new["catalog_type"] == "MANAGED_CATALOG" => add_first_schemas(call, new),
            Some(old_name) if old_name != name => {
                if !contents(call, noun, old_name).is_empty() {
                    return Err(
                        call.unserved(format!("it cannot rename a {noun} that is not empty"))
                    );
                }
                for kind in [grants::GRANT, bindings::BINDING] {
                    rename_prefix(
                        call,
                        kind,
                        &format!("{noun}/{old_name}/"),
                        &format!("{noun}/{name}/"),
                    );
                }
                if noun == "volume" {
                    rename_prefix(
                        call,
                        files::VOLUME_FILE,
                        &format!("{old_name}/"),
                        &format!("{name}/"),
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        let (noun, name) = (of.noun(), fields::text(object, "full_name"));
        let force = call.maybe("force")? == Some(true);
        let contents = contents(call, noun, name);
        let count = contents
            .iter()
            .filter(|it| it.2["name"] != INFORMATION_SCHEMA)
            .count();
        if count > 0 && !force {
            let title = heck::AsTitleCase(noun);
            let message = format!("{title} '{name}' is not empty. It holds {count} object(s).");
            return Err(Error::new(
                400,
                format!("{}_NOT_EMPTY", noun.to_uppercase()),
                message,
            ));
        }
        for (of, key, object) in contents {
            of.delete(call, &key, &object)?;
        }
        if !force {
            storage::check_unused(call, noun, name)?;
        }
        for kind in [grants::GRANT, bindings::BINDING] {
            call.delete_all(kind, &key(call, &format!("{noun}/{name}/")), |_| true);
        }
        if noun == "volume" {
            call.delete_all(files::VOLUME_FILE, &key(call, &format!("{name}/")), |_| {
                true
            });
        }
        Ok(())
    }

    fn filter(&self, call: &mut Call<'_>, of: &Type) -> Result<Filter, Error> {
        let Some(link) = of.row.references.iter().find(|it| it.field == "parent") else {
            return Ok(Box::new(|_| true));
        };
        let mut parent = required(call, "catalog_name")?;
        if link.kind == SCHEMA.name() {
            parent = format!("{parent}.{}", required(call, "schema_name")?);
        }
        check_securable(call, TYPES.get(&link.kind).noun(), &parent)?;
        let prefix = parent.to_lowercase() + ".";
        Ok(Box::new(move |it| {
            fields::text(it, "full_name").starts_with(&prefix)
        }))
    }
}

/// Checks the name, puts it in lower case, and works out the full name.
fn settle_name(object: &mut Value) -> Result<(), Error> {
    let name = text(&object["name"]);
    if name.len() > 255 || name.contains(|it: char| ". /".contains(it) || it.is_control()) {
        return Err(invalid(format!(
            "Invalid input: name \"{name}\" is not a valid name. Valid names cannot contain spaces, periods, \
            forward slashes, or control characters."
        )));
    }
    let mut parts = Vec::new();
    for field in NAME_PARTS {
        if let Some(part) = object.get_mut(field) {
            *part = text(part).to_lowercase().into();
            parts.push(text(part));
        }
    }
    object["full_name"] = parts.join(".").into();
    Ok(())
}

fn catalog_type(catalog: &Value) -> &'static str {
    if catalog["connection_name"].is_string() {
        "FOREIGN_CATALOG"
    } else if catalog["share_name"].is_string() {
        "DELTASHARING_CATALOG"
    } else {
        "MANAGED_CATALOG"
    }
}

fn add_first_schemas(call: &mut Call<'_>, catalog: &Value) {
    for name in ["default", INFORMATION_SCHEMA] {
        let full_name = format!("{}.{name}", text(&catalog["name"]));
        let schema = json!({
            "name": name,
            "full_name": full_name,
            "catalog_name": catalog["name"],
            "parent": catalog["name"],
            "schema_id": call.uuid(),
            "metastore_id": catalog["metastore_id"],
            "owner": catalog["owner"],
        });
        call.put_implicit(SCHEMA, &key(call, &full_name), &schema);
    }
}

/// What a catalog or a schema holds directly, each with its type and its key.
fn contents(call: &mut Call<'_>, noun: &str, name: &str) -> Vec<(&'static Type, String, Value)> {
    let kinds: &[&str] = match noun {
        "catalog" => &[SCHEMA.name()],
        "schema" => &["databricks.catalog.table", "databricks.catalog.volume"],
        _ => &[],
    };
    let mut contents = Vec::new();
    for of in kinds.iter().map(|kind| TYPES.get(kind)) {
        let found = of.scan(call, None, &key(call, &format!("{name}.")), |_| true);
        contents.extend(found.into_iter().map(|(key, object)| (of, key, object)));
    }
    contents
}

fn rename_prefix(call: &mut Call<'_>, kind: Kind<'_>, old: &str, new: &str) {
    let (old, new) = (key(call, old), key(call, new));
    for (id, object) in call.scan(None, kind, &old, |_| true) {
        call.delete(kind, &id);
        call.put_implicit(kind, &id.replacen(&old, &new, 1), &object);
    }
}
