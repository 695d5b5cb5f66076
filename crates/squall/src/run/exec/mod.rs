//! Runs a command of the user's against the fakes, in the current folder and on this process's own streams.

mod audit;
mod debugger;
mod suite;
mod watch;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use squall_process::{Ending, Exit, FileGuard, Job, can_guard_files};
use squall_toolchain::{Provider, Tool};

use self::audit::LiveAudit;
use self::watch::Watch;
use super::child::lists_variable;
use super::guard::{Changes, UserFiles};
use super::in_place::{self, Arguments};
use super::session::Session;
use super::tools::{Installer, package};
use super::work::write;
use crate::error::Doing;
use crate::scenario::has_placeholder;
use crate::{Configuration, Error, Result, Step, TerragruntUnit};

/// What tunes a terminal, a log or a test run, and holds no credential. A final `_` makes a prefix.
const PASSED_ON: &str = "CI COLORTERM GOCOVERDIR GOMAXPROCS GORACE GOTRACEBACK LD_LIBRARY_PATH NO_COLOR PYTHONPATH TERM \
    TF_ACC TF_ACC_LOG TF_ACC_LOG_PATH TF_ACC_PERSIST_WORKING_DIR TF_LOG TF_LOG_ VIRTUAL_ENV";

/// What suits a step, which nobody watches, and not a command that the user typed.
const UNATTENDED: [&str; 3] = ["TF_CLI_ARGS", "TF_INPUT", "TF_IN_AUTOMATION"];

/// Terragrunt would look for a `tofu` of its own, and would stop at a state bucket that the fakes do not have yet.
const FOR_TERRAGRUNT: [(&str, &str); 2] = [
    ("TG_TF_PATH", "terraform"),
    ("TG_BACKEND_BOOTSTRAP", "true"),
];

/// Stands for no time limit, and can still be added to the clock.
const NO_TIMEOUT: Duration = Duration::from_secs(u32::MAX as u64);

/// How [`Session::exec_with`] runs a command.
#[derive(Clone, Debug, Default)]
pub struct ExecOptions {
    /// Terraform may change these files, and those in these folders.
    pub writable: Vec<PathBuf>,
    /// A file that takes the command's stdout and stderr, in place of this process's own.
    pub output: Option<PathBuf>,
}

/// The command that the user typed.
struct Invocation<'a> {
    name: &'a OsStr,
    words: &'a [OsString],
    program: Program,
    /// The current folder.
    here: PathBuf,
    /// Where its configuration is, if it has one.
    module: PathBuf,
}

/// What squall knows of the program from its name.
enum Program {
    Terraform {
        is_tofu: bool,
        arguments: Arguments,
    },
    GoTest,
    /// delve, on a Go test.
    DebuggedTest,
    Other,
}

impl<'a> Invocation<'a> {
    fn new(command: &'a [OsString]) -> Result<Self> {
        let Some((name, words)) = command.split_first() else {
            return Err(Error::Input("there is no command to run".into()));
        };
        let here = env::current_dir().doing("use", Path::new("the current folder"))?;
        let file = Path::new(name).file_name().unwrap_or_default();
        let names_a_test = |word: &OsString| {
            let word = word.to_string_lossy();
            word == "test" || word == "dap" || word.ends_with(".test")
        };
        let program = match file.to_string_lossy().trim_end_matches(".exe") {
            file @ ("terraform" | "tofu") => Program::Terraform {
                is_tofu: file == "tofu",
                arguments: Arguments::new(words),
            },
            file if file.ends_with(".test") => Program::GoTest,
            "dlv" if words.iter().any(names_a_test) => Program::DebuggedTest,
            _ => Program::Other,
        };
        let module = match &program {
            Program::Terraform { arguments, .. } => arguments.folder(&here),
            _ => here.clone(),
        };
        Ok(Self {
            name,
            words,
            program,
            module: module.canonicalize().unwrap_or(module),
            here,
        })
    }

    fn is_go_test(&self) -> bool {
        matches!(self.program, Program::GoTest | Program::DebuggedTest)
    }

    /// Whether it is terraform itself, with a command that installs no provider.
    fn is_terraform_without_init(&self) -> bool {
        matches!(&self.program, Program::Terraform { arguments, .. } if arguments.command() != Some("init"))
    }
}

