//! User, access and service tags, which older clients read from the tagging service and newer ones from search.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::lists::Page;
use super::{Service, optional, required};
use crate::{
    Answer, Call, Catalog, Claim, Error, Kind, Object, Problem, Reply, Resource, View, fields,
};

const TAGGING: Service = Service("tagging", &["tags.*global-search-tagging.cloud.ibm.com/v3"]);
const SEARCH: Service = Service("search", &["api.*global-search-tagging.cloud.ibm.com/v3"]);

/// The tags of one resource, under its CRN and the [`suffix`] of their type.
const TAGS: Kind<BTreeSet<String>> = Kind::new("ibm.tagging.tags");

/// An access tag exists before it is attached. Under its name.
const ACCESS_TAG: Kind<String> = Kind::new("ibm.tagging.access_tag");

const ACCESS: &str = "#access";
const SERVICE: &str = "#service";

pub(super) fn catalog() -> Catalog {
    let access_tag = |it: &Value| {
        vec![Claim::owns(
            ACCESS_TAG,
            fields::text(it, "id").to_lowercase(),
        )]
    };
    Catalog::default()
        .operations([
            TAGGING.op("AttachTags", &["POST /tags/attach"], |call| {
                change(call, true)
            }),
            TAGGING.op("DetachTags", &["POST /tags/detach"], |call| {
                change(call, false)
            }),
            TAGGING
                .op("CreateTags", &["POST /tags"], create)
                .behind_stubs(),
            TAGGING.op("ListTags", &["GET /tags"], list),
            TAGGING.op("DeleteTag", &["DELETE /tags/{*name}"], delete),
            SEARCH.op("SearchResources", &["POST /resources/search"], search),
        ])
        .objects([
            Object::new(TAGS),
            Object::new(ACCESS_TAG).given(&[("name", "tag_name")], create),
        ])
        .resources([
            Resource::new("ibm_iam_access_tag", ACCESS_TAG, access_tag),
            Resource::new("ibm_resource_tag", TAGS, |_| Vec::new()),
        ])
        .data_sources(["ibm_iam_access_tag", "ibm_resource_tag"])
}

#[derive(Deserialize)]
struct Tagged {
    resource_id: String,
}

