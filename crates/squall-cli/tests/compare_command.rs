//! `squall compare`, on the logs of real providers and on recordings that are written here.

mod common;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use self::common::project;

const GROUPS: &str = "https://graph.microsoft.com/v1.0/groups";
const GROUP: &str = "https://management.azure.com/subscriptions/s/resourceGroups/app";
const CLOUD_ID: &str = "7c1e9f52-3b7a-4d0e-9a55-61f0c2d4b8aa";

/// The exit code, and all that was printed.
fn squall(folder: &TempDir, line: &str, env: &[(&str, &str)]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_squall"));
    command
        .args(line.split(' '))
        .current_dir(folder)
        .envs(env.iter().copied());
    let output = command.env_remove("GITHUB_ACTIONS").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

fn compare(file: impl AsRef<[u8]>, flags: &str) -> (i32, String) {
    let folder = project(&[]);
    fs::write(folder.path().join("file"), file).unwrap();
    squall(&folder, format!("compare file {flags}").trim_end(), &[])
}

#[track_caller]
fn document(file: impl AsRef<[u8]>) -> Value {
    let (_, text) = compare(file, "--json");
    let first = serde_json::Deserializer::from_str(&text).into_iter().next();
    first.unwrap().expect(&text)
}

/// The calls that agree, that differ, and that were not compared.
fn counts(document: &Value) -> [u64; 3] {
    ["agree", "differ", "not_compared"].map(|name| document["counts"][name].as_u64().unwrap())
}

fn rules(document: &Value) -> Value {
    toml::from_str(document["measured"]["rules"].as_str().unwrap()).unwrap()
}

/// Applies a configuration under one lag, and returns terraform's log.
fn log_of_run(provider: &str, configuration: &str, lag: &str, level: &str) -> String {
    let scenario = format!("tools.providers.{provider}\n[[lag]]\n{lag}\n[[step]]\nrun = 'apply'");
    let folder = project(&[("scenario.toml", &scenario), ("main.tf", configuration)]);
    let (code, text) = squall(
        &folder,
        "run",
        &[("TF_LOG", level), ("TF_LOG_PATH", "run.log")],
    );
    assert_eq!(code, 0, "{text}");
    fs::read_to_string(folder.path().join("run.log")).unwrap()
}

#[track_caller]
fn assert_recovers(log: &str, object: &str, seconds: f64) {
    let found = document(log);
    let [agree, differ, _] = counts(&found);
    assert!(agree >= 5 && differ == 0, "{found:#}");
    let left_out = found["not_compared"].as_array().unwrap();
    assert!(left_out.iter().all(|it| it["reason"] == "lag"), "{found:#}");
    let [lag] = &found["measured"]["lags"].as_array().unwrap()[..] else {
        panic!("{found:#}");
    };
    let [unseen, seen] = ["unseen_after_s", "seen_after_s"].map(|it| lag[it].as_f64().unwrap());
    assert_eq!(lag["object"], object);
    assert!(
        unseen < seconds && seconds <= seen && seen - unseen < seconds,
        "{lag}"
    );
}

#[test]
fn the_log_of_an_aws_run_has_no_difference_and_gives_a_rule_that_does_the_same() {
    let configuration = include_str!("../../../scenarios/aws/instance-profile-lag/main.tf");
    let lag = "object = 'aws.iam.instance_profile'\nseen_by = 'aws.ec2'\ndelay = '40s'";
    let log = log_of_run("'hashicorp/aws' = '3.35.0'", configuration, lag, "debug");
    assert_recovers(&log, "aws.iam.instance_profile", 40.0);
    for end in ["  \n", "\r"] {
        assert_eq!(
            document(log.replace("\r\n", "\n").replace('\n', end)),
            document(&log)
        );
    }

    // This release gives up after 30 seconds.
    let tools = "tools.providers.'hashicorp/aws' = '3.31.0'\n[[step]]\nrun = 'apply'";
    let expect = "expect.error = 'Invalid IAM Instance Profile name'";
    let scenario = format!("{tools}\n{expect}\n{}", compare(&log, "--rules").1);
    let folder = project(&[("scenario.toml", &scenario), ("main.tf", configuration)]);
    let (code, text) = squall(&folder, "run", &[]);
    assert_eq!(code, 0, "{text}");
}

#[test]
fn the_json_log_of_an_azure_run_gives_its_lag_however_it_was_saved() {
    let configuration = include_str!("../../../scenarios/azure/resource-group-lag/main.tf");
    let object = "azure.arm.resources.resourcegroups";
    let lag = format!("object = '{object}'\ndelay = '20s'");
    let log = log_of_run(
        "'hashicorp/azurerm' = '4.74.0'",
        configuration,
        &lag,
        "json",
    );
    assert_recovers(&log, object, 20.0);

    let clean = document(&log);
    let windows = log.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{windows}");
    let utf16 = Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes));
    let from_ci = String::from_iter(
        log.lines()
            .map(|it| format!("2030-01-01T00:00:00.0000000Z {it}\n")),
    );
    for saved in [windows.as_bytes(), &utf16, from_ci.as_bytes()] {
        assert_eq!(document(saved), clean);
    }
}

