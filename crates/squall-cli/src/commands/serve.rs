//! `squall serve`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use squall::clouds::Setup;
use squall::wire::Options;
use squall::{Cancel, Fakes, Pace, Runner};

use super::scenario_choice::ScenarioChoice;
use crate::exit::Exit;
use crate::report::shell::Shell;
use crate::report::summary::{Summary, warn};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The address and port. Port 0 is any free one
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    listen: SocketAddr,

    /// What clients must present. Needed on any address but loopback
    #[arg(long, env = "SQUALL_TOKEN", hide_env_values = true)]
    token: Option<String>,

    /// How to print the environment [default: for the shell in SHELL]
    #[arg(long)]
    shell: Option<Shell>,

    /// The same as --shell json
    #[arg(long, conflicts_with = "shell")]
    json: bool,

    /// Use this seed for every draw
    #[arg(long)]
    seed: Option<u64>,

    #[command(flatten)]
    choice: ScenarioChoice,
}

/// The bucket and the table of an `s3` backend that is to be served. Nothing else of a configuration counts here.
fn backend_setup(plan: &squall::Plan) -> squall::Result<Setup> {
    let mut setup = Setup::default();
    if plan.backend.serve {
        setup.blocks = squall::Configuration::of(plan)?.setup().blocks;
        setup.blocks.retain(|(name, _)| name == "backend.s3");
        for (_, settings) in &mut setup.blocks {
            settings.remove("profile");
        }
    }
    Ok(setup)
}

pub fn run(args: Args, cancel: &Cancel) -> anyhow::Result<Exit> {
    let Args {
        listen,
        token,
        shell,
        json,
        seed,
        choice,
    } = args;
    ensure!(
        listen.ip().is_loopback() || token.as_ref().is_some_and(|token| !token.is_empty()),
        "{listen} is not a loopback address, so it needs a token: set SQUALL_TOKEN, or give --token"
    );
    let mut runner = Runner::new()?;
    if let Some(seed) = seed {
        runner = runner.seed(seed);
    }
    let (plan, step) = choice.load(&runner)?;
    let setup = backend_setup(&plan)?;
    let fakes = Fakes::builder()
        .plan(plan)
        .pace(Pace::Real)
        .options(Options { listen, token })
        .start()?;
    let mut variables = fakes.enter(&step, setup)?.variables;
    // AWS's clients prefer this to every other name, and the user's shell may have one for a company's proxy.
    if std::env::var_os("AWS_CA_BUNDLE").is_some() {
        let ca_file = fakes.ca_file().display().to_string();
        variables.insert("AWS_CA_BUNDLE".to_owned(), ca_file);
    }
    fakes.server().stand_alone(choice.names_a_step())?;
    let shell = if json {
        Shell::Json
    } else {
        shell.unwrap_or_else(Shell::detect)
    };
    let script = shell
        .script(&variables)
        .map_err(|name| anyhow!("a shell cannot set `{name}`: use --json"))?;
    // One write, so that whoever waits for the file never reads a part of it.
    io::stdout().write_all(script.as_bytes())?;
    anstream::eprintln!("Serving at {} until Ctrl-C", fakes.url());
    let mut announced = BTreeSet::new();
    while !cancel.is_cancelled() {
        std::thread::sleep(Duration::from_millis(50));
        // A server may run for days, so a limit is named when it is reached and not only at the end.
        let reached: BTreeSet<_> = fakes.world().limits_reached().map(str::to_owned).collect();
        reached.difference(&announced).for_each(|limit| warn(limit));
        announced = reached;
    }
    Summary::of_fakes(&fakes).print(false);
    Ok(Exit::AS_EXPECTED)
}
