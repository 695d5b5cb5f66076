//! What a report's sentences say of timing, and where people put versions and errors.

use squall_replay::Report;

use crate::{failing, write};

const MISSING_POLICY: &str = "attaching it: NoSuchEntity: Policy arn:aws:iam::aws:policy/Typo does not exist\n\
    │ status code: 404, request id: 1";

/// Whether a report with these words beside this error is refused as having no timing in it.
fn is_refused(error: &str, words: &str) -> bool {
    let report = format!(
        "{}\n{words}\n",
        failing("aws_iam_role_policy_attachment.a", error)
    );
    match write(&report) {
        Ok(_) => false,
        Err(error) => {
            assert!(error.to_string().contains("it is no timing bug"), "{error}");
            true
        }
    }
}

#[test]
fn a_failure_that_is_permanent_is_refused() {
    for words in [
        "It fails every time.",
        "Waiting and applying again changes nothing.",
        "We get this on each\napply.",
        "I took it for a race. Adding a time_sleep did not help.",
        "This is not a timing problem.",
        "The first apply works, but all subsequent runs fail.",
        "It works in another region. Here it always fails.",
        "It always fails. This may be fixed in a later version.",
        "Re-running gives the same error.",
        "The policy is often deleted by a job outside of terraform.",
    ] {
        assert!(is_refused(MISSING_POLICY, words), "{words}");
    }
}

#[test]
fn a_failure_that_passes_is_replayed_even_if_every_first_run_has_it() {
    for words in [
        "Running it again works.",
        "It is resolved if I apply again.",
        "It does not work until I re-run it.",
        "Ten minutes later the job is green.",
        "We need a second apply.",
        "It looks like eventual consistency.",
        "It fails on the first apply.",
        "A sleep did not help. It is intermittent.",
        "About one apply in five has it.",
        "We are forced to run it two times.",
        "The first attempt to run our scripts in a new account is failing.",
        "It eventually goes through.",
        "It requires an additional apply as the first fails.",
        "The role takes some time to show.",
    ] {
        let words = format!("In a new account it fails every time. {words}");
        assert!(!is_refused(MISSING_POLICY, &words), "{words}");
    }
}

#[test]
fn only_some_errors_are_about_timing_when_they_come_every_time() {
    let reply = |status: u16, said: &str| {
        format!("attaching it: {said}\n│ status code: {status}, request id: 1")
    };
    let eof = r#"attaching it: Post "https://iam.amazonaws.com/": EOF"#.to_owned();
    let limit = "InvalidParameterValueException: ReservedConcurrentExecutions is too high";
    let cases = [
        (
            reply(400, "Throttling: Rate exceeded"),
            "Re-running does not help.",
            false,
        ),
        (
            reply(409, "ConcurrentModification: Another change is under way"),
            "It fails every time.",
            false,
        ),
        (eof.clone(), "It fails every time.", false),
        (eof, "Re-running does not help.", true),
        (
            reply(500, "InternalFailure: Something broke"),
            "It fails every time.",
            true,
        ),
        (reply(400, limit), "It fails every time.", true),
    ];
    for (error, words, expected) in cases {
        assert_eq!(is_refused(&error, words), expected, "{error} {words}");
    }
}

#[test]
fn a_refusal_points_at_the_argument_that_the_error_repeats() {
    let report = format!(
        "resource \"aws_iam_role_policy_attachment\" \"a\" {{\n  role = aws_iam_role.a.name\n  \
         policy_arn = \"arn:aws:iam::aws:policy/Typo\"\n}}\n{}\nIt fails every time.",
        failing("aws_iam_role_policy_attachment.a", MISSING_POLICY)
    );
    let error = write(&report).unwrap_err().to_string();
    assert!(
        error.contains("`policy_arn` of `aws_iam_role_policy_attachment.a`"),
        "{error}"
    );
}

#[test]
fn a_version_is_found_in_any_sentence() {
    let cases = [
        (
            "Terraform core version is 1.13.0 and Terraform AWS provider version is 6.14.1",
            "aws",
            "6.14.1",
        ),
        (
            "Terraform core version is 1.13.0 and Terraform AWS provider version is 6.14.1",
            "terraform",
            "1.13.0",
        ),
        (
            "Terraform Version - 1.0.11\nAWS Provider - 3.67.0",
            "aws",
            "3.67.0",
        ),
        (
            "terraform 1.0.7, azuread provider 2.9.0",
            "azuread",
            "2.9.0",
        ),
        ("- **Terraform:** 1.8.0", "terraform", "1.8.0"),
        (
            "We are on version 4.12.0 of the azurerm provider.",
            "azurerm",
            "4.12.0",
        ),
        (
            "It began when we moved to the aws provider\nversion 5.31.0 last week.",
            "aws",
            "5.31.0",
        ),
        (
            "It works with aws 5.30.0, and fails with aws 5.31.0.",
            "aws",
            "5.31.0",
        ),
    ];
    for (text, name, version) in cases {
        let found = Report::parse(text)
            .versions
            .get(name)
            .map(|it| it.version.to_string());
        assert_eq!(found.as_deref(), Some(version), "{text}");
    }
}

#[test]
fn an_error_is_found_in_a_title() {
    let cases = [
        (
            "aws_iam_role_policy_attachment: NoSuchEntity: The role with name a cannot be found",
            "NoSuchEntity",
        ),
        (
            "aws_cloudwatch_log_stream produced new value for was present but now absent",
            "an object that vanished",
        ),
        (
            "azuread_application is flaky - Directory_ObjectNotFound: Unable to read it",
            "Directory_ObjectNotFound",
        ),
        (
            "azuread_group_member Provider produced inconsistent result after apply",
            "an error",
        ),
    ];
    for (title, cause) in cases {
        let failure = Report::parse(&format!("# {title}\n\nSee above.\n"))
            .failures
            .remove(0);
        assert_eq!(failure.cause.to_string(), cause);
        assert!(title.starts_with(&failure.address.unwrap().kind), "{title}");
    }
}

#[test]
fn an_error_keeps_its_block_however_it_is_wrapped() {
    let reports = [
        "Error: Provider produced inconsistent result after apply\n\nWhen applying changes to aws_sqs_queue.a,\n\
         provider \"aws\" produced an unexpected new value for\nwas present, but now absent.\n",
        "# Root resource was present, but now absent\n\n│ Error: Provider produced inconsistent result after apply\n│\n\
         │ When applying changes to aws_sqs_queue.a, provider\n",
        "I, [2016-05-20T00:29:50.266650 #3328]  INFO -- : * aws_sqs_queue.a: Root resource was present, but now absent\n",
    ];
    for report in reports {
        let failure = Report::parse(report).failures.pop().unwrap();
        let found = format!("{}: {}", failure.address.unwrap(), failure.cause);
        assert_eq!(
            found, "aws_sqs_queue.a: an object that vanished",
            "{report}"
        );
    }
}

#[test]
fn an_error_of_no_known_client_is_not_put_on_a_type_with_a_like_name() {
    let error =
        write("Error: ServiceNotAuthorized: The instance may not use that key").unwrap_err();
    assert!(
        error.to_string().contains("the resource that failed"),
        "{error}"
    );
}
