//! Fake Azure, called with no socket.

mod arm;
mod audit;
mod directory;
mod environment;
mod fuzz;
mod governance;
mod graph;
mod sign_in;
mod storage;

use std::time::Duration;

use serde_json::{Value, json};
use squall_clouds::{Clouds, Request, Response, World};
use squall_sim::{Clock, Lag, Pace};

const APP: &str = "aaaaaaaa-0000-4000-8000-000000000001";
const CLIENT: &str = "cccccccc-0000-4000-8000-000000000001";
const PRINCIPAL: &str = "dddddddd-0000-4000-8000-000000000001";
const GROUP: &str = "eeeeeeee-0000-4000-8000-000000000001";
const USER: &str = "ffffffff-0000-4000-8000-000000000001";

struct Azure(World);

impl Azure {
    fn new() -> Self {
        let clock = Clock::resume(
            Pace::Still,
            "2030-01-01T00:00:00Z".parse().unwrap(),
            Duration::ZERO,
        );
        Self(World::new(Clouds::builtin(), 0, clock))
    }

    /// A directory with one object of each kind.
    fn peopled() -> Self {
        let mut azure = Self::new();
        azure.give(
            "graph.application",
            json!({"display_name": "portal", "object_id": APP, "client_id": CLIENT}),
        );
        azure.give(
            "graph.service_principal",
            json!({"object_id": PRINCIPAL, "client_id": CLIENT}),
        );
        azure.give(
            "graph.group",
            json!({"display_name": "ops", "object_id": GROUP}),
        );
        azure.give(
            "graph.user",
            json!({"user_principal_name": "ada@example.com", "object_id": USER}),
        );
        azure
    }

    fn give(&mut self, kind: &str, fields: Value) -> Value {
        self.0
            .give(&format!("azure.{kind}"), fields.as_object().unwrap())
            .unwrap()
    }

    fn lag(&mut self, object: &str, seen_by: &str) {
        self.0
            .add_rule(
                Lag::of(object)
                    .seen_by(seen_by)
                    .delay(Duration::from_secs(10)),
            )
            .unwrap();
    }

    fn wait(&self, seconds: u64) {
        self.0.clock().advance(Duration::from_secs(seconds));
    }

    fn token(&mut self, kind: &str) -> String {
        self.0.token(&format!("azure.{kind}")).unwrap()
    }

    fn send(&mut self, request: Request) -> Response {
        let token = self.token("access_token");
        self.0.exchange(bearing(request, &token))
    }

    /// Calls Graph. `line` is a method and a path below the version.
    fn graph(&mut self, line: &str, body: Value) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        parsed(
            self.send(
                Request::new(method, &format!("https://graph.microsoft.com/v1.0{path}"))
                    .with_body(body),
            ),
        )
    }

    #[track_caller]
    fn ok(&mut self, line: &str, body: Value) -> Value {
        let (status, reply) = self.graph(line, body);
        assert!(status < 300, "{line}: {status} {reply}");
        reply
    }

    #[track_caller]
    fn get(&mut self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null)
    }

    #[track_caller]
    fn refused(&mut self, line: &str, body: Value, status: u16, text: &str) {
        let reply = self.graph(line, body);
        assert!(
            reply.0 == status && reply.1["error"].to_string().contains(text),
            "{line}: {reply:?}"
        );
    }
}

fn bearing(request: Request, token: &str) -> Request {
    request.with_header("authorization", &format!("Bearer {token}"))
}

fn parsed(response: Response) -> (u16, Value) {
    (
        response.status,
        serde_json::from_slice(&response.body).unwrap_or_default(),
    )
}

fn reference(id: &str) -> Value {
    json!({"@odata.id": format!("https://graph.microsoft.com/v1.0/directoryObjects/{id}")})
}

/// One property of each item of a list.
fn column(list: &Value, name: &str) -> Vec<String> {
    list["value"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[name].as_str().unwrap().to_owned())
        .collect()
}
