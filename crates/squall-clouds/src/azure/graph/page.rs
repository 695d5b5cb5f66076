//! Cuts a list into pages.

use serde_json::{Value, json};

use super::filter::{Filter, property};
use super::text;
use crate::{Call, Error, Reply, fields};

const USUAL_SIZE: usize = 100;
const LARGEST_SIZE: usize = 999;

/// The part of a list that a call asks for.
pub(super) struct Page {
    pub items: Vec<Value>,
    /// The reply's annotations.
    envelope: Value,
}

impl Page {
    /// A page of the items that the call's filter accepts.
    pub fn filtered(call: &Call<'_>, items: impl Iterator<Item = Value>) -> Result<Self, Error> {
        let filter = Filter::of(call)?;
        Self::of(call, items.filter(|it| filter.accepts(it)).collect())
    }

    /// Items are in order of id, unless `$orderby` names a property. A page starts after an id, so a change to an
    /// earlier page does not shift it.
    pub fn of(call: &Call<'_>, mut items: Vec<Value>) -> Result<Self, Error> {
        let unsupported =
            |message: String| Err(Error::new(400, "Request_UnsupportedQuery", message));
        let size = call.maybe("$top")?.unwrap_or(USUAL_SIZE);
        if !(1..=LARGEST_SIZE).contains(&size) {
            return unsupported(format!(
                "Invalid page size specified: '{size}'. Must be between 1 and 999 inclusive."
            ));
        }
        let mut envelope = json!({});
        if call.maybe("$count")? == Some(true) {
            envelope["@odata.count"] = items.len().into();
        }
        let order = call.maybe::<String>("$orderby")?.unwrap_or_default();
        let (name, is_descending) = match order.split_whitespace().collect::<Vec<_>>()[..] {
            [] => (None, false),
            [name] | [name, "asc"] if !name.contains(',') => (Some(name), false),
            [name, "desc"] if !name.contains(',') => (Some(name), true),
            _ => return unsupported(format!("Sorting by '{order}' is not supported.")),
        };
        let place = |item: &Value| match name {
            Some(name) => {
                let value = fields::as_text(property(item, name)).to_lowercase();
                format!("{value} {}", text(item, "id"))
            }
            None => text(item, "id").to_owned(),
        };
        items.sort_by_cached_key(place);
        if is_descending {
            items.reverse();
        }
        if let Some(after) = call.maybe::<String>("$skiptoken")? {
            items.retain(|item| {
                if is_descending {
                    place(item) < after
                } else {
                    place(item) > after
                }
            });
        }
        if items.len() > size {
            items.truncate(size);
            envelope["@odata.nextLink"] = next_link(call, &place(&items[size - 1])).into();
        }
        Ok(Self { items, envelope })
    }
}

impl From<Page> for Reply {
    fn from(
        Page {
            items,
            mut envelope,
        }: Page,
    ) -> Self {
        envelope["value"] = items.into();
        Self::ok(envelope)
    }
}

fn next_link(call: &Call<'_>, after: &str) -> String {
    let request = call.request;
    let kept =
        form_urlencoded::parse(request.query.as_bytes()).filter(|(name, _)| name != "$skiptoken");
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(kept)
        .append_pair("$skiptoken", after)
        .finish();
    match request.header("host").filter(|_| request.direct) {
        Some(host) => format!("http://{host}{}?{query}", request.path),
        None => format!("https://{}{}?{query}", request.host, request.path),
    }
}
