//! Key rings. Every instance has one that is called `default`.

use serde_json::{Value, json};

use super::keys::{KEY, is_destroyed};
use super::{KMS, collection, prefix, prefix_of};
use crate::ibm::lists::Page;
use crate::ibm::{behind_stubs, optional, required, timestamp};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Problem, Reply, Resource, fields};

/// Under `instance/id`.
pub(super) const RING: Kind = Kind::new("ibm.kms.key_ring");

pub(super) const DEFAULT: &str = "default";

pub(super) fn catalog() -> Catalog {
    let claims = |it: &Value| {
        let (ring, crn) = fields::text(it, "id")
            .split_once(":keyRing:")
            .unwrap_or_default();
        vec![Claim::owns(RING, prefix_of(crn) + ring)]
    };
    let catalog = Catalog::default()
        .operations([
            KMS.op("CreateKeyRing", &["POST /key_rings/{id}"], create),
            KMS.op("ListKeyRings", &["GET /key_rings"], list),
            KMS.op("DeleteKeyRing", &["DELETE /key_rings/{id}"], delete),
        ])
        .objects([Object::new(RING)
            .given(&["id", "instance"].map(|it| (it, it)), create)
            .symptom("ibm.kms.CreateKey.reference", "KEY_RING_NOT_FOUND_ERR")])
        .resources([Resource::new("ibm_kms_key_rings", RING, claims)])
        .data_sources(["ibm_kms_key_rings"]);
    behind_stubs(catalog)
}

fn missing() -> Error {
    Error::new(
        404,
        "KEY_RING_NOT_FOUND_ERR",
        "The key ring does not exist.",
    )
}

/// The ring that a new key is to be in.
pub(super) fn referenced(call: &mut Call<'_>) -> Result<String, Error> {
    let Some(id) = optional(call, "key_ring")?.filter(|it| it != DEFAULT) else {
        return Ok(DEFAULT.into());
    };
    let place = prefix(call)? + &id;
    call.reference(RING, &place).map(|_| id).ok_or_else(missing)
}

fn create(call: &mut Call<'_>) -> Answer {
    let id = required(call, "id")?;
    let place = prefix(call)? + &id;
    if id == DEFAULT || call.newest(RING, &place).is_some() {
        return Err(Error::new(
            409,
            "KEY_RING_ALREADY_EXISTS_ERR",
            "A key ring with this id already exists.",
        ));
    }
    let ring = json!({"id": id, "creationDate": timestamp(call), "createdBy": call.caller["id"]});
    call.put(RING, &place, &ring);
    Ok(Reply::empty(201))
}

fn list(call: &mut Call<'_>) -> Answer {
    let prefix = prefix(call)?;
    let mut rings = call.list(RING, &prefix);
    rings.insert(0, json!({"id": DEFAULT}));
    collection(
        200,
        "key_ring",
        Page::of(call, rings, ["offset", "limit"], 100)?.items,
    )
}

/// With `force`, its destroyed keys move to the default ring.
fn delete(call: &mut Call<'_>) -> Answer {
    let (id, prefix) = (required(call, "id")?, prefix(call)?);
    if id == DEFAULT {
        return Err(call.error(Problem::Malformed(
            "the default key ring cannot be deleted".into(),
        )));
    }
    let place = format!("{prefix}{id}");
    call.newest(RING, &place).ok_or_else(missing)?;
    call.delete(RING, &place);
    let is_forced = call.maybe("force")? == Some(true);
    for (place, mut key) in call.scan(None, KEY, &prefix, |it| it["keyRingID"] == id) {
        if !is_forced || !is_destroyed(&key) {
            return Err(Error::new(
                409,
                "KEY_RING_NOT_EMPTY_ERR",
                "The key ring contains at least one key.",
            ));
        }
        key["keyRingID"] = DEFAULT.into();
        call.put(KEY, &place, &key);
    }
    Ok(Reply::empty(204))
}
