//! Who is calling: personal tokens, OAuth for service principals, and tokens from the fake Entra ID.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{USER_NAME, WORKSPACE_HOST, account, op, provider, required, text, tokens};
use crate::{Answer, Call, Catalog, Checked, Error, Operation, Reply, Request, TokenKind, View};

const OAUTH: &str = "databricks.oauth";

/// Azure Databricks refuses an Entra token that has less than this left.
const ENTRA_MARGIN: SignedDuration = SignedDuration::from_secs(30);

/// The client of a `${token:databricks.oauth}`, and of a provider block that names none.
pub(super) const CLIENT_ID: &str = "00000000-0000-4000-8000-00000000c11e";

pub(super) fn catalog() -> Catalog {
    let discovery = [
        "GET /oidc/.well-known/oauth-authorization-server",
        "GET /oidc/accounts/{account_id}/.well-known/oauth-authorization-server",
    ];
    let token = [
        "POST /oidc/v1/token",
        "POST /oidc/accounts/{account_id}/v1/token",
    ];
    let resource = "GET management.azure.com/subscriptions/{subscription}/resourceGroups/{group}/providers/\
        Microsoft.Databricks/workspaces/{name}";
    Catalog::default()
        .operations([
            op(
                "host.GetMetadata",
                &["GET /.well-known/databricks-config"],
                get_metadata,
            )
            .public(),
            op("oauth.GetEndpoints", &discovery, get_endpoints).public(),
            op("oauth.CreateToken", &token, create_token).public(),
            Operation::new("databricks.azure.GetWorkspace", get_azure_workspace).route(resource),
        ])
        .data_sources(["databricks_current_config"])
        .data_sources(provider::COMPUTED_DATA_SOURCES.iter().copied())
        .tokens([TokenKind::new(OAUTH, Duration::from_secs(3600))
            .fresh(|call| call.issue(OAUTH, None, json!({"sub": CLIENT_ID})).token)
            .symptom("Invalid access token")
            .symptom("inner token: Post*/token*context canceled")])
}

pub(super) fn authenticate(call: &mut Call<'_>) -> Result<Value, Error> {
    let request = call.request;
    let name = match (
        request.bearer().filter(|token| !token.is_empty()),
        basic_user(request),
    ) {
        (Some(token), _) => match call.check(token.strip_prefix(tokens::PREFIX).unwrap_or(token)) {
            Some(checked) => bearer_of(call, &checked)?,
            None => USER_NAME.to_owned(),
        },
        (None, Some(user)) if user != "token" => user,
        (None, Some(_)) => USER_NAME.to_owned(),
        (None, None) => {
            let message = "Credential was not sent or was of an unsupported type for this API.";
            return Err(Error::new(401, "401", message));
        }
    };
    check_host(call)?;
    let workspace = account::workspace_at(call);
    account::check_ready(call, &workspace)?;
    // The provider brings the account's token to a new workspace, and does not sign in again.
    if !account::admits(call, &name) {
        return Err(Error::new(
            401,
            "401",
            format!("{name} is not a member of workspace {workspace}."),
        ));
    }
    Ok(json!({"workspace": workspace, "name": name}))
}

/// Refuses a call of a workspace at the account's host, and a call of the account at a workspace's. A unified host
/// answers both, and so does the plain port, which stands for every host.
fn check_host(call: &mut Call<'_>) -> Result<(), Error> {
    let Request { host, path, .. } = call.request;
    let account_id = text(&call.params["account_id"]);
    let is_for_account = !account_id.is_empty() && path.contains("/accounts/");
    if call.request.direct
        || !host.contains("databricks.")
        || is_for_account == is_account_host(call.request)
        || account::is_unified_host(call)
    {
        return Ok(());
    }
    let (api, at) = match is_for_account {
        true => ("the account", "a workspace"),
        false => ("a workspace", "the account"),
    };
    let message = format!("{path} is an API of {api}, but {host} is the host of {at}.");
    Err(Error::new(400, "BAD_REQUEST", message))
}

fn is_account_host(request: &Request) -> bool {
    request.host.starts_with("accounts.") || request.host.starts_with("accounts-dod.")
}

