//! What `squall compare` prints for a person.

use squall_compare::{Calls, Comparison, Counts, Format};

use super::style::{DIM, HEADING};
use super::text::{columns, count};

pub fn describe(comparison: &Comparison) -> String {
    let unit = if comparison.source == Format::Log {
        "line"
    } else {
        "entry"
    };
    let places = |calls: &Calls| match calls.places.as_slice() {
        [only] => format!("{unit} {only}"),
        [first, rest @ ..] => format!("{unit} {first} and {} more", rest.len()),
        [] => String::new(),
    };
    let heading = |text: &str| format!("{HEADING}{text}{HEADING:#}\n");
    let mut sections = Vec::new();

    let by_operation = comparison
        .differences
        .chunk_by(|one, other| one.calls.operation == other.calls.operation);
    let differences = String::from_iter(by_operation.map(|group| {
        let line = |it: &squall_compare::Difference| {
            format!("    {} {DIM}({}){DIM:#}\n", it.mismatch, places(&it.calls))
        };
        format!(
            "  {}\n{}",
            group[0].calls.operation,
            String::from_iter(group.iter().map(line))
        )
    }));
    if !differences.is_empty() {
        sections.push(heading("Differences") + &differences);
    }

    let by_reason = comparison
        .not_compared
        .chunk_by(|one, other| one.reason == other.reason);
    let mut left_out = String::from_iter(by_reason.map(|group| {
        let calls = count(group.iter().map(|it| it.calls.places.len()).sum(), "call");
        let rows = group
            .iter()
            .map(|it| [it.calls.operation.clone(), places(&it.calls)]);
        format!(
            "  {calls}: {}\n{}",
            group[0].reason.sentence(),
            columns(rows, "    ")
        )
    }));
    if comparison.stray_replies > 0 {
        left_out += &format!(
            "  Replies whose request is not in the log: {}\n",
            comparison.stray_replies
        );
    }
    if !left_out.is_empty() {
        sections.push(heading("Not compared") + &left_out);
    }

    if !comparison.measured.rules.is_empty() {
        sections.push(
            heading("What the cloud did, as rules for a scenario") + &comparison.measured.rules,
        );
    }

    let row = |name: &str, counts: &Counts| {
        let [calls, agree, differ, rest] = [
            counts.calls,
            counts.agree,
            counts.differ,
            counts.not_compared,
        ]
        .map(|it| it.to_string());
        [name.to_owned(), calls, agree, differ, rest]
    };
    let titles = ["Service", "Calls", "Agree", "Differ", "Not compared"].map(str::to_owned);
    let services = comparison
        .services
        .iter()
        .map(|(name, counts)| row(name, counts));
    let total = (comparison.services.len() > 1).then(|| row("all", &comparison.counts));
    sections.push(columns(
        [titles].into_iter().chain(services).chain(total),
        "",
    ));
    sections.join("\n")
}
