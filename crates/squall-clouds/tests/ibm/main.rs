//! The fake IBM Cloud, with no socket.

mod access;
mod balancers;
mod classic;
mod cluster_parts;
mod fuzz;
mod iam;
mod iks;
mod instances;
mod lookups;
mod plain;
mod services;
mod softlayer;
mod templates;
mod vpc;

use std::time::Duration;

use serde_json::{Value, json};
use squall_clouds::{Clouds, Request, World};
use squall_sim::{Clock, Lag, Pace};

const IAM: &str = "https://iam.cloud.ibm.com";
const CONTROLLER: &str = "https://resource-controller.cloud.ibm.com";
const IKS: &str = "https://containers.cloud.ibm.com/global";

/// A client of the fake, logged in as the account's user.
#[derive(Clone)]
struct Client {
    world: World,
    token: String,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    fn new() -> Self {
        let world = World::new(Clouds::builtin(), 0, Clock::new(Pace::Still));
        let mut client = Self {
            world,
            token: String::new(),
            headers: Vec::new(),
        };
        client.login("any-key");
        client
    }

    fn grant(&mut self, form: &str) -> (u16, Value) {
        let request = Request::new("POST", &format!("{IAM}/identity/token"));
        self.exchange(
            request
                .with_header("content-type", "application/x-www-form-urlencoded")
                .with_body(form.to_owned()),
        )
    }

    fn login(&mut self, key: &str) -> Value {
        let (_, reply) = self.grant(&format!(
            "grant_type=urn:ibm:params:oauth:grant-type:apikey&apikey={key}"
        ));
        self.token = text(&reply["access_token"]);
        reply
    }

    fn give(&mut self, kind: &str, fields: Value) -> Value {
        self.world.give(kind, fields.as_object().unwrap()).unwrap()
    }

    fn request(&self, method: &str, url: &str) -> Request {
        let request = Request::new(method, url)
            .with_header("authorization", &format!("Bearer {}", self.token));
        self.headers.iter().fold(request, |request, (name, value)| {
            request.with_header(name, value)
        })
    }

    fn exchange(&mut self, request: Request) -> (u16, Value) {
        let response = self.world.exchange(request);
        (
            response.status,
            serde_json::from_slice(&response.body).unwrap_or_default(),
        )
    }

    fn send(&mut self, method: &str, url: &str, body: Value) -> (u16, Value) {
        self.exchange(self.request(method, url).with_body(body.to_string()))
    }

    fn get(&mut self, url: &str) -> Value {
        self.exchange(self.request("GET", url)).1
    }

    /// Posts a request that must succeed, and returns the reply.
    #[track_caller]
    fn make(&mut self, url: &str, body: Value) -> Value {
        let (status, reply) = self.send("POST", url, body);
        assert!(status < 300, "{url}: {status} {reply}");
        reply
    }

    /// The status of a call that has no body.
    fn status(&mut self, method: &str, url: &str) -> u16 {
        self.exchange(self.request(method, url)).0
    }

    /// Hides each later write to a kind of object for a minute.
    fn lag(&mut self, kind: &str) {
        let lag = Lag::of(kind).delay(Duration::from_secs(60));
        self.world.add_rule(lag).unwrap();
    }

    fn wait(&self, minutes: u64) {
        self.world
            .clock()
            .advance(Duration::from_secs(60 * minutes));
    }
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .to_owned()
}

/// One field of each item of a list.
fn each(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("{list} is no list"))
        .iter()
        .map(|it| json!(it.pointer(pointer)))
        .collect()
}

fn pool_request(zone: &str) -> Value {
    json!({"flavor": "bx2.4x16", "vpcID": "vpc", "workerCount": 2, "labels": null, "zones": [{"id": zone, "subnetID": "s"}]})
}

fn cluster_request(name: &str, zone: &str) -> Value {
    json!({"name": name, "kubeVersion": "1.18.13", "podSubnet": "", "workerPool": pool_request(zone)})
}

fn policy_request(iam_id: &str, role: &str) -> Value {
    json!({
        "type": "access",
        "subjects": [{"attributes": [{"name": "iam_id", "value": iam_id}]}],
        "roles": [{"role_id": format!("crn:v1:bluemix:public:iam::::role:{role}")}],
        "resources": [{"attributes": [{"name": "serviceName", "value": "containers-kubernetes"}]}],
    })
}
