//! Runs real Terraform and real providers against fake clouds that misbehave on schedule.

mod error;
mod finding;
mod outcome;
mod scenario;

pub use squall_process::Cancel;
pub use squall_sim::{
    Action, Clock, Connection, Delay, Entry, Fault, Journal, Key, Lag, Limit, Names, Pattern, Per, Route, Rule, Span,
    Stub, Tally, Token, Upstream, Write,
};
pub use {squall_clouds as clouds, squall_process as process, squall_sim as sim, squall_toolchain as toolchain};

pub use crate::error::{Error, Result};
pub use crate::finding::{Finding, FindingKind};
pub use crate::outcome::{Outcome, Problem, ProblemKind, StepOutcome, Verdict};
pub use crate::scenario::{
    Args, Between, Case, Check, Expect, ExpectedFinding, Given, KnownBug, Override, Plan, Scenario, Step, Swaps, Tools,
};
