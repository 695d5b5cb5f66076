//! Names that are unique in all of Azure, because they are part of a host name.

use serde_json::json;

use super::facts::Facts;
use super::id::{ResourceId, short_type};
use super::stored;
use crate::fields::text;
use crate::{Call, Error, Kind, Reply, View};

/// The id of the last resource that had a name, by its type and that name.
pub const NAME: Kind<String> = Kind::new("azure.name");

fn key(type_name: &str, name: &str) -> String {
    format!("{}/{}", short_type(type_name), name.to_lowercase())
}

/// The resource that has a name, or that last had it.
pub fn last_holder(call: &mut Call<'_>, type_name: &str, name: &str) -> Option<ResourceId> {
    ResourceId::parse(&call.newest(NAME, &key(type_name, name))?)
}

/// Answers `checkNameAvailability`. A name is taken until the `reference` view shows that its holder is deleted.
pub fn check(call: &mut Call<'_>) -> Reply {
    let asked = call.body.clone();
    let holder = last_holder(call, text(&asked, "type"), text(&asked, "name"));
    let is_free =
        holder.is_none_or(|holder| stored::read(call, Some(View::Reference), &holder).is_none());
    let mut reply = json!({"nameAvailable": is_free, "available": is_free});
    if !is_free {
        reply["reason"] = "AlreadyExists".into();
        reply["message"] = format!("The name '{}' is already in use.", text(&asked, "name")).into();
    }
    Reply::ok(reply)
}

pub fn reserve(call: &mut Call<'_>, id: &ResourceId, facts: &Facts) -> Result<(), Error> {
    let Some(code) = &facts.name_taken else {
        return Ok(());
    };
    match last_holder(call, &id.type_name, id.name()) {
        Some(holder) if holder.key() == id.key() => {}
        Some(holder) if stored::read(call, None, &holder).is_some() => {
            return Err(Error::new(
                409,
                code,
                format!("The name '{}' is already in use.", id.name()),
            ));
        }
        _ => call.put_implicit(NAME, &key(&id.type_name, id.name()), &id.to_string()),
    }
    Ok(())
}
