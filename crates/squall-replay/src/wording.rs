//! Tells a provider's own sentence from a service's, where the client prints no status and no code.

use std::fs;
use std::path::Path;

use crate::text::head;

/// The runs of four or more plain words that stand before a name, an id, a number or a state in capitals.
fn fixed_runs(message: &str) -> Vec<&str> {
    let runs = re!(
        r#"(?:^|[\s,:] ?)((?:[A-Z]?[a-z]+ ){3,}[A-Z]?[a-z]+):? (?:["'{\[(&]|[A-Z]{2}|\S*[\d_/@-])"#
    );
    let found = runs.captures_iter(head(message, 2000));
    found.filter_map(|it| Some(it.get(1)?.as_str())).collect()
}

/// Whether a message speaks of what only a provider knows: its settings, its types or terraform.
pub(crate) fn speaks_of_provider(message: &str) -> bool {
    re!(r"(?i)terraform|env(?:ironment)? variable|provider (?:block|config)|\b(?:databricks|ibm)_[a-z_]+\.").is_match(message)
}

/// Whether a Go program has a format string for a part of this message, and so writes it by itself.
pub(crate) fn is_written_by(program: &Path, message: &str) -> bool {
    let runs = fixed_runs(message).into_iter().map(regex::escape);
    let runs = Vec::from_iter(runs).join("|");
    let format = regex::bytes::Regex::new(&format!(r#"(?-u)(?:{runs}):? ["'(]?%[sdvq]"#));
    let has_format =
        |format: regex::bytes::Regex| fs::read(program).is_ok_and(|it| format.is_match(&it));
    !runs.is_empty() && format.is_ok_and(has_format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_is_the_programs_own_if_it_has_a_format_for_it() {
        let program = tempfile::NamedTempFile::new().unwrap();
        fs::write(
            &program,
            b"\xff\0rights are %v, but have to be %v\0is not ready to be used\0",
        )
        .unwrap();
        let is_own = |message| is_written_by(program.path(), message);
        assert!(is_own("rights are {a}, but have to be {[b]}"));
        assert!(!is_own("The workspace is not ready to be used"));
        assert!(speaks_of_provider(
            "It needs `host`, or the env variable for it"
        ));
        assert!(!is_own("There is no such group as 'dba'"));
    }
}
