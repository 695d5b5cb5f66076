//! Secret scopes, their secrets and their access control lists.

use serde_json::{Value, json};

use super::{
    already_exists, caller_of, claim, done, invalid, key, not_found, one_of, op, pick, required,
    scim, text,
};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, Resource, View};

const SCOPE: Kind = Kind::new("databricks.secrets.scope");
const SECRET: Kind = Kind::new("databricks.secrets.secret");
const ACL: Kind = Kind::new("databricks.secrets.acl");

pub(super) fn catalog() -> Catalog {
    fn within(attributes: &Value, name: &str) -> String {
        format!(
            "{}/{}",
            escape(&text(&attributes["scope"])),
            text(&attributes[name])
        )
    }
    Catalog::default()
        .operations([
            op(
                "secrets.CreateScope",
                &["POST /api/2.0/secrets/scopes/create"],
                create_scope,
            ),
            op(
                "secrets.ListScopes",
                &["GET /api/2.0/secrets/scopes/list"],
                list_scopes,
            ),
            op(
                "secrets.DeleteScope",
                &["POST /api/2.0/secrets/scopes/delete"],
                delete_scope,
            ),
            op(
                "secrets.PutSecret",
                &["POST /api/2.0/secrets/put"],
                put_secret,
            ),
            op(
                "secrets.ListSecrets",
                &["GET /api/2.0/secrets/list"],
                list_secrets,
            ),
            op(
                "secrets.DeleteSecret",
                &["POST /api/2.0/secrets/delete"],
                delete_secret,
            ),
            op(
                "secrets.PutAcl",
                &["POST /api/2.0/secrets/acls/put"],
                put_acl,
            ),
            op(
                "secrets.GetAcl",
                &["GET /api/2.0/secrets/acls/get"],
                get_acl,
            ),
            op(
                "secrets.ListAcls",
                &["GET /api/2.0/secrets/acls/list"],
                list_acls,
            ),
            op(
                "secrets.DeleteAcl",
                &["POST /api/2.0/secrets/acls/delete"],
                delete_acl,
            ),
        ])
        .objects([
            Object::new(SCOPE)
                .given(
                    &[("name", "scope"), ("workspace_id", "workspace_id")],
                    create_scope,
                )
                .symptom(
                    "databricks.secrets.ListScopes",
                    "no Secret Scope found with scope name",
                )
                .symptom("databricks.secrets.*.reference", "Scope * does not exist!"),
            Object::new(SECRET).symptom(
                "databricks.secrets.ListSecrets",
                "no secret Scope found with secret metadata",
            ),
            Object::new(ACL),
        ])
        .resources([
            Resource::new("databricks_secret_scope", SCOPE, |it| {
                vec![claim(SCOPE, escape(&text(&it["id"])))]
            }),
            Resource::new("databricks_secret", SECRET, |it| {
                vec![claim(SECRET, within(it, "key"))]
            }),
            Resource::new("databricks_secret_acl", ACL, |it| {
                vec![claim(ACL, within(it, "principal"))]
            }),
        ])
}

/// Drops what a principal that is being deleted was allowed.
pub(super) fn forget_principal(call: &mut Call<'_>, workspace: &str, name: &str) {
    call.delete_all(ACL, &format!("{workspace}/"), |acl| {
        acl["principal"] == name
    });
}

/// A scope's name as part of a key, so that the scope `a` does not seem to hold what is in `a/b`.
fn escape(scope: &str) -> String {
    scope.replace('/', "%2F")
}

/// A name of letters, digits and `marks`.
fn name_of(call: &Call<'_>, field: &str, marks: &str) -> Result<String, Error> {
    let name = required(call, field)?;
    match name.len() <= 128
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
    {
        true => Ok(name),
        false => Err(invalid(format!(
            "The {field} must be at most 128 letters, digits and characters of {marks}"
        ))),
    }
}

/// The id of the scope that a call names.
fn scope(call: &mut Call<'_>, view: Option<View>) -> Result<String, Error> {
    let name = required(call, "scope")?;
    let id = key(call, &escape(&name));
    call.read(view, SCOPE, &id)
        .map(|_| id)
        .ok_or_else(|| not_found(format!("Scope {name} does not exist!")))
}

