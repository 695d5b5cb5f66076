//! What the cloud did in a recording, and the rules that make a fake do the same.

mod lag;
mod throttling;
mod tokens;

use std::time::Duration;

use serde::{Serialize, Serializer};
use squall_clouds::Clouds;
use squall_sim::Span;
use toml_edit::{ArrayOfTables, DocumentMut, Table};

pub use self::lag::MeasuredLag;
pub(crate) use self::lag::Watches;
pub use self::throttling::MeasuredThrottling;
pub use self::tokens::MeasuredToken;
pub(crate) use self::tokens::is_sign_in;
use crate::exchange::Exchange;
use crate::send::Change;

/// A recorded call, with the name of its operation.
type Named<'a> = (&'a str, &'a Exchange);

/// What the cloud did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Measured {
    /// How long writes stayed unseen.
    pub lags: Vec<MeasuredLag>,
    /// Which calls were throttled.
    pub throttling: Vec<MeasuredThrottling>,
    /// How long tokens lasted.
    pub tokens: Vec<MeasuredToken>,
    /// All of that as rules for a `scenario.toml`, each under a comment that says what was seen.
    pub rules: String,
}

pub(crate) fn measure(
    clouds: &Clouds,
    calls: &[Named<'_>],
    changes: &[Change],
    watches: &Watches,
) -> Measured {
    let lags = lag::measure(changes, watches);
    let throttling = throttling::measure(calls);
    let tokens = tokens::measure(clouds, calls);
    let rules = lags.iter().map(MeasuredLag::rule);
    let rules = rules.chain(throttling.iter().map(MeasuredThrottling::rule));
    let rules = rules.chain(tokens.iter().map(MeasuredToken::rule));
    let rules = Vec::from_iter(rules.map(Rule::text)).join("\n");
    Measured {
        lags,
        throttling,
        tokens,
        rules,
    }
}

struct Rule {
    /// Such as `lag`.
    name: &'static str,
    comment: String,
    keys: Table,
}

impl Rule {
    fn text(self) -> String {
        let mut document = DocumentMut::new();
        document[self.name] = ArrayOfTables::from_iter([self.keys]).into();
        format!("# {}\n{document}", self.comment)
    }
}

/// One name, or a list of them.
fn names(names: &[String]) -> toml_edit::Item {
    match names {
        [one] => toml_edit::value(one),
        _ => toml_edit::value(toml_edit::Array::from_iter(names)),
    }
}

/// A duration as a scenario writes it.
fn written(duration: Duration) -> String {
    Span(Duration::from_millis(duration.as_millis() as u64)).to_string()
}

fn seconds<S: Serializer>(time: &Option<Duration>, output: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_millis() as f64 / 1000.0)
        .serialize(output)
}

/// The roundest duration that is longer than `above`, by half at most, and no longer than `at_most`.
fn roundest(above: Duration, at_most: Option<Duration>) -> Duration {
    const STEPS_MS: [u128; 8] = [3_600_000, 600_000, 60_000, 30_000, 10_000, 5000, 1000, 100];
    let next = |step: u128| Duration::from_millis(((above.as_millis() / step + 1) * step) as u64);
    // A client that waited long before its next read says little of the lag.
    let near = above + (above / 2).max(Duration::from_secs(1));
    let limit = at_most.map_or(near, |it| it.min(near));
    STEPS_MS
        .into_iter()
        .map(next)
        .find(|it| *it <= limit)
        .unwrap_or(limit)
}
