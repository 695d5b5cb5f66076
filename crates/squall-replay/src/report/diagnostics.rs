//! Cuts terraform's diagnostics out of a report: boxed, bare, as bullets, or quoted in a sentence.

use super::Address;
use super::address::ADDRESS;
use super::lines::{Line, Shape};
use crate::text::head;

/// How much of one diagnostic is kept.
const LONGEST: usize = 16 << 10;

/// An error code of AWS, and the start of its message.
const CODED: &str = concat!(
    r"\b(?:[A-Z][A-Za-z]+(?:Exception|\.NotFound|LimitExceeded)|(?:NoSuch|Invalid|Malformed)[A-Z]\w+",
    r"|Throttling|DependencyViolation|OperationAborted): \w",
);

/// One error as terraform printed it.
#[derive(Debug, Default)]
pub(super) struct Diagnostic {
    pub line: usize,
    pub time: Option<f64>,
    /// The summary, then the detail. With no box, the later ones may be the reporter's own words.
    pub paragraphs: Vec<String>,
    /// The address as it was printed, with module and key.
    pub instance: Option<String>,
    pub address: Option<Address>,
    /// The line of the configuration that it points at.
    pub points_at: Option<usize>,
    pub boxed: bool,
    /// It did not start with `Error:`, so only a client's grammar makes it an error.
    pub loose: bool,
    /// It has the form of terraform 0.11 and earlier, and it is in a list of the errors of a refresh.
    pub is_bullet: bool,
    pub is_of_refresh: bool,
}

struct Open {
    diagnostic: Diagnostic,
    /// A prefix of no known form that stood before `Error:`.
    prefix: String,
    blanks: usize,
    in_source: bool,
    /// Inside the fence that the Databricks SDK puts around an exchange.
    in_fence: bool,
    size: usize,
}

#[derive(Default)]
pub(super) struct Diagnostics {
    open: Option<Open>,
    in_warning: bool,
    /// The last heading of a list of errors was that of a refresh.
    in_refresh: bool,
    previous: String,
}

impl Diagnostics {
    /// Reads a line, and returns the diagnostic that it ends, if any.
    pub fn read(&mut self, line: Line<'_>) -> Option<Diagnostic> {
        let boxed = line.shape == Shape::Boxed;
        let text = self
            .open
            .as_ref()
            .map_or(line.text, |open| without(&open.prefix, line.text));
        let ends = re!(
            r"^\s*(?:```|~~~|</details>|</pre>)|^(?:#{1,6} |Warning: |Terraform does not automatically|Terraform v\d",
            r"|Error applying plan:",
            r#"|Releasing state lock|goroutine \d|(?:resource|data|provider|variable|module) ".*\{)"#,
        );
        if let Some(heading) = re!(r"Error (refreshing state|applying plan):").captures(text) {
            self.in_refresh = heading[1].starts_with('r');
        }
        if line.shape == Shape::Edge {
            self.in_warning = false;
            return self.end();
        }
        if text.trim().is_empty() {
            self.previous.clear();
            let open = self.open.as_mut()?;
            open.blanks += 1;
            open.in_source = false;
            return (open.diagnostic.loose || !open.diagnostic.boxed && open.blanks > 3)
                .then(|| self.end())?;
        }
        self.in_warning = boxed && (self.in_warning || text.starts_with("Warning: "));
        if let Some(open) = self.start(line, text) {
            self.in_warning = false;
            return self.open.replace(open).map(|open| open.diagnostic);
        }
        let Some(open) = &mut self.open else {
            if !self.in_warning {
                self.open = self.start_loosely(line);
            }
            return None;
        };
        // People often lose the gutter of the first line alone, and their editors wrap long lines out of the box.
        let left_the_box =
            open.diagnostic.boxed && !boxed && open.blanks > 0 && !text.starts_with(' ');
        let announced = open
            .diagnostic
            .paragraphs
            .last()
            .is_some_and(|last| last.ends_with("Request log:"));
        let own_fence = text.trim() == "```" && (open.in_fence || announced);
        open.in_fence ^= own_fence;
        if self.in_warning || left_the_box || !boxed && !own_fence && ends.is_match(text) {
            return self.end();
        }
        open.diagnostic.boxed |= boxed;
        open.add(text);
        None
    }

