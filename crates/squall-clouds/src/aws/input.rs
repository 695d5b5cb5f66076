//! Reads parameters under the constraints that the API references state.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::{Call, Error, Problem};

/// The error for a parameter that breaks a constraint.
pub(super) fn violation(call: &Call<'_>, param: &str, value: &str, constraint: &str) -> Error {
    let at = super::protocol::lower_first(param);
    call.error(Problem::Malformed(format!(
        "1 validation error detected: Value '{value}' at '{at}' failed to satisfy constraint: Member must {constraint}"
    )))
}

/// An optional text. Providers send an empty one for an argument that is not set.
pub(super) fn filled(call: &Call<'_>, param: &str) -> Result<Option<String>, Error> {
    Ok(call.maybe::<String>(param)?.filter(|text| !text.is_empty()))
}

/// A list that may be left out.
pub(super) fn list<T: serde::de::DeserializeOwned>(
    call: &Call<'_>,
    param: &str,
) -> Result<Vec<T>, Error> {
    Ok(call.maybe(param)?.unwrap_or_default())
}

/// A list of structures that may be left out.
pub(super) fn structures(call: &Call<'_>, param: &str) -> Result<Vec<Value>, Error> {
    Ok(list::<serde_json::Map<String, Value>>(call, param)?
        .into_iter()
        .map(Value::Object)
        .collect())
}

/// Refuses a text whose length is outside a range.
pub(super) fn check_length(
    call: &Call<'_>,
    param: &str,
    text: &str,
    lengths: RangeInclusive<usize>,
) -> Result<(), Error> {
    let constraint = match text.chars().count() {
        length if length < *lengths.start() => {
            format!("have length greater than or equal to {}", lengths.start())
        }
        length if length > *lengths.end() => {
            format!("have length less than or equal to {}", lengths.end())
        }
        _ => return Ok(()),
    };
    Err(violation(call, param, text, &constraint))
}

/// An optional number within a range.
pub(super) fn number(
    call: &Call<'_>,
    param: &str,
    range: RangeInclusive<i64>,
) -> Result<Option<i64>, Error> {
    let (number, constraint) = match call.maybe::<i64>(param)? {
        Some(number) if number < *range.start() => (
            number,
            format!("greater than or equal to {}", range.start()),
        ),
        Some(number) if number > *range.end() => {
            (number, format!("less than or equal to {}", range.end()))
        }
        fitting => return Ok(fitting),
    };
    Err(violation(
        call,
        param,
        &number.to_string(),
        &format!("have value {constraint}"),
    ))
}

/// One of a few words.
pub(super) fn choice(call: &Call<'_>, param: &str, words: &[&str]) -> Result<String, Error> {
    let word: String = call.param(param)?;
    if !words.contains(&word.as_str()) {
        return Err(violation(
            call,
            param,
            &word,
            &format!("satisfy enum value set: [{}]", words.join(", ")),
        ));
    }
    Ok(word)
}

/// One page of `items`, which are in order of key, and the token of the next. A token names the last key that was
/// sent, so that writes between pages make none repeat or go missing.
pub(super) fn page<T>(
    call: &Call<'_>,
    mut items: Vec<(String, T)>,
    token: &str,
    size: usize,
) -> Result<(Vec<T>, Option<String>), Error> {
    if let Some(given) = filled(call, token)? {
        let invalid = || call.error(Problem::Malformed(format!("Invalid {token}.")));
        let last = given.strip_prefix("after:").ok_or_else(invalid)?;
        items.retain(|(key, _)| key.as_str() > last);
    }
    let next = (items.len() > size).then(|| format!("after:{}", items[size - 1].0));
    Ok((
        items.into_iter().take(size).map(|(_, item)| item).collect(),
        next,
    ))
}
