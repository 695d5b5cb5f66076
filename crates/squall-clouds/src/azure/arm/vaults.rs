//! What is particular to a key vault in Resource Manager: its access policies, and soft delete.

use serde_json::{Value, json};

use super::id::ResourceId;
use super::{checks, operations, resources, stored};
use crate::azure::vault;
use crate::fields::{self, items, text};
use crate::{Answer, Call, Error, Reply};

pub const VAULT: &str = "Microsoft.KeyVault/vaults";
pub const ACCESS_POLICIES: &str = "Microsoft.KeyVault/vaults/accessPolicies";
pub const DELETED_VAULT: &str = "Microsoft.KeyVault/locations/deletedVaults";

fn deleted_id(id: &ResourceId, vault: &Value) -> Option<ResourceId> {
    let subscription = id.name_of("subscriptions");
    let location = text(vault, "location");
    let name = id.name();
    ResourceId::parse(&format!(
        "/subscriptions/{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedVaults/{name}"
    ))
}

/// A deleted vault keeps its name until it is purged, and comes back with `createMode` set to `recover`.
pub fn prepare(call: &mut Call<'_>, id: &ResourceId, vault: &mut Value) -> Result<(), Error> {
    if !id.is(VAULT) {
        return Ok(());
    }
    let recovers =
        fields::take(vault, "properties.createMode").is_some_and(|mode| mode == "recover");
    let deleted_id = deleted_id(id, vault);
    let Some((deleted, deleted_id)) =
        deleted_id.and_then(|id| Some((stored::read(call, None, &id)?, id)))
    else {
        return Ok(());
    };
    if !recovers {
        let message = "A vault with the same name already exists in deleted state. You need to either recover or \
                       purge existing key vault.";
        return Err(Error::new(409, "ConflictError", message));
    }
    vault["properties"] = deleted["vaultProperties"].clone();
    call.delete_all(
        crate::Kind::<Value>::new(&deleted_id.kind()),
        &deleted_id.key(),
        |it| *it == deleted,
    );
    vault::recover_items(call, id.name());
    Ok(())
}

/// Keeps a record of a vault that is being deleted.
pub fn soft_delete(call: &mut Call<'_>, vault: &Value) {
    let id = ResourceId::parse(text(vault, "id")).filter(|id| id.is(VAULT));
    let Some(deleted_id) = id.and_then(|id| deleted_id(&id, vault)) else {
        return;
    };
    let retention_days = vault["properties"]["softDeleteRetentionInDays"]
        .as_i64()
        .unwrap_or(90)
        .clamp(7, 90);
    let purged = call.now + jiff::SignedDuration::from_hours(24 * retention_days);
    let mut deleted = json!({
        "id": deleted_id.to_string(), "name": deleted_id.name(), "type": "Microsoft.KeyVault/deletedVaults",
        "vaultProperties": vault["properties"],
        "properties": {
            "vaultId": vault["id"], "location": vault["location"], "tags": vault["tags"],
            "purgeProtectionEnabled": vault["properties"]["enablePurgeProtection"],
            "deletionDate": format!("{:.0}", call.now), "scheduledPurgeDate": format!("{purged:.0}"),
        },
    });
    stored::write(call, &deleted_id, &mut deleted, true);
    vault::set_items_aside(call, deleted_id.name());
}

pub fn purge(call: &mut Call<'_>, id: &ResourceId) -> Answer {
    let deleted = resources::load(call, id)?;
    if deleted["properties"]["purgeProtectionEnabled"] == true {
        return Err(Error::new(
            405,
            "MethodNotAllowed",
            "Operation 'DeletedVaultPurge' is not allowed.",
        ));
    }
    stored::remove(call, id);
    vault::purge_items(call, id.name());
    Ok(operations::start(call, id, None, Reply::empty(202)))
}

/// `PUT accessPolicies/add`, `replace` and `remove` change the permissions of the principals that they list.
pub fn change_access_policies(call: &mut Call<'_>, id: &ResourceId, body: Value) -> Answer {
    let vault_id = id.root();
    let mut vault = resources::load(call, &vault_id)?;
    checks::not_locked(call, id, "write")?;
    let mut policies = items(&vault, "properties.accessPolicies").to_vec();
    let principal = |policy: &Value| {
        ["objectId", "applicationId"].map(|field| text(policy, field).to_lowercase())
    };
    for change in items(&body, "properties.accessPolicies")
        .iter()
        .filter(|it| it.is_object())
    {
        let old = policies
            .extract_if(.., |policy| principal(policy) == principal(change))
            .next();
        let old = old.unwrap_or_default();
        let mut permissions = json!({});
        for sort in ["keys", "secrets", "certificates", "storage"] {
            let had = items(&old["permissions"], sort).iter();
            let listed = items(&change["permissions"], sort);
            let is_listed = |it: &&Value| {
                listed
                    .iter()
                    .any(|one| one.to_string().eq_ignore_ascii_case(&it.to_string()))
            };
            let others = had.filter(|it| !is_listed(it));
            permissions[sort] = match id.name().to_lowercase().as_str() {
                "add" => others.chain(listed).cloned().collect(),
                "remove" => others.cloned().collect(),
                _ => listed.into(),
            };
        }
        let is_emptied =
            id.name().eq_ignore_ascii_case("remove") && squall_sim::leaves(&permissions).is_empty();
        if !is_emptied {
            let mut policy = change.clone();
            policy["permissions"] = permissions;
            policies.push(policy);
        }
    }
    vault["properties"]["accessPolicies"] = policies.into();
    stored::write(call, &vault_id, &mut vault, false);
    Ok(Reply::ok(
        json!({"id": id.to_string(), "type": ACCESS_POLICIES, "properties": body["properties"]}),
    ))
}
