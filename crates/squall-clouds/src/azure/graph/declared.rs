//! The [declared types](crate::table) of Graph, whose rows are in the folder `types`, and what they have in common.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use serde_json::Value;

use super::filter::Filter;
use super::links::{self, UNIT_MEMBERS};
use super::page::Page;
use super::properties::invalid;
use super::shape::shape;
use super::{
    VANISHED, bad_request, conditional_access, directory, entitlements, is_guid, items, not_found,
    query, resources, roles, route, text,
};
use crate::table::{self, Dialect, Refusal, Table, Type, Verb};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, View, fields};

pub(super) static TYPES: Table = Table::new(
    "azure",
    &[
        include_str!("types/applications.toml"),
        include_str!("types/conditional_access.toml"),
        include_str!("types/directory.toml"),
        include_str!("types/entitlements.toml"),
        include_str!("types/roles.toml"),
        include_str!("types/schedules.toml"),
    ],
    &Graph,
);

pub(super) const ADMINISTRATIVE_UNIT: Kind = Kind::new("azure.graph.administrative_unit");
pub(super) const CLAIMS_MAPPING_POLICY: Kind = Kind::new("azure.graph.claims_mapping_policy");
const DOMAIN: Kind = Kind::new("azure.graph.domain");

/// Stands in a reference for a user, a group or a service principal.
pub(super) const PRINCIPAL: &str = "azure.graph.principal";
/// Stands for the scope of a role: `/`, or a path that ends with the id of an object.
const SCOPE: &str = "azure.graph.scope";
/// Stands for what a catalog can hold: a principal, or the address of a site.
const ORIGIN: &str = "azure.graph.origin";

pub(super) fn catalog() -> Catalog {
    let mut catalog = TYPES.catalog();
    for object in &mut catalog.objects {
        *object = object_of(TYPES.get(&object.kind));
    }
    catalog
}

/// A type's objects, with `given` fields that are spelt as those of the other kinds are.
fn object_of(of: &'static Type) -> Object {
    let mut object = Object::new(of.stored());
    let verbs = of.row.verbs.as_ref();
    if verbs.is_none_or(|it| it.contains(&Verb::Get)) && !of.row.resources.is_empty() {
        let read = format!("azure.graph.Get{}", of.noun().to_upper_camel_case());
        object = object.symptom(&read, VANISHED);
    }
    let names = items(&of.row.extra["given"]).iter();
    let properties: Vec<_> = names
        .filter_map(Value::as_str)
        .map(|name| match name {
            "object_id" => (name, "id".to_owned()),
            _ => (name, name.to_lower_camel_case()),
        })
        .collect();
    if properties.is_empty() {
        return object;
    }
    let fields = Vec::from_iter(properties.iter().map(|(name, to)| (*name, to.as_str())));
    object.given(&fields, move |call| give(call, of))
}

fn give(call: &mut Call<'_>, of: &Type) -> Answer {
    let mut sent = call.params.clone();
    if of.kind == conditional_access::NAMED_LOCATION.name() {
        conditional_access::complete_given_location(&mut sent);
    }
    let id = sent[of.row.id_field()].clone();
    let object = of.create_with_id(call, sent, id)?;
    of.show_new(call, object).map(Reply::ok)
}

/// Whether every tenant has the object from the start.
fn is_built_in(of: &Type, object: &Value) -> bool {
    of.row.exists.iter().any(|it| it["id"] == object["id"])
}

/// A tenant has one default domain.
fn make_only_default(call: &mut Call<'_>, of: &Type, domain: &Value) {
    let is_rival = |other: &Value| other["isDefault"] == true && other["id"] != domain["id"];
    for (key, mut rival) in of.scan(call, None, "", is_rival) {
        rival["isDefault"] = false.into();
        call.put_implicit(DOMAIN, &key, &rival);
    }
}

struct Graph;

impl Dialect for Graph {
    fn routes(&self, _: &Type, line: &str) -> Vec<String> {
        vec![route(line)]
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        match refusal {
            Refusal::Missing { id, .. } => not_found(id),
            Refusal::Taken { .. } => bad_request(
                "A conflicting object with one or more of the specified property values is present in the directory.",
            ),
            Refusal::Invalid { field, value } => {
                match of.row.references.iter().any(|it| it.field == field) {
                    true => not_found(value),
                    false => invalid(&field.replace(':', ".")),
                }
            }
            Refusal::InUse { id, .. } => bad_request(format!(
                "The object '{id}' cannot be deleted because another object refers to it."
            )),
        }
    }

    fn parameters(&self, verb: Verb) -> &[&str] {
        match verb {
            Verb::List => query::LIST_OPTIONS,
            _ => query::OPTIONS,
        }
    }

