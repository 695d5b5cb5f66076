//! The operators of a policy's conditions.

use std::cmp::Ordering;
use std::net::IpAddr;

use ipnet::IpNet;
use jiff::Timestamp;
use wildmatch::WildMatch;

/// How an operator compares a value of the request with one of the policy.
#[derive(Clone, Copy)]
enum Test {
    Same,
    SameButForCase,
    Like,
    Arn,
    Number(fn(Ordering) -> bool),
    Date(fn(Ordering) -> bool),
    Address,
    /// Whether the key is left out.
    Null,
}

/// Each test has one name, and may have another for its opposite.
const TESTS: [(&str, Option<&str>, Test); 19] = [
    ("StringEquals", Some("StringNotEquals"), Test::Same),
    (
        "StringEqualsIgnoreCase",
        Some("StringNotEqualsIgnoreCase"),
        Test::SameButForCase,
    ),
    ("StringLike", Some("StringNotLike"), Test::Like),
    ("ArnEquals", Some("ArnNotEquals"), Test::Arn),
    ("ArnLike", Some("ArnNotLike"), Test::Arn),
    (
        "NumericEquals",
        Some("NumericNotEquals"),
        Test::Number(Ordering::is_eq),
    ),
    ("NumericLessThan", None, Test::Number(Ordering::is_lt)),
    ("NumericLessThanEquals", None, Test::Number(Ordering::is_le)),
    ("NumericGreaterThan", None, Test::Number(Ordering::is_gt)),
    (
        "NumericGreaterThanEquals",
        None,
        Test::Number(Ordering::is_ge),
    ),
    (
        "DateEquals",
        Some("DateNotEquals"),
        Test::Date(Ordering::is_eq),
    ),
    ("DateLessThan", None, Test::Date(Ordering::is_lt)),
    ("DateLessThanEquals", None, Test::Date(Ordering::is_le)),
    ("DateGreaterThan", None, Test::Date(Ordering::is_gt)),
    ("DateGreaterThanEquals", None, Test::Date(Ordering::is_ge)),
    ("Bool", None, Test::SameButForCase),
    ("BinaryEquals", None, Test::Same),
    ("IpAddress", Some("NotIpAddress"), Test::Address),
    ("Null", None, Test::Null),
];

/// An operator, such as `ForAnyValue:StringNotLikeIfExists`.
pub(super) struct Operator {
    test: Test,
    is_negated: bool,
    /// Every value of the request must pass. Otherwise one is enough.
    needs_all: bool,
    if_exists: bool,
}

impl Operator {
    pub(super) fn parse(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let (needs_all, name) = match name.split_once(':') {
            Some(("forallvalues", rest)) => (Some(true), rest),
            Some(("foranyvalue", rest)) => (Some(false), rest),
            _ => (None, name.as_str()),
        };
        let bare = name.strip_suffix("ifexists").unwrap_or(name);
        let is_it = |known: &str| known.eq_ignore_ascii_case(bare);
        let (plain, _, test) = TESTS
            .iter()
            .find(|(plain, opposite, _)| is_it(plain) || opposite.is_some_and(is_it))?;
        let is_negated = !is_it(plain);
        Some(Self {
            test: *test,
            is_negated,
            needs_all: needs_all.unwrap_or(is_negated),
            if_exists: bare != name,
        })
    }

    pub(super) fn is_about_dates(&self) -> bool {
        matches!(self.test, Test::Date(_))
    }

    /// Whether the request's values for a key meet the policy's. An error names a value that cannot be read.
    pub(super) fn holds(&self, given: &[String], wanted: &[String]) -> Result<bool, String> {
        if matches!(self.test, Test::Null) {
            let is_absent = given.is_empty().to_string();
            return Ok(wanted.iter().any(|it| it.eq_ignore_ascii_case(&is_absent)));
        }
        if given.is_empty() && self.if_exists {
            return Ok(true);
        }
        let mut passed = 0;
        for given in given {
            let mut is_match = false;
            for wanted in wanted {
                let outcome = self.test.passes(given, wanted);
                is_match |= outcome
                    .ok_or_else(|| format!("it cannot compare `{given}` with `{wanted}`"))?;
            }
            passed += usize::from(is_match != self.is_negated);
        }
        Ok(if self.needs_all {
            passed == given.len()
        } else {
            passed > 0
        })
    }
}

impl Test {
    fn passes(self, given: &str, wanted: &str) -> Option<bool> {
        Some(match self {
            Self::Same | Self::Null => given == wanted,
            Self::SameButForCase => given.to_lowercase() == wanted.to_lowercase(),
            Self::Like => WildMatch::new(wanted).matches(given),
            Self::Arn => arn_matches(wanted, given),
            Self::Number(accepts) => accepts(
                given
                    .parse::<f64>()
                    .ok()?
                    .partial_cmp(&wanted.parse().ok()?)?,
            ),
            Self::Date(accepts) => accepts(instant(given)?.cmp(&instant(wanted)?)),
            Self::Address => network(wanted)?.contains(&network(given)?),
        })
    }
}

/// The six parts of an ARN are matched one by one. A pattern with fewer is matched as a whole.
pub(super) fn arn_matches(pattern: &str, arn: &str) -> bool {
    let fits = |(pattern, text): (&str, &str)| WildMatch::new(pattern).matches(text);
    let is_whole = |text: &str| text.splitn(6, ':').count() == 6;
    if is_whole(pattern) && is_whole(arn) {
        pattern.splitn(6, ':').zip(arn.splitn(6, ':')).all(fits)
    } else {
        fits((pattern, arn))
    }
}

fn instant(text: &str) -> Option<Timestamp> {
    let day = || format!("{text}T00:00:00Z").parse().ok();
    let seconds = || Timestamp::from_second(text.parse().ok()?).ok();
    text.parse().ok().or_else(day).or_else(seconds)
}

fn network(text: &str) -> Option<IpNet> {
    text.parse()
        .ok()
        .or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
