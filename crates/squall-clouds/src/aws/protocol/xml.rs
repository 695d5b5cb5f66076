//! Writes JSON values as XML.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// What differs between the XML of one service and another's.
pub(super) struct Dialect {
    /// The element around each item of a list. With none, the list's own element is repeated.
    pub item: Option<&'static str>,
    /// The elements whose text is percent-encoded.
    pub encoded: &'static [&'static str],
}

impl Dialect {
    /// The fields of a table as elements. One that is `null` is left out.
    pub(super) fn document(&self, root: &Value) -> String {
        let mut xml = String::new();
        self.content(&mut xml, "", root);
        xml
    }

    fn content(&self, xml: &mut String, name: &str, value: &Value) {
        match value {
            Value::Null => {}
            Value::Object(fields) => fields
                .iter()
                .for_each(|(name, value)| self.element(xml, name, value)),
            Value::Array(items) => items
                .iter()
                .for_each(|item| self.element(xml, self.item.unwrap_or(name), item)),
            Value::String(text) if self.encoded.contains(&name) => {
                xml.extend(utf8_percent_encode(text, RESERVED))
            }
            Value::String(text) => {
                let text = text.replace(is_unwritable, "\u{fffd}");
                xml.push_str(&quick_xml::escape::escape(&text).replace('\r', "&#13;"));
            }
            other => _ = write!(xml, "{other}"),
        }
    }

    fn element(&self, xml: &mut String, name: &str, value: &Value) {
        // The entries of a map in the query protocol have no element around them.
        if name == "entry"
            && let Value::Array(entries) = value
        {
            return entries
                .iter()
                .for_each(|entry| self.element(xml, name, entry));
        }
        if value.is_null() || value.is_array() && self.item.is_none() {
            return self.content(xml, name, value);
        }
        // A stub or a rewrite can give a field any name.
        let start = if name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            ""
        } else {
            "_"
        };
        let tag = name.replace(
            |letter: char| !letter.is_ascii_alphanumeric() && letter != '-',
            "_",
        );
        _ = write!(xml, "<{start}{tag}>");
        self.content(xml, name, value);
        _ = write!(xml, "</{start}{tag}>");
    }
}

/// XML 1.0 has no way to write these, even escaped.
fn is_unwritable(letter: char) -> bool {
    matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}
