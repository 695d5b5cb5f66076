use std::fs;

use serde_json::json;

use crate::{APPLICATION, check, pick, project, squall};

const OLD: &str = "--provider hashicorp/azuread=2.53.1 --jobs 1 --budget 1h --no-remedies --json";
const NEW: &str = "--provider hashicorp/azuread=3.8.0 --jobs 1 --budget 1h --no-remedies --json";

#[test]
fn with_no_hint_it_finds_the_duplicate_and_writes_a_scenario_that_passes() {
    let folder = project(&[
        ("main.tf", APPLICATION),
        (
            "found/duplicate-on-create-application/scenario.toml",
            "# Mine",
        ),
    ]);
    let line = format!("explore . --out found --tries 1 --html page.html {OLD}");
    let report = check(
        squall(&folder, &line).output(),
        1,
        &["DUP", "Not reached: ", "later calls and combinations"],
    );
    let written = "found/duplicate-on-create-application-2";
    let findings = pick(
        &report["findings"],
        &["kind", "op", "scenario", "confirmed"],
    );
    assert_eq!(
        findings,
        json!([["duplicate", "azure.graph.CreateApplication", written, true]])
    );
    assert_eq!(
        (&report["format"], &report["schedules"]),
        (&json!(1), &json!(1))
    );

    let read = |path: &str| fs::read_to_string(folder.path().join(path)).unwrap();
    assert_eq!(
        read("found/duplicate-on-create-application/scenario.toml"),
        "# Mine"
    );
    assert_eq!(
        fs::read_dir(folder.path().join(written)).unwrap().count(),
        3,
        "earlier findings are not copied"
    );
    let upstream = read(&format!("{written}/report.md"));
    assert!(
        [
            "fake cloud",
            "hashicorp/azuread 2.53.1",
            "no reply",
            APPLICATION
        ]
        .iter()
        .all(|it| upstream.contains(it))
    );
    assert!(read("page.html").contains(">duplicate</span>"));
    fs::remove_file(folder.path().join("main.tf")).unwrap();
    check(
        squall(&folder, &format!("run {written}")).output(),
        0,
        &["duplicate azure.graph.application/"],
    );
}

#[test]
fn a_run_with_no_faults_and_faults_that_are_retried_find_nothing() {
    let folder = project(&[("main.tf", APPLICATION)]);
    let report = check(
        squall(
            &folder,
            &format!("explore . --out found --tries 3 --fault 429 {OLD}"),
        )
        .output(),
        0,
        &[],
    );
    assert_eq!(
        (&report["findings"], &report["unretried"]),
        (&json!([]), &json!([]))
    );
    let rows = report["table"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["faults"]["throttle"] == "survived");
    assert_eq!(
        rows.map(|row| &row["phase"]).collect::<Vec<_>>(),
        ["apply", "refresh", "destroy"]
    );
    assert_eq!(
        fs::read_dir(folder.path().join("found")).unwrap().count(),
        0
    );
}

#[test]
fn failures_with_one_cause_are_merged_and_clean_errors_are_kept_apart() {
    let folder = project(&[("main.tf", APPLICATION)]);
    let only = "--phase apply --on azure.graph.CreateApplication --fault lost-reply,cut-body,eof,token-expiry --tries 4";
    let report = check(
        squall(&folder, &format!("explore . --out found {only} {NEW}")).output(),
        1,
        &[],
    );
    assert_eq!(pick(&report["findings"], &["kind"]), json!([["orphan"]]));
    assert_eq!(
        pick(&report["findings"][0]["also"], &["fault"]),
        json!([["cut-body"]])
    );
    assert_eq!(
        pick(&report["unretried"], &["fault"]),
        json!([["eof"], ["token-expiry"]])
    );
    assert!(
        report["unretried"][1]["error"]
            .as_str()
            .unwrap()
            .contains("InvalidAuthenticationToken")
    );
}

