//! What shares and recipients have beyond their rows in `types/sharing.toml`.

use serde_json::{Value, json};

use super::check_securable;
use crate::databricks::{already_exists, auth, caller_of, invalid, not_found, text};
use crate::{Call, Error, fields};

/// Carries out the `updates` of a request on the objects of a share.
pub(super) fn update_objects(call: &mut Call<'_>, share: &mut Value) -> Result<(), Error> {
    let updates = fields::take(share, "updates").unwrap_or_default();
    let mut objects = fields::items(share, "objects").to_vec();
    for update in updates.as_array().into_iter().flatten() {
        let mut object = update["data_object"].clone();
        let name = fields::text(&object, "name").to_lowercase();
        let place = objects.iter().position(|it| it["name"] == name);
        match (fields::text(update, "action"), place) {
            ("ADD", None) => {
                complete(call, &name, &mut object)?;
                objects.push(object);
            }
            ("UPDATE", Some(place)) => {
                complete(call, &name, &mut object)?;
                object["added_at"] = objects[place]["added_at"].take();
                objects[place] = object;
            }
            ("REMOVE", Some(place)) => drop(objects.remove(place)),
            ("ADD", Some(_)) => {
                return Err(already_exists(format!("'{name}' is already in the share.")));
            }
            ("UPDATE" | "REMOVE", None) => {
                return Err(not_found(format!("'{name}' is not in the share.")));
            }
            (action, _) => return Err(invalid(format!("Invalid action: {action}."))),
        }
    }
    share["objects"] = objects.into();
    Ok(())
}

/// Checks that a shared object is there, and adds what the service says of it.
fn complete(call: &mut Call<'_>, name: &str, object: &mut Value) -> Result<(), Error> {
    let noun = match fields::text(object, "data_object_type") {
        "" | "VIEW" | "MATERIALIZED_VIEW" | "STREAMING_TABLE" => "table".to_owned(),
        other => other.to_lowercase(),
    };
    check_securable(call, &noun, name)?;
    let without_catalog = name.split_once('.').map_or(name, |it| it.1);
    let defaults = json!({"shared_as": without_catalog, "history_data_sharing_status": "ENABLED"});
    fields::fill(object, &defaults, false, &mut Value::clone);
    let now = call.now.as_millisecond();
    let own =
        json!({"name": name, "status": "ACTIVE", "added_at": now, "added_by": caller_of(call)});
    fields::merge(object, &own);
    Ok(())
}

/// Gives a recipient outside Databricks the link at which it would fetch its credential.
pub(super) fn issue_token(call: &mut Call<'_>, recipient: &mut Value) {
    if recipient["authentication_type"] == "TOKEN" && recipient["tokens"].is_null() {
        let (host, id) = (auth::host_of(call.request), text(&recipient["id"]));
        let url = format!("https://{host}/delta_sharing/retrieve_config.html?{id}");
        recipient["tokens"] = json!([{"id": call.uuid(), "activation_url": url, "created_at": recipient["created_at"]}]);
    }
}
