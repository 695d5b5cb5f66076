//! Reads the fields of a JSON document by dotted path, lays one document over another, and fills in placeholders.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

/// Lays `over` on `base`, table by table. A null removes a field, as in a JSON merge patch.
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (name, value) in over {
                if value.is_null() {
                    base.remove(name);
                } else {
                    merge(base.entry(name).or_insert(Value::Null), value);
                }
            }
        }
        (base, over) => *base = over.clone(),
    }
}

/// Fills in the fields of `template` that `value` lacks, or with `force` all of them. `expand` makes each new value.
///
/// The name `*` stands for each item of a list, and a name that ends with `?` is only looked into, never added.
pub fn fill(
    value: &mut Value,
    template: &Value,
    force: bool,
    expand: &mut dyn FnMut(&Value) -> Value,
) {
    let Some(fields) = template.as_object() else {
        if force || value.is_null() || *value == "" {
            *value = expand(template);
        }
        return;
    };
    if let Some(each) = fields.get("*") {
        for item in value.as_array_mut().into_iter().flatten() {
            fill(item, each, force, expand);
        }
        return;
    }
    fill_fields(value, fields, force, expand);
}

/// As [`fill`], with the fields of a template.
pub fn fill_fields(
    value: &mut Value,
    fields: &Map<String, Value>,
    force: bool,
    expand: &mut dyn FnMut(&Value) -> Value,
) {
    if value.is_null() {
        *value = Value::Object(Map::new());
    }
    let Some(table) = value.as_object_mut() else {
        return;
    };
    for (name, inner) in fields {
        let bare_name = name.trim_end_matches('?');
        let mut field = table.remove(bare_name).unwrap_or_default();
        if bare_name == name || !field.is_null() {
            fill(&mut field, inner, force, expand);
        }
        if !field.is_null() {
            table.insert(bare_name.to_owned(), field);
        }
    }
}

/// The field at a dotted path, or null. A number picks an item of a list, and a colon stands for a dot in a name.
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.')
        .fold(value, |value, name| match name.parse::<usize>() {
            Ok(index) => &value[index],
            Err(_) => &value[name.replace(':', ".")],
        })
}

/// The text at a dotted path, or nothing.
pub fn text<'a>(value: &'a Value, path: &str) -> &'a str {
    at(value, path).as_str().unwrap_or_default()
}

/// The items of the list at a dotted path.
pub fn items<'a>(value: &'a Value, path: &str) -> &'a [Value] {
    at(value, path).as_array().map_or(&[], Vec::as_slice)
}

/// Removes the field at a dotted path, and returns it.
pub fn take(value: &mut Value, path: &str) -> Option<Value> {
    match path.split_once('.') {
        Some((first, rest)) => take(value.get_mut(first)?, rest),
        None => value.as_object_mut()?.remove(path),
    }
}

/// The field at a dotted path as text: a string as it is, null as nothing, and anything else as JSON.
pub fn plain(value: &Value, path: &str) -> String {
    as_text(at(value, path))
}

/// A string as it is, null as nothing, and anything else as JSON.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Sets the field at a dotted path. Whatever is on the way there and is no table is replaced by one.
pub fn set(value: &mut Value, path: &str, new: Value) {
    let mut place = value;
    for name in path.split('.') {
        if !place.is_object() {
            *place = Value::Object(Map::new());
        }
        place = &mut place[name.replace(':', ".")];
    }
    *place = new;
}

/// Every field that a dotted path reaches, where `*` stands for each item of a list. Nulls are left out.
pub fn each_mut<'a>(value: &'a mut Value, path: &str) -> Vec<&'a mut Value> {
    let mut reached = vec![value];
    for name in path.split('.') {
        let step = |value: &'a mut Value| match name {
            "*" => Vec::from_iter(value.as_array_mut().into_iter().flatten()),
            _ => Vec::from_iter(value.get_mut(name.replace(':', "."))),
        };
        reached = reached.into_iter().flat_map(step).collect();
    }
    reached.retain(|value| !value.is_null());
    reached
}

/// Replaces each placeholder in the texts of a template, such as `{name}`, with what `value` gives for its name.
///
/// A text that is one placeholder and no more keeps the type of what it stands for. A text that starts with `base64:`
/// is encoded once it is filled in.
pub fn expand(template: &Value, value: &mut dyn FnMut(&str) -> Value) -> Value {
    match template {
        Value::String(text) => expand_text(text, value),
        Value::Array(items) => items.iter().map(|item| expand(item, value)).collect(),
        Value::Object(fields) => {
            let expanded = fields
                .iter()
                .map(|(name, field)| (name.clone(), expand(field, value)));
            Value::Object(expanded.collect())
        }
        other => other.clone(),
    }
}

/// As [`expand`], for one text.
pub fn expand_text(text: &str, value: &mut dyn FnMut(&str) -> Value) -> Value {
    if let Some(plain) = text.strip_prefix("base64:") {
        let plain = as_text(&expand_text(plain, value));
        return BASE64_STANDARD.encode(plain).into();
    }
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, name, after)) = next_placeholder(rest) {
        if name.len() + 2 == text.len() {
            return value(name);
        }
        expanded += before;
        expanded += &as_text(&value(name));
        rest = after;
    }
    (expanded + rest).into()
}

/// The names of the placeholders in a text.
pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    let found = std::iter::successors(next_placeholder(text), |(_, _, rest)| {
        next_placeholder(rest)
    });
    found.map(|(_, name, _)| name)
}

/// The text before the first placeholder, its name, and the text after it. Other braces, as in JSON, are plain text.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('{').find_map(|(start, _)| {
        let (name, after) = text[start + 1..].split_once('}')?;
        let is_name = !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ".:_".contains(c));
        is_name.then_some((&text[..start], name, after))
    })
}
