//! Users.

use serde_json::{Value, json};

use super::entity::{Found, USERS, move_children, must_first, require_none};
use super::{
    ACCESS_KEY, LOGIN_PROFILE, MEMBERSHIP, MFA_DEVICE, SERVICE_CREDENTIAL, SIGNING_CERTIFICATE,
    SSH_KEY, USER, attachment, key, tags,
};
use crate::aws::caller::Caller;
use crate::aws::{Arn, done, reply, text};
use crate::{Answer, Call, Error, Kind, View};

/// The credentials that are stored under their user, and what must be done about each before the user is deleted.
const CHILDREN: [(Kind<'_>, &str); 4] = [
    (SSH_KEY, "remove referenced objects"),
    (SERVICE_CREDENTIAL, "remove referenced objects"),
    (SIGNING_CERTIFICATE, "delete signing certificates"),
    (MFA_DEVICE, "delete MFA device"),
];

/// Calls that may leave `UserName` out are about the caller.
pub(super) fn default_to_caller(call: &mut Call<'_>) -> Result<(), Error> {
    match Arn::iam(&Caller::of(call).arn, "user") {
        Some(arn) => call.default_param("UserName", arn.name()),
        None if call.params.get("UserName").is_none() => {
            let message = "Must specify userName when calling with non-User credentials";
            return Err(Error::new(400, "ValidationError", message));
        }
        None => {}
    }
    Ok(())
}

/// The user that the request names, or else the caller.
pub(super) fn named_or_caller(call: &mut Call<'_>, view: Option<View>) -> Result<Found, Error> {
    default_to_caller(call)?;
    USERS.entity.find(call, view)
}

/// Accepts the memberships and access keys of this user.
pub(super) fn of(user: &Value) -> impl Fn(&Value) -> bool {
    |object| object["UserArn"] == user["Arn"]
}

pub(super) fn create(call: &mut Call<'_>) -> Answer {
    let (key, mut user) = USERS.entity.draft(call)?;
    user["PermissionsBoundary"] = attachment::boundary(call)?;
    call.put(USER, &key, &user);
    reply(json!({"User": tags::unless_empty(user)}))
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    let (_, user) = named_or_caller(call, Some(View::Get))?;
    reply(json!({"User": tags::unless_empty(user)}))
}

pub(super) fn update(call: &mut Call<'_>) -> Answer {
    let (_, before) = USERS.entity.newest(call)?;
    let (from, to) = USERS.entity.rename(call)?;
    USERS.move_policies(call, &from, &to);
    for (kind, _) in CHILDREN {
        move_children(call, kind, &from, &to, "UserName");
    }
    let (id, user) = &to;
    let follow = |mut object: Value| {
        (object["UserName"], object["UserArn"]) = (user["UserName"].clone(), user["Arn"].clone());
        object
    };
    for (old, membership) in call.scan(None, MEMBERSHIP, "", of(&before)) {
        let group = old.rsplit_once('/').map_or("", |(group, _)| group);
        call.delete(MEMBERSHIP, &old);
        call.put(
            MEMBERSHIP,
            &key(group, text(user, "UserName")),
            &follow(membership),
        );
    }
    for (id, access_key) in call.scan(None, ACCESS_KEY, "", of(&before)) {
        call.put(ACCESS_KEY, &id, &follow(access_key));
    }
    if let Some(mut login) = call.newest(LOGIN_PROFILE, &from) {
        login["UserName"] = user["UserName"].clone();
        call.delete(LOGIN_PROFILE, &from);
        call.put(LOGIN_PROFILE, id, &login);
    }
    done()
}

pub(super) fn delete(call: &mut Call<'_>) -> Answer {
    let (id, user) = USERS.entity.newest(call)?;
    USERS.require_no_policies(call, &id)?;
    for (kind, remedy) in CHILDREN {
        require_none(call, kind, &key(&id, ""), remedy)?;
    }
    for (kind, remedy) in [
        (MEMBERSHIP, "remove users from group"),
        (ACCESS_KEY, "delete access keys"),
    ] {
        if !call.scan(None, kind, "", of(&user)).is_empty() {
            return Err(must_first(remedy));
        }
    }
    if call.newest(LOGIN_PROFILE, &id).is_some() {
        return Err(must_first("delete login profile"));
    }
    call.delete(USER, &id);
    done()
}
