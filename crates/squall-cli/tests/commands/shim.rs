//! The shim between terraform and a provider, seen by a provider that writes down what reaches it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::place::{Place, Ran};

const APPLE: &str = r#"resource "spy_apple" "it" {}"#;

/// What turns the source of the spy from protocol 6 to protocol 5.
const PROTOCOL_5: [(&str, &str); 4] = [
    ("tfprotov6", "tfprotov5"),
    ("tf6server", "tf5server"),
    ("ValidateProviderConfig", "PrepareProviderConfig"),
    ("ValidateResourceConfig", "ValidateResourceTypeConfig"),
];

static SPY_5: LazyLock<PathBuf> = LazyLock::new(|| build_spy("spy5", &PROTOCOL_5));
static SPY_6: LazyLock<PathBuf> = LazyLock::new(|| build_spy("spy6", &[]));

/// Builds it with the modules of the example provider.
fn build_spy(name: &str, replacements: &[(&str, &str)]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    let example =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/terraform-provider-crew");
    for file in ["go.mod", "go.sum"] {
        let text = fs::read_to_string(example.join(file)).unwrap();
        let lines = text.split_inclusive('\n');
        let kept: String = lines.filter(|line| !line.contains("squalltest")).collect();
        fs::write(folder.join(file), kept).unwrap();
    }
    let mut source = include_str!("spy.go").to_owned();
    for (from, to) in replacements {
        source = source.replace(from, to);
    }
    fs::write(folder.join("main.go"), source).unwrap();
    let mut go = Command::new("go");
    go.args(["build", "-buildvcs=false", "-o", "spy"]);
    let built = go.current_dir(&folder).status().expect("unavailable: go");
    assert!(built.success());
    folder.join("spy")
}

/// A scenario on the spy. The path of its log is in the environment, so it starts with no schema in the cache.
struct Spied {
    place: Place,
    spy: PathBuf,
}

impl Spied {
    fn new(mode: &str, tf: &str, steps: &str) -> Self {
        let place = Place::new().with("it/main.tf", tf);
        let log = place.path("log").display().to_string();
        let scenario = format!("env = {{ SPY_LOG = '{log}', SPY_MODE = '{mode}' }}\n{steps}");
        Self {
            place: place.with("it/scenario.toml", &scenario),
            spy: SPY_6.clone(),
        }
    }

    fn squall(&self, command: &str, rest: &str) -> Ran {
        // The file guard would hold back a write to an earlier log.
        _ = fs::remove_file(self.place.path("log"));
        let spy = self.spy.display();
        self.place.run(&format!(
            "squall {command} --provider hashicorp/spy='{spy}' {rest}"
        ))
    }

    fn run(&self, flags: &str) -> Ran {
        self.squall("run it --json", flags)
    }

    /// How often each of these reached the provider in the latest run.
    fn counts<const N: usize>(&self, events: [&str; N]) -> [usize; N] {
        let log = self.place.read("log");
        events.map(|event| log.lines().filter(|line| *line == event).count())
    }

    /// Runs it with no shim, with an empty cache and with a full one, and returns the first step's errors.
    #[track_caller]
    fn errors_either_way(&self) -> String {
        let errors = |flags| self.run(flags).json()["cases"][0]["steps"][0]["errors"].clone();
        let plain = errors("--whole-schema");
        assert_eq!([&errors(""), &errors("")], [&plain, &plain]);
        plain.to_string()
    }
}

#[test]
fn a_provider_is_started_only_to_be_configured_on_either_protocol_and_either_program() {
    for (spy, core) in [
        (&SPY_5, ""),
        (&SPY_6, ""),
        (&SPY_6, "--tofu 1.11.5"),
        (&SPY_5, "--terraform 0.13.7"),
    ] {
        let spied = Spied {
            spy: spy.to_path_buf(),
            ..Spied::new("", APPLE, "")
        };
        spied.run(&format!("{core} --whole-schema")).exits(0);
        let [starts, configured] = spied.counts(["start", "configure"]);
        assert!(starts > configured, "{core}");

        spied.run(core).exits(0);
        assert_eq!(
            spied.counts(["schema", "configure"]),
            [1, configured],
            "{core}"
        );
        spied.run(core).exits(0);
        let counts = spied.counts(["schema", "start", "configure"]);
        assert_eq!(counts, [0, configured, configured], "{core}");
    }
}

