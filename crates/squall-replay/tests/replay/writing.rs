use squall_replay::Mechanism::{Injected, Modelled};

use crate::{about_a_role, failing, sample, write};

#[test]
fn the_mechanism_follows_from_the_error() {
    let aws = |code: &str| format!("creating it: {code}\n│ status code: 400, request id: 1");
    let eof = r#"cannot read permissions: Get "https://XXX/api/2.0/preview/scim/v2/Me": EOF"#;
    let cases = [
        (sample("aws-03"), Injected, "409 ConcurrentModification on aws.iam.CreateRole, once"),
        (sample("aws-06"), Modelled, "aws.ec2.StartInstances sees aws.ec2.instance 15s late"),
        (sample("az-01"), Modelled, "azure.graph.CreateServicePrincipal sees azure.graph.application 15s late"),
        (sample("az-07"), Modelled, "azure.graph.ListGroupMembers sees azure.graph.member 15s late"),
        (sample("dbx-04"), Modelled, "databricks.account.CreateCredential sees aws.iam.role 15s late"),
        (sample("az-11"), Modelled, "eof on azure.blob.SetBlobMetadata"),
        (
            "Error: Error releasing the state lock\n\nPut \"https://a.blob.core.windows.net/b/c?comp=lease\": EOF"
                .into(),
            Modelled,
            "eof on azure.blob.ReleaseLease, once",
        ),
        (
            "Error: Invalid Azure OpenID Connect Auth\n\nnon-2xx response: status code 401, body: {}".into(),
            Modelled,
            "azure.request_token lasts 2m",
        ),
        (failing("databricks_permissions.a", eof), Modelled, "eof on databricks.scim.GetMe, once"),
        (
            failing("aws_iam_user.a", &aws("ExpiredToken: The security token included in the request is expired")),
            Modelled,
            "aws.sts.session lasts 2m",
        ),
        (
            failing("aws_iam_user.a", &aws("EntityAlreadyExists: User with name a already exists.")),
            Modelled,
            "eof on aws.iam.CreateUser after it takes effect, once",
        ),
    ];
    for (report, mechanism, cause) in cases {
        let replayed = write(&report).unwrap().replayed;
        assert_eq!(
            (replayed.mechanism, replayed.cause.as_str()),
            (mechanism, cause)
        );
    }
}

#[test]
fn what_a_configuration_refers_to_is_added() {
    let main = &write(&about_a_role(
        r#"resource "aws_iam_role" "web" {
  count              = var.enabled ? 1 : 0
  name               = "${local.prefix}-web"
  assume_role_policy = module.policies.trust
  ...
}
resource "aws_iam_user_policy_attachment" "a" {
  user       = "ann"
  policy_arn = aws_iam_policy.read.arn
  depends_on = [aws_s3_bucket.gone, "aws_iam_role.web"]
"#,
    ))
    .unwrap()
    .files["main.tf"];
    let parts = [
        "provider \"aws\" {",
        "variable \"enabled\" {\n  default = true",
        "prefix = \"prefix\"",
        "sts:AssumeRole",
        "resource \"aws_iam_user\" \"existing\" {\n  name = \"ann\"",
        "resource \"aws_iam_policy\" \"read\"",
        "depends_on = [aws_iam_role.web]",
    ];
    for part in parts {
        assert!(main.contains(part), "{part} is not in:\n{main}");
    }
}

#[test]
fn an_update_starts_from_what_the_report_says_was_there() {
    let planned = "  # aws_instance.builder will be updated in-place\n      ~ instance_type = \"c5.large\" -> \"m5.large\"\n";
    let by_variable =
        planned.to_owned() + &sample("aws-06").replace(r#"= "m5.large""#, "= var.size");
    for (report, before) in [(sample("aws-06"), "t3.small"), (by_variable, "c5.large")] {
        let files = write(&report).unwrap().files;
        assert_eq!(
            files["before/main.tf"],
            files["main.tf"].replace("m5.large", before)
        );
    }
}

#[test]
fn comments_say_which_line_each_guess_came_from() {
    let files = write(&sample("aws-06")).unwrap().files;
    assert!(
        files["scenario.toml"].contains("# Line 23 shows 400 InvalidParameterValue"),
        "{files:?}"
    );
    assert!(
        files["main.tf"].contains("# From line 11 of the report."),
        "{files:?}"
    );
}

#[test]
fn a_refusal_says_what_was_recognised_and_what_is_missing() {
    let cases = [
        (
            "Terraform v1.5.7 is slow".to_owned(),
            "terraform 1.5.7",
            "an error or a hang",
        ),
        (
            failing("google_storage_bucket.a", "creating: SlowDown: Please wait"),
            "SlowDown in `google_storage_bucket.a`",
            "type `google_storage_bucket`",
        ),
        (
            "Error: operation error Nowhere: GetThing, api error NoSuchThing: Gone".to_owned(),
            "NoSuchThing",
            "aws.nowhere.GetThing",
        ),
        (
            "Error: cannot create widget: Too many".to_owned(),
            "line 1",
            "type `databricks_widget`",
        ),
        (
            failing("aws_iam_role.a", "Unsupported argument"),
            "a mistake in the configuration",
            "a fault",
        ),
    ];
    for (report, recognised, missing) in cases {
        let error = write(&report).unwrap_err().to_string();
        let (before, after) = error.split_once("missing:").unwrap();
        assert!(
            before.contains(recognised) && after.contains(missing),
            "{error}"
        );
    }
}
