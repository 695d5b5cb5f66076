//! The fake Databricks, with no socket.

mod account;
mod auth;
mod compute;
mod fuzz;
mod kinds;
mod other_clouds;
mod scim;
mod sharing;
mod suite;
mod unity;
mod workspace;

use std::time::Duration;

use serde_json::{Value, json};
use squall_clouds::databricks::{ACCOUNT_HOST, WORKSPACE_HOST};
use squall_clouds::{Clouds, Managed, Request, World};
use squall_sim::{Clock, Lag, Pace};

const UNITY: &str = "/api/2.1/unity-catalog";

/// One field of each item of a list.
fn column(list: &Value, field: &str) -> Value {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[field].clone()).collect()
}

#[derive(Clone)]
struct Fake {
    world: World,
    host: String,
    token: String,
}

impl Fake {
    fn new() -> Self {
        let world = World::new(Clouds::builtin(), 0, Clock::new(Pace::Still));
        Self {
            world,
            host: WORKSPACE_HOST.to_owned(),
            token: "dapi-test".to_owned(),
        }
    }

    /// `line` is a method and what follows `/api/2.0`, or a whole path that starts with `/api`.
    fn send(&mut self, line: &str, body: Value) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let host = if path
            .trim_start_matches("/preview")
            .starts_with("/accounts/")
        {
            ACCOUNT_HOST
        } else {
            &self.host
        };
        let base = if path.starts_with("/api") {
            ""
        } else {
            "/api/2.0"
        };
        let request = Request::new(method, &format!("https://{host}{base}{path}"))
            .with_body(body.to_string());
        let response = self
            .world
            .exchange(request.with_header("authorization", &format!("Bearer {}", self.token)));
        (
            response.status,
            serde_json::from_slice(&response.body).unwrap_or_else(|_| response.text().into()),
        )
    }

    #[track_caller]
    fn ok(&mut self, line: &str, body: Value) -> Value {
        let (status, reply) = self.send(line, body);
        assert!(status < 300, "{line}: {status} {reply}");
        reply
    }

    #[track_caller]
    fn get(&mut self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null)
    }

    /// The status and the message of a call that must be refused.
    #[track_caller]
    fn refused(&mut self, line: &str, body: Value) -> String {
        let (status, reply) = self.send(line, body);
        assert!(status >= 400, "{line}: {status} {reply}");
        let message = [&reply["message"], &reply["detail"], &reply]
            .into_iter()
            .find_map(Value::as_str);
        format!("{status} {}", message.unwrap())
    }

    /// Makes a principal, and returns its id.
    #[track_caller]
    fn make(&mut self, path: &str, fields: Value) -> String {
        self.ok(&format!("POST {path}"), fields)["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    fn give(&mut self, kind: &str, fields: Value) {
        self.world.give(kind, fields.as_object().unwrap()).unwrap();
    }

    fn lag(&mut self, object: &str, seen_by: &str) {
        self.world
            .add_rule(
                Lag::of(object)
                    .seen_by(seen_by)
                    .delay(Duration::from_secs(20)),
            )
            .unwrap();
    }

    fn wait(&self, seconds: u64) {
        self.world.clock().advance(Duration::from_secs(seconds));
    }

    /// The kinds of the orphans, and the addresses of the ghosts, of a state with these types and ids.
    fn audit(&self, state: &[(&str, &str)]) -> (Vec<String>, Vec<String>) {
        let managed = |(name, id): &(&str, &str)| Managed {
            address: name.to_string(),
            resource_type: name.to_string(),
            attributes: json!({"id": id}),
        };
        let audit = self
            .world
            .audit(&state.iter().map(managed).collect::<Vec<_>>());
        let orphans = audit
            .orphans
            .into_iter()
            .map(|orphan| orphan.object.kind)
            .collect();
        (
            orphans,
            audit
                .ghosts
                .into_iter()
                .map(|ghost| ghost.address)
                .collect(),
        )
    }

    /// Checks that replay would trace an error back to a lag on this kind of object.
    #[track_caller]
    fn is_symptom(&self, kind: &str, error: &str) {
        assert!(
            self.world
                .clouds()
                .object(kind)
                .unwrap()
                .symptoms
                .iter()
                .any(|it| it.is_in(error)),
            "{kind}: {error}"
        );
    }
}