    /// Ends the diagnostic that is being read.
    pub fn end(&mut self) -> Option<Diagnostic> {
        self.open.take().map(|open| open.diagnostic)
    }

    fn start(&self, line: Line<'_>, text: &str) -> Option<Open> {
        let boxed = line.shape == Shape::Boxed;
        // The oldest releases print no bullet, and people leave it out.
        let bullet = re!(r"^\s*(\\?[*-] )?(", ADDRESS, r"|provider\.[\w.]+): ").captures(text);
        let is_error = |it: &regex::Captures<'_>| {
            let rest = &text[it.get_match().end()..];
            it.get(1).is_some() || re!(r"^(?:[Ee]rror|[Ff]ailed)\b|^", CODED).is_match(rest)
        };
        if let Some(bullet) = bullet.filter(|it| !boxed && is_error(it)) {
            let rest = text[bullet.get_match().end()..].trim_start_matches("Error: ");
            let mut open = Open::new(
                line,
                "",
                rest.trim_start_matches(&format!("{}: ", &bullet[2])),
            );
            open.place(&bullet[2]);
            open.diagnostic.is_bullet = true;
            open.diagnostic.is_of_refresh = self.in_refresh;
            return Some(open);
        }
        if text.starts_with("panic: ") {
            return Some(Open::new(line, "", text));
        }
        let (before, summary) = text
            .split_once("Error: ")
            .or_else(|| text.split_once("Error:** "))?;
        let markup = before
            .chars()
            .all(|letter| " \t`*_#>|?\u{fffd}".contains(letter));
        let marked = before
            .trim_end()
            .chars()
            .last()
            .filter(|mark| "`*_".contains(*mark));
        let summary = marked.map_or(summary, |mark| summary.trim_end().trim_end_matches(mark));
        match &self.open {
            _ if markup => {
                let gutter = if before.contains(['|', '?', '\u{fffd}']) {
                    before
                } else {
                    ""
                };
                let mut open = Open::new(line, gutter, summary);
                // A heading only quotes the error that the report goes on to show.
                open.diagnostic.loose = before.starts_with('#');
                Some(open)
            }
            None if !boxed && before.ends_with('`') => Some(Open::new(
                line,
                "",
                summary
                    .rsplit_once('`')
                    .map_or(summary, |(quoted, _)| quoted),
            )),
            None if !boxed
                && before.ends_with([' ', '\t', '"', '>'])
                && !before.ends_with("Original ") =>
            {
                let mut open = Open::new(line, head(before, 200), summary);
                open.diagnostic.loose = !re!(r"[\]|:>]\s+$").is_match(before);
                Some(open)
            }
            _ => None,
        }
    }

    /// Starts at a line that is in a client's words, for reporters who leave `Error:` out.
    fn start_loosely(&mut self, line: Line<'_>) -> Option<Open> {
        let telling = re!(
            r#"operation error \w|unexpected status \d|with status code: \d|StatusCode[=:] ?\d|AADSTS\d|but now absent"#,
            r#"|\b(?:Get|Post|Put|Patch|Delete|Head) "?https?://|cannot (?:create|read|update|delete) [a-z ]+: "#,
            r"|^\W*(?:[Ee]rror|Failed to) [a-zA-Z][^:]*: |[Ss]tatus code: \d+, request id",
            r#"|Code="\w+" Message=|"errors": ?\[|`(?:[Ee]rror|Failed to) [a-zA-Z][^:`]*: |timeout while waiting for |of inactivity|"#,
            CODED,
        );
        // The log has its own reader.
        if !telling.is_match(line.text) || re!("diagnostic_(?:summary|detail)=").is_match(line.text)
        {
            head(line.text, 1000).clone_into(&mut self.previous);
            return None;
        }
        let continues = re!(r"^\s*(?:status code: |caused by: )").is_match(line.text);
        let quoted = line
            .text
            .split('`')
            .skip(1)
            .step_by(2)
            .find(|part| telling.is_match(part))
            .map(|part| part.trim_start_matches("Error: "));
        let text = if continues {
            &format!("{}\n{}", self.previous, line.text)
        } else {
            // In a sentence, the error starts at its code.
            let coded = re!(r#"[a-zA-Z] ["']?("#, CODED, r#"[^"]*)"#).captures(line.text);
            let coded = coded
                .filter(|_| !line.text.contains("rror "))
                .and_then(|it| it.get(1));
            quoted.or(coded.map(|it| it.as_str())).unwrap_or(line.text)
        };
        let mut open = Open::new(line, "", text.trim_matches(['`', '*', '_', ' ']));
        open.diagnostic.loose =
            !line.text.starts_with("Error ") && !line.text.starts_with("Failed to ");
        Some(open)
    }
}

