//! Runs a command once, against fakes of its own.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use squall::process::Ending;
use squall::{ExecOptions, Plan, Runner, Step};

use super::Settings;
use crate::exit::Exit;
use crate::report::output::eprint_line;
use crate::report::style::ERROR;
use crate::report::summary::Summary;

/// All that every run of one `squall exec` shares.
pub struct Launcher<'a> {
    pub(super) settings: &'a Settings,
    pub runner: Runner,
    pub plan: Plan,
    pub step: Step,
}

/// What came of one run.
pub struct Ran {
    pub exit: Exit,
    pub summary: Summary,
    /// The Go tests that named themselves to the control API.
    pub tests: BTreeSet<String>,
}

impl Launcher<'_> {
    /// Runs a command on this process's own streams.
    pub fn run(&self, command: &[OsString]) -> anyhow::Result<Ran> {
        self.run_with(&self.step, command, None)
    }

    /// Runs a command, and hands `read` each line of its stdout and stderr as it comes, with its line break.
    pub fn run_reading(
        &self,
        step: &Step,
        command: &[OsString],
        mut read: impl FnMut(&[u8]) + Send,
    ) -> anyhow::Result<Ran> {
        // A file and not a pipe, since a program that waits on a full pipe would look idle to the clock.
        let output = tempfile::NamedTempFile::new_in(squall::work_parent()?);
        let output = output.context("cannot make a file for the tests' output")?;
        let mut reader = BufReader::new(output.reopen()?);
        let has_ended = AtomicBool::new(false);
        let follow = || {
            let mut line = Vec::new();
            loop {
                let is_last_round = has_ended.load(Ordering::Acquire);
                while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                    read(&std::mem::take(&mut line));
                }
                if is_last_round {
                    break;
                }
                thread::sleep(Duration::from_millis(10));
            }
            if !line.is_empty() {
                read(&line);
            }
        };
        thread::scope(|scope| {
            scope.spawn(follow);
            let ran = self.run_with(step, command, Some(output.path().to_owned()));
            has_ended.store(true, Ordering::Release);
            ran
        })
    }

    fn run_with(
        &self,
        step: &Step,
        command: &[OsString],
        output: Option<PathBuf>,
    ) -> anyhow::Result<Ran> {
        let mut session = self.runner.start(&self.plan)?;
        let rules_at_start: BTreeSet<_> = {
            let world = session.fakes().world();
            let rules = world.schedule().rules();
            rules.map(|(_, tally)| tally.name.clone()).collect()
        };
        let writable = self.settings.write.clone();
        let ended = session.exec_with(step, command, &ExecOptions { writable, output });
        let mut summary = Summary::of_session(&session);
        summary.set_added_rules_apart(&rules_at_start);
        // What was held back is told after Ctrl-C too.
        let ended = ended.inspect_err(|_| _ = summary.print(false))?;
        if self.settings.calls {
            let calls = squall::describe_calls(session.fakes().journal().iter());
            calls.iter().for_each(|line| eprint_line(line));
        }
        let exit = match ended.ending {
            Ending::Deadline => {
                let timeout = self.settings.timeout;
                eprint_line(&format!(
                    "{ERROR}error:{ERROR:#} it had not ended after {timeout} (see --timeout)"
                ));
                Exit::NOT_AS_EXPECTED
            }
            _ => Exit::of_child(ended.code),
        };
        let tests = session.fakes().server().observations().tests.clone();
        Ok(Ran {
            exit,
            summary,
            tests,
        })
    }
}
