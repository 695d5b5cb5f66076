//! The calls that reach an object through another: a VPC's defaults, and what is attached to a subnet.

use serde_json::{Value, json};

use super::networks::{DEFAULTS, default_of};
use super::{SERVICE, declared, lookup};
use crate::table::Verb;
use crate::{Answer, Call, Catalog, Error, Operation, Problem, Reply, View};
use heck::ToUpperCamelCase;

pub(super) fn catalog() -> Catalog {
    let defaults = DEFAULTS.map(|noun| {
        row(
            "GetVpcDefault",
            "GET /vpcs/{id}/default_",
            noun,
            get_default,
        )
    });
    let attached = ["network_acl", "public_gateway", "routing_table"].map(|noun| {
        [
            row("GetSubnet", "GET /subnets/{id}/", noun, get_attached),
            row("SetSubnet", "PUT /subnets/{id}/", noun, attach),
        ]
    });
    let unset = row(
        "UnsetSubnet",
        "DELETE /subnets/{id}/",
        "public_gateway",
        |call, noun| set(call, noun, Value::Null).map(|_| Reply::empty(204)),
    );
    Catalog::default()
        .operations(defaults)
        .operations(attached.into_iter().flatten())
        .operations([unset])
}

/// An operation whose name and route end with the noun.
fn row(
    name: &str,
    route: &str,
    noun: &'static str,
    handler: fn(&mut Call<'_>, &str) -> Answer,
) -> Operation {
    let name = format!("{name}{}", noun.to_upper_camel_case());
    SERVICE.op(&name, &[&format!("{route}{noun}")], move |call| {
        handler(call, noun)
    })
}

fn reply(call: &mut Call<'_>, noun: &str, verb: Verb, object: Option<Value>) -> Answer {
    let missing = || {
        Error::new(
            404,
            "not_found",
            format!("It has no {}.", noun.replace('_', " ")),
        )
    };
    declared(noun).reply(call, verb, object.ok_or_else(missing)?)
}

fn get_default(call: &mut Call<'_>, noun: &str) -> Answer {
    let (_, vpc) = declared("vpc").find(call, Some(View::Get))?;
    let default = default_of(call, noun, &vpc["id"]);
    reply(call, noun, Verb::Get, default)
}

fn get_attached(call: &mut Call<'_>, noun: &str) -> Answer {
    let (_, subnet) = declared("subnet").find(call, Some(View::Get))?;
    let attached = lookup(call, None, noun, &subnet[noun]["id"]);
    reply(call, noun, Verb::Get, attached)
}

fn attach(call: &mut Call<'_>, noun: &str) -> Answer {
    if !call.body["id"].is_string() && !call.body["crn"].is_string() {
        return Err(call.error(Problem::Missing("id".into())));
    }
    let subnet = set(call, noun, call.body.clone())?;
    let attached = lookup(call, None, noun, &subnet[noun]["id"]);
    reply(call, noun, Verb::Create, attached)
}

fn set(call: &mut Call<'_>, noun: &str, named: Value) -> Result<Value, Error> {
    let subnets = declared("subnet");
    let (key, old) = subnets.find_to_change(call)?;
    let place = subnets.place(call)?;
    let new = subnets.changed(call, &place, &old, &json!({noun: named}), false);
    subnets.save(call, &place, Some((&key, &old)), new)
}
