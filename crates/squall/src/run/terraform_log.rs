//! Passes the user's `TF_LOG` and `TF_LOG_PATH` on to the commands of a case.
//!
//! Each command logs to a file of its own, which is copied to the user's file, or to stderr, when the command has
//! ended. So cases that run side by side do not mix their lines, and no line of a log is taken for an error.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::child::lists_variable;
use crate::error::Doing;
use crate::{Result, escape_workflow_commands};

const PATH_VARIABLE: &str = "TF_LOG_PATH";

/// The variables that say what is logged. A final `_` makes a prefix.
const SETTINGS: &str = "TF_LOG TF_LOG_";

/// What the user's environment asks terraform to log, and where.
#[derive(Clone, Debug, Default)]
pub(super) struct TerraformLog {
    settings: Vec<(OsString, OsString)>,
    /// With no file, the log goes to stderr.
    file: Option<PathBuf>,
}

impl TerraformLog {
    pub fn from_env() -> Self {
        let is_setting = |name: &OsString| lists_variable(SETTINGS, &name.to_string_lossy());
        let settings = env::vars_os().filter(|(name, value)| is_setting(name) && !value.is_empty());
        let file = env::var_os(PATH_VARIABLE).filter(|file| !file.is_empty());
        Self {
            settings: settings.collect(),
            file: file.map(PathBuf::from),
        }
    }

    /// Makes a command log to `own_file`, unless its step has log settings of its own.
    pub fn direct(&self, command: &mut Command, own_file: &Path) {
        let mut names = command.get_envs().map(|(name, _)| name.to_string_lossy());
        let has_own_settings = names.any(|name| lists_variable(SETTINGS, &name));
        drop(names);
        if !self.settings.is_empty() && !has_own_settings {
            command.envs(self.settings.iter().cloned());
            command.env(PATH_VARIABLE, own_file);
        }
    }

    /// Hands the user what a command has logged, under a line that names it.
    pub fn deliver(&self, heading: &str, own_file: &Path) -> Result<()> {
        static TURN: Mutex<()> = Mutex::new(());
        let Ok(mut log) = File::open(own_file) else {
            return Ok(());
        };
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let heading = format!("# squall: {heading}");
        let Some(path) = &self.file else {
            let lines = BufReader::new(log).split(b'\n').map_while(io::Result::ok);
            for line in [heading.into_bytes()].into_iter().chain(lines) {
                let line = String::from_utf8_lossy(&line);
                _ = writeln!(io::stderr(), "{}", escape_workflow_commands(&line));
            }
            return Ok(());
        };
        let mut append = || {
            let mut file = File::options().create(true).append(true).open(path)?;
            writeln!(file, "{heading}")?;
            io::copy(&mut log, &mut file).map(drop)
        };
        append().doing("write the log that TF_LOG_PATH names,", path)
    }
}
