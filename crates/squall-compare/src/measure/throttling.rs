//! Which calls the cloud throttled, and at what rate.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use toml_edit::{InlineTable, Table, value};

use super::{Named, Rule, written};
use crate::comparison::service_of;

/// The periods that a rate is tried with, in seconds.
const PERIODS: [u64; 7] = [1, 5, 10, 30, 60, 300, 3600];
/// How far a log's times may be from the service's own.
const SLACK: SignedDuration = SignedDuration::from_millis(50);

/// The throttled calls of one service.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MeasuredThrottling {
    /// The service, or its one operation that was throttled.
    pub on: String,
    /// How many calls went to that.
    pub calls: usize,
    /// How many of them were throttled.
    pub throttled: usize,
    /// A rate such as `5/1s` that all the calls which passed kept to, and that each throttled one would have passed.
    pub rate: Option<String>,
    /// The longest `Retry-After`, in seconds.
    #[serde(rename = "retry_after_s")]
    pub retry_after: Option<u32>,
}

fn is_throttled((_, exchange): &Named<'_>) -> bool {
    exchange
        .reply
        .as_ref()
        .is_some_and(|reply| reply.is_throttle())
}

pub fn measure(calls: &[Named<'_>]) -> Vec<MeasuredThrottling> {
    let mut services = BTreeMap::<_, Vec<_>>::new();
    for call in calls {
        // A rule can name only what squall knows.
        if let Some(service) = service_of(call.0) {
            services.entry(service).or_default().push(*call);
        }
    }
    services
        .into_iter()
        .filter_map(|(service, calls)| of_service(service, &calls))
        .collect()
}

fn of_service(service: &str, calls: &[Named<'_>]) -> Option<MeasuredThrottling> {
    let throttled = Vec::from_iter(calls.iter().filter(|it| is_throttled(it)));
    let (op, _) = throttled.first()?;
    let wait =
        |(_, exchange): &&Named<'_>| exchange.reply.as_ref()?.header("retry-after")?.parse().ok();
    let describe = |on: &str, calls: &[Named<'_>]| MeasuredThrottling {
        on: on.to_owned(),
        calls: calls.len(),
        throttled: throttled.len(),
        rate: rate(calls),
        retry_after: throttled.iter().filter_map(wait).max(),
    };
    let whole = describe(service, calls);
    if whole.rate.is_none() && throttled.iter().all(|(other, _)| other == op) && !op.contains('*') {
        let own = Vec::from_iter(calls.iter().copied().filter(|(other, _)| other == op));
        return Some(describe(op, &own));
    }
    Some(whole)
}

fn rate(calls: &[Named<'_>]) -> Option<String> {
    let times = |are_throttled: bool| {
        let chosen = calls.iter().filter(|it| is_throttled(it) == are_throttled);
        let mut times: Vec<Timestamp> = chosen.map(|(_, it)| it.sent).collect::<Option<_>>()?;
        times.sort_unstable();
        Some(times)
    };
    let (passed, throttled) = (times(false)?, times(true)?);
    let passed_within = |end: Timestamp, back: SignedDuration, ahead: SignedDuration| {
        let first = passed.partition_point(|it| end.duration_since(*it) >= back);
        passed.partition_point(|it| it.duration_since(end) <= ahead) - first
    };
    PERIODS.into_iter().find_map(|seconds| {
        let period = SignedDuration::from_secs(seconds as i64);
        let most = passed
            .iter()
            .map(|it| passed_within(*it, period - SLACK, SignedDuration::ZERO))
            .max()?;
        let was_full = |time: &Timestamp| passed_within(*time, period + SLACK, SLACK) >= most;
        throttled
            .iter()
            .all(was_full)
            .then(|| format!("{most}/{}", written(Duration::from_secs(seconds))))
    })
}

impl MeasuredThrottling {
    pub(super) fn rule(&self) -> Rule {
        let Self {
            calls, throttled, ..
        } = self;
        let mut keys = Table::new();
        keys["on"] = value(&self.on);
        let (name, why) = if let Some(rate) = &self.rate {
            keys["rate"] = value(rate);
            ("limit", "each when this rate had been reached")
        } else {
            keys["do"] = value("throttle");
            let thousandths = (*throttled as f64 / *calls as f64 * 1000.0).ceil();
            keys["chance"] = value(thousandths / 1000.0);
            ("fault", "at no rate that the recording shows")
        };
        if let Some(seconds) = self.retry_after {
            keys["headers"] = value(InlineTable::from_iter([(
                "Retry-After",
                i64::from(seconds),
            )]));
        }
        let comment = format!("The cloud throttled {throttled} of {calls} calls, {why}.");
        Rule {
            name,
            comment,
            keys,
        }
    }
}
