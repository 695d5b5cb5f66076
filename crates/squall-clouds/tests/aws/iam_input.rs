//! What IAM and STS refuse. The wording is that of refusals recorded from AWS, where there is one.

use serde_json::{Value, json};

use crate::{ALLOW, Fake, TRUST, form};

const SYNTAX: &str = "Syntax errors in policy.";
const LEGACY: &str = "The policy failed legacy parsing";

/// A document of one statement, which is `base` with these changes. A `null` takes an element away.
fn document(mut base: Value, changes: &Value) -> String {
    let statement = base.as_object_mut().unwrap();
    statement.extend(changes.as_object().unwrap().clone());
    statement.retain(|_, value| !value.is_null());
    json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
}

/// The message with which `op` refuses a document. It is empty if the document is taken.
fn verdict(op: &str, param: &str, document: &str) -> String {
    let mut aws = Fake::new();
    aws.role("web");
    let reply = aws.send(
        op,
        &[("RoleName", "web"), ("PolicyName", "it"), (param, document)],
    );
    if reply.0.status != 200 {
        assert_eq!(
            (reply.0.status, &*reply.one("Code")),
            (400, "MalformedPolicyDocument")
        );
    }
    reply.all("Message").concat()
}

fn managed(changes: &Value) -> String {
    let base = json!({"Effect": "Allow", "Action": "sqs:*", "Resource": "*"});
    verdict(
        "iam.CreatePolicy",
        "PolicyDocument",
        &document(base, changes),
    )
}

#[test]
fn a_statement_that_breaks_the_grammar_is_refused_in_iams_words() {
    let resource = |arn: &str| json!({"Resource": arn});
    let before = |date: &str| json!({"Condition": {"DateLessThan": {"aws:CurrentTime": date}}});
    for (changes, start) in [
        (json!({"Effect": null}), SYNTAX),
        (json!({"Effect": "Permit"}), SYNTAX),
        (json!({"Actions": "sqs:*"}), SYNTAX),
        (json!({"NotAction": "s3:*"}), SYNTAX),
        (json!({"Resource": [["*"]]}), SYNTAX),
        (json!({"Condition": {"Equals": {"a": "b"}}}), SYNTAX),
        (json!({"Effect": "allow"}), LEGACY),
        (before("next week"), LEGACY),
        (resource("arn:aws:s3::logs"), LEGACY),
        (
            json!({"Action": null}),
            "Policy statement must contain actions.",
        ),
        (
            json!({"Resource": []}),
            "Policy statement must contain resources.",
        ),
        (
            json!({"Principal": "*"}),
            "Policy document should not specify a principal.",
        ),
        (
            json!({"Sid": "read logs"}),
            "Statement IDs (SID) must be alpha-numeric.",
        ),
        (
            json!({"Action": "SendMessage"}),
            "Actions/Conditions must be prefaced by a vendor",
        ),
        (
            json!({"Action": "sqs::Send"}),
            "Actions/Condition can contain only one colon.",
        ),
        (json!({"Action": "s qs:Send"}), "Vendor s qs is not valid"),
        (
            resource("logs"),
            "Resource logs must be in ARN format or \"*\".",
        ),
        (
            resource("arn:gcp:s3"),
            "Partition \"gcp\" is not valid for resource \"arn:gcp:s3:*:*:*\".",
        ),
        (
            resource("arn:aws:iam::123456789012:robot/a"),
            "IAM resource path must either be",
        ),
        (
            resource("arn:aws:iam:eu-west-1::role/a"),
            "IAM resource arn:aws:iam:eu-west-1::role/a cannot contain region",
        ),
        (
            resource("arn:aws:s3:eu-west-1::logs"),
            "Resource arn:aws:s3:eu-west-1::logs can not contain region",
        ),
    ] {
        let message = managed(&changes);
        assert!(message.starts_with(start), "{changes}: {message}");
    }
}

#[test]
fn the_less_usual_forms_of_a_statement_are_taken() {
    for changes in [
        json!({"Sid": ""}),
        json!({"Action": "*"}),
        json!({"Action": null, "NotAction": ["iam:*"], "Resource": null, "NotResource": "arn:aws:s3:::a"}),
        json!({"Resource": "arn:aws:iam::*:user/${aws:username}"}),
        json!({"Resource": "arn:aws:logs:*:*:*"}),
        json!({"Resource": "arn:aws-cn:s3:cn-north-1:123456789012:accesspoint/a"}),
        json!({"Condition": {}}),
        json!({"Condition": {"ForAnyValue:StringNotLikeIfExists": {"aws:TagKeys": ["a*"]}, "Bool": {"a:b": true}}}),
        json!({"Condition": {"DateGreaterThan": {"aws:CurrentTime": "2030-06"}}}),
    ] {
        assert_eq!(managed(&changes), "", "{changes}");
    }
}

#[test]
fn only_a_managed_policy_needs_a_version_and_none_may_repeat_an_id() {
    let statement = json!({"Sid": "One", "Effect": "Allow", "Action": "sqs:*", "Resource": "*"});
    let bare = json!({"Statement": statement}).to_string();
    assert_eq!(
        verdict("iam.CreatePolicy", "PolicyDocument", &bare),
        "Policy document must be version 2012-10-17 or greater."
    );
    assert_eq!(verdict("iam.PutRolePolicy", "PolicyDocument", &bare), "");
    let twice = json!({"Statement": [statement, statement]}).to_string();
    assert_eq!(
        verdict("iam.PutRolePolicy", "PolicyDocument", &twice),
        "Statement IDs (SID) in a single policy must be unique."
    );
}