#[test]
fn a_provider_that_needs_it_is_still_asked_for_its_schema_at_each_start() {
    let spied = Spied::new("old", APPLE, "");
    spied.run("").exits(0);
    spied.run("").exits(0);
    assert_eq!(spied.counts(["start", "schema", "configure"]), [2, 2, 2]);
}

#[test]
fn terraform_gets_only_the_types_in_use_unless_it_asks_for_all() {
    let spied = Spied::new("flawed", APPLE, "");
    spied.run("").exits(0);
    spied.run("--whole-schema").exits(1).says("spy_flawed");

    let steps =
        "[[step]]\nrun = 'providers schema -json'\nexpect = { ok = false, error = 'spy_flawed' }";
    Spied::new("flawed", APPLE, steps).run("").exits(0);
}

#[test]
fn types_are_found_in_state_in_a_saved_plan_in_a_module_and_in_what_a_script_writes() {
    let steps = r#"
        [[step]]
        run = "apply"
        [[step]]
        name = "only in state, and in a module"
        run = "apply"
        files = { "main.tf" = 'module "it" { source = "./child" }', "child/main.tf" = 'resource "spy_banana" "it" {}' }
        expect = { state = ["module.it.spy_banana.it"] }
        [[step]]
        name = "only in a plan"
        exec = "sh script.sh"
        expect = { state = ["module.it.spy_banana.it", "spy_cherry.it"] }
        [[step]]
        name = "only in a state elsewhere"
        exec = "sh -c 'mv terraform.tfstate ~/moved && terraform destroy -auto-approve -state ~/moved && ! grep spy_ ~/moved'"
        expect = { findings = [] }
    "#;
    let script = r#"
        set -e
        printf 'resource "spy_%s" "it" {}' cherry > more.tf
        terraform plan -out saved
        rm more.tf
        terraform apply saved
    "#;
    let spied = Spied::new("flawed", APPLE, steps);
    spied.place.write("it/script.sh", script);
    spied.run("").exits(0);
}

#[test]
fn a_type_is_found_in_a_state_that_only_the_file_guard_holds() {
    let spied = Spied::new("flawed", APPLE, "");
    spied.place.write("outside/state", "");
    let state = spied.place.path("outside/state").display().to_string();
    let steps = format!(
        r#"
        env = {{ SPY_MODE = "flawed" }}
        [[step]]
        exec = "sh -c 'terraform init && terraform apply -auto-approve -state={state}'"
        [[step]]
        name = "only in the private copy"
        exec = "sh -c 'echo > main.tf && terraform plan -state={state} | grep \"1 to destroy\"'"
    "#
    );
    spied.place.write("it/scenario.toml", &steps);
    spied.run("").exits(0);
    assert_eq!(spied.place.read("outside/state"), "");
}

#[test]
fn an_import_block_gets_the_whole_schema() {
    let tf = format!("{APPLE}\nimport {{\n  to = spy_apple.it\n  id = \"one\"\n}}");
    let errors = Spied::new("flawed", &tf, "").errors_either_way();
    assert!(errors.contains("spy_flawed"), "{errors}");
}

#[test]
fn a_rebuilt_provider_is_asked_again() {
    let mut spied = Spied::new("", APPLE, "");
    spied.spy = spied.place.path("spy");
    for build in [&SPY_6, &SPY_5] {
        fs::copy(&**build, &spied.spy).unwrap();
        spied.run("").exits(0);
        assert_eq!(spied.counts(["schema"]), [1]);
    }
}

