//! What the dialects of IBM's declared types share.
//!
//! A stored field whose name starts with `squall_` is the fake's own, and no reply has it.

use serde_json::Value;

use super::{ACCOUNT, instances, places};
use crate::table::{Refusal, Type, Verb};
use crate::{Call, Catalog, Claim, Error, Kind, Object, Reply, fields};

const VERSION: &str = "squall_version";

/// The usual errors, in the words of IAM.
pub(super) fn refuse(of: &Type, refusal: Refusal<'_>) -> Error {
    let words = |kind: &str| {
        kind.rsplit('.')
            .next()
            .unwrap_or_default()
            .replace('_', " ")
    };
    match refusal {
        Refusal::Missing { kind, id } => Error::new(
            404,
            "not_found",
            format!("The {} {id} was not found.", words(kind)),
        ),
        Refusal::Taken { field, value } => Error::new(
            409,
            "conflict",
            format!("Another {} has the {field} {value}.", words(&of.kind)),
        ),
        Refusal::Invalid { field, value } => Error::new(
            400,
            "invalid_body",
            format!("The field {field} cannot be {value}."),
        ),
        Refusal::InUse { id, by } => Error::new(
            409,
            "conflict",
            format!("{id} is in use by a {}.", words(by)),
        ),
    }
}

/// Refuses a change whose `If-Match` names another version than the newest. Services differ in the `status`.
pub(super) fn check_version(call: &Call<'_>, etag: &str, status: u16) -> Result<(), Error> {
    let given = call.request.header("if-match").unwrap_or_default();
    if ["", "*", etag].contains(&given) {
        return Ok(());
    }
    let message = "The If-Match header does not name the current version.";
    Err(Error::new(status, "version_conflict", message))
}

/// The entity tag of a stored object.
pub(super) fn etag(object: &Value) -> String {
    format!("{}-squall", version(object))
}

fn version(object: &Value) -> u64 {
    object[VERSION].as_u64().unwrap_or(0)
}

/// Gives an object that is about to be stored its next version, once `If-Match` has passed.
pub(super) fn advance(
    call: &Call<'_>,
    old: Option<&Value>,
    new: &mut Value,
    status: u16,
) -> Result<(), Error> {
    if let Some(old) = old {
        check_version(call, &etag(old), status)?;
    }
    new[VERSION] = (old.map_or(0, version) + 1).into();
    Ok(())
}

/// An object without the fake's own fields.
pub(super) fn public(mut object: Value) -> Value {
    if let Some(table) = object.as_object_mut() {
        table.retain(|name, _| !name.starts_with("squall_"));
    }
    object
}

/// The usual reply about one object, with its entity tag.
pub(super) fn reply(verb: Verb, object: Value) -> Reply {
    let status = match verb {
        Verb::Delete => return Reply::empty(204),
        Verb::Create => 201,
        _ => 200,
    };
    let etag = etag(&object);
    Reply::new(status, public(object)).with_header("etag", etag)
}

/// The placeholders that every dialect has.
pub(super) fn placeholder(call: &Call<'_>, name: &str) -> Option<Value> {
    match name {
        "account" => Some(ACCOUNT.into()),
        "caller" => Some(call.caller["id"].clone()),
        _ => None,
    }
}

/// The key of an object. One service names another's instance, key, VPC or subnet by its CRN.
pub(super) fn key(kind: &str, prefix: &str, id: &str) -> String {
    match (kind, &id.split(':').collect::<Vec<_>>()[..]) {
        ("ibm.resource.instance", _) => instances::guid(id).to_owned(),
        ("ibm.kms.key", [.., instance, "key", id]) => format!("{instance}/{id}"),
        ("ibm.vpc.vpc" | "ibm.vpc.subnet", [.., "is", place, _, _, _, id]) => {
            format!("{}/{id}", places::region_of(place).unwrap_or(place))
        }
        _ => format!("{prefix}{id}"),
    }
}

/// The object that a field names. An instance that is removed is as good as gone.
pub(super) fn referent(call: &mut Call<'_>, of: &Type, kind: &str, name: &str) -> Option<Value> {
    of.referent(call, kind, name)
        .filter(|it| !instances::is_removed(it))
}

/// A claim on the object that has this `id`, or whose key ends with it, whatever region and parents that starts with.
pub(super) fn claim<T>(kind: Kind<'_, T>, id: &str) -> Claim {
    let (wanted, tail) = (id.to_owned(), format!("/{id}"));
    Claim::owns_where(kind, id, move |key, object| {
        object["id"] == wanted || key == wanted || key.ends_with(&tail)
    })
}

/// Creates an object that comes with another, and so is never an orphan.
pub(super) fn create_part(call: &mut Call<'_>, of: &Type, sent: Value) -> Result<Value, Error> {
    let part = of.create(call, sent)?;
    let key = of.place(call)?.prefix + &of.id_of(&part);
    call.put_implicit(of.stored(), &key, &part);
    Ok(part)
}

/// Whether the call makes a `given` object.
pub(super) fn is_given(call: &Call<'_>, of: &Type) -> bool {
    call.op == of.kind
}

/// The texts in a list of a resource's attributes.
pub(super) fn texts<'a>(
    attributes: &'a Value,
    path: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    fields::items(attributes, path)
        .iter()
        .filter_map(Value::as_str)
}

/// A table's catalog, with these objects in place of its own of the same kinds.
pub(super) fn with_objects<const N: usize>(mut catalog: Catalog, objects: [Object; N]) -> Catalog {
    let is_replaced = |old: &Object| objects.iter().any(|new| new.kind == old.kind);
    catalog.objects.retain(|old| !is_replaced(old));
    catalog.objects(objects)
}
