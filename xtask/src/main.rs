//! Tasks for people who work on squall. Each is a module with its arguments and a `run`.

mod generate;
mod run;

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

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
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::Run(args) => run::run(args),
        Task::Generate => generate::run(),
    }
}

/// The top of the checkout.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the checkout")
}

/// A cargo command on the workspace, by the cargo that started this task.
fn cargo(verb: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.arg(verb).arg("--manifest-path").arg(root().join("Cargo.toml"));
    // Build scripts watch these, so the ones that describe xtask would have every dependency built again.
    let about_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(about_xtask)) {
        command.env_remove(name);
    }
    command
}
