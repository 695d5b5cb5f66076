//! Runs a binary that `go test` has built: as a whole, or each test by itself.

mod flags;
mod isolate;
mod merge;
mod output;

use std::ffi::OsString;
use std::path::Path;

use self::flags::Flags;
use self::output::Printer;
use super::launch::{Launcher, Ran};

/// A binary that imports the Go module prints this variable's value and exits, before any test. So it asks for isolation.
const OFFER: (&str, &str) = ("SQUALL_OFFER_ISOLATION", "squall: isolate these tests");

/// The name of the package, if the program is a Go test binary.
pub fn package(command: &[OsString]) -> Option<&str> {
    let file = Path::new(command.first()?).file_name()?.to_str()?;
    file.trim_end_matches(".exe").strip_suffix(".test")
}

pub fn run(launcher: &Launcher<'_>, command: &[OsString]) -> anyhow::Result<Ran> {
    let Some(flags) = Flags::parse(command) else {
        return launcher.run(command);
    };
    let settings = launcher.settings;
    let is_asked = settings.isolate || settings.strict || settings.skip_unserved;
    if !is_asked && let Some(ran) = run_whole(launcher, &flags, true)? {
        return Ok(ran);
    }
    match isolate::run(launcher, &flags)? {
        Some(ran) => Ok(ran),
        // The binary has its own words for having no test to run.
        None => Ok(run_whole(launcher, &flags, false)?.expect("isolation was not offered")),
    }
}

/// Runs all the tests in one process. `None` if the binary takes up the offer of isolation.
fn run_whole(
    launcher: &Launcher<'_>,
    flags: &Flags,
    offers_isolation: bool,
) -> anyhow::Result<Option<Ran>> {
    let mut step = launcher.step.clone();
    if offers_isolation {
        step.env.insert(OFFER.0.to_owned(), OFFER.1.to_owned());
    }
    let mut printer = Printer::new(flags.is_verbose());
    let mut is_taken_up = false;
    let mut ran = launcher.run_reading(&step, &flags.whole(), |line| {
        match offers_isolation && line.trim_ascii_end().ends_with(OFFER.1.as_bytes()) {
            true => is_taken_up = true,
            false => printer.print(line),
        }
    })?;
    ran.summary.tests = printer.finish();
    if !is_taken_up && let Some(package) = package(&flags.whole()) {
        ran.summary.label(package);
    }
    Ok((!is_taken_up).then_some(ran))
}
