//! The data planes of storage accounts, for the provider and for terraform's `azurerm` backend.

mod account;
mod backend;
mod blob;
mod conditions;
mod containers;
mod lease;
mod listing;
mod settings;

use jiff::Timestamp;
use serde_json::{Value, json};
use squall_sim::Store;

pub(super) use self::backend::is_from_provider;
use self::blob::{BLOB, Blob};
use self::containers::Sort;
use super::arm::id::{ResourceId, segments};
use super::{Refusal, check_access_token};
use crate::{Answer, Backend, Call, Catalog, Claim, Error, Identified, Operation, Request, Routes};

const HOST_SUFFIX: &str = ".blob.core.windows.net";
const DOMAIN: &str = ".core.windows.net";
const LEASE_ACTION: &str = "x-ms-lease-action";
/// The headers that are parameters, by how their names start.
const PARAMETERS: [&str; 5] = [
    "x-ms-blob-",
    "x-ms-delete-",
    "x-ms-lease-",
    "x-ms-meta-",
    "x-ms-proposed-",
];

pub(super) fn catalog() -> Catalog {
    backend::catalog()
        .and(containers::catalog())
        .and(settings::catalog())
        .and(blob::catalog())
        .and(lease::catalog())
        .backends([Backend::new("azurerm", read_state).read_all(read_written_blobs)])
}

