//! Instance profiles. A profile's role is part of it, so one lag covers both of the writes that make it usable.

use serde_json::{Value, json};

use super::entity::{Found, PROFILES, ROLES, must_first, summary};
use super::{PROFILE, key, listing, no_such_entity, require_room, role, tags};
use crate::aws::caller::Caller;
use crate::aws::{Arn, done, items, only, reply, text};
use crate::{Answer, Call, View};

/// The profile that another service is given by name or ARN, through the `reference` view.
pub(in crate::aws) fn named(call: &mut Call<'_>, name_or_arn: &str) -> Option<Value> {
    let account = Caller::of(call).account;
    let arn = Arn::iam(name_or_arn, PROFILES.noun).filter(|arn| arn.account == account);
    PROFILES.read(
        call,
        Some(View::Reference),
        arn.map_or(name_or_arn, |arn| arn.name()),
    )
}

fn holds(profile: &Value, role: &Value) -> bool {
    items(profile, "Roles")
        .iter()
        .any(|held| held["Arn"] == role["Arn"])
}

/// The profiles that hold a role.
pub(super) fn of_role(call: &mut Call<'_>, view: Option<View>, role: &Value) -> Vec<Found> {
    let account = key(&Caller::of(call).account, "");
    call.scan(view, PROFILE, &account, |it| holds(it, role))
}

pub(super) fn create(call: &mut Call<'_>) -> Answer {
    let (key, mut profile) = PROFILES.draft(call)?;
    profile["Roles"] = json!([]);
    call.put(PROFILE, &key, &profile);
    reply(json!({"InstanceProfile": tags::unless_empty(profile)}))
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    reply(json!({"InstanceProfile": PROFILES.get(call)?.1}))
}

pub(super) fn list_for_role(call: &mut Call<'_>) -> Answer {
    let (_, role) = ROLES.entity.reference(call)?;
    let found = of_role(call, Some(View::List), &role);
    listing(call, "InstanceProfiles", found, summary)
}

pub(super) fn delete(call: &mut Call<'_>) -> Answer {
    let (key, profile) = PROFILES.newest(call)?;
    if !items(&profile, "Roles").is_empty() {
        return Err(must_first("remove roles from instance profile"));
    }
    call.delete(PROFILE, &key);
    done()
}

pub(super) fn add_role(call: &mut Call<'_>) -> Answer {
    let ((key, mut profile), (_, role)) = (PROFILES.newest(call)?, ROLES.entity.owner(call)?);
    require_room(
        items(&profile, "Roles").len(),
        "InstanceSessionsPerInstanceProfile",
        1,
    )?;
    profile["Roles"] = json!([only(&role, &role::BASIC_FIELDS)]);
    call.put(PROFILE, &key, &profile);
    done()
}

pub(super) fn remove_role(call: &mut Call<'_>) -> Answer {
    let ((key, mut profile), (_, role)) = (PROFILES.newest(call)?, ROLES.entity.newest(call)?);
    if !holds(&profile, &role) {
        let (role, profile) = (
            text(&role, "RoleName"),
            text(&profile, "InstanceProfileName"),
        );
        return Err(no_such_entity(format!(
            "Role {role} in Instance Profile {profile} cannot be found."
        )));
    }
    profile["Roles"] = json!([]);
    call.put(PROFILE, &key, &profile);
    done()
}
