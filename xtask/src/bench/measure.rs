//! Timing a command from outside.

use std::io::{Read as _, Seek as _};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Bench;

/// The unit of the times in `/proc/PID/stat`.
const TICK: f64 = 0.01;

pub struct Timed {
    /// From spawn to exit.
    pub wall: f64,
    /// The CPU time of the process's own threads, without its children.
    pub own_cpu: f64,
    /// The same with its children's.
    pub all_cpu: f64,
    /// Its own peak resident memory.
    pub own_mb: f64,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Timed {
    pub fn json(&self) -> Result<Value> {
        crate::report::document(self.stdout.as_bytes(), self.stderr.as_bytes())
    }

    /// The cases of a `--json` report.
    pub fn cases(&self) -> Result<Vec<Value>> {
        crate::report::cases(self.stdout.as_bytes(), self.stderr.as_bytes())
    }

    /// The sum of one field over the cases.
    pub fn total(&self, field: &str) -> Result<f64> {
        Ok(self
            .cases()?
            .iter()
            .filter_map(|case| case[field].as_f64())
            .sum())
    }

    pub fn succeeded(self) -> Result<Self> {
        let tail: Vec<_> = self.stderr.lines().rev().take(6).collect();
        let tail: Vec<_> = tail.into_iter().rev().collect();
        let what = if self.status.code() == Some(3) {
            "unavailable".into()
        } else {
            self.status.to_string()
        };
        ensure!(self.status.success(), "{what}: {}", tail.join(" "));
        Ok(self)
    }
}

/// A line of `/proc/PID/status`, such as `VmRSS`, in MB.
pub fn memory_mb(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kb: f64 = status
        .lines()
        .find_map(|line| line.strip_prefix(field))?
        .split_whitespace()
        .nth(1)?
        .parse()
        .ok()?;
    Some(kb / 1024.0)
}

pub fn time(command: &mut Command) -> Result<Timed> {
    let start = Instant::now();
    let mut errors = tempfile::tempfile()?;
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(errors.try_clone()?)
        .spawn()?;
    let output = child.stdout.take().expect("it is piped");
    let reader = thread::spawn(move || (io::read_to_string(output), start.elapsed()));
    let mut own_mb = 0.0;
    while !reader.is_finished() {
        own_mb = memory_mb(child.id(), "VmHWM").unwrap_or(own_mb);
        thread::sleep(Duration::from_millis(25));
    }
    // Until it is waited for, a process that has ended still shows its times.
    let stat = fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
    let fields = stat
        .rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace();
    // Its own user and system time, and then those of the children that it has waited for.
    let ticks = fields.skip(11).take(4).map(str::parse);
    let ticks = ticks.collect::<Result<Vec<f64>, _>>()?;
    let own_cpu = ticks.iter().take(2).sum::<f64>() * TICK;
    let all_cpu = ticks.iter().sum::<f64>() * TICK;
    let (status, (stdout, wall)) = (
        child.wait()?,
        reader.join().expect("reading does not panic"),
    );
    let mut stderr = String::new();
    errors
        .rewind()
        .and_then(|()| errors.read_to_string(&mut stderr))?;
    Ok(Timed {
        wall: wall.as_secs_f64(),
        own_cpu,
        all_cpu,
        own_mb,
        status,
        stdout: stdout?,
        stderr,
    })
}

impl Bench {
    /// The `squall` of the release.
    pub fn released(&self) -> Result<PathBuf> {
        super::release::program(self.released.as_deref())
    }

    pub fn squall(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.squall);
        command.args(arguments).current_dir(&self.files);
        command
    }

    /// One `squall run --json`, one case at a time.
    pub fn run(&self, arguments: &[&str]) -> Result<Timed> {
        time(
            self.squall(&["run", "--json", "--jobs", "1"])
                .args(arguments),
        )
    }

    /// The sample in the middle, after one that fills the caches and is thrown away.
    pub fn median<T>(
        &self,
        mut sample: impl FnMut() -> Result<T>,
        by: impl Fn(&T) -> f64,
    ) -> Result<T> {
        sample()?;
        let mut samples = (0..self.runs)
            .map(|_| sample())
            .collect::<Result<Vec<_>>>()?;
        samples.sort_by(|a, b| by(a).total_cmp(&by(b)));
        Ok(samples.swap_remove(samples.len() / 2))
    }

    /// The median of runs that must all pass.
    pub fn median_run(&self, arguments: &[&str]) -> Result<Timed> {
        self.median(|| self.run(arguments)?.succeeded(), |run| run.wall)
    }
}

/// A server, which ends when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
