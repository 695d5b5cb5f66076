//! What follows from the account's settings. It is in no enterprise, so no template adds to them.

use serde_json::{Value, json};

use super::{IAM, declared};
use crate::ibm::declared::public;
use crate::ibm::{ACCOUNT, behind_stubs, required};
use crate::{Answer, Call, Catalog, Error, Reply, View, fields};

/// What holds where a setting is `NOT_SET`.
const USUAL: [(&str, &str); 4] = [
    ("restrict_create_service_id", "NOT_RESTRICTED"),
    ("restrict_create_platform_apikey", "NOT_RESTRICTED"),
    ("session_expiration_in_seconds", "86400"),
    ("session_invalidation_in_seconds", "7200"),
];

pub(super) fn catalog() -> Catalog {
    let catalog = Catalog::default()
        .operations([
            IAM.op(
                "GetEffectiveSettings",
                &["GET /v1/accounts/{account_id}/effective_settings/identity"],
                get_effective,
            ),
            IAM.op(
                "GetMfaStatus",
                &["GET /v1/mfa/accounts/{account_id}/status"],
                get_mfa,
            ),
        ])
        .data_sources([
            "ibm_iam_effective_account_settings",
            "ibm_iam_user_mfa_enrollments",
        ]);
    behind_stubs(catalog)
}

fn settings(call: &mut Call<'_>) -> Result<Value, Error> {
    let mut settings = json!({"allowed_ip_addresses": ""});
    let (_, stored) = declared("account_settings").find(call, Some(View::Get))?;
    fields::merge(&mut settings, &public(stored));
    Ok(settings)
}

fn get_effective(call: &mut Call<'_>) -> Answer {
    let account = settings(call)?;
    let mut effective = account.clone();
    for (name, value) in USUAL
        .into_iter()
        .filter(|(name, _)| account[name] == "NOT_SET")
    {
        effective[name] = value.into();
    }
    Ok(Reply::ok(
        json!({"account_id": ACCOUNT, "account": account, "effective": effective, "assigned_templates": []}),
    ))
}

/// No user has enrolled a second factor.
fn get_mfa(call: &mut Call<'_>) -> Answer {
    let (id, users) = (required(call, "iam_id")?, declared("user"));
    users
        .read(call, Some(View::Reference), &id)
        .ok_or_else(|| users.missing(&users.kind, &id))?;
    let settings = settings(call)?;
    let own = fields::items(&settings, "user_mfa")
        .iter()
        .find(|it| it["iam_id"] == id);
    let asked = &own.unwrap_or(&settings)["mfa"];
    let complies = fields::as_text(asked).starts_with("NONE");
    let traits = json!({"trait_account_default": settings["mfa"], "trait_effective": asked, "complies": complies});
    Ok(Reply::ok(
        json!({"iam_id": id, "effective_mfa_type": asked, "id_based_mfa": traits}),
    ))
}
