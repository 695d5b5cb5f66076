//! The words that go with a finding: its title, its folder's name, and a report to file upstream.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use heck::ToKebabCase;
use squall::{Entry, FindingKind, describe_calls};

use crate::cause::Symptom;
use crate::schedule::Schedule;
use crate::trial::Trial;

/// More calls would bury the few that matter.
const MOST_LINES: usize = 12;

const TO_REPRODUCE: &str = "
## To reproduce

Run `squall run .` in this folder. It passes for as long as the pinned release has the bug. With
`--provider SOURCE=CHECKOUT` it is a regression test, which fails until that checkout is fixed.
";

/// As in `A lost reply on aws.iam.CreateRole during apply leaves an orphaned aws.iam.role`.
pub(crate) fn title(schedule: &Schedule, symptom: &Symptom) -> String {
    let subject = &symptom.subject;
    let result = match symptom.kind {
        FindingKind::Orphan => format!("leaves an orphaned {subject}"),
        FindingKind::Duplicate => format!("makes a duplicate {subject}"),
        FindingKind::Ghost => format!("leaves a ghost {subject} in state"),
        FindingKind::Drift => format!("leaves drift in {subject}"),
        FindingKind::WriteDuringPlan => format!("makes a plan change {subject}"),
        FindingKind::LeakedLock => "leaves the state locked".to_owned(),
        FindingKind::Crash => "causes a crash".to_owned(),
        FindingKind::Hang => "causes a hang".to_owned(),
        FindingKind::Stuck => "leaves every rerun failing".to_owned(),
        other => format!("causes a {other}"),
    };
    let mut title = format!("{schedule} {result}");
    title[..1].make_ascii_uppercase();
    title
}

/// As in `orphan-on-create-role`.
pub(crate) fn folder_name(symptom: &Symptom, op: &str) -> String {
    let verb: String = op
        .rsplit('.')
        .next()
        .unwrap_or(op)
        .chars()
        .take(60)
        .collect();
    format!("{}-on-{verb}", symptom.kind).to_kebab_case()
}

/// The text as a Markdown block that nothing in it can end.
fn fenced(language: &str, text: &str) -> String {
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

/// The calls that were struck, stale or refused, those that a finding names, and the retries of struck ones.
fn relevant_calls(trial: &Trial) -> Vec<&Entry> {
    let named = |call: &Entry| {
        trial
            .findings
            .iter()
            .any(|finding| finding.calls.contains(&call.call))
    };
    let struck: Vec<_> = trial
        .calls
        .iter()
        .filter(|call| call.rule.is_some())
        .collect();
    let retries = |call: &Entry| {
        struck
            .iter()
            .any(|it| it.call <= call.call && it.fingerprint == call.fingerprint)
    };
    trial
        .calls
        .iter()
        .filter(|call| named(call) || retries(call) || call.failed())
        .collect()
}

/// The report that goes beside a scenario. `files` are the configuration's, by name.
pub(crate) fn report(
    title: &str,
    schedule: &Schedule,
    trial: &Trial,
    tools: &BTreeMap<String, String>,
    files: &[(String, String)],
) -> String {
    let mut page = format!(
        "# {title}\n\nSeen with real binaries against squall's fake cloud, not against the real service.\n"
    );
    let versions: Vec<_> = tools
        .iter()
        .map(|(tool, version)| format!("{tool} {version}"))
        .collect();
    let _ = write!(
        page,
        "\n## Versions\n\n{}\n## What the cloud does\n\n",
        fenced("text", &versions.join("\n"))
    );
    page.extend(
        schedule
            .injections
            .iter()
            .map(|injection| format!("- {}\n", injection.explain())),
    );

    let phase = schedule.phase;
    let ends = if trial.ok { "succeeds" } else { "fails" };
    let _ = writeln!(
        page,
        "\n## Expected\n\nThe {phase} succeeds, or fails so that running it again puts things right."
    );
    let _ = write!(page, "\n## Actual\n\nThe {phase} {ends}");
    page += &match trial.errors.is_empty() {
        true => ".\n".to_owned(),
        false => format!(":\n\n{}", fenced("text", &trial.errors.join("\n"))),
    };
    let findings: Vec<_> = trial
        .findings
        .iter()
        .map(|it| match it.place() {
            Some(place) => format!("{it}, of {place}: {}", it.detail),
            None => format!("{it}: {}", it.detail),
        })
        .collect();
    let _ = write!(
        page,
        "\nComparing the cloud, the state and the calls shows:\n\n{}",
        fenced("text", &findings.join("\n"))
    );

    let mut lines = describe_calls(relevant_calls(trial));
    if lines.len() > MOST_LINES {
        lines[MOST_LINES - 1] = format!("and {} more lines", lines.len() - MOST_LINES + 1);
        lines.truncate(MOST_LINES);
    }
    let _ = write!(
        page,
        "\nThe calls that bear on it:\n\n{}",
        fenced("text", &lines.join("\n"))
    );

    page += TO_REPRODUCE;
    page.extend(
        files
            .iter()
            .map(|(name, text)| format!("\n{}", fenced("hcl", &format!("# {name}\n{text}")))),
    );
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_operation_gives_a_plain_folder_name() {
        let name = |op| {
            folder_name(
                &Symptom {
                    kind: FindingKind::Orphan,
                    subject: String::new(),
                },
                op,
            )
        };
        assert_eq!(name("aws.iam.CreateRole"), "orphan-on-create-role");
        assert_eq!(
            name("aws.iam.UploadSSHPublicKey"),
            "orphan-on-upload-ssh-public-key"
        );
        assert_eq!(name("POST api.example.com/v1/a b/"), "orphan-on-com-v1-a-b");
        assert_eq!(name("GET host/../.."), "orphan-on");
    }

    #[test]
    fn an_error_cannot_end_its_block() {
        assert_eq!(
            fenced("text", "a\n```\n# b"),
            "````text\na\n```\n# b\n````\n"
        );
    }
}
