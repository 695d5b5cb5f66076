//! Requests and replies as Go's `httputil` dumps them. azurerm, azuread, ibm and the older aws releases log these,
//! each with words of its own before them.

use super::pairing::Pairing;
use super::records::Message;
use crate::exchange::{Exchange, Headers, Reply};

pub fn read(message: &Message, pairing: &mut Pairing) -> Option<()> {
    if !message.text.contains("HTTP/") {
        return None;
    }
    let text = message.prose();
    let first_line = re!(
        r"(?m)(?:^| )(?:([A-Z]{3,7}) ([^ \n]+) HTTP/[0-9.]+$|HTTP/[0-9.]+ ([0-9]{3})(?: [^\n]*)?$)"
    );
    let found = first_line.captures(text)?;
    let preamble = &text[..found.get(0)?.start()];
    let is_announced = re!(r"(?i-u)request|response").is_match(preamble);
    if !is_announced || preamble.trim().lines().count() > 5 {
        return None;
    }
    let (headers, body) = headers_and_body(&text[found.get(0)?.end()..]);
    let named =
        re!(r"Request ID: ([^ \n]+)|DEBUG: Re(?:quest|sponse) ([^ ]+) Details").captures(preamble);
    let key = named
        .as_ref()
        .and_then(|it| it.get(1).or(it.get(2)))
        .map(|it| it.as_str().to_owned());

    if let Some(status) = found.get(3) {
        let reply = Reply {
            status: status.as_str().parse().ok()?,
            headers,
            body,
            ..Reply::default()
        };
        let url = re!(r"Response for (?:[A-Z]+ )?[a-z]+://([^ \n]+):").captures(preamble);
        let key = key.or(url.map(|url| place(&url[1]))).unwrap_or_default();
        let took = re!(r"Elapsed: ([0-9]+)ms")
            .captures(preamble)
            .and_then(|it| it[1].parse().ok());
        if preamble.contains("[aws-sdk-go]") {
            pairing.reply_before_body(message, key, reply);
        } else {
            pairing.reply(message, key, reply, took);
        }
        return Some(());
    }
    let (method, target) = (&found[1], &found[2]);
    let address = match target.split_once("://") {
        Some((_, address)) => address.to_owned(),
        None => format!("{}{target}", headers.get("host")?),
    };
    // The replies of Azure's SDKs name their URL. IBM's two SDKs name nothing, but each has its own words.
    let is_azure = re!(r"(Azure[A-Za-z ]*|Giovanni|Backend) Request").is_match(preamble);
    let key = key
        .or(is_azure.then(|| place(&address)))
        .unwrap_or_default();
    let exchange = Exchange::new(
        message.line,
        method,
        &format!("https://{address}"),
        &headers,
        body,
    );
    pairing.request(message, key, exchange);
    Some(())
}

/// A host and a path, however they were escaped.
fn place(address: &str) -> String {
    let address = address.replacen(":443/", "/", 1).replacen("/?", "?", 1);
    let decoded = percent_encoding::percent_decode_str(&address).decode_utf8_lossy();
    decoded.trim_end_matches('/').to_lowercase()
}

/// Reads what follows the first line. The body is `None` if the dump leaves it out.
fn headers_and_body(text: &str) -> (Headers, Option<Vec<u8>>) {
    let mut lines = text.lines().skip(1);
    let header = |line: &str| {
        let (name, value) = line.split_once(':')?;
        Some((name.to_lowercase(), value.trim().to_owned()))
    };
    let headers: Headers = lines.by_ref().map_while(header).collect();
    let is_end = |line: &&str| {
        line.starts_with("--------------------") || line.starts_with("====================")
    };
    let mut lines = Vec::from_iter(lines.take_while(|line| !is_end(line)));
    let is_chunked = headers
        .get("transfer-encoding")
        .is_some_and(|it| it == "chunked");
    if is_chunked {
        lines.retain(|line| usize::from_str_radix(line, 16).is_err());
    }
    let body = lines.join(if is_chunked { "" } else { "\n" });
    let length = headers
        .get("content-length")
        .and_then(|it| it.parse::<usize>().ok());
    let body = match first_json(&body) {
        Some(json) => json,
        None if length == Some(0) => String::new(),
        None => body.trim_end().to_owned(),
    };
    let is_left_out = body.is_empty()
        && (is_chunked && lines.is_empty() && !text.contains("\n0") || length > Some(0));
    (headers, (!is_left_out).then(|| body.into()))
}

/// The JSON that a text starts with. Other output may follow it, and terraform breaks a line that is very long.
fn first_json(text: &str) -> Option<String> {
    let prefix = |text: &str| {
        let mut values =
            serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
        values.next()?.ok()?;
        Some(text[..values.byte_offset()].to_owned())
    };
    let is_json = text.trim_start().starts_with(['{', '[']);
    is_json.then(|| prefix(text).or_else(|| prefix(&text.replace('\n', ""))))?
}
