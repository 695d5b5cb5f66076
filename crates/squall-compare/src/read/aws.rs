//! What only the aws provider and the `s3` backend write.

use std::collections::BTreeMap;

use super::pairing::Pairing;
use super::records::Message;
use crate::content::scalar;
use crate::exchange::{Exchange, Headers, Reply};

type Fields = BTreeMap<String, String>;

/// Reads `HTTP Request Sent` and `HTTP Response Received`, which have everything in fields.
pub fn read_fields(message: &Message, pairing: &mut Pairing) -> Option<()> {
    let is_request = message.text.starts_with("HTTP Request Sent");
    if !is_request && !message.text.starts_with("HTTP Response Received") {
        return None;
    }
    let mut fields = text_fields(&message.text);
    fields.extend(
        message
            .fields
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), scalar(value)?))),
    );
    // One call of terraform's to the provider makes its requests one after another.
    let key = ["tf_req_id", "rpc.method", "aws.operation"]
        .map(|name| fields.get(name).map_or("", String::as_str));
    let key = key.join(" ");
    if is_request {
        let (method, url) = (fields.get("http.method")?, fields.get("http.url")?);
        let (headers, body) = (headers(&fields, "request"), body(&fields, "request"));
        let action = fields
            .get("rpc.method")
            .and_then(|it| it.rsplit('/').next());
        let body = body.map(|body| with_action(&body, action.unwrap_or_default()));
        let exchange = Exchange::new(message.line, method, url, &headers, body);
        pairing.request(message, key, exchange);
    } else {
        let reply = Reply {
            status: fields.get("http.status_code")?.parse().ok()?,
            headers: headers(&fields, "response"),
            body: body(&fields, "response"),
            ..Reply::default()
        };
        let took = fields.get("http.duration").and_then(|it| it.parse().ok());
        pairing.reply(message, key, reply, took);
    }
    Some(())
}

/// Version 1 of the SDK writes the body of a reply as a message of its own, some time after the headers.
pub fn read_late_body(message: &Message, pairing: &mut Pairing) -> Option<()> {
    let start = &message.text[..message.text.floor_char_boundary(60)];
    let mark = "[aws-sdk-go]";
    let at = start.find(mark)? + mark.len();
    let body = message.prose().get(at..).unwrap_or_default().trim();
    (!body.starts_with("DEBUG")).then(|| pairing.late_body(message, body))
}

/// The provider masks any 40 letters as a secret key, even `Action=` and the name that follows it.
fn with_action(body: &[u8], action: &str) -> Vec<u8> {
    let (body, whole) = (String::from_utf8_lossy(body), format!("Action={action}"));
    let body = re!(r"^Acti\*+[A-Za-z]+").replace(&body, regex::NoExpand(&whole));
    body.into_owned().into()
}

fn headers(fields: &Fields, side: &str) -> Headers {
    let prefix = format!("http.{side}.header.");
    let header = |(name, value): (&String, &String)| {
        Some((name.strip_prefix(&prefix)?.replace('_', "-"), value.clone()))
    };
    fields.iter().filter_map(header).collect()
}

fn body(fields: &Fields, side: &str) -> Option<Vec<u8>> {
    let text = fields.get(&format!("http.{side}.body"))?;
    let is_cut = text.starts_with("[Redacted") || text.contains("[truncated...]");
    (!is_cut).then(|| text.trim_end_matches(['\r', '\n']).into())
}

/// A value is bare, or in quotes, or a block of lines that each start with `  | `.
fn text_fields(text: &str) -> Fields {
    let field =
        re!(r#"[ \n]([@A-Za-z0-9_.]+)=(?:((?:\n  \|[^\n]*)+)|"((?:[^"\\]|\\.)*)"|([^ \n]*))"#);
    let read = |found: regex::Captures<'_>| {
        let value = if let Some(block) = found.get(2) {
            let lines = block.as_str().split("\n  |").skip(1);
            Vec::from_iter(lines.map(|line| line.strip_prefix(' ').unwrap_or(line))).join("\n")
        } else if let Some(quoted) = found.get(3) {
            let quoted = quoted.as_str();
            serde_json::from_str(&format!("\"{quoted}\""))
                .unwrap_or_else(|_| quoted.replace("\\\"", "\""))
        } else {
            found[4].to_owned()
        };
        (
            found[1].to_owned(),
            value
                .replace("\\r\n", "\n")
                .trim_end_matches("\\r")
                .to_owned(),
        )
    };
    field.captures_iter(text).map(read).collect()
}
