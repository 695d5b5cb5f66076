//! Real terraform and small Go programs on the simulated clock.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use squall_process::{Cancel, Ending, Exit, Job, Seal, Server, Skip, host};
use squall_sim::{Clock, Pace};
use squall_toolchain::{Tool, Toolchain};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// A thread that waits for I/O that never comes, as the fakes' thread does between calls.
static IDLE_SERVER: LazyLock<Server> = LazyLock::new(|| server(std::future::pending()));

fn server(work: impl Future<Output = ()> + Send + 'static) -> Server {
    let (tell, told) = mpsc::channel();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_io()
            .build()
            .unwrap();
        tell.send(Server::current()).unwrap();
        runtime.block_on(work);
    });
    told.recv().unwrap()
}

struct Run {
    exit: Exit,
    output: String,
    simulated: f64,
    real: f64,
}

fn on_clock(
    mut command: Command,
    folder: &Path,
    sealed: bool,
    adjust: impl FnOnce(&mut Job),
) -> Run {
    host().clock.as_ref().expect("unavailable: time skipping");
    let (log, clock, started) = (folder.join("log"), Clock::new(Pace::Crawl), Instant::now());
    let file = File::create(&log).unwrap();
    command
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(file.try_clone().unwrap())
        .stderr(file);
    let mut job = Job::new(command, &Cancel::default());
    (job.clock, job.real_limit) = (clock.clone(), Some(Duration::from_secs(120)));
    job.skip = Some(Skip {
        server: *IDLE_SERVER,
        scratch: folder.into(),
    });
    job.seal = sealed.then(|| Seal {
        port: 4000,
        serve: Box::new(drop),
    });
    adjust(&mut job);
    let exit = job.run().unwrap();
    let (simulated, real) = (clock.now().as_secs_f64(), started.elapsed().as_secs_f64());
    Run {
        exit,
        output: fs::read_to_string(log).unwrap(),
        simulated,
        real,
    }
}

fn installed(tool: &str) -> PathBuf {
    let tool: Tool = tool.parse().unwrap();
    let version = tool.default_version().unwrap().into();
    Toolchain::from_env()
        .unwrap()
        .get(&tool, &version, &Cancel::default())
        .unwrap_or_else(|why| panic!("{why}"))
        .path
}

fn apply(core: &str, configuration: &str) -> Run {
    let (folder, provider) = (tempfile::tempdir().unwrap(), installed("hashicorp/time"));
    let settings = format!(
        "provider_installation {{ dev_overrides {{ \"hashicorp/time\" = {:?} }} }}",
        provider.parent().unwrap()
    );
    fs::write(folder.path().join("rc"), settings).unwrap();
    fs::write(folder.path().join("main.tf"), configuration).unwrap();
    let mut command = Command::new(installed(core));
    command
        .args(["apply", "-auto-approve", "-no-color"])
        .env_clear()
        .env("PATH", "/usr/bin:/bin");
    command
        .env("HOME", folder.path())
        .env("TF_CLI_CONFIG_FILE", "rc")
        .env("CHECKPOINT_DISABLE", "1");
    let run = on_clock(command, folder.path(), true, |_| {});
    assert_eq!(
        (run.exit.code, run.exit.ending),
        (0, Ending::Exited),
        "{}",
        run.output
    );
    run
}

/// Runs `clock.go`, whose first argument says what it does.
fn go(arguments: &[&str], sealed: bool, adjust: impl FnOnce(&mut Job)) -> Run {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("clock");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tree/clock.go");
        let built = Command::new("go")
            .args(["build", "-o"])
            .arg(&program)
            .arg(source)
            .status();
        assert!(built.expect("unavailable: go").success());
        program
    });
    let mut command = Command::new(&*BUILT);
    command.args(arguments);
    on_clock(command, tempfile::tempdir().unwrap().path(), sealed, adjust)
}

impl Run {
    /// The seconds that the program printed, one a line.
    fn times(&self) -> Vec<f64> {
        assert_eq!(
            (self.exit.code, self.exit.ending),
            (0, Ending::Exited),
            "{}",
            self.output
        );
        self.output
            .lines()
            .map(|line| line.parse().unwrap())
            .collect()
    }
}

