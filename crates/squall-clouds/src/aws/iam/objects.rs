//! IAM's kinds of object: how a scenario gives one, and the errors that a stale view of it causes.

use super::entity::{IDENTITIES, Identity};
use super::{
    ACCESS_KEY, ACCOUNT_ALIAS, CREDENTIAL_REPORT, GROUP, LOGIN_PROFILE, MEMBERSHIP, MFA_DEVICE,
    OIDC_PROVIDER, ORGANIZATION_FEATURE, OUTBOUND_FEDERATION, PASSWORD_POLICY, POLICY, PROFILE,
    ROLE, SAML_PROVIDER, SERVER_CERTIFICATE, SERVICE_CREDENTIAL, SIGNING_CERTIFICATE, SSH_KEY,
    STS_PREFERENCES, USER, VIRTUAL_MFA_DEVICE, attachment, document, group, inline, mfa, policy,
    profile, provider, role, server_certificate, user,
};
use crate::aws::constraints;
use crate::{Answer, Call, Object};

const ACCOUNT: (&str, &str) = ("account", "Account");
const PATH: (&str, &str) = ("path", "Path");
const DESCRIPTION: (&str, &str) = ("description", "Description");

/// The calls that check the principals of a trust policy.
const TRUSTING: [&str; 2] = ["aws.iam.CreateRole", "aws.iam.UpdateAssumeRolePolicy"];

pub(super) fn all() -> Vec<Object> {
    let role = [
        ("name", "RoleName"),
        ("assume_role_policy", "AssumeRolePolicyDocument"),
        ("max_session_duration", "MaxSessionDuration"),
        DESCRIPTION,
        PATH,
        ACCOUNT,
    ];
    let principal = |object: Object, noun: &str| {
        let text = format!("Invalid principal in policy*:{noun}/");
        TRUSTING
            .iter()
            .fold(object, |object, operation| object.symptom(operation, &text))
    };
    let oidc = [
        ("url", "Url"),
        ("client_id_list", "ClientIDList"),
        ("thumbprint_list", "ThumbprintList"),
        ACCOUNT,
    ];
    let certificate = [
        ("name", "ServerCertificateName"),
        ("certificate_body", "CertificateBody"),
        ("certificate_chain", "CertificateChain"),
        ("private_key", "PrivateKey"),
        PATH,
        ACCOUNT,
    ];
    let mut objects = vec![
        principal(Object::new(ROLE), "role")
            .given(&role, give_role)
            .symptom("aws.iam", "The role with name * cannot be found")
            .symptom(
                "aws.sts",
                "is not authorized to perform: sts:AssumeRole on resource",
            )
            .symptom(
                "aws.sts",
                "Not authorized to perform sts:AssumeRoleWithWebIdentity",
            )
            .symptom(
                "databricks.account.CreateCredential",
                "Failed credential validation checks",
            ),
        principal(Object::new(USER), "user")
            .given(
                &[("name", "UserName"), PATH, ACCOUNT],
                checked("CreateUser", user::create),
            )
            .symptom("aws.iam", "The user with name * cannot be found"),
        Object::new(GROUP)
            .given(
                &[("name", "GroupName"), PATH, ACCOUNT],
                checked("CreateGroup", group::create),
            )
            .symptom("aws.iam", "The group with name * cannot be found"),
        Object::new(MEMBERSHIP).given(
            &[("group", "GroupName"), ("user", "UserName"), ACCOUNT],
            group::add_user,
        ),
        Object::new(POLICY)
            .given(
                &[
                    ("name", "PolicyName"),
                    ("policy", "PolicyDocument"),
                    DESCRIPTION,
                    PATH,
                    ACCOUNT,
                ],
                give_policy,
            )
            .symptom("aws.iam", "Policy * does not exist or is not attachable")
            .symptom("aws.iam", "NoSuchEntity*Policy * was not found"),
        Object::new(PROFILE)
            .given(
                &[
                    ("name", "InstanceProfileName"),
                    ("role", "RoleName"),
                    PATH,
                    ACCOUNT,
                ],
                give_profile,
            )
            .symptom("aws.ec2", "Invalid IAM Instance Profile")
            .symptom("aws.ec2", "has no associated IAM Roles")
            .symptom("aws.autoscaling", "Invalid IamInstanceProfile")
            .symptom("aws.iam", "Instance Profile * cannot be found"),
        Object::new(ACCESS_KEY)
            .symptom(
                "aws",
                "The security token included in the request is invalid",
            )
            .symptom(
                "aws.ec2",
                "AWS was not able to validate the provided access credentials",
            ),
        Object::new(LOGIN_PROFILE).symptom("aws.iam", "Login Profile for User * cannot be found"),
        Object::new(SSH_KEY).symptom("aws.iam", "The Public Key with id * cannot be found"),
        Object::new(OIDC_PROVIDER)
            .given(
                &oidc,
                checked("CreateOpenIDConnectProvider", provider::create_oidc),
            )
            .symptom("aws.iam", "OpenIDConnect Provider not found"),
        Object::new(SAML_PROVIDER).symptom("aws.iam", "Manifest not found for arn"),
        Object::new(SIGNING_CERTIFICATE),
        Object::new(SERVICE_CREDENTIAL),
        Object::new(SERVER_CERTIFICATE)
            .given(
                &certificate,
                checked("UploadServerCertificate", server_certificate::upload),
            )
            .symptom(
                "aws.iam",
                "The Server Certificate with name * cannot be found",
            ),
        Object::new(VIRTUAL_MFA_DEVICE)
            .given(
                &[
                    ("virtual_mfa_device_name", "VirtualMFADeviceName"),
                    PATH,
                    ACCOUNT,
                ],
                checked("CreateVirtualMFADevice", mfa::create_virtual),
            )
            .symptom("aws.iam", "MFA Device with serial number * does not exist"),
        Object::new(MFA_DEVICE),
        Object::new(OUTBOUND_FEDERATION)
            .symptom("aws.iam", "Outbound identity federation is disabled"),
        Object::new(ORGANIZATION_FEATURE),
        // Neither of these can be deleted, so neither is an orphan.
        Object::new(STS_PREFERENCES).bookkeeping(),
        Object::new(CREDENTIAL_REPORT).bookkeeping(),
        Object::new(ACCOUNT_ALIAS),
        Object::new(PASSWORD_POLICY).symptom(
            "aws.iam",
            "The Password Policy with domain name * cannot be found",
        ),
    ];
    objects.extend(IDENTITIES.into_iter().flat_map(policies_of));
    objects
}

