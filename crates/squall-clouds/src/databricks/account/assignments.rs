//! Which of the account's principals are assigned to each workspace.

use serde_json::{Value, json};

use crate::databricks::unity::metastores;
use crate::databricks::{
    ACCOUNT, claim, done, invalid, is_account_call, is_usable, not_found, one_of, op, scim, text,
    workspace_of,
};
use crate::{
    Answer, Call, Catalog, Claim, Error, Kind, Object, Operation, Problem, Reply, Resource, View,
};

const ASSIGNMENT: Kind = Kind::new("databricks.account.permission_assignment");

pub(in crate::databricks) const NOT_SUPPORTED: &str =
    "Permission assignments not supported for current workspace.";

pub(super) fn catalog() -> Catalog {
    // Providers before 1.34.0 use the path with `preview`.
    let row =
        |name: &str, method: &str, rest: &str, handler: fn(&mut Call<'_>) -> Answer| -> Operation {
            let path = format!(
                "accounts/{{account_id}}/workspaces/{{workspace_id}}/permissionassignments{rest}"
            );
            op(
                name,
                &[
                    &format!("{method} /api/2.0/{path}"),
                    &format!("{method} /api/2.0/preview/{path}"),
                    &format!("{method} /api/2.0/preview/permissionassignments{rest}"),
                ],
                handler,
            )
        };
    Catalog::default()
        .operations([
            row(
                "account.PutPermissionAssignment",
                "PUT",
                "/principals/{principal_id}",
                put,
            ),
            op(
                "account.CreatePermissionAssignments",
                &["POST /api/2.0/preview/permissionassignments"],
                create,
            ),
            row("account.ListPermissionAssignments", "GET", "", list),
            row(
                "account.DeletePermissionAssignment",
                "DELETE",
                "/principals/{principal_id}",
                delete,
            ),
        ])
        .objects([Object::new(ASSIGNMENT).symptom(
            "databricks.account.ListPermissionAssignments",
            "read mws permission assignment: * not found",
        )])
        .resources([
            Resource::new("databricks_mws_permission_assignment", ASSIGNMENT, |it| {
                vec![Claim::owns(ASSIGNMENT, text(&it["id"]).replace('|', "/"))]
            }),
            Resource::new("databricks_permission_assignment", ASSIGNMENT, |it| {
                vec![claim(ASSIGNMENT, text(&it["id"]))]
            }),
        ])
}

/// The workspace in the account's path, or else the one that is called.
fn target(call: &Call<'_>) -> Result<String, Error> {
    match is_account_call(call) || call.request.method.is_empty() {
        true => Ok(call.param::<u64>("workspace_id")?.to_string()),
        false => Ok(workspace_of(call)),
    }
}

fn put(call: &mut Call<'_>) -> Answer {
    let (id, permissions) = (call.param("principal_id")?, call.param("permissions")?);
    assign(call, id, permissions).map(Reply::ok)
}

/// A workspace can be asked for the account's principals by name.
fn create(call: &mut Call<'_>) -> Answer {
    let mut assignments = Vec::new();
    for asked in call.param::<Vec<Value>>("permission_assignments")? {
        let named = scim::SORTS
            .into_iter()
            .find_map(|sort| Some((sort, asked[sort.field].as_str()?)));
        let (sort, name) = named.ok_or_else(|| invalid("An assignment must name a principal."))?;
        let found = sort.named(call, Some(View::Reference), ACCOUNT, name);
        let id = found.and_then(|it| text(&it["id"]).parse().ok());
        let id = id
            .ok_or_else(|| not_found(format!("Principal {name} does not exist in the account.")))?;
        let permissions = crate::fields::items(&asked, "permissions").iter().map(text);
        assignments.push(assign(call, id, permissions.collect())?);
    }
    Ok(Reply::ok(json!({"permission_assignments": assignments})))
}

/// A workspace only takes the account's principals once it knows that it has a metastore.
fn assign(call: &mut Call<'_>, id: u64, permissions: Vec<String>) -> Result<Value, Error> {
    let workspace = target(call)?;
    for permission in &permissions {
        one_of("permission", permission.clone(), &["USER", "ADMIN"])?;
    }
    if permissions.is_empty() {
        return Err(call.error(Problem::Missing("permissions".to_owned())));
    }
    let has_metastore = match is_account_call(call) || call.request.method.is_empty() {
        true => call.reference(metastores::ASSIGNMENT, &workspace).is_some(),
        false => metastores::current(call, Some(View::Reference)).is_ok(),
    };
    if !has_metastore {
        return Err(Error::new(400, "BAD_REQUEST", NOT_SUPPORTED));
    }
    let (own, mut principal) = (format!("{ACCOUNT}/{id}"), json!({"principal_id": id}));
    for sort in scim::SORTS {
        if !is_usable(call, sort.kind, &own) {
            return Err(not_found(format!(
                "Principal {id} does not exist in the account."
            )));
        }
        if let Some(found) = call.newest(sort.kind, &own) {
            principal["display_name"] = found["displayName"].clone();
            principal[sort.field] = found[sort.name].clone();
            call.put_implicit(sort.kind, &format!("{workspace}/{id}"), &found);
        }
    }
    let assignment = json!({"principal": principal, "permissions": permissions});
    call.put(ASSIGNMENT, &format!("{workspace}/{id}"), &assignment);
    Ok(assignment)
}

fn list(call: &mut Call<'_>) -> Answer {
    let assignments = call.list(ASSIGNMENT, &format!("{}/", target(call)?));
    Ok(Reply::ok(json!({"permission_assignments": assignments})))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (workspace, id) = (target(call)?, call.param::<u64>("principal_id")?);
    let key = format!("{workspace}/{id}");
    call.newest(ASSIGNMENT, &key)
        .ok_or_else(|| not_found(format!("Principal {id} not in workspace {workspace}")))?;
    unassign(call, &key);
    done()
}

fn unassign(call: &mut Call<'_>, key: &str) {
    call.delete(ASSIGNMENT, key);
    for sort in scim::SORTS {
        if let Some(principal) = call.newest(sort.kind, key) {
            sort.remove(call, key.split('/').next().unwrap_or_default(), &principal);
        }
    }
}

/// Takes a principal that the account has lost out of every workspace.
pub(in crate::databricks) fn unassign_everywhere(call: &mut Call<'_>, id: &str) {
    for (key, _) in call.scan(None, ASSIGNMENT, "", |it: &Value| {
        text(&it["principal"]["principal_id"]) == id
    }) {
        unassign(call, &key);
    }
}
