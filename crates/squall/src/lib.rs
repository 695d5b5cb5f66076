//! Runs real Terraform and real providers against fake clouds that misbehave on schedule.
//!
//! | To | Start with |
//! |---|---|
//! | make a test of each case in a folder of scenarios | [`scenarios!`] |
//! | run one scenario, from a file or built in Rust | [`Scenario`], then [`Scenario::run`] |
//! | choose tools, clouds or the clock | [`Runner`] |
//! | run steps one at a time, and go back to an earlier point | [`Session`] |
//! | test a client's retry logic with no terraform | [`Fakes`] |
//! | add an operation or a cloud | [`clouds`] |
//! | use another cache or other sources of tools | [`toolchain`] |
//!
//! ```
//! use squall::{Scenario, Step};
//! use std::time::Duration;
//!
//! let outcome = Scenario::new("An hour goes by in a second")
//!     .tf(r#"resource "time_sleep" "nap" { create_duration = "1h" }"#)
//!     .step(Step::run("apply").timeout(Duration::from_secs(2 * 3600)))
//!     .run()?;
//! outcome.assert_passed();
//! assert_eq!(outcome.state(), ["time_sleep.nap"]);
//! # Ok::<(), squall::Error>(())
//! ```
//!
//! # Features
//!
//! - `runner` (default): all that runs terraform. Without it there are only [`Fakes`] and the scenario format.
//! - `stubs`: `Stubs`, which serves `wiremock::Mock`s behind the proxy.
//! - `container`: `container::Squall`, which starts the container image with testcontainers.

#![cfg_attr(
    not(feature = "runner"),
    allow(dead_code, rustdoc::broken_intra_doc_links)
)]

#[cfg(feature = "runner")]
mod configuration;
#[cfg(feature = "container")]
pub mod container;
mod error;
mod fakes;
mod finding;
#[cfg(feature = "runner")]
mod go_test;
#[cfg(feature = "runner")]
mod harness;
mod outcome;
mod problem;
mod remedy;
mod report;
#[cfg(feature = "runner")]
mod run;
mod scenario;
#[cfg(feature = "runner")]
mod snapshot;
#[cfg(feature = "stubs")]
mod stubs;
mod workflow_commands;

pub use squall_clouds as clouds;
pub use squall_clouds::Clouds;
pub use squall_process::Cancel;
pub use squall_sim::{
    Action, Clock, Connection, Delay, Entry, Fault, Journal, Key, Lag, Limit, Names, Pace, Pattern,
    Per, Place, Route, Rule, Span, Stub, Tally, Token, Upstream, Write,
};
#[cfg(feature = "runner")]
pub use squall_toolchain as toolchain;
#[cfg(feature = "stubs")]
pub use wiremock;
// These stay for the programs that name them, and for squall's own crates.
#[doc(hidden)]
pub use {squall_process as process, squall_sim as sim, squall_wire as wire};

#[cfg(feature = "runner")]
pub use crate::configuration::{ActionBlock, Block, Configuration, Mode};
pub use crate::error::{Error, Result};
pub use crate::fakes::{Fakes, FakesBuilder};
pub use crate::finding::{Finding, FindingKind};
#[cfg(feature = "runner")]
pub use crate::go_test::write_go_test;
#[cfg(feature = "runner")]
pub use crate::harness::Suite;
#[doc(hidden)]
pub use crate::outcome::Cause;
pub use crate::outcome::{ErrorPlace, Outcome, StepOutcome, Verdict};
pub use crate::problem::{Problem, ProblemKind};
pub use crate::remedy::{Remedy, RemedyKind};
pub use crate::report::describe_calls;
#[cfg(feature = "runner")]
#[doc(hidden)]
pub use crate::run::ExecOptions;
#[cfg(feature = "runner")]
pub use crate::run::TerragruntUnit;
#[cfg(feature = "runner")]
pub use crate::run::{Checkpoint, Event, Keep, Runner, Session, work_parent};
pub use crate::scenario::{
    Args, BackendChoice, Between, Case, Check, Expect, ExpectedFinding, Given, KnownBug, Override,
    Plan, Preset, Scenario, Step, Swaps, Tools,
};
#[cfg(feature = "runner")]
#[doc(hidden)]
pub use crate::snapshot::PendingSnapshot;
#[cfg(feature = "runner")]
pub use crate::snapshot::Snapshots;
#[cfg(feature = "stubs")]
pub use crate::stubs::Stubs;
#[doc(hidden)]
pub use crate::workflow_commands::escape_workflow_commands;

/// Runs the examples of the library's page.
#[cfg(all(doctest, feature = "runner"))]
#[doc = include_str!("../../../docs/library.md")]
struct LibraryPage;

/// Runs the examples of the page on extending squall.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/extending.md")]
struct ExtendingPage;
