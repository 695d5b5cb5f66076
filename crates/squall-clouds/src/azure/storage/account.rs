//! The storage account behind a data plane's host, which is a resource in Resource Manager.

use serde_json::Value;

use crate::azure::arm::id::ResourceId;
use crate::azure::arm::{authorization, names, stored};
use crate::fields::text;
use crate::{Call, Error, View};

pub const ACCOUNT: &str = "Microsoft.Storage/storageAccounts";

/// The account that a call is to, or `None` if Resource Manager has never had one of that name.
///
/// The `reference` view must show the account, and also a data role that the caller has been given on it.
pub fn managed(call: &mut Call<'_>) -> Result<Option<ResourceId>, Error> {
    let name: String = call.param("account")?;
    let Some(id) = names::last_holder(call, ACCOUNT, &name) else {
        return Ok(None);
    };
    stored::read(call, Some(View::Reference), &id).ok_or_else(not_found)?;
    if let Some(caller) = call.caller["oid"].as_str().map(str::to_owned) {
        let is_data_role = |role: &Value| {
            let name = text(role, "properties.roleName");
            name.starts_with("Storage ") && name.contains(" Data ")
        };
        let mut has_role = |view| {
            authorization::roles_on(call, view, &id, &caller)
                .iter()
                .any(is_data_role)
        };
        if has_role(None) && !has_role(Some(View::Reference)) {
            let message =
                "This request is not authorized to perform this operation using this permission.";
            return Err(Error::new(403, "AuthorizationPermissionMismatch", message));
        }
    }
    Ok(Some(id))
}

pub fn required(call: &mut Call<'_>) -> Result<ResourceId, Error> {
    managed(call)?.ok_or_else(not_found)
}

fn not_found() -> Error {
    Error::new(
        404,
        "ResourceNotFound",
        "The specified resource does not exist.",
    )
}
