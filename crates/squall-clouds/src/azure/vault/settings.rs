//! The issuers of a vault's certificates, and whom to tell about them.

use serde_json::json;

use super::access::Vault;
use super::operation;
use crate::fields::merge;
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply};

/// By `<vault>/contacts` or `<vault>/issuers/<name>`.
pub const SETTING: Kind = Kind::new("azure.vault.setting");

pub fn catalog() -> Catalog {
    let mut catalog = Catalog::default().objects([Object::new(SETTING).bookkeeping()]);
    for (noun, path) in [("Contacts", "contacts"), ("Issuer", "issuers/{issuer}")] {
        let row = |verb: &str, method: &str, handler: fn(&mut Call<'_>) -> Answer| {
            operation(
                &format!("{verb}Certificate{noun}"),
                &format!("{method} /certificates/{path}"),
                handler,
            )
        };
        catalog = catalog.operations([
            row("Set", "PUT", set),
            row("Get", "GET", get),
            row("Delete", "DELETE", delete),
        ]);
    }
    catalog
}

/// The vault, and the setting's path below `certificates`.
fn enter(call: &mut Call<'_>) -> Result<(Vault, String), Error> {
    let (permission, path) = match call.maybe::<String>("issuer")? {
        Some(name) => ("manageissuers", format!("issuers/{name}")),
        None => ("managecontacts", "contacts".to_owned()),
    };
    Ok((Vault::enter(call, "certificates", permission)?, path))
}

fn set(call: &mut Call<'_>) -> Answer {
    let (vault, path) = enter(call)?;
    let mut setting = call.body.clone();
    merge(
        &mut setting,
        &json!({"id": vault.url(&format!("certificates/{path}"))}),
    );
    call.put(SETTING, &vault.key(&path), &setting);
    Ok(Reply::ok(setting))
}

fn get(call: &mut Call<'_>) -> Answer {
    let (vault, path) = enter(call)?;
    let missing = || Error::new(404, "NotFound", format!("The vault has no {path}."));
    call.get(SETTING, &vault.key(&path))
        .map(Reply::ok)
        .ok_or_else(missing)
}

fn delete(call: &mut Call<'_>) -> Answer {
    let reply = get(call)?;
    let (vault, path) = enter(call)?;
    call.delete(SETTING, &vault.key(&path));
    Ok(reply)
}
