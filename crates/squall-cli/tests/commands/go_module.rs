//! The Go module, and what `squall exec` makes of Go tests.

use crate::place::Place;

const MODULE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../squalltest");

/// A checkout whose tests have been built as `it.test`.
fn checkout() -> Place {
    let go_mod = format!(
        "module example.com/terraform-provider-azurerm\ngo 1.21\n\
         require squall.test/squalltest v0.0.0\nreplace squall.test/squalltest => {MODULE:?}\n"
    );
    let place = Place::new()
        .with("go.mod", &go_mod)
        .with("it_test.go", include_str!("go_module_test.go"));
    place.run("go test -c -vet=off -o it.test").exits(0);
    place
}

#[test]
fn tests_have_their_own_rules_and_are_held_to_them() {
    let place = checkout();
    let good =
        place.run("squall exec --strict -- ./it.test -test.v -test.run Good -test.parallel 4");
    good.exits(0);
    for test in [
        "First",
        "Second",
        "Subtests/a_(b)",
        "Subtests/c/d",
        "Cleanup/with",
        "Clock",
        "Optional",
        "Orphan",
    ] {
        good.says(&format!("--- PASS: TestGood{test} "));
    }

    let bad = place.run("squall exec -- ./it.test -test.run 'Bad|First'");
    bad.exits(1);
    for (test, reason) in [
        (
            "Orphan",
            "a finding that it does not expect: orphan azure.graph.application/",
        ),
        ("Unmatched", "never matched"),
        ("Misspelt", "databricks.scim.ListGroups"),
        ("NoFinding", "expected the finding `ghost`"),
        ("Unserved", "was not served"),
        ("Panic", "panic: on purpose"),
    ] {
        bad.says(&format!("--- FAIL: TestBad{test} ")).says(reason);
    }
    assert!(!bad.stdout.contains("TestGoodFirst"), "{}", bad.stdout);

    place
        .run("env -u SQUALL_URL ./it.test -test.v -test.run BadUnmatched")
        .exits(0)
        .says("--- SKIP: TestBadUnmatched")
        .says("run it with `squall exec -- go test`");
}

#[test]
fn exec_says_what_a_passing_run_did_not_test() {
    let place = checkout();
    let run = |flags: &str, tests: &str| {
        place.run(&format!(
            "squall exec {flags} -- ./it.test -test.v -test.run '{tests}'"
        ))
    };
    place
        .run("squall exec -- go test -vet=off . -run PlainUnserved")
        .exits(0)
        .says("warning: TestPlainUnserved: ")
        .says("/api/9.9/nothing");
    run("--strict", "PlainUnserved")
        .exits(1)
        .says("--- FAIL: TestPlainUnserved");
    run("--strict --skip-unserved", "Unserved|Location")
        .exits(0)
        .says("skipped: TestPlainUnserved: it needs what is not served")
        .says("--- SKIP: TestBadUnserved")
        .says("1 test passed, 0 failed, 2 skipped")
        .says("location: westeurope");
    run("-e ARM_TEST_LOCATION=mine", "Location").says("location: mine");
    for (flags, code) in [("", 0), ("--strict", 1)] {
        run(flags, "PlainSkipped")
            .exits(code)
            .says("every test was skipped, so nothing was tested; 1 of 1 said: no licence");
    }
    run("", "UnknownProvider").says("`--provider acme/widgets=VERSION|PATH`");
}

#[test]
fn strict_fails_any_command_on_a_finding_and_on_a_rule_that_never_matched() {
    let place = Place::new().with(
        "main.tf",
        r#"resource "azuread_application" "it" { display_name = "it" }"#,
    );
    let fault =
        r#"fault = [{ on = "azure.graph.CreateApplication", do = "eof", after_write = true }]"#;
    place.write("lost.toml", fault);
    place
        .run("squall exec --strict --scenario lost.toml -- sh -c 'terraform init && terraform apply -auto-approve; true'")
        .exits(1)
        .says("error: orphan azure.graph.application/");
    place
        .run("squall exec --scenario lost.toml -- true")
        .exits(0);
    place
        .run("squall exec --strict --scenario lost.toml -- true")
        .exits(1)
        .says("`fault-1`");
}

const KNOWN_BUG: &str = r#"
lag = [{ object = "databricks.scim.group", delay = "2m", step = "apply" }]
step = [{ run = "apply", expect = { ok = true } }]
case = [{ name = "default", known_bug = true, expect.apply = { ok = false } }]
"#;

#[test]
fn the_go_test_of_a_known_bug_fails_on_the_bug_and_passes_on_the_fix() {
    let example = format!("{MODULE}/../examples/terraform-provider-crew");
    let read = |file: &str| std::fs::read_to_string(format!("{example}/{file}")).unwrap();
    let place = Place::new()
        .with(
            "go.mod",
            &read("go.mod").replace("../../squalltest", &format!("{MODULE:?}")),
        )
        .with("go.sum", &read("go.sum"))
        .with(
            "main.tf",
            &format!("# `Quoted` \\n\n{}", read("scenarios/group-lag/main.tf")),
        )
        .with("scenario.toml", KNOWN_BUG);
    squall::write_go_test(&place.path("")).unwrap();
    place
        .run("test -z \"$(gofmt -l .)\"; go test -c -vet=off -o it.test")
        .exits(0);
    let run = |checkout: &str| {
        place.run(&format!(
            "squall exec --provider 'acme/crew={example}/{checkout}' -- ./it.test"
        ))
    };
    run("before-fix").exits(1).says("cannot read after create");
    run(".").exits(0).says("PASS");

    place.write("regression_test.go", "mine");
    assert!(squall::write_go_test(&place.path("")).is_err());
    assert_eq!(place.read("regression_test.go"), "mine");
}
