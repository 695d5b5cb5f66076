//! The terraform resource types that IAM serves, and the objects that each claims in state.

use serde_json::Value;

use super::attachment::attachment_key;
use super::entity::{GROUPS, Identity, ROLES, USERS};
use super::provider::provider_key;
use super::{
    ACCESS_KEY, ACCOUNT_ALIAS, GROUP, LOGIN_PROFILE, MEMBERSHIP, OIDC_PROVIDER,
    ORGANIZATION_FEATURE, OUTBOUND_FEDERATION, PASSWORD_POLICY, POLICY, PROFILE, ROLE,
    SAML_PROVIDER, SERVER_CERTIFICATE, SERVICE_CREDENTIAL, SIGNING_CERTIFICATE, SSH_KEY,
    STS_PREFERENCES, USER, VIRTUAL_MFA_DEVICE, key,
};
use crate::aws::{Arn, items, text};
use crate::{Claim, Kind, Resource};

pub(super) const DATA_SOURCES: [&str; 20] = [
    "aws_iam_access_keys",
    "aws_iam_account_alias",
    "aws_iam_group",
    "aws_iam_instance_profile",
    "aws_iam_instance_profiles",
    "aws_iam_openid_connect_provider",
    "aws_iam_outbound_web_identity_federation",
    "aws_iam_policy",
    "aws_iam_policy_document",
    "aws_iam_principal_policy_simulation",
    "aws_iam_role",
    "aws_iam_role_policies",
    "aws_iam_role_policy_attachments",
    "aws_iam_roles",
    "aws_iam_saml_provider",
    "aws_iam_server_certificate",
    "aws_iam_session_context",
    "aws_iam_user",
    "aws_iam_user_ssh_key",
    "aws_iam_users",
];

