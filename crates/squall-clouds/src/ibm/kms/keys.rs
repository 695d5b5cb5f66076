//! Keys and their aliases. A key that is deleted can still be read, in the state 5. No key material is ever used.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{KMS, collection, instance, policies, prefix, prefix_of, rings};
use crate::ibm::instances::INSTANCE;
use crate::ibm::lists::Page;
use crate::ibm::{optional, required, timestamp};
use crate::{
    Answer, Call, Catalog, Claim, Error, Kind, Object, Problem, Reply, Resource, View, fields,
    non_empty,
};

/// Under `instance/id`.
pub(super) const KEY: Kind = Kind::new("ibm.kms.key");

/// Under `instance/alias`.
const ALIAS: Kind = Kind::new("ibm.kms.key_alias");

const DESTROYED: u8 = 5;
const MOST_ALIASES: usize = 5;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewKey {
    #[serde(deserialize_with = "non_empty")]
    name: String,
    description: Option<String>,
    /// It is a standard key, and not a root key.
    #[serde(default)]
    extractable: bool,
    expiration_date: Option<String>,
    payload: Option<String>,
    #[serde(default)]
    aliases: Vec<String>,
}

pub(super) fn catalog() -> Catalog {
    let key = |it: &Value| {
        let crn = fields::text(it, "id");
        vec![Claim::owns(
            KEY,
            prefix_of(crn) + crn.rsplit(':').next().unwrap_or_default(),
        )]
    };
    let alias = |it: &Value| {
        let (alias, crn) = fields::text(it, "id")
            .split_once(":alias:")
            .unwrap_or_default();
        vec![Claim::owns(ALIAS, prefix_of(crn) + alias)]
    };
    let changes = [
        KMS.op(
            "CreateKey",
            &["POST /keys", "POST /keys_with_policy_overrides"],
            create,
        ),
        KMS.op("DeleteKey", &["DELETE /keys/{id}"], delete),
        KMS.op(
            "CreateKeyAlias",
            &["POST /keys/{id}/aliases/{alias}"],
            create_alias,
        ),
        KMS.op(
            "DeleteKeyAlias",
            &["DELETE /keys/{id}/aliases/{alias}"],
            delete_alias,
        ),
        KMS.op(
            "ListRegistrations",
            &["GET /keys/{id}/registrations"],
            list_registrations,
        ),
    ];
    Catalog::default()
        .operations([
            KMS.op("GetKey", &["GET /keys/{id}"], get),
            KMS.op("ListKeys", &["GET /keys"], list),
        ])
        .operations(changes.map(|it| it.behind_stubs()))
        .objects([
            Object::new(KEY)
                .given(&["name", "instance", "id"].map(|it| (it, it)), give)
                .gone_when(is_destroyed),
            Object::new(ALIAS),
        ])
        .resources(
            [
                "ibm_kms_key",
                "ibm_kms_key_with_policy_overrides",
                "ibm_kp_key",
            ]
            .map(|name| Resource::new(name, KEY, key)),
        )
        .resources([Resource::new("ibm_kms_key_alias", ALIAS, alias)])
        .data_sources(["ibm_kms_key", "ibm_kms_keys", "ibm_kp_key"])
}

pub(super) fn is_destroyed(key: &Value) -> bool {
    key["state"] == DESTROYED
}

/// Stores a new key, and returns it with its key in the store.
fn add(
    call: &mut Call<'_>,
    instance: &Value,
    id: &str,
    ring: &str,
    request: &NewKey,
) -> (String, Value) {
    let (now, crn) = (timestamp(call), fields::text(instance, "crn"));
    let material = || BASE64_STANDARD.encode(&id.repeat(32).as_bytes()[..32]);
    let payload = request
        .extractable
        .then(|| request.payload.clone().unwrap_or_else(material));
    let mut key = json!({
        "id": id, "type": "application/vnd.ibm.kms.key+json", "name": request.name, "state": 1, "keyRingID": ring,
        "crn": format!("{}:key:{id}", crn.trim_end_matches(':')), "algorithmType": "AES",
        "extractable": request.extractable, "imported": request.payload.is_some(),
        "createdBy": call.caller["id"], "creationDate": now, "lastUpdateDate": now,
    });
    let optional = json!({"description": request.description, "expirationDate": request.expiration_date, "payload": payload});
    fields::merge(&mut key, &optional);
    let place = prefix_of(crn) + id;
    call.put(KEY, &place, &key);
    (place, key)
}

fn give(call: &mut Call<'_>) -> Answer {
    let (name, instance) = (required(call, "name")?, required(call, "instance")?);
    let Some((_, owner)) = call
        .scan(None, INSTANCE, "", |it| {
            it["name"] == instance || it["guid"] == instance
        })
        .pop()
    else {
        return Err(call.error(Problem::Malformed(format!(
            "no `ibm.resource.instance` before it is named {instance}"
        ))));
    };
    let id = optional(call, "id")?.unwrap_or_else(|| call.uuid());
    let request = NewKey {
        name,
        ..NewKey::default()
    };
    Ok(Reply::ok(
        add(call, &owner, &id, rings::DEFAULT, &request).1,
    ))
}

