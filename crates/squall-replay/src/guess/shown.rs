//! A guess in words.

use std::fmt;

use squall::{Action, Fault, Lag, Limit, Rule, Token};

use super::Guess;

impl fmt::Display for Guess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Rule::Lag(lag) => write_lag(f, lag),
            Rule::Token(Token {
                kind,
                lifetime: Some(life),
                ..
            }) => write!(f, "{kind} lasts {life}"),
            Rule::Token(Token {
                kind,
                rejected_after: Some(life),
                ..
            }) => write!(f, "{kind} is refused after {life}"),
            Rule::Token(Token { kind, .. }) => write!(f, "the clock that checks {kind} is off"),
            Rule::Fault(fault) => write_fault(f, fault),
            Rule::Limit(Limit { on, .. }) => write!(f, "{on} takes one call at a time"),
            other => f.write_str(other.table()),
        }
    }
}

fn write_lag(f: &mut fmt::Formatter<'_>, lag: &Lag) -> fmt::Result {
    let delay = serde_json::to_value(&lag.delay).unwrap_or_default();
    let (object, delay) = (&lag.object, delay.as_str().unwrap_or_default());
    match &lag.seen_by {
        Some(reader) => write!(f, "{reader} sees {object} {delay} late"),
        None => write!(f, "every reader sees {object} {delay} late"),
    }
}

fn write_fault(f: &mut fmt::Formatter<'_>, fault: &Fault) -> fmt::Result {
    let status = fault.status.map(|status| status.to_string());
    let answer = Vec::from_iter(status.into_iter().chain(fault.code.clone()));
    let set = fault
        .set
        .iter()
        .find(|(path, _)| !path.starts_with("error"));
    let what = match set {
        Some((path, value)) => format!("{path} = {value}"),
        None if fault.action == Action::Stale => "a stale read".to_owned(),
        None if answer.is_empty() => fault.action.to_string(),
        None => answer.join(" "),
    };
    write!(f, "{what} on {}", fault.on)?;
    if fault.after_write {
        write!(f, " after it takes effect")?;
    }
    match (fault.times, &fault.until) {
        (Some(1), _) => write!(f, ", once")?,
        (Some(times), _) => write!(f, ", {times} times")?,
        (None, Some(until)) => write!(f, ", for {until}")?,
        (None, None) => {}
    }
    let mut skip = fault.skip.iter();
    skip.try_for_each(|skip| write!(f, ", from call {}", skip + 1))
}