    fn key(&self, _: &mut Call<'_>, _: &str, prefix: &str, id: &str) -> String {
        match is_guid(id) {
            true => format!("{prefix}{}", id.to_lowercase()),
            false => format!("{prefix}{id}"),
        }
    }

    fn parent(&self, call: &mut Call<'_>, _: &Type, kind: &str, key: &str) -> Option<Value> {
        directory::read(call, Some(View::Get), Kind::new(kind), key).ok()
    }

    fn referent(&self, call: &mut Call<'_>, _: &Type, kind: &str, name: &str) -> Option<Value> {
        let view = Some(View::Reference);
        let last = name.rsplit('/').next().unwrap_or_default().to_lowercase();
        let is_location = kind == conditional_access::NAMED_LOCATION.name();
        match kind {
            SCOPE | ORIGIN if !is_guid(&last) => Some(Value::Null),
            SCOPE if name.starts_with("/AccessPackageCatalog/") => {
                directory::read(call, view, entitlements::CATALOG, &last).ok()
            }
            SCOPE => directory::any(call, view, &last).ok(),
            PRINCIPAL | ORIGIN => directory::principal(call, &name.to_lowercase()).ok(),
            _ if is_location && conditional_access::SPECIAL_LOCATIONS.contains(&name) => {
                Some(Value::Null)
            }
            _ => {
                let (key, kind) = (self.key(call, kind, "", name), Kind::new(kind));
                // A replica may still show what has been deleted, but nothing new can name it.
                directory::read(call, view, kind, &key).ok()?;
                let mut object = directory::read(call, None, kind, &key).ok()?;
                roles::complete(kind.name(), &mut object);
                Some(object)
            }
        }
    }

    fn before_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &mut Value,
    ) -> Result<(), Error> {
        query::check_no_links(call)?;
        if old.is_some() && is_built_in(of, new) && of.kind != entitlements::CATALOG.name() {
            return Err(bad_request("A built-in object cannot be changed."));
        }
        match of.noun() {
            "role_definition" => new["id"] = new["templateId"].clone(),
            "named_location" => conditional_access::type_ranges(new),
            "conditional_access_policy" => conditional_access::check_controls(new)?,
            _ => {}
        }
        Ok(())
    }

    fn after_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        _: Option<&Value>,
        new: &Value,
    ) -> Result<(), Error> {
        if of.row.extra["permanent"] == true {
            let key = self.key(call, &of.kind, "", text(new, "id"));
            call.put_implicit(of.stored(), &key, new);
        }
        if of.kind == DOMAIN.name() && new["isDefault"] == true {
            make_only_default(call, of, new);
        }
        Ok(())
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        if is_built_in(of, object) {
            return Err(bad_request("A built-in object cannot be deleted."));
        }
        match of.noun() {
            "named_location" => conditional_access::check_untrusted(object)?,
            "administrative_unit" | "claims_mapping_policy" => {
                links::remove_all(call, text(object, "id"));
            }
            _ => {}
        }
        Ok(())
    }

    fn show(&self, call: &mut Call<'_>, of: &Type, object: &mut Value) -> Result<(), Error> {
        roles::complete(&of.kind, object);
        match of.noun() {
            "access_package" => entitlements::expand(call, object),
            _ => Ok(()),
        }
    }

    fn filter(&self, call: &mut Call<'_>, of: &Type) -> Result<table::Filter, Error> {
        let (filter, kind) = (Filter::of(call)?, of.kind.clone());
        Ok(Box::new(move |object| {
            let mut object = object.clone();
            roles::complete(&kind, &mut object);
            filter.accepts(&object)
        }))
    }

    fn list(&self, call: &mut Call<'_>, _: &Type, objects: Vec<Value>) -> Answer {
        let page = Page::of(call, objects)?;
        Ok(shape(call, page.into()))
    }

    fn reply(&self, call: &mut Call<'_>, _: &Type, verb: Verb, object: Value) -> Reply {
        let reply = match verb {
            Verb::Create => Reply::new(201, object),
            Verb::Update | Verb::Delete => Reply::empty(204),
            _ => Reply::ok(object),
        };
        shape(call, reply)
    }

    fn claims(&self, of: &Type, _: &str, id: String, attributes: &Value) -> Vec<Claim> {
        let key = match of.noun() {
            // The id goes on with the resource and the role.
            "access_package_resource_role_scope" => Vec::from_iter(id.split('/').take(2)).join("/"),
            _ => id,
        };
        let own = Claim::owns(of.stored(), &key);
        if of.row.exists.iter().any(|it| fields::text(it, "id") == key) {
            return vec![own.if_it_exists()];
        }
        let members = resources::linked(UNIT_MEMBERS, &key, &attributes["members"]);
        members.into_iter().chain([own]).collect()
    }
}