/// Names need not be unique, so a create that is sent twice makes two.
fn create(call: &mut Call<'_>) -> Answer {
    let Ok([request]) = <[NewKey; 1]>::try_from(call.param::<Vec<_>>("resources")?) else {
        return Err(call.error(Problem::Malformed("`resources` must hold one key".into())));
    };
    let (instance, ring, id) = (instance(call)?, rings::referenced(call)?, call.uuid());
    let (place, key) = add(call, &instance, &id, &ring, &request);
    policies::apply_to_new_key(call, &place, &key)?;
    for alias in &request.aliases {
        let (place, alias) = add_alias(call, &key, alias)?;
        call.put_implicit(ALIAS, &place, &alias);
    }
    let key = show(call, key);
    collection(201, "key", vec![key])
}

/// The key that the call names by id or by alias, with its key in the store.
pub(super) fn find(call: &mut Call<'_>, view: Option<View>) -> Result<(String, Value), Error> {
    let (prefix, name) = (prefix(call)?, required(call, "id")?);
    let alias = call.read(view, ALIAS, &format!("{prefix}{name}"));
    let place = prefix + &alias.map_or(name, |it| fields::plain(&it, "keyId"));
    let key = call.read(view, KEY, &place);
    Ok((
        place,
        key.ok_or_else(|| Error::new(404, "KEY_NOT_FOUND_ERR", "Key does not exist."))?,
    ))
}

/// As [`find`], for a change: the key as it really is, once the `reference` view shows it.
pub(super) fn find_active(call: &mut Call<'_>) -> Result<(String, Value), Error> {
    find(call, Some(View::Reference))?;
    let found = Some(find(call, None)?).filter(|(_, key)| !is_destroyed(key));
    found.ok_or_else(|| Error::new(410, "KEY_DELETED_ERR", "Key has already been deleted."))
}

fn aliases(call: &mut Call<'_>, view: Option<View>, key: &Value) -> Vec<(String, Value)> {
    call.scan(view, ALIAS, &prefix_of(fields::text(key, "crn")), |it| {
        it["keyId"] == key["id"]
    })
}

fn show(call: &mut Call<'_>, mut key: Value) -> Value {
    let aliases = aliases(call, Some(View::List), &key);
    if !aliases.is_empty() {
        key["aliases"] = aliases.iter().map(|(_, it)| it["alias"].clone()).collect();
    }
    key
}

fn get(call: &mut Call<'_>) -> Answer {
    let (_, key) = find(call, Some(View::Get))?;
    let key = show(call, key);
    collection(200, "key", vec![key])
}

fn list(call: &mut Call<'_>) -> Answer {
    let (prefix, ring) = (prefix(call)?, optional(call, "key_ring")?);
    let wanted =
        |key: &Value| !is_destroyed(key) && ring.as_ref().is_none_or(|it| key["keyRingID"] == *it);
    let mut keys = Vec::new();
    for (_, mut key) in call.scan(Some(View::List), KEY, &prefix, wanted) {
        fields::take(&mut key, "payload");
        keys.push(show(call, key));
    }
    collection(
        200,
        "key",
        Page::of(call, keys, ["offset", "limit"], 200)?.items,
    )
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (place, mut key) = find_active(call)?;
    policies::check_deletion(call, &place)?;
    let deletion = json!({"state": DESTROYED, "deleted": true, "deletionDate": timestamp(call), "payload": null});
    fields::merge(&mut key, &deletion);
    call.put(KEY, &place, &key);
    for (place, _) in aliases(call, None, &key) {
        call.delete(ALIAS, &place);
    }
    match call.request.header("prefer") {
        Some("return=representation") => collection(200, "key", vec![key]),
        _ => Ok(Reply::empty(204)),
    }
}

/// No service that is served here registers its use of a key.
fn list_registrations(call: &mut Call<'_>) -> Answer {
    find(call, Some(View::Reference))?;
    collection(200, "registration", Vec::new())
}

fn add_alias(call: &mut Call<'_>, key: &Value, name: &str) -> Result<(String, Value), Error> {
    let place = prefix_of(fields::text(key, "crn")) + name;
    if call.newest(ALIAS, &place).is_some() {
        return Err(Error::new(
            409,
            "KEY_ALIAS_NOT_UNIQUE_ERR",
            "One or more aliases are already associated with a key in the instance.",
        ));
    }
    if aliases(call, None, key).len() >= MOST_ALIASES {
        return Err(Error::new(
            409,
            "KEY_ALIAS_QUOTA_ERR",
            "The alias quota for this key has been reached.",
        ));
    }
    let alias = json!({"keyId": key["id"], "alias": name, "createdBy": call.caller["id"], "creationDate": timestamp(call)});
    call.put(ALIAS, &place, &alias);
    Ok((place, alias))
}

fn create_alias(call: &mut Call<'_>) -> Answer {
    let ((_, key), name) = (find_active(call)?, required(call, "alias")?);
    let (_, alias) = add_alias(call, &key, &name)?;
    collection(201, "alias", vec![alias])
}

fn delete_alias(call: &mut Call<'_>) -> Answer {
    let ((_, key), name) = (find(call, None)?, required(call, "alias")?);
    let found = aliases(call, None, &key)
        .into_iter()
        .find(|(_, it)| it["alias"] == name);
    let (place, _) = found
        .ok_or_else(|| Error::new(404, "KEY_ALIAS_NOT_FOUND_ERR", "The key has no such alias."))?;
    call.delete(ALIAS, &place);
    Ok(Reply::empty(204))
}
