//! What terraform was doing when it failed, by the words of the error and the title.

use crate::text::words;
use crate::{Cause, Failure, Report, Stage};

/// The stage of a failure that has no progress line.
pub(crate) fn told_stage(failure: &Failure, report: &Report) -> Stage {
    let title = report.title.as_deref().unwrap_or_default();
    let says = |verbs: &regex::Regex| {
        verbs.is_match(failure.own_words())
            || stated_stage(failure).is_none() && verbs.is_match(title)
    };
    let is_wait = re!(r"(?i)^(?:error:? )?(?:timeout while )?waiting for").is_match(&failure.text);
    match reported_stage(failure) {
        Stage::Create
            if failure.is_taken()
                && re!(r"(?i)re-?creat|replac|after (?:a )?(?:destroy|delet)").is_match(title) =>
        {
            Stage::Replace
        }
        Stage::Create if is_wait && says(re!(r"(?i)\b(?:delet|destroy|removal|be gone)")) => {
            Stage::Destroy
        }
        _ if stated_stage(failure).is_none() && is_title_of_destroy(failure, title) => {
            Stage::Destroy
        }
        _ if stated_stage(failure).is_none()
            && failure.is_collision()
            && re!(r"(?i)\bupdat").is_match(title) =>
        {
            Stage::Update
        }
        Stage::Create if is_wait && says(re!(r"(?i)\b(?:modifi|updat)")) => Stage::Update,
        // A refresh that finds nothing is no error, so this read followed a write.
        Stage::Refresh
            if failure.is_absence() || failure.is_denial() && !failure.is_timing_by_nature() =>
        {
            Stage::Create
        }
        _ if failure.cause == Cause::Vanished && re!(r"(?i)\bupdat").is_match(title) => {
            Stage::Update
        }
        stage => stage,
    }
}

/// An object may be missing or taken because of an earlier destroy, so then the title must say that it failed in one.
fn is_title_of_destroy(failure: &Failure, title: &str) -> bool {
    let verb = match failure.is_absence() || failure.is_taken() {
        true => re!(r"(?i)\b(?:while|when|during|on) (?:destroy|delet)"),
        false => re!(r"(?i)\b(?:destroy|delet)"),
    };
    verb.find(title)
        .is_some_and(|it| !failure.text.contains(it.as_str()))
}

/// What the client says that it was doing, or else a create.
pub(crate) fn reported_stage(failure: &Failure) -> Stage {
    stated_stage(failure).unwrap_or(Stage::Create)
}

pub(crate) fn stated_stage(failure: &Failure) -> Option<Stage> {
    let verbs = re!(
        r"(?i)\b(?:(creat|launch|add|attach|putt|acquir)|(read|retriev|refresh|list|gett|fetch|describ|load)",
        r"|(updat|modif|chang|patch|start|stop|edit|resiz|publish)|(delet|remov|destroy|detach|terminat|releas))(?:e|y|ying|ing|ping)?\b",
    );
    let said = format!(
        "{} {} {}",
        failure.own_words(),
        failure.refused_action(),
        words(failure.call.operation.as_deref().unwrap_or_default()).join(" ")
    );
    let stages = [Stage::Create, Stage::Refresh, Stage::Update, Stage::Destroy];
    let found = verbs
        .captures(&said)
        .filter(|_| failure.cause != Cause::Vanished);
    found
        .and_then(|found| (0..4).find(|index| found.get(index + 1).is_some()))
        .map(|index| stages[index])
}

/// Whether a client says that it did something else than the report has it do.
pub(crate) fn are_other_actions(reported: &Failure, seen: &Failure) -> bool {
    if let Some(stage) = stated_stage(reported) {
        return stated_stage(seen).is_some_and(|it| it != stage);
    }
    let verb = re!(r"(?i)^(?:error:? )?(?:while )?([a-z]+ing) ").captures(&reported.text);
    let verb = verb.map(|it| it[1].to_lowercase());
    verb.is_some_and(|it| it != "waiting" && !seen.text.to_lowercase().contains(&it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_to_a_create_is_not_the_reported_one_to_a_reboot() {
        let failure = |lead: &str| {
            Report::parse(&format!("Error: {lead} it: InvalidState: Busy"))
                .failures
                .remove(0)
        };
        let differ = |reported, seen| are_other_actions(&failure(reported), &failure(seen));
        assert!(differ("rebooting", "creating") && differ("deleting", "reading"));
        assert!(!differ("rebooting", "error rebooting") && !differ("launching", "creating"));
    }
}
