//! `squall compare`.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, bail};
use serde::Serialize;
use squall::{Fakes, Runner};
use squall_compare::{Comparison, Recording};

use super::scenario_choice::ScenarioChoice;
use crate::exit::Exit;
use crate::report::{comparison, output};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Exit codes: 0 no difference, 1 a difference, 2 bad input, or no call that could be compared."
)]
pub struct Args {
    /// A TF_LOG debug log, a HAR file or a cassette. `-` is standard input
    log: PathBuf,

    /// Print one JSON document
    #[arg(long)]
    json: bool,

    /// Print only the rules that make the fakes do what the cloud did
    #[arg(long, conflicts_with = "json")]
    rules: bool,

    #[command(flatten)]
    choice: ScenarioChoice,
}

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    #[serde(flatten)]
    comparison: &'a Comparison,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let recording = if args.log.as_os_str() == "-" {
        Recording::read("standard input", io::stdin().lock())?
    } else {
        let name = args.log.display().to_string();
        let file = File::open(&args.log).with_context(|| format!("cannot read {name}"))?;
        Recording::read(&name, file)?
    };
    let (plan, _) = args.choice.load(&Runner::new()?)?;
    let world = Fakes::builder().plan(plan).start()?.world().checkpoint();
    let comparison = squall_compare::compare(&recording, world);

    if args.rules {
        if comparison.measured.rules.is_empty() {
            output::eprint_line(
                "squall: the recording shows no lag, no throttling and no token's lifetime",
            );
        }
        output::print(&comparison.measured.rules)?;
        return Ok(Exit::AS_EXPECTED);
    }
    if args.json {
        output::print_json(&Document {
            format: 1,
            comparison: &comparison,
        })?;
    } else {
        output::print(&comparison::describe(&comparison))?;
    }
    match (comparison.counts.agree, comparison.counts.differ) {
        (0, 0) => bail!("no call could be compared"),
        (_, 0) => Ok(Exit::AS_EXPECTED),
        _ => Ok(Exit::NOT_AS_EXPECTED),
    }
}