impl Session {
    /// Installs terraform, and the providers that the runner was told to use.
    pub fn install_named_tools(&mut self) -> Result<()> {
        self.installer().install_core()?;
        for source in self.runner.swaps.tools.providers.keys() {
            let source = source.parse::<Tool>()?.to_string();
            let providers = &mut self.progress.staging.configuration.providers;
            providers.entry(source).or_default();
        }
        self.installer().install_providers()
    }

    /// Runs a command in place of a step, as `squall exec` does: sealed, on the clock, with a scrubbed environment and
    /// home, and in the current folder. The step gives its name, `env`, `vars` and `timeout`. Nothing is judged,
    /// but the outcome gets the findings.
    ///
    /// What terraform does to files that were there before is held back, and the outcome's notices name them. A Go
    /// test binary is set up for terraform-plugin-testing, with no timeout of its own while time is skipped.
    pub fn exec(&mut self, step: &Step, command: &[OsString]) -> Result<Exit> {
        self.exec_writing(step, command, &[])
    }

    /// The same as [`exec`](Self::exec), but terraform may change these files, and those in these folders.
    pub fn exec_writing(
        &mut self,
        step: &Step,
        command: &[OsString],
        writable: &[PathBuf],
    ) -> Result<Exit> {
        let options = ExecOptions {
            writable: writable.to_vec(),
            output: None,
        };
        self.exec_with(step, command, &options)
    }

    /// The same as [`exec`](Self::exec), with more options.
    #[doc(hidden)]
    pub fn exec_with(
        &mut self,
        step: &Step,
        command: &[OsString],
        options: &ExecOptions,
    ) -> Result<Exit> {
        let invocation = Invocation::new(command)?;
        // What does not exist yet is new, and so may be written anyway.
        let writable = options
            .writable
            .iter()
            .filter_map(|it| it.canonicalize().ok());
        let writable: Vec<_> = writable.collect();
        self.read_configuration_of(&invocation)?;
        let unguarded = self.check_safety(&invocation, &writable)?;
        self.install_tools_for(&invocation)?;
        if let Some(why) = unguarded {
            in_place::block_terraform(&self.work.shared("bin"), why)?;
        }
        let program = self.find(invocation.name, &invocation.here)?;

        let copies = tempfile::tempdir_in(self.work.folder());
        let copies = copies.doing("make a folder in", self.work.folder())?;
        let changes = Changes::kept_in(copies.path());
        let mut files = UserFiles::new(&self.work.shared(""), changes, writable);
        if !invocation.is_terraform_without_init()
            && self.progress.staging.configuration.has_files()
        {
            files.relax_lock_file(&invocation.module)?;
        }

        self.prepare_engine()?;
        let step = &self.with_suite_setup(step, &invocation)?;
        self.start_clock();
        let mut command = self.user_command(&program, &invocation, step, copies.path())?;
        if let Some(path) = &options.output {
            let open = || File::options().append(true).open(path).doing("open", path);
            command.stdout(open()?).stderr(open()?);
        }
        let timeout = step.timeout.map_or(NO_TIMEOUT, |timeout| timeout.0);
        let job = Job {
            foreground: true,
            real_limit: None,
            ..self.launcher().job(command, timeout)
        };
        let exit = self.run_watched(job, files, step, invocation.is_go_test())?;
        let exit = exit.doing("run", &program)?;
        self.account(&exit);
        // Ctrl-C reaches the program too, which may end before the flag is seen.
        if exit.ending == Ending::Cancelled || self.runner.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        self.account_for_engine()?;
        Ok(exit)
    }

