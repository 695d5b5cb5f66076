//! Every IAM operation.

use super::entity::{GROUPS, PROFILES, ROLES, SERVER_CERTIFICATES, USERS};
use super::provider::{OIDC, SAML};
use super::user_keys::{SERVICE_CREDENTIALS, SIGNING_CERTIFICATES, SSH_KEYS};
use super::{
    OIDC_PROVIDER, POLICY, PROFILE, ROLE, SAML_PROVIDER, SERVER_CERTIFICATE, USER,
    VIRTUAL_MFA_DEVICE, account, attachment, credential_report, credentials, group, inline,
    linked_role, mfa, overview, policy, profile, provider, role, server_certificate, settings,
    simulator, tags, user, user_keys,
};
use crate::View;
use crate::aws::Row;

pub(super) const ALL: &[Row] = &[
    // Roles
    ("CreateRole", role::create),
    ("GetRole", role::get),
    ("ListRoles", |call| ROLES.entity.list(call)),
    ("UpdateRole", role::update),
    ("DeleteRole", role::delete),
    ("UpdateRoleDescription", role::update_description),
    ("UpdateAssumeRolePolicy", role::update_trust),
    ("CreateServiceLinkedRole", linked_role::create),
    ("DeleteServiceLinkedRole", linked_role::delete),
    (
        "GetServiceLinkedRoleDeletionStatus",
        linked_role::get_deletion_status,
    ),
    ("TagRole", |call| {
        tags::tag(ROLES.entity.newest(call)?, ROLE, call)
    }),
    ("UntagRole", |call| {
        tags::untag(ROLES.entity.newest(call)?, ROLE, call)
    }),
    ("ListRoleTags", |call| {
        tags::list(ROLES.entity.get(call)?, ROLE, call)
    }),
    ("PutRolePolicy", |call| inline::put(call, &ROLES)),
    ("GetRolePolicy", |call| inline::get(call, &ROLES)),
    ("ListRolePolicies", |call| inline::list(call, &ROLES)),
    ("DeleteRolePolicy", |call| inline::delete(call, &ROLES)),
    ("AttachRolePolicy", |call| attachment::attach(call, &ROLES)),
    ("ListAttachedRolePolicies", |call| {
        attachment::list(call, &ROLES)
    }),
    ("DetachRolePolicy", |call| attachment::detach(call, &ROLES)),
    ("PutRolePermissionsBoundary", |call| {
        attachment::put_boundary(call, &ROLES)
    }),
    ("DeleteRolePermissionsBoundary", |call| {
        attachment::delete_boundary(call, &ROLES)
    }),
    // Users
    ("CreateUser", user::create),
    ("GetUser", user::get),
    ("ListUsers", |call| USERS.entity.list(call)),
    ("UpdateUser", user::update),
    ("DeleteUser", user::delete),
    ("TagUser", |call| {
        tags::tag(USERS.entity.newest(call)?, USER, call)
    }),
    ("UntagUser", |call| {
        tags::untag(USERS.entity.newest(call)?, USER, call)
    }),
    ("ListUserTags", |call| {
        tags::list(USERS.entity.get(call)?, USER, call)
    }),
    ("PutUserPolicy", |call| inline::put(call, &USERS)),
    ("GetUserPolicy", |call| inline::get(call, &USERS)),
    ("ListUserPolicies", |call| inline::list(call, &USERS)),
    ("DeleteUserPolicy", |call| inline::delete(call, &USERS)),
    ("AttachUserPolicy", |call| attachment::attach(call, &USERS)),
    ("ListAttachedUserPolicies", |call| {
        attachment::list(call, &USERS)
    }),
    ("DetachUserPolicy", |call| attachment::detach(call, &USERS)),
    ("PutUserPermissionsBoundary", |call| {
        attachment::put_boundary(call, &USERS)
    }),
    ("DeleteUserPermissionsBoundary", |call| {
        attachment::delete_boundary(call, &USERS)
    }),
    // Groups
    ("CreateGroup", group::create),
    ("GetGroup", group::get),
    ("ListGroups", |call| GROUPS.entity.list(call)),
    ("UpdateGroup", group::update),
    ("DeleteGroup", group::delete),
    ("AddUserToGroup", group::add_user),
    ("ListGroupsForUser", group::list_for_user),
    ("RemoveUserFromGroup", group::remove_user),
    ("PutGroupPolicy", |call| inline::put(call, &GROUPS)),
    ("GetGroupPolicy", |call| inline::get(call, &GROUPS)),
    ("ListGroupPolicies", |call| inline::list(call, &GROUPS)),
    ("DeleteGroupPolicy", |call| inline::delete(call, &GROUPS)),
    ("AttachGroupPolicy", |call| {
        attachment::attach(call, &GROUPS)
    }),
    ("ListAttachedGroupPolicies", |call| {
        attachment::list(call, &GROUPS)
    }),
    ("DetachGroupPolicy", |call| {
        attachment::detach(call, &GROUPS)
    }),
    // Managed policies
    ("CreatePolicy", policy::create),
    ("GetPolicy", policy::get),
    ("ListPolicies", policy::list),
    ("DeletePolicy", policy::delete),
    ("CreatePolicyVersion", policy::create_version),
    ("GetPolicyVersion", policy::get_version),
    ("ListPolicyVersions", policy::list_versions),
    ("SetDefaultPolicyVersion", policy::set_default_version),
    ("DeletePolicyVersion", policy::delete_version),
    ("ListEntitiesForPolicy", attachment::list_entities),
    ("TagPolicy", |call| {
        tags::tag(policy::own(call)?, POLICY, call)
    }),
    ("UntagPolicy", |call| {
        tags::untag(policy::own(call)?, POLICY, call)
    }),
    ("ListPolicyTags", |call| {
        tags::list(policy::find(call, Some(View::Get))?, POLICY, call)
    }),
    // Instance profiles
    ("CreateInstanceProfile", profile::create),
    ("GetInstanceProfile", profile::get),
    ("ListInstanceProfiles", |call| PROFILES.list(call)),
    ("ListInstanceProfilesForRole", profile::list_for_role),
    ("DeleteInstanceProfile", profile::delete),
    ("AddRoleToInstanceProfile", profile::add_role),
    ("RemoveRoleFromInstanceProfile", profile::remove_role),
    ("TagInstanceProfile", |call| {
        tags::tag(PROFILES.newest(call)?, PROFILE, call)
    }),
    ("UntagInstanceProfile", |call| {
        tags::untag(PROFILES.newest(call)?, PROFILE, call)
    }),
    ("ListInstanceProfileTags", |call| {
        tags::list(PROFILES.get(call)?, PROFILE, call)
    }),
    // Users' credentials
    ("CreateAccessKey", credentials::create_access_key),
    ("ListAccessKeys", credentials::list_access_keys),
    (
        "GetAccessKeyLastUsed",
        credentials::get_access_key_last_used,
    ),
    ("UpdateAccessKey", credentials::update_access_key),
    ("DeleteAccessKey", credentials::delete_access_key),
    ("CreateLoginProfile", credentials::create_login_profile),
    ("GetLoginProfile", credentials::get_login_profile),
    ("UpdateLoginProfile", credentials::update_login_profile),
    ("DeleteLoginProfile", credentials::delete_login_profile),
    ("UploadSSHPublicKey", user_keys::upload_ssh_key),
    ("GetSSHPublicKey", user_keys::get_ssh_key),
    ("ListSSHPublicKeys", user_keys::list_ssh_keys),
    ("UpdateSSHPublicKey", |call| SSH_KEYS.update(call)),
    ("DeleteSSHPublicKey", |call| SSH_KEYS.delete(call)),
    (
        "UploadSigningCertificate",
        user_keys::upload_signing_certificate,
    ),
    (
        "ListSigningCertificates",
        user_keys::list_signing_certificates,
    ),
    ("UpdateSigningCertificate", |call| {
        SIGNING_CERTIFICATES.update(call)
    }),
    ("DeleteSigningCertificate", |call| {
        SIGNING_CERTIFICATES.delete(call)
    }),
    (
        "CreateServiceSpecificCredential",
        user_keys::create_service_credential,
    ),
    (
        "ListServiceSpecificCredentials",
        user_keys::list_service_credentials,
    ),
    (
        "ResetServiceSpecificCredential",
        user_keys::reset_service_credential,
    ),
    ("UpdateServiceSpecificCredential", |call| {
        SERVICE_CREDENTIALS.update(call)
    }),
    ("DeleteServiceSpecificCredential", |call| {
        SERVICE_CREDENTIALS.delete(call)
    }),
    // MFA devices
    ("CreateVirtualMFADevice", mfa::create_virtual),
    ("ListVirtualMFADevices", mfa::list_virtual),
    ("DeleteVirtualMFADevice", mfa::delete_virtual),
    ("EnableMFADevice", mfa::enable),
    ("ListMFADevices", mfa::list),
    ("ResyncMFADevice", mfa::resync),
    ("DeactivateMFADevice", mfa::deactivate),
    ("TagMFADevice", |call| {
        tags::tag(mfa::find_virtual(call, None)?, VIRTUAL_MFA_DEVICE, call)
    }),
    ("UntagMFADevice", |call| {
        tags::untag(mfa::find_virtual(call, None)?, VIRTUAL_MFA_DEVICE, call)
    }),
    ("ListMFADeviceTags", |call| {
        tags::list(
            mfa::find_virtual(call, Some(View::Get))?,
            VIRTUAL_MFA_DEVICE,
            call,
        )
    }),
    // Server certificates
    ("UploadServerCertificate", server_certificate::upload),
    ("GetServerCertificate", server_certificate::get),
    ("ListServerCertificates", server_certificate::list),
    ("UpdateServerCertificate", server_certificate::update),
    ("DeleteServerCertificate", server_certificate::delete),
    ("TagServerCertificate", |call| {
        tags::tag(SERVER_CERTIFICATES.newest(call)?, SERVER_CERTIFICATE, call)
    }),
    ("UntagServerCertificate", |call| {
        tags::untag(SERVER_CERTIFICATES.newest(call)?, SERVER_CERTIFICATE, call)
    }),
    ("ListServerCertificateTags", |call| {
        tags::list(SERVER_CERTIFICATES.get(call)?, SERVER_CERTIFICATE, call)
    }),
    // OIDC providers
    ("CreateOpenIDConnectProvider", provider::create_oidc),
    ("GetOpenIDConnectProvider", |call| OIDC.get(call)),
    ("ListOpenIDConnectProviders", |call| OIDC.list(call)),
    ("DeleteOpenIDConnectProvider", provider::delete_oidc),
    (
        "UpdateOpenIDConnectProviderThumbprint",
        provider::update_thumbprints,
    ),
    ("AddClientIDToOpenIDConnectProvider", |call| {
        provider::set_client(call, true)
    }),
    ("RemoveClientIDFromOpenIDConnectProvider", |call| {
        provider::set_client(call, false)
    }),
    ("TagOpenIDConnectProvider", |call| {
        tags::tag(OIDC.find(call, None)?, OIDC_PROVIDER, call)
    }),
    ("UntagOpenIDConnectProvider", |call| {
        tags::untag(OIDC.find(call, None)?, OIDC_PROVIDER, call)
    }),
    ("ListOpenIDConnectProviderTags", |call| {
        tags::list(OIDC.find(call, Some(View::Get))?, OIDC_PROVIDER, call)
    }),
    // SAML providers
    ("CreateSAMLProvider", provider::create_saml),
    ("GetSAMLProvider", |call| SAML.get(call)),
    ("ListSAMLProviders", |call| SAML.list(call)),
    ("DeleteSAMLProvider", provider::delete_saml),
    ("UpdateSAMLProvider", provider::update_saml),
    ("TagSAMLProvider", |call| {
        tags::tag(SAML.find(call, None)?, SAML_PROVIDER, call)
    }),
    ("UntagSAMLProvider", |call| {
        tags::untag(SAML.find(call, None)?, SAML_PROVIDER, call)
    }),
    ("ListSAMLProviderTags", |call| {
        tags::list(SAML.find(call, Some(View::Get))?, SAML_PROVIDER, call)
    }),
    // The account
    ("CreateAccountAlias", account::create_alias),
    ("ListAccountAliases", account::list_aliases),
    ("DeleteAccountAlias", account::delete_alias),
    (
        "UpdateAccountPasswordPolicy",
        account::update_password_policy,
    ),
    ("GetAccountPasswordPolicy", account::get_password_policy),
    (
        "DeleteAccountPasswordPolicy",
        account::delete_password_policy,
    ),
    (
        "SetSecurityTokenServicePreferences",
        settings::set_sts_preferences,
    ),
    (
        "EnableOutboundWebIdentityFederation",
        settings::enable_outbound_federation,
    ),
    (
        "GetOutboundWebIdentityFederationInfo",
        settings::get_outbound_federation,
    ),
    (
        "DisableOutboundWebIdentityFederation",
        settings::disable_outbound_federation,
    ),
    ("ListOrganizationsFeatures", |call| {
        settings::list_features(call, Some(View::List))
    }),
    ("EnableOrganizationsRootCredentialsManagement", |call| {
        settings::enable_feature(call, "RootCredentialsManagement")
    }),
    ("DisableOrganizationsRootCredentialsManagement", |call| {
        settings::disable_feature(call, "RootCredentialsManagement")
    }),
    ("EnableOrganizationsRootSessions", |call| {
        settings::enable_feature(call, "RootSessions")
    }),
    ("DisableOrganizationsRootSessions", |call| {
        settings::disable_feature(call, "RootSessions")
    }),
    // Reports
    ("GetAccountSummary", overview::get_summary),
    ("GetAccountAuthorizationDetails", overview::get_details),
    ("GenerateCredentialReport", credential_report::generate),
    ("GetCredentialReport", credential_report::get),
    ("SimulateCustomPolicy", simulator::simulate_custom),
    ("SimulatePrincipalPolicy", simulator::simulate_principal),
];
