//! The report reader and the scenario writer. `squall replay` on real terraform is tested in squall-cli.
//!
//! The files in `reports/` are invented.

mod evidence;
mod fuzz;
mod grammars;
mod reading;
mod subjects;

mod safety;
mod writing;

use std::collections::BTreeMap;
use std::fs;

use squall::{Runner, Scenario};
use squall_replay::{Options, Replay, Replayed, Report};

const SAMPLES: [&str; 8] = [
    "aws-01", "aws-03", "aws-06", "az-01", "az-07", "az-11", "dbx-04", "ibm-01",
];

fn sample(name: &str) -> String {
    fs::read_to_string(format!(
        "{}/tests/replay/reports/{name}.md",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

#[derive(Debug)]
struct Written {
    scenario: Scenario,
    /// Each file's text, by its path in the folder.
    files: BTreeMap<String, String>,
    replayed: Replayed,
}

/// Options with every release pinned, so that none is looked up.
fn pinned() -> Options {
    let mut options = Options::default();
    options.tools.terraform = Some("1.15.5".into());
    for source in [
        "hashicorp/aws",
        "hashicorp/azuread",
        "hashicorp/azurerm",
        "databricks/databricks",
        "ibm-cloud/ibm",
    ] {
        options
            .tools
            .providers
            .insert(source.into(), "3.8.0".into());
    }
    options
}

/// What `--no-run` writes.
fn write(report: &str) -> squall::Result<Written> {
    let (report, runner, options) = (Report::parse(report), Runner::new()?, pinned());
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("out");
    let replayed = Replay::new(&report, &runner, &options)?.write(&folder)?;
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
    let scenario = Scenario::load(&folder).expect("what is written can be read");
    for plan in runner.plans(&scenario).expect("what is written is valid") {
        runner.check(&plan).expect("the configuration parses");
    }
    let names = [
        "scenario.toml",
        "main.tf",
        "before/main.tf",
        "missing/main.tf",
    ];
    let files = names.iter().filter_map(|name| {
        Some((
            name.to_string(),
            fs::read_to_string(folder.join(name)).ok()?,
        ))
    });
    Ok(Written {
        scenario,
        files: files.collect(),
        replayed,
    })
}

fn failing(address: &str, error: &str) -> String {
    format!("│ Error: {error}\n│\n│   with {address},\n")
}

/// A report in which creating `aws_iam_role.web` is refused, with this configuration.
fn about_a_role(configuration: &str) -> String {
    format!(
        "```hcl\n{configuration}\n```\n│ Error: creating IAM Role (web): operation error IAM: CreateRole, https response \
         error StatusCode: 409, RequestID: 1, ConcurrentModification: Try again.\n│\n│   with aws_iam_role.web,\n"
    )
}