    /// Runs the command under the file guard, and records its findings and what was held back.
    fn run_watched(
        &mut self,
        job: Job,
        files: UserFiles,
        step: &Step,
        is_test: bool,
    ) -> Result<std::io::Result<Exit>> {
        let backend = self.served_backend().map(str::to_owned);
        let progress = &mut self.progress;
        let configuration = &progress.staging.configuration;
        let installer = Installer {
            tools: &mut progress.tools,
            outcome: &mut progress.outcome,
            configuration,
            named: &self.plan.tools,
            serves_backend: false,
            runner: &self.runner,
            work: &self.work,
        };
        let mut watch = Watch {
            files,
            audit: LiveAudit::new(&self.fakes, step),
            installer: is_test.then_some(installer),
            settings: self.work.shared("terraformrc"),
        };
        self.fakes.server().observations().checked = can_guard_files().is_ok();
        let exit = match can_guard_files() {
            Ok(()) => job.run_guarded(&mut watch),
            Err(_) => job.run(),
        };
        self.fakes.server().settle();

        let Watch {
            mut files, audit, ..
        } = watch;
        let (findings, notices) = audit.finish(configuration, backend.as_deref(), files.copies());
        progress.outcome.findings.extend(findings);
        for notice in notices.into_iter().chain(files.finish()?) {
            progress.outcome.notice(notice);
        }
        Ok(exit)
    }

    /// Makes the objects that a known provider's acceptance tests expect, and returns the step with their variables.
    fn with_suite_setup(&mut self, step: &Step, invocation: &Invocation<'_>) -> Result<Step> {
        let mut step = step.clone();
        if !invocation.is_go_test() {
            return Ok(step);
        }
        let setup = suite::setup_for(&invocation.here, &step.env);
        for (kind, fields) in &setup.objects {
            // A scenario may have made it already, so this is no error.
            let given = self.fakes.world().give(kind, fields);
            if let Err(why) = given {
                let notice =
                    format!("a {kind} that this provider's tests expect was not made: {why}");
                self.progress.outcome.notice(notice);
            }
        }
        for (name, value) in setup.variables {
            step.env.entry(name).or_insert(value);
        }
        Ok(step)
    }