#[test]
fn a_trust_policy_has_a_grammar_of_its_own() {
    let base = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "123456789012"}});
    let trust = |text: &str| verdict("iam.UpdateAssumeRolePolicy", "PolicyDocument", text);
    for (changes, message) in [
        (
            json!({"Action": ["sts:AssumeRoleWith*", "sts:TagSession"]}),
            "",
        ),
        (json!({"Resource": "*"}), "Has prohibited field Resource"),
        (
            json!({"Principal": null}),
            "Missing required field Principal",
        ),
        (
            json!({"Action": "sqs:SendMessage"}),
            "AssumeRole policy may only specify STS AssumeRole actions.",
        ),
    ] {
        assert_eq!(trust(&document(base.clone(), &changes)), message);
    }
    assert_eq!(trust("{"), "This policy contains invalid Json");
}

#[test]
fn the_models_constraints_hold_for_lengths_numbers_patterns_choices_and_lists() {
    let mut aws = Fake::new();
    let long = format!("CreateGroup GroupName={}", "g".repeat(129));
    for (call, at, demand) in [
        (&*long, "groupName", "have length less than or equal to 128"),
        (
            "ListUsers MaxItems=1001",
            "maxItems",
            "have value less than or equal to 1000",
        ),
        ("ListPolicies Scope=Mine", "scope", "satisfy enum value set"),
        (
            "CreateUser UserName=a&Tags.member.1.Key=a&Tags.member.1.Value=&Tags.member.2.Key=b&Tags.member.2.Value=c,d",
            "tags.2.member.value",
            r"satisfy regular expression pattern: [\p{L}\p{Z}\p{N}_.:/=+\-@]*",
        ),
    ] {
        assert_eq!(
            aws.iam_refuses(call),
            format!(
                "400 ValidationError: 1 validation error detected: Value at '{at}' failed to satisfy constraint: Member \
                 must {demand}"
            )
        );
    }
    let both =
        aws.iam_refuses("UpdateAccountPasswordPolicy MinimumPasswordLength=5&MaxPasswordAge=2000");
    assert!(both.contains("2 validation errors detected"), "{both}");
    let path = aws.iam_refuses("CreateUser UserName=a&Path=staff");
    assert!(path.contains("It must begin and end with /"), "{path}");
    aws.iam("CreateUser UserName=a&Tags.member.1.Key=équipe 東京&Tags.member.1.Value=٣");
}

#[test]
fn sts_quotes_the_value_that_it_refuses() {
    let request = form("RoleArn=arn:aws:iam::123456789012:role/web&RoleSessionName=ci job");
    let error = Fake::new().refused("sts.AssumeRole", &request);
    assert!(
        error.contains("Value 'ci job' at 'roleSessionName'"),
        "{error}"
    );
}

#[test]
fn a_parameter_that_no_handler_honours_is_not_served() {
    let mut aws = Fake::new();
    aws.role("web");
    let error = aws.iam_refuses("UpdateRole RoleName=web&MaxSigninSessionDuration=3600");
    assert!(
        error.ends_with("it does not honour `MaxSigninSessionDuration`"),
        "{error}"
    );
}

#[test]
fn the_case_of_a_tags_key_counts_on_a_policy_and_not_on_a_role() {
    let mut aws = Fake::new();
    let tags =
        "Tags.member.1.Key=team&Tags.member.1.Value=a&Tags.member.2.Key=Team&Tags.member.2.Value=b";
    let policy = aws.iam(&format!(
        "CreatePolicy PolicyName=it&PolicyDocument={ALLOW}&{tags}"
    ));
    assert_eq!(policy.all("Key"), ["team", "Team"]);
    let error = aws.iam_refuses(&format!(
        "CreateRole RoleName=it&AssumeRolePolicyDocument={TRUST}&{tags}"
    ));
    assert!(
        error.starts_with("400 InvalidInput: Duplicate tag keys"),
        "{error}"
    );
}

#[test]
fn a_quota_counts_what_is_there_already() {
    let mut aws = Fake::new();
    aws.iam("CreateUser UserName=ann");
    let wide = ALLOW.replace(r#""*""#, &format!(r#""arn:aws:s3:::{}""#, "b".repeat(500)));
    for number in 0..=10 {
        aws.iam(&format!("CreateGroup GroupName={number}"));
    }
    let inline = format!("PutUserPolicy UserName=ann&PolicyDocument={wide}&PolicyName");
    for (most, call) in [
        (10, "AddUserToGroup UserName=ann&GroupName"),
        (
            50,
            "TagUser UserName=ann&Tags.member.1.Value=&Tags.member.1.Key",
        ),
        (3, &inline),
    ] {
        let calls: Vec<_> = (0..=most)
            .map(|number| format!("{call}={number}"))
            .collect();
        aws.iam(&calls[..most].join("\n"));
        assert!(
            aws.iam_refuses(&calls[most])
                .starts_with("409 LimitExceeded")
        );
        // To repeat one adds nothing.
        aws.iam(&calls[0]);
    }
}

#[test]
fn a_transitive_tag_cannot_be_set_again_further_down_a_chain() {
    let mut aws = Fake::new();
    let role =
        "RoleArn=arn:aws:iam::999999999999:role/deploy&RoleSessionName=ci&Tags.member.1.Value=a";
    let marked = format!("{role}&Tags.member.1.Key=Team&TransitiveTagKeys.member.1=team");
    let token = aws.ok("sts.AssumeRole", &form(&marked)).one("SessionToken");
    aws.headers.push(("x-amz-security-token", token));
    aws.ok(
        "sts.AssumeRole",
        &form(&format!("{role}&Tags.member.1.Key=Stage")),
    );
    let error = aws.refused(
        "sts.AssumeRole",
        &form(&format!("{role}&Tags.member.1.Key=TEAM")),
    );
    assert!(
        error.contains("conflicts with a transitive tag key"),
        "{error}"
    );
}
