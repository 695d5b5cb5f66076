//! Writes the scenario folder, with a comment on where each guess comes from.

use std::fs;
use std::path::Path;

use squall::{Case, Error, Expect, FindingKind, Names, Outcome, Result, Scenario};
use toml_edit::{DocumentMut, Table};

use crate::draft::Draft;
use crate::guess::Guess;
use crate::likeness::phrase;
use crate::search::matching_failure;
use crate::text::{brief, collapse};
use crate::{CONTROL, Cause, Failure, REPORTED, Report};

/// What an unproven case also expects of its error. No error has it.
const UNPROVEN: &str = "NOT REPRODUCED: delete this text once the case gives the report's error";

/// Another cause of the same error, which needs no fault.
#[derive(Clone)]
pub(crate) struct OtherCause {
    /// The name of its case, and of its configuration's folder.
    pub name: &'static str,
    pub main_tf: String,
    pub why: String,
    pub outcome: Option<Outcome>,
}

/// All that goes into the folder.
pub(crate) struct Folder<'a> {
    pub report: &'a Report,
    pub failure: &'a Failure,
    pub draft: &'a Draft,
    pub guess: &'a Guess,
    /// The run of the guess, if the reported failure came back in it.
    pub outcome: Option<&'a Outcome>,
    pub other_cause: Option<&'a OtherCause>,
    /// Nothing has shown, or could show, that the guess is right, so the folder must not pass.
    pub is_unproven: bool,
    pub notes: &'a [String],
    pub seed: Option<u64>,
}

/// Refuses a folder that has anything in it, before any time is spent.
pub(crate) fn ensure_free(folder: &Path) -> Result<()> {
    let taken = match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => folder.symlink_metadata().is_ok(),
    };
    match taken {
        true => Err(Error::Input(format!(
            "{} exists, and squall overwrites nothing: choose another",
            folder.display()
        ))),
        false => Ok(()),
    }
}

