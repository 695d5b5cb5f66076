//! Whether an error that a run gave is the reported one.

use std::collections::BTreeSet;

use crate::nature::says_absent;
use crate::stage::stated_stage;
use crate::text::{collapse, head, words};
use crate::{Cause, Failure, Reply, Stage};

/// From this likeness on, two errors differ in names and ids at most.
pub(crate) const SAME_WORDS: f64 = 0.9;

/// An injected reply comes back from any call. Up to this likeness, it came from another than the reported one.
pub(crate) const OTHER_CALL: f64 = 0.5;

/// The likeness of two refusals with one code whose messages share only half of their words.
pub(crate) const LOOSELY_ALIKE: f64 = 0.6;

/// The words of a text that are neither names nor ids.
fn fixed_words(text: &str) -> BTreeSet<String> {
    let varying = re!(
        r#"https?://\S+|\([^()]*\)|\[[^\[\]]*\]|'[^' ]*'|"[^" ]*"[^:]|[\w:/.@=+-]*[\d_/@-][\w:/.@=+-]*"#
    );
    // What follows only repeats the message.
    let text = text.split("{ RespMetadata").next().unwrap_or_default();
    words(&varying.replace_all(head(text, 2000), " "))
        .into_iter()
        .collect()
}

/// The share of the words that two texts have in common: of the shorter one's, and of all.
fn overlap(one: &str, other: &str) -> (f64, f64) {
    let one = fixed_words(one);
    let other = fixed_words(other);
    let share = |shared: usize, of: usize| {
        if of == 0 {
            1.0
        } else {
            shared as f64 / of as f64
        }
    };
    let shared = one.intersection(&other).count();
    (
        share(shared, one.len().min(other.len())),
        share(2 * shared, one.len() + other.len()),
    )
}

/// How much of what the provider said in front of the service's reply it says again. A long reply would outweigh it.
fn same_lead(reported: &Failure, seen: &Failure) -> f64 {
    let Some(reply) = reported.reply() else {
        return 1.0;
    };
    let client =
        re!(r"operation error|Long running operation|unexpected status|Request failed|\w+Client\.BaseClient|\S+Client#")
            .find(&reported.text);
    let said = reply
        .code
        .iter()
        .chain([&reply.message])
        .filter(|it| !it.is_empty())
        .filter_map(|it| reported.text.find(it));
    let end = said.chain(client.map(|it| it.start())).min().unwrap_or(0);
    let mut lead = fixed_words(&reported.text[..end]);
    let again = fixed_words(seen.own_words());
    lead.remove("error");
    let share = if lead.is_empty() {
        1.0
    } else {
        lead.intersection(&again).count() as f64 / lead.len() as f64
    };
    if share >= 0.75 { 1.0 } else { share }
}

/// The words of a message that say what is missing.
fn missed_nouns(message: &str) -> BTreeSet<String> {
    const ANY_ABSENCE: &str = "a an arn be been can cannot could do doe exist find for found ha id in is it name no not \
        of or resource specified such that the to unable wa with";
    let is_any = |word: &str| {
        ANY_ABSENCE
            .split(' ')
            .any(|it| it == word.trim_end_matches('s') || it == word)
    };
    fixed_words(message)
        .into_iter()
        .filter(|it| !is_any(it))
        .collect()
}

/// One code, such as `NoSuchEntity`, serves for a missing role and for a missing policy. With no code, only the noun
/// tells what is missing, so both must have it.
fn miss_different_things(reported: &Reply, seen: &Reply) -> bool {
    let (first, second) = (missed_nouns(&reported.message), missed_nouns(&seen.message));
    let are_named = !first.is_empty() && (!second.is_empty() || reported.code.is_none());
    says_absent(&reported.message)
        && says_absent(&seen.message)
        && are_named
        && first.is_disjoint(&second)
}