pub(super) fn all() -> Vec<Resource> {
    vec![
        Resource::new("aws_iam_role", ROLE, role),
        Resource::new("aws_iam_service_linked_role", ROLE, |state| {
            vec![named(ROLE, state)]
        }),
        Resource::new("aws_iam_user", USER, |state| vec![named(USER, state)]),
        Resource::new("aws_iam_group", GROUP, |state| vec![named(GROUP, state)]),
        Resource::new("aws_iam_policy", POLICY, |state| vec![named(POLICY, state)]),
        Resource::new("aws_iam_instance_profile", PROFILE, |state| {
            vec![named(PROFILE, state)]
        }),
        Resource::new("aws_iam_role_policy", ROLES.inline, |state| {
            inline(&ROLES, state)
        }),
        Resource::new("aws_iam_user_policy", USERS.inline, |state| {
            inline(&USERS, state)
        }),
        Resource::new("aws_iam_group_policy", GROUPS.inline, |state| {
            inline(&GROUPS, state)
        }),
        Resource::new(
            "aws_iam_role_policy_attachment",
            ROLES.attachment,
            |state| attachment(&ROLES, state),
        ),
        Resource::new(
            "aws_iam_user_policy_attachment",
            USERS.attachment,
            |state| attachment(&USERS, state),
        ),
        Resource::new(
            "aws_iam_group_policy_attachment",
            GROUPS.attachment,
            |state| attachment(&GROUPS, state),
        ),
        Resource::new(
            "aws_iam_policy_attachment",
            ROLES.attachment,
            attachments_of_policy,
        ),
        Resource::new("aws_iam_role_policies_exclusive", ROLES.inline, |_| {
            Vec::new()
        }),
        Resource::new("aws_iam_user_policies_exclusive", USERS.inline, |_| {
            Vec::new()
        }),
        Resource::new("aws_iam_group_policies_exclusive", GROUPS.inline, |_| {
            Vec::new()
        }),
        Resource::new(
            "aws_iam_role_policy_attachments_exclusive",
            ROLES.attachment,
            |it| exclusive(&ROLES, it),
        ),
        Resource::new(
            "aws_iam_user_policy_attachments_exclusive",
            USERS.attachment,
            |it| exclusive(&USERS, it),
        ),
        Resource::new(
            "aws_iam_group_policy_attachments_exclusive",
            GROUPS.attachment,
            |it| exclusive(&GROUPS, it),
        ),
        Resource::new("aws_iam_group_membership", MEMBERSHIP, |state| {
            let group = text(state, "group");
            texts(state, "users")
                .map(|user| within(MEMBERSHIP, group, user))
                .chain([all_of(MEMBERSHIP, group)])
                .collect()
        }),
        Resource::new("aws_iam_user_group_membership", MEMBERSHIP, |state| {
            texts(state, "groups")
                .map(|group| within(MEMBERSHIP, group, text(state, "user")))
                .collect()
        }),
        Resource::new("aws_iam_access_key", ACCESS_KEY, |state| {
            vec![Claim::owns(ACCESS_KEY, text(state, "id"))]
        }),
        Resource::new("aws_iam_user_login_profile", LOGIN_PROFILE, |state| {
            vec![Claim::owns_in_providers_account(
                LOGIN_PROFILE,
                text(state, "user").to_lowercase(),
            )]
        }),
        Resource::new("aws_iam_user_ssh_key", SSH_KEY, |state| {
            vec![within(SSH_KEY, text(state, "username"), text(state, "id"))]
        }),
        Resource::new(
            "aws_iam_signing_certificate",
            SIGNING_CERTIFICATE,
            |state| {
                let (id, user) = text(state, "id").split_once(':').unwrap_or_default();
                vec![within(SIGNING_CERTIFICATE, user, id)]
            },
        ),
        Resource::new(
            "aws_iam_service_specific_credential",
            SERVICE_CREDENTIAL,
            |state| {
                let id = text(state, "id").rsplit(':').next().unwrap_or_default();
                vec![within(SERVICE_CREDENTIAL, text(state, "user_name"), id)]
            },
        ),
        Resource::new(
            "aws_iam_server_certificate",
            SERVER_CERTIFICATE,
            server_certificate,
        ),
        Resource::new("aws_iam_virtual_mfa_device", VIRTUAL_MFA_DEVICE, |state| {
            vec![named(VIRTUAL_MFA_DEVICE, state)]
        }),
        Resource::new(
            "aws_iam_security_token_service_preferences",
            STS_PREFERENCES,
            |_| Vec::new(),
        ),
        Resource::new(
            "aws_iam_outbound_web_identity_federation",
            OUTBOUND_FEDERATION,
            |state| {
                let issuer = state["issuer_identifier"].clone();
                let name = text(state, "issuer_identifier");
                vec![Claim::owns_where(
                    OUTBOUND_FEDERATION,
                    name,
                    move |_, stored| stored["IssuerIdentifier"] == issuer,
                )]
            },
        ),
        Resource::new(
            "aws_iam_organizations_features",
            ORGANIZATION_FEATURE,
            organization_features,
        ),
        Resource::new("aws_iam_openid_connect_provider", OIDC_PROVIDER, |state| {
            provider(OIDC_PROVIDER, state)
        }),
        Resource::new("aws_iam_saml_provider", SAML_PROVIDER, |state| {
            provider(SAML_PROVIDER, state)
        }),
        Resource::new("aws_iam_account_alias", ACCOUNT_ALIAS, |state| {
            let alias = state["account_alias"].clone();
            let name = text(state, "account_alias");
            vec![Claim::owns_where(ACCOUNT_ALIAS, name, move |_, stored| {
                stored["AccountAlias"] == alias
            })]
        }),
        Resource::new(
            "aws_iam_account_password_policy",
            PASSWORD_POLICY,
            |state| {
                let any = Claim::owns_where(PASSWORD_POLICY, text(state, "id"), |_, _| true);
                vec![any.in_providers_account()]
            },
        ),
    ]
}

fn texts<'a>(state: &'a Value, attribute: &str) -> impl Iterator<Item = &'a str> {
    items(state, attribute).iter().filter_map(Value::as_str)
}

/// State has no usable ARN for a resource that was tainted before its first read.
fn named(kind: Kind<'_>, state: &Value) -> Claim {
    match Arn::parse(text(state, "arn")).or(Arn::parse(text(state, "id"))) {
        Some(arn) => Claim::owns(kind, key(arn.account, arn.name())).in_account(arn.account),
        None => Claim::owns_in_providers_account(kind, text(state, "id").to_lowercase()),
    }
}

