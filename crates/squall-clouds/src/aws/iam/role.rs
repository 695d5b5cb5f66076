//! Roles.

use serde_json::{Value, json};

use super::entity::{ROLES, must_first};
use super::{ROLE, attachment, document, linked_role, profile, tags};
use crate::aws::{done, only, reply};
use crate::{Answer, Call, Error};

/// The fields that every reply has of a role.
pub(super) const BASIC_FIELDS: [&str; 6] = [
    "RoleName",
    "RoleId",
    "Arn",
    "Path",
    "CreateDate",
    "AssumeRolePolicyDocument",
];

/// A reply with the basic fields of a role, and these.
fn reply_with(role: &Value, more: &[&str]) -> Answer {
    let shown = only(role, &[&BASIC_FIELDS[..], more].concat());
    reply(json!({"Role": tags::unless_empty(shown)}))
}

pub(super) fn create(call: &mut Call<'_>) -> Answer {
    let (key, mut role) = ROLES.entity.draft(call)?;
    role["AssumeRolePolicyDocument"] = document::trust(call, "AssumeRolePolicyDocument")?.into();
    role["PermissionsBoundary"] = attachment::boundary(call)?;
    role["MaxSessionDuration"] = 3600.into();
    settle(call, &mut role)?;
    call.put(ROLE, &key, &role);
    reply_with(&role, &["PermissionsBoundary", "Tags"])
}

/// Takes the description and the longest session from the request, if it has them.
fn settle(call: &Call<'_>, role: &mut Value) -> Result<(), Error> {
    if let Some(description) = call.maybe::<String>("Description")? {
        role["Description"] = description.into();
    }
    if let Some(seconds) = call.maybe::<u32>("MaxSessionDuration")? {
        role["MaxSessionDuration"] = seconds.into();
    }
    Ok(())
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    let (_, mut role) = ROLES.entity.get(call)?;
    role["RoleLastUsed"] = json!({});
    reply(json!({"Role": tags::unless_empty(role)}))
}

fn change(call: &mut Call<'_>) -> Result<Value, Error> {
    let (key, mut role) = ROLES.entity.newest(call)?;
    settle(call, &mut role)?;
    call.put(ROLE, &key, &role);
    Ok(role)
}

pub(super) fn update(call: &mut Call<'_>) -> Answer {
    change(call)?;
    done()
}

pub(super) fn update_description(call: &mut Call<'_>) -> Answer {
    reply_with(&change(call)?, &["Description"])
}

pub(super) fn update_trust(call: &mut Call<'_>) -> Answer {
    let (key, mut role) = ROLES.entity.newest(call)?;
    linked_role::require_unlinked(&role)?;
    role["AssumeRolePolicyDocument"] = document::trust(call, "PolicyDocument")?.into();
    call.put(ROLE, &key, &role);
    done()
}

pub(super) fn require_no_profile(call: &mut Call<'_>, role: &Value) -> Result<(), Error> {
    if !profile::of_role(call, None, role).is_empty() {
        return Err(must_first("remove roles from instance profile"));
    }
    Ok(())
}

pub(super) fn delete(call: &mut Call<'_>) -> Answer {
    let (id, role) = ROLES.entity.newest(call)?;
    linked_role::require_unlinked(&role)?;
    require_no_profile(call, &role)?;
    ROLES.require_no_policies(call, &id)?;
    call.delete(ROLE, &id);
    done()
}
