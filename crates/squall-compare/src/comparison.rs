//! What a comparison comes to.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::measure::Measured;
use crate::read::Format;
use crate::shape::{Mismatch, Mismatches};

/// How the fakes' replies compare with those of one recording.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What kind of file the recording is.
    pub source: Format,
    /// How many calls came to each end.
    pub counts: Counts,
    /// The same for each service, such as `azure.graph`. Calls that no fake knows are under `other`.
    pub services: BTreeMap<String, Counts>,
    /// Each difference once, by operation.
    pub differences: Vec<Difference>,
    /// The calls that were not compared, or not wholly.
    pub not_compared: Vec<NotCompared>,
    /// How many replies in a log have no request before them.
    pub stray_replies: usize,
    /// What the cloud did.
    pub measured: Measured,
}

/// Every call agrees, differs or was not compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// All of them.
    pub calls: usize,
    /// The calls whose status, code and shape were all compared, and are the same.
    pub agree: usize,
    /// The calls with a difference.
    pub differ: usize,
    /// Those of them that differ in status or code.
    pub differ_in_outcome: usize,
    /// The rest.
    pub not_compared: usize,
}

/// Some calls to one operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Calls {
    /// The operation, or `METHOD host/path` if it has no name.
    pub operation: String,
    /// Where each call is: a line of a log, or the number of an entry of another file, from 1.
    pub places: Vec<usize>,
}

/// One difference, and the calls that show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The calls.
    #[serde(flatten)]
    pub calls: Calls,
    /// What differs.
    #[serde(flatten)]
    pub mismatch: Mismatch,
}

/// Calls that were not compared for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NotCompared {
    /// Why.
    pub reason: Reason,
    /// The calls.
    #[serde(flatten)]
    pub calls: Calls,
}

/// Why a call was not compared. [`Reason::sentence`] says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "`sentence` describes each")]
pub enum Reason {
    NotServed,
    OlderObject,
    AfterGap,
    EmptyList,
    RequestCut,
    ReplyCut,
    NoReply,
    UnsureReply,
    Lag,
    Overlap,
    OperationPoll,
    Transient,
    Throttled,
    ServerError,
    Credential,
}

impl Reason {
    /// What it means, for a person.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::NotServed => "squall does not serve the call",
            Self::OlderObject => "the call names something that the recording did not make",
            Self::AfterGap => "an earlier write to the same object could not be repeated",
            Self::EmptyList => {
                "a list is empty on one side only, so its items could not be compared"
            }
            Self::RequestCut => "the recording cuts or masks the request",
            Self::ReplyCut => "the recording cuts or masks the reply",
            Self::NoReply => "the recording has no reply",
            Self::UnsureReply => {
                "the log does not say which of several open requests the reply is for"
            }
            Self::Lag => "the cloud did not show an earlier write yet",
            Self::Overlap => "the call ran beside a write that it did not see",
            Self::OperationPoll => "the call polls an operation that the fake ended at once",
            Self::Transient => "the cloud refused the call, and later took the same one",
            Self::Throttled => "the cloud throttled the call",
            Self::ServerError => "the cloud failed with a 5xx",
            Self::Credential => {
                "the reply depends on a credential or a permission, which is not repeated"
            }
        }
    }
}

/// What became of one call.
pub(crate) enum Verdict {
    Agrees,
    Differs(Vec<Mismatch>),
    NotCompared(Reason),
}

impl From<Mismatches> for Verdict {
    fn from(Mismatches { found, left_out }: Mismatches) -> Self {
        match left_out {
            _ if !found.is_empty() => Self::Differs(Vec::from_iter(found)),
            Some(reason) => Self::NotCompared(reason),
            None => Self::Agrees,
        }
    }
}

impl Counts {
    fn add(&mut self, verdict: &Verdict) {
        self.calls += 1;
        match verdict {
            Verdict::Agrees => self.agree += 1,
            Verdict::NotCompared(_) => self.not_compared += 1,
            Verdict::Differs(mismatches) => {
                self.differ += 1;
                self.differ_in_outcome +=
                    usize::from(mismatches.iter().any(Mismatch::is_in_outcome));
            }
        }
    }
}

/// The verdicts so far.
#[derive(Default)]
pub(crate) struct Tally {
    counts: Counts,
    services: BTreeMap<String, Counts>,
    differences: BTreeMap<(String, Mismatch), Vec<usize>>,
    not_compared: BTreeMap<(Reason, String), Vec<usize>>,
}

/// The first two parts of an operation's name, if it has a name.
pub(crate) fn service_of(op: &str) -> Option<&str> {
    let (end, _) = op.match_indices('.').nth(1)?;
    (!op.contains(' ')).then_some(&op[..end])
}

impl Tally {
    pub fn add(&mut self, operation: String, place: usize, verdict: Verdict) {
        self.counts.add(&verdict);
        let service = service_of(&operation).unwrap_or("other");
        self.services
            .entry(service.to_owned())
            .or_default()
            .add(&verdict);
        match verdict {
            Verdict::Agrees => {}
            Verdict::NotCompared(reason) => self
                .not_compared
                .entry((reason, operation))
                .or_default()
                .push(place),
            Verdict::Differs(mismatches) => {
                for mismatch in mismatches {
                    self.differences
                        .entry((operation.clone(), mismatch))
                        .or_default()
                        .push(place);
                }
            }
        }
    }

    pub fn finish(self, source: Format, stray_replies: usize, measured: Measured) -> Comparison {
        let calls = |operation, mut places: Vec<usize>| {
            places.sort_unstable();
            Calls { operation, places }
        };
        let difference = |((operation, mismatch), places)| Difference {
            calls: calls(operation, places),
            mismatch,
        };
        let not_compared = |((reason, operation), places)| NotCompared {
            reason,
            calls: calls(operation, places),
        };
        Comparison {
            source,
            counts: self.counts,
            services: self.services,
            differences: self.differences.into_iter().map(difference).collect(),
            not_compared: self.not_compared.into_iter().map(not_compared).collect(),
            stray_replies,
            measured,
        }
    }
}
