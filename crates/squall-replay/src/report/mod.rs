//! Reads a report in one pass. Each part keeps a bounded amount, so a long log costs time but little memory.

mod address;
mod diagnostics;
mod failure;
mod grammar;
mod lines;
mod log;
mod progress;
mod snippets;
mod timing;
mod title;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

pub use self::address::Address;
use self::diagnostics::{Diagnostic, Diagnostics};
pub use self::failure::{Break, Cause, Client, Failure, Reply, Stage, Target};
use self::lines::{Line, Shape};
use self::log::Log;
pub(crate) use self::progress::Change;
use self::progress::Progress;
pub(crate) use self::snippets::Snippet;
use self::snippets::Snippets;
use self::timing::Sentences;
pub(crate) use self::timing::Timing;
pub use self::versions::Mention;
use self::versions::Versions;
use crate::redact::redact;
use crate::text::{brief, collapse, head};

/// How many errors, blocks or running resources are kept.
const MOST_KEPT: usize = 1000;

/// What a pasted report says. Whatever may be a secret has been replaced, and so have account ids and e-mail addresses.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Its heading, if it starts with one.
    pub title: Option<String>,
    /// The address that it was fetched from.
    pub source: Option<String>,
    /// The versions that it names, by `terraform`, `tofu` or a provider's name.
    pub versions: BTreeMap<String, Mention>,
    /// Its errors in order, and then its hang, if it has one.
    pub failures: Vec<Failure>,
    pub(crate) snippets: Vec<Snippet>,
    pub(crate) changes: Vec<Change>,
    /// The resource types that it names outside its configuration, as under "Affected Resource(s)".
    pub(crate) affected: BTreeSet<String>,
    /// A version that it gives for "the provider", or in its title, without saying of which.
    pub(crate) unnamed_version: Option<Mention>,
    pub(crate) timing: Timing,
    /// The resource types that its progress lines show being created.
    pub(crate) created: BTreeSet<String>,
    /// The resource types that its progress lines show at all.
    pub(crate) in_progress: BTreeSet<String>,
    /// The providers that it speaks of anywhere, by their names or by those of their clouds.
    pub(crate) spoken_of: BTreeSet<&'static str>,
}

#[derive(Default)]
struct Reader {
    report: Report,
    begun: bool,
    /// The error that the title quotes.
    title_failure: Option<Failure>,
    seen: BTreeSet<String>,
    diagnostics: Diagnostics,
    log: Log,
    progress: Progress,
    snippets: Snippets,
    versions: Versions,
    sentences: Sentences,
}

impl Report {
    /// Reads Markdown, an issue thread, a CI log, `TF_LOG` output, a `-json` stream, or any mix of them.
    pub fn parse(text: &str) -> Self {
        let mut report = Self::unredacted(text);
        redact(&mut report);
        report
    }

    /// For the output of squall's own runs.
    pub(crate) fn unredacted(text: &str) -> Self {
        let mut reader = Reader::default();
        lines::each(text, &mut |line| reader.read(line));
        reader.finish()
    }
}

impl Reader {
    fn read(&mut self, line: Line<'_>) {
        if !line.text.is_empty() && !std::mem::replace(&mut self.begun, true) {
            self.read_title(line);
        }
        self.versions.read(line);
        if line.number < MOST_KEPT {
            let names = crate::served::spoken_of(head(line.text, 1000));
            self.report.spoken_of.extend(names);
        }
        if line.shape != Shape::Boxed
            && let Some(repeated) = self.log.read(line)
        {
            self.keep(Some(repeated));
        }
        // Records of the log fall between the lines of a diagnostic.
        if line.shape == Shape::Log {
            return;
        }
        let other =
            self.snippets.read(line) || line.shape == Shape::Plain && Progress::is_in(line.text);
        if other || line.shape != Shape::Plain {
            self.sentences.read(line.number, "");
        } else {
            self.read_prose(line);
        }
        let ended = if other {
            self.diagnostics.end()
        } else {
            self.diagnostics.read(line)
        };
        self.keep(ended);
        self.progress.read(line);
    }

    fn read_title(&mut self, line: Line<'_>) {
        let Some(title) = line.text.strip_prefix("# ") else {
            return;
        };
        self.report.title = Some(brief(title, 160));
        self.versions.read_title(line);
        self.title_failure = title::failure_in_title(line.number, head(title, 1000));
    }

