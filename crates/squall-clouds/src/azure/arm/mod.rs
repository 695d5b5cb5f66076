//! Azure Resource Manager. It has one protocol for every resource type, and so has this fake.
//!
//! What differs by type is data: see [`facts`]. Only authorization, identities, vaults and sites have code of their own.

pub(super) mod authorization;
mod checks;
mod claims;
mod deleted;
pub(super) mod facts;
pub(super) mod id;
mod identity;
mod list;
pub(super) mod names;
mod operations;
pub(super) mod resources;
mod sign_in;
mod sites;
pub(super) mod stored;
mod subscription;
mod template;
mod tidy;
pub(super) mod vaults;

use serde_json::{Value, json};

use self::id::{KIND_PREFIX, ResourceId, segments, short_type};
pub(super) use self::sign_in::authenticate;
use super::is_guid;
use crate::{
    Answer, Call, Catalog, Error, Identified, Kind, Object, Operation, Problem, Request, TypeFamily,
};

const HOST: &str = "management.azure.com";
const RESOURCE: &str = "azure.arm.*";
/// The name that a resource is stored under if its path ends with none.
const SINGLE_NAME: &str = "current";
/// The one request whose body is plain text: the script of a runbook. It is taken for an action.
const DRAFT_CONTENT: &str = "draft/content";

/// How azurerm and its API clients say that a reply was not what the real service sends.
const COMPLAINTS: [&str; 13] = [
    "was present, but now absent",
    "was nil",
    "is nil",
    "were nil",
    "nil or empty",
    "empty or nil",
    "was empty",
    "cannot parse an empty string",
    "cannot unmarshal",
    "unexpected state",
    "unexpected status 20",
    "StatusCode=20",
    "no applicable pollers",
];

pub(super) fn catalog() -> Catalog {
    let operation = |verb: &str, handler: fn(&mut Call<'_>) -> Answer| {
        Operation::new(format!("{RESOURCE}.{verb}"), handler).behind_stubs()
    };
    let any_operation = format!("{}*", operations::KIND_PREFIX);
    let mut catalog = Catalog::default()
        .operations([
            operation("Put", resources::put),
            operation("Get", resources::get),
            operation("Patch", resources::patch),
            operation("Delete", resources::delete),
            operation("List", list::list),
            operation("Action", resources::action),
            operation("Poll", operations::poll),
            Operation::new("azure.arm.GetEndpoints", sign_in::get_endpoints)
                .route(format!("GET {HOST}/metadata/endpoints"))
                .public(),
        ])
        .objects([
            Object::new(Kind::<Value>::new(RESOURCE)),
            Object::new(Kind::<Value>::new("azure.resource"))
                .given(&[("id", "id"), ("body", "body")], resources::put),
            Object::new(facts::GIVEN_TYPE)
                .bookkeeping()
                .given(&facts::FIELDS.map(|it| (it, it)), facts::give),
            Object::new(Kind::<Value>::new(&any_operation)).bookkeeping(),
            Object::new(operations::LAST_BELOW).bookkeeping(),
            Object::new(names::NAME).bookkeeping(),
        ]);
    let family = |source| {
        TypeFamily::new(source, RESOURCE, claims::claims, claims::is_known_to_fail)
            .complaints(&COMPLAINTS)
            .collision(operations::IN_THE_WAY)
    };
    catalog.type_families.extend([
        family("hashicorp/azurerm").default_version("4.74.0"),
        family("azure/azapi"),
    ]);
    catalog
}

/// What a request's method and path ask for.
struct Address {
    verb: &'static str,
    /// For a list, a member of the collection with an empty name.
    id: ResourceId,
    /// The parameters that the end of the path holds.
    params: Value,
}

