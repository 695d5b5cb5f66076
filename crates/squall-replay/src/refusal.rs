//! The errors for a report that is not replayed.

use squall::Error;

use crate::config::{Configuration, Culprit};
use crate::incident::Incident;
use crate::text::{brief, listed};
use crate::{Failure, Report};

/// Says that a failure has no timing in it, and points at its cause.
pub(crate) fn no_timing(
    report: &Report,
    incident: &Incident,
    config: &Configuration,
    evidence: &str,
) -> Error {
    let subject = config.subject.as_ref();
    let block = subject.map_or_else(|| "the backend".to_owned(), |it| format!("`{it}`"));
    let cause = match incident.culprit(config) {
        Some(Culprit {
            argument,
            namesake: Some(namesake),
            ..
        }) => format!(
            "`{argument}` of {block} spells out the name of `{namesake}`, so terraform does not wait for it: refer to that resource"
        ),
        Some(Culprit {
            argument, value, ..
        }) if incident.failure.is_absence() => format!(
            "it looks like a mistake in the configuration. `{argument}` of {block} is {value}, which does not exist: check the name, or make the object first"
        ),
        Some(Culprit {
            argument, value, ..
        }) => format!(
            "it looks like a mistake in the configuration. The error is about `{argument}` of {block}, which is {value}"
        ),
        None => format!("it looks like a mistake in {block}, or a bug that needs no fault to show"),
    };
    Error::Input(format!(
        "the report cannot be replayed: it is no timing bug\n  recognised: {}\n  evidence:   {evidence}\n  cause:      {cause}",
        recognised(report, Some(&incident.failure))
    ))
}

/// Says what was recognised and what is missing.
pub(crate) fn refuse(report: &Report, failure: Option<&Failure>, missing: &str) -> Error {
    let known = recognised(report, failure);
    Error::Input(format!(
        "the report cannot be replayed\n  recognised: {known}\n  missing:    {missing}"
    ))
}

fn recognised(report: &Report, failure: Option<&Failure>) -> String {
    let mut known: Vec<_> = report
        .versions
        .iter()
        .map(|(name, it)| format!("{name} {}", it.version))
        .collect();
    match report.snippets.len() {
        0 => {}
        1 => known.push("1 block of configuration".to_owned()),
        many => known.push(format!("{many} blocks of configuration")),
    }
    if let Some(failure) = failure {
        let place = failure
            .address
            .as_ref()
            .map(|address| format!(" in `{address}`"))
            .unwrap_or_default();
        known.push(format!(
            "{}{place} on line {} ({})",
            failure.cause,
            failure.line,
            brief(&failure.text, 160)
        ));
    }
    if known.is_empty() {
        "nothing".to_owned()
    } else {
        listed(known)
    }
}
