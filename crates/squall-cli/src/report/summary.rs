//! What `exec` and `serve` say at the end about what the fakes saw.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use squall::{Fakes, Problem, ProblemKind, Session};

use crate::report::output::eprint_line;
use crate::report::style::{DIM, ERROR, WARNING};
use crate::report::terminal::time;
use crate::report::text::count;

/// What one set of fakes saw, or several together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    calls: u64,
    simulated: Duration,
    /// How often each rule fired.
    fired: BTreeMap<String, u64>,
    /// The rules that matched in some fakes, and a sentence for each that did not in others.
    matched: BTreeSet<String>,
    unmatched: BTreeMap<String, String>,
    /// The same for the rules that a client added, whose names mean nothing in other fakes.
    added_unmatched: Vec<String>,
    /// A sentence for each operation that nothing served, and their names.
    pub unserved: Vec<String>,
    pub unserved_operations: Vec<String>,
    pub findings: Vec<String>,
    /// What `--strict` does not fail on.
    pub warnings: Vec<String>,
    notices: BTreeSet<String>,
    pub tests: TestCounts,
    /// The tests that `--skip-unserved` skipped, each with what it needs.
    pub skipped_unserved: BTreeSet<String>,
}

/// How the Go tests ended. A test that has subtests counts as those.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    /// How many were skipped for each reason.
    pub skipped: BTreeMap<String, usize>,
}

impl Summary {
    pub fn of_fakes(fakes: &Fakes) -> Self {
        let problems = fakes.problems();
        let world = fakes.world();
        let mut summary = Self {
            calls: world.journal().last_call(),
            simulated: world.clock().now(),
            ..Self::default()
        };
        // After a reset the rules have counted nothing, which is no news.
        let was_reset = summary.calls > 0 && world.journal().iter().next().is_none();
        let sentence = |it: &Problem| format!("expected {}, but {}", it.expected, it.actual);
        let of_kind = |kind| problems.iter().filter(move |problem| problem.kind == kind);
        summary.unserved = of_kind(ProblemKind::Unserved).map(sentence).collect();
        let operations = world
            .journal()
            .unserved_since(0)
            .map(|call| call.op.clone());
        summary.unserved_operations = Vec::from_iter(BTreeSet::from_iter(operations));
        for (rule, tally) in world.schedule().rules() {
            let name = tally.name.clone();
            let steps = rule.steps();
            let applies = steps.is_empty() || steps.iter().any(|step| step == world.step());
            let is_about_it = |it: &&Problem| it.expected.contains(&format!("`{name}`"));
            match of_kind(ProblemKind::UnmatchedRule).find(is_about_it) {
                Some(_) if was_reset || !applies => {}
                Some(problem) => _ = summary.unmatched.insert(name, sentence(problem)),
                None => {
                    summary.fired.insert(name.clone(), tally.fired);
                    summary.matched.insert(name);
                }
            }
        }
        let is_told = |limit: &&str| summary.unserved.iter().any(|it| it.contains(limit));
        let limits = world.limits_reached().filter(|limit| !is_told(limit));
        summary.warnings = limits.map(str::to_owned).collect();
        summary
    }

    pub fn of_session(session: &Session) -> Self {
        let mut summary = Self::of_fakes(session.fakes());
        let outcome = session.outcome();
        for finding in &outcome.findings {
            let sentence = format!("{finding}: {}", finding.detail);
            match finding.kind.is_advisory() {
                true => summary.warnings.push(sentence),
                false => summary.findings.push(sentence),
            }
        }
        summary.notices.extend(outcome.notices);
        summary
    }

    /// Sets apart the rules that are not among those that the fakes started with.
    pub fn set_added_rules_apart(&mut self, at_start: &BTreeSet<String>) {
        self.matched.retain(|rule| at_start.contains(rule));
        let added = self
            .unmatched
            .extract_if(.., |rule, _| !at_start.contains(rule));
        self.added_unmatched = added.map(|(_, sentence)| sentence).collect();
    }

