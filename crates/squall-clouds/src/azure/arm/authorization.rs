//! Role definitions and role assignments.

use serde_json::{Value, json};

use super::id::ResourceId;
use super::stored;
use crate::azure::{TENANT_ID, graph, is_guid};
use crate::fields::text;
use crate::{Call, Error, Kind, View};

pub const DEFINITION: &str = "Microsoft.Authorization/roleDefinitions";
pub const ASSIGNMENT: &str = "Microsoft.Authorization/roleAssignments";
const ASSIGNMENTS: Kind = Kind::new("azure.arm.authorization.roleassignments");

/// The id and the name of each built-in role.
fn builtin_roles() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("data/roles.tsv")
        .lines()
        .filter_map(|line| line.split_once('\t'))
}

/// A definition's id names the subscription that it was asked for in, and no narrower scope.
fn definition_id(asked: &ResourceId, guid: &str) -> String {
    match asked.name_of("subscriptions") {
        "" => format!("/providers/{DEFINITION}/{guid}"),
        subscription => format!("/subscriptions/{subscription}/providers/{DEFINITION}/{guid}"),
    }
}

fn builtin_role(asked: &ResourceId, (guid, name): (&str, &str)) -> Value {
    json!({
        "id": definition_id(asked, guid), "name": guid, "type": DEFINITION,
        "properties": {"roleName": name, "type": "BuiltInRole", "assignableScopes": ["/"], "permissions": []},
    })
}

pub fn builtin(id: &ResourceId) -> Option<Value> {
    let mut roles = id.is(DEFINITION).then(builtin_roles)?;
    roles
        .find(|(guid, _)| guid.eq_ignore_ascii_case(id.name()))
        .map(|role| builtin_role(id, role))
}

/// The built-in members of the collection that `any` is in. With a `name`, only the role that has it.
pub fn builtins(any: &ResourceId, name: Option<&str>) -> Vec<Value> {
    let roles = any.is(DEFINITION).then(builtin_roles).into_iter().flatten();
    let wanted = roles.filter(|(_, own)| name.is_none_or(|name| own.eq_ignore_ascii_case(name)));
    wanted.map(|role| builtin_role(any, role)).collect()
}

/// Checks and fills in a definition or an assignment that is about to be written.
pub fn prepare(
    call: &mut Call<'_>,
    id: &ResourceId,
    old: Option<&Value>,
    resource: &mut Value,
) -> Result<(), Error> {
    if id.is(DEFINITION) {
        resource["id"] = definition_id(id, id.name()).into();
        resource["properties"]["type"] = "CustomRole".into();
    } else if id.is(ASSIGNMENT) {
        prepare_assignment(call, id, resource)?;
    } else {
        return Ok(());
    }
    let now = json!(format!("{:.7}", call.now));
    resource["properties"]["createdOn"] = old
        .map_or(&now, |old| &old["properties"]["createdOn"])
        .clone();
    resource["properties"]["updatedOn"] = now;
    Ok(())
}

fn prepare_assignment(
    call: &mut Call<'_>,
    id: &ResourceId,
    assignment: &mut Value,
) -> Result<(), Error> {
    let principal = text(assignment, "properties.principalId").to_lowercase();
    if !is_guid(&principal) {
        let message =
            format!("The Principal ID '{principal}' is not valid. Principal ID must be a GUID.");
        return Err(Error::new(400, "InvalidPrincipalId", message));
    }
    if role_of(call, Some(View::Reference), assignment).is_none() {
        let message = format!(
            "The specified role definition with ID '{}' does not exist.",
            role_guid(assignment)
        );
        return Err(Error::new(400, "RoleDefinitionDoesNotExist", message));
    }
    if text(assignment, "properties.principalType").is_empty() {
        let principal_type =
            graph::principal_type(call, &principal).ok_or_else(|| no_principal(&principal))?;
        assignment["properties"]["principalType"] = principal_type.into();
    }

    let siblings = id
        .key()
        .strip_suffix(&id.name().to_lowercase())
        .unwrap_or_default()
        .to_owned();
    let role = role_guid(assignment);
    let is_same = |other: &Value| {
        text(other, "properties.principalId").eq_ignore_ascii_case(&principal)
            && role_guid(other) == role
    };
    if call
        .scan(None, ASSIGNMENTS, &siblings, is_same)
        .iter()
        .any(|(key, _)| *key != id.key())
    {
        return Err(Error::new(
            409,
            "RoleAssignmentExists",
            "The role assignment already exists.",
        ));
    }
    assignment["properties"]["scope"] = id
        .parent()
        .map_or("/".to_owned(), |scope| scope.to_string())
        .into();
    Ok(())
}

fn no_principal(principal: &str) -> Error {
    let message = format!(
        "Principal {} does not exist in the directory {TENANT_ID}. Check that you have the correct principal ID. If \
         you are creating this principal and then immediately assigning a role, this error might be related to a \
         replication delay. In this case, set the role assignment principalType property to a value, such as \
         ServicePrincipal, User, or Group.",
        principal.replace('-', "")
    );
    Error::new(400, "PrincipalNotFound", message)
}

fn role_guid(assignment: &Value) -> String {
    let id = text(assignment, "properties.roleDefinitionId");
    id.rsplit('/').next().unwrap_or_default().to_lowercase()
}

fn role_of(call: &mut Call<'_>, view: Option<View>, assignment: &Value) -> Option<Value> {
    let id = ResourceId::parse(&format!(
        "/providers/{DEFINITION}/{}",
        role_guid(assignment)
    ))?;
    builtin(&id).or_else(|| stored::read(call, view, &id))
}

/// The definitions of the roles that a principal has on a resource, as a view sees them.
pub fn roles_on(
    call: &mut Call<'_>,
    view: Option<View>,
    id: &ResourceId,
    principal: &str,
) -> Vec<Value> {
    let mut roles = Vec::new();
    for scope in std::iter::once(id.clone()).chain(id.ancestors()) {
        let prefix = format!("{}/providers/{}/", scope.key(), ASSIGNMENT.to_lowercase());
        let is_theirs =
            |it: &Value| text(it, "properties.principalId").eq_ignore_ascii_case(principal);
        for (_, assignment) in call.scan(view, ASSIGNMENTS, &prefix, is_theirs) {
            roles.extend(role_of(call, view, &assignment));
        }
    }
    roles
}
