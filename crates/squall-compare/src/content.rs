//! A body as a tree of fields, whether it is JSON or XML.

use quick_xml::events::Event;
use serde_json::{Map, Value};

/// Deeper XML is not read. JSON's parser has a limit of its own.
const DEEPEST: usize = 100;

#[derive(Clone, Debug)]
pub enum Content {
    Empty,
    Json(Value),
    /// An element is a table of its children, or its text. Children of one name are a list.
    Xml(Value),
    /// Text or bytes with no fields, such as a blob.
    Plain,
    /// The recording lacks it, or has cut it short.
    Unreadable,
}

impl Content {
    pub fn parse(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let bytes = bytes.trim_ascii();
        match bytes.first() {
            None => Self::Empty,
            Some(b'{' | b'[') => serde_json::from_slice(bytes).map_or(Self::Unreadable, Self::Json),
            Some(b'<') => xml(bytes).map_or(Self::Unreadable, Self::Xml),
            Some(_) => Self::Plain,
        }
    }

    pub fn fields(&self) -> Option<&Value> {
        match self {
            Self::Json(fields) | Self::Xml(fields) => Some(fields),
            _ => None,
        }
    }

    /// Every text and number in it, each with the name of its field.
    pub fn leaves(&self) -> Vec<(&str, String)> {
        self.fields().map(leaves).unwrap_or_default()
    }
}

/// A text or a number, as text.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Every text and number in a value, each with the name of the nearest field.
pub fn leaves(value: &Value) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    let mut open = vec![("", value)];
    while let Some((name, value)) = open.pop() {
        match value {
            Value::Object(fields) => {
                open.extend(fields.iter().map(|(name, it)| (name.as_str(), it)))
            }
            Value::Array(items) => open.extend(items.iter().map(|item| (name, item))),
            _ => found.extend(scalar(value).map(|text| (name, text))),
        }
    }
    found
}

/// The items of a list, or else the value itself.
pub fn items(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

#[derive(Default)]
struct Element {
    name: String,
    children: Map<String, Value>,
    text: String,
}

impl Element {
    fn adopt(&mut self, child: Self) {
        let value = if child.children.is_empty() {
            Value::from(child.text.trim())
        } else {
            child.children.into()
        };
        match self.children.get_mut(&child.name) {
            Some(Value::Array(siblings)) => siblings.push(value),
            Some(sibling) => *sibling = vec![sibling.take(), value].into(),
            // These are AWS's names for the items of a list, however few there are.
            None if ["member", "item"].contains(&child.name.as_str()) => {
                self.children.insert(child.name, vec![value].into());
            }
            None => _ = self.children.insert(child.name, value),
        }
    }
}

/// Reads the root element, and ignores what follows it.
fn xml(bytes: &[u8]) -> Option<Value> {
    let mut reader = quick_xml::Reader::from_str(str::from_utf8(bytes).ok()?);
    reader.config_mut().expand_empty_elements = true;
    let mut open = vec![Element::default()];
    while open.len() < DEEPEST {
        match reader.read_event().ok()? {
            Event::Start(start) => open.push(Element {
                name: start.local_name().as_ref().to_owned(),
                ..Element::default()
            }),
            Event::Text(text) => open.last_mut()?.text.push_str(&text),
            Event::CData(text) => open.last_mut()?.text.push_str(&text),
            Event::GeneralRef(name) => {
                let escaped = format!("&{};", &*name);
                let text = quick_xml::escape::unescape(&escaped).unwrap_or_default();
                open.last_mut()?.text.push_str(&text);
            }
            Event::End(_) => {
                let closed = open.pop()?;
                open.last_mut()?.adopt(closed);
                if open.len() == 1 {
                    return Some(open.pop()?.children.into());
                }
            }
            Event::Eof => return None,
            _ => {}
        }
    }
    None
}