#[test]
fn an_hours_time_sleep_ends_after_a_simulated_hour() {
    for core in ["terraform", "tofu"] {
        let run = apply(
            core,
            r#"resource "time_sleep" "it" { create_duration = "1h" }"#,
        );
        // Terraform rounds the start and the end apart, so a timer that is a millisecond late can add a second.
        let took = |time| {
            run.output
                .contains(&format!("Creation complete after {time}"))
        };
        assert!(took("1h0m0s") || took("1h0m1s"), "{}", run.output);
        assert!(
            (3600.0..3603.0).contains(&run.simulated),
            "{} s",
            run.simulated
        );
        assert_eq!(run.exit.slowed_by, None);
    }
}

#[test]
fn a_local_exec_takes_its_true_time_on_both_clocks() {
    let run = apply(
        "terraform",
        r#"resource "time_sleep" "it" {
             create_duration = "10m"
             provisioner "local-exec" { command = "sleep 5" }
           }"#,
    );
    assert!(
        run.real >= 5.0 && (604.5..607.0).contains(&run.simulated),
        "{} s and {} s",
        run.real,
        run.simulated
    );
    assert_eq!(run.exit.slowed_by.unwrap().0, "sleep");
}

#[test]
fn timers_fire_in_order_and_on_time_in_two_processes() {
    for sealed in [true, false] {
        let times = go(&["timers"], sealed, |_| {}).times();
        let expected = [0.25, 7.0, 30.0, 45.0, 90.0, 86400.0];
        assert_eq!(times.len(), expected.len());
        assert!(
            times
                .iter()
                .zip(expected)
                .all(|(time, due)| (due..due + 0.2).contains(time)),
            "{times:?}"
        );
    }
}

#[test]
fn a_goroutine_that_a_timer_starts_is_preempted() {
    // Left asleep, Go's monitor thread would wake by itself after 50 real seconds.
    let times = go(&["spin"], true, |job| {
        job.real_limit = Some(Duration::from_secs(30))
    })
    .times();
    assert!((50.03..51.0).contains(&times[0]), "{times:?}");
}

#[test]
fn the_clock_waits_for_a_goroutine_that_queues_behind_a_system_call() {
    let times = go(&["block"], true, |_| {}).times();
    assert!((20.0..22.0).contains(&times[0]), "{times:?}");
}

#[test]
fn the_clock_never_jumps_while_anything_can_run() {
    // More trees than cores, so that each is often runnable but not running.
    let cores = std::thread::available_parallelism().unwrap().get().min(4);
    std::thread::scope(|scope| {
        for _ in 0..cores * 2 {
            scope.spawn(|| {
                let run = go(&["work"], true, |_| {});
                // A jump would go to the program's one timer, an hour away.
                assert!(run.times()[0] < 60.0, "{}", run.output);
            });
        }
    });
}

/// Gives the job a server that works a little on each byte and then sends it back. It never holds the clock.
fn echo_slowly(job: &mut Job) {
    let (hand_over, handed) = tokio::sync::oneshot::channel::<TcpListener>();
    let echo = async {
        let listener = handed.await.unwrap();
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let (mut stream, _) = listener.accept().await?;
        while let Ok(byte) = stream.read_u8().await {
            let begun = Instant::now();
            while begun.elapsed() < Duration::from_micros(150) {}
            stream.write_u8(byte).await?;
        }
        std::io::Result::Ok(())
    };
    job.skip.as_mut().unwrap().server = server(async { echo.await.unwrap() });
    job.seal.as_mut().unwrap().serve = Box::new(|listener| hand_over.send(listener).unwrap());
}

#[test]
fn the_clock_never_jumps_past_a_reply_that_has_yet_to_be_read() {
    // The server may reply and fall asleep while the tree is being looked at, before the program gets a core.
    let cores = std::thread::available_parallelism().unwrap().get().min(4);
    std::thread::scope(|scope| {
        for _ in 0..cores * 2 {
            scope.spawn(|| {
                let run = go(&["ask"], true, echo_slowly);
                assert!(run.times()[0] < 60.0, "{}", run.output);
            });
        }
    });
}

#[test]
fn a_jump_stops_at_the_deadline_and_waits_for_a_hold() {
    let run = go(&["timers"], true, |job| {
        job.deadline = Some(Duration::from_secs(60))
    });
    assert_eq!(
        (run.exit.ending, run.simulated.round()),
        (Ending::Deadline, 60.0)
    );

    let mut hold = None;
    let run = go(&["timers"], true, |job| {
        (hold, job.real_limit) = (Some(job.clock.hold()), Some(Duration::from_millis(500)));
    });
    assert!(
        run.exit.ending == Ending::RealLimit && run.simulated < 1.0,
        "{} s",
        run.simulated
    );
}
