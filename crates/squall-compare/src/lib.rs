//! Holds the fakes to a recording of what a cloud answered.
//!
//! A [`Recording`] is the HTTP exchanges in a `TF_LOG` debug log, a HAR file or a cassette. [`compare`] sends its
//! requests to the fakes, and returns a [`Comparison`]: how the replies differ, what could not be compared, and what
//! the cloud did that a scenario's rules can do again.
//!
//! A comparison holds names, types, statuses, error codes and times. It holds no value of a request or a reply.

/// A regular expression, compiled once.
macro_rules! re {
    ($pattern:expr) => {{
        static RE: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*RE
    }};
}

mod comparison;
mod content;
mod exchange;
mod measure;
mod read;
mod secrets;
mod send;
mod shape;

pub use crate::comparison::{Calls, Comparison, Counts, Difference, NotCompared, Reason};
pub use crate::measure::{Measured, MeasuredLag, MeasuredThrottling, MeasuredToken};
pub use crate::read::{Error, Format, LARGEST_RECORDING, Recording};
pub use crate::send::compare;
pub use crate::shape::Mismatch;
