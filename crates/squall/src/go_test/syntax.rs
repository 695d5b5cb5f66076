//! Go source text, laid out as `gofmt` would.

use std::time::Duration;

use serde_json::{Map, Value};
use squall_sim::{Offset, Rule};

/// The keys of a rule that hold a duration.
const DURATIONS: &str = "after until duration latency lifetime rejected_after skew";

/// A string on one line.
pub(super) fn quoted(text: &str) -> String {
    // JSON's escapes are all Go's too. Go refuses a byte order mark inside a file.
    Value::from(text).to_string().replace('\u{feff}', r"\ufeff")
}

/// A string that keeps its lines.
pub(super) fn raw(text: &str) -> String {
    let mut source = String::from("`");
    for letter in text.replace("\r\n", "\n").chars() {
        match letter {
            '`' | '\r' | '\0' | '\u{feff}' => {
                source += &format!("` + {} + `", quoted(&letter.to_string()))
            }
            _ => source.push(letter),
        }
    }
    source + "`"
}

pub(super) fn duration(length: Duration) -> String {
    let units = [
        ("Hour", 3_600_000),
        ("Minute", 60_000),
        ("Second", 1000),
        ("Millisecond", 1),
    ];
    let nanoseconds = length.as_nanos();
    let in_unit = |(name, milliseconds): (&str, u128)| {
        let size = milliseconds * 1_000_000;
        nanoseconds
            .is_multiple_of(size)
            .then(|| format!("{} * time.{name}", nanoseconds / size))
    };
    let written = units
        .into_iter()
        .find_map(in_unit)
        .filter(|_| nanoseconds > 0);
    written.unwrap_or_else(|| nanoseconds.to_string())
}

fn duration_of(text: &str) -> Option<String> {
    let Offset(offset) = text.parse().ok()?;
    let sign = if offset.is_negative() { "-" } else { "" };
    Some(format!("{sign}{}", duration(offset.unsigned_abs())))
}

/// Any JSON, as a value of type `any`.
pub(super) fn value(json: &Value) -> String {
    match json {
        Value::Null => "nil".to_owned(),
        Value::String(text) => quoted(text),
        Value::Array(items) => list("[]any", items.iter().map(value)),
        Value::Object(fields) => map("any", fields),
        other => other.to_string(),
    }
}

pub(super) fn map(value_type: &str, fields: &Map<String, Value>) -> String {
    let entry = |(key, field): (&String, &Value)| format!("{}: {}", quoted(key), value(field));
    list(
        &format!("map[string]{value_type}"),
        fields.iter().map(entry),
    )
}

pub(super) fn list(of_type: &str, items: impl Iterator<Item = String>) -> String {
    format!("{of_type}{{{}}}", items.collect::<Vec<_>>().join(", "))
}

/// As in `SeenBy`, from `seen_by` or `seen by`.
pub(super) fn camel_case(words: &str) -> String {
    let words = words.split(|letter: char| !letter.is_ascii_alphanumeric());
    let capital = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    words.filter(|word| !word.is_empty()).map(capital).collect()
}

/// A rule as `squalltest.Add` takes it. What its structs cannot say is given as JSON.
pub(super) fn rule(rule: &Rule) -> String {
    let table = rule.table();
    let tagged = serde_json::to_value(rule).unwrap_or_default();
    let mut keys = tagged[table].as_object().cloned().unwrap_or_default();
    keys.retain(|key, value| key != "step" && !value.is_null());
    let has_struct = !matches!(rule, Rule::Stub(_) | Rule::Upstream(_));
    let fields: Option<Vec<_>> = keys.iter().map(|(key, value)| field(key, value)).collect();
    match fields.filter(|_| has_struct) {
        Some(fields) => list(
            &format!("squalltest.{}", camel_case(table)),
            fields.into_iter(),
        ),
        None => format!(
            "squalltest.JSON({})",
            raw(&Value::from_iter([(table, keys)]).to_string())
        ),
    }
}

fn field(key: &str, json: &Value) -> Option<String> {
    let is_duration = DURATIONS.split(' ').any(|name| name == key);
    let source = match (key, json) {
        ("delay", Value::Array(each)) => {
            let each = each.iter().map(|delay| duration_of(delay.as_str()?));
            let each: Vec<_> = each.collect::<Option<_>>()?;
            return Some(format!(
                "Delays: {}",
                list("[]time.Duration", each.into_iter())
            ));
        }
        ("delay", Value::String(delay)) => match delay.split_once("..") {
            Some((low, high)) => {
                format!("{}, DelayUpTo: {}", duration_of(low)?, duration_of(high)?)
            }
            None => duration_of(delay)?,
        },
        (_, Value::String(text)) if is_duration => duration_of(text)?,
        ("writes" | "unset", Value::Array(items)) => list("[]string", items.iter().map(value)),
        ("headers", Value::Object(headers)) => map("string", headers),
        (_, Value::Array(_)) => return None,
        _ => value(json),
    };
    // A field that is zero would be left out.
    let is_zero = ["0", "0.0", "\"\""].contains(&source.as_str());
    (!is_zero).then(|| format!("{}: {source}", camel_case(key)))
}
