//! `cargo xtask soak`: the same cases over and over, on a quiet machine and a busy one. No snapshot may change.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{hint, thread};

use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// How many rounds. Every second one runs beside a busy loop for each core
    #[arg(long, default_value_t = 10)]
    times: u32,
    /// Run this build of squall [default: a release build of the checkout]
    #[arg(long, value_name = "PATH")]
    squall: Option<PathBuf>,
    /// What `squall run` takes: paths and flags
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut squall = Command::new(crate::given_or_built(args.squall)?);
    squall
        .args(["run", "--json"])
        .args(&args.arguments)
        .stderr(Stdio::piped());
    let mut verdicts = BTreeMap::<String, u32>::new();
    for round in 1..=args.times {
        let loops = if round % 2 == 0 {
            thread::available_parallelism()?.get()
        } else {
            0
        };
        let output = beside_busy_loops(loops, || squall.output())?;
        let cases = crate::report::cases(&output.stdout, &output.stderr)?;
        cases
            .iter()
            .filter_map(|case| case["verdict"].as_str())
            .for_each(|it| *verdicts.entry(it.into()).or_default() += 1);
        if cases.iter().any(|case| case["verdict"] == "fail") {
            eprint!("{}", String::from_utf8_lossy(&output.stderr));
        }
        println!("after round {round}, beside {loops} busy loops: {verdicts:?}");
    }
    Ok(
        if verdicts.contains_key("pass") && !verdicts.contains_key("fail") {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        },
    )
}

fn beside_busy_loops<T>(loops: usize, work: impl FnOnce() -> T) -> T {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..loops {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    hint::spin_loop();
                }
            });
        }
        let result = work();
        done.store(true, Ordering::Relaxed);
        result
    })
}