impl Folder<'_> {
    pub fn scenario(&self) -> Scenario {
        let mut scenario = self.draft.scenario(Some(self.guess));
        scenario.title = Some(
            self.report
                .title
                .clone()
                .unwrap_or_else(|| brief(&self.failure.text, 100)),
        );
        scenario.source = self.report.source.clone();
        scenario.seed = self.seed;
        let rules: Vec<_> = scenario
            .rules()
            .iter()
            .filter_map(|rule| rule.name().map(str::to_owned))
            .collect();
        let without_faults = |name: &str| {
            rules
                .iter()
                .fold(Case::new(name), |case, rule| case.without_rule(rule))
        };

        let step = &self.guess.step;
        let note = self
            .report
            .source
            .as_deref()
            .unwrap_or("the reported failure");
        let mut expect = self.expectation(self.outcome, step);
        let mut reported = Case::new(REPORTED);
        if self.is_unproven {
            expect
                .error
                .get_or_insert(Names(Vec::new()))
                .0
                .push(UNPROVEN.to_owned());
        } else {
            reported = reported.known_bug(note);
        }
        reported = reported.expect(step, expect);
        if self
            .draft
            .steps
            .iter()
            .any(|step| step.label() == Draft::CUT_OFF)
        {
            reported = reported.expect(
                Draft::CUT_OFF,
                Expect::failure().finding(FindingKind::LeakedLock),
            );
        }
        scenario = scenario.case(reported);
        if let Some(other_cause) = self.other_cause {
            let mut case = without_faults(other_cause.name)
                .expect(step, self.expectation(other_cause.outcome.as_ref(), step));
            case.config = Some(other_cause.name.into());
            scenario = scenario
                .file(
                    &format!("{}/main.tf", other_cause.name),
                    &other_cause.main_tf,
                )
                .case(case);
        }
        scenario.case(without_faults(CONTROL))
    }

    /// The reported failure, with the findings that came with it.
    fn expectation(&self, outcome: Option<&Outcome>, step: &str) -> Expect {
        let seen = outcome
            .and_then(|outcome| matching_failure(self.failure, outcome, step))
            .map(|(seen, _)| seen.text);
        let phrase = phrase(self.failure, seen.as_ref().unwrap_or(&self.failure.text));
        let printed = |outcome: &Outcome| outcome.errors().any(|error| error.contains(&phrase));
        let mut kinds = match self.failure.cause {
            Cause::Hang => vec![FindingKind::Hang],
            Cause::Crash => vec![FindingKind::Crash],
            Cause::Vanished if outcome.is_none() => vec![FindingKind::Orphan],
            _ => Vec::new(),
        };
        let worded =
            !matches!(self.failure.cause, Cause::Hang | Cause::Crash) && !phrase.is_empty();
        let expect = if worded && outcome.is_none_or(printed) {
            Expect::error(&phrase)
        } else {
            Expect::failure()
        };
        let found = outcome
            .iter()
            .flat_map(|it| &it.findings)
            .filter(|it| it.step == step && !it.kind.is_advisory());
        kinds.extend(found.map(|finding| finding.kind));
        kinds.sort();
        kinds.dedup();
        kinds.into_iter().fold(expect, Expect::finding)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let scenario = self.scenario();
        let text = self.commented(&scenario)?;
        ensure_free(folder)?;
        scenario.save(folder)?;
        let file = folder.join("scenario.toml");
        fs::write(&file, text)
            .map_err(|error| Error::System(format!("cannot write {}: {error}", file.display())))
    }

    fn commented(&self, scenario: &Scenario) -> Result<String> {
        let mut document: DocumentMut = scenario
            .to_toml()?
            .parse()
            .map_err(|it| Error::System(format!("{it}")))?;
        let Failure {
            line, cause, text, ..
        } = self.failure;
        let mut cause = vec![
            format!("Line {line} shows {cause}; {}.", self.guess.why),
            format!("  {}", brief(text, 400)),
        ];
        if let Some(gap) = self
            .failure
            .since_last_success
            .filter(|_| !scenario.lags.is_empty())
        {
            cause.push(format!(
                "By the report's timestamps it came {} s after the last success.",
                gap.as_secs()
            ));
        }
        if self.outcome.is_none() {
            cause.push("No run has confirmed this guess.".to_owned());
        }
        let why_steps = self
            .draft
            .why
            .iter()
            .map(|why| format!("By line {line}, {why}."))
            .collect();
        let regression = "With `squall run --provider` or `--terraform` naming another release, its steps must succeed.";
        let unproven = "This case fails until its rule has been made to give the report's error.";
        let mut cases = vec![
            vec![
                if self.is_unproven {
                    unproven
                } else {
                    regression
                }
                .to_owned(),
            ],
            vec!["The same steps with no fault.".to_owned()],
        ];
        cases.splice(
            1..1,
            self.other_cause.map(|other_cause| {
                vec![format!(
                    "Line {line} fits another cause too: {}.",
                    other_cause.why
                )]
            }),
        );
        for (name, comments) in [
            (self.guess.rule.table(), vec![cause]),
            ("step", vec![why_steps]),
            ("case", cases),
        ] {
            let tables = document
                .get_mut(name)
                .and_then(|item| item.as_array_of_tables_mut());
            tables
                .into_iter()
                .flat_map(|it| it.iter_mut())
                .zip(comments)
                .for_each(|(table, lines)| comment(table, &lines));
        }
        if let Some(tools) = document
            .get_mut("tools")
            .and_then(|item| item.as_table_mut())
        {
            comment(
                tools,
                &self
                    .draft
                    .chosen
                    .origins
                    .values()
                    .rev()
                    .cloned()
                    .collect::<Vec<_>>(),
            );
        }
        let heading = ["Written by `squall replay`. Line numbers are the report's.".to_owned()];
        let notes = self.notes.iter().map(|note| format!("- {note}"));
        Ok(format!(
            "{}\n{document}",
            wrapped(&heading.into_iter().chain(notes).collect::<Vec<_>>())
        ))
    }
}

fn comment(table: &mut Table, lines: &[String]) {
    table
        .decor_mut()
        .set_prefix(format!("\n{}", wrapped(lines)));
}

/// Comment lines. Whatever line breaks the text had are gone, so none of it can become a key.
fn wrapped(lines: &[String]) -> String {
    let mut text = String::new();
    for line in lines {
        let mut row = if line.starts_with(' ') { "#  " } else { "#" }.to_owned();
        for word in collapse(&line.replace(char::is_control, " ")).split(' ') {
            if row.len() + word.len() >= 120 && row.len() > 3 {
                text += &(std::mem::replace(&mut row, "#  ".to_owned()) + "\n");
            }
            row += &format!(" {word}");
        }
        text += &(row + "\n");
    }
    text
}