/// What ends the keys of the type of tag that the call is about.
fn suffix(call: &Call<'_>) -> Result<&'static str, Error> {
    match optional(call, "tag_type")?.as_deref() {
        None | Some("user") => Ok(""),
        Some("access") => Ok(ACCESS),
        Some("service") => Ok(SERVICE),
        Some(other) => Err(call.error(Problem::Malformed(format!("`tag_type` cannot be {other}")))),
    }
}

fn names(call: &Call<'_>) -> Result<BTreeSet<String>, Error> {
    let names: Vec<String> = match optional(call, "tag_name")? {
        Some(name) => vec![name],
        None => call.param("tag_names")?,
    };
    Ok(names
        .iter()
        .map(|name| name.trim().to_lowercase())
        .collect())
}

/// Each resource has a result of its own, and the call succeeds even if they all fail.
fn change(call: &mut Call<'_>, attach: bool) -> Answer {
    let (resources, names, suffix) = (
        call.param::<Vec<Tagged>>("resources")?,
        names(call)?,
        suffix(call)?,
    );
    if call.maybe("update")? == Some(true) {
        return Err(call.unserved("it does not honour `update`"));
    }
    // An access tag that this run never made comes from outside the configuration, and is taken to exist.
    let mut is_unseen = |name: &&String| {
        call.ever_existed(ACCESS_TAG, name) && call.reference(ACCESS_TAG, name).is_none()
    };
    if let Some(name) = names
        .iter()
        .find(|name| attach && suffix == ACCESS && is_unseen(name))
    {
        return Err(call.error(Problem::Malformed(format!(
            "the access tag {name} does not exist"
        ))));
    }
    let replaces = call.maybe("replace")? == Some(true);
    let mut results = Vec::new();
    for Tagged { resource_id } in resources {
        if resource_id.starts_with("crn:v1:") && !resource_id.starts_with("crn:v1:bluemix:") {
            results.push(json!({"resource_id": resource_id, "is_error": true, "message": "The resource is in another cloud."}));
            continue;
        }
        let key = format!("{resource_id}{suffix}");
        let tags = call
            .newest(TAGS, &key)
            .filter(|_| !replaces)
            .unwrap_or_default();
        call.put_implicit(
            TAGS,
            &key,
            &if attach {
                &tags | &names
            } else {
                &tags - &names
            },
        );
        results.push(json!({"resource_id": resource_id, "is_error": false}));
    }
    Ok(Reply::ok(json!({"results": results})))
}

fn create(call: &mut Call<'_>) -> Answer {
    let mut results = Vec::new();
    for name in names(call)? {
        let is_error = !name.contains(':') || call.newest(ACCESS_TAG, &name).is_some();
        if !is_error {
            call.put(ACCESS_TAG, &name, &name);
        }
        results.push(json!({"tag_name": name, "is_error": is_error}));
    }
    Ok(Reply::ok(json!({"results": results})))
}

fn list(call: &mut Call<'_>) -> Answer {
    let suffix = suffix(call)?;
    let names = match optional(call, "attached_to")? {
        Some(crn) => call.get(TAGS, &(crn + suffix)).unwrap_or_default(),
        None if suffix == ACCESS => call.list(ACCESS_TAG, "").into_iter().collect(),
        None => attached(call, Some(View::List), suffix),
    };
    let items: Vec<_> = names.iter().map(|name| json!({"name": name})).collect();
    let page = Page::of(call, items, ["offset", "limit"], 100)?;
    Ok(Reply::ok(
        json!({"total_count": page.total, "offset": page.offset, "limit": page.limit, "items": page.items}),
    ))
}

/// The tags of a type that any resource has.
fn attached(call: &mut Call<'_>, view: Option<View>, suffix: &str) -> BTreeSet<String> {
    let all = call.scan(view, TAGS, "", |_| true).into_iter();
    let suffix_of = |key: &str| {
        [ACCESS, SERVICE]
            .into_iter()
            .find(|it| key.ends_with(it))
            .unwrap_or_default()
    };
    all.filter(|(key, _)| suffix_of(key) == suffix)
        .flat_map(|(_, tags)| tags)
        .collect()
}

/// Any other tag than an access tag exists here only while it is attached, so there is nothing left to delete.
fn delete(call: &mut Call<'_>) -> Answer {
    let name = required(call, "name")?.to_lowercase();
    if suffix(call)? == ACCESS {
        if attached(call, None, ACCESS).contains(&name) {
            return Err(call.error(Problem::Malformed(format!(
                "the tag {name} is attached to a resource"
            ))));
        }
        call.delete(ACCESS_TAG, &name);
    }
    Ok(Reply::ok(
        json!({"results": [{"provider": "ghost", "is_error": false}]}),
    ))
}

fn search(call: &mut Call<'_>) -> Answer {
    let query = required(call, "query")?;
    let crn = query
        .strip_prefix("crn:\"")
        .and_then(|rest| rest.strip_suffix('"'));
    let crn =
        crn.ok_or_else(|| call.error(Problem::Malformed(r#"the query must be `crn:"…"`"#.into())))?;
    let [access, service, user] = [ACCESS, SERVICE, ""].map(|suffix| {
        call.get(TAGS, &format!("{crn}{suffix}"))
            .unwrap_or_default()
    });
    let item = json!({"crn": crn, "tags": user, "access_tags": access, "service_tags": service});
    Ok(Reply::ok(json!({"limit": 10, "items": [item]})))
}

/// Detaches every tag from a resource that is deleted.
pub(super) fn forget(call: &mut Call<'_>, crn: &str) {
    call.delete_all(TAGS, crn, |_| true);
}
