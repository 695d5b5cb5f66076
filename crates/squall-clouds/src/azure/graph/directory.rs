//! What applications, service principals, groups and users have in common.

use serde_json::{Value, json};

use super::applications::APPLICATION;
use super::declared::{ADMINISTRATIVE_UNIT, CLAIMS_MAPPING_POLICY, PRINCIPAL, TYPES};
use super::filter::Filter;
use super::groups::GROUP;
use super::page::Page;
use super::principals::SERVICE_PRINCIPAL;
use super::properties::{patch, taken};
use super::role_policies::ROLE_POLICY;
use super::roles::DIRECTORY_ROLE;
use super::synchronization::SECRETS;
use super::users::USER;
use super::{
    assignments, builtin, credentials, federated, guid, links, new_id, not_found, now, operation,
    query, schedules, text,
};
use crate::{Answer, Call, Catalog, Error, Kind, Reply, View};

const KINDS: [Kind; 7] = [
    USER,
    GROUP,
    SERVICE_PRINCIPAL,
    APPLICATION,
    ADMINISTRATIVE_UNIT,
    DIRECTORY_ROLE,
    CLAIMS_MAPPING_POLICY,
];
/// The types of object that can be a member, an owner or the holder of a role.
pub(super) const PRINCIPAL_TYPES: &[&str] = &["user", "group", "servicePrincipal"];

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([operation(
        "GetDirectoryObject",
        "GET /directoryObjects/{id}",
        get_directory_object,
    )])
}

fn get_directory_object(call: &mut Call<'_>) -> Answer {
    let id = guid(call, "id")?;
    let mut object = any(call, Some(View::Get), &id)?;
    // Graph once sent this, and azuread before 2.6.0 cannot name an owner without it.
    object["@odata.id"] = url(&id).into();
    Ok(Reply::ok(object))
}

pub(super) fn url(id: &str) -> String {
    format!("https://graph.microsoft.com/v1.0/directoryObjects/{id}")
}

/// An object of one kind, through a view or as it really is.
pub(super) fn read(
    call: &mut Call<'_>,
    view: Option<View>,
    kind: Kind,
    id: &str,
) -> Result<Value, Error> {
    let stored = match TYPES.find(kind.name()) {
        Some(declared) => declared.read(call, view, id),
        None => call.read(view, kind, id),
    };
    stored
        .or_else(|| builtin::objects(call, kind).find(|it| it["id"] == id))
        .ok_or_else(|| not_found(id))
}

/// An object of any kind.
pub(super) fn any(call: &mut Call<'_>, view: Option<View>, id: &str) -> Result<Value, Error> {
    let is_built_in = |kind: Kind| {
        let declared = TYPES.find(kind.name());
        declared.is_some_and(|it| it.row.exists.iter().any(|object| object["id"] == id))
    };
    let kind = KINDS
        .into_iter()
        .find(|kind| call.ever_existed(*kind, id) || is_built_in(*kind));
    read(call, view, kind.unwrap_or(SERVICE_PRINCIPAL), id)
}

/// A user, a group or a service principal that a request names, if the `reference` view shows it.
pub(super) fn principal(call: &mut Call<'_>, id: &str) -> Result<Value, Error> {
    any(call, Some(View::Reference), id)?;
    let object = any(call, None, id)?;
    is_one_of(&object, PRINCIPAL_TYPES)
        .then_some(object)
        .ok_or_else(|| not_found(id))
}

/// Whether an object has one of these types, such as `user`.
pub(super) fn is_one_of(object: &Value, types: &[&str]) -> bool {
    let name = text(object, "@odata.type").strip_prefix("#microsoft.graph.");
    name.is_some_and(|name| types.contains(&name))
}

/// The objects of one kind that `wanted` accepts, in order of id.
pub(super) fn search(
    call: &mut Call<'_>,
    view: Option<View>,
    kind: Kind,
    wanted: impl Fn(&Value) -> bool,
) -> Vec<Value> {
    let mut found: Vec<_> = call
        .scan(view, kind, "", &wanted)
        .into_iter()
        .map(|(_, object)| object)
        .collect();
    let missing = |builtin: &Value| found.iter().all(|object| object["id"] != builtin["id"]);
    let builtin: Vec<_> = builtin::objects(call, kind)
        .filter(|object| wanted(object) && missing(object))
        .collect();
    found.extend(builtin);
    found.sort_by(|one, other| text(one, "id").cmp(text(other, "id")));
    found
}

/// The id in the path, if the `get` view shows its object.
pub(super) fn visible(call: &mut Call<'_>, kind: Kind) -> Result<String, Error> {
    let id = guid(call, "id")?;
    read(call, Some(View::Get), kind, &id).map(|_| id)
}

/// The id in the path and its object as it really is, to be changed. A replica that lacks it still answers 404.
pub(super) fn load(call: &mut Call<'_>, kind: Kind) -> Result<(String, Value), Error> {
    let id = visible(call, kind)?;
    read(call, None, kind, &id).map(|object| (id, object))
}

/// A new object: `blank`, with the call's properties and an id.
pub(super) fn build(call: &mut Call<'_>, blank: Value) -> Result<(String, Value), Error> {
    let (id, mut object) = (new_id(call, "id")?, blank.clone());
    if any(call, None, &id).is_ok() {
        return Err(taken("id"));
    }
    patch(call, &mut object, &blank)?;
    (object["id"], object["createdDateTime"]) = (json!(id), json!(now(call)));
    Ok((id, object))
}

pub(super) fn get(call: &mut Call<'_>, kind: Kind) -> Answer {
    let id = guid(call, "id")?;
    let mut object = read(call, Some(View::Get), kind, &id)?;
    credentials::show(call, Some(View::Get), &mut object);
    if query::selects(call, "keyCredentials") {
        credentials::show_keys(call, &mut object);
    }
    Ok(Reply::ok(object))
}

pub(super) fn list(call: &mut Call<'_>, kind: Kind) -> Answer {
    let filter = Filter::of(call)?;
    let found = search(call, Some(View::List), kind, |object| {
        filter.accepts(object)
    });
    let mut page = Page::of(call, found)?;
    page.items
        .iter_mut()
        .for_each(|object| credentials::show(call, Some(View::List), object));
    Ok(page.into())
}

pub(super) fn delete(call: &mut Call<'_>, kind: Kind) -> Answer {
    let (id, _) = load(call, kind)?;
    builtin::check_removable(&id)?;
    remove(call, kind, &id);
    Ok(Reply::empty(204))
}

/// Deletes an object, what it holds, and every link to it.
pub(super) fn remove(call: &mut Call<'_>, kind: Kind, id: &str) {
    call.delete(kind, id);
    for held in [
        credentials::PASSWORD,
        credentials::CERTIFICATE,
        federated::FEDERATED_CREDENTIAL.untyped(),
        SECRETS.untyped(),
        ROLE_POLICY,
    ] {
        call.delete_all(held, &format!("{id}/"), |_| true);
    }
    links::remove_all(call, id);
    assignments::remove_all(call, id);
    schedules::remove_all(call, id);
    for named_as in [kind.name(), PRINCIPAL] {
        let holder = TYPES.release(call, named_as, id, id);
        debug_assert!(
            matches!(holder, Ok(None)),
            "no row keeps a directory object from being deleted"
        );
    }
}
