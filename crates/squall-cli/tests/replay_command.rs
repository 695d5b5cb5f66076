//! `squall replay` and `--html`, on real terraform.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Output, Stdio};
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;

const PROFILE: &str = r#"# Some instances do not launch
Terraform v1.15.5
+ provider registry.terraform.io/hashicorp/aws v3.31.0

resource "aws_instance" "web" {
  ami                  = var.ami
  instance_type        = "t3.micro"
  iam_instance_profile = aws_iam_instance_profile.web.name
  no_such_argument     = true
}

Error: Error launching source instance: InvalidParameterValue: Value (web) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name
	status code: 400, request id: 1
"#;

/// A report about a user, with this error.
fn about_a_user(error: &str) -> String {
    format!("Terraform v1.15.5, aws 2.70.0\n\n│ Error: {error}\n│\n│   with aws_iam_user.ann,\n")
}

fn squall(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_squall"));
    command
        .args(line.split(' '))
        .current_dir(folder)
        .env_remove("INSTA_UPDATE")
        .env_remove("GITHUB_ACTIONS");
    command
}

fn holding(report: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("report.md"), report).unwrap();
    folder
}

/// Checks the exit code, and returns all that was printed.
#[track_caller]
fn ends(output: &Output, code: i32) -> String {
    let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

#[track_caller]
fn document(folder: &TempDir, line: &str, code: i32) -> Value {
    let output = squall(folder, line).arg("--json").output().unwrap();
    ends(&output, code);
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Each case's name, verdict, and the exit code of its last step.
fn cases(document: &Value) -> Value {
    let case = |it: &Value| {
        json!([
            it["case"],
            it["verdict"],
            it["steps"].as_array().unwrap().last().unwrap()["exit"]
        ])
    };
    document["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(case)
        .collect()
}

#[test]
fn a_lag_is_modelled_beside_its_look_alike_and_the_fixed_release_passes() {
    let folder = holding(PROFILE);
    let replayed = document(&folder, "replay report.md --out out --html page.html", 0);
    assert_eq!(
        json!([replayed["reproduced"], replayed["mechanism"]]),
        json!([true, "modelled"])
    );
    assert_eq!(
        cases(&replayed),
        json!([
            ["reported", "pass", 1],
            ["missing", "pass", 1],
            ["control", "pass", 0]
        ])
    );
    assert!(
        replayed["notes"]
            .to_string()
            .contains("dropped `no_such_argument`"),
        "{}",
        replayed["notes"]
    );

    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.find("<h3>reported").unwrap() < page.find("<h3>control").unwrap());
    assert!(
        page.contains(r#"<div class="span lag""#) && page.contains(r#"<div class="span retry""#)
    );

    let fixed = document(
        &folder,
        "run out --case reported --provider hashicorp/aws=3.35.0",
        0,
    );
    assert_eq!(cases(&fixed), json!([["reported", "pass", 0]]));
}

#[test]
fn an_error_is_injected_as_often_as_the_client_tries_and_its_markup_stays_text() {
    let markup = "</script><img src=x onerror=alert(1)>";
    let report = about_a_user(&format!(
        "Error creating IAM User ann: ServiceFailure: {markup}\n│ status code: 500, request id: 1"
    ));
    let folder = holding(&format!(
        "# {markup}\n{report}\nprovider \"aws\" {{\n  max_retries = 2\n}}\n"
    ));
    let replayed = document(&folder, "replay report.md --out out --html page.html", 0);
    assert_eq!(replayed["mechanism"], "injected");
    assert_eq!(
        replayed["cause"],
        "500 ServiceFailure on aws.iam.CreateUser, 3 times"
    );

    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("&lt;img src=x") && !page.contains("<img"));
    assert_eq!(page.matches("</script>").count(), 2);
}

#[test]
fn what_does_not_come_back_exits_with_1_and_says_what_was_seen() {
    // A user with no tags is never tagged, and the same error from another call does not count.
    let error = "operation error IAM: TagUser, https response error StatusCode: 403, RequestID: 1, AccessDenied: No";
    let folder = holding(&about_a_user(error));
    let replayed = document(&folder, "replay report.md --out out --tries 1", 1);
    assert_eq!(replayed["reproduced"], false);
    assert!(
        replayed["seen"]
            .as_str()
            .unwrap()
            .contains("no call to aws.iam.TagUser"),
        "{}",
        replayed["seen"]
    );
}

/// Replays a report on the default terraform, and returns the mechanism and the cause that reproduce it.
#[track_caller]
fn cause_of(report: &str) -> String {
    let replayed = document(&holding(report), "replay report.md --out out", 0);
    format!(
        "{}: {}",
        replayed["mechanism"].as_str().unwrap(),
        replayed["cause"].as_str().unwrap()
    )
}

/// Checks that a report is not reproduced and that its folder does not pass. Returns what replay printed.
#[track_caller]
fn not_reproduced(report: &str) -> String {
    let folder = holding(report);
    let said = ends(
        &squall(&folder, "replay report.md --out out")
            .output()
            .unwrap(),
        1,
    );
    ends(
        &squall(&folder, "run out --case reported").output().unwrap(),
        1,
    );
    said
}

#[test]
fn a_role_that_vanishes_in_an_update_fails_in_the_update() {
    let folder = holding(
        r#"# With v2.70.0 a role is sometimes lost when it is edited
resource "aws_iam_role" "etl" {
  name        = "etl"
  description = "Loads" # was "Copies"
}
aws_iam_role.etl: Modifying... [id=etl]
│ Error: Provider produced inconsistent result after apply
│
│ When applying changes to aws_iam_role.etl, provider "aws" produced an unexpected new value: Root resource was
│ present, but now absent.
"#,
    );
    let replayed = document(&folder, "replay report.md --out out --go-test", 0);
    assert!(folder.path().join("out/regression_test.go").is_file());
    let case = &replayed["cases"][0];
    let steps = case["steps"].as_array().unwrap().iter();
    let failed: Vec<_> = steps
        .filter(|it| it["exit"] == 1)
        .map(|it| &it["name"])
        .collect();
    assert_eq!(failed, ["update"]);
    assert_eq!(case["tools"]["hashicorp/aws"], "2.70.0");
    assert!(
        replayed["cause"]
            .as_str()
            .unwrap()
            .contains("aws.iam.GetRole"),
        "{}",
        replayed["cause"]
    );
}

#[test]
fn a_lookup_lags_for_longer_than_the_create_waits() {
    let cause = cause_of(
        r#"Provider version: 2.53.1
resource "azuread_group" "dba" {
  display_name     = "dba"
  security_enabled = true
}
data "azuread_group" "dba" {
  display_name = "dba"
  depends_on   = [azuread_group.dba]
}
│ Error: No group found matching specified filter (displayName eq 'dba')
│
│   with data.azuread_group.dba,

The next run finds it.
"#,
    );
    assert!(
        cause.starts_with("modelled: azure.graph.ListGroups sees azure.graph.group"),
        "{cause}"
    );
}

#[test]
fn a_summary_with_no_detail_is_matched_on_its_block() {
    let cause = cause_of(
        "It is flaky on azuread 2.53.1.\n\n│ Error: Could not create service principal\n│\n│   with azuread_service_principal.api,\n",
    );
    assert!(
        cause.starts_with(
            "modelled: azure.graph.CreateServicePrincipal sees azure.graph.application"
        ),
        "{cause}"
    );
}

#[test]
fn an_error_of_ec2_is_put_on_a_call_to_ec2() {
    let cause = cause_of(
        r#"Now and then, with aws 3.35.0:
resource "aws_iam_user" "bystander" { name = "bystander" }
resource "aws_route_table_association" "edge" {
  subnet_id      = aws_subnet.edge.id
  route_table_id = var.table
}
Error: InvalidSubnetID.NotFound: The subnet ID 'subnet-0a1b2c3d' does not exist
	status code: 400, request id: 1
"#,
    );
    assert!(
        cause.starts_with("modelled: aws.ec2.") && cause.contains("sees aws.ec2.subnet"),
        "{cause}"
    );
}

#[test]
fn an_error_of_resource_manager_is_not_put_on_graph() {
    let cause = cause_of(
        r#"azurerm 3.62.1 and azuread 2.53.1. A second apply works.
resource "azurerm_role_assignment" "ci" {
  scope                = var.scope
  role_definition_name = "Reader"
  principal_id         = azuread_service_principal.ci.object_id
}
Error: authorization.RoleAssignmentsClient#Create: Failure responding to request: StatusCode=400 -- Original Error: autorest/azure: Service returned an error. Status=400 Code="PrincipalNotFound" Message="Principal 1 does not exist in the directory 2."
"#,
    );
    assert!(
        cause.starts_with("modelled: azure.arm")
            && cause.contains("sees azure.graph.service_principal"),
        "{cause}"
    );
}

#[test]
fn a_lock_is_left_on_terraform_0_12() {
    let cause = cause_of(
        "Terraform v0.12.31\n\nError: Error locking state: Error acquiring the state lock: 2 errors occurred:\n\
         \t* state blob is already locked\n\t* blob metadata \"terraformlockid\" was empty\n",
    );
    assert!(cause.starts_with("modelled: eof on azure.blob."), "{cause}");
}

#[test]
fn a_wait_that_runs_out_is_put_down_to_an_object_that_stays_in_its_state() {
    let cause = cause_of(
        "aws 3.35.0\n\nError: Error waiting for NAT Gateway (nat-1) to become available: timeout while waiting for \
         state to become 'available' (last state: 'pending', timeout: 10m0s)\n",
    );
    assert!(
        cause.starts_with(
            r#"modelled: natGatewaySet.state = "pending" on aws.ec2.DescribeNatGateways, for 1"#
        ),
        "{cause}"
    );
}

#[test]
fn writes_that_collide_are_put_down_to_calls_that_overlap() {
    let cause = cause_of(
        "aws 3.35.0\n\nerror creating API Gateway v2 route: ConflictException: Unable to complete operation due to \
         concurrent modification.\n",
    );
    assert_eq!(
        cause,
        "modelled: aws.apigatewayv2.CreateRoute takes one call at a time"
    );
}

#[test]
fn an_operation_that_fails_late_is_played_back_on_its_poll() {
    let cause = cause_of(
        r#"Sometimes, with azurerm 3.62.1:

Error: waiting for creation of Virtual Network: (Name "a" / Resource Group "b"): Code="InternalServerError" Message="It broke."
"#,
    );
    assert_eq!(
        cause,
        r#"injected: status = "Failed" on azure.arm.network.virtualnetworks.Poll, once"#
    );
}

#[test]
fn a_block_whose_made_up_count_is_zero_gets_one_instance() {
    let folder = holding(
        r#"aws 2.70.0, now and then.
resource "aws_iam_user" "ann" { name = "ann" }
resource "aws_iam_user_policy" "read" {
  count = length(var.policies)
  user  = aws_iam_user.ann.name
}
* aws_iam_user_policy.read: Error putting IAM user policy read: NoSuchEntity: The user with name ann cannot be found.
	status code: 404, request id: 1
"#,
    );
    let replayed = document(&folder, "replay report.md --out out", 0);
    assert_eq!(
        replayed["cause"],
        "aws.iam.PutUserPolicy sees aws.iam.user 15s late"
    );
    assert!(replayed["notes"].to_string().contains("one instance"));
}

#[test]
fn a_block_that_the_same_lag_strikes_first_is_dropped() {
    let folder = holding(
        r#"aws 4.67.0, now and then.
resource "aws_main_route_table_association" "main" {
  vpc_id         = aws_vpc.main.id
  route_table_id = aws_route_table.main.id
}
resource "aws_route_table_association" "edge" {
  subnet_id      = aws_subnet.edge.id
  route_table_id = aws_route_table.main.id
  depends_on     = [aws_route_table.main]
}
Error: waiting for Route Table Association (rtbassoc-1) create: timeout while waiting for state to become 'associated' (timeout: 5m0s)

  with aws_route_table_association.edge,
"#,
    );
    let replayed = document(&folder, "replay report.md --out out", 0);
    assert!(
        replayed["notes"]
            .to_string()
            .contains("the same fault strikes there first"),
        "{}",
        replayed["notes"]
    );
}

#[test]
fn blocks_are_built_for_a_release_that_is_years_old() {
    let cause = cause_of(
        r#"aws 2.70.0. A second apply works.
resource "aws_autoscaling_policy" "bystander" {}
* aws_lambda_alias.live: Error creating Lambda alias: ResourceNotFoundException: Function not found: a
	status code: 404, request id: 1
"#,
    );
    assert_eq!(
        cause,
        "modelled: aws.lambda.CreateAlias sees aws.lambda.function 15s late"
    );
}

#[test]
fn an_error_of_s3_is_not_put_on_a_type_of_iam() {
    let cause = cause_of(
        "aws 2.70.0\n\nError: Error putting S3 policy: OperationAborted: A conflicting conditional operation is in \
         progress.\n\tstatus code: 409, request id: 1\n",
    );
    assert!(cause.contains("aws.s3.PutBucketPolicy"), "{cause}");
}

#[test]
fn a_refusal_to_delete_is_not_played_back_on_a_read() {
    let cause = cause_of(
        "# ecs_cluster destroy is flaky\naws 2.70.0\n\nClusterBusyException: The Cluster cannot be deleted now.\n\
         \tstatus code: 400, request id: 1\n",
    );
    assert_eq!(
        cause,
        "injected: 400 ClusterBusyException on aws.ecs.DeleteCluster, once"
    );
}

#[test]
fn a_provider_cannot_assume_a_role_that_the_run_has_just_made() {
    let cause = cause_of(
        "aws 3.35.0. A second apply works.\n\n│ Error: error configuring Terraform AWS Provider: IAM Role \
         (arn:aws:iam::123456789012:role/a) cannot be assumed.\n",
    );
    assert!(
        cause.starts_with("modelled: aws.sts.AssumeRole sees aws.iam.role"),
        "{cause}"
    );
}

#[test]
fn a_session_runs_out_before_the_state_is_saved() {
    let cause = cause_of(
        "Failed to save state: failed to upload state: ExpiredToken: The provided token has expired.\n\tstatus code: 400, request id: 1\n",
    );
    assert_eq!(cause, "modelled: aws.sts.session lasts 2m");
}

/// A report with no word of timing, in which this policy cannot be attached to a new role.
fn about_a_policy(arn: &str) -> String {
    format!(
        r#"aws 2.70.0
resource "aws_iam_role_policy_attachment" "read" {{
  role       = aws_iam_role.read.name
  policy_arn = "{arn}"
}}
Error: Error attaching policy {arn} to IAM Role read: NoSuchEntity: Policy {arn} does not exist or is not attachable.
	status code: 404, request id: 1
"#
    )
}

#[test]
fn a_name_that_never_existed_is_no_timing_bug_though_nobody_says_so() {
    let folder = holding(&about_a_policy("arn:aws:iam::123456789012:policy/typo"));
    let said = ends(
        &squall(&folder, "replay report.md --out out")
            .output()
            .unwrap(),
        2,
    );
    assert!(
        said.contains("no timing bug") && said.contains("`policy_arn`"),
        "{said}"
    );
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_role_that_lags_does_not_explain_a_missing_policy() {
    let said = not_reproduced(&about_a_policy("arn:aws:iam::aws:policy/ReadOnlyAccess"));
    assert!(said.contains("check `policy_arn`"), "{said}");
}

#[test]
fn a_name_that_is_taken_is_not_put_down_to_a_lost_reply_without_a_word_of_timing() {
    let error = "Error creating IAM User ann: EntityAlreadyExists: User with name ann already exists.\n\
        │ status code: 409, request id: 1";
    let said = not_reproduced(&about_a_user(error));
    assert!(said.contains("comes and goes"), "{said}");
    let cause = cause_of(&format!("{}\nIt is intermittent.", about_a_user(error)));
    assert_eq!(
        cause,
        "modelled: eof on aws.iam.CreateUser after it takes effect, once"
    );
}

#[test]
fn a_bug_that_is_blamed_on_a_release_is_not_put_down_to_a_lag() {
    let said = not_reproduced(
        "# The new release breaks aws_iam_user\naws 2.70.0\n\n│ Error: Provider produced inconsistent result after apply\n│\n\
         │ When applying changes to aws_iam_user.ann, provider \"aws\" produced an unexpected new value: Root resource\n\
         │ was present, but now absent.\n",
    );
    assert!(said.contains("Line 1 blames a release"), "{said}");
}

#[test]
fn the_part_of_the_configuration_that_makes_the_call_is_asked_for() {
    let said = not_reproduced(
        r#"azuread 2.53.1
resource "azuread_group" "sre" {
  display_name     = "sre"
  security_enabled = true
}
│ Error: Could not add members to group
│
│   with azuread_group.sre,
│
│ GroupsClient.BaseClient.Post(): Post "https://graph.microsoft.com/beta/groups/1/members/$ref": EOF
"#,
    );
    assert!(
        said.contains("`members`") && !said.contains("optional"),
        "{said}"
    );
}

#[test]
fn a_missing_tool_exits_with_3_and_the_guess_is_still_written() {
    let folder = holding(PROFILE);
    let mut command = squall(&folder, "replay report.md --out out --json");
    command
        .env("SQUALL_CACHE", folder.path().join("cache"))
        .env("SQUALL_SOURCES", "conda")
        .env("PATH", "");
    let output = command.output().unwrap();
    ends(&output, 3);
    let replayed: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        json!([replayed["reproduced"], replayed["cases"][0]["verdict"]]),
        json!([false, "unavailable"])
    );
    assert!(folder.path().join("out/scenario.toml").is_file());
}

#[test]
fn bad_input_exits_with_2_and_writes_nothing() {
    let folder = holding(PROFILE);
    fs::create_dir(folder.path().join("taken")).unwrap();
    fs::write(folder.path().join("taken/main.tf"), "mine").unwrap();
    fs::File::create(folder.path().join("huge.log"))
        .unwrap()
        .set_len((256 << 20) + 1)
        .unwrap();
    let refusals = [
        ("report.md --out taken", "overwrites nothing"),
        ("report.md --out report.md --no-run", "overwrites nothing"),
        ("report.md --out out --line 2", "no error starts on line 2"),
        ("huge.log --out out", "larger than 256 MB"),
        ("nowhere.md --out out", "cannot read nowhere.md"),
        ("- --out out", "recognised: nothing"),
    ];
    for (words, expected) in refusals {
        let said = ends(
            &squall(&folder, &format!("replay {words}"))
                .stdin(Stdio::null())
                .output()
                .unwrap(),
            2,
        );
        assert!(said.contains(expected), "{said}");
    }
    assert_eq!(
        fs::read_to_string(folder.path().join("taken/main.tf")).unwrap(),
        "mine"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

/// A stand-in for GitHub's API that has one issue, which was transferred from acme/old. Returns its URL.
fn github() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = lines
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .join("\n")
                .to_lowercase();
            let (status, body) = match head
                .split(' ')
                .nth(1)
                .filter(|_| head.contains("authorization: bearer stand-in"))
            {
                Some("/repos/acme/infra/issues/7") => {
                    (200, json!({"title": "Flaky", "body": null, "comments": 1}))
                }
                Some("/repos/acme/infra/issues/7/comments?per_page=100&page=1") => {
                    (200, json!([{"body": PROFILE}]))
                }
                Some("/repos/acme/old/issues/3") => (301, json!({})),
                _ => (404, json!({})),
            };
            let body = body.to_string();
            _ = write!(
                stream,
                "HTTP/1.1 {status} X\r\nlocation: /repos/acme/infra/issues/7\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    url
}

#[test]
fn an_issue_is_fetched_with_its_comments() {
    let (folder, server) = (tempfile::tempdir().unwrap(), github());
    let replay = |path: &str| {
        let mut command = squall(
            &folder,
            &format!("replay {server}/{path} --out out --no-run"),
        );
        command.envs([
            ("GITHUB_SERVER_URL", &*server),
            ("GITHUB_API_URL", &server),
            ("GH_TOKEN", "stand-in"),
            ("NO_PROXY", "*"),
        ]);
        command.output().unwrap()
    };
    assert!(ends(&replay("acme/infra/issues/8"), 2).contains("there is no such issue"));
    assert!(ends(&replay("acme/infra/wiki"), 2).contains("is not a GitHub issue"));
    ends(&replay("acme/old/issues/3"), 0);
    let transferred = fs::read_to_string(folder.path().join("out/scenario.toml")).unwrap();
    assert!(
        transferred.contains("aws.iam.instance_profile"),
        "{transferred}"
    );
    fs::remove_dir_all(folder.path().join("out")).unwrap();
    ends(&replay("acme/infra/issues/7#issuecomment-1"), 0);
    let scenario = fs::read_to_string(folder.path().join("out/scenario.toml")).unwrap();
    for part in [
        r#"title = "Flaky""#,
        "/acme/infra/issues/7\"",
        "aws.iam.instance_profile",
    ] {
        assert!(scenario.contains(part), "{scenario}");
    }
}

#[test]
fn the_timeline_folds_waits_and_links_findings_to_their_calls() {
    let folder = holding("");
    let scenario = r#"
        tools.providers."hashicorp/aws" = "2.70.0"
        fault = [{ on = "aws.iam.CreateUser", do = "error", status = 403, code = "<b>", after_write = true }]
        step = [{ wait = "2h" }, { expect = { ok = false, findings = "orphan" } }]
    "#;
    let main = "provider \"aws\" { region = \"us-east-1\" }\nresource \"aws_iam_user\" \"it\" { name = \"ann\" }";
    fs::write(folder.path().join("scenario.toml"), scenario).unwrap();
    fs::write(folder.path().join("main.tf"), main).unwrap();
    let call =
        &document(&folder, "run --html pages/run.html", 0)["cases"][0]["findings"][0]["calls"][0];
    let page = fs::read_to_string(folder.path().join("pages/run.html")).unwrap();
    for part in [
        &format!(r##"<a href="#c0-{call}">"##),
        &format!(r#"class="mark fault" id="c0-{call}""#),
        "class=\"fold\"",
    ] {
        assert!(page.contains(part), "{part} is not in the page");
    }
    assert!(!page.contains("<b>") && !page.contains(" src=") && !page.contains("<link"));
}
