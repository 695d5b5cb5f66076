//! Splits a `TF_LOG` into the messages that terraform and each provider wrote.
//!
//! A message of several lines comes in two ways. A provider that logs through the plugin protocol gets one prefix for
//! the whole message. An older one writes to stderr, and terraform gives each line a prefix of its own, so the lines
//! of other programs come between them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub struct Message {
    pub line: usize,
    pub time: Option<Timestamp>,
    /// The provider or the part of terraform that wrote it, if the log says.
    pub source: String,
    pub text: String,
    /// The fields of a message in a JSON log. In a text log they are at the end of `text`.
    pub fields: Map<String, Value>,
}

impl Message {
    /// The text without the fields that follow it.
    pub fn prose(&self) -> &str {
        let text = self.text.trim_end();
        let start = text.rfind('\n').map_or(0, |end| end + 1);
        let fields = re!(r#":( [@A-Za-z0-9_.]+=("([^"\\]|\\.)*"|[^ "]*))+$"#);
        let found = is_structured(text).then(|| fields.find(&text[start..]));
        found
            .flatten()
            .map_or(text, |it| &text[..start + it.start()])
    }

    fn is_whole(&self) -> bool {
        self.fields.contains_key("timestamp") || is_structured(&self.text)
    }
}

fn is_structured(text: &str) -> bool {
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default();
    last.contains(" timestamp=") || last.contains(" tf_req_id=")
}

/// Every message, in the order of their first lines.
pub fn messages(log: &str) -> Vec<Message> {
    let mut messages = Vec::<Message>::new();
    // For each provider, the message that its next line may belong to.
    let mut open = BTreeMap::<String, usize>::new();
    for record in records(log) {
        let starts = re!(
            r"^([0-9]{4}/[0-9]{2}/[0-9]{2} |\[(?i-u:trace|debug|info|warn|error)\]|RE(QUEST|SPONSE): )"
        );
        let continues = !record.is_whole() && !starts.is_match(&record.text);
        match open.get(&record.source).filter(|_| continues) {
            Some(index) => {
                messages[*index].text.push('\n');
                messages[*index].text.push_str(&record.text);
            }
            None => {
                if record.source.contains("terraform-provider-") && !record.is_whole() {
                    open.insert(record.source.clone(), messages.len());
                }
                messages.push(record);
            }
        }
    }
    messages
}

/// Each line that has a prefix, with the lines after it that have none.
fn records(log: &str) -> Vec<Message> {
    let mut records = vec![Message {
        line: 1,
        ..Message::default()
    }];
    for (number, line) in (1..).zip(log.lines()) {
        let line = without_colours(line);
        let line = without_runner_time(line.trim_end());
        match (
            json_record(line).or_else(|| text_record(line)),
            records.last_mut(),
        ) {
            (Some(record), _) => records.push(Message {
                line: number,
                ..record
            }),
            (None, Some(last)) => {
                last.text.push('\n');
                last.text.push_str(line);
            }
            (None, None) => {}
        }
    }
    records
}

fn without_colours(line: &str) -> Cow<'_, str> {
    if line.contains('\x1b') {
        re!("\x1b\\[[0-9;]*m").replace_all(line, "")
    } else {
        line.into()
    }
}

/// GitHub Actions and Azure Pipelines put a time with seven decimals before each line.
fn without_runner_time(line: &str) -> &str {
    let has_time = line.get(10..11) == Some("T")
        && line.get(19..20) == Some(".")
        && line.get(27..28) == Some("Z");
    if has_time {
        line.get(29..).unwrap_or_default()
    } else {
        line
    }
}

fn json_record(line: &str) -> Option<Message> {
    if !line.starts_with("{\"@") || !line.contains("\"@level\"") {
        return None;
    }
    let mut fields: Map<String, Value> = serde_json::from_str(line).ok()?;
    let mut take = |name: &str| Some(fields.remove(name)?.as_str()?.to_owned());
    Some(Message {
        line: 0,
        time: take("@timestamp").and_then(|text| time(&text)),
        source: take("@module").unwrap_or_default(),
        text: take("@message")?
            .replace("\r\n", "\n")
            .trim_end_matches('\r')
            .to_owned(),
        fields,
    })
}

/// Reads `TIME [LEVEL] SOURCE: TEXT`, where the source may be left out.
fn text_record(line: &str) -> Option<Message> {
    if !line.starts_with("20") {
        return None;
    }
    let (stamp, rest) = line.split_once(" [")?;
    let time = time(stamp)?;
    let rest = rest.split_once(']')?.1.trim_start();
    let is_name = |name: &str| name.contains(['.', '-']) && !name.contains([' ', '"']);
    let (source, text) = match rest.split_once(':') {
        Some((source, text)) if is_name(source) => (source, text.strip_prefix(' ').unwrap_or(text)),
        // An empty line has no colon either.
        None if is_name(rest) => (rest, ""),
        _ => ("", rest),
    };
    Some(Message {
        time: Some(time),
        source: source.to_owned(),
        text: text.to_owned(),
        ..Message::default()
    })
}

/// Go's own logger writes no offset. Only the time between calls matters, so it is taken for UTC.
fn time(text: &str) -> Option<Timestamp> {
    let civil = || DateTime::strptime("%Y/%m/%d %H:%M:%S", text).ok();
    text.parse()
        .ok()
        .or_else(|| Offset::UTC.to_timestamp(civil()?).ok())
}
