//! The policies of keys and of instances. A policy can be changed, and never deleted.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::keys::{find, find_active};
use super::{KMS, collection, prefix, prefix_of};
use crate::ibm::{optional, timestamp};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Problem, Reply, Resource, View, fields};

/// Under `instance/key/type`.
const KEY_POLICY: Kind = Kind::new("ibm.kms.key_policy");

/// Under `instance/type`.
const INSTANCE_POLICY: Kind = Kind::new("ibm.kms.instance_policy");

const ROTATION: &str = "rotation";
const DUAL_AUTHORIZATION: &str = "dualAuthDelete";
const CREATION: &str = "keyCreateImportAccess";

#[derive(Deserialize)]
struct InstancePolicy {
    policy_type: String,
    policy_data: Map<String, Value>,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            KMS.op(
                "ListKeyPolicies",
                &["GET /keys/{id}/policies"],
                list_for_key,
            ),
            KMS.op("SetKeyPolicies", &["PUT /keys/{id}/policies"], set_for_key)
                .behind_stubs(),
            KMS.op(
                "ListInstancePolicies",
                &["GET /instance/policies"],
                list_for_instance,
            )
            .behind_stubs(),
            KMS.op(
                "SetInstancePolicies",
                &["PUT /instance/policies"],
                set_for_instance,
            )
            .behind_stubs(),
        ])
        .objects([Object::new(KEY_POLICY), Object::new(INSTANCE_POLICY)])
        .resources([
            Resource::new("ibm_kms_key_policies", KEY_POLICY, |_| Vec::new()),
            Resource::new("ibm_kms_instance_policies", INSTANCE_POLICY, |_| Vec::new()),
        ])
        .data_sources(["ibm_kms_key_policies", "ibm_kms_instance_policies"])
}

/// The start of the keys of the policies that the call asks for: all under `prefix`, or those of one type.
fn asked(call: &Call<'_>, prefix: &str) -> Result<String, Error> {
    Ok(format!(
        "{prefix}{}",
        optional(call, "policy")?.unwrap_or_default()
    ))
}

fn check_interval(call: &Call<'_>, months: &Value) -> Result<(), Error> {
    match months.as_u64() {
        Some(1..=12) => Ok(()),
        _ => Err(call.error(Problem::Malformed(
            "`interval_month` must be from 1 to 12".into(),
        ))),
    }
}

/// Sets one policy of the key at `place`. A field that `terms` lacks keeps its value.
fn set(
    call: &mut Call<'_>,
    place: &str,
    key: &Value,
    kind: &str,
    terms: &Value,
) -> Result<Value, Error> {
    let (place, now) = (format!("{place}/{kind}"), timestamp(call));
    let mut policy = call.newest(KEY_POLICY, &place).unwrap_or_else(|| {
        let instance = fields::text(key, "crn").split(":key:").next().unwrap_or_default();
        let crn = format!("{instance}:policy:{}", call.uuid());
        json!({"crn": crn, "createdBy": call.caller["id"], "creationDate": now, kind: {"enabled": true}})
    });
    fields::merge(
        &mut policy,
        &json!({kind: terms, "updatedBy": call.caller["id"], "lastUpdateDate": now}),
    );
    if kind == ROTATION && key["extractable"] == true {
        return Err(Error::new(
            400,
            "KEY_ROOT_REQ_ERR",
            "Only a root key can have a rotation policy.",
        ));
    }
    if kind == ROTATION {
        check_interval(call, &policy[kind]["interval_month"])?;
    }
    call.put_implicit(KEY_POLICY, &place, &policy);
    Ok(policy)
}