/// A row of a table, for a call on one blob. `query` tells it from the others with its method.
fn operation(
    name: &str,
    method: &str,
    query: &str,
    handler: fn(&mut Call<'_>) -> Answer,
) -> Operation {
    let route = format!("{method} *{HOST_SUFFIX}/{{container}}/{{*blob}}{query}");
    Operation::new(format!("azure.blob.{name}"), handler)
        .route(route)
        .raw()
}

/// A row of a table, for any storage service. `route` is a method and a path.
fn route(
    service: &str,
    name: &str,
    route: &str,
    handler: impl Fn(&mut Call<'_>) -> Answer + Send + Sync + 'static,
) -> Operation {
    let route = route.replacen(' ', &format!(" *.{service}{DOMAIN}"), 1);
    Operation::new(format!("azure.{service}.{name}"), handler)
        .route(route)
        .raw()
        .behind_stubs()
}

/// The account and the service that a host stands for.
fn split_host(host: &str) -> Option<(&str, &'static Sort)> {
    let (account, service) = host.strip_suffix(DOMAIN)?.rsplit_once('.')?;
    Some((account, Sort::of(service)?))
}

/// The name in `Tables('name')`.
fn table_name(segment: &str) -> Option<&str> {
    segment.strip_prefix("Tables('")?.strip_suffix("')")
}

/// The object that the id of a resource in state names.
pub(super) fn claim(host: &str, path: &[String]) -> Option<Claim> {
    let (account, sort) = split_host(host)?;
    match path {
        [name] => Some(sort.claim(account, table_name(name).unwrap_or(name))),
        _ if sort.service == "blob" => {
            Some(Claim::owns(BLOB, format!("{account}/{}", path.join("/"))))
        }
        _ => None,
    }
}

/// Deletes the data in an account or a container that is being deleted.
pub(super) fn remove_data(call: &mut Call<'_>, id: &ResourceId) {
    if !id.root().is(account::ACCOUNT) {
        return;
    }
    call.delete_all(settings::SETTING, &format!("{}/", id.key()), |_| true);
    if id.collection().eq_ignore_ascii_case("containers") {
        blob::remove_all(call, &format!("{}/{}/", id.root().name(), id.name()));
    }
}

/// Names a call to a storage service, which takes its account from the host and most parameters from headers.
pub(super) fn identify(request: &Request, routes: &Routes) -> Option<Identified> {
    let (account, sort) = split_host(&request.host)?;
    let mut routed = request.clone();
    if let Some(action) = request.header(LEASE_ACTION) {
        routed.query = form_urlencoded::Serializer::for_suffix(routed.query, 0)
            .append_pair(LEASE_ACTION, action)
            .finish();
    }
    // Some clients name the root of a file system with an escaped slash.
    if let Some(root) = request.path.strip_suffix("/%2F") {
        routed.path = root.to_owned();
    }
    let is_table = sort.service == "table";
    if let Some(name) = segments(&request.path)
        .first()
        .and_then(|it| table_name(it))
        .filter(|_| is_table)
    {
        routed.path = format!("/Tables/{name}");
    }
    let mut asked = routes.identify(&routed)?;
    // A `comp` that no route names must not be taken for a plain read or write.
    if asked.params.get("comp").is_some() {
        routed.query = routed.query.replace("comp=", "other=");
        if routes
            .identify(&routed)
            .is_some_and(|plain| plain.op == asked.op)
        {
            return Some(Identified::unrouted(request));
        }
    }
    // Nor must a call on a share's snapshot be taken for one on the share.
    if asked.params.get("sharesnapshot").is_some() {
        return Some(Identified::unrouted(request));
    }
    if asked.op == "azure.table.CreateTable" {
        asked.params["name"] = request.decode_body().unwrap_or_default()["TableName"].clone();
    }
    asked.params["account"] = account.into();
    for name in request.headers.keys().map(http::HeaderName::as_str) {
        if PARAMETERS.iter().any(|start| name.starts_with(start)) {
            asked.params[name] = json!(request.header(name));
        }
    }
    Some(asked)
}

/// Takes an access token, a shared key or a shared access signature. No signature is checked.
pub(super) fn authenticate(call: &mut Call<'_>) -> Result<Value, Error> {
    let refuse = |status: u16, code: &str, why: &str| {
        Err(Error::new(
            status,
            code,
            format!("Server failed to authenticate the request. {why}"),
        ))
    };
    let (request, account) = (call.request, call.param::<String>("account")?);
    if let Some(token) = request.bearer() {
        let why = match check_access_token(
            call,
            token,
            &[
                "https://storage.azure.com",
                &format!("https://{}", request.host),
            ],
        ) {
            Ok(checked) => return Ok(checked.claims),
            Err(Refusal::Malformed) => "The token is malformed.",
            Err(Refusal::Expired(_)) => "Lifetime validation failed. The token is expired.",
            Err(Refusal::Audience(_)) => "Audience validation failed. Audience did not match.",
        };
        return refuse(401, "InvalidAuthenticationInfo", why);
    }
    if let Some(authorization) = request.header("authorization") {
        let signed = authorization
            .split_once(' ')
            .and_then(|(scheme, rest)| Some((scheme, rest.split_once(':')?.0)));
        return match signed {
            Some(("SharedKey" | "SharedKeyLite", signer))
                if signer.eq_ignore_ascii_case(&account) =>
            {
                Ok(Value::Null)
            }
            _ => refuse(
                403,
                "AuthenticationFailed",
                "Make sure the value of Authorization header is formed correctly.",
            ),
        };
    }
    if call.params.get("sig").is_none() {
        return refuse(
            401,
            "NoAuthenticationInformation",
            "The request has no credential.",
        );
    }
    match call.params["se"]
        .as_str()
        .and_then(|end| end.parse::<Timestamp>().ok())
    {
        Some(end) if end <= call.now => refuse(
            403,
            "AuthenticationFailed",
            "Signature not valid in the specified time frame.",
        ),
        _ => Ok(Value::Null),
    }
}

/// The backend keeps a workspace other than the default beside the key. A new state is an empty blob at first.
fn read_state(store: &Store, settings: &Value, workspace: &str) -> Option<Vec<u8>> {
    let [account, container, key] =
        ["storage_account_name", "container_name", "key"].map(|name| settings[name].as_str());
    let suffix = if workspace == "default" {
        String::new()
    } else {
        format!("env:{workspace}")
    };
    let stored = store.newest(
        BLOB.name(),
        &format!(
            "{}/{}/{}{suffix}",
            account?.to_lowercase(),
            container?,
            key?
        ),
    )?;
    let blob: Blob = serde::Deserialize::deserialize(&**stored).ok()?;
    Some(blob.bytes()).filter(|bytes| !bytes.is_empty())
}

fn read_written_blobs(store: &Store) -> Vec<Vec<u8>> {
    let blobs = store.objects().filter(|(key, ..)| key.kind == BLOB.name());
    let written = blobs.filter(|(.., origin)| origin.actor != squall_sim::Actor::Given);
    let decoded = written.filter_map(|(_, stored, _)| serde::Deserialize::deserialize(stored).ok());
    decoded.map(|blob: Blob| blob.bytes()).collect()
}