/// The API's reference allows neither `@` nor `/` in a name. The provider does, and its change log says that `/` works.
fn create_scope(call: &mut Call<'_>) -> Answer {
    let name = name_of(call, "scope", "-_@./")?;
    let id = key(call, &escape(&name));
    if call.newest(SCOPE, &id).is_some() {
        return Err(already_exists(format!("Scope {name} already exists!")));
    }
    let backend = call
        .maybe("scope_backend_type")?
        .unwrap_or("DATABRICKS".to_owned());
    let backend = one_of(
        "scope_backend_type",
        backend,
        &["DATABRICKS", "AZURE_KEYVAULT"],
    )?;
    let scope = json!({"name": name, "backend_type": backend, "keyvault_metadata": call.params["backend_azure_keyvault"]});
    call.put(
        SCOPE,
        &id,
        &pick(&scope, &["name", "backend_type", "keyvault_metadata"]).into(),
    );
    let manager = call
        .maybe::<String>("initial_manage_principal")?
        .filter(|name| !name.is_empty());
    let manager = manager.unwrap_or_else(|| caller_of(call));
    call.put_implicit(
        ACL,
        &format!("{id}/{manager}"),
        &json!({"principal": manager, "permission": "MANAGE"}),
    );
    done()
}

fn list_scopes(call: &mut Call<'_>) -> Answer {
    Ok(Reply::ok(
        json!({"scopes": call.list(SCOPE, &key(call, ""))}),
    ))
}

fn delete_scope(call: &mut Call<'_>) -> Answer {
    let id = scope(call, None)?;
    call.delete(SCOPE, &id);
    [SECRET, ACL]
        .into_iter()
        .for_each(|kind| call.delete_all(kind, &format!("{id}/"), |_| true));
    done()
}

/// The value is not kept: the API never gives it back to a provider.
fn put_secret(call: &mut Call<'_>) -> Answer {
    let (scope, name) = (
        scope(call, Some(View::Reference))?,
        name_of(call, "key", "-_@.")?,
    );
    call.maybe::<String>("bytes_value")?
        .map_or_else(|| call.param::<String>("string_value"), Ok)?;
    let secret = json!({"key": name, "last_updated_timestamp": call.now.as_millisecond()});
    call.put(SECRET, &format!("{scope}/{name}"), &secret);
    done()
}

fn list_secrets(call: &mut Call<'_>) -> Answer {
    let scope = scope(call, Some(View::Reference))?;
    Ok(Reply::ok(
        json!({"secrets": call.list(SECRET, &format!("{scope}/"))}),
    ))
}

fn delete_secret(call: &mut Call<'_>) -> Answer {
    let (scope, name) = (scope(call, None)?, required(call, "key")?);
    let id = format!("{scope}/{name}");
    call.newest(SECRET, &id)
        .ok_or_else(|| not_found(format!("Secret {name} does not exist!")))?;
    call.delete(SECRET, &id);
    done()
}

/// The service keeps a cache of principals. For one that the cache lacks, the call succeeds and does nothing.
fn put_acl(call: &mut Call<'_>) -> Answer {
    let (scope, principal) = (
        scope(call, Some(View::Reference))?,
        required(call, "principal")?,
    );
    let permission = one_of(
        "permission",
        required(call, "permission")?,
        &["READ", "WRITE", "MANAGE"],
    )?;
    if !scim::knows(call, None, &principal, None) {
        return Err(not_found(format!(
            "User or Group {principal} does not exist."
        )));
    }
    if scim::knows(call, Some(View::Reference), &principal, None) {
        call.put(
            ACL,
            &format!("{scope}/{principal}"),
            &json!({"principal": principal, "permission": permission}),
        );
    }
    done()
}

fn load_acl(call: &mut Call<'_>, view: Option<View>) -> Result<(String, Value), Error> {
    let (scope, principal) = (
        scope(call, view.and(Some(View::Reference)))?,
        required(call, "principal")?,
    );
    let (id, name) = (format!("{scope}/{principal}"), required(call, "scope")?);
    let missing = || {
        not_found(format!(
            "Failed to get secret acl for principal {principal} for scope {name}."
        ))
    };
    call.read(view, ACL, &id)
        .map(|acl| (id, acl))
        .ok_or_else(missing)
}

fn get_acl(call: &mut Call<'_>) -> Answer {
    Ok(Reply::ok(load_acl(call, Some(View::Get))?.1))
}

fn list_acls(call: &mut Call<'_>) -> Answer {
    let scope = scope(call, Some(View::Reference))?;
    Ok(Reply::ok(
        json!({"items": call.list(ACL, &format!("{scope}/"))}),
    ))
}

fn delete_acl(call: &mut Call<'_>) -> Answer {
    let (id, _) = load_acl(call, None)?;
    call.delete(ACL, &id);
    done()
}