fn within(kind: Kind<'_>, owner: &str, name: &str) -> Claim {
    Claim::owns_in_providers_account(kind, key(&owner.to_lowercase(), name))
}

/// All that a principal has of a kind. A resource that reads the whole list takes up at its next refresh what it lacks.
fn all_of(kind: Kind<'_>, owner: &str) -> Claim {
    let owner = owner.to_lowercase();
    let is_of_owner = move |id: &str, _: &Value| id.split('/').nth(1) == Some(&owner);
    Claim::owns_where(kind, "", is_of_owner)
        .in_providers_account()
        .if_it_exists()
}

fn attached(identity: &Identity, owner: &str, policy_arn: &str) -> Claim {
    Claim::owns_in_providers_account(
        identity.attachment,
        attachment_key(&owner.to_lowercase(), policy_arn),
    )
}

/// A role can hold its policies itself. A refresh also lists there those of other resources, which may since be gone.
fn role(state: &Value) -> Vec<Claim> {
    let name = text(state, "id");
    let inline = items(state, "inline_policy")
        .iter()
        .map(|policy| within(ROLES.inline, name, text(policy, "name")));
    let managed = texts(state, "managed_policy_arns").map(|arn| attached(&ROLES, name, arn));
    inline
        .chain(managed)
        .map(Claim::if_it_exists)
        .chain([named(ROLE, state)])
        .collect()
}

/// The id is `owner:name`, and is there even where the name was generated.
fn inline(identity: &Identity, state: &Value) -> Vec<Claim> {
    let (owner, name) = text(state, "id").split_once(':').unwrap_or_default();
    vec![within(identity.inline, owner, name)]
}

fn attachment(identity: &Identity, state: &Value) -> Vec<Claim> {
    vec![attached(
        identity,
        text(state, identity.entity.noun),
        text(state, "policy_arn"),
    )]
}

/// It reads all of a policy's attachments, so one that it does not list is no orphan.
fn attachments_of_policy(state: &Value) -> Vec<Claim> {
    let arn = text(state, "policy_arn");
    let claims = |(identity, attribute): (&'static Identity, _)| {
        let policy = attachment_key("", arn);
        let is_of_policy =
            move |id: &str, _: &Value| id.splitn(3, '/').nth(2) == policy.strip_prefix('/');
        let all = Claim::owns_where(identity.attachment, "", is_of_policy)
            .in_providers_account()
            .if_it_exists();
        texts(state, attribute)
            .map(move |owner| attached(identity, owner, arn))
            .chain([all])
    };
    [(&ROLES, "roles"), (&USERS, "users"), (&GROUPS, "groups")]
        .into_iter()
        .flat_map(claims)
        .collect()
}

fn exclusive(identity: &Identity, state: &Value) -> Vec<Claim> {
    let owner = text(state, &format!("{}_name", identity.entity.noun));
    let listed = texts(state, "policy_arns").map(|arn| attached(identity, owner, arn));
    listed.chain([all_of(identity.attachment, owner)]).collect()
}

fn provider(kind: Kind<'_>, state: &Value) -> Vec<Claim> {
    vec![Claim::owns(
        kind,
        provider_key(text(state, "id")).unwrap_or_default(),
    )]
}

/// Its id is in state before its ARN is, and stays the same when it is renamed.
fn server_certificate(state: &Value) -> Vec<Claim> {
    let id = state["id"].clone();
    let has_id = move |_: &str, stored: &Value| stored["ServerCertificateId"] == id;
    vec![Claim::owns_where(
        SERVER_CERTIFICATE,
        text(state, "name"),
        has_id,
    )]
}

/// It reads all the features, so one that it does not list is no orphan.
fn organization_features(state: &Value) -> Vec<Claim> {
    let account = text(state, "id").trim_start_matches("o-");
    let listed = texts(state, "enabled_features")
        .map(|name| Claim::owns(ORGANIZATION_FEATURE, key(account, name)));
    listed
        .chain([Claim::covers(ORGANIZATION_FEATURE, key(account, ""))])
        .collect()
}
