//! A user's access keys and password. No secret is kept.

use serde_json::{Value, json};

use super::entity::{Found, USERS};
use super::{
    ACCESS_KEY, LOGIN_PROFILE, already_exists, listing, no_such_entity, require_room, unique_id,
    user,
};
use crate::aws::caller::Caller;
use crate::aws::{date, done, only, reply, text};
use crate::{Answer, Call, Error, View};

fn metadata(key: &Value) -> Value {
    only(key, &["UserName", "AccessKeyId", "Status", "CreateDate"])
}

fn no_such_key(id: &str) -> Error {
    no_such_entity(format!("The Access Key with id {id} cannot be found."))
}

fn own_access_key(call: &mut Call<'_>) -> Result<Found, Error> {
    user::default_to_caller(call)?;
    let (id, (_, owner)): (String, _) = (call.param("AccessKeyId")?, USERS.entity.newest(call)?);
    let key = call
        .newest(ACCESS_KEY, &id)
        .filter(user::of(&owner))
        .ok_or_else(|| no_such_key(&id))?;
    Ok((id, key))
}

pub(super) fn create_access_key(call: &mut Call<'_>) -> Answer {
    user::default_to_caller(call)?;
    let (_, owner) = USERS.entity.owner(call)?;
    let others = call.scan(None, ACCESS_KEY, "", user::of(&owner));
    require_room(others.len(), "AccessKeysPerUser", 2)?;
    let id = unique_id(call, "AKIA", 20);
    let key = json!({
        "AccessKeyId": id, "Status": "Active", "CreateDate": date(call.now),
        "UserName": owner["UserName"], "UserArn": owner["Arn"], "UserId": owner["UserId"],
    });
    call.put(ACCESS_KEY, &id, &key);
    let mut shown = metadata(&key);
    shown["SecretAccessKey"] = call.hex(40).into();
    reply(json!({"AccessKey": shown}))
}

pub(super) fn list_access_keys(call: &mut Call<'_>) -> Answer {
    user::default_to_caller(call)?;
    let (_, owner) = USERS.entity.reference(call)?;
    let found = call.scan(Some(View::List), ACCESS_KEY, "", user::of(&owner));
    listing(call, "AccessKeyMetadata", found, metadata)
}

pub(super) fn get_access_key_last_used(call: &mut Call<'_>) -> Answer {
    let id: String = call.param("AccessKeyId")?;
    let caller = Caller::of(call).arn;
    let denial = format!(
        "User: {caller} is not authorized to perform iam:GetAccessKeyLastUsed on resource: access key {id}"
    );
    let key = call
        .get(ACCESS_KEY, &id)
        .ok_or_else(|| Error::new(403, "AccessDenied", denial))?;
    reply(
        json!({"UserName": key["UserName"], "AccessKeyLastUsed": {"Region": "N/A", "ServiceName": "N/A"}}),
    )
}

pub(super) fn update_access_key(call: &mut Call<'_>) -> Answer {
    let (id, mut key) = own_access_key(call)?;
    key["Status"] = call.param::<String>("Status")?.into();
    call.put(ACCESS_KEY, &id, &key);
    done()
}

pub(super) fn delete_access_key(call: &mut Call<'_>) -> Answer {
    let (id, _) = own_access_key(call)?;
    call.delete(ACCESS_KEY, &id);
    done()
}

fn login_profile(call: &mut Call<'_>, view: Option<View>) -> Result<Found, Error> {
    let (id, owner) = user::named_or_caller(call, view.and(Some(View::Reference)))?;
    let missing = || {
        no_such_entity(format!(
            "Login Profile for User {} cannot be found.",
            text(&owner, "UserName")
        ))
    };
    let login = call.read(view, LOGIN_PROFILE, &id).ok_or_else(missing)?;
    Ok((id, login))
}

pub(super) fn create_login_profile(call: &mut Call<'_>) -> Answer {
    call.param::<String>("Password")?;
    user::default_to_caller(call)?;
    let (id, owner) = USERS.entity.owner(call)?;
    let (name, reset) = (
        text(&owner, "UserName"),
        call.maybe("PasswordResetRequired")?.unwrap_or(false),
    );
    if call.newest(LOGIN_PROFILE, &id).is_some() {
        return Err(already_exists(format!(
            "Login Profile for user {name} already exists."
        )));
    }
    let login =
        json!({"UserName": name, "CreateDate": date(call.now), "PasswordResetRequired": reset});
    call.put(LOGIN_PROFILE, &id, &login);
    reply(json!({"LoginProfile": login}))
}

pub(super) fn get_login_profile(call: &mut Call<'_>) -> Answer {
    reply(json!({"LoginProfile": login_profile(call, Some(View::Get))?.1}))
}

pub(super) fn update_login_profile(call: &mut Call<'_>) -> Answer {
    let (id, mut login) = login_profile(call, None)?;
    if let Some(reset) = call.maybe::<bool>("PasswordResetRequired")? {
        login["PasswordResetRequired"] = reset.into();
    }
    call.put(LOGIN_PROFILE, &id, &login);
    done()
}

pub(super) fn delete_login_profile(call: &mut Call<'_>) -> Answer {
    let (id, _) = login_profile(call, None)?;
    call.delete(LOGIN_PROFILE, &id);
    done()
}
