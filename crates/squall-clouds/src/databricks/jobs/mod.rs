//! What a job checks, and how it is shown. Its row is in `types/compute.toml`.

mod runs;

use std::collections::BTreeSet;

use serde_json::Value;

pub(super) use self::runs::catalog;
use super::types::{Change, Logic, set_apart};
use super::{invalid, policies, scim, text};
use crate::table::{Filter, Type};
use crate::{Call, Error, fields};

pub(super) const JOB: &str = "databricks.jobs.job";

const CLUSTERS: [&str; 3] = [
    "new_cluster",
    "tasks.*.new_cluster",
    "job_clusters.*.new_cluster",
];

pub(super) struct Jobs;

impl Logic for Jobs {
    fn before_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        job: &mut Value,
    ) -> Result<(), Error> {
        check_tasks(job)?;
        let format = match fields::items(job, "tasks") {
            [] => "SINGLE_TASK",
            _ => "MULTI_TASK",
        };
        if job["format"].is_null() {
            job["format"] = format.into();
        }
        for path in CLUSTERS {
            for cluster in fields::each_mut(job, path) {
                policies::apply_defaults(call, cluster);
            }
        }
        let runner = scim::take_run_as(call, job)?;
        let before = change.old.map(|old| text(&old["run_as_user_name"]));
        let creator = text(&job["creator_user_name"]);
        job["run_as_user_name"] = runner.or(before).unwrap_or(creator).into();
        Ok(())
    }

    fn after_save(&self, call: &mut Call<'_>, _: Change<'_>, job: &Value) -> Result<(), Error> {
        runs::keep_running(call, job);
        Ok(())
    }

    fn on_delete(&self, call: &mut Call<'_>, _: &Type, job: &Value) -> Result<(), Error> {
        runs::cancel_all(call, &job["job_id"]);
        Ok(())
    }

    fn show(&self, call: &mut Call<'_>, job: &mut Value) {
        let own = [
            "job_id",
            "creator_user_name",
            "created_time",
            "run_as_user_name",
        ];
        let mut shown = set_apart(job, &own);
        let is_brief =
            call.op.ends_with("ListJobs") && call.maybe("expand_tasks") != Ok(Some(true));
        if is_brief {
            set_apart(job, &["tasks", "job_clusters"]);
        }
        shown["settings"] = job.take();
        *job = shown;
    }

    fn filter(&self, call: &mut Call<'_>, _: &Type) -> Result<Filter, Error> {
        let name = call.maybe::<String>("name")?.unwrap_or_default();
        let name = name.to_lowercase();
        Ok(Box::new(move |job| {
            name.is_empty() || fields::text(job, "name").to_lowercase() == name
        }))
    }
}

/// Each task needs a key of its own, and may name only the tasks and clusters of its job.
fn check_tasks(job: &Value) -> Result<(), Error> {
    let tasks = fields::items(job, "tasks");
    let mut keys = BTreeSet::new();
    for task in tasks {
        let key = fields::text(task, "task_key");
        if !keys.insert(key) {
            return Err(invalid(format!("Duplicate task key: {key}.")));
        }
    }
    let clusters = fields::items(job, "job_clusters");
    for task in tasks {
        for dependency in fields::items(task, "depends_on") {
            let key = fields::text(dependency, "task_key");
            if !keys.contains(key) {
                return Err(invalid(format!("Task {key} is not defined in the job.")));
            }
        }
        let cluster = fields::text(task, "job_cluster_key");
        if !cluster.is_empty() && clusters.iter().all(|it| it["job_cluster_key"] != cluster) {
            let message =
                format!("Job cluster '{cluster}' is not defined in field 'job_clusters'.");
            return Err(invalid(message));
        }
    }
    Ok(())
}
