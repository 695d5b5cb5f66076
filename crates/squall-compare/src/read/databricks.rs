//! Databricks' SDK writes a request and its reply as one message, with `> ` and `< ` before their lines.

use serde_json::Value;

use super::pairing::Pairing;
use super::records::Message;
use crate::exchange::{Exchange, Headers, Reply};

/// The log names a host only if `debug_headers` is set.
const WORKSPACE_HOST: &str = "workspace.cloud.databricks.com";
const ACCOUNT_HOST: &str = "accounts.cloud.databricks.com";

pub fn read(message: &Message, pairing: &mut Pairing) -> Option<()> {
    if !message.text.contains("\n< ") {
        return None;
    }
    let (first, rest) = message.prose().split_once('\n')?;
    let found =
        re!(r"(?:^|\] )(GET|HEAD|POST|PUT|PATCH|DELETE) (/[^?]*)\??(.*)$").captures(first)?;
    let (_, [method, path, query]) = found.extract();
    let lines = |mark: &'static str| rest.lines().filter_map(move |line| line.strip_prefix(mark));

    let (headers, body) = headers_and_body(lines("> "));
    let usual_host = if path.contains("/accounts/") {
        ACCOUNT_HOST
    } else {
        WORKSPACE_HOST
    };
    let host = headers
        .get("host")
        .map(String::as_str)
        .filter(|it| !it.is_empty());
    // The log has the query decoded.
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs)
        .finish();
    let url = format!("https://{}{path}?{query}", host.unwrap_or(usual_host));
    let mut exchange = Exchange::new(
        message.line,
        method,
        &url,
        &headers,
        Some(body.clone().into()),
    );
    // A file's content must be base64 for the fake to take it.
    let sendable = without_trailers(&body).replace("**REDACTED**", "cmVkYWN0ZWQh");
    if !sendable.is_empty() && !sendable.starts_with(['{', '[']) {
        exchange.request = exchange
            .request
            .with_header("content-type", "application/x-www-form-urlencoded");
    }
    exchange.request.body = sendable.into();

    let mut lines = lines("< ");
    let status = lines
        .next()
        .and_then(|line| line.strip_prefix("HTTP/")?.split(' ').nth(1)?.parse().ok());
    let (headers, body) = headers_and_body(lines);
    let is_stream = body.starts_with("<Streaming") || body.starts_with("<io.");
    exchange.reply = status.map(|status| Reply {
        status,
        headers,
        body: (!is_stream).then(|| without_trailers(&body).into()),
        at: message.time,
        is_guess: false,
    });
    pairing.whole(message, exchange);
    Some(())
}

fn headers_and_body<'a>(lines: impl Iterator<Item = &'a str>) -> (Headers, String) {
    let (headers, body): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("* "));
    let header = |line: &str| {
        let (name, value) = line[2..].split_once(':')?;
        Some((name.to_lowercase(), value.trim().to_owned()))
    };
    (
        headers.into_iter().filter_map(header).collect(),
        body.join("\n"),
    )
}

/// The SDK ends a long list with a text that counts the items it has left out. It also writes an empty list as null.
fn without_trailers(body: &str) -> String {
    fn strip(value: &mut Value) {
        match value {
            Value::Array(items) => {
                items.pop_if(|last| {
                    last.as_str()
                        .is_some_and(|it| it.ends_with(" additional elements)"))
                });
                items.iter_mut().for_each(strip);
            }
            Value::Object(fields) => fields.values_mut().for_each(strip),
            Value::Null => *value = Value::Array(Vec::new()),
            _ => {}
        }
    }
    let Ok(mut value) = serde_json::from_str(body) else {
        return body.to_owned();
    };
    strip(&mut value);
    value.to_string()
}
