//! The switches of an account: its STS tokens, outbound federation, and central root access in its organization.

use serde_json::{Value, json};
use squall_sim::draw;

use super::{ORGANIZATION_FEATURE, OUTBOUND_FEDERATION, STS_PREFERENCES, key};
use crate::aws::caller::Caller;
use crate::aws::{done, reply};
use crate::{Answer, Call, Error, View};

pub(super) fn set_sts_preferences(call: &mut Call<'_>) -> Answer {
    let version: String = call.param("GlobalEndpointTokenVersion")?;
    let number = if version == "v2Token" { 2 } else { 1 };
    call.put(
        STS_PREFERENCES,
        &Caller::of(call).account,
        &json!({"GlobalEndpointTokenVersion": number}),
    );
    done()
}

fn outbound_federation(call: &mut Call<'_>, view: Option<View>) -> Result<Value, Error> {
    let account = Caller::of(call).account;
    let message = format!("Outbound identity federation is disabled for account {account}");
    call.read(view, OUTBOUND_FEDERATION, &account)
        .ok_or_else(|| Error::new(404, "FeatureDisabled", message))
}

pub(super) fn enable_outbound_federation(call: &mut Call<'_>) -> Answer {
    let account = Caller::of(call).account;
    if outbound_federation(call, None).is_ok() {
        let message =
            format!("Outbound identity federation is already enabled for account {account}");
        return Err(Error::new(409, "FeatureEnabled", message));
    }
    // An account keeps its issuer when the feature is turned off and on again.
    let number = draw(0, &[account.as_bytes()]) >> 16;
    let issuer = format!("https://00000000-0000-4000-8000-{number:012x}.tokens.sts.global.api.aws");
    call.put(
        OUTBOUND_FEDERATION,
        &account,
        &json!({"IssuerIdentifier": issuer, "JwtVendingEnabled": true}),
    );
    reply(json!({"IssuerIdentifier": issuer}))
}

pub(super) fn get_outbound_federation(call: &mut Call<'_>) -> Answer {
    reply(outbound_federation(call, Some(View::Get))?)
}

pub(super) fn disable_outbound_federation(call: &mut Call<'_>) -> Answer {
    outbound_federation(call, None)?;
    call.delete(OUTBOUND_FEDERATION, &Caller::of(call).account);
    done()
}

/// Every account is taken to manage an organization of its own.
fn organization_id(account: &str) -> String {
    format!("o-{account}")
}

pub(super) fn list_features(call: &mut Call<'_>, view: Option<View>) -> Answer {
    let account = Caller::of(call).account;
    let enabled = call.scan(view, ORGANIZATION_FEATURE, &key(&account, ""), |_| true);
    let names = Value::from_iter(enabled.into_iter().map(|(_, mut it)| it["Name"].take()));
    reply(json!({"OrganizationId": organization_id(&account), "EnabledFeatures": names}))
}

pub(super) fn enable_feature(call: &mut Call<'_>, name: &str) -> Answer {
    let account = Caller::of(call).account;
    let feature = json!({"Name": name, "OrganizationId": organization_id(&account)});
    call.put(ORGANIZATION_FEATURE, &key(&account, name), &feature);
    list_features(call, None)
}

pub(super) fn disable_feature(call: &mut Call<'_>, name: &str) -> Answer {
    call.delete(ORGANIZATION_FEATURE, &key(&Caller::of(call).account, name));
    list_features(call, None)
}
