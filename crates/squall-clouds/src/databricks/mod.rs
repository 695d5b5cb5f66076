//! Fake Databricks: one account, and its workspaces.
//!
//! The id of an object starts with its scope, which is `account`, or the id of a workspace or a metastore.

mod account;
mod auth;
mod clusters;
mod credentials;
mod environment;
mod files;
mod jobs;
mod multipart;
mod permissions;
mod pipelines;
mod policies;
mod provider;
mod query;
mod repos;
mod rules;
mod scim;
mod secrets;
mod settings;
mod sql;
mod suite;
mod tokens;
mod types;
mod unity;
mod workspace;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

pub(crate) use self::provider::PROVIDERS;
use crate::{
    Answer, Call, Catalog, Claim, Cloud, Environment, Error, Identified, Kind, Operation, Problem,
    Reply, Request, Response, Routes, Setup, View,
};

/// The id of the workspace that every host stands for, unless a `given` workspace has that host.
pub const WORKSPACE_ID: u64 = 1_234_567_890_123_456;

/// The host of a client that names none.
pub const WORKSPACE_HOST: &str = "dbc-squall.cloud.databricks.com";

/// The host of the account API.
pub const ACCOUNT_HOST: &str = "accounts.cloud.databricks.com";

/// The account id of a client that names none. Any other names the same account.
pub const ACCOUNT_ID: &str = "00000000-0000-4000-8000-0000000000db";

/// The user behind a personal access token that squall did not issue.
pub const USER_NAME: &str = "admin@example.com";

/// Covers `cloud.databricks.com`, `azuredatabricks.net`, `gcp.databricks.com` and their sovereign kin.
const HOSTS: &str = "*databricks.*";

/// The scope of what belongs to no workspace.
const ACCOUNT: &str = "account";

/// Fake Databricks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Databricks;

impl Cloud for Databricks {
    fn name(&self) -> &str {
        "databricks"
    }

    fn catalog(&self) -> Catalog {
        // These were added after the first release, so a stub that a scenario has for one of them still answers.
        let newer = [
            rules::catalog(),
            files::catalog(),
            clusters::libraries::catalog(),
            jobs::catalog(),
            sql::catalog(),
            settings::catalog(),
            unity::catalog(),
        ];
        let mut newer = newer.into_iter().fold(types::catalog(), Catalog::and);
        newer.operations = newer
            .operations
            .into_iter()
            .map(Operation::behind_stubs)
            .collect();
        let parts = [
            auth::catalog().advice(provider::ADVICE),
            tokens::catalog(),
            scim::catalog(),
            permissions::catalog(),
            workspace::catalog(),
            clusters::catalog(),
            policies::catalog(),
            secrets::catalog(),
            account::catalog(),
            unity::metastores::catalog(),
            credentials::catalog(),
            newer,
        ];
        parts.into_iter().fold(Catalog::default(), Catalog::and)
    }

    /// The providers that manage a workspace in Azure get it from Resource Manager, which knows whether it exists.
    fn identify(&self, request: &Request, routes: &Routes) -> Option<Identified> {
        let client = request.header("user-agent").unwrap_or_default();
        let manages_azure = client.contains("terraform-provider-az");
        let identified = routes.identify(request).filter(|_| !manages_azure)?;
        match identified
            .malformed
            .as_ref()
            .and_then(|_| multipart::as_json(request))
        {
            Some(in_json) => routes.identify(&in_json),
            None => Some(identified),
        }
    }

    fn authenticate(&self, call: &mut Call<'_>) -> Result<Value, Error> {
        auth::authenticate(call)
    }

    fn default_caller(&self, params: &Value) -> Value {
        let workspace = params
            .get("workspace_id")
            .map_or(WORKSPACE_ID.to_string(), text);
        json!({"workspace": workspace, "name": USER_NAME})
    }

    fn encode_error(&self, op: &str, _request: &Request, error: &Error) -> Response {
        let Error {
            status,
            code,
            message,
            ..
        } = error;
        let mut body = match op {
            _ if error
                .detail
                .as_deref()
                .is_some_and(|detail| detail["plain"] == true) =>
            {
                let response = Response::new(*status, format!("{code}: {message}"));
                return response.with_header("content-type", "text/plain; charset=utf-8");
            }
            _ if op.starts_with("databricks.oauth.") => {
                json!({"error": code, "error_description": message})
            }
            "databricks.azure.GetWorkspace" => json!({"error": {"code": code, "message": message}}),
            // The gateway, which checks credentials before any service, sends its status as the code.
            _ if *code == status.to_string() => json!({"error_code": status, "message": message}),
            _ if op.starts_with("databricks.scim.") && code == scim::ERROR => json!({
                "schemas": ["urn:ietf:params:scim:api:messages:2.0:Error"],
                "detail": message,
                "status": status.to_string(),
            }),
            _ => json!({"error_code": code, "message": message}),
        };
        if let Some(details) = error.detail.as_deref().and_then(|it| it.get("details")) {
            body["details"] = details.clone();
        }
        Response::json(*status, &body)
    }

