//! Says, in the reporter's terms, why a failure did not come back and what to try next.

use squall::{ProblemKind, Result};

use crate::control::Control;
use crate::replay::Replay;
use crate::search::{Trial, summary};
use crate::subject::Certainty;
use crate::text::{listed, words};

/// What happened in place of the reported failure, and what might help.
pub(crate) struct Miss {
    pub seen: String,
    pub advice: Vec<String>,
}

impl Replay<'_> {
    /// `nearest` is the guess that came nearest, if any was tried.
    pub(crate) fn explain_miss(&self, control: &Control, nearest: Option<&Trial>) -> Result<Miss> {
        if !control.outcome.passed() {
            return Ok(explain_control(control));
        }
        if let Some(line) = self.regression_line() {
            return Ok(Miss {
                seen: format!("no error with no fault. Line {line} blames a release and no line speaks of timing, so no fault was tried"),
                advice: vec!["if the error comes and goes, say so in the report. If not, look at what that release changed".to_owned()],
            });
        }
        let incident = &self.incident;
        let subject = control.draft.config.subject.as_ref();
        let block = subject.map_or_else(|| "the backend".to_owned(), |it| format!("`{it}`"));
        let is_made = |op: &&String| control.outcome.journal.iter().any(|entry| entry.op == **op);
        if let Some(op) = incident.operation.as_ref().filter(|op| !is_made(op)) {
            let mut config = control.draft.config.clone();
            self.ask_providers(&mut config, None)?;
            let lead = self.failure().text.split(": ").next().unwrap_or_default();
            let absent = config.absent_arguments(&words(&format!("{op} {lead}")));
            let which = match absent.is_empty() {
                true => String::new(),
                false => format!(
                    ", which may be {}",
                    listed(absent.iter().map(|it| format!("`{it}`")))
                ),
            };
            return Ok(Miss {
                seen: format!(
                    "this configuration makes no call to {op}, which is the one that failed"
                ),
                advice: vec![format!(
                    "paste the part of {block} that leads to that call{which}. Made-up values will do"
                )],
            });
        }
        let mut advice = Vec::new();
        if !incident.may_inject() {
            advice.push(
                "nothing in the report says that this error comes and goes, so it may be no timing bug, and squall has \
                 neither played it back nor guessed at objects that the report does not show. If it does come and go, \
                 say so in the report"
                    .to_owned(),
            );
        }
        let culprit = incident.culprit(&control.draft.config);
        if let Some(culprit) = culprit.filter(|_| !incident.may_inject()) {
            advice.push(format!(
                "check `{}` of {block}: the error repeats its value, {}",
                culprit.argument, culprit.value
            ));
        }
        if subject.is_some() && incident.certainty != Certainty::Named {
            advice.push(format!(
                "squall took the error for one of {block}: paste terraform's `with …` line below it"
            ));
        }
        if subject.is_some() && !control.draft.config.has_pasted_subject() {
            advice.push(format!(
                "a minimal block stood in for {block}: paste the real one, and what it refers to"
            ));
        }
        if !control
            .draft
            .chosen
            .as_reported
            .contains(incident.program())
        {
            advice.push(format!(
                "the release of {} that ran may lack the bug: name the one that failed, or give a build of it with `--{}`",
                incident.program(),
                if subject.is_some() { "provider" } else { "terraform" }
            ));
        }
        if self.failure().call.operation.is_none() && self.failure().call.url.is_none() {
            advice.push(
                "paste the end of a run with `TF_LOG=debug`, which names the call that failed"
                    .to_owned(),
            );
        }
        let seen = match nearest {
            Some(trial) if trial.outcome.steps.iter().any(|step| !step.ok()) => {
                format!(
                    "another error, under squall's guess: {}",
                    summary(&trial.outcome)
                )
            }
            Some(_) => "no error: the provider gets over each fault that was tried".to_owned(),
            None => format!(
                "no error with no fault, and no call of {block} could be made to fail in that way"
            ),
        };
        if advice.is_empty() {
            advice.push("allow more guesses with `--tries`, or look for other weak points with `squall explore`".to_owned());
        }
        Ok(Miss { seen, advice })
    }
}

fn explain_control(control: &Control) -> Miss {
    let mut problems = control.outcome.problems.iter();
    if let Some(unserved) = problems.find(|it| it.kind == ProblemKind::Unserved) {
        let call = unserved.actual.split(": add a ").next().unwrap_or_default();
        return Miss {
            seen: format!("a gap in squall, which is not the report's error: {call}"),
            advice: vec!["leave out the part of the configuration that makes that call, if the bug does not need it".into()],
        };
    }
    let error = summary(&control.outcome);
    if control.failed_unaided {
        return Miss {
            seen: format!("the reported error with no fault at all, which shows no timing: {error}"),
            advice: vec!["check that each block refers to what it needs, and paste the values that squall had to make up. \
                If all is in order, the fake may be at fault for this type".into()],
        };
    }
    Miss {
        seen: format!(
            "squall could not make the configuration run with no fault. This error is not the report's: {error}"
        ),
        advice: vec![
            "paste a configuration that applies by itself, with the values of its variables"
                .to_owned(),
        ],
    }
}
