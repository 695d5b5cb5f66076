use std::io::{self, Read};
use std::time::Duration;

use squall_replay::{Cause, LARGEST_REPORT, Report, Stage};

use crate::{SAMPLES, sample};

/// The versions, and the address and cause of each failure.
fn gist(report: &Report) -> String {
    let versions = report
        .versions
        .iter()
        .map(|(name, mention)| format!("{name} {}", mention.version));
    let failures = report
        .failures
        .iter()
        .map(|failure| match &failure.address {
            Some(address) => format!("{address}: {}", failure.cause),
            None => failure.cause.to_string(),
        });
    versions.chain(failures).collect::<Vec<_>>().join("; ")
}

#[test]
fn the_samples_are_read() {
    let expected = [
        "aws 3.31.0; terraform 0.13.7; aws_iam_role_policy_attachment.logs: an object that vanished",
        "aws 5.68.0; terraform 1.9.8; aws_iam_role.team: 409 ConcurrentModification",
        "aws 2.70.0; terraform 0.13.7; aws_instance.builder: 400 InvalidParameterValue",
        "azuread 2.4.0; terraform 1.3.9; azuread_service_principal.portal: 403 Authorization_RequestDenied",
        "azuread 3.8.0; terraform 1.14.3; azuread_group_member.ci: an object that vanished",
        "terraform 0.13.7; an error",
        "aws 5.54.1; databricks 1.47.0; terraform 1.8.5; databricks_mws_credentials.main: status 400",
        "ibm 1.5.3; terraform 0.12.31; ibm_container_cluster.lab: status 502",
    ];
    assert_eq!(
        SAMPLES.map(|name| gist(&Report::parse(&sample(name)))),
        expected
    );
}

#[test]
fn timing_is_read_from_prefixes_and_progress_lines() {
    let update = &Report::parse(&sample("aws-06")).failures[0];
    assert_eq!(
        (update.stage, update.elapsed),
        (Some(Stage::Update), Some(Duration::from_secs(60)))
    );
    assert_eq!(
        Report::parse(&sample("dbx-04")).failures[0]
            .since_last_success
            .map(|gap| gap.as_secs()),
        Some(2)
    );
}

#[test]
fn the_way_that_a_file_was_saved_changes_nothing() {
    for text in SAMPLES.map(sample) {
        let unix = text.replace("\r\n", "\n");
        let windows = unix.replace('\n', "\r\n");
        let console = windows
            .replace('│', "Γöé")
            .replace('╷', "Γò╖")
            .replace('╵', "Γò╡");
        let utf16 = |text: &str| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        };
        let forms = [
            format!("\u{feff}{windows}").into_bytes(),
            unix.replace('\n', "\r").into_bytes(),
            utf16(&windows),
            utf16(&console),
        ];
        for bytes in forms {
            assert_eq!(
                Report::read("it", &bytes[..]).unwrap().failures,
                Report::parse(&unix).failures
            );
        }
    }
}

