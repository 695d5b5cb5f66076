//! Microsoft Graph. One directory serves `v1.0`, `beta` and every tenant.

mod applications;
mod assignments;
mod builtin;
mod conditional_access;
mod credentials;
mod declared;
mod directory;
mod entitlements;
mod federated;
mod filter;
mod groups;
mod invitations;
mod links;
mod managed;
mod page;
mod principals;
mod properties;
mod query;
mod resources;
mod role_policies;
mod roles;
mod schedules;
mod shape;
mod sign_in;
mod signing;
mod synchronization;
mod users;

use serde_json::Value;

pub(super) use self::managed::{
    add_managed_identity, has_service_principal, principal_type, remove_managed_identity,
};
pub(super) use self::sign_in::{Proof, sign_in};
use super::{Refusal, check_access_token, is_guid};
use crate::{Answer, Call, Catalog, Error, Identified, Operation, Request, Routes};

const RESOURCES: [&str; 2] = ["https://graph.microsoft.com", builtin::GRAPH_CLIENT_ID];

/// What the provider says when the read that ends a create comes back empty.
const VANISHED: &str = "was present, but now absent";
/// The end of Graph's message for an object that it cannot find.
const NOT_FOUND: &str =
    "does not exist or one of its queried reference-property objects are not present";

pub(super) fn catalog() -> Catalog {
    let parts = [
        applications::catalog(),
        principals::catalog(),
        credentials::catalog(),
        federated::catalog(),
        assignments::catalog(),
        groups::catalog(),
        users::catalog(),
        links::catalog(),
        directory::catalog(),
        declared::catalog(),
        conditional_access::catalog(),
        entitlements::catalog(),
        invitations::catalog(),
        roles::catalog(),
        role_policies::catalog(),
        schedules::catalog(),
        signing::catalog(),
        synchronization::catalog(),
        managed::catalog(),
    ];
    parts.into_iter().fold(resources::catalog(), Catalog::and)
}

/// A row of a table. `route` is a method and a path below the version.
fn operation(
    name: &str,
    route: &str,
    handler: impl Fn(&mut Call<'_>) -> Answer + Send + Sync + 'static,
) -> Operation {
    let options = match name.starts_with("List") {
        true => query::LIST_OPTIONS,
        false => query::OPTIONS,
    };
    operation_with(options, name, route, handler)
}

/// A row for an operation that honours these query options.
fn operation_with(
    options: &'static [&'static str],
    name: &str,
    line: &str,
    handler: impl Fn(&mut Call<'_>) -> Answer + Send + Sync + 'static,
) -> Operation {
    let answer = move |call: &mut Call<'_>| {
        query::check_options(call, options)?;
        query::check_links(call)?;
        let reply = handler(call)?;
        Ok(shape::shape(call, reply))
    };
    Operation::new(format!("azure.graph.{name}"), answer).route(route(line))
}

/// The route for a method and a path below the version.
fn route(line: &str) -> String {
    line.replacen(' ', " graph.microsoft.com/v1.0", 1)
}

/// Names a call as if it were under `v1.0`, and without the tenant that older clients put next.
pub(super) fn identify(request: &Request, routes: &Routes) -> Option<Identified> {
    let rest = ["/v1.0/", "/beta/"]
        .into_iter()
        .find_map(|version| request.path.strip_prefix(version))?;
    let is_tenant = |first: &str| is_guid(first) || first.contains('.');
    let rest = rest
        .split_once('/')
        .filter(|(first, _)| is_tenant(first))
        .map_or(rest, |(_, rest)| rest);
    // `beta` has administrative units at the top too.
    let parent = match rest.starts_with("administrativeUnits") {
        true => "directory/",
        false => "",
    };
    let asked = routes.identify(&Request {
        path: format!("/v1.0/{parent}{rest}"),
        ..request.clone()
    });
    asked.filter(|asked| asked.op.starts_with("azure.graph."))
}

pub(super) fn authenticate(call: &mut Call<'_>) -> Result<Value, Error> {
    let refuse = |message: &str| Error::new(401, "InvalidAuthenticationToken", message);
    let token = call
        .request
        .bearer()
        .ok_or_else(|| refuse("Access token is empty."))?;
    check_access_token(call, token, &RESOURCES)
        .map(|checked| checked.claims)
        .map_err(|refusal| match refusal {
            Refusal::Malformed => refuse("IDX14100: JWT is not well formed."),
            Refusal::Expired(_) => refuse("Lifetime validation failed, the token is expired."),
            Refusal::Audience(_) => refuse("Access token validation failure. Invalid audience."),
        })
}

fn bad_request(message: impl Into<String>) -> Error {
    Error::new(400, "Request_BadRequest", message)
}

fn not_found(id: &str) -> Error {
    Error::new(
        404,
        "Request_ResourceNotFound",
        format!("Resource '{id}' {NOT_FOUND}."),
    )
}

/// A parameter that holds a GUID, in lower case.
fn guid(call: &Call<'_>, name: &str) -> Result<String, Error> {
    checked_guid(&call.param::<String>(name)?)
}

fn checked_guid(text: &str) -> Result<String, Error> {
    is_guid(text)
        .then(|| text.to_lowercase())
        .ok_or_else(|| bad_request(format!("Invalid object identifier '{text}'.")))
}

/// Whether the call comes from the scenario and not from a client. It may then choose ids and leave more out.
fn from_scenario(call: &Call<'_>) -> bool {
    call.request.method.is_empty()
}

/// The id of something new: the scenario's choice in parameter `name`, or a fresh one.
fn new_id(call: &mut Call<'_>, name: &str) -> Result<String, Error> {
    if from_scenario(call) && !call.params[name].is_null() {
        guid(call, name)
    } else {
        Ok(call.uuid())
    }
}

fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap_or_default()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The date, as Graph writes it.
fn now(call: &Call<'_>) -> String {
    format!("{:.0}", call.now)
}
