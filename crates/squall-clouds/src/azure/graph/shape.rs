//! What a reply says of an object: the properties that were asked for, and OData's annotations.

use serde_json::{Map, Value};

use super::{from_scenario, is_guid, query};
use crate::{Body, Call, Reply};

const TYPE: &str = "@odata.type";

/// All that `v1.0` shows of a user, unless `$select` asks for more.
const USUAL_OF_USER: [&str; 11] = [
    "businessPhones",
    "displayName",
    "givenName",
    "id",
    "jobTitle",
    "mail",
    "mobilePhone",
    "officeLocation",
    "preferredLanguage",
    "surname",
    "userPrincipalName",
];
/// The collections whose items all have one type, which a list therefore leaves unsaid.
const OF_ONE_TYPE: [&str; 4] = ["applications", "groups", "servicePrincipals", "users"];

/// Shapes the object or the list in a reply.
pub(super) fn shape(call: &Call<'_>, mut reply: Reply) -> Reply {
    let Body::Fields(body @ Value::Object(_)) = &mut reply.body else {
        return reply;
    };
    let path = Vec::from_iter(call.request.path.split('/').filter(|it| !it.is_empty()));
    let list = body.get_mut("value").and_then(Value::as_array_mut);
    let is_list = list.is_some();
    let accept = call.request.header("accept").unwrap_or_default();
    let hides_type = is_list
        && matches!(path[..], [_, collection] if OF_ONE_TYPE.contains(&collection))
        && !accept.contains("odata.metadata=full");
    let objects = match list {
        Some(list) => list.as_mut_slice(),
        None => std::slice::from_mut(body),
    };
    for object in objects.iter_mut().filter_map(Value::as_object_mut) {
        select(call, object);
        if hides_type {
            object.retain(|name, _| name != TYPE);
        }
    }
    if !from_scenario(call) {
        body["@odata.context"] = context(&path, is_list).into();
    }
    reply
}

/// Keeps the annotations, and the properties that `$select` or `$expand` names.
fn select(call: &Call<'_>, object: &mut Map<String, Value>) {
    let asked = call.params["$select"].as_str().unwrap_or_default();
    let is_user = object
        .get(TYPE)
        .is_some_and(|it| it == "#microsoft.graph.user");
    if asked.is_empty() && is_user && call.request.path.starts_with("/v1.0/") {
        object.retain(|name, _| name.starts_with('@') || USUAL_OF_USER.contains(&name.as_str()));
    } else if !asked.is_empty() && !query::selects(call, "*") {
        let expanded = query::expanded(call);
        let is_asked = |name: &String| query::selects(call, name) || expanded.contains(name);
        object.retain(|name, _| name.starts_with('@') || is_asked(name));
    }
}

/// The address of what a reply holds, such as `…/v1.0/$metadata#groups('ID')/members`.
fn context(path: &[&str], is_list: bool) -> String {
    let (version, mut segments) = path.split_first().unwrap_or((&"v1.0", &[]));
    if let [collection @ .., last] = segments
        && is_guid(last)
    {
        segments = collection;
    }
    let written = |segment: &&str| match is_guid(segment) {
        true => format!("('{segment}')"),
        false => format!("/{segment}"),
    };
    let place: String = segments.iter().map(written).collect();
    let end = if is_list { "" } else { "/$entity" };
    let place = place.trim_start_matches('/');
    format!("https://graph.microsoft.com/{version}/$metadata#{place}{end}")
}