/// A call at so many seconds: its method and URL, its body, and the reply's status and body.
type Call = (u32, String, Value, u16, Value);

fn text_of(body: &Value) -> String {
    if body.is_null() {
        String::new()
    } else {
        body.to_string()
    }
}

fn har(calls: &[Call]) -> String {
    let entry = |(second, line, sent, status, reply): &Call| {
        let (method, url) = line.split_once(' ').unwrap();
        let wait =
            Vec::from_iter((*status == 429).then(|| json!({"name": "Retry-After", "value": "7"})));
        json!({
            "startedDateTime": format!("2030-01-01T00:{:02}:{:02}Z", second / 60, second % 60),
            "request": {"method": method, "url": url, "postData": {"text": text_of(sent)}},
            "response": {"status": status, "headers": wait, "content": {"text": text_of(reply)}},
        })
    };
    format!(
        "{:#}",
        json!({"log": {"entries": Vec::from_iter(calls.iter().map(entry))}})
    )
}

fn cassette(calls: &[Call]) -> String {
    let entry = |(second, line, sent, status, reply): &Call| {
        let (method, url) = line.split_once(' ').unwrap();
        let (sent, reply) = (text_of(sent), text_of(reply));
        let date = format!(
            "Tue, 01 Jan 2030 00:{:02}:{:02} GMT",
            second / 60,
            second % 60
        );
        // libyaml ends a quoted text that has a line break with a quote in the first column.
        format!(
            "- request:\n    body: '{sent}'\n    url: {url}\n    method: {method}\n  response:\n    \
             body: '{reply}\n\n'\n    headers:\n      Date:\n      - {date}\n    code: {status}\n"
        )
    };
    format!(
        "---\nversion: 2\ninteractions:\n{}",
        String::from_iter(calls.iter().map(entry))
    )
}

fn refusal(code: &str) -> Value {
    json!({"error": {"code": code, "message": "No."}})
}

fn resource_group() -> Value {
    json!({
        "id": "/subscriptions/s/resourceGroups/app", "name": "app", "location": "westeurope",
        "type": "Microsoft.Resources/resourceGroups", "properties": {"provisioningState": "Succeeded"},
    })
}

fn lagging_group() -> Vec<Call> {
    let read = |second, status, reply| (second, format!("GET {GROUP}"), Value::Null, status, reply);
    vec![
        (
            0,
            format!("PUT {GROUP}"),
            json!({"location": "westeurope"}),
            201,
            resource_group(),
        ),
        read(2, 404, refusal("ResourceGroupNotFound")),
        read(24, 404, refusal("ResourceGroupNotFound")),
        read(36, 200, resource_group()),
    ]
}

#[test]
fn a_har_file_and_a_cassette_give_the_same_lag() {
    let calls = lagging_group();
    for (file, source) in [(har(&calls), "har"), (cassette(&calls), "cassette")] {
        let found = document(file);
        assert_eq!(
            (&found["source"], counts(&found)),
            (&json!(source), [2, 0, 2])
        );
        let object = "azure.arm.resources.resourcegroups";
        let lag = json!({"object": object, "seen_by": format!("{object}.Get"), "writes": "create", "delay": "30s"});
        assert_eq!(rules(&found), json!({"lag": [lag]}));
    }
}

