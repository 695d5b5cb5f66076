//! The ways in which a service changes what it was sent, beside filling fields in.

use serde_json::{Value, json};

use super::facts::Facts;
use super::id::ResourceId;
use super::stored::set_state;
use crate::fields::{self, at, text};

pub fn tidy(id: &ResourceId, facts: &Facts, resource: &mut Value) {
    for path in &facts.hides {
        fields::take(resource, path);
    }
    for path in &facts.hides_empty {
        if [Value::Null, json!({})].contains(at(resource, path)) {
            fields::take(resource, path);
        }
    }
    if facts.adds_dates {
        add_dates(&mut resource["properties"]);
    }
    if id.is_of_network() {
        name_items(resource);
    }
}

/// Puts a date before each time such as `23:00:00Z`.
fn add_dates(value: &mut Value) {
    match value {
        Value::String(time) => {
            let dated = format!("2020-01-01T{time}");
            if dated.parse::<jiff::Timestamp>().is_ok() {
                *time = dated;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(add_dates),
        Value::Object(fields) => fields.values_mut().for_each(add_dates),
        _ => {}
    }
}

/// The network service gives an id to each named item in a resource's lists, such as an IP configuration.
fn name_items(resource: &mut Value) {
    let id = text(resource, "id").to_owned();
    let properties = resource
        .get_mut("properties")
        .and_then(Value::as_object_mut);
    for (list, value) in properties.into_iter().flatten() {
        for item in value.as_array_mut().into_iter().flatten() {
            let is_bare = item.as_object().is_some_and(|fields| fields.len() == 1);
            if let Some(name) = item["name"].as_str()
                && (is_bare || item["properties"].is_object())
            {
                item["id"] = format!("{id}/{list}/{name}").into();
                set_state(item, "Succeeded");
                name_items(item);
            }
        }
    }
}