/// The text without a prefix that differs from `prefix` in its digits at most.
fn without<'a>(prefix: &str, text: &'a str) -> &'a str {
    let alike = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
    let long_enough = text.len() >= prefix.trim_end().len();
    if long_enough && prefix.bytes().zip(text.bytes()).all(alike) {
        text.get(prefix.len()..).unwrap_or_default()
    } else {
        text
    }
}

impl Open {
    fn new(line: Line<'_>, prefix: &str, summary: &str) -> Self {
        let diagnostic = Diagnostic {
            line: line.number,
            time: line.time,
            boxed: line.shape == Shape::Boxed,
            ..Diagnostic::default()
        };
        let mut open = Self {
            diagnostic,
            prefix: prefix.to_owned(),
            blanks: 1,
            in_source: false,
            in_fence: false,
            size: 0,
        };
        open.add(summary);
        open
    }

    fn place(&mut self, instance: &str) {
        if let Some(address) = Address::parse(instance).filter(|address| address.kind.contains('_'))
        {
            self.diagnostic.address = Some(address);
            self.diagnostic.instance = Some(instance.to_owned());
        }
    }

    fn add(&mut self, text: &str) {
        let text = head(text, LONGEST);
        // The place follows the summary on lines of its own, unless Markdown has joined them.
        let place = re!(
            r"(?:^\s*|\s)with (",
            ADDRESS,
            r#"|provider\[\S+|module\.\S+)(?:,\s|,?$)|(?:^\s*|\s)on \S.{0,200}? line (\d+)(?:, in (resource|data) "(\w+)" "([\w-]+)"|, in [^:]+)?:"#,
        );
        let mut rest = text;
        while let Some(found) = place.captures(rest) {
            self.push(&rest[..found.get_match().start()]);
            found
                .get(1)
                .inspect(|instance| self.place(instance.as_str()));
            if let (Some(mode), None) = (found.get(3), &self.diagnostic.address) {
                self.diagnostic.address =
                    Some(Address::new(mode.as_str() == "data", &found[4], &found[5]));
            }
            self.diagnostic.points_at = found.get(2).and_then(|line| line.as_str().parse().ok());
            self.blanks = 1;
            self.in_source = true;
            rest = &rest[found.get_match().end()..];
        }
        if self.in_source {
            let source = re!(
                r#"^\s*\d+: (?:(?:resource|data|provider) "[^{]*\{|.*)|^\s*[├└].*|^\s{2,}\S.*"#
            );
            rest = source
                .find(rest)
                .map_or(rest, |source| &rest[source.end()..]);
        }
        self.push(rest);
    }

    fn push(&mut self, text: &str) {
        if text.trim().is_empty() || self.size > LONGEST {
            return;
        }
        match self
            .diagnostic
            .paragraphs
            .last_mut()
            .filter(|_| self.blanks == 0)
        {
            Some(paragraph) => *paragraph += &format!("\n{}", text.trim_end()),
            None => self.diagnostic.paragraphs.push(text.trim().to_owned()),
        }
        self.blanks = 0;
        self.in_source = false;
        self.size += text.len();
    }
}
