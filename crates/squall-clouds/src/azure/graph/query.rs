//! OData's query options, and the limits on any request.

use serde_json::Value;

use super::{bad_request, items};
use crate::{Call, Error};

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

/// The properties of a body that link to other objects.
fn bindings(body: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let properties = body.as_object().into_iter().flatten();
    properties.filter(|(name, _)| name.ends_with("@odata.bind"))
}

/// Gives up on a call that links to other objects, for a type that would only store the list.
pub(super) fn check_no_links(call: &mut Call<'_>) -> Result<(), Error> {
    let name = bindings(&call.body).next().map(|(name, _)| name.clone());
    name.map_or(Ok(()), |name| {
        Err(call.unserved(format!("it does not honour `{name}`")))
    })
}

pub(super) fn check_links(call: &Call<'_>) -> Result<(), Error> {
    let counts = bindings(&call.body).map(|(_, links)| items(links).len());
    if counts.sum::<usize>() > MOST_LINKS {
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

/// The properties that the call's `$expand` names, without the options in brackets after each.
pub(super) fn expanded(call: &Call<'_>) -> Vec<String> {
    let mut depth = 0;
    let is_outside = |c: &char| {
        depth += i32::from(*c == '(') - i32::from(*c == ')');
        depth == 0 && *c != ')' && !c.is_whitespace()
    };
    let asked = call.params["$expand"].as_str().unwrap_or_default();
    let names: String = asked.chars().filter(is_outside).collect();
    names.split_terminator(',').map(str::to_owned).collect()
}

/// Those of the `known` properties that `$expand` asks for. It gives up on a call that asks for another.
pub(super) fn expansions<'a>(
    call: &mut Call<'_>,
    known: &[&'a str],
) -> Result<Vec<&'a str>, Error> {
    let asked = expanded(call);
    let is_unknown = |name: &&String| *name != "*" && !known.contains(&name.as_str());
    if let Some(name) = asked.iter().find(is_unknown) {
        return Err(call.unserved(format!("it does not honour `$expand={name}`")));
    }
    let is_asked = |property: &&str| asked.iter().any(|name| name == "*" || name == property);
    Ok(known.iter().copied().filter(is_asked).collect())
}
