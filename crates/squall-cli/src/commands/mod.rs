//! One module for each command: its `Args`, and a `run` that returns how to exit.

pub mod options;

pub mod replay;
pub mod run;

use clap::Subcommand;
use squall::Cancel;

use crate::exit::Exit;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the scenarios found under each path
    Run(run::Args),
    /// Turn a pasted bug report into a scenario folder, and run it
    Replay(replay::Args),
}

impl Command {
    /// `cancel` is set by Ctrl-C and by SIGTERM.
    pub fn run(self, cancel: &Cancel) -> anyhow::Result<Exit> {
        match self {
            Self::Run(args) => run::run(args, cancel),
            Self::Replay(args) => replay::run(args, cancel),
        }
    }
}
