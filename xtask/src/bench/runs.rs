//! Benchmarks of whole commands.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::measure::time;
use super::{Bench, Figure, Score};

/// Each founding incident: its name, its scenario, the case that shows the bug, and a target in seconds.
const INCIDENTS: [(&str, &str, &str, Option<f64>); 5] = [
    (
        "terraform#4230",
        "scenarios/aws/instance-profile-lag",
        "before-fix",
        None,
    ),
    (
        "terraform#34322",
        "scenarios/azure/oidc-plan-expiry",
        "terraform-1.10.3",
        Some(3.0),
    ),
    (
        "databricks#2052",
        "scenarios/databricks/scim-me-eof",
        "regression",
        None,
    ),
    (
        "databricks#2739",
        "scenarios/databricks/permission-assignment-lag",
        "reported",
        None,
    ),
    ("ibm#2128", "scenarios/ibm/api-key-reset", "default", None),
];

pub fn hour(bench: &Bench) -> Result<Vec<Figure>> {
    let run = bench.median_run(&["scenarios/time/one-hour"])?;
    let speed = Figure::at_least(
        "`time_sleep` of one hour, beside real time",
        3600.0 / run.wall,
        2500.0,
        "×",
    );
    Ok(vec![speed.from(format!("{:.2} s", run.wall))])
}

pub fn scale(bench: &Bench) -> Result<Vec<Figure>> {
    let roles = |count: u32| {
        let folder = tempfile::tempdir()?;
        let scenario = "format = 1\ntitle = \"Many roles\"\n[tools]\nproviders = { \"hashicorp/aws\" = \"2.70.0\" }\n";
        fs::write(folder.path().join("scenario.toml"), scenario)?;
        fs::write(folder.path().join("main.tf"), include_str!("roles.tf"))?;
        fs::write(
            folder.path().join("terraform.tfvars"),
            format!("roles = {count}\n"),
        )?;
        bench.median(
            || bench.run(&[&folder.path().to_string_lossy()])?.succeeded(),
            |run| run.own_cpu,
        )
    };
    let few = roles(100)?;
    let many = roles(1000)?;
    Ok(vec![
        Figure::at_most(
            "1,000 roles beside 100: squall's own CPU",
            many.own_cpu / few.own_cpu,
            12.0,
            "×",
        )
        .from(format!("{:.2} s, {:.2} s", many.own_cpu, few.own_cpu)),
        Figure::at_most(
            "the same: its peak memory",
            many.own_mb / few.own_mb,
            12.0,
            "×",
        )
        .from(format!("{:.0} MB, {:.0} MB", many.own_mb, few.own_mb)),
    ])
}

pub fn incidents(bench: &Bench) -> Result<Vec<Figure>> {
    let measure = |(name, scenario, case, target): (&str, &str, &str, Option<f64>)| {
        let what = format!("{name}, case `{case}`");
        let run = match bench.median_run(&[scenario, "--case", case]) {
            Ok(run) => run,
            Err(error) if target.is_none() => {
                return Ok(Figure::plain(what, format!("not measured: {error}")));
            }
            Err(error) => return Err(error),
        };
        let figure = match target {
            Some(most) => Figure::at_most(what, run.wall, most, " s"),
            None => Figure::plain(what, format!("{:.2} s", run.wall)).scored(Score::Cost(run.wall)),
        };
        Ok(figure.from(format!("{:.0} s simulated", run.total("simulated_s")?)))
    };
    INCIDENTS.into_iter().map(measure).collect()
}

pub fn cluster(bench: &Bench) -> Result<Vec<Figure>> {
    let run = bench.median_run(&["scenarios/ibm/cluster-apply"])?;
    let figure = Figure::at_most("an IKS cluster's apply on 1.16.1", run.wall, 5.0, " s");
    Ok(vec![figure.from(format!(
        "{:.0} s simulated",
        run.total("simulated_s")?
    ))])
}

pub fn go_test(bench: &Bench) -> Result<Vec<Figure>> {
    let once = || {
        let mut command =
            bench.squall(&["exec", "--", "go", "test", "./...", "-run", "TestAccGroup"]);
        let run = time(command.current_dir(bench.files.join("examples/terraform-provider-crew")))?
            .succeeded()?;
        ensure!(
            !run.stdout.contains("(cached)"),
            "go did not run the tests again"
        );
        anyhow::Ok(run.wall)
    };
    once()?;
    let first = once()?;
    let second = once()?;
    let what = "`squall exec -- go test` with 15 minutes of retries, the slower of two";
    Ok(vec![Figure::at_most(what, first.max(second), 10.0, " s")])
}

pub fn explore(bench: &Bench) -> Result<Vec<Figure>> {
    let out = tempfile::tempdir()?;
    let mut command = bench.squall(&[
        "explore",
        "examples/explore/azuread-service-principal",
        "--json",
        "--budget",
        "60s",
    ]);
    command.args(bench.only_search(&bench.squall));
    let run = time(
        command
            .args([
                "--jobs",
                "2",
                "--provider",
                "hashicorp/azuread=3.8.0",
                "--out",
            ])
            .arg(out.path().join("out")),
    )?;
    let schedules = run.json()?["schedules"]
        .as_f64()
        .context("the report counts no schedules")?;
    let what = "`explore` of an application and a service principal on azuread 3.8.0";
    let figure = Figure::at_least(
        what,
        60.0 * schedules / run.wall,
        30.0,
        " schedules a minute",
    );
    Ok(vec![figure])
}
