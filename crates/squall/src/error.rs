//! Why something could not be run. A case that runs and goes wrong is an [`Outcome`](crate::Outcome), not an error.

use std::path::Path;
use std::{fmt, io};

/// A result whose error is squall's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be run.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scenario, a configuration or an option is wrong. The text names the cause and the place.
    #[error("{0}")]
    Input(String),
    /// A tool could not be had.
    #[error("{0}")]
    Unavailable(String),
    /// The system refused something, such as a write to a full disk.
    #[error("{0}")]
    System(String),
    /// The work was [cancelled](crate::Cancel).
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// The exit code that the `squall` command gives for it.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Input(_) | Self::System(_) => 2,
            Self::Unavailable(_) => 3,
            Self::Cancelled => 130,
        }
    }
}

/// The message itself, so that `unwrap` and `?` in a test show its lines as they were laid out.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<squall_sim::Invalid> for Error {
    fn from(invalid: squall_sim::Invalid) -> Self {
        Self::Input(invalid.to_string())
    }
}

#[cfg(feature = "runner")]
impl From<squall_toolchain::Error> for Error {
    fn from(error: squall_toolchain::Error) -> Self {
        match error {
            squall_toolchain::Error::Cancelled => Self::Cancelled,
            error if error.is_unavailable() => Self::Unavailable(error.to_string()),
            error => Self::Input(error.to_string()),
        }
    }
}

/// Adds to an I/O error what was being done, and to which file.
pub(crate) trait Doing<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::System(format!("cannot {verb} {}: {error}", path.display())))
    }
}