    /// Refuses what cannot be run safely. If the command may run but must not start terraform, returns the reason.
    fn check_safety(
        &self,
        invocation: &Invocation<'_>,
        writable: &[PathBuf],
    ) -> Result<Option<&'static str>> {
        let is_writable = |path: &Path| {
            let path = path.canonicalize().unwrap_or_default();
            writable.iter().any(|it| path.starts_with(it))
        };
        let configuration = &self.progress.staging.configuration;
        let runs_terraform = match &invocation.program {
            // The test library runs terraform in temporary folders.
            Program::GoTest | Program::DebuggedTest => return Ok(None),
            Program::Terraform { arguments, .. } if arguments.only_reads() => return Ok(None),
            Program::Terraform { arguments, .. } => {
                let states = arguments.live_states(&invocation.module, configuration);
                if let Some(state) = states.iter().find(|state| !is_writable(state)) {
                    return Err(in_place::live_state_refusal(state));
                }
                true
            }
            Program::Other => configuration.has_files(),
        };
        match can_guard_files() {
            Ok(()) => Ok(None),
            Err(_) if is_writable(&invocation.module) => Ok(None),
            Err(why) if runs_terraform => Err(Error::System(in_place::unguarded_refusal(why))),
            Err(why) => Ok(Some(why)),
        }
    }

    /// The command `tofu` chooses OpenTofu, which reads `.tofu` files too.
    fn read_configuration_of(&mut self, invocation: &Invocation<'_>) -> Result<()> {
        let is_tofu = matches!(invocation.program, Program::Terraform { is_tofu: true, .. });
        if is_tofu && self.plan.tools.tofu.is_none() {
            let default = Tool::Tofu.default_version();
            Arc::make_mut(&mut self.plan).tools.tofu = default.map(|it| it.to_string());
        }
        if matches!(invocation.program, Program::Other) && TerragruntUnit::is_in(&invocation.module)
        {
            match self.configuration_of_unit(&invocation.module) {
                Ok(configuration) => {
                    self.progress.staging.configuration = configuration;
                    return Ok(());
                }
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(why) => self.progress.outcome.notice(format!(
                    "the unit's providers are not known, so name them with --provider: {why}"
                )),
            }
        }
        if !invocation.is_go_test() && Configuration::is_in(&invocation.module)? {
            self.progress.staging.configuration = match self.plan.tools.tofu {
                Some(_) => Configuration::read_for_tofu(&invocation.module)?,
                None => Configuration::read(&invocation.module)?,
            };
        }
        Ok(())
    }

    fn configuration_of_unit(&self, folder: &Path) -> Result<Configuration> {
        let unit = TerragruntUnit::read(&self.runner, folder)?;
        Configuration::of(&unit.scenario.plans(&self.runner.swaps)?[0])
    }

    fn install_tools_for(&mut self, invocation: &Invocation<'_>) -> Result<()> {
        let is_other = matches!(invocation.program, Program::Other);
        let names_tools = self.runner.swaps.tools != Default::default();
        if !is_other || names_tools || self.progress.staging.configuration.has_files() {
            self.install_named_tools()?;
        }
        if invocation.is_terraform_without_init() {
            self.make_init_needless()?;
        }
        Ok(())
    }

    fn user_command(
        &mut self,
        program: &Path,
        invocation: &Invocation<'_>,
        step: &Step,
        private_copies: &Path,
    ) -> Result<Command> {
        let setup = self.progress.staging.configuration.setup();
        let environment = self.fakes.enter(step, setup)?;
        let mut command = self.launcher().command(program, &environment)?;
        let is_unset = |name: &str| !step.env.contains_key(name);
        for name in UNATTENDED.into_iter().filter(|name| is_unset(name)) {
            command.env_remove(name);
        }
        let is_inherited = |name: &str| lists_variable(PASSED_ON, name) && is_unset(name);
        command.envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited)));

        command.envs(
            FOR_TERRAGRUNT
                .into_iter()
                .filter(|(name, _)| is_unset(name)),
        );

        if Path::new(invocation.name).file_stem() == Some("dlv".as_ref()) {
            let settings = debugger::go_settings().into_iter();
            command.envs(settings.filter(|(name, _)| is_unset(name)));
        }
        let mut own = environment.variables.clone();
        own.retain(|name, _| !is_unset(name));
        self.attach_provider(&mut command, &environment, &own)?;

        let mut words = invocation.words.to_vec();
        if invocation.is_go_test() {
            let variables = self.acceptance_variables().into_iter();
            command.envs(variables.filter(|(name, _)| is_unset(name)));
            if self.runner.skips() {
                words.retain(|word| !word.as_encoded_bytes().starts_with(b"-test.timeout="));
            }
        }
        command.args(words);
        command.current_dir(&invocation.here);
        command.env("PWD", &invocation.here);
        // The step's own variables are the user's, and may say something to a provider.
        let mut generated = environment.variables;
        generated.retain(|name, _| {
            step.env
                .get(name)
                .is_none_or(|value| has_placeholder(value))
        });
        self.launcher()
            .attach_shim(&mut command, generated, private_copies);
        Ok(command)
    }

    fn find(&self, name: &OsStr, here: &Path) -> Result<PathBuf> {
        let shown = name.to_string_lossy();
        which::which_in(name, Some(self.launcher().search_path()), here).map_err(|_| {
            match shown.contains(['/', '\\']) {
                true => Error::Input(format!("`{shown}` is not an executable file")),
                false => Error::Unavailable(format!("{shown} is unavailable: it is not on PATH")),
            }
        })
    }

    fn acceptance_variables(&self) -> Vec<(&'static str, OsString)> {
        let mut variables = vec![
            ("TF_ACC", "1".into()),
            (
                "TF_ACC_TERRAFORM_PATH",
                self.progress.tools.core_path().into(),
            ),
        ];
        if self.plan.tools.tofu.is_some() {
            // OpenTofu refuses the legacy address under which the test library would offer the provider.
            variables.push(("TF_ACC_PROVIDER_HOST", "registry.opentofu.org".into()));
            variables.push(("TF_ACC_PROVIDER_NAMESPACE", "hashicorp".into()));
        }
        variables
    }

    /// Lets terraform use the providers with no `init`, since the providers that an `init` installs are not kept.
    fn make_init_needless(&self) -> Result<()> {
        let mut overrides = String::new();
        for (source, installed) in &self.progress.tools.providers {
            let Ok(provider) = source.parse::<Provider>() else {
                continue;
            };
            let folder = package(&self.work, provider.host(), &provider, installed);
            let folder = json!(folder.to_string_lossy());
            overrides += &format!("    {} = {folder}\n", json!(source));
        }
        let settings =
            format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n");
        write(&self.work.shared("terraformrc"), &settings)
    }
}
