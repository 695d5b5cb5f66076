//! Tasks for people who work on squall. Each is a module with its arguments and a `run`.

mod azure_examples;
mod bench;
mod compare;
mod generate;
mod image;
mod report;
mod run;
mod soak;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, ensure};
use clap::Parser;

/// Tasks for people who work on squall.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Build the squall command and run all the scenarios, or the given ones
    #[command(disable_help_flag = true)]
    Run(run::Args),
    /// Rewrite the generated files
    Generate,
    /// Measure every speed target
    Bench(bench::Args),
    /// Run cases many times, half of them beside busy loops
    Soak(soak::Args),
    /// Run cases with the shim and without it, and compare their snapshots and calls
    Compare(compare::Args),
    /// Apply, plan again and destroy the examples in the azurerm provider's documentation
    AzureExamples(azure_examples::Args),
    /// Build the container image
    Image(image::Args),
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::Run(args) => run::run(args),
        Task::Generate => generate::run(),
        Task::Bench(args) => bench::run(args),
        Task::Soak(args) => soak::run(args),
        Task::Compare(args) => compare::run(args),
        Task::AzureExamples(args) => azure_examples::run(args),
        Task::Image(args) => image::run(args),
    }
}

/// The top of the checkout.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is inside the checkout")
}

/// A cargo command on the workspace, by the cargo that started this task.
fn cargo(verb: &str) -> Command {
    cargo_in(root(), verb)
}

fn cargo_in(workspace: &Path, verb: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command
        .arg(verb)
        .arg("--manifest-path")
        .arg(workspace.join("Cargo.toml"));
    // Build scripts watch these, so the ones that describe xtask would have every dependency built again.
    let about_xtask =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(about_xtask)) {
        command.env_remove(name);
    }
    command
}

/// Runs a command that must succeed.
fn succeed(command: &mut Command) -> anyhow::Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// The absolute path of a file that the user has named.
fn found(path: &Path) -> anyhow::Result<PathBuf> {
    path.canonicalize()
        .with_context(|| format!("cannot find {}", path.display()))
}

/// The squall that the user has named, or else a release build of the checkout.
fn given_or_built(squall: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    match squall {
        Some(path) => found(&path),
        None => build_squall(&["--release"], &[]),
    }
}

/// Builds the squall command, and returns its path. A variable that is already set keeps its value.
fn build_squall(flags: &[&str], variables: &[(&str, &str)]) -> anyhow::Result<PathBuf> {
    let mut build = cargo("build");
    build
        .args([
            "--bin",
            "squall",
            "--message-format",
            "json-render-diagnostics",
        ])
        .args(flags);
    build.envs(
        variables
            .iter()
            .filter(|(name, _)| env::var_os(name).is_none())
            .copied(),
    );
    let output = build
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "squall did not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .flatten();
    messages
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .last()
        .context("cargo built no program")
}