#[test]
fn a_lag_is_shrunk_to_the_mildest_that_fails() {
    let folder = project(&[("main.tf", APPLICATION)]);
    let only = "--phase apply --on azure.graph.GetApplication --fault lag --tries 1 --go-test";
    let report = check(
        squall(&folder, &format!("explore . --out found {only} {NEW}")).output(),
        1,
        &["ORPHAN"],
    );
    let written = folder
        .path()
        .join(report["findings"][0]["scenario"].as_str().unwrap());
    assert!(
        fs::read_to_string(written.join("scenario.toml"))
            .unwrap()
            .contains(r#"delay = ["2s", "0s"]"#)
    );
    let go_test = fs::read_to_string(written.join("regression_test.go")).unwrap();
    assert!(
        go_test.contains("[]time.Duration{2 * time.Second, 0}"),
        "{go_test}"
    );
    // A build that is swapped in must not have the bug.
    let line = format!("run {} --terraform 1.10.3", written.display());
    check(squall(&folder, &line).output(), 1, &["orphan"]);
}

#[test]
fn tolerance_is_the_longest_lag_that_the_provider_waits_out() {
    let folder = project(&[("main.tf", APPLICATION)]);
    let only = "--phase apply --on azure.graph.CreateApplication --fault stale-read";
    let report = check(
        squall(&folder, &format!("explore . --out found {only} {OLD}")).output(),
        0,
        &[],
    );
    let tolerance = &report["tolerance"][0];
    assert_eq!(
        (&tolerance["object"], &report["ended"]),
        (&json!("azure.graph.application"), &json!("exhausted"))
    );
    // Ten tries, which wait 1, 2, 4, 8 and 16 seconds and then 30 each.
    assert!(
        (149..=151).contains(&tolerance["survives_s"].as_u64().unwrap()),
        "{tolerance}"
    );
    assert!(tolerance["fails_s"].as_u64().unwrap() <= 167, "{tolerance}");
}

#[test]
fn an_update_is_explored_and_its_scenario_takes_along_all_that_it_reads() {
    let toml =
        "config = 'one'\n[[fault]]\non = 'azure.graph'\ndo = 'reset'\n[[step]]\nname = 'create'
        [[step]]\nname = 'grow'\nconfig = 'two'\nargs = ['-var-file=../../shared/names.tfvars']";
    let two = format!(
        "{APPLICATION}variable \"name\" {{}}\nmodule \"api\" {{\n source = \"../../shared/api\"\n name = var.name\n}}"
    );
    let module = "variable \"name\" {}\nresource \"azuread_application\" \"api\" { display_name = var.name }";
    let folder = project(&[
        ("mine/it/scenario.toml", toml),
        ("mine/it/one/main.tf", APPLICATION),
        ("mine/it/two/main.tf", &two),
        ("mine/shared/api/main.tf", module),
        ("mine/shared/names.tfvars", "name = \"api\""),
    ]);
    let line = format!("explore mine/it --out found --phase update,destroy --tries 1 {OLD}");
    let report = check(squall(&folder, &line).output(), 1, &[]);
    assert_eq!(
        pick(&report["findings"], &["kind", "phase"]),
        json!([["duplicate", "update"]])
    );
    let copied =
        "read a finding's folder before you publish it, as it has copies of shared/names.tfvars";
    assert_eq!(
        report["notices"],
        json!([copied]),
        "the destroy gets the update's variables"
    );
    fs::remove_dir_all(folder.path().join("mine")).unwrap();
    check(
        squall(&folder, "run found").output(),
        0,
        &["grow: duplicate", "1 passed"],
    );
}

#[cfg(unix)]
#[test]
fn an_interrupt_keeps_what_was_found() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let folder = project(&[("main.tf", APPLICATION)]);
    let mut command = squall(
        &folder,
        &format!("explore . --out found --phase apply {OLD}"),
    );
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok);
    assert!(lines.any(|line| line.starts_with("found ")));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let report = check(child.wait_with_output(), 1, &[]);
    assert!(lines.any(|line| line.starts_with("The search was interrupted. Not reached")));
    assert_eq!(report["ended"], "interrupted");
    assert!(
        folder
            .path()
            .join(report["findings"][0]["scenario"].as_str().unwrap())
            .join("scenario.toml")
            .exists()
    );
}

