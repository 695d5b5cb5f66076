//! The secrets of a cluster's ingress. What they are copies of is in Secrets Manager, which is not served.

use serde_json::{Value, json};

use crate::{Call, Error, Problem, fields};

/// Applies a request's lists `add` and `remove` to the fields of an opaque secret. A TLS secret keeps its certificate
/// unless the request names another.
pub(super) fn complete_secret(
    call: &Call<'_>,
    old: Option<&Value>,
    secret: &mut Value,
) -> Result<(), Error> {
    let [added, removed] = ["add", "remove"].map(|it| fields::take(secret, it).unwrap_or_default());
    let mut kept = fields::items(secret, "fields").to_vec();
    for field in removed.as_array().into_iter().flatten() {
        kept.retain(|it| it["name"] != field["name"]);
    }
    for field in added.as_array().into_iter().flatten() {
        let crn = fields::text(field, "crn");
        let name = Some(fields::text(field, "name")).filter(|it| !it.is_empty());
        let name = name.or(crn.rsplit(':').next());
        kept.push(json!({"name": name, "crn": crn}));
    }
    secret["fields"] = kept.into();
    if fields::text(secret, "crn").is_empty() {
        secret["crn"] = old.map_or("", |it| fields::text(it, "crn")).into();
    }
    match secret["type"] == "TLS" && secret["crn"] == "" {
        true => Err(call.error(Problem::Missing("crn".into()))),
        false => Ok(()),
    }
}
