//! Uploads that come as `multipart/form-data`. The service takes the same fields as JSON, with files in base64.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use crate::Request;

/// The request as it would be in JSON, if it is a well-formed form.
pub(super) fn as_json(request: &Request) -> Option<Request> {
    let options = request
        .header("content-type")?
        .strip_prefix("multipart/form-data")?;
    let boundary = options.split_once("boundary=")?.1.split(';').next()?;
    let delimiter = format!("\r\n--{}", boundary.trim_matches('"'));
    let body = [b"\r\n", &request.body[..]].concat();

    let mut fields = Map::new();
    let (_, mut rest) = split(&body, &delimiter)?;
    while !rest.starts_with(b"--") {
        let (part, after) = split(rest, &delimiter)?;
        let (headers, content) = split(part, "\r\n\r\n")?;
        let headers = str::from_utf8(headers).ok()?;
        let name = headers.split_once("; name=\"")?.1.split('"').next()?;
        let value = match headers.contains("; filename=") {
            true => BASE64_STANDARD.encode(content),
            false => String::from_utf8(content.to_vec()).ok()?,
        };
        fields.insert(name.to_owned(), value.into());
        rest = after;
    }
    let json = request
        .clone()
        .with_header("content-type", "application/json");
    Some(json.with_body(Value::from(fields).to_string()))
}

fn split<'a>(bytes: &'a [u8], mark: &str) -> Option<(&'a [u8], &'a [u8])> {
    let start = bytes
        .windows(mark.len())
        .position(|it| it == mark.as_bytes())?;
    Some((&bytes[..start], &bytes[start + mark.len()..]))
}