fn bearer_of(call: &mut Call<'_>, token: &Checked) -> Result<String, Error> {
    if !token.valid || tokens::is_revoked(call, &token.claims) {
        if token.kind.is_some() {
            call.reject_credential();
        }
        return Err(Error::new(403, "403", "Invalid access token."));
    }
    if token.claims.get("tid").is_some() && token.expires.duration_since(token.now) < ENTRA_MARGIN {
        token.kind.iter().for_each(|kind| call.count_refusal(kind));
        return Err(Error::new(
            403,
            "PERMISSION_DENIED",
            "Token is expiring within 30 seconds.",
        ));
    }
    let name = ["upn", "appid", "azp", "sub"]
        .iter()
        .find_map(|claim| token.claims[claim].as_str());
    Ok(name.unwrap_or(USER_NAME).to_owned())
}

fn basic_user(request: &Request) -> Option<String> {
    let pair = BASE64_STANDARD
        .decode(request.header("authorization")?.strip_prefix("Basic ")?)
        .ok()?;
    let (user, _) = str::from_utf8(&pair).ok()?.split_once(':')?;
    Some(user.to_owned()).filter(|user| !user.is_empty())
}

/// Where the client believes that it is calling.
fn origin(request: &Request) -> String {
    match request.header("host").filter(|_| request.direct) {
        Some(host) => format!("http://{host}"),
        None => format!("https://{}", request.host),
    }
}

/// The host of a call, or the usual one for a call that came with none.
pub(super) fn host_of(request: &Request) -> &str {
    match request.host.is_empty() {
        true => WORKSPACE_HOST,
        false => &request.host,
    }
}

/// The cloud that a host is in.
pub(super) fn cloud_of(request: &Request) -> &'static str {
    match &request.host {
        host if host.contains("azure") => "AZURE",
        host if host.contains(".gcp.") => "GCP",
        _ => "AWS",
    }
}

fn get_metadata(call: &mut Call<'_>) -> Answer {
    let (origin, cloud) = (origin(call.request), cloud_of(call.request));
    let is_unified = account::is_unified_host(call);
    Ok(Reply::ok(if is_unified || is_account_host(call.request) {
        let host_type = if is_unified { "unified" } else { "account" };
        json!({"host_type": host_type, "cloud": cloud, "oidc_endpoint": origin + "/oidc/accounts/{account_id}"})
    } else {
        let id = account::workspace_at(call);
        json!({"host_type": "workspace", "cloud": cloud, "oidc_endpoint": origin + "/oidc", "workspace_id": id})
    }))
}

fn get_endpoints(call: &mut Call<'_>) -> Answer {
    let account = call
        .maybe::<String>("account_id")?
        .map(|id| format!("/accounts/{id}"));
    let issuer = format!(
        "{}/oidc{}",
        origin(call.request),
        account.unwrap_or_default()
    );
    Ok(Reply::ok(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/v1/authorize"),
        "token_endpoint": format!("{issuer}/v1/token"),
    })))
}

fn create_token(call: &mut Call<'_>) -> Answer {
    let grant = required(call, "grant_type")?;
    if grant != "client_credentials" {
        return Err(Error::new(
            400,
            "unsupported_grant_type",
            format!("Unsupported grant type: {grant}"),
        ));
    }
    let client = basic_user(call.request).or(call.maybe("client_id")?);
    let client = client.filter(|client| account::admits(call, client));
    let client =
        client.ok_or_else(|| Error::new(401, "invalid_client", "Client authentication failed"))?;
    let issued = call.issue(OAUTH, None, json!({"sub": client}));
    Ok(Reply::ok(json!({
        "access_token": issued.token,
        "token_type": "Bearer",
        "scope": "all-apis",
        "expires_in": issued.lifetime.as_secs(),
    })))
}

/// Resource Manager tells a client that has only a resource id where its workspace is. One that this run did not make
/// is taken to be the shared workspace.
fn get_azure_workspace(call: &mut Call<'_>) -> Answer {
    let path = &call.request.path;
    if account::in_azure(call, None, "id", path).is_some() {
        let message = format!("The Resource '{path}' was not found.");
        let workspace = account::in_azure(call, Some(View::Get), "id", path);
        return workspace
            .map(Reply::ok)
            .ok_or_else(|| Error::new(404, "ResourceNotFound", message));
    }
    let (name, id) = (required(call, "name")?, text(&call.caller["workspace"]));
    Ok(Reply::ok(json!({
        "name": name,
        "type": "Microsoft.Databricks/workspaces",
        "properties": {"workspaceId": id, "workspaceUrl": format!("adb-{id}.1.azuredatabricks.net")},
    })))
}