fn policies_of(identity: &'static Identity) -> [Object; 2] {
    let (noun, name) = (identity.entity.noun, identity.entity.name_field());
    let inline = Object::new(identity.inline)
        .given(
            &[
                (noun, &name),
                ("name", "PolicyName"),
                ("policy", "PolicyDocument"),
                ACCOUNT,
            ],
            |call| {
                call.default_param("PolicyDocument", document::placeholder());
                constraints::check(call, &format!("aws.iam.Put{}Policy", identity.entity.title))?;
                inline::put(call, identity)
            },
        )
        .symptom(
            "aws.iam",
            &format!("The {noun} policy with name * cannot be found"),
        );
    let attachment = Object::new(identity.attachment).given(
        &[(noun, &name), ("policy_arn", "PolicyArn"), ACCOUNT],
        |call| attachment::attach(call, identity),
    );
    [inline, attachment]
}

/// A handler behind the checks that its operation makes of a request.
fn checked(
    action: &'static str,
    handler: fn(&mut Call<'_>) -> Answer,
) -> impl Fn(&mut Call<'_>) -> Answer {
    move |call| {
        constraints::check(call, &format!("aws.iam.{action}"))?;
        handler(call)
    }
}

fn give_role(call: &mut Call<'_>) -> Answer {
    call.default_param(
        "AssumeRolePolicyDocument",
        document::trusting("Service", "ec2.amazonaws.com"),
    );
    checked("CreateRole", role::create)(call)
}

fn give_policy(call: &mut Call<'_>) -> Answer {
    call.default_param("PolicyDocument", document::placeholder());
    checked("CreatePolicy", policy::create)(call)
}

fn give_profile(call: &mut Call<'_>) -> Answer {
    let created = checked("CreateInstanceProfile", profile::create)(call)?;
    if call.params.get("RoleName").is_some() {
        profile::add_role(call)?;
    }
    Ok(created)
}