#[test]
fn a_read_that_ran_beside_the_write_is_no_lag() {
    let mut file: Value = serde_json::from_str(&har(&lagging_group())).unwrap();
    let entries = &mut file["log"]["entries"];
    (entries[0]["time"], entries[1]["time"], entries[2]["time"]) =
        (json!(25_000), json!(24_000), json!(3000));
    let found = document(file.to_string());
    assert_eq!(found["not_compared"][0]["reason"], "overlap");
    assert_eq!((counts(&found), rules(&found)), ([2, 0, 2], json!({})));
}

#[test]
fn each_kind_of_difference_is_listed_with_its_place() {
    let mut other = resource_group();
    (other["colour"], other["location"], other["type"]) = (json!("red"), json!(3), Value::Null);
    let (code, text) = compare(
        har(&[
            (
                0,
                format!("GET {GROUP}"),
                Value::Null,
                404,
                refusal("NoSuchGroup"),
            ),
            (
                1,
                format!("PUT {GROUP}"),
                json!({"location": "westeurope"}),
                202,
                resource_group(),
            ),
            (2, format!("GET {GROUP}"), Value::Null, 200, other),
            (
                3,
                "GET https://example.com/things".into(),
                Value::Null,
                200,
                json!({}),
            ),
        ]),
        "",
    );
    assert_eq!(code, 1, "{text}");
    for line in [
        "code: NoSuchGroup from the cloud, ResourceGroupNotFound from the fake (entry 1)",
        "status: 202 from the cloud, 201 from the fake (entry 2)",
        "only the cloud sends colour (entry 3)",
        "only the fake sends type (entry 3)",
        "type of location: number from the cloud, text from the fake (entry 3)",
        "1 call: squall does not serve the call\n    GET example.com/things  entry 4",
    ] {
        assert!(text.contains(line), "{line} is not in:\n{text}");
    }
}

#[test]
fn the_clouds_ids_are_mapped_and_one_that_it_did_not_make_is_left_out() {
    let group = json!({"displayName": "ops", "mailEnabled": false, "mailNickname": "ops", "securityEnabled": true});
    let delete = |second, id: &str| {
        (
            second,
            format!("DELETE {GROUPS}/{id}"),
            Value::Null,
            204,
            Value::Null,
        )
    };
    let found = document(har(&[
        (
            0,
            format!("POST {GROUPS}"),
            group,
            201,
            json!({"id": CLOUD_ID}),
        ),
        delete(1, CLOUD_ID),
        delete(2, &CLOUD_ID.replace('7', "8")),
    ]));
    assert_eq!(counts(&found), [1, 1, 1]);
    let older =
        json!({"reason": "older_object", "operation": "azure.graph.DeleteGroup", "places": [3]});
    assert_eq!(found["not_compared"], json!([older]));
}

#[test]
fn no_secret_is_shown_wherever_it_stands() {
    let (random, spoken) = ("Xq8~Zk2pL9vTn4Rb7WsY", "correcthorse");
    let sent = json!({"location": "westeurope", "properties": {"adminPassword": spoken}});
    let unknown =
        format!("GET https://ann:{random}@{spoken}.example.com/{random}/{spoken}?sig={random}");
    let file = har(&[
        (
            0,
            format!("PUT {GROUP}"),
            sent,
            201,
            json!({random: spoken, spoken: random, "note": random}),
        ),
        (1, format!("GET {GROUP}"), Value::Null, 409, refusal(random)),
        (
            2,
            format!("GET {GROUP}/providers/{spoken}/{random}/it"),
            Value::Null,
            409,
            refusal(spoken),
        ),
        (3, unknown, Value::Null, 200, Value::Null),
    ]);
    let broken = file.replacen("\"status\": 201", &format!("\"status\": \"{random}\""), 1);
    for (file, flags, exit) in [(&file, "", 1), (&file, "--json", 1), (&broken, "", 2)] {
        let (code, text) = compare(file, flags);
        assert_eq!(code, exit, "{text}");
        let text = text.to_lowercase();
        assert!(!text.contains("zk2pl9") && !text.contains(spoken), "{text}");
    }
}