    fn error(&self, op: &str, problem: Problem) -> Error {
        let refuse = |code: &str, message: String| match op.split('.').nth(1) {
            Some("scim") => Error::new(400, scim::ERROR, message),
            Some("oauth") => Error::new(400, "invalid_request", message),
            _ => Error::new(400, code, message),
        };
        match problem {
            Problem::Throttled => Error::new(429, "REQUEST_LIMIT_EXCEEDED", "Too many requests."),
            Problem::Internal => Error::new(500, "INTERNAL_ERROR", "An internal error occurred."),
            Problem::Malformed(message) => refuse("MALFORMED_REQUEST", message),
            Problem::Missing(name) => refuse(
                "INVALID_PARAMETER_VALUE",
                format!("Missing required field: {name}"),
            ),
            Problem::Unserved(message) => Error::new(400, "BAD_REQUEST", message),
        }
    }

    fn add_credentials(&self, setup: &Setup, environment: &mut Environment) {
        environment::add_credentials(setup, environment);
    }

    fn equip(&self, setup: &Setup, environment: &mut Environment) {
        self.add_credentials(setup, environment);
    }
}

/// A row of a table of operations, with its routes as [`routes_of`] takes them.
fn op(
    name: &str,
    routes: &[&str],
    handler: impl Fn(&mut Call<'_>) -> Answer + Send + Sync + 'static,
) -> Operation {
    let short_name = name.to_owned();
    let operation = Operation::new(format!("databricks.{name}"), move |call| {
        query::check(call, &short_name)?;
        handler(call)
    });
    let routes = routes.iter().flat_map(|route| routes_of(route));
    routes.fold(operation, Operation::route)
}

/// The routes for `METHOD /path`, where `2.x` stands for each version of that API.
fn routes_of(route: &str) -> Vec<String> {
    let route = route.replacen(' ', &format!(" {HOSTS}"), 1);
    let versions: &[&str] = match route.split_once("/2.x/") {
        Some((_, path)) if path.starts_with("jobs/") => &["2.0", "2.1", "2.2"],
        Some(_) => &["2.0", "2.1"],
        None => return vec![route],
    };
    versions.iter().map(|it| route.replace("2.x", it)).collect()
}

/// The reply of an operation that has nothing to say.
fn done() -> Answer {
    Ok(Reply::ok(json!({})))
}

fn not_found(message: impl Into<String>) -> Error {
    Error::new(404, "RESOURCE_DOES_NOT_EXIST", message)
}

fn already_exists(message: impl Into<String>) -> Error {
    Error::new(400, "RESOURCE_ALREADY_EXISTS", message)
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(400, "INVALID_PARAMETER_VALUE", message)
}

/// The workspace that a call is made to.
fn workspace_of(call: &Call<'_>) -> String {
    text(&call.caller["workspace"])
}

/// The user name, or the application id, of whoever calls.
fn caller_of(call: &Call<'_>) -> String {
    text(&call.caller["name"])
}

/// The id under which the workspace of a call keeps something.
fn key(call: &Call<'_>, id: &str) -> String {
    format!("{}/{id}", workspace_of(call))
}

/// Whether a call came by a route of the account API.
fn is_account_call(call: &Call<'_>) -> bool {
    call.params.get("account_id").is_some()
}

/// A string as it is, and a number as its digits.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// A text parameter that must be there and not be empty.
fn required(call: &Call<'_>, name: &str) -> Result<String, Error> {
    let given = call.maybe::<String>(name)?.filter(|text| !text.is_empty());
    given.ok_or_else(|| call.error(Problem::Missing(name.to_owned())))
}

/// A parameter that must be one of a few words.
fn one_of(name: &str, given: String, words: &[&str]) -> Result<String, Error> {
    match words.contains(&given.as_str()) {
        true => Ok(given),
        false => Err(invalid(format!(
            "Invalid {name}: {given}. Valid values are {}.",
            words.join(", ")
        ))),
    }
}

/// The bytes of a file that a request has in base64.
fn decode(content: &str) -> Result<Vec<u8>, Error> {
    let bytes = BASE64_STANDARD.decode(content);
    bytes.map_err(|error| invalid(format!("Content is not valid base64: {error}")))
}

/// Those of the named fields that are set.
fn pick(fields: &Value, names: &[&str]) -> Map<String, Value> {
    let set = |name: &&str| {
        Some((
            name.to_string(),
            fields.get(name).filter(|value| !value.is_null())?.clone(),
        ))
    };
    names.iter().filter_map(set).collect()
}

/// A fresh id of 16 digits, which a double holds exactly.
fn number(call: &mut Call<'_>) -> u64 {
    1_000_000_000_000_000 + call.draw() % 8_000_000_000_000_000
}

/// The id of something that is there from the start, which is the same in every run.
fn fixed_number(name: &str) -> u64 {
    1_000_000_000_000_000 + squall_sim::draw(0, &[name.as_bytes()]) % 8_000_000_000_000_000
}

/// Whether an opaque id that a request names can be used. One that this run never made came from outside the
/// configuration, and is taken to exist.
fn is_usable(call: &mut Call<'_>, kind: Kind<'_>, id: &str) -> bool {
    call.read(Some(View::Reference), kind, id).is_some() || !call.ever_existed(kind, id)
}

/// Claims the object with this id in the workspace or account of the resource's provider. State does not name it.
fn claim<T>(kind: Kind<'_, T>, id: String) -> Claim {
    Claim::owns_in_providers_account(kind, id)
}
