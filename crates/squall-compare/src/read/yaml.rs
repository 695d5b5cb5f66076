//! YAML as a tree of texts. A cassette needs the tag that marks a scalar as base64, which loaders drop.

use std::collections::HashMap;

use libyaml_safer::{EventData, Parser, ScalarStyle};
use serde_json::{Map, Value, json};

/// The key of the table that stands for a scalar with the tag `binary`.
pub const BASE64: &str = "base64_string";
const DEEPEST: usize = 64;

/// Reads the first document. Every scalar but null becomes a text.
///
/// Recorders write with libyaml, and stricter parsers refuse how it indents the end of a quoted text.
pub fn parse(text: &str) -> Result<Value, String> {
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let mut reader = Reader {
        parser,
        anchors: HashMap::new(),
        room: 4 * text.len(),
    };
    Ok(reader.node(0)?.unwrap_or_default())
}

struct Reader<'a> {
    parser: Parser<&'a [u8]>,
    /// Each anchored value, with its size.
    anchors: HashMap<String, (Value, usize)>,
    /// How many more bytes aliases may repeat.
    room: usize,
}

impl Reader<'_> {
    /// The next value, or `None` at the end of a list or a table.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, String> {
        let invalid =
            |line: u64, why: &str| format!("is not valid YAML: {why}, on line {}", line + 1);
        let event = self
            .parser
            .parse()
            .map_err(|error| match error.problem_mark() {
                Some(mark) => invalid(mark.line, error.problem()),
                None => format!("is not valid YAML: {}", error.problem()),
            })?;
        let line = event.start_mark.line;
        if depth > DEEPEST {
            return Err(invalid(line, "it is nested too deeply"));
        }
        let (value, anchor) = match event.data {
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {
                return self.node(depth + 1);
            }
            EventData::Scalar {
                value,
                anchor,
                tag,
                style,
                ..
            } => {
                let is_null =
                    style == ScalarStyle::Plain && ["", "~", "null"].contains(&value.as_str());
                match tag {
                    Some(tag) if tag.ends_with("binary") => (json!({BASE64: value}), anchor),
                    _ if is_null => (Value::Null, anchor),
                    _ => (value.into(), anchor),
                }
            }
            EventData::SequenceStart { anchor, .. } => {
                let mut items = Vec::new();
                while let Some(item) = self.node(depth + 1)? {
                    items.push(item);
                }
                (items.into(), anchor)
            }
            EventData::MappingStart { anchor, .. } => {
                let mut fields = Map::new();
                while let Some(name) = self.node(depth + 1)? {
                    let value = self.node(depth + 1)?.unwrap_or_default();
                    fields.insert(name.as_str().unwrap_or_default().to_owned(), value);
                }
                (fields.into(), anchor)
            }
            EventData::Alias { anchor } => {
                let known = self.anchors.get(&anchor).cloned();
                let (value, size) = known.ok_or_else(|| invalid(line, "an alias has no anchor"))?;
                let room = self.room.checked_sub(size);
                self.room = room.ok_or_else(|| invalid(line, "its aliases repeat too much"))?;
                (value, None)
            }
            _ => return Ok(None),
        };
        if let Some(anchor) = anchor {
            self.anchors
                .insert(anchor, (value.clone(), value.to_string().len()));
        }
        Ok(Some(value))
    }
}