#[test]
fn a_search_that_tests_nothing_is_no_success() {
    let folder = project(&[("main.tf", APPLICATION)]);
    let reads = "--on azure.graph.GetApplication";
    for (options, why) in [
        ("--budget 1ms".to_owned(), "took the whole budget"),
        ("--tries 0".to_owned(), "--tries allows no try"),
        (
            format!("{reads} --fault eof-after-write"),
            "no call can meet",
        ),
        (
            format!("{reads} --fault eof --shard 9999/9999"),
            "belongs to another shard",
        ),
    ] {
        let line = format!(
            "explore . --out found --phase apply --provider hashicorp/azuread=2.53.1 --json {options}"
        );
        let report = check(
            squall(&folder, &line).output(),
            2,
            &["nothing was tested", why],
        );
        assert_eq!(
            (&report["schedules"], &report["conclusive"]),
            (&json!(0), &json!(0))
        );
    }
}

#[test]
fn a_search_whose_tries_all_end_at_an_unserved_call_is_no_success() {
    // The script calls a second API only when the first one fails.
    let script = "curl -sf https://api.example.com/status || curl -s https://other.example.com/";
    let tf = format!(
        "resource \"terraform_data\" \"it\" {{\n provisioner \"local-exec\" {{ command = \"{script}\" }}\n}}"
    );
    let toml = "[[stub]]\non = 'GET api.example.com/status'";
    let folder = project(&[("main.tf", &tf), ("scenario.toml", toml)]);
    let line = "explore . --out found --phase apply --fault error --tries 1 --budget 1h --json";
    let report = check(squall(&folder, line).output(), 2, &["nothing was tested"]);
    assert_eq!(report["table"][0]["faults"]["server-error"], "unserved");
}

#[test]
fn what_cannot_be_explored_is_refused_and_never_reported_as_sound() {
    let folder = project(&[
        ("local/main.tf", "resource \"terraform_data\" \"it\" {}"),
        (
            "broken/main.tf",
            "resource \"terraform_data\" \"it\" { nonsense = 1 }",
        ),
        ("empty/notes.txt", ""),
        ("app/main.tf", APPLICATION),
    ]);
    let refused = |line: &str, why: &str| {
        check(
            squall(&folder, &format!("explore {line}")).output(),
            2,
            &[why],
        )
    };
    refused("local --out found --phase apply", "no cloud is called");
    refused("local --out found --phase update", "there is no update");
    refused("local --out found --html empty", "it is a folder");
    refused(
        "local --out found --html empty/notes.txt/page.html",
        "cannot write in",
    );
    refused(
        "broken --out found",
        "it fails with no faults: Unsupported argument",
    );
    refused("empty --out found", "no .tf file");
    refused("local/main.tf --out found", "name its folder");
    refused("local --out local/main.tf", "cannot create local/main.tf");
    refused("local --out found --fault lost-replay", "`lost-reply`");
    refused("local --out found --budget 60", "has no unit");
    refused(
        &format!("app --out found --phase apply --on azure.graph.CreateAplication {OLD}"),
        "CreateApplication",
    );

    let mut command = squall(
        &folder,
        "explore app --out found --provider hashicorp/azuread=0.0.1 --json",
    );
    let report = check(command.env("SQUALL_SOURCES", "none").output(), 3, &[]);
    assert!(
        report["unavailable"]
            .as_str()
            .unwrap()
            .contains("unavailable")
    );
}

#[test]
fn a_search_that_needs_an_upstream_is_refused_and_sends_it_nothing() {
    let live = squall::Fakes::start().unwrap();
    let scenario = format!("[[upstream]]\non = 'azure.graph'\nurl = '{}'\n", live.url());
    let folder = project(&[
        ("app/main.tf", APPLICATION),
        ("app/scenario.toml", &scenario),
    ]);
    let line = format!("explore app --out found {OLD}");
    check(
        squall(&folder, &line).output(),
        2,
        &["nothing can be explored", "cannot be copied"],
    );
    assert_eq!(live.journal().last_call(), 0);
}