    /// What `--strict` fails one test on.
    pub fn faults(&self) -> Vec<String> {
        [&self.findings[..], &self.unserved, &self.added_unmatched].concat()
    }

    /// Forgets the faults of a test that has met a gap in the fakes, since they say nothing about the provider.
    pub fn excuse(&mut self) {
        self.findings.clear();
        self.unserved.clear();
        self.added_unmatched.clear();
    }

    /// Puts the name of a test or a package before each sentence.
    pub fn label(&mut self, name: &str) {
        for sentences in [
            &mut self.unserved,
            &mut self.findings,
            &mut self.added_unmatched,
            &mut self.warnings,
        ] {
            for sentence in sentences {
                *sentence = format!("{name}: {sentence}");
            }
        }
    }

    pub fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.simulated += other.simulated;
        for (rule, times) in other.fired {
            *self.fired.entry(rule).or_default() += times;
        }
        self.matched.extend(other.matched);
        self.unmatched.extend(other.unmatched);
        self.added_unmatched.extend(other.added_unmatched);
        self.unserved.extend(other.unserved);
        self.findings.extend(other.findings);
        self.warnings.extend(other.warnings);
        self.notices.extend(other.notices);
        self.tests.passed += other.tests.passed;
        self.tests.failed += other.tests.failed;
        for (reason, tests) in other.tests.skipped {
            *self.tests.skipped.entry(reason).or_default() += tests;
        }
        self.skipped_unserved.extend(other.skipped_unserved);
    }

    /// Prints it on stderr, and returns whether it has anything that `--strict` fails on.
    pub fn print(&self, strict: bool) -> bool {
        if self.calls > 0 {
            eprint_line(&format!("squall: {}", self.activity()));
        }
        let skipped: usize = self.tests.skipped.values().sum();
        let TestCounts { passed, failed, .. } = self.tests;
        if skipped > 0 && passed + failed > 0 {
            let passed = count(passed, "test");
            eprint_line(&format!(
                "squall: {passed} passed, {failed} failed, {skipped} skipped"
            ));
        }
        for test in &self.skipped_unserved {
            eprint_line(&format!("skipped: {test}"));
        }

        let mut faults = self.faults();
        // That no rule matched is no news of a command that was no client.
        if strict || self.calls > 0 {
            let never = self
                .unmatched
                .iter()
                .filter(|(rule, _)| !self.matched.contains(*rule));
            faults.extend(never.map(|(_, sentence)| sentence.clone()));
        }
        faults.extend(self.all_skipped(skipped));
        for fault in &faults {
            match strict {
                true => eprint_line(&format!("{ERROR}error:{ERROR:#} {fault}")),
                false => warn(fault),
            }
        }
        self.warnings.iter().for_each(|warning| warn(warning));
        for notice in &self.notices {
            eprint_line(&format!("{DIM}note: {notice}{DIM:#}"));
        }
        !faults.is_empty()
    }

    fn activity(&self) -> String {
        let calls = count(self.calls as usize, "call");
        let mut line = format!("{calls} in {} simulated", time(self.simulated));
        for (rule, times) in self.fired.iter().filter(|(_, times)| **times > 0) {
            line += &format!("; {rule} fired {}", count(*times as usize, "time"));
        }
        line
    }

    fn all_skipped(&self, skipped: usize) -> Option<String> {
        let (reason, tests) = self.tests.skipped.iter().max_by_key(|(_, tests)| **tests)?;
        let sentence = format!(
            "every test was skipped, so nothing was tested; {tests} of {skipped} said: {reason}"
        );
        (self.tests.passed + self.tests.failed == 0).then_some(sentence)
    }
}

/// Prints a warning on stderr.
pub fn warn(warning: &str) {
    eprint_line(&format!("{WARNING}warning:{WARNING:#} {warning}"));
}
