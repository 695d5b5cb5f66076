//! What Resource Manager checks before it lets a write through.

use serde_json::Value;
use squall_sim::leaves;

use super::facts::Facts;
use super::id::ResourceId;
use super::stored;
use crate::fields::text;
use crate::{Call, Error, Kind, View};

pub const GROUP: &str = "Microsoft.Resources/resourceGroups";
const LOCK: Kind = Kind::new("azure.arm.authorization.locks");

pub fn no_group(name: &str) -> Error {
    Error::new(
        404,
        "ResourceGroupNotFound",
        format!("Resource group '{name}' could not be found."),
    )
}

/// Each ancestor that somebody has to make must be visible. A level such as `locations/westeurope` is only a path.
pub fn parents_exist(call: &mut Call<'_>, id: &ResourceId) -> Result<(), Error> {
    for ancestor in Vec::from_iter(id.ancestors()).iter().rev() {
        let facts = Facts::of(call, &ancestor.type_name);
        let is_in_group = !ancestor.name_of("resourceGroups").is_empty();
        let must_be_made = is_in_group && (ancestor.is_top_level() || facts.delete.is_some());
        if !must_be_made || stored::find(call, Some(View::Reference), ancestor).is_some() {
            continue;
        }
        if ancestor.is(GROUP) {
            return Err(no_group(ancestor.name()));
        }
        let message = format!(
            "Failed to perform 'write' on resource(s) of type '{}', because the parent resource '{ancestor}' could \
             not be found.",
            id.type_name
        );
        return Err(Error::new(404, "ParentResourceNotFound", message));
    }
    Ok(())
}

/// A lock holds for its scope and all below it. It also keeps what is above it from being deleted.
pub fn not_locked(call: &mut Call<'_>, id: &ResourceId, verb: &str) -> Result<(), Error> {
    if id.kind() == LOCK.name()
        || !call
            .kinds(LOCK.name())
            .iter()
            .any(|kind| kind == LOCK.name())
    {
        return Ok(());
    }
    let path = format!("{}/", id.key());
    let scope_of = |lock: &Value| ResourceId::parse(text(lock, "id"))?.parent();
    let is_in_the_way = |lock: &Value| {
        let scope = scope_of(lock).map(|scope| format!("{}/", scope.key()));
        scope.is_some_and(|scope| match verb {
            "delete" => path.starts_with(&scope) || scope.starts_with(&path),
            _ => path.starts_with(&scope) && lock["properties"]["level"] == "ReadOnly",
        })
    };
    let locks = call.scan(Some(View::Reference), LOCK, "", is_in_the_way);
    let Some(scope) = locks.first().and_then(|(_, lock)| scope_of(lock)) else {
        return Ok(());
    };
    let message = format!(
        "The scope '{id}' cannot perform {verb} operation because following scope(s) are locked: '{scope}'. Please \
         remove the lock and try again."
    );
    Err(Error::new(409, "ScopeLocked", message))
}

pub fn etag_fits(call: &Call<'_>, old: Option<&Value>) -> Result<(), Error> {
    let condition = |name: &str| call.request.header(name).filter(|tag| !tag.is_empty());
    let is_stale = condition("if-match")
        .is_some_and(|tag| tag != "*" && old.is_none_or(|old| old["etag"] != tag));
    let is_taken = condition("if-none-match") == Some("*") && old.is_some();
    if is_stale || is_taken {
        return Err(Error::new(
            412,
            "PreconditionFailed",
            "The condition on the resource's etag is not met.",
        ));
    }
    Ok(())
}

/// Networks and machines check each `id` in a request through the `reference` view. One that the run has never seen is
/// let through, since it may be of something that a real subscription has.
pub fn references_exist(call: &mut Call<'_>, id: &ResourceId, sent: &Value) -> Result<(), Error> {
    if !["azure.arm.network.", "azure.arm.compute."]
        .iter()
        .any(|start| id.kind().starts_with(start))
    {
        return Ok(());
    }
    let own_part = format!("{}/", id.key());
    for (path, value) in leaves(&sent["properties"]) {
        let Some(named) = ResourceId::parse(&value).filter(|_| path.ends_with(".id")) else {
            continue;
        };
        let is_own = named.key().starts_with(&own_part);
        if !is_own
            && stored::ever_existed(call, &named)
            && stored::read(call, Some(View::Reference), &named).is_none()
        {
            let message = format!(
                "Resource {named} referenced by resource {id} was not found. Please make sure that the referenced \
                 resource exists, and that both resources are in the same region."
            );
            return Err(Error::new(400, "InvalidResourceReference", message));
        }
    }
    Ok(())
}
