//! Tags, on whatever a request names. They are kept in the order in which they came.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::entity::Found;
use super::{POLICY, ROLE, USER, invalid_input, limit_exceeded, listing, numbered};
use crate::aws::{done, input, items, text};
use crate::{Answer, Call, Error, Kind};

const MOST_TAGS: usize = 50;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Tag {
    key: String,
    #[serde(default)]
    value: String,
}

/// Only on users and roles are two keys the same whatever their case.
fn ignores_case(kind: Kind<'_>) -> bool {
    [ROLE.name(), USER.name()].contains(&kind.name())
}

/// A key in the form in which it is compared.
fn compared(kind: Kind<'_>, key: &str) -> String {
    if ignores_case(kind) {
        key.to_lowercase()
    } else {
        key.to_owned()
    }
}

/// The request's `Tags`, for an object of this kind.
pub(super) fn given(call: &Call<'_>, kind: Kind<'_>) -> Result<Value, Error> {
    merged(call, kind, &[])
}

/// The fields of a reply that says nothing of tags unless there are some.
pub(super) fn unless_empty(mut fields: Value) -> Value {
    if items(&fields, "Tags").is_empty() {
        fields["Tags"].take();
    }
    fields
}

fn merged(call: &Call<'_>, kind: Kind<'_>, old: &[Value]) -> Result<Value, Error> {
    let mut all = old.to_vec();
    let mut seen = BTreeSet::new();
    for tag in input::list::<Tag>(call, "Tags")? {
        let key = compared(kind, &tag.key);
        match all
            .iter_mut()
            .find(|it| compared(kind, text(it, "Key")) == key)
        {
            Some(replaced) => *replaced = json!(tag),
            None => all.push(json!(tag)),
        }
        if !seen.insert(key) {
            let note = if ignores_case(kind) {
                " Please note that Tag keys are case insensitive."
            } else {
                ""
            };
            return Err(invalid_input(format!("Duplicate tag keys found.{note}")));
        }
    }
    if all.len() > MOST_TAGS {
        return Err(limit_exceeded(
            "The number of tags has reached the maximum limit.",
        ));
    }
    Ok(all.into())
}

pub(super) fn tag((key, mut object): Found, kind: Kind<'_>, call: &mut Call<'_>) -> Answer {
    object["Tags"] = merged(call, kind, items(&object, "Tags"))?;
    call.put(kind, &key, &object);
    done()
}

pub(super) fn untag((key, mut object): Found, kind: Kind<'_>, call: &mut Call<'_>) -> Answer {
    let keys: Vec<String> = call.param("TagKeys")?;
    let removed: BTreeSet<_> = keys.iter().map(|key| compared(kind, key)).collect();
    let stays = |tag: &&Value| !removed.contains(&compared(kind, text(tag, "Key")));
    object["Tags"] = items(&object, "Tags")
        .iter()
        .filter(stays)
        .cloned()
        .collect();
    call.put(kind, &key, &object);
    done()
}

/// A policy lists its shortest keys first.
pub(super) fn list((_, object): Found, kind: Kind<'_>, call: &mut Call<'_>) -> Answer {
    let mut tags = items(&object, "Tags").to_vec();
    if kind.name() == POLICY.name() {
        tags.sort_by_key(|tag| (text(tag, "Key").len(), text(tag, "Key").to_owned()));
    }
    listing(call, "Tags", numbered(tags), Value::clone)
}
