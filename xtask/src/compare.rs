//! `cargo xtask compare`: the same cases with the shim and with `--whole-schema`. Neither may tell the two apart.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Result;
use serde_json::Value;

/// How often a case is run again with no shim, to see whether its calls differ from one such run to the next.
const RERUNS: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Use this build of squall [default: a release build of the checkout]
    #[arg(long, value_name = "PATH")]
    squall: Option<PathBuf>,
    /// Run each case with the shim twice, so that the second run has all that the first has cached
    #[arg(long)]
    twice: bool,
    /// What `squall run` takes: paths and flags
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// What one run of a case came to.
struct Case {
    name: String,
    /// The arguments that run it alone.
    selector: [OsString; 3],
    /// It passes only if its snapshot is the stored one.
    verdict: String,
    /// How many calls there were of each sort.
    calls: BTreeMap<String, usize>,
}

impl Case {
    fn new(case: &Value) -> Self {
        let text = |key: &str| case[key].as_str().unwrap_or_default();
        let mut calls = BTreeMap::new();
        for call in case["calls"].as_array().into_iter().flatten() {
            let facts =
                ["step", "op", "status", "code", "fault", "stale"].map(|key| call[key].to_string());
            *calls.entry(facts.join(" ")).or_default() += 1;
        }
        Self {
            name: format!("{}/{}", text("scenario"), text("case")),
            selector: [text("path"), "--case", text("case")].map(OsString::from),
            verdict: text("verdict").to_owned(),
            calls,
        }
    }

    /// A line for each sort of call of which the other has another number.
    fn differences(&self, other: &Self) -> Vec<String> {
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        for (call, count) in &self.calls {
            counts.entry(call).or_default().0 = *count;
        }
        for (call, count) in &other.calls {
            counts.entry(call).or_default().1 = *count;
        }
        counts.retain(|_, (here, there)| here != there);
        let line =
            |(call, (here, there))| format!("  {call}: {here} without the shim, {there} with it");
        counts.into_iter().map(line).collect()
    }
}

fn run_cases(squall: &Path, flags: &[&str], arguments: &[OsString]) -> Result<Vec<Case>> {
    let mut command = Command::new(squall);
    command.args(["run", "--json"]).args(flags).args(arguments);
    let output = command.env("INSTA_UPDATE", "no").output()?;
    let cases = crate::report::cases(&output.stdout, &output.stderr)?;
    Ok(cases.iter().map(Case::new).collect())
}

/// How two runs of a case compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Same,
    /// The snapshots are the same. The calls are not, but then two runs with no shim differ too, as with jitter.
    VariesByItself,
    Unavailable,
    Different,
}

fn compare(squall: &Path, plain: &Case, shimmed: &Case) -> Result<Likeness> {
    match (plain.verdict.as_str(), shimmed.verdict.as_str()) {
        ("unavailable", "unavailable") => return Ok(Likeness::Unavailable),
        ("pass", "pass") if plain.calls == shimmed.calls => return Ok(Likeness::Same),
        ("pass", "pass") => {}
        _ => return Ok(Likeness::Different),
    }
    for _ in 0..RERUNS {
        let again = run_cases(squall, &["--whole-schema"], &plain.selector)?;
        if again.iter().any(|again| again.calls != plain.calls) {
            return Ok(Likeness::VariesByItself);
        }
    }
    Ok(Likeness::Different)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let squall = crate::given_or_built(args.squall)?;
    let plain = run_cases(&squall, &["--whole-schema"], &args.arguments)?;
    let mut tally = BTreeMap::<Likeness, usize>::new();
    for _ in 0..=usize::from(args.twice) {
        for (plain, shimmed) in plain.iter().zip(run_cases(&squall, &[], &args.arguments)?) {
            let likeness = compare(&squall, plain, &shimmed)?;
            *tally.entry(likeness).or_default() += 1;
            if likeness != Likeness::Same {
                let Case { name, verdict, .. } = plain;
                println!(
                    "{name}: {likeness:?}: {verdict} without the shim, {} with it",
                    shimmed.verdict
                );
                plain
                    .differences(&shimmed)
                    .iter()
                    .for_each(|line| println!("{line}"));
            }
        }
    }
    println!("{} cases: {tally:?}", plain.len());
    let compared_any = tally
        .keys()
        .any(|likeness| *likeness < Likeness::Unavailable);
    Ok(
        match compared_any && !tally.contains_key(&Likeness::Different) {
            true => ExitCode::SUCCESS,
            false => ExitCode::FAILURE,
        },
    )
}
