//! What a Git folder has beyond its row in `types/workspace.toml`. Nothing is cloned, so any branch or tag exists.

use serde_json::{Value, json};

use super::types::{Change, Logic, TYPES};
use super::{already_exists, caller_of, key, text, workspace};
use crate::table::{Filter, Type};
use crate::{Call, Error, View, fields};

pub(super) const REPO: &str = "databricks.repos.repo";

pub(super) struct Repos;

impl Logic for Repos {
    fn before_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        repo: &mut Value,
    ) -> Result<(), Error> {
        if fields::text(repo, "path").is_empty() {
            let url = fields::text(repo, "url").trim_end_matches('/');
            let name = url
                .rsplit('/')
                .next()
                .unwrap_or(url)
                .trim_end_matches(".git");
            let home = format!("Repos/{}", caller_of(call));
            repo["path"] = format!("/{home}/{name}").into();
            workspace::make(call, &home, false)?;
        }
        if let Some(path) = change.new_text(repo, "path").map(workspace::plain) {
            workspace::check_parent(call, &path)?;
            if workspace::find(call, None, &path).is_some() {
                return Err(already_exists(format!("/{path} already exists.")));
            }
        }
        // A folder that is at a tag is on no branch.
        if call.body["branch"].is_string() {
            fields::take(repo, "tag");
        } else if repo["tag"].is_string() {
            fields::take(repo, "branch");
        }
        Ok(())
    }

    fn filter(&self, call: &mut Call<'_>, _: &Type) -> Result<Filter, Error> {
        let prefix = call.maybe::<String>("path_prefix")?.unwrap_or_default();
        let prefix = workspace::plain(&prefix);
        Ok(Box::new(move |repo| path_of(repo).starts_with(&prefix)))
    }
}

fn path_of(repo: &Value) -> String {
    workspace::plain(&text(&repo["path"]))
}

/// The Git folders whose path `wanted` accepts, with their keys, as the workspace's tree shows them.
pub(super) fn in_tree(
    call: &mut Call<'_>,
    view: Option<View>,
    wanted: impl Fn(&str) -> bool,
) -> Vec<(String, Value)> {
    let found = TYPES
        .get(REPO)
        .scan(call, view, &key(call, ""), |it| wanted(&path_of(it)));
    let status = |(key, repo): (String, Value)| {
        let path = format!("/{}", path_of(&repo));
        (
            key,
            json!({"object_type": "REPO", "object_id": repo["id"], "path": path}),
        )
    };
    found.into_iter().map(status).collect()
}