impl Address {
    fn of(request: &Request) -> Option<Self> {
        let mut path = segments(&request.path);
        let is_resource = path.len().is_multiple_of(2);
        let mut params = json!({});
        let verb = match (request.method.as_str(), path.as_slice()) {
            ("GET", [.., _, _, namespace, form, number])
                if namespace == operations::POLL_NAMESPACE
                    && [operations::STATUSES, operations::RESULTS].contains(&form.as_str()) =>
            {
                params = json!({"form": form, "operation": number});
                path.truncate(path.len() - 4);
                "Poll"
            }
            ("GET" | "HEAD", _) if is_resource => "Get",
            ("GET", _) => {
                path.push(String::new());
                "List"
            }
            ("POST", _) => {
                // Whatever does not pair up is the name of the action, which may have two segments.
                let length = if is_resource { 2 } else { 1 };
                params["action"] = path
                    .split_off(path.len().checked_sub(length)?)
                    .join("/")
                    .into();
                "Action"
            }
            ("PUT", [.., draft, content]) if format!("{draft}/{content}") == DRAFT_CONTENT => {
                params["action"] = DRAFT_CONTENT.into();
                path.truncate(path.len() - 2);
                "Action"
            }
            ("PUT", _) => "Put",
            ("PATCH", _) => "Patch",
            ("DELETE", _) => "Delete",
            _ => return None,
        };
        if !is_resource && ["Put", "Patch", "Delete"].contains(&verb) {
            path.push(SINGLE_NAME.to_owned());
        }
        let is_rooted = ["subscriptions", "providers"].iter().any(|it| {
            path.first()
                .is_some_and(|first| first.eq_ignore_ascii_case(it))
        });
        let id = ResourceId::new(path).filter(|_| is_rooted)?;
        Some(Self { verb, id, params })
    }
}

/// Names a call `azure.arm.<type>.<Verb>`. Its parameters are its body's, its query's, `type`, `parent` and `name`.
pub(super) fn identify(request: &Request) -> Option<Identified> {
    if request.host != HOST && !(request.direct && request.path.starts_with("/subscriptions/")) {
        return None;
    }
    let Address { verb, id, params } = Address::of(request)?;
    let op = format!("{KIND_PREFIX}{}.{verb}", short_type(&id.type_name));
    let body = match request.decode_body() {
        _ if params["action"] == DRAFT_CONTENT => {
            json!({"text": String::from_utf8_lossy(&request.body)})
        }
        Ok(body) => body,
        Err(why) => return Some(Identified::malformed(op, why)),
    };
    let mut fields = body.as_object().cloned().unwrap_or_default();
    fields.extend(request.query_params());
    fields.extend(params.as_object().cloned().unwrap_or_default());
    fields.remove("id");
    fields.insert("type".into(), id.type_name.as_str().into());
    fields.insert("parent".into(), id.parent().map(|it| it.to_string()).into());
    // A client makes up a role assignment's GUID afresh in every run, and draws must not depend on it.
    fields.insert(
        "name".into(),
        Some(id.name()).filter(|name| !is_guid(name)).into(),
    );
    let mut asked = Identified::new(op, fields.into());
    asked.body = body;
    Some(asked)
}

/// The resource that a call is about. A scenario names it in the parameter `id`.
fn target(call: &Call<'_>) -> Result<ResourceId, Error> {
    if let Some(address) = Address::of(call.request) {
        return Ok(address.id);
    }
    let id: String = call.param("id")?;
    let why =
        format!("`id` must be a path such as /subscriptions/ID/resourceGroups/NAME, not `{id}`");
    ResourceId::parse(&id).ok_or_else(|| call.error(Problem::Malformed(why)))
}

/// Resource Manager's throttling error, if this is one of its operations on a type.
pub(super) fn throttled(op: &str) -> Option<Error> {
    let (_, verb) = op.strip_prefix(KIND_PREFIX)?.rsplit_once('.')?;
    let budget = match verb {
        "Get" | "List" | "Poll" => "reads",
        "Delete" => "deletes",
        _ => "writes",
    };
    let message = format!(
        "Number of {budget} for the subscription exceeded the limit. Please try again after '10' seconds."
    );
    let error =
        Error::new(429, "SubscriptionRequestsThrottled", message).with_header("retry-after", "10");
    Some(error.with_header(
        &format!("x-ms-ratelimit-remaining-subscription-{budget}"),
        "0",
    ))
}