/// Checks a new key against its instance's policies, and gives it those that it overrides or inherits.
pub(super) fn apply_to_new_key(call: &mut Call<'_>, place: &str, key: &Value) -> Result<(), Error> {
    let prefix = prefix_of(fields::text(key, "crn"));
    let enabled = |call: &mut Call<'_>, kind: &str| {
        let policy = call.reference(INSTANCE_POLICY, &format!("{prefix}{kind}"))?;
        Some(policy["policy_data"].clone()).filter(|it| it["enabled"] == true)
    };
    let (is_root, is_imported) = (key["extractable"] == false, key["imported"] == true);
    let action = format!(
        "{}_{}_key",
        if is_imported { "import" } else { "create" },
        if is_root { "root" } else { "standard" }
    );
    if enabled(call, CREATION).is_some_and(|it| it["attributes"][&action] == false) {
        return Err(Error::new(
            409,
            "KEY_CREATE_IMPORT_ACCESS_ERR",
            format!("The instance's policy forbids {action}."),
        ));
    }
    for kind in [ROTATION, DUAL_AUTHORIZATION] {
        let inherited =
            enabled(call, kind).filter(|_| kind != ROTATION || (is_root && !is_imported));
        let own = Some(call.body["resources"][0][kind].clone()).filter(Value::is_object);
        let inherited = inherited.map(
            |it| json!({"enabled": true, "interval_month": it["attributes"]["interval_month"]}),
        );
        if let Some(terms) = own.or(inherited) {
            set(call, place, key, kind, &terms)?;
        }
    }
    Ok(())
}

/// No second user is there to authorize a deletion.
pub(super) fn check_deletion(call: &mut Call<'_>, place: &str) -> Result<(), Error> {
    let policy = call.newest(KEY_POLICY, &format!("{place}/{DUAL_AUTHORIZATION}"));
    match policy.is_some_and(|it| it[DUAL_AUTHORIZATION]["enabled"] == true) {
        true => Err(Error::new(
            409,
            "AUTHORIZATIONS_NOT_MET",
            "Number of authorizations required to delete is not met.",
        )),
        false => Ok(()),
    }
}

fn list_for_key(call: &mut Call<'_>) -> Answer {
    let (place, _) = find(call, Some(View::Get))?;
    let prefix = asked(call, &(place + "/"))?;
    collection(200, "policy", call.list(KEY_POLICY, &prefix))
}

fn set_for_key(call: &mut Call<'_>) -> Answer {
    let (place, key) = find_active(call)?;
    let mut policies = Vec::new();
    for sent in call.maybe::<Vec<Value>>("resources")?.unwrap_or_default() {
        for kind in [ROTATION, DUAL_AUTHORIZATION]
            .into_iter()
            .filter(|it| sent[it].is_object())
        {
            policies.push(set(call, &place, &key, kind, &sent[kind])?);
        }
    }
    collection(200, "policy", policies)
}

fn list_for_instance(call: &mut Call<'_>) -> Answer {
    let prefix = prefix(call)?;
    let prefix = asked(call, &prefix)?;
    collection(200, "policy", call.list(INSTANCE_POLICY, &prefix))
}

fn set_for_instance(call: &mut Call<'_>) -> Answer {
    let (prefix, now) = (prefix(call)?, timestamp(call));
    for InstancePolicy {
        policy_type,
        policy_data,
    } in call.param::<Vec<_>>("resources")?
    {
        let place = format!("{prefix}{policy_type}");
        let first = json!({"policy_type": policy_type, "policy_data": {"attributes": {}}, "createdBy": call.caller["id"], "creationDate": now});
        let mut policy = call.newest(INSTANCE_POLICY, &place).unwrap_or(first);
        fields::merge(
            &mut policy,
            &json!({"policy_data": policy_data, "updatedBy": call.caller["id"], "lastUpdated": now}),
        );
        if policy_type == ROTATION && policy["policy_data"]["enabled"] == true {
            check_interval(call, &policy["policy_data"]["attributes"]["interval_month"])?;
        }
        call.put_implicit(INSTANCE_POLICY, &place, &policy);
    }
    Ok(Reply::empty(204))
}