/// Resource Manager's fake has one code for a read that finds nothing, where some of Azure's services have their own.
fn is_own_not_found(reported: &Failure, seen: &Failure) -> bool {
    let code = |it: &Failure| it.reply().filter(|it| it.status == Some(404))?.code.clone();
    let is_of_parent = re!("^(?:ResourceGroup|ParentResource|Subscription|Principal)");
    let is_own =
        code(reported).is_some_and(|it| it.ends_with("NotFound") && !is_of_parent.is_match(&it));
    is_own
        && code(seen).as_deref() == Some("ResourceNotFound")
        && stated_stage(reported) == Some(Stage::Refresh)
}

/// Whether two errors name clients of different services of Azure.
fn name_different_clients(one: &str, other: &str) -> bool {
    let client = re!(r"\b([a-z]+)\.(\w+Client)#");
    let both = client.captures(one).zip(client.captures(other));
    both.is_some_and(|(one, other)| one[1] != other[1] && one[2] != other[2])
}

/// Whether two messages have the same four or more words in front of a colon.
fn have_one_heading(one: &str, other: &str) -> bool {
    let heading = |message: &str| Some(words(message.split_once(": ")?.0));
    heading(one).is_some_and(|it| it.len() >= 4) && heading(one) == heading(other)
}

/// Whether the report has only the first words of this error, on a block of the same type.
pub(crate) fn is_summary_of(reported: &Failure, seen: &Failure) -> bool {
    // Names and ids differ, and the last word may be cut in two.
    let unnamed = |text: &str| {
        let names = re!(r#"\([^()]*\)|"[^" ]*(?:"|$)|[\w.-]*[\d_][\w.-]*"#);
        collapse(&names.replace_all(text.trim_start_matches("[ERROR] "), "~"))
    };
    let (summary, whole) = (unnamed(&reported.text), unnamed(&seen.text));
    let summary = summary.trim_end_matches(['.', ':', '…', '~', ' ']);
    let is_cut =
        summary.len() >= 12 && whole.len() > summary.len() + 3 && whole.starts_with(summary);
    reported.cause == Cause::Unexplained && reported.address.is_some() && is_cut
}

/// `None` if the causes differ. Otherwise how alike the words are, up to 1: another release may word it otherwise.
pub(crate) fn likeness(reported: &Failure, seen: &Failure) -> Option<f64> {
    fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
        one.is_none() || other.is_none() || one == other
    }
    let (_, mut alike) = overlap(&reported.text, &seen.text);
    if reported.is_held_lock() && reported.address.is_none() {
        // Releases word a held lock differently. What tells two apart is whether it says who holds it.
        let is_nameless =
            |it: &Failure| re!("terraformlockid|end of JSON input").is_match(&it.text);
        let is_same = seen.is_held_lock() && is_nameless(reported) == is_nameless(seen);
        return is_same.then_some(SAME_WORDS);
    }
    if reported.is_of_assuming_role() {
        return seen.is_of_assuming_role().then_some(SAME_WORDS);
    }
    let (said, again) = (fixed_words(&reported.text), fixed_words(&seen.text));
    let repeated = said.intersection(&again).count() as f64 / said.len().max(1) as f64;
    if matches!(reported.cause, Cause::Reply(_) | Cause::Timeout) {
        // People quote a part of an error.
        alike = alike.max(repeated);
    }
    let is_summary = is_summary_of(reported, seen);
    let same_cause = match (&reported.cause, &seen.cause) {
        _ if name_different_clients(&reported.text, &seen.text) => false,
        (Cause::Reply(one), Cause::Reply(other))
            if one.code != other.code && is_own_not_found(reported, seen) =>
        {
            alike = 0.8;
            true
        }
        (Cause::Reply(one), Cause::Reply(other)) => {
            let (within, whole) = overlap(&one.message, &other.message);
            let is_shorter = !other.message.is_empty() && other.message.len() < one.message.len();
            let coded = one.code.is_some() && one.code == other.code;
            // A paste that ends before the service's code and message says nothing against them.
            let is_cut = one.code.is_none() && one.body.is_none() && reported.is_cut_short();
            let said = fixed_words(&one.message).is_empty()
                == fixed_words(&other.message).is_empty()
                || coded;
            let entra = |text: &str| {
                re!(r"AADSTS\d+")
                    .find(text)
                    .map(|code| code.as_str().to_owned())
            };
            let same_message = match entra(&one.message) {
                Some(code) => entra(&other.message) == Some(code),
                None if is_cut => one.status.is_some(),
                None if miss_different_things(one, other) => false,
                // A fake has the service's code for a missing object, but not always its sentence.
                None if coded
                    && within < 0.75
                    && says_absent(&one.message)
                    && says_absent(&other.message) =>
                {
                    alike = 0.8;
                    true
                }
                // Nor does it have each of the sentences that a service has for a role which it cannot use.
                None if coded
                    && (0.5..0.75).contains(&within)
                    && reported.is_denial()
                    && seen.is_denial() =>
                {
                    alike = LOOSELY_ALIKE;
                    true
                }
                // What follows a long heading is a list that differs from case to case.
                None if coded
                    && within < 0.75
                    && have_one_heading(&one.message, &other.message) =>
                {
                    alike = LOOSELY_ALIKE;
                    true
                }
                // With no code to go by, a short message does not count as a part of a long one.
                None if one.code.is_none() && whole < 0.5 && is_shorter => false,
                None => said && within >= 0.75,
            };
            agree(&one.status, &other.status) && agree(&one.code, &other.code) && same_message
        }
        // Some clients print the message alone.
        (Cause::Reply(one), Cause::Unexplained) => {
            one.message.len() > 8 && seen.text.contains(&one.message)
        }
        _ if is_summary => {
            alike = 1.0;
            true
        }
        // An older release printed the message alone.
        (Cause::Unexplained, Cause::Reply(other))
            if reported.is_outage() && other.message == reported.text =>
        {
            alike = 0.8;
            true
        }
        // A client that prints the status would have printed it in the report, had the words been the service's.
        (Cause::Unexplained, Cause::Reply(other)) if other.status.is_some() => false,
        (Cause::Unexplained, _) if alike >= 0.8 => true,
        // Releases of the AWS provider have two ways to say that a read found nothing.
        (Cause::Unexplained, _) => {
            let plain = |it: &Failure| {
                it.text
                    .replace("couldn't find resource", "empty result")
                    .replacen("error ", "", 1)
            };
            alike = overlap(&plain(reported), &plain(seen)).1.min(0.85);
            alike >= 0.85
        }
        (Cause::Timeout, Cause::Timeout) => {
            let last_state = |it: &Failure| Some(it.awaited_states()?.1?.to_lowercase());
            let reported = last_state(reported);
            alike >= 0.6 && (reported.is_none() || reported == last_state(seen))
        }
        (one, other) => one == other,
    };
    let kind = |failure: &Failure| {
        failure
            .address
            .as_ref()
            .map(|it| (it.data, it.kind.clone()))
    };
    let same_call = agree(&reported.call.operation, &seen.call.operation);
    let wordless = matches!(reported.cause, Cause::Vanished | Cause::Crash);
    (same_cause && same_call && agree(&kind(reported), &kind(seen))).then_some(if wordless {
        1.0
    } else {
        alike.min(same_lead(reported, seen))
    })
}

