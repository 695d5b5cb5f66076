//! The fields that IAM's replies have and lack, and what AWS chooses for itself.

use serde_json::json;
use squall_clouds::Advice;

use crate::{ALLOW, Fake, TRUST, Xml};

/// Those of the space-separated elements that a reply has.
fn present(reply: &Xml, names: &str) -> String {
    let has = |name: &&str| !reply.all(name).is_empty();
    names.split(' ').filter(has).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_operation_shows_its_own_part_of_a_role() {
    let mut aws = Fake::new();
    let fields = "Description MaxSessionDuration RoleLastUsed Tags";
    let create = format!("CreateRole RoleName=web&Description=a&AssumeRolePolicyDocument={TRUST}");
    let tag = "TagRole RoleName=web&Tags.member.1.Key=a&Tags.member.1.Value=b";
    for (call, expected) in [
        (&*create, ""),
        (
            "GetRole RoleName=web",
            "Description MaxSessionDuration RoleLastUsed",
        ),
        (tag, ""),
        ("GetRole RoleName=web", fields),
        ("ListRoles", "Description MaxSessionDuration"),
        (
            "UpdateRoleDescription RoleName=web&Description=b",
            "Description",
        ),
    ] {
        assert_eq!(present(&aws.iam(call), fields), expected, "{call}");
    }
}

#[test]
fn a_policy_has_its_description_and_empty_tags_only_when_it_is_read() {
    let mut aws = Fake::new();
    let created = aws.iam(&format!(
        "CreatePolicy PolicyName=it&Description=a&PolicyDocument={ALLOW}"
    ));
    let read = aws.iam(&format!("GetPolicy PolicyArn={}", created.one("Arn")));
    assert_eq!(present(&created, "Description Tags"), "");
    assert_eq!(present(&read, "Description Tags"), "Description Tags");
}

#[test]
fn a_reply_has_a_result_element_only_if_the_model_gives_it_one() {
    let mut aws = Fake::new();
    aws.role("web");
    for (action, expected) in [("UpdateRole", 1), ("DeleteRole", 0)] {
        let reply = aws.iam(&format!("{action} RoleName=web"));
        assert_eq!(reply.all(&format!("{action}Result")).len(), expected);
    }
}

#[test]
fn a_service_linked_role_gets_its_name_and_its_policy_from_aws() {
    let mut aws = Fake::new();
    let create = "CreateServiceLinkedRole AWSServiceName";
    let arn = aws.iam(&format!("{create}=acm.amazonaws.com")).one("Arn");
    let name = "AWSServiceRoleForCertificateManager";
    assert_eq!(
        arn,
        format!("arn:aws:iam::123456789012:role/aws-service-role/acm.amazonaws.com/{name}")
    );
    let attached = aws.iam(&format!("ListAttachedRolePolicies RoleName={name}"));
    assert_eq!(
        attached.all("PolicyName"),
        ["CertificateManagerServiceRolePolicy"]
    );
    let state = [("aws_iam_service_linked_role", json!({"id": arn}))];
    assert_eq!(aws.audit(&state), [""; 0]);
    assert_eq!(aws.audit(&[]).len(), 1);
    for (call, start) in [
        (
            format!("{create}=acm.amazonaws.com"),
            "400 InvalidInput: Service role name",
        ),
        (
            format!("{create}=acm.amazonaws.com&CustomSuffix=a"),
            "400 InvalidInput: Custom suffix is not allowed",
        ),
        (
            format!("DeleteRole RoleName={name}"),
            "400 UnmodifiableEntity",
        ),
        (
            format!(
                "DetachRolePolicy RoleName={name}&PolicyArn={}",
                attached.one("PolicyArn")
            ),
            "400 UnmodifiableEntity",
        ),
    ] {
        assert!(aws.iam_refuses(&call).starts_with(start), "{call}");
    }
    let suffixed = aws.iam(&format!(
        "{create}=autoscaling.amazonaws.com&CustomSuffix=web"
    ));
    assert_eq!(suffixed.one("RoleName"), "AWSServiceRoleForAutoScaling_web");
    let task = aws
        .iam(&format!("DeleteServiceLinkedRole RoleName={name}"))
        .one("DeletionTaskId");
    let status = aws.iam(&format!(
        "GetServiceLinkedRoleDeletionStatus DeletionTaskId={task}"
    ));
    assert_eq!(status.one("Status"), "SUCCEEDED");
    let users = aws.iam(&format!(
        "ListEntitiesForPolicy PolicyArn={}",
        attached.one("PolicyArn")
    ));
    assert_eq!(users.all("RoleName"), [""; 0]);
}

#[test]
fn a_policy_of_aws_has_its_own_statements_and_is_only_at_its_own_path() {
    let mut aws = Fake::new();
    let arn = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole";
    let version = aws
        .iam(&format!("GetPolicy PolicyArn={arn}"))
        .one("DefaultVersionId");
    let read = aws.iam(&format!(
        "GetPolicyVersion PolicyArn={arn}&VersionId={version}"
    ));
    assert!(read.one("Document").contains("logs%3APutLogEvents"));
    let misplaced = aws.iam_refuses(&format!(
        "GetPolicy PolicyArn={}",
        arn.replace("service-role/", "")
    ));
    assert!(misplaced.starts_with("404 NoSuchEntity"), "{misplaced}");
}

#[test]
fn an_orphan_is_imported_by_the_id_that_the_provider_documents() {
    let mut aws = Fake::new();
    aws.give("aws.iam.user", json!({"name": "Ann"}));
    let audit = "arn:aws:iam::aws:policy/SecurityAudit";
    let (put, attach) = (
        format!("PutUserPolicy UserName=ann&PolicyName=Own&PolicyDocument={ALLOW}"),
        format!("AttachUserPolicy UserName=ann&PolicyArn={audit}"),
    );
    for (call, type_name, expected) in [
        ("CreateGroup GroupName=staff", "aws_iam_group", "staff"),
        (&put, "aws_iam_user_policy", "Ann:Own"),
        (
            &attach,
            "aws_iam_user_policy_attachment",
            &format!("Ann/{audit}"),
        ),
        (
            "CreateAccountAlias AccountAlias=acme",
            "aws_iam_account_alias",
            "acme",
        ),
        (
            "EnableOrganizationsRootSessions",
            "aws_iam_organizations_features",
            "o-123456789012",
        ),
    ] {
        let mut aws = Fake {
            world: aws.world.clone(),
            ..Fake::new()
        };
        aws.iam(call);
        let orphan = aws.world.audit(&[]).orphans[0].object.to_string();
        let (kind, key) = orphan.split_once('/').unwrap();
        let stored = aws.world.store().newest(kind, key).map(AsRef::as_ref);
        let rows = aws.world.clouds().catalogs().flat_map(|(_, it)| &it.advice);
        assert_eq!(
            Advice::import_id(rows, type_name, key, stored).unwrap(),
            expected
        );
    }
}
