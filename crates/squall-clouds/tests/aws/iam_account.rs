//! An account's reports and settings.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::{ALLOW, Fake};

#[test]
fn the_summary_counts_what_the_account_has() {
    let mut aws = Fake::new();
    aws.profile("web");
    aws.role("db");
    let summary = aws.iam(
        "SetSecurityTokenServicePreferences GlobalEndpointTokenVersion=v2Token
         GetAccountSummary",
    );
    for (key, value) in [
        ("Roles", 2),
        ("InstanceProfiles", 1),
        ("Groups", 0),
        ("GlobalEndpointTokenVersion", 2),
    ] {
        let entry = format!("<key>{key}</key><value>{value}</value>");
        assert!(summary.all("entry").contains(&entry), "{entry}");
    }
}

#[test]
fn a_page_of_the_details_is_cut_from_all_its_lists() {
    let mut aws = Fake::new();
    aws.role("web");
    aws.iam(&format!(
        "CreateUser UserName=ann
         CreateGroup GroupName=staff
         AddUserToGroup UserName=ann&GroupName=staff
         PutGroupPolicy GroupName=staff&PolicyName=own&PolicyDocument={ALLOW}"
    ));
    let list =
        "GetAccountAuthorizationDetails Filter.member.1=User&Filter.member.2=Group&MaxItems=1";
    let first = aws.iam(list);
    assert_eq!(first.all("PolicyName"), ["own"]);
    assert_eq!(first.one("UserDetailList"), "");
    let second = aws.iam(&format!("{list}&Marker={}", first.one("Marker")));
    assert_eq!(second.one("GroupList"), "<member>staff</member>");
    assert_eq!(second.one("IsTruncated"), "false");
}

#[test]
fn the_credential_report_is_made_on_request_and_lasts_four_hours() {
    let mut aws = Fake::new();
    let code = |aws: &mut Fake| aws.send("iam.GetCredentialReport", &[]).one("Code");
    assert_eq!(code(&mut aws), "ReportNotPresent");
    aws.iam("CreateUser UserName=lee,ann\nCreateAccessKey UserName=lee,ann");
    for state in ["STARTED", "COMPLETE"] {
        assert_eq!(aws.iam("GenerateCredentialReport").one("State"), state);
    }
    let content = BASE64_STANDARD.decode(aws.iam("GetCredentialReport").one("Content"));
    let content = String::from_utf8(content.unwrap()).unwrap();
    let (header, row) = content.split_once('\n').unwrap();
    let rest = row.strip_prefix(r#""lee,ann","arn:aws:iam::123456789012:user/lee,ann","#);
    let cells: Vec<_> = header
        .split(',')
        .skip(2)
        .zip(rest.unwrap().split(','))
        .collect();
    assert_eq!(cells.len(), 20);
    assert!(cells.contains(&("access_key_1_active", "true")));
    assert!(cells.contains(&("access_key_2_active", "false")));
    aws.wait(4 * 3600);
    assert_eq!(code(&mut aws), "ReportExpired");
}

#[test]
fn a_feature_that_is_on_is_an_orphan_unless_state_claims_it() {
    let mut aws = Fake::new();
    aws.symptom(
        "aws.iam.outbound_federation",
        "iam.GetOutboundWebIdentityFederationInfo",
        &[],
    );
    let issuer = aws
        .iam("EnableOutboundWebIdentityFederation")
        .one("IssuerIdentifier");
    assert!(
        aws.iam_refuses("EnableOutboundWebIdentityFederation")
            .starts_with("409 FeatureEnabled")
    );
    let organization = aws
        .iam("EnableOrganizationsRootSessions")
        .one("OrganizationId");
    let state = [
        (
            "aws_iam_outbound_web_identity_federation",
            json!({"issuer_identifier": issuer}),
        ),
        (
            "aws_iam_organizations_features",
            json!({"id": organization, "enabled_features": ["RootSessions"]}),
        ),
    ];
    assert_eq!((aws.audit(&[]).len(), aws.audit(&state).len()), (2, 0));
    aws.iam("DisableOutboundWebIdentityFederation\nDisableOrganizationsRootSessions");
    assert_eq!((aws.audit(&[]).len(), aws.audit(&state).len()), (0, 2));
}
