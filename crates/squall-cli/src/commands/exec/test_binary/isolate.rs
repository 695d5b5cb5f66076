//! Runs each test of a binary in a process of its own, with its own fakes and its own clock.
//!
//! A provider runs inside its test's process, and takes its proxy from the environment. So nothing in a call says which
//! test made it, and only separate processes can keep the rules of parallel tests apart.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use super::flags::Flags;
use super::merge::{Piece, merge};
use super::output::{Line, MARK, Printer, Status, is_below};
use crate::commands::exec::launch::{Launcher, Ran};
use crate::exit::Exit;
use crate::report::summary::Summary;

/// Tells the Go module that all that the fakes have seen belongs to one test.
const ISOLATED: &str = "SQUALL_ISOLATED";

/// A test or a subtest to run.
#[derive(Clone)]
struct Job {
    test: String,
    /// What is left of each alternative of `-test.run`, for the levels below the test.
    deeper: Vec<Vec<String>>,
}

struct Scheduler<'a> {
    launcher: &'a Launcher<'a>,
    flags: &'a Flags,
    /// How many more processes may run.
    free: (Mutex<usize>, Condvar),
    summary: Mutex<Summary>,
    has_failed: AtomicBool,
    /// The first error of squall's own, after which no test is started.
    error: Mutex<Option<anyhow::Error>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` if the binary lists no test.
pub fn run(launcher: &Launcher<'_>, flags: &Flags) -> anyhow::Result<Option<Ran>> {
    let jobs = list(launcher, flags)?;
    if jobs.is_empty() {
        return Ok(None);
    }
    let scheduler = Scheduler {
        launcher,
        flags,
        free: (Mutex::new(flags.parallel().get()), Condvar::new()),
        summary: Mutex::default(),
        has_failed: AtomicBool::new(false),
        error: Mutex::new(None),
    };
    let printer = Mutex::new(Printer::new(flags.is_verbose()));
    for _ in 0..flags.count() {
        scheduler.run_all(&jobs, &|pieces| {
            let mut printer = lock(&printer);
            for line in merge(&pieces, flags.is_marked()) {
                printer.print(line.as_bytes());
            }
        });
    }
    if let Some(error) = lock(&scheduler.error).take() {
        return Err(error);
    }

    let (word, exit) = match scheduler.has_failed.load(Ordering::Relaxed) {
        true => ("FAIL", Exit::NOT_AS_EXPECTED),
        false => ("PASS", Exit::AS_EXPECTED),
    };
    let mut printer = printer.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mark = if flags.is_marked() { MARK } else { "" };
    printer.print(format!("{mark}{word}\n").as_bytes());
    if flags.measures_coverage() {
        launcher.run_reading(&launcher.step, &flags.coverage(), |line| {
            if line.starts_with(b"coverage: ") {
                printer.print(line);
            }
        })?;
    }
    let mut summary = std::mem::take(&mut *lock(&scheduler.summary));
    summary.tests = printer.finish();
    Ok(Some(Ran {
        exit,
        summary,
        tests: BTreeSet::new(),
    }))
}

/// The tests that `-test.run` selects, in the binary's order.
fn list(launcher: &Launcher<'_>, flags: &Flags) -> anyhow::Result<Vec<Job>> {
    let mut selection = flags.selection();
    if selection.iter().all(|levels| levels.len() == 1) {
        selection = vec![vec![selection.concat().join("|")]];
    }
    let mut jobs: Vec<Job> = Vec::new();
    for levels in selection {
        let mut tests = Vec::new();
        let ran = launcher.run_reading(&launcher.step, &flags.listing(&levels[0]), |line| {
            tests.push(String::from_utf8_lossy(line).trim_end().to_owned());
        })?;
        if ran.exit != Exit::AS_EXPECTED {
            return Ok(Vec::new());
        }
        for test in tests.into_iter().filter(|line| is_test_name(line)) {
            let deeper = levels[1..].to_vec();
            match jobs.iter_mut().find(|job| job.test == test) {
                Some(job) => job.deeper.push(deeper),
                None => jobs.push(Job {
                    test,
                    deeper: vec![deeper],
                }),
            }
        }
    }
    Ok(jobs)
}

/// A package's `init` and `TestMain` may print other lines.
fn is_test_name(line: &str) -> bool {
    let is_identifier = line
        .chars()
        .all(|letter| letter.is_alphanumeric() || letter == '_');
    is_identifier
        && ["Test", "Example", "Fuzz"]
            .iter()
            .any(|start| line.starts_with(start))
}

impl Scheduler<'_> {
    /// Runs jobs in order, and hands `done` the pieces of each. As in Go, the next test starts when the one before it
    /// has ended or has called `t.Parallel`.
    fn run_all(&self, jobs: &[Job], done: &(dyn Fn(Vec<Piece>) + Sync)) {
        thread::scope(|scope| {
            for job in jobs {
                let (free, changed) = &self.free;
                let waited = changed.wait_while(lock(free), |free| *free == 0);
                let mut free = waited.unwrap_or_else(PoisonError::into_inner);
                let gives_up = self.flags.fails_fast() && self.has_failed.load(Ordering::Relaxed);
                if gives_up || lock(&self.error).is_some() {
                    return;
                }
                *free -= 1;
                drop(free);
                let (go_on, may_go_on) = mpsc::channel();
                scope.spawn(move || match self.run_job(job, &go_on) {
                    Ok(pieces) => done(pieces),
                    Err(error) => _ = lock(&self.error).get_or_insert(error),
                });
                _ = may_go_on.recv();
            }
        });
    }

    /// Runs a job in the place that has been taken for it.
    fn run_job(&self, job: &Job, go_on: &mpsc::Sender<()>) -> anyhow::Result<Vec<Piece>> {
        let mut lines = Vec::new();
        let command = self.flags.only(&job.test, &job.deeper);
        let mut step = self.launcher.step.clone();
        step.env.insert(ISOLATED.to_owned(), "1".to_owned());
        let ran = self.launcher.run_reading(&step, &command, |line| {
            let line = format!("{}\n", String::from_utf8_lossy(line).trim_end_matches('\n'));
            if Line::parse(&line)
                == (Line::Event {
                    verb: "PAUSE",
                    test: &job.test,
                })
            {
                _ = go_on.send(());
            }
            lines.push(line);
        });
        *lock(&self.free.0) += 1;
        self.free.1.notify_all();

        let ran = ran?;
        let mut piece = Piece {
            test: job.test.clone(),
            lines,
            ruling: None,
        };
        if self.must_split(&piece, &ran) {
            let pieces = Mutex::new(Vec::new());
            self.run_all(&subtests(job, &piece), &|more| lock(&pieces).extend(more));
            return Ok(std::mem::take(&mut *lock(&pieces)));
        }
        self.judge(&mut piece, ran);
        Ok(vec![piece])
    }

    /// Whether parallel subtests have shared fakes that they should not have. The run then counts for nothing.
    fn must_split(&self, piece: &Piece, ran: &Ran) -> bool {
        let is_subtest = |test: &str| is_below(test, &piece.test);
        let is_parallel =
            |line| matches!(line, Line::Event { verb: "PAUSE", test } if is_subtest(test));
        let settings = self.launcher.settings;
        let is_wanted = settings.isolate
            || ran.tests.iter().any(|test| is_subtest(test))
            || settings.skip_unserved && !ran.summary.unserved.is_empty();
        is_wanted && piece.parsed().any(is_parallel)
    }

    fn judge(&self, piece: &mut Piece, ran: Ran) {
        let Ran {
            exit, mut summary, ..
        } = ran;
        let settings = self.launcher.settings;
        let faults = summary.faults();
        if settings.skip_unserved && !summary.unserved.is_empty() {
            let needs = format!(
                "it needs what is not served: {}",
                summary.unserved_operations.join(", ")
            );
            summary
                .skipped_unserved
                .insert(format!("{}: {needs}", piece.test));
            summary.excuse();
            piece.ruling = Some((Status::Skip, vec![needs]));
        } else if settings.strict && !faults.is_empty() && !piece.has_failed() {
            piece.ruling = Some((Status::Fail, faults));
        } else if exit != Exit::AS_EXPECTED && !piece.has_failed() {
            piece.ruling = Some((
                Status::Fail,
                vec![format!("its process exited with {}", exit.0)],
            ));
        }
        self.has_failed
            .fetch_or(piece.has_failed(), Ordering::Relaxed);
        summary.label(&piece.test);
        lock(&self.summary).add(summary);
    }
}

/// The subtests right below a job's test that its run began.
fn subtests(job: &Job, piece: &Piece) -> Vec<Job> {
    let mut jobs: Vec<Job> = Vec::new();
    for line in piece.parsed() {
        let Line::Event { verb: "RUN", test } = line else {
            continue;
        };
        if is_below(test, &job.test) && !jobs.iter().any(|other| is_below(test, &other.test)) {
            // A subtest whose own name has a slash takes up more than one level.
            let levels = test[job.test.len()..].matches('/').count();
            let rest = |deeper: &Vec<String>| deeper.iter().skip(levels).cloned().collect();
            jobs.push(Job {
                test: test.to_owned(),
                deeper: job.deeper.iter().map(rest).collect(),
            });
        }
    }
    jobs
}
