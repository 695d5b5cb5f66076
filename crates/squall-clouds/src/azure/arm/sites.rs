//! A web or function app is made with its configuration inside it, which is then read from children of its own.

use serde_json::{Map, Value, json};

use super::facts::Facts;
use super::id::ResourceId;
use super::stored;
use crate::Call;
use crate::fields::{self, merge, text};

const SITES: [&str; 2] = ["Microsoft.Web/sites", "Microsoft.Web/sites/slots"];

pub fn move_config(call: &mut Call<'_>, id: &ResourceId, site: &mut Value) {
    if !SITES.iter().any(|it| id.is(it)) {
        return;
    }
    let Some(mut config) = fields::take(site, "properties.siteConfig").filter(Value::is_object)
    else {
        return;
    };
    if let Some(Value::Array(settings)) = fields::take(&mut config, "appSettings") {
        let pairs = settings
            .iter()
            .map(|it| (text(it, "name").to_owned(), it["value"].clone()));
        write_config(
            call,
            &id.child("config", "appsettings"),
            json!({"properties": Map::from_iter(pairs)}),
        );
    }
    let web_id = id.child("config", "web");
    let mut web = stored::read(call, None, &web_id).unwrap_or(json!({}));
    merge(&mut web, &json!({"properties": config}));
    write_config(call, &web_id, web);
    site["properties"]["siteConfig"] = config;
}

fn write_config(call: &mut Call<'_>, id: &ResourceId, config: Value) {
    let facts = Facts::of(call, &id.type_name);
    let mut config = stored::complete(call, id, &facts, config);
    stored::write(call, id, &mut config, true);
}
