//! Cassettes of go-vcr, VCR.py and Ruby's VCR, which differ only in the names of a few fields.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::yaml::BASE64;
use super::{http_date, stored_body, stored_reply_body};
use crate::content::{items, scalar};
use crate::exchange::{Exchange, Headers, Reply};

pub fn read(document: &Value) -> Result<Vec<Exchange>, String> {
    let interactions = document
        .get("interactions")
        .or(document.get("http_interactions"));
    let interactions = interactions
        .ok_or("is neither a HAR file nor a cassette: it has no `log` and no `interactions`")?;
    let read = |(place, interaction)| {
        exchange(place, interaction)
            .ok_or_else(|| format!("is not a cassette: entry {place} lacks a method or a URL"))
    };
    (1..)
        .zip(interactions.as_array().into_iter().flatten())
        .map(read)
        .collect()
}

fn exchange(place: usize, interaction: &Value) -> Option<Exchange> {
    let request = &interaction["request"];
    let method = request["method"].as_str()?;
    let url = request["url"].as_str().or(request["uri"].as_str())?;
    let headers = headers(request);
    let body = bytes(&request["body"]).and_then(|bytes| stored_body(bytes, &headers));
    let reply = reply(method, &interaction["response"]);
    Some(Exchange {
        // A cassette's only time is the cloud's own, in whole seconds.
        sent: reply.as_ref().and_then(|reply| reply.at),
        reply,
        ..Exchange::new(place, method, url, &headers, body)
    })
}

fn reply(method: &str, response: &Value) -> Option<Reply> {
    let places = [
        &response["code"],
        &response["status"]["code"],
        &response["status_code"],
    ];
    let status = places.into_iter().find_map(scalar)?.parse().ok();
    let headers = headers(response);
    let body = bytes(response.get("body").unwrap_or(&response["content"]));
    Some(Reply {
        status: status.filter(|status| *status >= 100)?,
        body: body.and_then(|bytes| stored_reply_body(method, bytes, &headers)),
        at: headers.get("date").and_then(|date| http_date(date)),
        headers,
        is_guess: false,
    })
}

fn headers(message: &Value) -> Headers {
    let header = |(name, values): (&String, &Value)| {
        Some((name.to_lowercase(), scalar(items(values).first()?)?))
    };
    message["headers"]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(header)
        .collect()
}

/// `None` if the body is stored in a way that is not known.
fn bytes(body: &Value) -> Option<Vec<u8>> {
    if let Some(encoded) = body[BASE64].as_str() {
        return BASE64_STANDARD
            .decode(encoded.replace(char::is_whitespace, ""))
            .ok();
    }
    match body {
        Value::Null => Some(Vec::new()),
        Value::String(text) => Some(text.clone().into_bytes()),
        _ => bytes(body.get("string")?),
    }
}
