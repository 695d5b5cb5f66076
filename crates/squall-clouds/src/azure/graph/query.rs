//! OData's query options, and the limits on any request.

use serde_json::Value;

use super::{bad_request, items};
use crate::{Body, Call, Error, Reply};

/// The options that every operation honours.
pub(super) const OPTIONS: &[&str] = &["$select"];
/// The options that every list honours.
pub(super) const LIST_OPTIONS: &[&str] = &[
    "$select",
    "$filter",
    "$top",
    "$count",
    "$skiptoken",
    "$orderby",
];

/// How many objects one request can link to, as owners and members together.
const MOST_LINKS: usize = 20;

/// Gives up on a call that has an option beyond these.
pub(super) fn check_options(call: &mut Call<'_>, honoured: &[&str]) -> Result<(), Error> {
    let query = call.request.query_params();
    let mut options = query
        .iter()
        .filter(|(name, value)| name.starts_with('$') && *value != "");
    match options.find(|(name, _)| !honoured.contains(&name.as_str())) {
        Some((name, _)) => Err(call.unserved(format!("it does not honour `{name}`"))),
        None => Ok(()),
    }
}

pub(super) fn check_links(call: &Call<'_>) -> Result<(), Error> {
    let properties = call.body.as_object().into_iter().flatten();
    let bound = properties.filter(|(name, _)| name.ends_with("@odata.bind"));
    if bound.map(|(_, links)| items(links).len()).sum::<usize>() > MOST_LINKS {
        return Err(bad_request(format!(
            "A resource cannot contain more than {MOST_LINKS} link changes."
        )));
    }
    Ok(())
}

/// Whether the call's `$select` names this property.
pub(super) fn selects(call: &Call<'_>, property: &str) -> bool {
    let mut names = call.params["$select"]
        .as_str()
        .unwrap_or_default()
        .split(',');
    names.any(|name| name.trim().eq_ignore_ascii_case(property))
}

/// Keeps, in the object or the list of a reply, only the annotations and the properties that `$select` names.
pub(super) fn select(call: &Call<'_>, mut reply: Reply) -> Reply {
    let asked = call.params["$select"].as_str().unwrap_or_default();
    let Body::Fields(body) = &mut reply.body else {
        return reply;
    };
    if asked.is_empty() || selects(call, "*") {
        return reply;
    }
    let objects = match body.get_mut("value").and_then(Value::as_array_mut) {
        Some(list) => list.as_mut_slice(),
        None => std::slice::from_mut(body),
    };
    for object in objects.iter_mut().filter_map(Value::as_object_mut) {
        object.retain(|name, _| name.starts_with('@') || selects(call, name));
    }
    reply
}
