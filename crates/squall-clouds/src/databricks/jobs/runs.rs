//! The runs of jobs. No task is carried out: a run succeeds after a minute, and that of a continuous job never ends.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::JOB;
use crate::databricks::types::TYPES;
use crate::databricks::{done, invalid, key, number, op, query, required, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

const RUN: Kind<Run> = Kind::new("databricks.jobs.run");
const RUN_MILLISECONDS: i64 = 60_000;

#[derive(Serialize, Deserialize)]
struct Run {
    run_id: u64,
    job_id: Value,
    start_time: i64,
    end_time: Option<i64>,
    canceled: bool,
}

pub(in crate::databricks) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            op("jobs.RunNow", &["POST /api/2.x/jobs/run-now"], run_now),
            op("jobs.GetRun", &["GET /api/2.x/jobs/runs/get"], get),
            op("jobs.ListRuns", &["GET /api/2.x/jobs/runs/list"], list),
            op(
                "jobs.CancelRun",
                &["POST /api/2.x/jobs/runs/cancel"],
                cancel,
            ),
        ])
        .objects([Object::new(RUN).bookkeeping()])
}

impl Run {
    fn load(call: &mut Call<'_>, view: Option<View>) -> Result<Self, Error> {
        let id = required(call, "run_id")?;
        let run = call.read(view, RUN, &key(call, &id));
        run.ok_or_else(|| invalid(format!("Run {id} does not exist.")))
    }

    fn save(&self, call: &mut Call<'_>) {
        call.put(RUN, &key(call, &self.run_id.to_string()), self);
    }

    fn is_active(&self, now: i64) -> bool {
        self.end_time.is_none_or(|end| now < end)
    }

    fn cancel(mut self, call: &mut Call<'_>) {
        let now = call.now.as_millisecond();
        if self.is_active(now) {
            self.end_time = Some(now);
            self.canceled = true;
            self.save(call);
        }
    }

    fn describe(&self, now: i64) -> Value {
        let result = if self.canceled { "CANCELED" } else { "SUCCESS" };
        let state = match self.is_active(now) {
            true => json!({"life_cycle_state": "RUNNING", "state_message": ""}),
            false => {
                json!({"life_cycle_state": "TERMINATED", "result_state": result, "state_message": ""})
            }
        };
        json!({"run_id": self.run_id, "job_id": self.job_id, "start_time": self.start_time, "state": state})
    }
}

fn is_continuous(job: &Value) -> bool {
    job["continuous"].is_object() && job["continuous"]["pause_status"] != "PAUSED"
}

fn active_runs(call: &mut Call<'_>, job_id: &Value) -> Vec<(String, Run)> {
    let now = call.now.as_millisecond();
    call.search(None, RUN, &key(call, ""), |run| {
        run.job_id == *job_id && run.is_active(now)
    })
}

fn start(call: &mut Call<'_>, job: &Value) -> u64 {
    let now = call.now.as_millisecond();
    let run = Run {
        run_id: number(call),
        job_id: job["job_id"].clone(),
        start_time: now,
        end_time: (!is_continuous(job)).then_some(now + RUN_MILLISECONDS),
        canceled: false,
    };
    run.save(call);
    run.run_id
}

/// Starts a continuous job that is not paused, unless it is running.
pub(super) fn keep_running(call: &mut Call<'_>, job: &Value) {
    if is_continuous(job) && active_runs(call, &job["job_id"]).is_empty() {
        start(call, job);
    }
}

pub(super) fn cancel_all(call: &mut Call<'_>, job_id: &Value) {
    for (_, run) in active_runs(call, job_id) {
        run.cancel(call);
    }
}

/// For a continuous job, the new run takes the place of the one under way.
fn run_now(call: &mut Call<'_>) -> Answer {
    let (_, job) = TYPES.get(JOB).find(call, Some(View::Reference))?;
    if is_continuous(&job) {
        cancel_all(call, &job["job_id"]);
    }
    Ok(Reply::ok(json!({"run_id": start(call, &job)})))
}

fn get(call: &mut Call<'_>) -> Answer {
    let run = Run::load(call, Some(View::Get))?;
    Ok(Reply::ok(run.describe(call.now.as_millisecond())))
}

fn list(call: &mut Call<'_>) -> Answer {
    #[derive(Deserialize)]
    struct ListRuns {
        job_id: Option<String>,
        #[serde(default)]
        active_only: bool,
        #[serde(default)]
        completed_only: bool,
    }
    let asked: ListRuns = call.input()?;
    let now = call.now.as_millisecond();
    let mut runs = call.search(Some(View::List), RUN, &key(call, ""), |run| {
        let is_left_out = match run.is_active(now) {
            true => asked.completed_only,
            false => asked.active_only,
        };
        !is_left_out && asked.job_id.iter().all(|id| *id == text(&run.job_id))
    });
    runs.sort_by_key(|(_, run)| -run.start_time);
    let runs = runs.iter().map(|(_, run)| run.describe(now)).collect();
    query::page(call, "runs", runs)
}

fn cancel(call: &mut Call<'_>) -> Answer {
    Run::load(call, None)?.cancel(call);
    done()
}
