//! `squall exec -- go test`, and `go run`.
//!
//! `go` stays outside: it needs the user's modules and network, its kill timer must stay real, and after a jump of
//! days it would empty its build cache. Through `-exec` it starts a `squall exec` for each binary that it builds.

use std::ffi::OsString;
use std::path::{self, Path};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, io, thread};

use anyhow::{Context, ensure};
use squall::process::Job;
use squall::toolchain::Spec;
use squall::{Cancel, Error};

use super::{Settings, conclude};
use crate::exit::Exit;
use crate::report::summary::Summary;

/// The variable that hands the settings on, as JSON. Go's own quoting of `-exec` cannot carry every text.
pub const SETTINGS: &str = "SQUALL_EXEC_SETTINGS";

/// After Ctrl-C, how long `go` and the test binaries have to clear their temporary folders away.
const GRACE: Duration = Duration::from_secs(1);

/// If the command is `go test` or `go run`, where its flags may start. `-C DIR` must stay first, on either side.
pub fn end_of_verb(command: &[OsString]) -> Option<usize> {
    let past_folder = |at: usize| match command.get(at).and_then(|word| word.to_str()) {
        Some("-C" | "--C") => at + 2,
        Some(word) if word.starts_with("-C=") || word.starts_with("--C=") => at + 1,
        _ => at,
    };
    // Other releases of Go are installed under names such as `go1.25.3`.
    let name = Path::new(command.first()?).file_stem()?.to_str()?;
    let is_go = name == "go" || name == "gotip" || name == "go1" || name.starts_with("go1.");
    let verb = past_folder(1);
    (is_go && matches!(command.get(verb)?.to_str()?, "test" | "run"))
        .then(|| past_folder(verb + 1).min(command.len()))
}

pub fn run(
    command: &[OsString],
    at: usize,
    mut settings: Settings,
    cancel: &Cancel,
) -> anyhow::Result<Exit> {
    let mut flags = command[at..]
        .iter()
        .map(|word| word.to_string_lossy())
        .take_while(|word| word != "-args");
    let has_exec = flags.any(|word| matches!(word.split('=').next(), Some("-exec" | "--exec")));
    ensure!(
        !has_exec,
        "squall runs what Go builds through `-exec`, so `go` cannot be given another"
    );
    let go = which::which(&command[0]).map_err(|_| {
        Error::Unavailable(format!(
            "{} is unavailable: it is not on PATH",
            command[0].to_string_lossy()
        ))
    })?;

    // A mistake is reported once, and terraform is installed once, before any package is built.
    let runner = settings.options.runner(cancel)?;
    let (plan, _) = settings.choice.load(&runner)?;
    if command[..at].iter().any(|word| word == "test") {
        runner.start(&plan)?.install_named_tools()?;
    }

    // Without `-v`, `go` hides what a package that passes has printed.
    let summaries = tempfile::tempdir_in(squall::work_parent()?)?;
    settings.summaries = Some(summaries.path().to_owned());
    let strict = settings.strict;

    let mut go = Command::new(go);
    go.args(&command[1..at])
        .arg("-exec")
        .arg(wrapper(&env::current_exe()?)?)
        .args(&command[at..]);
    go.env(
        SETTINGS,
        serde_json::to_string(&with_absolute_paths(settings)?)
            .context("cannot hand the options on to `go`")?,
    );
    let exit = run_with_grace(go, cancel);
    ensure!(!cancel.is_cancelled(), Error::Cancelled);
    let exit = Exit::of_child(exit.context("cannot run `go`")?.code);

    let mut summary = Summary::default();
    for file in fs::read_dir(summaries.path())? {
        let read = serde_json::from_slice(&fs::read(file?.path())?);
        summary.add(read.context("the summary of a test binary cannot be read")?);
    }
    Ok(conclude(exit, &summary, strict))
}

/// Leaves the summary of one binary for the `squall exec` that started `go`.
pub fn hand_back(summary: &Summary, folder: &Path) -> anyhow::Result<()> {
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(file.path(), serde_json::to_vec(summary)?)?;
    file.keep()?;
    Ok(())
}

/// Runs `go` to its end, or until [`GRACE`] after it was cancelled.
fn run_with_grace(go: Command, cancel: &Cancel) -> io::Result<squall::process::Exit> {
    let kill = Cancel::default();
    let job = Job {
        foreground: true,
        ..Job::new(go, &kill)
    };
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let runs_after = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            while !cancel.is_cancelled() && runs_after(GRACE / 50) {}
            if runs_after(GRACE) {
                kill.cancel();
            }
        });
        let exit = job.run();
        drop(running);
        exit
    })
}

/// Each test binary starts in the folder of its package.
fn with_absolute_paths(mut settings: Settings) -> anyhow::Result<Settings> {
    settings.choice.scenario = settings.choice.scenario.map(path::absolute).transpose()?;
    for path in &mut settings.write {
        *path = path::absolute(&*path)?;
    }
    let options = &mut settings.options;
    let providers = options.providers.iter_mut().map(|(_, tool)| tool);
    for tool in options
        .terraform
        .iter_mut()
        .chain(&mut options.tofu)
        .chain(providers)
    {
        if let Spec::Path(relative) = tool.parse()? {
            *tool = path::absolute(relative)?.to_string_lossy().into_owned();
        }
    }
    Ok(settings)
}

/// Go splits the value at spaces outside quotes, and knows no escapes.
fn wrapper(squall: &Path) -> anyhow::Result<String> {
    let unfit = || {
        format!(
            "Go's `-exec` cannot take the path {}: move squall elsewhere",
            squall.display()
        )
    };
    let text = squall.to_str().with_context(unfit)?;
    let quote = ['\'', '"']
        .into_iter()
        .find(|quote| !text.contains(*quote))
        .with_context(unfit)?;
    Ok(format!("{quote}{text}{quote} exec --"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_test_and_go_run_are_told_from_other_commands() {
        let at = |line: &str| end_of_verb(&line.split(' ').map(Into::into).collect::<Vec<_>>());
        for (line, end) in [
            ("go run .", 2),
            ("/bin/go1.25.3 test -v", 2),
            ("go -C a test", 4),
            ("go test -C=a .", 3),
        ] {
            assert_eq!(at(line), Some(end), "{line}");
        }
        for line in ["go", "go build test", "cargo test", "go -C test"] {
            assert_eq!(at(line), None, "{line}");
        }
    }

    #[test]
    fn an_awkward_path_stays_one_word() {
        assert_eq!(
            wrapper("/it's here/squall".as_ref()).unwrap(),
            r#""/it's here/squall" exec --"#
        );
        assert!(wrapper(r#"/'"/squall"#.as_ref()).is_err());
    }
}
