//! How a request chooses the attributes and the order of the principals in its reply.

use serde_json::Value;

use crate::databricks::text;
use crate::{Call, fields};

/// The attributes that a reply has whatever it is asked for, in lower case. The provider reads a service principal's
/// `applicationId` without asking for it.
const ALWAYS: [&str; 3] = ["applicationid", "id", "schemas"];

/// The attributes in a parameter such as `userName,name.givenName`. A part of one stands for the whole.
fn named(call: &Call<'_>, parameter: &str) -> Vec<String> {
    let list = fields::text(&call.params, parameter).to_lowercase();
    let names = list.split(',').filter_map(|it| it.trim().split('.').next());
    names
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

/// A principal with only the attributes that the request asks for.
pub(super) fn select(call: &Call<'_>, mut principal: Value) -> Value {
    let (wanted, unwanted) = (named(call, "attributes"), named(call, "excludedAttributes"));
    if let Some(attributes) = principal.as_object_mut() {
        attributes.retain(|name, _| {
            let name = name.to_lowercase();
            let is_wanted = wanted.is_empty() || wanted.contains(&name);
            ALWAYS.contains(&name.as_str()) || is_wanted && !unwanted.contains(&name)
        });
    }
    principal
}

pub(super) fn sort(call: &Call<'_>, principals: &mut [Value]) {
    let attribute = fields::text(&call.params, "sortBy");
    if attribute.is_empty() {
        return;
    }
    principals.sort_by_key(|it| text(fields::at(it, attribute)).to_lowercase());
    if call.params["sortOrder"] == "descending" {
        principals.reverse();
    }
}
