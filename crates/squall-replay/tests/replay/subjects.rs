//! Which block an error is put on when the report does not name one, and in which step it is to fail.

use squall_replay::{Replay, Report};

use crate::{pinned, write};

/// The block that a report's error is put on, or why it is refused.
fn subject(report: &str) -> String {
    let (report, runner) = (Report::parse(report), squall::Runner::new().unwrap());
    let options = pinned();
    match Replay::new(&report, &runner, &options) {
        Ok(replay) => replay
            .subject()
            .map_or("the backend".into(), |it| it.kind.clone()),
        Err(error) => error.to_string(),
    }
}

#[test]
fn an_error_with_no_address_is_put_on_the_type_that_it_is_about() {
    let cases = [
        (
            "On AWS:\nError: InvalidParameterValue: Value (a) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name",
            "aws_instance",
        ),
        (
            "We use IBM Cloud.\n\"errors\": [ { \"code\": \"subnet_in_use\", \"message\": \"Cannot delete the subnet now.\" } ]",
            "ibm_is_subnet",
        ),
        (
            "We make four `azurerm_cosmosdb_sql_role_assignment` blocks.\nresource \"azurerm_role_assignment\" \"a\" {}\n\
             Error: creating Sql Role Assignment: documentdb.SQLResourcesClient#Create: StatusCode=412 -- Original Error: Busy",
            "azurerm_cosmosdb_sql_role_assignment",
        ),
        (
            "ibm_is_vpc.a: Refreshing state...\n\nError: Too Many Requests",
            "ibm_is_vpc",
        ),
        (
            "On AWS I get this:\nRequestLimitExceeded: Request limit exceeded",
            "aws_instance",
        ),
        (
            "* azuread_group_member\n\nError: Provider produced inconsistent result after apply",
            "azuread_group_member",
        ),
        (
            "Error: A resource with the ID \"/a\" already exists - to be managed via Terraform this resource needs to be \
             imported into the State. Please see the resource documentation for \"azurerm_subnet\" for more information.",
            "azurerm_subnet",
        ),
        (
            "Error: building account: could not acquire access token: received HTTP status 429 with body: {}",
            "azurerm_resource_group",
        ),
        (
            "Our state is in AWS. Init says `Error refreshing state: Failed to read remote state: read: connection reset by peer`",
            "the backend",
        ),
    ];
    for (report, expected) in cases {
        assert_eq!(subject(report), expected, "{report}");
    }
}

#[test]
fn a_type_is_not_chosen_for_one_word_that_an_error_shares_with_it() {
    for report in [
        "# Sometimes: connection reset by peer",
        "# Sometimes: connection reset by peer\nWe use AWS.",
        "On AWS:\nInvalidDBInstanceState: Instance cannot reboot due to an in-progress operation",
        "It is flaky.\nError: NoCredentialProviders: no valid credential",
    ] {
        let said = subject(report);
        assert!(
            said.contains("the resource that failed"),
            "{report}: {said}"
        );
    }
}

#[test]
fn the_step_that_fails_is_the_one_that_the_error_or_the_title_speaks_of() {
    let busy = "Throttling: Rate exceeded\n\tstatus code: 400, request id: 1";
    let cases = [
        (format!("Error refreshing state: 1 error(s) occurred:\n\n* aws_iam_role.a: {busy}"), "plan"),
        (format!("# Destroy is flaky\n\n* aws_iam_role.a: {busy}"), "destroy"),
        ("* aws_iam_role.a: Error waiting for role to be modified: timeout while waiting for state to become 'up'".into(), "update"),
        ("* aws_iam_role.a: Error: Throttling: It is in Updating state\n\tstatus code: 400, request id: 1".into(), "apply"),
    ];
    for (report, expected) in cases {
        let steps = write(&report).unwrap().scenario.steps;
        assert_eq!(steps.last().unwrap().label(), expected, "{report}");
    }
}

#[test]
fn an_error_is_read_in_the_forms_that_people_paste() {
    let cases = [
        (
            "Error: adding it: ResourceNotFoundException: Gone\n{\n  RespMetadata: {\n    StatusCode: 404,\n    RequestID: \"1\"\n  },\n  Message_: \"Gone\"\n}",
            "404 ResourceNotFoundException",
        ),
        (
            "Error: reading it: RequestError: send request failed\n\ncaused by: Post https://iam.amazonaws.com/: read: connection reset by peer",
            "a reset connection",
        ),
        (
            "Error: failed to upload state: operation error S3: PutObject ... api error ExpiredToken",
            "ExpiredToken",
        ),
        (
            "aws_db_instance.a: Error: timeout while waiting for state to become 'available'",
            "a wait that timed out",
        ),
        (
            "Error: creating it: AWS.SimpleQueueService.QueueDeletedRecently: You must wait.",
            "AWS.SimpleQueueService.QueueDeletedRecently",
        ),
        (
            "Error: creating it: StatusCode=400 -- Original Error: Code=\"BadRequest\" Message=\"Bad. (Details: adal: \
             Status Code = '401'. Response body: {}\"",
            "400 BadRequest",
        ),
        (
            "Error: REQUEST_LIMIT_EXCEEDED: The bucket of tokens is empty.",
            "REQUEST_LIMIT_EXCEEDED",
        ),
        (
            "Error: status 400: err Response from server {\"error_code\":\"BAD\",\"message\":\"Not yet\"}",
            "400 BAD",
        ),
        (
            "[ERROR] provider.x: Response contains error diagnostic: diagnostic_detail=\"waiting: StatusCode=401 -- Original Error: Code=\"Expired\" Message=\"It has",
            "401 Expired",
        ),
        (
            "2021/08/27 12:18:42 [DEBUG] azuread_group.a: apply errored, but we say so by a pointer: GET https://graph.microsoft.com/beta/groups/1 giving up after 9 attempt(s)",
            "an error",
        ),
    ];
    for (text, expected) in cases {
        let causes = Vec::from_iter(
            Report::parse(text)
                .failures
                .iter()
                .map(|it| it.cause.to_string()),
        );
        assert_eq!(causes, [expected], "{text}");
    }
}
