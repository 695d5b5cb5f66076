//! Skipping time changes nothing but how long a run takes.

use serde_json::Value;

use crate::place::Place;

const ROLE: &str = r#"
resource "aws_iam_role" "it" {
  name               = "it"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}
"#;

/// The provider retries this error after 0.5, 1, 2 and 4 seconds, with no jitter.
const SCENARIO: &str = r#"
tools.providers."hashicorp/aws" = "3.35.0"

[[fault]]
on = "aws.iam.CreateRole"
do = "error"
status = 400
code = "MalformedPolicyDocument"
message = "Invalid principal in policy"
times = 4
"#;

#[test]
fn real_time_gives_the_same_calls_and_outcome_and_the_same_pauses() {
    let place = Place::new()
        .with("main.tf", ROLE)
        .with("scenario.toml", SCENARIO);
    // The second run is compared with the snapshot that the first writes.
    let [skipped, real] = ["--update", "--real-time"].map(|flag| {
        place
            .run(&format!("squall run --json {flag}"))
            .exits(0)
            .json()["cases"][0]
            .clone()
    });
    assert_eq!(place.files("snapshots"), ["default.snap"]);

    let calls = |case: &Value| case["calls"].as_array().unwrap().clone();
    let said = |case| {
        calls(case)
            .iter()
            .map(|call| format!("{} {}", call["op"], call["status"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(said(&skipped), said(&real));
    let tries = |case| -> Vec<f64> {
        let creates = calls(case)
            .into_iter()
            .filter(|call| call["op"] == "aws.iam.CreateRole");
        let times: Vec<_> = creates.map(|call| call["at_s"].as_f64().unwrap()).collect();
        times.iter().map(|time| time - times[0]).collect()
    };
    let (skipped, real) = (tries(&skipped), tries(&real));
    assert!(
        skipped.len() == 5 && (7.5..7.7).contains(&skipped[4]),
        "{skipped:?}"
    );
    assert!(
        skipped.iter().zip(&real).all(|(a, b)| (a - b).abs() < 1.0),
        "{skipped:?} and {real:?}"
    );
}

#[test]
fn the_clock_does_not_jump_while_a_client_waits_to_send_the_rest_of_a_request() {
    let scenario = "[[stub]]\non = \"POST api.example.com/echo\"\n\n[[step]]\nexec = \"./nagle\"\n";
    let place = Place::new()
        .with("nagle.go", include_str!("nagle.go"))
        .with("scenario.toml", scenario);
    let mut go = std::process::Command::new("go");
    go.args(["build", "-o", "nagle", "nagle.go"]);
    let built = go.current_dir(place.path("")).status();
    assert!(built.expect("unavailable: go").success());
    place.run("squall run").exits(0);
}
