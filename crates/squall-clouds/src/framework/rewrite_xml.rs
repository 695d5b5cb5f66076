//! The `rewrite` fault on a reply that is XML already, as the engine's and an upstream's may be.

use std::ops::Range;

use quick_xml::Reader;
use quick_xml::events::Event;
use serde_json::Value;
use squall_sim::{Effect, leaves};

/// One element below the root.
struct Element {
    /// The names above it and its own, without the envelope, `member` and `item`.
    path: String,
    name: String,
    place: Range<usize>,
    /// Its text as it is written, unless it has children.
    text: Option<Range<usize>>,
}

/// The elements of a document, each before those that it holds. A document that is cut short gives those that it has.
fn elements(xml: &str) -> Vec<Element> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut found: Vec<Element> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        let end = reader.buffer_position() as usize;
        match event {
            Ok(Event::Start(tag)) => {
                let name = xml[start + 1..][..tag.name().as_ref().len()].to_owned();
                let parent = open.last().map(|index| &mut found[*index]);
                let above = parent.map_or_else(String::new, |parent| {
                    parent.text = None;
                    parent.path.clone()
                });
                let is_envelope = open.is_empty() || open.len() == 1 && name.ends_with("Result");
                let path = match name.as_str() {
                    "member" | "item" => above,
                    _ if is_envelope => above,
                    _ if above.is_empty() => name.clone(),
                    _ => format!("{above}.{name}"),
                };
                open.push(found.len());
                found.push(Element {
                    path,
                    name,
                    place: start..end,
                    text: Some(end..end),
                });
            }
            Ok(Event::End(_)) => {
                let Some(element) = open.pop().map(|index| &mut found[index]) else {
                    break;
                };
                element.place.end = end;
                element.text = element.text.take().map(|text| text.start..start);
            }
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
    }
    found.retain(|element| !element.path.is_empty());
    found
}

/// Each plain field of a reply in JSON or XML, under the path by which a `rewrite` names it.
#[doc(hidden)]
pub fn reply_fields(body: &str) -> Vec<(String, String)> {
    if let Ok(json) = serde_json::from_str::<Value>(body) {
        let fields = leaves(&json).into_iter();
        return fields.map(|(path, text)| (path, text.into())).collect();
    }
    let text_of = |element: Element| {
        let text = quick_xml::escape::unescape(&body[element.text?]).ok()?;
        Some((element.path, text.into_owned()))
    };
    elements(body).into_iter().filter_map(text_of).collect()
}

/// Sets the text of elements that the document has, and removes elements. It adds none.
pub(crate) fn rewrite_xml(xml: &str, effect: &Effect) -> String {
    let (set, fields) = (Value::Object(effect.set.clone()), reply_fields(xml));
    let set = leaves(&set);
    let new_text = |path: &str| {
        let (_, text) = set.iter().find(|(it, _)| it == path)?;
        let source = text.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        let copied = fields.iter().find(|(it, _)| Some(it.as_str()) == source);
        Some(quick_xml::escape::escape(copied.map_or(&**text, |it| &it.1)).into_owned())
    };
    let mut written = String::new();
    let mut done = 0;
    for Element {
        path,
        name,
        place,
        text,
    } in elements(xml)
    {
        let replacement = match new_text(&path).filter(|_| text.is_some()) {
            _ if place.start < done => continue,
            _ if effect.unset.contains(&path) => String::new(),
            Some(text) => format!("<{name}>{text}</{name}>"),
            None => continue,
        };
        written += &xml[done..place.start];
        written += &replacement;
        done = place.end;
    }
    written + &xml[done..]
}
