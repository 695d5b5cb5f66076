//! Long-running operations.
//!
//! A write takes effect at once, and stores a record of its operation. The operation is running for as long as a view
//! misses that record. So with no rule the first poll succeeds, and a lag on `azure.operation` makes it slow.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::facts::Facts;
use super::id::{ResourceId, short_type};
use super::{stored, target};
use crate::{Answer, Call, Error, Kind, Reply, View};

pub const KIND_PREFIX: &str = "azure.operation.";
/// The two addresses to poll are the resource's own, then this, then one of the next two and the operation's number.
pub const POLL_NAMESPACE: &str = "Microsoft.Resources";
pub const STATUSES: &str = "operationStatuses";
pub const RESULTS: &str = "operationResults";
pub const IN_THE_WAY: &str = "AnotherOperationInProgress";
const RETRY_AFTER: &str = "10";

/// The id of the resource that had the last operation, by the key of the `exclusive` resource that it is or is below.
pub const LAST_BELOW: Kind<String> = Kind::new("azure.last_operation");

/// The latest operation on a resource, under that resource's key.
#[derive(Serialize, Deserialize)]
pub struct Operation {
    /// It counts the operations on the resource, from 1.
    number: u64,
    /// What a delete removed. Reads show it until the operation ends.
    pub deleted: Option<Value>,
}

fn kind(id: &ResourceId) -> String {
    format!("{KIND_PREFIX}{}", short_type(&id.type_name))
}

/// Starts an operation, and tells the client where to poll.
pub fn start(call: &mut Call<'_>, id: &ResourceId, deleted: Option<Value>, reply: Reply) -> Reply {
    let kind = kind(id);
    let kind = Kind::<Operation>::new(&kind);
    let number = call
        .newest(kind, &id.key())
        .map_or(1, |last| last.number + 1);
    call.put_implicit(kind, &id.key(), &Operation { number, deleted });
    let root = id.root();
    if Facts::of(call, &root.type_name).exclusive {
        call.put_implicit(LAST_BELOW, &root.key(), &id.to_string());
    }

    let version = call.params["api-version"].as_str().unwrap_or_default();
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair("api-version", version)
        .finish();
    let url = |form: &str| {
        format!(
            "{}/providers/{POLL_NAMESPACE}/{form}/{number}?{query}",
            id.url()
        )
    };
    let reply = reply
        .with_header("azure-asyncoperation", url(STATUSES))
        .with_header("retry-after", RETRY_AFTER);
    if reply.status == 202 {
        reply.with_header("location", url(RESULTS))
    } else {
        reply
    }
}

/// The number of the last operation on a resource that has ended, as a view sees it.
fn last_ended(call: &mut Call<'_>, view: View, kind: &str, key: &str) -> u64 {
    call.read(Some(view), Kind::<Operation>::new(kind), key)
        .map_or(0, |operation| operation.number)
}

/// The latest operation on a resource, if it is still running.
pub fn running(call: &mut Call<'_>, view: View, id: &ResourceId) -> Option<Operation> {
    let kind = kind(id);
    let latest = call.newest(Kind::<Operation>::new(&kind), &id.key())?;
    (last_ended(call, view, &kind, &id.key()) < latest.number).then_some(latest)
}

pub fn poll(call: &mut Call<'_>) -> Answer {
    let id = target(call)?;
    let number: u64 = call.param("operation")?;
    let kind = kind(&id);
    let latest = call.newest(Kind::<Operation>::new(&kind), &id.key());
    if latest.is_none_or(|latest| latest.number < number) {
        return Err(Error::new(
            404,
            "OperationNotFound",
            format!("The operation '{number}' was not found."),
        ));
    }
    let has_ended = last_ended(call, View::Get, &kind, &id.key()) >= number;
    let status = |status: &str| Reply::ok(json!({"status": status}));
    Ok(match (call.params["form"] == RESULTS, has_ended) {
        (false, true) => status("Succeeded"),
        (false, false) => status("InProgress").with_header("retry-after", RETRY_AFTER),
        (true, true) => stored::read(call, None, &id).map_or(Reply::empty(200), Reply::ok),
        (true, false) => Reply::empty(202).with_header("retry-after", RETRY_AFTER),
    })
}

/// Refuses a write while an operation runs on the same top-level resource, if its type allows only one at a time.
pub fn check_none_in_the_way(call: &mut Call<'_>, id: &ResourceId) -> Result<(), Error> {
    let last = call
        .newest(LAST_BELOW, &id.root().key())
        .and_then(|last| ResourceId::parse(&last));
    if last.is_some_and(|last| running(call, View::Reference, &last).is_some()) {
        let message = "Another operation on this or dependent resource is in progress.";
        return Err(Error::new(409, IN_THE_WAY, message));
    }
    Ok(())
}
