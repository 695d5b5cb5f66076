//! Terraform's log, debuggers, and `squall run --watch`.

use crate::place::{ONE_CALL, Place, eventually};

const APPLICATION: &str = r#"resource "azuread_application" "it" { display_name = "it" }"#;

const APPLY: &str = r#"
fault = [{ on = "azure.graph.CreateApplication", do = "error", status = 400, message = "from the fake" }]
step = [{ run = "apply", expect = { ok = false, error = "from the fake" } }]
"#;

fn scenario() -> Place {
    Place::new()
        .with("main.tf", APPLICATION)
        .with("scenario.toml", APPLY)
}

#[test]
fn the_log_of_terraform_and_the_provider_goes_to_the_users_file() {
    let place = scenario().with("log", "mine\n");
    place
        .run("TF_LOG=debug TF_LOG_PATH=log squall run")
        .exits(0);
    let log = place.read("log");
    assert!(log.starts_with("mine\n# squall: "), "{log}");
    assert!(log.contains("POST /v1.0/applications"), "{log}");
}

#[test]
fn in_real_time_proc_knows_a_process_by_its_own_id() {
    Place::new()
        .run("squall exec --real-time -- sh -c 'cat /proc/$$/comm; true'")
        .exits(0)
        .says("sh\n");
}

/// The default release of azuread ignores `-debug`.
#[test]
fn a_provider_that_the_user_starts_is_attached() {
    let script = r#"
        provider=$(squall tools install hashicorp/azuread 2.53.1)
        mkfifo printed
        (until [ -s variables ]; do sleep 0.05; done; source ./variables; TF_LOG=debug exec "$provider" -debug 2> log) > printed &
        trap "kill $!" EXIT
        squall run --attach variables < printed
    "#;
    let place = scenario();
    place
        .run(script)
        .exits(0)
        .says("the provider that you attached");
    assert!(place.read("log").contains("/applications"));
    place
        .run(r#"echo '{"provider": {"Addr": {}}}' | squall run --attach variables"#)
        .says("names `provider`, and the configuration uses hashicorp/azuread");

    let place = Place::new().with("scenario.toml", ONE_CALL);
    place
        .run("TF_REATTACH_PROVIDERS={} squall run")
        .exits(0)
        .says("use `--attach FILE`");
}

#[test]
fn attach_never_writes_over_a_file_of_the_users() {
    let place = scenario();
    place
        .run("squall run --attach main.tf")
        .exits(2)
        .says("squall did not write it");
    assert_eq!(place.read("main.tf"), APPLICATION);
}

#[test]
fn watch_runs_again_after_a_change_and_outlives_a_mistake() {
    let place = Place::new().with("scenario.toml", ONE_CALL).with("out", "");
    let mut watcher = place.start("exec squall run --watch > out 2>&1");
    let after_run = |number: usize| {
        eventually("a run", || {
            place.read("out").matches("Watching for").count() >= number
        });
        place.read("out")
    };
    after_run(1);
    place.write("scenario.toml", "misspelt = 1");
    assert!(after_run(2).contains("misspelt"));
    place.write("scenario.toml", ONE_CALL);
    assert_eq!(after_run(3).matches("1 passed").count(), 2);
    place.signal("INT", watcher.0.id());
    assert_eq!(watcher.code(), Some(130));
}
