//! The core that every fake stands on, tested through a collection and a small cloud of its own.

mod audit;
mod collection;
mod extend;
mod faults;
mod input;
mod layers;
mod names;
mod rewrite;
mod routes;
mod shop;
mod stubs;
mod table;
mod tokens;

use std::time::Duration;

use serde_json::{Map, Value};
use squall_clouds::{Clouds, Collection, Request, World};
use squall_sim::{Clock, Pace};

const WIDGETS: &str = "https://api.acme.test/v1/widgets";

fn clouds() -> Clouds {
    Clouds::builtin()
        .with(Collection::new("acme.widget", WIDGETS))
        .with(shop::Shop)
}

fn world_of(clouds: Clouds) -> World {
    World::new(clouds, 7, Clock::new(Pace::Still))
}

fn world() -> World {
    world_of(clouds())
}

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn table(fields: Value) -> Map<String, Value> {
    fields.as_object().unwrap().clone()
}

/// The status, and the body as JSON or else as a string.
fn exchange(world: &mut World, request: Request) -> (u16, Value) {
    let response = world.exchange(request);
    (
        response.status,
        serde_json::from_slice(&response.body).unwrap_or_else(|_| response.text().into()),
    )
}

fn send(world: &mut World, method: &str, url: &str, body: Value) -> (u16, Value) {
    let body = if body.is_null() {
        String::new()
    } else {
        body.to_string()
    };
    exchange(world, Request::new(method, url).with_body(body))
}

fn get(world: &mut World, url: &str) -> (u16, Value) {
    send(world, "GET", url, Value::Null)
}

fn widget(id: &str) -> String {
    format!("{WIDGETS}/{id}")
}

/// How often a rule has matched, and how often it has fired.
fn tally(world: &World, rule: &str) -> (u64, u64) {
    let (_, tally) = world
        .schedule()
        .rules()
        .find(|(_, tally)| tally.name == rule)
        .unwrap();
    (tally.matched, tally.fired)
}
