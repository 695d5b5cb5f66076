//! HTTP archives, as browsers, proxies and Polly.JS save them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::{stored_body, stored_reply_body};
use crate::content::scalar;
use crate::exchange::{Exchange, Headers, Reply};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    started_date_time: Option<String>,
    /// In milliseconds.
    time: Option<f64>,
    request: Request,
    response: Option<Response>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    #[serde(default)]
    headers: Vec<Pair>,
    post_data: Option<Body>,
}

#[derive(Deserialize)]
struct Response {
    /// 0 if no reply came.
    status: u16,
    #[serde(default)]
    headers: Vec<Pair>,
    content: Option<Body>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    #[serde(default)]
    value: Value,
}

#[derive(Default, Deserialize)]
struct Body {
    text: Option<String>,
    encoding: Option<String>,
    size: Option<i64>,
    /// A form may have these in place of its text.
    params: Option<Vec<Pair>>,
}

impl Body {
    /// `None` if the archive was saved without it.
    fn bytes(self) -> Option<Vec<u8>> {
        match self.text {
            Some(text) if self.encoding.as_deref() == Some("base64") => {
                BASE64_STANDARD.decode(text).ok()
            }
            Some(text) => Some(text.into_bytes()),
            None if self.size.is_some_and(|size| size > 0) => None,
            None => {
                let pairs = self.params.iter().flatten();
                let pairs = pairs.map(|pair| (&pair.name, scalar(&pair.value).unwrap_or_default()));
                let form = form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(pairs)
                    .finish();
                Some(form.into_bytes())
            }
        }
    }
}

fn headers(pairs: &[Pair]) -> Headers {
    let header = |pair: &Pair| Some((pair.name.to_lowercase(), scalar(&pair.value)?));
    pairs.iter().filter_map(header).collect()
}

pub fn read(log: &Value) -> Result<Vec<Exchange>, String> {
    let entries = log["entries"]
        .as_array()
        .ok_or("is not a HAR file: its `log` has no `entries`")?;
    let mut exchanges = Vec::new();
    for (place, entry) in (1..).zip(entries) {
        // serde's own message would quote the value.
        let broken = |_| {
            format!(
                "is not a HAR file: entry {place} lacks a method, a URL or a status, or has a field of the wrong type"
            )
        };
        exchanges.push(exchange(place, Entry::deserialize(entry).map_err(broken)?));
    }
    if exchanges.iter().all(|it| it.sent.is_some()) {
        exchanges.sort_by_key(Exchange::answered);
    }
    Ok(exchanges)
}

fn exchange(place: usize, entry: Entry) -> Exchange {
    let Entry {
        started_date_time,
        time,
        request,
        response,
    } = entry;
    let sent = started_date_time.and_then(|text| text.parse::<Timestamp>().ok());
    let took = SignedDuration::from_millis(time.unwrap_or(0.0).max(0.0) as i64);
    let reply = response.filter(|it| it.status >= 100).map(|response| {
        let headers = headers(&response.headers);
        let bytes = response.content.unwrap_or_default().bytes();
        Reply {
            status: response.status,
            body: bytes.and_then(|bytes| stored_reply_body(&request.method, bytes, &headers)),
            headers,
            at: sent.and_then(|sent| sent.checked_add(took).ok()),
            is_guess: false,
        }
    });
    let headers = headers(&request.headers);
    let bytes = request.post_data.unwrap_or_default().bytes();
    let body = bytes.and_then(|bytes| stored_body(bytes, &headers));
    Exchange {
        sent,
        reply,
        ..Exchange::new(place, &request.method, &request.url, &headers, body)
    }
}
