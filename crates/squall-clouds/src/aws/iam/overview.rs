//! What an account holds: counted, and in detail.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::entity::{Found, IDENTITIES, Identity, summary};
use super::{
    GROUP, MFA_DEVICE, OIDC_PROVIDER, POLICY, PROFILE, ROLE, SAML_PROVIDER, SERVER_CERTIFICATE,
    STS_PREFERENCES, USER, VIRTUAL_MFA_DEVICE, group, key, page, policy, profile,
};
use crate::aws::caller::Caller;
use crate::aws::{Arn, input, only, reply, text};
use crate::{Answer, Call, View};

/// What the summary says of a new account. The fake enforces only the quotas that AWS cannot raise.
const DEFAULTS: [(&str, usize); 23] = [
    ("AccessKeysPerUserQuota", 2),
    ("AccountAccessKeysPresent", 0),
    ("AccountMFAEnabled", 0),
    ("AccountPasswordPresent", 1),
    ("AccountSigningCertificatesPresent", 0),
    ("AssumeRolePolicySizeQuota", 2048),
    ("AttachedPoliciesPerGroupQuota", 10),
    ("AttachedPoliciesPerRoleQuota", 10),
    ("AttachedPoliciesPerUserQuota", 10),
    ("GroupPolicySizeQuota", 5120),
    ("GroupsPerUserQuota", 10),
    ("GroupsQuota", 300),
    ("InstanceProfilesQuota", 1000),
    ("PoliciesQuota", 1500),
    ("PolicySizeQuota", 6144),
    ("PolicyVersionsInUseQuota", 10_000),
    ("RolePolicySizeQuota", 10_240),
    ("RolesQuota", 1000),
    ("ServerCertificatesQuota", 20),
    ("SigningCertificatesPerUserQuota", 2),
    ("UserPolicySizeQuota", 2048),
    ("UsersQuota", 5000),
    ("VersionsPerPolicyQuota", 5),
];

pub(super) fn get_summary(call: &mut Call<'_>) -> Answer {
    let account = Caller::of(call).account;
    let preferences = call.get(STS_PREFERENCES, &account);
    let token_version = preferences.and_then(|it| it["GlobalEndpointTokenVersion"].as_u64());
    let mut all = |kind| call.list(kind, &key(&account, ""));
    let attachments = IDENTITIES
        .iter()
        .flat_map(|identity| all(identity.attachment));
    let attached: BTreeSet<_> = attachments
        .map(|it| text(&it, "PolicyArn").to_owned())
        .collect();
    let in_use = all(MFA_DEVICE);
    let hardware = in_use
        .iter()
        .filter(|it| Arn::parse(text(it, "SerialNumber")).is_none());
    let counts = [
        (
            "GlobalEndpointTokenVersion",
            token_version.unwrap_or(1) as usize,
        ),
        ("Groups", all(GROUP).len()),
        ("InstanceProfiles", all(PROFILE).len()),
        (
            "MFADevices",
            all(VIRTUAL_MFA_DEVICE).len() + hardware.count(),
        ),
        ("MFADevicesInUse", in_use.len()),
        ("Policies", all(POLICY).len()),
        ("PolicyVersionsInUse", attached.len()),
        (
            "Providers",
            all(OIDC_PROVIDER).len() + all(SAML_PROVIDER).len(),
        ),
        ("Roles", all(ROLE).len()),
        ("ServerCertificates", all(SERVER_CERTIFICATE).len()),
        ("Users", all(USER).len()),
    ];
    let entries = DEFAULTS
        .iter()
        .chain(&counts)
        .map(|(key, value)| json!({"key": key, "value": value}));
    reply(json!({"SummaryMap": {"entry": Value::from_iter(entries)}}))
}

pub(super) fn get_details(call: &mut Call<'_>) -> Answer {
    let filter: Vec<String> = input::list(call, "Filter")?;
    let wants = |sort: &str| filter.is_empty() || filter.iter().any(|it| it == sort);
    let account = key(&Caller::of(call).account, "");
    // A page is cut from all the lists together. Each item is tagged with its list, and made whole after the cut.
    let mut found = Vec::new();
    let mut add = |list: &str, items: Vec<Found>| {
        found.extend(
            items
                .into_iter()
                .map(|(id, item)| (format!("{list}/{id}"), json!([list, id, item]))),
        );
    };
    for Identity { entity, .. } in IDENTITIES.into_iter().filter(|it| wants(it.entity.title)) {
        add(
            entity.title,
            call.scan(Some(View::List), entity.kind, &account, |_| true),
        );
    }
    add(
        "Policy",
        policy::all_under(
            call,
            "",
            wants("LocalManagedPolicy"),
            wants("AWSManagedPolicy"),
        ),
    );
    found.sort_by(|one, other| one.0.cmp(&other.0));
    let mut fields = page(call, "All", found)?;
    let cut: Vec<(String, String, Value)> =
        serde_json::from_value(fields["All"].take()).unwrap_or_default();
    let of_list = |list: &'static str| cut.iter().filter(move |item| item.0 == list);
    for identity in IDENTITIES {
        let title = identity.entity.title;
        let details = of_list(title).map(|(_, id, item)| detail(call, identity, id, item));
        fields[format!("{title}DetailList")] = details.collect();
    }
    fields["Policies"] = of_list("Policy")
        .map(|(_, _, item)| policy::detail(call, item))
        .collect();
    reply(fields)
}

fn detail(call: &mut Call<'_>, identity: &Identity, id: &str, entity: &Value) -> Value {
    let mut children = |kind, fields: &[&str]| {
        Value::from_iter(
            call.list(kind, &key(id, ""))
                .iter()
                .map(|it| only(it, fields)),
        )
    };
    let inline = children(identity.inline, &["PolicyName", "PolicyDocument"]);
    let mut shown = entity.clone();
    shown["AttachedManagedPolicies"] = children(identity.attachment, &["PolicyName", "PolicyArn"]);
    let title = identity.entity.title;
    if title != "User" || inline != json!([]) {
        shown[format!("{title}PolicyList")] = inline;
    }
    match title {
        "User" => {
            let groups = group::of_user(call, entity).into_iter();
            shown["GroupList"] = groups.map(|(_, mut it)| it["GroupName"].take()).collect();
        }
        "Role" => {
            let profiles = profile::of_role(call, Some(View::List), entity);
            shown["InstanceProfileList"] = profiles.iter().map(|(_, it)| summary(it)).collect();
            shown["RoleLastUsed"] = json!({});
            shown["Description"].take();
            shown["MaxSessionDuration"].take();
        }
        _ => {}
    }
    shown
}
