//! What secrets, keys and certificates have in common: versions, attributes, soft delete, recovery and purging.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::access::Vault;
use super::operation;
use crate::fields::{merge, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

pub struct Sort {
    noun: &'static str,
    pub collection: &'static str,
    /// Where a version has its id.
    id_field: &'static str,
    pub live: Kind<'static, Item>,
    pub deleted: Kind<'static, Item>,
}

pub const SECRET: Sort = Sort {
    noun: "Secret",
    collection: "secrets",
    id_field: "id",
    live: Kind::new("azure.vault.secret"),
    deleted: Kind::new("azure.vault.deleted_secret"),
};
pub const KEY: Sort = Sort {
    noun: "Key",
    collection: "keys",
    id_field: "key.kid",
    live: Kind::new("azure.vault.key"),
    deleted: Kind::new("azure.vault.deleted_key"),
};
pub const CERTIFICATE: Sort = Sort {
    noun: "Certificate",
    collection: "certificates",
    id_field: "id",
    live: Kind::new("azure.vault.certificate"),
    deleted: Kind::new("azure.vault.deleted_certificate"),
};
pub static SORTS: [Sort; 3] = [SECRET, KEY, CERTIFICATE];

#[derive(Default, Serialize, Deserialize)]
pub struct Item {
    /// Each as a read returns it, the oldest first.
    pub versions: Vec<Value>,
    pub rotation_policy: Option<Value>,
}

impl Item {
    pub fn latest(&self) -> Value {
        self.versions.last().cloned().unwrap_or_default()
    }
}

/// What any request that makes or changes a version may say of it.
#[derive(Deserialize)]
struct Description {
    attributes: Option<Map<String, Value>>,
    tags: Option<Map<String, Value>>,
    #[serde(rename = "contentType")]
    content_type: Option<String>,
}

pub fn catalog() -> Catalog {
    let mut catalog =
        Catalog::default().operations([operation("SetSecret", "PUT /secrets/{name}", set_secret)]);
    for sort in &SORTS {
        let Sort {
            noun, collection, ..
        } = sort;
        let row = |name: &str, route: &str, handler: fn(&Sort, &mut Call<'_>) -> Answer| {
            operation(
                &name.replace('_', noun),
                &route.replace('_', collection),
                move |call| handler(sort, call),
            )
        };
        let with_version = |method: &str| {
            format!(
                "{method} *{}/{collection}/{{name}}/{{version}}",
                super::HOST_SUFFIX
            )
        };
        catalog = catalog
            .objects([
                Object::new(sort.live),
                Object::new(sort.deleted).bookkeeping(),
            ])
            .operations([
                row("Get_", "GET /_/{name}", Sort::get).route(with_version("GET")),
                row("Update_", "PATCH /_/{name}", Sort::update).route(with_version("PATCH")),
                row("List_s", "GET /_", Sort::list),
                row(
                    "List_Versions",
                    "GET /_/{name}/versions",
                    Sort::list_versions,
                ),
                row("Delete_", "DELETE /_/{name}", Sort::delete),
                row("GetDeleted_", "GET /deleted_/{name}", Sort::get_deleted),
                row(
                    "RecoverDeleted_",
                    "POST /deleted_/{name}/recover",
                    Sort::recover,
                ),
                row("PurgeDeleted_", "DELETE /deleted_/{name}", Sort::purge),
            ]);
    }
    catalog
}

fn set_secret(call: &mut Call<'_>) -> Answer {
    let value: String = call.param("value")?;
    let named = SECRET.enter(call, "set")?;
    let (_, id) = SECRET.new_version(call, &named);
    SECRET
        .add(call, &named, json!({"id": id, "value": value}))
        .map(Reply::ok)
}

/// An item's name, in a vault that the caller has been let into.
pub struct Named {
    pub vault: Vault,
    pub name: String,
    pub key: String,
}

impl Sort {
    pub fn enter(&self, call: &mut Call<'_>, permission: &str) -> Result<Named, Error> {
        let vault = Vault::enter(call, self.collection, permission)?;
        let name: String = call.param("name")?;
        Ok(Named {
            key: vault.key(&name),
            vault,
            name,
        })
    }

    /// A fresh version, and its id.
    pub fn new_version(&self, call: &mut Call<'_>, named: &Named) -> (String, String) {
        let version = call.hex(32);
        let id = self.url(named, &version);
        (version, id)
    }

    pub fn url(&self, named: &Named, version: &str) -> String {
        named
            .vault
            .url(&format!("{}/{}/{version}", self.collection, named.name))
    }

    /// Adds a version, as the call describes it. A name stays taken until the `reference` view shows it purged.
    pub fn add(
        &self,
        call: &mut Call<'_>,
        named: &Named,
        mut version: Value,
    ) -> Result<Value, Error> {
        if call
            .reference(self.deleted, &named.key)
            .or(call.newest(self.deleted, &named.key))
            .is_some()
        {
            let (noun, name) = (self.noun, &named.name);
            let message = format!(
                "{noun} {name} is currently in a deleted but recoverable state, and its name cannot be reused; in this \
                 state, it can only be recovered or purged."
            );
            return Err(Error::new(409, "Conflict", message));
        }
        let level = if named.vault.has_purge_protection {
            "Recoverable"
        } else {
            "Recoverable+Purgeable"
        };
        let attributes =
            json!({"enabled": true, "created": call.now.as_second(), "recoveryLevel": level});
        merge(&mut version, &json!({"attributes": attributes}));
        describe(call, &mut version)?;
        let mut item = call.newest(self.live, &named.key).unwrap_or_default();
        item.versions.push(version.clone());
        call.put(self.live, &named.key, &item);
        Ok(version)
    }

    pub fn read(&self, call: &mut Call<'_>, named: &Named) -> Result<Item, Error> {
        call.get(self.live, &named.key)
            .ok_or_else(|| self.not_found(named))
    }

    /// An item as it really is, to be changed. A replica that lacks it still answers 404.
    pub fn load(
        &self,
        call: &mut Call<'_>,
        kind: Kind<'_, Item>,
        named: &Named,
    ) -> Result<Item, Error> {
        call.get(kind, &named.key)
            .and(call.newest(kind, &named.key))
            .ok_or_else(|| self.not_found(named))
    }

    /// The version that the call names, or else the latest.
    fn chosen<'a>(
        &self,
        call: &Call<'_>,
        named: &Named,
        item: &'a mut Item,
    ) -> Result<&'a mut Value, Error> {
        let wanted = call.maybe::<String>("version")?.unwrap_or_default();
        let found = item
            .versions
            .iter_mut()
            .rfind(|it| text(it, self.id_field).ends_with(&wanted));
        found.ok_or_else(|| self.not_found(named))
    }

    fn get(&self, call: &mut Call<'_>) -> Answer {
        let named = self.enter(call, "get")?;
        let mut item = self.read(call, &named)?;
        Ok(Reply::ok(self.chosen(call, &named, &mut item)?.take()))
    }

    fn update(&self, call: &mut Call<'_>) -> Answer {
        let named = self.enter(
            call,
            if self.collection == SECRET.collection {
                "set"
            } else {
                "update"
            },
        )?;
        let mut item = self.load(call, self.live, &named)?;
        let version = self.chosen(call, &named, &mut item)?;
        describe(call, version)?;
        if let (Some(operations), Some(key)) = (
            call.maybe::<Vec<String>>("key_ops")?,
            version.get_mut("key"),
        ) {
            key["key_ops"] = operations.into();
        }
        if let (Some(changes), Some(policy)) = (
            call.maybe::<Map<_, _>>("policy")?,
            version.get_mut("policy"),
        ) {
            merge(policy, &changes.into());
        }
        let reply = Reply::ok(version.clone());
        call.put(self.live, &named.key, &item);
        Ok(reply)
    }

    /// A version as a list shows it, under this id.
    fn summary(&self, version: &Value, id: &str) -> Value {
        let id_name = self.id_field.trim_start_matches("key.");
        json!({id_name: id, "attributes": version["attributes"], "tags": version["tags"]})
    }

    fn list(&self, call: &mut Call<'_>) -> Answer {
        let vault = Vault::enter(call, self.collection, "list")?;
        let summary = |item: &Item| {
            let latest = item.latest();
            let (without_version, _) = text(&latest, self.id_field)
                .rsplit_once('/')
                .unwrap_or_default();
            self.summary(&latest, without_version)
        };
        let found = call.list(self.live, &vault.key(""));
        Ok(Reply::ok(
            json!({"value": Value::from_iter(found.iter().map(summary))}),
        ))
    }

    fn list_versions(&self, call: &mut Call<'_>) -> Answer {
        let named = self.enter(call, "list")?;
        let item = call
            .read(Some(View::List), self.live, &named.key)
            .unwrap_or_default();
        let summaries = item
            .versions
            .iter()
            .map(|it| self.summary(it, text(it, self.id_field)));
        Ok(Reply::ok(json!({"value": Value::from_iter(summaries)})))
    }

    fn delete(&self, call: &mut Call<'_>) -> Answer {
        let named = self.enter(call, "delete")?;
        let item = self.load(call, self.live, &named)?;
        call.delete(self.live, &named.key);
        call.put_implicit(self.deleted, &named.key, &item);
        for part in self.parts() {
            if let Some(item) = call.newest(part.live, &named.key) {
                call.delete(part.live, &named.key);
                call.put_implicit(part.deleted, &named.key, &item);
            }
        }
        Ok(self.as_deleted(&named, &item))
    }

    fn get_deleted(&self, call: &mut Call<'_>) -> Answer {
        let named = self.enter(call, "get")?;
        let item = call
            .get(self.deleted, &named.key)
            .ok_or_else(|| self.not_found(&named))?;
        Ok(self.as_deleted(&named, &item))
    }

    fn recover(&self, call: &mut Call<'_>) -> Answer {
        let named = self.enter(call, "recover")?;
        let item = self.load(call, self.deleted, &named)?;
        call.put(self.live, &named.key, &item);
        call.delete(self.deleted, &named.key);
        for part in self.parts() {
            if let Some(item) = call.newest(part.deleted, &named.key) {
                call.put_implicit(part.live, &named.key, &item);
                call.delete(part.deleted, &named.key);
            }
        }
        Ok(Reply::ok(item.latest()))
    }

    /// An item is still being deleted until the `reference` view shows it among the deleted ones.
    fn purge(&self, call: &mut Call<'_>) -> Answer {
        let named = self.enter(call, "purge")?;
        call.newest(self.deleted, &named.key)
            .ok_or_else(|| self.not_found(&named))?;
        if named.vault.has_purge_protection {
            let message = "Operation \"purge\" is not allowed because purge protection is enabled for this vault.";
            return Err(Error::new(403, "Forbidden", message));
        }
        if call.reference(self.deleted, &named.key).is_none() {
            return Err(Error::new(
                409,
                "Conflict",
                format!("{} is currently being deleted.", self.noun),
            ));
        }
        for sort in std::iter::once(self).chain(self.parts()) {
            call.delete(sort.deleted, &named.key);
        }
        Ok(Reply::empty(204))
    }

    /// A certificate comes with a secret and a key of its own name.
    fn parts(&self) -> &'static [Self] {
        if self.collection == CERTIFICATE.collection {
            &SORTS[..2]
        } else {
            &[]
        }
    }

    fn as_deleted(&self, named: &Named, item: &Item) -> Reply {
        let mut version = item.latest();
        let recovery_id = named
            .vault
            .url(&format!("deleted{}/{}", self.collection, named.name));
        merge(
            &mut version,
            &json!({"recoveryId": recovery_id, "value": null}),
        );
        Reply::ok(version)
    }

    pub fn not_found(&self, named: &Named) -> Error {
        let (noun, name) = (self.noun, &named.name);
        let message = format!(
            "A {} with (name/id) {name} was not found in this key vault.",
            noun.to_lowercase()
        );
        Error::new(404, format!("{noun}NotFound"), message)
    }
}

fn describe(call: &Call<'_>, version: &mut Value) -> Result<(), Error> {
    let description: Description = call.input()?;
    merge(
        &mut version["attributes"],
        &description.attributes.unwrap_or_default().into(),
    );
    version["attributes"]["updated"] = call.now.as_second().into();
    if let Some(tags) = description.tags {
        version["tags"] = tags.into();
    }
    if let Some(content_type) = description.content_type {
        version["contentType"] = content_type.into();
    }
    Ok(())
}