/// A phrase of the reported error for `expect` to look for: one that `seen` has too, with no name or id in it.
pub(crate) fn phrase(reported: &Failure, seen: &str) -> String {
    let longest = |text: &str| {
        let varying = re!(r#"\([^()]*\)|"[^" ]*"|'[^' ]*'|\S*(?:[\d/@<>]|[a-z]-[a-z])\S*"#);
        let mut best = "";
        for part in varying.split(head(text, 2000)) {
            let tokens: Vec<_> = re!(r"\S+").find_iter(part).collect();
            for (index, first) in tokens.iter().enumerate() {
                let runs = tokens[index..]
                    .iter()
                    .map(|last| &part[first.start()..last.end()]);
                let run = runs
                    .take_while(|run| run.len() <= 100 && seen.contains(run))
                    .last()
                    .unwrap_or_default();
                best = std::cmp::max_by_key(run, best, |it| it.len());
            }
        }
        best.trim_matches([' ', ':', ',', '.']).to_owned()
    };
    let reply = reported.reply().cloned().unwrap_or_default();
    let ending = match reported.cause {
        Cause::Vanished => Some("was present, but now absent"),
        Cause::Transport(_) => {
            let words = re!(
                r"unexpected EOF|: EOF|connection reset by peer|context deadline exceeded|Client\.Timeout"
            );
            words.find(seen).map(|it| it.as_str())
        }
        _ => re!(r"AADSTS\d+").find(&reply.message).map(|it| it.as_str()),
    };
    let message = Some(longest(&reply.message)).filter(|it| it.len() >= 12);
    let phrases = re!(r"(?i)status(?: ?code)?[ :=]+(\d{3})\b").captures_iter(seen);
    let status = phrases
        .filter(|it| it[1].parse().ok() == reply.status)
        .map(|it| it[0].to_owned())
        .next();
    let options = [
        ending.map(str::to_owned),
        message,
        reply.code.clone(),
        status,
        Some(longest(&reported.text)),
    ];
    let found = options
        .into_iter()
        .flatten()
        .find(|it| !it.is_empty() && seen.contains(it));
    found.unwrap_or_else(|| head(seen, 30).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Report;

    #[test]
    fn the_expectation_holds_the_failure_itself() {
        for (ending, expected) in [
            (
                r#"Post "https://graph.microsoft.com/v1.0/users": context deadline exceeded"#,
                "context deadline exceeded",
            ),
            ("unexpected status 503 received with no body", "status 503"),
        ] {
            let text = format!("Creating user UsersClient.BaseClient.Post(): {ending}");
            let reported = Report::parse(&format!("Error: {text}")).failures.remove(0);
            assert!(
                reported
                    .reply()
                    .is_none_or(|reply| reply.body.as_deref() == Some(""))
            );
            assert_eq!(phrase(&reported, &text), expected);
        }
    }

    #[test]
    fn what_is_missing_must_be_the_same_thing() {
        let is_same = |reported: &str, seen: &str| {
            let failure = |text: &str| Report::parse(&format!("Error: {text}")).failures.remove(0);
            likeness(&failure(reported), &failure(seen)).is_some()
        };
        let databricks = |message: &str| format!("cannot create group: {message}");
        assert!(!is_same(
            &databricks("Endpoint not found for /2.0/a"),
            &databricks("805 not found")
        ));
        assert!(is_same(
            &databricks("Group 1 not found"),
            &databricks("Group 2 not found")
        ));
        let azure = |client: &str, code: &str| {
            format!(
                r#"retrieving it: {client}Client#Get: StatusCode=404 -- Original Error: Code="{code}" Message="Not found.""#
            )
        };
        let seen = azure("storage.Accounts", "ResourceNotFound");
        assert!(is_same(
            &azure("storage.Accounts", "StorageAccountNotFound"),
            &seen
        ));
        assert!(!is_same(
            &azure("storage.Accounts", "ResourceGroupNotFound"),
            &seen
        ));
        assert!(!is_same(&azure("web.Apps", "ResourceNotFound"), &seen));
    }

    #[test]
    fn a_message_that_names_a_type_does_not_make_its_call_one_for_that_type() {
        let failure = |noun: &str| {
            let text = format!(
                "Error: error deleting {noun}: ResourceInUseException: The EKS cluster is busy"
            );
            Report::parse(&text).failures.remove(0)
        };
        assert!(
            likeness(&failure("EKS Cluster"), &failure("security group")).unwrap() <= OTHER_CALL
        );
    }

    #[test]
    fn the_same_reply_to_another_call_is_not_the_same_error() {
        let failure = |lead: &str| {
            let reply = "InvalidParameterValue: LaunchPlan instance type does not match the value of the attribute";
            Report::parse(&format!(
                "Error: {lead}: {reply}\n\tstatus code: 400, request id: 1"
            ))
            .failures
            .remove(0)
        };
        let reported = failure("error starting instance (i-1)");
        assert!(
            likeness(&reported, &failure("starting EC2 Instance (i-2)")).unwrap() >= SAME_WORDS
        );
        assert!(
            likeness(&reported, &failure("error retrieving instance (i-2)")).unwrap() <= OTHER_CALL
        );
    }
}
