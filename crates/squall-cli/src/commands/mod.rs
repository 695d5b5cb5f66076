//! One module for each command: its `Args`, and a `run` that returns how to exit.

mod go_test;
mod module;
pub mod options;
mod scenario_choice;
mod shard;

mod attach;
mod bisect;
mod check;
mod compare;
mod completions;
mod doctor;
mod exec;
mod explore;
mod init;
mod list;
pub mod replay;
mod review;
pub mod run;
mod serve;
mod tools;

use clap::Subcommand;
use squall::Cancel;

use crate::exit::Exit;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the scenarios found under each path, or a root module under --lag or --preset
    Run(run::Args),
    /// Show the snapshots that runs have found changed, and accept or reject each
    Review(review::Args),
    /// Turn a pasted bug report into a scenario folder, and run it
    Replay(replay::Args),
    /// Search for the faults that break a configuration, and write each as a scenario folder
    Explore(explore::Args),
    /// Find the release at which a case's outcome changes
    Bisect(bisect::Args),
    /// Hold the fakes to a debug log or a recording of a real cloud, and measure what that cloud did
    Compare(compare::Args),
    /// Run any command against the fakes, such as `go test ./...`
    Exec(exec::Args),
    /// Keep the fakes up, and print the environment that sends a client to them
    Serve(serve::Args),
    /// Start a scenario
    Init(init::Args),
    /// Show the operations, objects and tokens that rules can name
    List(list::Args),
    /// Say what of a configuration the fakes serve
    Check(check::Args),
    /// Manage the cache of terraform and providers
    Tools(tools::Args),
    /// Say what works on this host
    Doctor(doctor::Args),
    /// Print a script that completes squall's commands and flags in a shell
    Completions(completions::Args),
}

impl Command {
    /// Whether its first work, which may be long, is only to read, so that a signal can end it at once.
    pub fn starts_by_reading(&self) -> bool {
        matches!(
            self,
            Self::Run(_)
                | Self::Compare(_)
                | Self::Check(_)
                | Self::List(_)
                | Self::Replay(_)
                | Self::Review(_)
        )
    }

    /// `cancel` is set by Ctrl-C and by SIGTERM.
    pub fn run(self, cancel: &Cancel) -> anyhow::Result<Exit> {
        match self {
            Self::Run(args) => run::run(args, cancel),
            Self::Review(args) => review::run(args),
            Self::Replay(args) => replay::run(args, cancel),
            Self::Explore(args) => explore::run(args, cancel),
            Self::Bisect(args) => bisect::run(args, cancel),
            Self::Compare(args) => compare::run(args),
            Self::Exec(args) => exec::run(args, cancel),
            Self::Serve(args) => serve::run(args, cancel),
            Self::Init(args) => init::run(args),
            Self::List(args) => list::run(args),
            Self::Check(args) => check::run(args),
            Self::Tools(args) => tools::run(args, cancel),
            Self::Doctor(args) => doctor::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
