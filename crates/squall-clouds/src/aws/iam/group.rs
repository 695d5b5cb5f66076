//! Groups and their members.

use serde_json::{Value, json};

use super::entity::{Entity, Found, GROUPS, USERS, move_children, require_none, summary};
use super::{GROUP, MEMBERSHIP, key, listing, page, require_room, user};
use crate::aws::{done, reply, text};
use crate::{Answer, Call, View};

pub(super) fn create(call: &mut Call<'_>) -> Answer {
    let (key, group) = GROUPS.entity.draft(call)?;
    call.put(GROUP, &key, &summary(&group));
    reply(json!({"Group": summary(&group)}))
}

/// The users or the groups on one side of these memberships.
fn side(call: &mut Call<'_>, entity: &Entity, memberships: Vec<Found>) -> Vec<Found> {
    let find = |(key, it): Found| {
        Some((
            key,
            summary(&entity.read(call, None, text(&it, &entity.name_field()))?),
        ))
    };
    memberships.into_iter().filter_map(find).collect()
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    let (id, group) = GROUPS.entity.get(call)?;
    let memberships = call.scan(Some(View::List), MEMBERSHIP, &key(&id, ""), |_| true);
    let users = side(call, &USERS.entity, memberships);
    let mut fields = page(call, "Users", users)?;
    fields["Group"] = group;
    reply(fields)
}

/// The groups that the `list` view shows a user in.
pub(super) fn of_user(call: &mut Call<'_>, member: &Value) -> Vec<Found> {
    let memberships = call.scan(Some(View::List), MEMBERSHIP, "", user::of(member));
    side(call, &GROUPS.entity, memberships)
}

pub(super) fn list_for_user(call: &mut Call<'_>) -> Answer {
    let (_, member) = USERS.entity.reference(call)?;
    let groups = of_user(call, &member);
    listing(call, "Groups", groups, summary)
}

pub(super) fn update(call: &mut Call<'_>) -> Answer {
    let (from, to) = GROUPS.entity.rename(call)?;
    GROUPS.move_policies(call, &from, &to);
    move_children(call, MEMBERSHIP, &from, &to, "GroupName");
    done()
}

pub(super) fn delete(call: &mut Call<'_>) -> Answer {
    let (id, _) = GROUPS.entity.newest(call)?;
    require_none(call, MEMBERSHIP, &key(&id, ""), "remove users from group")?;
    GROUPS.require_no_policies(call, &id)?;
    call.delete(GROUP, &id);
    done()
}

pub(super) fn add_user(call: &mut Call<'_>) -> Answer {
    let ((id, group), (_, user)) = (GROUPS.entity.owner(call)?, USERS.entity.owner(call)?);
    let is_other = |it: &Value| user::of(&user)(it) && it["GroupName"] != group["GroupName"];
    require_room(
        call.scan(None, MEMBERSHIP, "", is_other).len(),
        "GroupsPerUser",
        10,
    )?;
    let membership = json!({"GroupName": group["GroupName"], "UserName": user["UserName"], "UserArn": user["Arn"]});
    call.put(MEMBERSHIP, &key(&id, text(&user, "UserName")), &membership);
    done()
}

pub(super) fn remove_user(call: &mut Call<'_>) -> Answer {
    let (_, user) = USERS.entity.newest(call)?;
    let (id, _) = GROUPS.entity.newest(call)?;
    call.delete(MEMBERSHIP, &key(&id, text(&user, "UserName")));
    done()
}
