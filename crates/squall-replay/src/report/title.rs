//! Reads the error that a title quotes.

use super::diagnostics::Diagnostic;
use super::grammar::failure;
use super::{Address, Failure};

/// The error stands after the title's tag and the resource type that it may start with.
pub(super) fn failure_in_title(line: usize, title: &str) -> Option<Failure> {
    let lead = re!(
        r"^(?:\[\w+\]:? *)?(?:(?:resource/|r/)?`?(?:data\.)?[a-z\d]+_\w+`?(?::| -) *)?(?:Error: )?"
    );
    let error = lead.replace(title, "");
    let quoted = re!(r#"["`]([^"`]{12,})["`]"#)
        .captures(&error)
        .map(|it| it[1].to_owned());
    let read = |text: &str| {
        let text = text.trim_start_matches("Error: ");
        // These are errors even where no client's words follow.
        let is_sure = re!(r"^(?:[Ee]rror [a-zA-Z]+ing [^:]+: |Provider produced inconsistent)")
            .is_match(text);
        let found = failure(&Diagnostic {
            line,
            paragraphs: vec![text.to_owned()],
            loose: !is_sure,
            ..Diagnostic::default()
        });
        found.map(|it| Failure { quoted: true, ..it })
    };
    // The reporter's own words may stand in front of a dash.
    let last_part = error.split_once(" - ").map(|it| it.1);
    let summary = error.find("Provider produced").map(|at| &error[at..]);
    let texts = [quoted.as_deref(), last_part, summary, Some(&error)];
    let mut found = texts.into_iter().flatten().find_map(read)?;
    let kind = re!(r"\b(data\.)?([a-z\d]+_[a-z\d_]+)\b").captures(title);
    let named = kind.map(|it| Address::new(it.get(1).is_some(), &it[2], "this"));
    let named = named.filter(|it| crate::served::provider(it.provider()).is_some());
    found.address = found.address.or(named);
    Some(found)
}
