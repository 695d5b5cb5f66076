//! Turns a pasted bug report into a squall scenario.
//!
//! A [`Report`] is what the text says. A [`Replay`] makes the report's configuration run with no fault, reads from that
//! run's journal where a fault could strike, and tries the likeliest causes until the reported failure comes back.
//!
//! ```
//! use squall_replay::Report;
//!
//! let report = Report::parse(
//!     "│ Error: creating IAM Role (web): operation error IAM: CreateRole, https response error
//!      │ StatusCode: 409, RequestID: 1, ConcurrentModification: Try again.",
//! );
//! assert_eq!(report.failures[0].call.operation.as_deref(), Some("CreateRole"));
//! assert_eq!(report.failures[0].reply().and_then(|reply| reply.status), Some(409));
//! ```
//!
//! A report is a stranger's text. Nothing in it runs a program, reads a local file or names a path.

#[macro_use]
mod text;

mod advice;
mod config;
mod control;
mod draft;
mod github;
mod guess;
mod incident;
mod input;
mod likeness;
mod nature;
mod redact;
mod refusal;
mod replay;
mod report;
mod reproduce;
mod search;
mod served;
mod stage;
mod subject;
mod tools;
mod wording;
mod write;

pub use crate::guess::Mechanism;
pub use crate::input::LARGEST_REPORT;
pub use crate::replay::{Options, Replay, Replayed};
pub use crate::report::{
    Address, Break, Cause, Client, Failure, Mention, Reply, Report, Stage, Target,
};

/// The name of the case that shows the reported failure.
pub const REPORTED: &str = "reported";

/// The name of the case with no fault.
pub const CONTROL: &str = "control";
