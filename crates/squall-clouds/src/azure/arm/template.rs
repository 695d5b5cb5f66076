//! The placeholders in a row of facts, such as `https://{name}.vault.azure.net/`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::Value;
use squall_sim::{draw, leaves};

use super::id::ResourceId;
use crate::azure::TENANT_ID;
use crate::fields::{self, at};

const NAMES: [&str; 15] = [
    "id",
    "name",
    "parent",
    "root",
    "group",
    "subscription",
    "tenant",
    "location",
    "now",
    "self",
    "uuid",
    "hex",
    "key",
    "ip",
    "host",
];

/// What the placeholders of one resource stand for.
pub struct Placeholders<'a> {
    pub id: &'a ResourceId,
    pub resource: &'a Value,
    pub parent: &'a Value,
    /// The body of the request.
    pub request: &'a Value,
    pub now: Timestamp,
}

impl Placeholders<'_> {
    pub fn expand(&self, template: &Value) -> Value {
        fields::expand(template, &mut |name| self.value(name))
    }

    fn value(&self, placeholder: &str) -> Value {
        if let Some(path) = placeholder.strip_prefix("request.") {
            return at(self.request, path).clone();
        }
        if let Some(path) = placeholder.strip_prefix("..") {
            return at(self.parent, path).clone();
        }
        if let Some(path) = placeholder.strip_prefix('.') {
            return at(self.resource, path).clone();
        }
        // A made-up value depends only on the id and the placeholder, so it is the same at every write and read.
        let key = self.id.key();
        let bits = |round: u8| draw(0, &[key.as_bytes(), placeholder.as_bytes(), &[round]]);
        let text = match without_label(placeholder) {
            "self" => return self.resource.clone(),
            "location" => return self.resource["location"].clone(),
            "id" => self.id.to_string(),
            "name" => self.id.name().to_owned(),
            "parent" => self
                .id
                .parent()
                .map(|it| it.name().to_owned())
                .unwrap_or_default(),
            "root" => self.id.root().name().to_owned(),
            "group" => self.id.name_of("resourceGroups").to_owned(),
            "subscription" => self.id.name_of("subscriptions").to_owned(),
            "tenant" => TENANT_ID.to_owned(),
            "now" => format!("{:.0}", self.now),
            "uuid" => {
                let hex = format!("{:016x}{:016x}", bits(0), bits(1));
                format!(
                    "{}-{}-4{}-8{}-{}",
                    &hex[..8],
                    &hex[8..12],
                    &hex[13..16],
                    &hex[17..20],
                    &hex[20..]
                )
            }
            "hex" => format!("{:016x}", bits(0)),
            "key" => BASE64_STANDARD.encode(Vec::from_iter(
                (0..4).flat_map(|round| bits(round).to_le_bytes()),
            )),
            // This range is set aside for tests of networks.
            "ip" => format!("198.18.{}.{}", bits(0) % 256, bits(1) % 254 + 1),
            "host" => (bits(0) % 250 + 4).to_string(),
            _ => return Value::Null,
        };
        text.into()
    }
}

/// A label, as in `{key:secondary}`, gives another made-up value of the same form.
fn without_label(placeholder: &str) -> &str {
    placeholder.split(':').next().unwrap_or_default()
}

/// Refuses a row that has an unknown placeholder.
pub fn check(row: &Value) -> Result<(), String> {
    for (path, text) in leaves(row) {
        for name in fields::placeholders(&text) {
            let is_field = name.starts_with('.') || name.starts_with("request.");
            if !is_field && !NAMES.contains(&without_label(name)) {
                let known = NAMES.join(", ");
                return Err(format!(
                    "`{{{name}}}` in `{path}` is no placeholder; those are {known}, .FIELD, ..FIELD and request.FIELD"
                ));
            }
        }
    }
    Ok(())
}