    fn read_prose(&mut self, line: Line<'_>) {
        // An error's own words are not the reporter's.
        let own = line.text.split("Error: ").next().unwrap_or_default();
        self.sentences.read(line.number, own);
        let types = re!(r"(?:^|[\s`*/(\[])([a-z]+_[a-z\d_]+)(?:$|[\s`:,)\]]|\.(?:\s|$))")
            .captures_iter(own);
        let room = MOST_KEPT.saturating_sub(self.report.affected.len());
        self.report
            .affected
            .extend(types.take(room).map(|it| it[1].to_owned()));
    }

    fn keep(&mut self, diagnostic: Option<Diagnostic>) {
        // A long log may repeat errors without end, and must still leave room for the diagnostics that follow it.
        let room = |it: &Diagnostic| {
            self.report.failures.len() < if it.loose { MOST_KEPT / 2 } else { MOST_KEPT }
        };
        let Some(diagnostic) = diagnostic.filter(room) else {
            return;
        };
        let Some(mut failure) = grammar::failure(&diagnostic) else {
            return;
        };
        self.progress.explain(
            &mut failure,
            diagnostic.instance.as_deref(),
            diagnostic.time,
        );
        if self.seen.insert(format!(
            "{:?} {:?} {} {}",
            failure.address, failure.points_at, failure.quoted, failure.text
        )) {
            self.report.failures.push(failure);
        }
    }

    fn finish(mut self) -> Report {
        let last = self.diagnostics.end();
        self.keep(last);
        let mut failures = self.report.failures;
        failures
            .iter_mut()
            .for_each(|failure| add_logged_call(failure, &self.log));
        if let Some(exchange) = self.log.failed.back().filter(|_| failures.is_empty()) {
            let reply = exchange.reply();
            let text = collapse(&format!(
                "{} {}",
                reply.code.as_deref().unwrap_or_default(),
                reply.message
            ));
            let failure = Failure::new(exchange.line, text, Cause::Reply(reply));
            failures.push(Failure {
                call: exchange.call.clone(),
                quoted: true,
                ..failure
            });
        }
        // Terraform has one summary for many kinds of wrong result, and the title may say which it was.
        if self
            .title_failure
            .as_ref()
            .is_some_and(|it| it.cause == Cause::Vanished)
        {
            let is_cut = |it: &&mut Failure| {
                it.text.starts_with("Provider produced inconsistent result")
                    && !it.text.contains("but now")
            };
            failures
                .iter_mut()
                .filter(is_cut)
                .for_each(|it| it.cause = Cause::Vanished);
        }
        // A title only sums up an error that the report goes on to show.
        let title_line = self.title_failure.as_ref().map_or(0, |it| it.line);
        if failures
            .iter()
            .any(|it| it.line != title_line && it.reply().is_some())
        {
            failures.retain(|it| it.line != title_line);
        }
        if failures.iter().all(|it| it.line == title_line) && self.title_failure.is_some() {
            failures = Vec::from_iter(self.title_failure);
        }
        failures.extend(self.progress.hang());
        let versions = self.versions.found;
        let snippets = self.snippets.finish();
        let changes = self.progress.changes;
        Report {
            versions,
            failures,
            snippets,
            changes,
            unnamed_version: self.versions.unnamed,
            timing: self.sentences.finish(),
            created: self.progress.created,
            in_progress: self.progress.shown,
            ..self.report
        }
    }
}

/// Adds the call and the status that the log shows for an error.
fn add_logged_call(failure: &mut Failure, log: &Log) {
    if !matches!(failure.cause, Cause::Reply(_) | Cause::Unexplained) {
        return;
    }
    let printed = failure.reply().cloned().unwrap_or_default();
    let fits = |logged: &Reply| {
        let said = [Some(&logged.message), logged.code.as_ref()]
            .into_iter()
            .flatten()
            .find(|text| text.len() > 3);
        let same_status = printed
            .status
            .is_none_or(|status| Some(status) == logged.status);
        same_status && said.map_or(printed.status.is_some(), |text| failure.text.contains(text))
    };
    let mut exchanges = log
        .failed
        .iter()
        .rev()
        .map(|exchange| (exchange, exchange.reply()));
    let Some((exchange, logged)) = exchanges.find(|(_, logged)| fits(logged)) else {
        return;
    };
    if failure.call.operation.is_none()
        && failure.call.url.is_none()
        && exchange.call != Target::default()
    {
        failure.call = exchange.call.clone();
    }
    if printed.status.is_none() {
        failure.cause = Cause::Reply(logged);
    }
}
