//! The list of clusters, with its filters and orders.

use serde::Deserialize;

use super::{Cluster, SOURCE, STORED, State};
use crate::databricks::{key, query, text};
use crate::{Answer, Call, View};

#[derive(Deserialize)]
struct ListClusters {
    #[serde(default, rename = "filter_by.cluster_sources")]
    sources: Vec<String>,
    #[serde(default, rename = "filter_by.cluster_states")]
    states: Vec<String>,
    #[serde(rename = "filter_by.is_pinned")]
    is_pinned: Option<bool>,
    #[serde(default, rename = "filter_by.policy_id")]
    policy_id: String,
    /// `NOTEBOOKS` or `JOBS`.
    #[serde(default)]
    can_use_client: String,
    #[serde(default, rename = "sort_by.field")]
    sort_field: String,
    #[serde(default, rename = "sort_by.direction")]
    sort_direction: String,
}

impl ListClusters {
    fn accepts(&self, cluster: &Cluster, state: State) -> bool {
        let allows =
            |words: &[String], word: &str| words.is_empty() || words.iter().any(|it| it == word);
        let workload = cluster.spec.get("workload_type");
        let client = self.can_use_client.to_lowercase();
        allows(&self.sources, SOURCE)
            && allows(&self.states, &format!("{state:?}").to_uppercase())
            && self
                .is_pinned
                .is_none_or(|pinned| cluster.is_pinned() == pinned)
            && (self.policy_id.is_empty() || cluster.setting("policy_id") == self.policy_id)
            && workload.is_none_or(|it| it["clients"][&client] != false)
    }
}

impl Cluster {
    fn is_pinned(&self) -> bool {
        self.pinned == Some(true)
    }

    fn setting(&self, name: &str) -> String {
        self.spec.get(name).map(text).unwrap_or_default()
    }
}

/// Unless asked otherwise, the clusters that are up come first, then those that are pinned, and then the name decides.
pub(super) fn list(call: &mut Call<'_>) -> Answer {
    let asked: ListClusters = call.input()?;
    let now = call.now;
    let mut found = call.search(Some(View::List), STORED, &key(call, ""), |it| {
        asked.accepts(it, it.state_at(now))
    });
    found.sort_by_key(|(_, it)| it.setting("cluster_name"));
    if asked.sort_field != "CLUSTER_NAME" {
        found.sort_by_key(|(_, it)| (it.state_at(now) == State::Terminated, !it.is_pinned()));
    }
    if asked.sort_direction == "DESC" {
        found.reverse();
    }
    let clusters = found.iter().map(|(_, it)| it.describe(call)).collect();
    query::page(call, "clusters", clusters)
}