#[test]
fn exec_has_the_shim_too() {
    let spied = Spied::new("flawed", APPLE, "");
    let plan = "--scenario it -- terraform -chdir=it plan";
    spied.squall("exec", plan).exits(0).says("1 to add");
    spied
        .squall("exec --whole-schema", plan)
        .exits(1)
        .says("spy_flawed");
}

#[test]
fn a_variable_that_changes_the_schema_is_never_answered_from_the_cache() {
    let steps = r#"
        [[step]]
        run = "plan"
        [[step]]
        run = "apply"
        env = { SPY_MODE = "beta" }
        files = { "beta.tf" = 'resource "spy_beta" "it" {}' }
    "#;
    Spied::new("", APPLE, steps).run("").exits(0);
}

#[test]
fn a_validation_is_made_again_when_a_file_has_changed() {
    let steps = r#"
        [[step]]
        run = "plan"
        files = { "key.pem" = "" }
        [[step]]
        exec = "rm key.pem"
        [[step]]
        name = "again"
        run = "plan"
        expect = { ok = false, error = "there is no such file" }
    "#;
    let spied = Spied::new(
        "",
        r#"resource "spy_apple" "it" { does = "read key.pem" }"#,
        steps,
    );
    spied.run("").exits(0);
    assert_eq!(
        spied.counts(["configure"]),
        [1],
        "the second plan ends before it configures"
    );
}

#[test]
fn a_misspelt_type_gets_the_same_suggestion() {
    let errors = Spied::new("", r#"resource "spy_aple" "it" {}"#, "").errors_either_way();
    assert!(errors.contains("Did you mean"), "{errors}");
}

#[test]
fn a_panic_is_the_same_error_and_the_same_finding() {
    let spied = Spied::new("", r#"resource "spy_apple" "it" { does = "panic" }"#, "");
    // Which of two errors terraform gives for the call that got no answer is a race, so the errors are not compared.
    for flags in ["--whole-schema", "", ""] {
        let ran = spied.run(flags);
        ran.says("plugin crashed!").says("ApplyResourceChange");
        let finding = &ran.json()["cases"][0]["findings"][0];
        assert_eq!(
            [&finding["kind"], &finding["detail"]],
            ["crash", "panic: as it was told"]
        );
    }
}

#[test]
fn time_is_skipped_while_a_call_waits_in_the_provider() {
    let spied = Spied::new("", r#"resource "spy_apple" "it" { does = "sleep" }"#, "");
    let report = spied.run("").exits(0).json();
    let simulated = report["cases"][0]["simulated_s"].as_f64().unwrap();
    assert!((3600.0..3605.0).contains(&simulated), "{simulated}");
}

#[test]
fn an_interrupt_of_the_whole_group_stops_the_provider_through_terraform() {
    let tf = r#"
        resource "spy_apple" "it" { does = "sleep" }
        resource "terraform_data" "it" {
          provisioner "local-exec" { command = "sleep 0.3; kill -s INT -- -$(cat group)" }
        }
    "#;
    let steps = r#"
        [[step]]
        exec = "sh -c 'terraform init && setsid -w sh -c \"echo \\$\\$ > group; exec terraform apply -auto-approve\"'"
        expect = { ok = false, state = ["spy_apple.it", "terraform_data.it"] }
    "#;
    let spied = Spied::new("", tf, steps);
    spied.run("").exits(0);
    assert_eq!(spied.counts(["stop"]), [1]);
}

#[test]
fn with_tf_log_every_start_is_real_and_the_provider_is_heard() {
    let steps = "[[step]]\nexec = 'sh -c \"terraform init && TF_LOG=trace terraform plan 2>&1 | grep provider.terraform-provider-spy.*tf_rpc=GetProviderSchema\"'";
    let spied = Spied::new("", APPLE, steps);
    spied.run("").exits(0);
    spied.run("").exits(0);
}
