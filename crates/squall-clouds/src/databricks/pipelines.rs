//! What a pipeline checks, and how it is shown. Its row is in `types/compute.toml`.

use serde_json::Value;
use wildmatch::WildMatch;

use super::types::{Change, Logic, set_apart};
use super::{invalid, key, scim, text};
use crate::table::{Filter, Type};
use crate::{Call, Error, fields};

pub(super) struct Pipelines;

impl Logic for Pipelines {
    fn before_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        pipeline: &mut Value,
    ) -> Result<(), Error> {
        let options = ["allow_duplicate_names", "dry_run", "expected_last_modified"];
        let options = set_apart(pipeline, &options);
        if options["dry_run"] == true {
            return Err(call.unserved("it does not honour `dry_run`"));
        }
        let expected = options["expected_last_modified"].as_i64().unwrap_or(0);
        if expected != 0
            && change
                .old
                .is_some_and(|old| old["last_modified"] != expected)
        {
            let message = "The pipeline has been modified since it was read.";
            return Err(Error::new(409, "RESOURCE_CONFLICT", message));
        }
        if let Some(name) = change.new_text(pipeline, "name")
            && options["allow_duplicate_names"] != true
        {
            let namesakes = change
                .of
                .scan(call, None, &key(call, ""), |it| it["name"] == name);
            if !namesakes.is_empty() {
                let message =
                    format!("The pipeline name '{name}' is already used by another pipeline.");
                return Err(Error::new(409, "RESOURCE_CONFLICT", message));
            }
        }
        match (scim::take_run_as(call, pipeline)?, change.old) {
            (Some(runner), _) => pipeline["run_as"] = runner.into(),
            (None, Some(old)) if old["run_as"].is_string() => {
                return Err(invalid(format!(
                    "Once configured, run_as of the pipeline can not be set to null. Please set run_as to {} to \
                    preserve the pipeline's run_as",
                    text(&old["run_as"])
                )));
            }
            (None, _) => {}
        }
        pipeline["id"] = pipeline["pipeline_id"].clone();
        if change.old.is_none() && pipeline["storage"].is_null() && pipeline["catalog"].is_null() {
            pipeline["storage"] = format!("dbfs:/pipelines/{}", text(&pipeline["id"])).into();
        }
        Ok(())
    }

    fn show(&self, call: &mut Call<'_>, pipeline: &mut Value) {
        let mut shown = set_apart(
            pipeline,
            &["pipeline_id", "creator_user_name", "last_modified"],
        );
        let runner = fields::take(pipeline, "run_as");
        shown["run_as_user_name"] = runner.unwrap_or_else(|| shown["creator_user_name"].clone());
        shown["name"] = pipeline["name"].clone();
        shown["state"] = match pipeline["continuous"] == true {
            true => "RUNNING".into(),
            false => "IDLE".into(),
        };
        if !call.op.ends_with("ListPipelines") {
            shown["spec"] = pipeline.take();
        }
        *pipeline = shown;
    }

    fn filter(&self, call: &mut Call<'_>, _: &Type) -> Result<Filter, Error> {
        let filter = call.maybe::<String>("filter")?.unwrap_or_default();
        let operand = |start: &str| filter.strip_prefix(start)?.strip_suffix('\'');
        if filter.is_empty() {
            Ok(Box::new(|_| true))
        } else if let Some(pattern) = operand("name LIKE '") {
            let pattern =
                WildMatch::new_case_insensitive(&pattern.replace('%', "*").replace('_', "?"));
            Ok(Box::new(move |it| {
                pattern.matches(fields::text(it, "name"))
            }))
        } else if let Some(path) = operand("notebook='").map(str::to_owned) {
            let is_it = move |library: &Value| library["notebook"]["path"] == path;
            Ok(Box::new(move |it| {
                fields::items(it, "libraries").iter().any(&is_it)
            }))
        } else {
            Err(invalid(format!("Invalid filter: {filter}")))
        }
    }
}
