//! An account's alias and password policy. Each is keyed by the account.

use serde_json::json;

use super::{ACCOUNT_ALIAS, PASSWORD_POLICY, already_exists, no_such_entity};
use crate::aws::caller::Caller;
use crate::aws::{done, reply};
use crate::{Answer, Call, Error};

const PASSWORD_SWITCHES: [&str; 5] = [
    "AllowUsersToChangePassword",
    "RequireLowercaseCharacters",
    "RequireNumbers",
    "RequireSymbols",
    "RequireUppercaseCharacters",
];

pub(super) fn create_alias(call: &mut Call<'_>) -> Answer {
    let alias: String = call.param("AccountAlias")?;
    if !call
        .scan(None, ACCOUNT_ALIAS, "", |other| {
            other["AccountAlias"] == alias
        })
        .is_empty()
    {
        return Err(already_exists(format!(
            "The account alias {alias} already exists."
        )));
    }
    call.put(
        ACCOUNT_ALIAS,
        &Caller::of(call).account,
        &json!({"AccountAlias": alias}),
    );
    done()
}

pub(super) fn list_aliases(call: &mut Call<'_>) -> Answer {
    let aliases = call.list(ACCOUNT_ALIAS, &Caller::of(call).account);
    let aliases: Vec<_> = aliases.iter().map(|alias| &alias["AccountAlias"]).collect();
    reply(json!({"AccountAliases": aliases, "IsTruncated": false}))
}

pub(super) fn delete_alias(call: &mut Call<'_>) -> Answer {
    let (alias, account): (String, _) = (call.param("AccountAlias")?, Caller::of(call).account);
    let found = call
        .newest(ACCOUNT_ALIAS, &account)
        .filter(|found| found["AccountAlias"] == alias);
    found.ok_or_else(|| no_such_entity(format!("The account alias {alias} cannot be found.")))?;
    call.delete(ACCOUNT_ALIAS, &account);
    done()
}

fn no_password_policy(account: &str) -> Error {
    no_such_entity(format!(
        "The Password Policy with domain name {account} cannot be found."
    ))
}

pub(super) fn update_password_policy(call: &mut Call<'_>) -> Answer {
    let age = call.maybe::<u32>("MaxPasswordAge")?;
    let mut policy = json!({
        "MinimumPasswordLength": call.maybe::<u32>("MinimumPasswordLength")?.unwrap_or(6),
        "PasswordReusePrevention": call.maybe::<u32>("PasswordReusePrevention")?,
        "MaxPasswordAge": age,
        "HardExpiry": call.maybe::<bool>("HardExpiry")?,
        "ExpirePasswords": age.is_some(),
    });
    for switch in PASSWORD_SWITCHES {
        policy[switch] = call.maybe(switch)?.unwrap_or(false).into();
    }
    call.put(PASSWORD_POLICY, &Caller::of(call).account, &policy);
    done()
}

pub(super) fn get_password_policy(call: &mut Call<'_>) -> Answer {
    let account = Caller::of(call).account;
    reply(
        json!({"PasswordPolicy": call.get(PASSWORD_POLICY, &account).ok_or_else(|| no_password_policy(&account))?}),
    )
}

pub(super) fn delete_password_policy(call: &mut Call<'_>) -> Answer {
    let account = Caller::of(call).account;
    call.newest(PASSWORD_POLICY, &account).ok_or_else(|| {
        no_such_entity("The account policy with name PasswordPolicy cannot be found.")
    })?;
    call.delete(PASSWORD_POLICY, &account);
    done()
}