const BOXED: &str = "╷
│ Error: Creating group \"ops\"
│ 
│   with module.teams[\"a\"].azuread_group.ops[0],
│   on main.tf line 3, in resource \"azuread_group\" \"ops\":
│    3: resource \"azuread_group\" \"ops\" {
│ 
│ unexpected status 400 (400 Bad Request) with error: Request_BadRequest: The
│ owner is not valid.
╵";

#[test]
fn a_diagnostic_reads_the_same_in_every_wrapping() {
    let prefixed = |prefix: &str, text: &str| {
        text.lines()
            .map(|line| format!("{prefix}{line}\n"))
            .collect::<String>()
    };
    let bare = BOXED.replace("│ ", "").replace(['╷', '╵'], "");
    let coloured =
        |escape: &str| BOXED.replace("│ ", &format!("{escape}[31m│{escape}[0m {escape}[1m"));
    let prefixes = [
        "",
        "> ",
        "    ",
        "2024-01-02T03:04:05.1234567Z ",
        "[2021-05-16T13:27:43Z] ",
        "14:12:03   Error    |       ",
        " 2023/04/24 08:49:38 Terraform apply | ",
        "02:58:20.315 STDERR [app] tofu: ",
        "TestApply 2024-01-02T03:04:05Z command.go:172: ",
        "deploy\tApply\t2024-01-02T03:04:05.1234567Z ",
        "runner_1  | ",
    ];
    let mut forms: Vec<_> = prefixes
        .iter()
        .flat_map(|prefix| [prefixed(prefix, BOXED), prefixed(prefix, &bare)])
        .collect();
    forms.extend(["\x1b", "\\u001b", "^[", "\u{fffd}", "␛", ""].map(coloured));
    forms.extend([
        BOXED.replace('\n', " "),
        BOXED.replace('│', "|").replace(['╷', '╵'], ""),
        BOXED.replace('\n', "\n[451](https://example.test/runs/1#step:4:452)\n"),
        BOXED.replace('\n', "\n2024-01-02T03:04:05.000Z [DEBUG] provider: plugin exited\n"),
        BOXED.replace("│ Error", "Error").replace("\"ops\"\n", "“ops”\n"),
        format!("level=error msg={}", serde_json::Value::from(BOXED)),
        format!("```\n{bare}```\nThis happens: often."),
        format!("{bare}\nI think: this is new."),
        serde_json::json!({"@level": "error", "@message": "Error: Creating group", "type": "diagnostic", "diagnostic": {
            "severity": "error", "summary": "Creating group \"ops\"", "address": "module.teams[\"a\"].azuread_group.ops[0]",
            "detail": "unexpected status 400 (400 Bad Request) with error: Request_BadRequest: The owner is not valid.",
        }})
        .to_string(),
    ]);
    let text = "Creating group \"ops\" unexpected status 400 (400 Bad Request) with error: Request_BadRequest: The owner is not valid.";
    for form in forms {
        let report = Report::parse(&form);
        assert_eq!(
            gist(&report),
            "azuread_group.ops: 400 Request_BadRequest",
            "{form}"
        );
        assert_eq!(report.failures[0].text, text, "{form}");
    }
}

#[test]
fn the_fence_inside_a_databricks_error_does_not_end_it() {
    let [boxed, bare] =
        [sample("dbx-04"), sample("dbx-04").replace("│ ", "")].map(|it| Report::parse(&it));
    assert_eq!(
        (gist(&bare), &bare.failures[0].cause),
        (gist(&boxed), &boxed.failures[0].cause)
    );
}

#[test]
fn the_bullets_of_old_terraform_give_the_innermost_error() {
    let report = Report::parse(
        "Error: Error applying plan:\n\n1 error(s) occurred:\n\n* module.a.aws_instance.web[0]: 1 error(s) occurred:\n\n\
         * aws_instance.web.0: Error launching: InvalidParameterValue: No.\n\tstatus code: 400, request id: a\n",
    );
    assert_eq!(gist(&report), "aws_instance.web: 400 InvalidParameterValue");
}

#[test]
fn a_log_names_the_call_and_stands_in_for_a_missing_diagnostic() {
    let log = "2024-01-02T03:04:05.000Z [DEBUG] provider.terraform-provider-databricks_v1.27.0: GET /api/2.0/clusters/get?cluster_id=1\n\
               < HTTP/2.0 503 Service Unavailable\n< {\n<   \"error_code\": \"TEMPORARILY_UNAVAILABLE\",\n<   \"message\": \"Come back later\"\n< }\n\
               2024-01-02T03:04:06.000Z [DEBUG] provider.stdio: received EOF, stopping recv loop: err=\"reading from server: EOF\"\n";
    for report in [
        log.to_owned(),
        format!("{log}Error: cannot read cluster: Come back later\n"),
    ]
    .map(|it| Report::parse(&it))
    {
        assert_eq!(
            gist(&report),
            "databricks 1.27.0; 503 TEMPORARILY_UNAVAILABLE"
        );
        assert_eq!(
            report.failures[0].call.url.as_deref(),
            Some("/api/2.0/clusters/get?cluster_id=1")
        );
    }
}

#[test]
fn only_a_wait_that_never_ends_is_a_hang() {
    let waiting = "data.aws_iam_roles.all: Still reading... [4m0s elapsed]\n";
    let hang = &Report::parse(waiting).failures[0];
    assert_eq!(
        (&hang.cause, hang.elapsed),
        (&Cause::Hang, Some(Duration::from_secs(240)))
    );
    assert_eq!(
        Report::parse(&format!(
            "{waiting}data.aws_iam_roles.all: Read complete after 4m2s\n"
        ))
        .failures,
        []
    );
}

#[test]
fn printed_versions_outrank_prose_and_constraints() {
    let cases = [
        (
            "aws = {\n version = \"~> 4.0\"\n}\nIt works with aws 4.1.0, but not aws provider v4.2",
            "aws 4.2.0",
        ),
        (
            "on azuread 2.1.0\n- Installed hashicorp/azuread v2.4.0 (signed)",
            "azuread 2.4.0",
        ),
        (
            "OpenTofu v1.11.5\nThe latest version is 1.12.0.",
            "tofu 1.11.5",
        ),
        (
            "### Terraform (and AzureAD Provider) Version\n\n2.22.0",
            "azuread 2.22.0",
        ),
        (
            "terraform {\n required_version = \">= 1.5\"\n}",
            "terraform 1.5.0",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(gist(&Report::parse(text)), expected);
    }
}

#[test]
fn what_is_too_large_or_no_text_is_refused() {
    let endless =
        Report::read("the stream", io::repeat(b'a').take(2 * LARGEST_REPORT)).unwrap_err();
    assert!(
        endless
            .to_string()
            .starts_with("the stream is larger than 256 MB"),
        "{endless}"
    );
    let packed = Report::read("log.zip", &b"PK\x03\x04\0\0"[..]).unwrap_err();
    assert!(
        packed.to_string().starts_with("log.zip is not text"),
        "{packed}"
    );
}