#[test]
fn throttling_and_tokens_become_rules_that_a_scenario_takes() {
    let list = |second, status| {
        (
            second,
            format!("GET {GROUPS}"),
            Value::Null,
            status,
            json!({"value": []}),
        )
    };
    let sign_in = "POST https://login.microsoftonline.com/example.com/oauth2/v2.0/token";
    let token = json!({"token_type": "Bearer", "expires_in": 600, "access_token": "secret"});
    let mut calls = vec![(0, sign_in.to_owned(), Value::Null, 200, token)];
    for second in [10, 20] {
        calls.extend([list(second, 200), list(second, 200), list(second, 429)]);
    }
    let found = document(har(&calls));
    let expected = json!({
        "limit": [{"on": "azure.graph", "rate": "2/1s", "headers": {"Retry-After": 7}}],
        "token": [{"kind": "azure.access_token", "lifetime": "10m"}],
    });
    assert_eq!(rules(&found), expected);

    let scenario = found["measured"]["rules"].as_str().unwrap();
    let configuration = r#"resource "terraform_data" "it" {}"#;
    let folder = project(&[("scenario.toml", scenario), ("main.tf", configuration)]);
    let (code, text) = squall(&folder, "check scenario.toml", &[]);
    assert_eq!(code, 0, "{text}");
}

#[test]
fn the_logs_of_the_databricks_and_ibm_providers_are_read() {
    let databricks = "\
2030-01-01T00:00:00.000Z [DEBUG] provider.terraform-provider-databricks: POST /api/2.0/secrets/scopes/create
> {
>   \"scope\": \"app\"
> }
< HTTP/2.0 200 OK
< {}: tf_req_id=1 timestamp=2030-01-01T00:00:00.000Z
";
    let lines = [
        "2030/01/01 00:00:00 [Debug] Request:",
        "GET /v1/vpcs/r006-0 HTTP/1.1",
        "Host: us-south.iaas.cloud.ibm.com",
        "",
        "2030/01/01 00:00:00 [Debug] Response:",
        "HTTP/2.0 404 Not Found",
        "",
        r#"{"errors": [{"code": "gone"}]}"#,
    ];
    let ibm = lines.map(|it| {
        format!("2030-01-01T00:00:01.000Z [DEBUG] provider.terraform-provider-ibm: {it}\n")
    });
    let found = document(format!("{databricks}{}", ibm.concat()));
    assert_eq!(
        found["services"]["databricks.secrets"]["agree"], 1,
        "{found:#}"
    );
    assert_eq!(
        found["services"]["ibm.vpc"]["differ_in_outcome"], 1,
        "{found:#}"
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let unserved = har(&[(
        0,
        "GET https://example.com/".into(),
        Value::Null,
        200,
        Value::Null,
    )]);
    let files: [(&[u8], &str); 9] = [
        (b"", "file is empty"),
        (
            b"Apply complete!",
            "a log that was written with TF_LOG=debug",
        ),
        (b"\x1f\x8b\x08\0\0", "file is not text"),
        (
            b"{\"log\": {\n\"entries\": [",
            "file is not valid JSON: EOF while parsing a list at line 2",
        ),
        (b"{\"version\": 4}", "neither a HAR file nor a cassette"),
        (b"{\"log\": {\"entries\": [{}]}}", "entry 1 lacks a method"),
        (b"interactions:\n- request: [\n- }", "on line 3"),
        (b"interactions: []", "file has no entries"),
        (unserved.as_bytes(), "no call could be compared"),
    ];
    for (file, cause) in files {
        let (code, text) = compare(file, "");
        assert!(
            code == 2 && text.contains(cause),
            "{code}, and no `{cause}` in: {text}"
        );
    }
    let (code, text) = squall(&project(&[]), "compare missing.log", &[]);
    assert!(
        code == 2 && text.contains("cannot read missing.log"),
        "{text}"
    );
}

#[test]
fn a_file_that_is_cut_anywhere_is_read_or_refused() {
    let file = cassette(&lagging_group());
    let is_read =
        |end: &usize| squall_compare::Recording::read("file", &file.as_bytes()[..*end]).is_ok();
    let read = (0..=file.len()).filter(is_read).count();
    assert!(0 < read && read < file.len());
}

#[test]
fn an_id_that_is_a_number_is_mapped_too() {
    let line = |verb: &str| format!("POST https://it.cloud.databricks.com/api/2.0/dbfs/{verb}");
    let handle = json!({"handle": 7_904_256_131_u64});
    let found = document(har(&[
        (
            0,
            line("create"),
            json!({"path": "/notes"}),
            200,
            handle.clone(),
        ),
        (1, line("close"), handle, 200, json!({})),
    ]));
    assert_eq!(counts(&found), [2, 0, 0], "{found:#}");
}
