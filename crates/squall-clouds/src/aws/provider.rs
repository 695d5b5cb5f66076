//! The AWS provider, as the toolchain and `squall replay` know it.

use crate::{Advice, Provider};

pub(crate) const PROVIDERS: &[Provider] = &[Provider {
    kept_settings: &["alias", "region", "max_retries", "retry_mode"],
    default_settings: &[("region", "us-east-1")],
    expiring_sign_in: r#"assume_role { role_arn = "arn:aws:iam::123456789012:role/deployer" }"#,
    computed_data_sources: &[
        "aws_iam_policy_document",
        "aws_partition",
        "aws_region",
        "aws_arn",
    ],
    builtin_names: &["arn:aws:iam::aws:.*"],
    any_resource: Some("aws_iam_role"),
    error_words: &[r"\bIAM\b", "amazonaws", r"\bEC2\b"],
    unrouted_hosts: &[r"^(?:iam|sts|ec2|autoscaling)\.(?:[\w-]+\.)?amazonaws\.com"],
    lacks_terraforms_versions: true,
    ..Provider::new(
        "aws",
        "hashicorp/aws",
        "6.46.0",
        "2.7.0",
        include_str!("examples.tf"),
    )
}];

pub(super) const ADVICE: &[Advice] = &[
    Advice::RetrySetting {
        provider: "hashicorp/aws",
        name: "max_retries",
        value: 25,
    },
    import("aws_iam_policy", "{Arn}"),
    import("aws_iam_*_provider", "{Arn}"),
    import("aws_iam_service_linked_role", "{Arn}"),
    import("aws_iam_role_policy", "{RoleName}:{PolicyName}"),
    import("aws_iam_role_policy_attachment", "{RoleName}/{PolicyArn}"),
    import("aws_iam_user_policy", "{UserName}:{PolicyName}"),
    import("aws_iam_user_policy_attachment", "{UserName}/{PolicyArn}"),
    import("aws_iam_group_policy", "{GroupName}:{PolicyName}"),
    import("aws_iam_group_policy_attachment", "{GroupName}/{PolicyArn}"),
    import("aws_iam_user_group_membership", "{UserName}/{GroupName}"),
    import("aws_iam_user_ssh_key", "{UserName}:{SSHPublicKeyId}:SSH"),
    import("aws_iam_signing_certificate", "{CertificateId}:{UserName}"),
    import(
        "aws_iam_service_specific_credential",
        "{ServiceName}:{UserName}:{ServiceSpecificCredentialId}",
    ),
    import("aws_iam_server_certificate", "{ServerCertificateName}"),
    import("aws_iam_virtual_mfa_device", "{SerialNumber}"),
    import("aws_iam_account_alias", "{AccountAlias}"),
    import("aws_iam_organizations_features", "{OrganizationId}"),
    import("aws_*", "{key}"),
];

const fn import(resource_type: &'static str, template: &'static str) -> Advice {
    Advice::ImportId {
        resource_type,
        template,
    }
}
