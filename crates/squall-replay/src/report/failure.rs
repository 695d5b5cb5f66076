//! What went wrong, as a report tells it.

use std::fmt;
use std::time::Duration;

use super::Address;

/// One error or hang.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// The line of the report on which it starts.
    pub line: usize,
    /// The summary and the detail, with whitespace collapsed.
    pub text: String,
    /// What the client met.
    pub cause: Cause,
    /// The resource that failed.
    pub address: Option<Address>,
    /// What terraform was doing to it, if progress lines say.
    pub stage: Option<Stage>,
    /// The library that worded the error.
    pub client: Option<Client>,
    /// The call that failed.
    pub call: Target,
    /// How often the client says that it tried.
    pub attempts: Option<u64>,
    /// How long the resource had been under way.
    pub elapsed: Option<Duration>,
    /// The time since another resource was finished: a lag is at least this long.
    pub since_last_success: Option<Duration>,
    /// The line of the configuration that the diagnostic points at.
    pub(crate) points_at: Option<usize>,
    /// It comes from a sentence or a log, not from a diagnostic.
    pub(crate) quoted: bool,
    /// It has the form of terraform 0.11 and earlier.
    pub(crate) is_bullet: bool,
}

/// What a client met.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The service answered with an error.
    Reply(Reply),
    /// The connection failed.
    Transport(Break),
    /// A resource was made or changed, and then not found.
    Vanished,
    /// The provider gave up waiting.
    Timeout,
    /// There is no error, only a wait that does not end.
    Hang,
    /// Terraform or a provider panicked.
    Crash,
    /// Terraform refused the configuration, so no cloud is involved.
    Configuration,
    /// The words are in no client's grammar.
    Unexplained,
}

/// An error reply, as far as the client printed it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// The HTTP status.
    pub status: Option<u16>,
    /// The service's error code.
    pub code: Option<String>,
    /// The service's message. It may be empty.
    pub message: String,
    /// The whole body.
    pub body: Option<String>,
}

/// How a connection failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Break {
    /// It closed before any reply: `EOF`.
    Closed,
    /// It was reset.
    Reset,
    /// It closed in the middle of the reply: `unexpected EOF`.
    Cut,
    /// No reply came in time.
    Silent,
    /// It never opened: a name did not resolve, or a port refused.
    Unreached,
}

/// What terraform does to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Creates it, or reads a data source.
    Create,
    /// Reads it again, in a plan.
    Refresh,
    /// Changes it in place.
    Update,
    /// Deletes it.
    Destroy,
    /// Creates it again, having just deleted it.
    Replace,
}

/// A library that providers call their clouds with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Client {
    /// aws-sdk-go.
    AwsV1,
    /// aws-sdk-go-v2.
    AwsV2,
    /// go-autorest: azuread 1 and the older `azurerm` backend.
    Autorest,
    /// hamilton: azuread 2.
    Hamilton,
    /// go-azure-sdk or Microsoft's own SDK: azuread 3 and the newer backends.
    AzureSdk,
    /// databricks-sdk-go.
    Databricks,
    /// bluemix-go.
    Bluemix,
    /// IBM's go-sdk-core.
    IbmCore,
}

impl Client {
    /// The name of the provider that uses it.
    pub fn provider(self) -> &'static str {
        match self {
            Self::AwsV1 | Self::AwsV2 => "aws",
            Self::Autorest | Self::Hamilton | Self::AzureSdk => "azuread",
            Self::Databricks => "databricks",
            Self::Bluemix | Self::IbmCore => "ibm",
        }
    }
}

/// A call, as far as an error or a log names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The AWS service, in lower case.
    pub service: Option<String>,
    /// The AWS action.
    pub operation: Option<String>,
    /// The HTTP method.
    pub method: Option<String>,
    /// The URL, or its path alone.
    pub url: Option<String>,
}

impl Failure {
    pub(crate) fn new(line: usize, text: String, cause: Cause) -> Self {
        Self {
            line,
            text,
            cause,
            address: None,
            stage: None,
            client: None,
            call: Target::default(),
            attempts: None,
            elapsed: None,
            since_last_success: None,
            points_at: None,
            quoted: false,
            is_bullet: false,
        }
    }

    /// The error reply, if the service sent one.
    pub fn reply(&self) -> Option<&Reply> {
        match &self.cause {
            Cause::Reply(reply) => Some(reply),
            _ => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reply(Reply {
                status: Some(status),
                code: Some(code),
                ..
            }) => return write!(f, "{status} {code}"),
            Self::Reply(Reply {
                status: Some(status),
                ..
            }) => return write!(f, "status {status}"),
            Self::Reply(Reply {
                code: Some(code), ..
            }) => code,
            Self::Reply(_) => "an error reply",
            Self::Transport(Break::Closed) => "a closed connection",
            Self::Transport(Break::Reset) => "a reset connection",
            Self::Transport(Break::Cut) => "a reply that was cut short",
            Self::Transport(Break::Silent) => "a reply that never came",
            Self::Transport(Break::Unreached) => "a host that could not be reached",
            Self::Vanished => "an object that vanished",
            Self::Timeout => "a wait that timed out",
            Self::Hang => "a hang",
            Self::Crash => "a crash",
            Self::Configuration => "a mistake in the configuration",
            Self::Unexplained => "an error",
        })
    }
}
