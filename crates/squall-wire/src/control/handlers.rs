//! What each route of the control API does.

use std::sync::atomic::Ordering;

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use squall_clouds::World;
use squall_sim::{Fault, Invalid, Pattern, Rule, Span, Tally, unknown};

use super::Server;
use super::extract::{BadInput, JsonBody, Name, Query, json};
use crate::standalone;

type Answer = Result<Response, BadInput>;

fn ok(body: Value) -> Response {
    json(StatusCode::OK, body)
}

fn created(body: Value) -> Answer {
    Ok(json(StatusCode::CREATED, body))
}

pub(super) async fn health() -> Response {
    ok(json!({"version": env!("CARGO_PKG_VERSION")}))
}

pub(super) async fn certificate(server: Server) -> impl IntoResponse {
    let content_type = [("content-type", "application/x-pem-file")];
    (content_type, server.authority.pem().to_owned())
}

pub(super) async fn rules(server: Server) -> Response {
    let describe = |(rule, tally): (&Rule, &Tally)| {
        let mut rule = json!(rule);
        if let Some(keys) = rule[tally.table].as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        json!({"name": tally.name, "matched": tally.matched, "fired": tally.fired, "rule": rule})
    };
    let rules: Vec<_> = server.world().schedule().rules().map(describe).collect();
    ok(json!({"rules": rules}))
}

pub(super) async fn add_rule(server: Server, JsonBody(rule): JsonBody<Rule>) -> Answer {
    let mut world = server.world();
    if server.stands_alone.load(Ordering::Relaxed) {
        standalone::check(&rule, world.step())?;
    }
    created(json!({"name": world.add_rule(rule)?}))
}

fn rule_names(world: &World) -> Vec<String> {
    let rules = world.schedule().rules();
    rules.map(|(_, tally)| tally.name.clone()).collect()
}

pub(super) async fn remove_all_rules(server: Server) -> StatusCode {
    let mut world = server.world();
    for name in rule_names(&world) {
        world.remove_rule(&name);
    }
    StatusCode::NO_CONTENT
}

pub(super) async fn remove_rule(server: Server, Name(name): Name) -> Response {
    let mut world = server.world();
    if world.remove_rule(&name) {
        return StatusCode::NO_CONTENT.into_response();
    }
    let error = unknown("rule", &name, rule_names(&world));
    json(StatusCode::NOT_FOUND, json!({"error": error}))
}

pub(super) async fn clock(server: Server) -> Response {
    let clock = server.world().clock().clone();
    let now = clock.now();
    let date = clock.epoch().checked_add(now).ok();
    let date = date.map(|date| format!("{date:.3}"));
    ok(json!({"now_s": now.as_millis() as f64 / 1000.0, "date": date}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Move {
    advance: Span,
}

pub(super) async fn advance_clock(server: Server, JsonBody(by): JsonBody<Move>) -> Response {
    server.world().clock().advance(by.advance.0);
    clock(server).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct JournalQuery {
    since: Option<String>,
    on: Option<Pattern>,
}

/// The `since` of a query, which is 0 if it is left out.
fn number_of(what: &str, since: Option<String>) -> Result<u64, Invalid> {
    since.map_or(Ok(0), |since| since.parse()).map_err(|_| {
        let message =
            format!("`since` is the number of a {what}, such as an earlier reply's `last`");
        Invalid::new("since", message)
    })
}

pub(super) async fn journal(server: Server, Query(query): Query<JournalQuery>) -> Answer {
    let JournalQuery { since, on } = query;
    let since = number_of("call", since)?;
    let world = server.world();
    let journal = world.journal();
    // A misspelt name would otherwise look like an operation that was never called.
    if let Some(on) = &on
        && !journal.iter().any(|call| call.is(on))
    {
        let rules = world.schedule().rules().map(|(rule, _)| rule);
        world
            .clouds()
            .check_rule(&Fault::on(on.clone()).into(), rules)?;
    }
    let calls: Vec<_> = journal
        .since(since)
        .filter(|call| on.as_ref().is_none_or(|on| call.is(on)))
        .collect();
    Ok(ok(
        json!({"calls": calls, "last": journal.last_call(), "dropped": journal.dropped()}),
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FindingsQuery {
    since: Option<String>,
}

pub(super) async fn findings(server: Server, Query(query): Query<FindingsQuery>) -> Answer {
    let since = number_of("finding", query.since)?;
    let seen = server.observations();
    let later = seen.findings.iter().filter(|(number, _)| **number > since);
    let findings: Vec<_> = later.map(|(_, finding)| finding).collect();
    Ok(ok(
        json!({"checked": seen.checked, "findings": findings, "last": seen.last_finding}),
    ))
}

pub(super) async fn dismiss_finding(server: Server, Name(name): Name) -> Response {
    let number = name.parse().unwrap_or(0);
    if server.observations().findings.remove(&number).is_some() {
        return StatusCode::NO_CONTENT.into_response();
    }
    let error = format!("no finding has the number `{name}`");
    json(StatusCode::NOT_FOUND, json!({"error": error}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Test {
    name: String,
}

pub(super) async fn begin_test(server: Server, JsonBody(test): JsonBody<Test>) -> Answer {
    let last_call = server.world().journal().last_call();
    let mut seen = server.observations();
    // Only `squall exec` reads the names, and a server that stands alone may run for days.
    if !server.stands_alone.load(Ordering::Relaxed) {
        seen.tests.insert(test.name);
    }
    created(json!({"last_call": last_call, "last_finding": seen.last_finding}))
}

pub(super) async fn objects(server: Server) -> Response {
    let world = server.world();
    let objects: Vec<_> = world
        .store()
        .objects()
        .map(|(key, value, _)| json!({"kind": key.kind, "id": key.id, "value": value}))
        .collect();
    ok(json!({"objects": objects}))
}

#[derive(Deserialize)]
pub(super) struct Given {
    object: String,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

pub(super) async fn give_object(server: Server, JsonBody(given): JsonBody<Given>) -> Answer {
    created(server.world().give(&given.object, &given.fields)?)
}

pub(super) async fn issue_token(server: Server, Name(kind): Name) -> Answer {
    created(json!({"token": server.world().token(&kind)?}))
}

pub(super) async fn reset(server: Server) -> StatusCode {
    server.reset();
    StatusCode::NO_CONTENT
}
