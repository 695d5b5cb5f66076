//! The parameters of a query that the written operations honour, and paging.

use serde_json::{Value, json};

use super::invalid;
use crate::{Answer, Call, Error, Reply};

/// The names that the APIs give to the size of a page, and to its place.
pub(super) const PAGING: &[&str] = &["limit", "max_results", "page_size", "page_token"];

const SCIM_FIELDS: &[&str] = &["attributes", "excludedAttributes"];

/// The start of an operation's name, and what its `GET` honours. An operation has all the rows that fit it.
const HONOURED: &[(&str, &[&str])] = &[
    ("catalog.GetBindings", PAGING),
    ("catalog.GetGrants", PAGING),
    ("catalog.GetGrants", &["principal"]),
    ("catalog.GetShareGrants", PAGING),
    ("catalog.ListMetastores", PAGING),
    ("clusters.GetCluster", &["cluster_id"]),
    ("clusters.ListClusters", PAGING),
    (
        "clusters.ListClusters",
        &[
            "can_use_client",
            "filter_by.cluster_sources",
            "filter_by.cluster_states",
            "filter_by.is_pinned",
            "filter_by.policy_id",
            "sort_by.direction",
            "sort_by.field",
        ],
    ),
    ("dbfs.", &["path"]),
    ("dbfs.ReadFile", &["length", "offset"]),
    ("jobs.GetRun", &["run_id"]),
    ("jobs.ListRuns", PAGING),
    (
        "jobs.ListRuns",
        &["active_only", "completed_only", "job_id"],
    ),
    ("libraries.", &["cluster_id"]),
    ("policies.GetPolicy", &["policy_id"]),
    ("rules.GetRuleSet", &["etag", "name"]),
    ("scim.", SCIM_FIELDS),
    (
        "scim.List",
        &["count", "filter", "sortBy", "sortOrder", "startIndex"],
    ),
    ("secrets.", &["principal", "scope"]),
    ("settings.GetDefaultNamespace", &["etag"]),
    ("settings.GetWorkspaceConf", &["keys"]),
    ("workspace.", &["path"]),
    ("workspace.ExportObject", &["direct_download", "format"]),
];

/// Gives up on a `GET` whose query has a parameter that its operation does not honour.
pub(super) fn check(call: &mut Call<'_>, operation: &str) -> Result<(), Error> {
    if call.request.method != "GET" {
        return Ok(());
    }
    let rows = HONOURED.iter().filter(|row| operation.starts_with(row.0));
    let honoured = Vec::from_iter(rows.flat_map(|row| row.1.iter().copied()));
    let mut query = call.request.query_params().into_iter();
    match query.find(|(name, value)| value != "" && !honoured.contains(&name.as_str())) {
        Some((name, _)) => Err(call.unserved(format!("it does not honour `{name}`"))),
        None => Ok(()),
    }
}

/// The page of a list that the call asks for, in `field`. Without a size, or with 0, it is the whole list.
pub(super) fn page(call: &Call<'_>, field: &str, items: Vec<Value>) -> Answer {
    let mut size = usize::MAX;
    for name in ["limit", "max_results", "page_size"] {
        size = call.maybe(name)?.filter(|asked| *asked > 0).unwrap_or(size);
    }
    let start = match call.maybe::<String>("page_token")?.as_deref() {
        None | Some("") => 0,
        Some(token) => token
            .parse::<usize>()
            .map_err(|_| invalid(format!("Invalid page token: {token}")))?,
    };
    let (end, total) = (start.saturating_add(size), items.len());
    let mut reply = json!({field: Value::from_iter(items.into_iter().skip(start).take(size))});
    if end < total {
        reply["next_page_token"] = end.to_string().into();
        reply["has_more"] = true.into();
    }
    Ok(Reply::ok(reply))
}
