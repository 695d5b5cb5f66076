//! Unity Catalog. The key of an object in it starts with the id of its metastore.

mod bindings;
mod grants;
pub(super) mod metastores;
mod securables;
mod sharing;
mod storage;

use std::sync::Arc;

pub(super) use self::securables::Securables;
pub(super) use self::storage::{STORAGE_CREDENTIAL, storage_credential};
use super::types::{self, TYPES};
use super::{is_usable, required, text};
use crate::table::Type;
use crate::{Answer, Call, Catalog, Error, Operation, View, fields};

pub(super) fn catalog() -> Catalog {
    grants::catalog()
        .and(bindings::catalog())
        .and(storage::catalog())
}

/// Works out which metastore a call is about: the one in its path, or else that of the workspace.
pub(super) fn enter_metastore(call: &mut Call<'_>) -> Result<(), Error> {
    let may_name_it = call.request.method.is_empty() || call.request.path.contains("/metastores/");
    let is_named = may_name_it && call.params["metastore_id"].is_string();
    let id = match is_named {
        true => required(call, "metastore_id")?,
        false => text(&metastores::current(call, Some(View::Reference))?["metastore_id"]),
    };
    if is_named && !is_usable(call, metastores::METASTORE, &id) {
        return Err(metastores::no_such(&id));
    }
    fields::set(&mut call.caller, "metastore", id.into());
    Ok(())
}

/// The metastore that [`enter_metastore`] found.
pub(super) fn metastore_of(call: &Call<'_>) -> String {
    text(&call.caller["metastore"])
}

/// The key of something in the call's metastore. Names are never told apart by case.
pub(super) fn key(call: &Call<'_>, name: &str) -> String {
    format!("{}/{}", metastore_of(call), name.to_lowercase())
}

/// Makes an operation find its metastore first. The account API wraps a credential, which is unwrapped here.
pub(super) fn run_in_metastore(operation: &mut Operation) {
    let handler = Arc::clone(&operation.handler);
    operation.handler = Arc::new(move |call| {
        enter_metastore(call)?;
        if let Some(credential) = fields::take(&mut call.body, "credential_info") {
            call.body = credential;
        }
        handler(call)
    });
}

fn op(name: &str, route: &str, handler: fn(&mut Call<'_>) -> Answer) -> Operation {
    let route = route.replacen(' ', " /api/2.1/unity-catalog", 1);
    let mut operation = super::op(&format!("catalog.{name}"), &[&route], handler);
    run_in_metastore(&mut operation);
    operation
}

pub(super) fn give(call: &mut Call<'_>, of: &Type) -> Answer {
    enter_metastore(call)?;
    call.default_param("skip_validation", true);
    types::give(call, of, call.params.clone())
}

/// Checks, through the `reference` view, a securable that a call names. Its type is a noun such as `catalog`.
pub(super) fn check_securable(call: &mut Call<'_>, noun: &str, name: &str) -> Result<(), Error> {
    if noun == "metastore" {
        let is_current = name.eq_ignore_ascii_case(&metastore_of(call));
        return is_current
            .then_some(())
            .ok_or_else(|| metastores::no_such(name));
    }
    let kind = format!("databricks.catalog.{noun}");
    let Some(of) = TYPES.find(&kind) else {
        return Err(call.unserved(format!("it has no securables of the type `{noun}`")));
    };
    let found = match kind.as_str() {
        STORAGE_CREDENTIAL => storage_credential(call, name),
        _ => of.referent(call, &kind, name),
    };
    found.map(drop).ok_or_else(|| of.missing(&kind, name))
}
