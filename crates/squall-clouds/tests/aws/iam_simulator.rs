//! The policy simulator, held to the rules of evaluation in IAM's user guide.

use serde_json::{Value, json};

use crate::{ALLOW, Fake};

fn policy(statements: &Value) -> String {
    json!({"Version": "2012-10-17", "Statement": statements}).to_string()
}

#[test]
fn a_denial_wins_and_a_boundary_only_narrows() {
    let mut aws = Fake::new();
    let own = policy(&json!([
        {"Effect": "Allow", "Action": "sqs:*", "Resource": "*"},
        {"Effect": "Deny", "Action": "s3:Delete*", "Resource": "*"},
    ]));
    aws.iam(&format!(
        "CreateUser UserName=ann
         CreateGroup GroupName=staff
         AddUserToGroup UserName=ann&GroupName=staff
         PutGroupPolicy GroupName=staff&PolicyName=all&PolicyDocument={ALLOW}
         PutUserPolicy UserName=ann&PolicyName=own&PolicyDocument={own}"
    ));
    let simulate = "SimulatePrincipalPolicy PolicySourceArn=arn:aws:iam::123456789012:user/ann&\
        ActionNames.member.1=S3:getobject&ActionNames.member.2=s3:DeleteBucket&ActionNames.member.3=sqs:SendMessage&\
        ActionNames.member.4=ec2:RunInstances";
    let decisions = |aws: &mut Fake| aws.iam(simulate).all("EvalDecision").join(" ");
    assert_eq!(
        decisions(&mut aws),
        "allowed explicitDeny allowed implicitDeny"
    );
    aws.iam("PutUserPermissionsBoundary UserName=ann&PermissionsBoundary=arn:aws:iam::aws:policy/AmazonS3FullAccess");
    assert_eq!(
        decisions(&mut aws),
        "allowed explicitDeny implicitDeny implicitDeny"
    );
    aws.iam("AttachUserPolicy UserName=ann&PolicyArn=arn:aws:iam::aws:policy/ReadOnlyAccess");
    let error = aws.iam_refuses(simulate);
    assert!(
        error.contains("it does not have the statements of"),
        "{error}"
    );
}

#[test]
fn a_condition_is_judged_by_its_operator() {
    let mut aws = Fake::new();
    for (operator, wanted, given, holds) in [
        ("StringEquals", "a", &["A"][..], false),
        ("StringEqualsIgnoreCase", "a", &["A"], true),
        ("StringLike", "a*", &["ab"], true),
        ("StringEquals", "a", &[], false),
        ("StringNotEquals", "a", &[], true),
        ("StringEqualsIfExists", "a", &[], true),
        ("ForAllValues:StringLike", "a*", &["ab", "b"], false),
        ("ForAnyValue:StringLike", "a*", &["ab", "b"], true),
        ("NumericLessThan", "10", &["9"], true),
        (
            "DateGreaterThan",
            "2030-01-01",
            &["2029-12-31T23:59:59Z"],
            false,
        ),
        ("IpAddress", "10.0.0.0/8", &["10.1.2.3"], true),
        ("NotIpAddress", "10.0.0.0/8", &["10.1.2.3"], false),
        (
            "ArnLike",
            "arn:aws:sqs:*:*:a*",
            &["arn:aws:sqs:eu-west-1:123456789012:ab"],
            true,
        ),
        ("Null", "true", &[], true),
    ] {
        let condition = json!({operator: {"s3:prefix": wanted}});
        let document = policy(
            &json!({"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": condition}),
        );
        let mut call = format!(
            "SimulateCustomPolicy ActionNames.member.1=s3:ListBucket&PolicyInputList.member.1={document}"
        );
        let entry = "ContextEntries.member.1";
        if !given.is_empty() {
            call += &format!("&{entry}.ContextKeyName=s3:prefix");
        }
        for (number, value) in (1..).zip(given) {
            call += &format!("&{entry}.ContextKeyValues.member.{number}={value}");
        }
        let decision = aws.iam(&call).one("EvalDecision");
        assert_eq!(
            decision == "allowed",
            holds,
            "{operator} {wanted} {given:?}"
        );
    }
}

#[test]
fn each_resource_gets_a_decision_and_the_action_the_strictest() {
    let document = policy(
        &json!({"Effect": "Allow", "Action": "s3:*", "NotResource": "arn:aws:s3:::secret/*"}),
    );
    let reply = Fake::new().iam(&format!(
        "SimulateCustomPolicy ActionNames.member.1=s3:GetObject&PolicyInputList.member.1={document}&\
         ResourceArns.member.1=arn:aws:s3:::open/a&ResourceArns.member.2=arn:aws:s3:::secret/a"
    ));
    assert_eq!(
        reply.all("EvalResourceDecision"),
        ["allowed", "implicitDeny"]
    );
    assert_eq!(reply.all("EvalDecision"), ["implicitDeny"]);
}
