//! Invitations. One is not kept: it makes a user, unless that address has been invited before.

use serde::Deserialize;
use serde_json::{Value, json};

use super::builtin::DOMAIN;
use super::directory::search;
use super::properties::invalid;
use super::users::{self, USER};
use super::{now, operation, text};
use crate::azure::TENANT_ID;
use crate::{Answer, Call, Catalog, Error, Reply, non_empty};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invitation {
    #[serde(deserialize_with = "non_empty")]
    invited_user_email_address: String,
    #[serde(deserialize_with = "non_empty")]
    invite_redirect_url: String,
    invited_user_display_name: Option<String>,
    invited_user_type: Option<String>,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([operation("CreateInvitation", "POST /invitations", create)])
}

fn create(call: &mut Call<'_>) -> Answer {
    let invitation: Invitation = call.input()?;
    let address = &invitation.invited_user_email_address;
    let has_address = |user: &Value| text(user, "mail").eq_ignore_ascii_case(address);
    let user = match search(call, None, USER, has_address).pop() {
        Some(known) => known,
        None => add_user(call, &invitation)?,
    };
    let id = call.uuid();
    let reply = json!({
        "id": id, "status": "PendingAcceptance", "invitedUser": {"id": user["id"]},
        "invitedUserEmailAddress": address, "invitedUserType": user["userType"],
        "invitedUserDisplayName": invitation.invited_user_display_name,
        "inviteRedirectUrl": invitation.invite_redirect_url,
        "inviteRedeemUrl": format!("https://login.microsoftonline.com/redeem?tenant={TENANT_ID}&user={id}"),
    });
    Ok(Reply::new(201, reply))
}

fn add_user(call: &mut Call<'_>, invitation: &Invitation) -> Result<Value, Error> {
    let address = &invitation.invited_user_email_address;
    let Some((local, domain)) = address.split_once('@') else {
        return Err(invalid("invitedUserEmailAddress"));
    };
    let (id, nickname) = (call.uuid(), format!("{local}_{domain}#EXT#"));
    let mut user = users::blank();
    let properties = json!({
        "id": id, "createdDateTime": now(call), "mail": address, "otherMails": [address],
        "displayName": invitation.invited_user_display_name.as_deref().unwrap_or(local),
        "userPrincipalName": format!("{nickname}@{DOMAIN}"), "mailNickname": nickname,
        "userType": invitation.invited_user_type.as_deref().unwrap_or("Guest"),
        "creationType": "Invitation", "externalUserState": "PendingAcceptance",
    });
    crate::fields::merge(&mut user, &properties);
    users::save(call, &id, &user)?;
    Ok(user)
}
