//! The causes that could give a failure, the likeliest first. They come from the control's journal and the catalogs.

mod faults;
mod lags;
mod shown;
mod sites;
mod slow;

use std::fmt;
use std::time::Duration;

use jiff::SignedDuration;
use serde::Serialize;
use squall::clouds::{Clouds, Provider, TokenKind};
use squall::{Action, Fault, Journal, Per, Rule, Token};

pub(crate) use self::sites::object_of;
use self::sites::{CallSite, Written};
use crate::draft::Draft;
use crate::incident::Incident;

/// The name of the rule that is the guess.
pub(crate) const RULE: &str = "cause";

/// A lag outlasts a slow machine's pause between two calls, and the patience of no client that waits for it.
pub(crate) const SHORTEST_LAG: Duration = Duration::from_secs(15);

/// Longer than any provider waits for a write to show. A lag is tried at this length, and then shortened.
pub(crate) const LONGEST_LAG: Duration = Duration::from_secs(2 * 3600);

/// How long a credential lasts. The steps take longer.
const TOKEN_LIFE: Duration = Duration::from_secs(120);

/// How the reported error is brought about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mechanism {
    /// By a lag, an expiry or a broken connection. The fake or the client arrives at the error by itself.
    Modelled,
    /// By answering a call with the reported error.
    Injected,
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Modelled {
            "modelled"
        } else {
            "injected"
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Guess {
    pub rule: Rule,
    /// Rules that only set the scene.
    pub scene: Vec<Rule>,
    pub mechanism: Mechanism,
    /// The step that fails.
    pub step: String,
    /// What in the report speaks for it.
    pub why: &'static str,
}

struct Guesser<'a> {
    incident: &'a Incident,
    draft: &'a Draft,
    clouds: &'a Clouds,
    /// Every site in order of first call, and those that fit the report, best first.
    all: Vec<CallSite>,
    ranked: Vec<CallSite>,
    /// What the control wrote, in order.
    written: Vec<Written>,
    ran: bool,
}

/// `control` is the journal of a run with no faults, if there has been one.
pub(crate) fn guesses(
    incident: &Incident,
    draft: &Draft,
    clouds: &Clouds,
    control: Option<&Journal>,
) -> Vec<Guess> {
    let subject = draft.config.subject.as_ref();
    let possible = || CallSite::possible(clouds, incident, draft.last_step());
    let mut all = control.map_or_else(possible, |journal| CallSite::seen(journal, subject));
    all.retain(|site| draft.steps.iter().any(|step| step.label() == site.step));
    let mut ranked = all.clone();
    sites::rank(
        &mut ranked,
        incident,
        clouds,
        draft.last_step(),
        control.is_some(),
    );
    let guesser = Guesser {
        incident,
        draft,
        clouds,
        all,
        ranked,
        written: control
            .map(|it| Written::seen(it, subject))
            .unwrap_or_default(),
        ran: control.is_some(),
    };
    let expiries = incident
        .token
        .iter()
        .flat_map(|token| guesser.expiries(token))
        .collect();
    let mut guesses = distinct(
        [
            guesser.interrupted_runs(),
            expiries,
            guesser.slow_services(),
            guesser.lags(),
            guesser.lost_replies(),
            guesser.faults(),
        ]
        .concat(),
    );
    guesses.sort_by_key(|guess| guess.mechanism == Mechanism::Injected);
    guesses
}

/// The first guess with each rule.
fn distinct(all: impl IntoIterator<Item = Guess>) -> Vec<Guess> {
    let mut guesses = Vec::new();
    for guess in all {
        if !guesses.iter().any(|old: &Guess| old.rule == guess.rule) {
            guesses.push(guess);
        }
    }
    guesses
}

impl Guesser<'_> {
    fn guess(&self, rule: impl Into<Rule>, step: &str, why: &'static str) -> Guess {
        let rule = rule.into();
        let step = step.to_owned();
        Guess {
            rule,
            scene: Vec::new(),
            mechanism: Mechanism::Modelled,
            step,
            why,
        }
    }

    fn fault(&self, site: &CallSite, action: Action) -> Fault {
        let fault = Fault::on(site.op.as_str()).named(RULE).action(action);
        if self.draft.steps.len() > 1 {
            fault.step(&site.step)
        } else {
            fault
        }
    }

    /// A run that is cut off while it holds the lock, or half of it.
    fn interrupted_runs(&self) -> Vec<Guess> {
        let why = "the lock was left by an earlier run";
        let last = self.draft.last_step();
        let locking = |site: &&CallSite| {
            let writes = if self.ran {
                !site.written.is_empty()
            } else {
                re!("Lease|SetBlobMetadata|DeleteItem").is_match(&site.op)
            };
            self.incident.is_left_locked()
                && site.step != "init"
                && (site.step != last || !self.ran)
                && writes
        };
        let earlier = |site: &CallSite| CallSite {
            step: Draft::CUT_OFF.to_owned(),
            ..site.clone()
        };
        let mut sites: Vec<_> = self.all.iter().filter(locking).map(earlier).collect();
        // The first call takes the lease. It takes a failure of a later one to leave it held.
        sites.sort_by_key(|site| {
            (
                re!("Acquire|aws.*Put").is_match(&site.op),
                !site.op.contains("Metadata"),
            )
        });
        let dropped = sites.iter().map(|site| self.fault(site, Action::Eof));
        let killed = sites
            .iter()
            .rev()
            .map(|site| self.fault(site, Action::Kill).after_write().times(1));
        dropped
            .take(2)
            .chain(killed)
            .map(|fault| self.guess(fault, last, why))
            .collect()
    }

    fn expiries(&self, token: &TokenKind) -> Vec<Guess> {
        let rule = Token::of(token.kind.as_str()).named(RULE);
        let text = &self.incident.failure.text;
        let skew = SignedDuration::from_mins(if text.contains("not yet") { -20 } else { 20 });
        let rules = match token.kind.contains("signature") {
            true => vec![rule.skew(skew)],
            false => vec![
                rule.clone().lifetime(TOKEN_LIFE),
                rule.rejected_after(TOKEN_LIFE),
            ],
        };
        // What a client signs in with is only shown again when its access token is near its end.
        let cloud = token.kind.split('.').next();
        let scene: Vec<Rule> = Provider::builtin()
            .filter(|provider| Some(provider.cloud) == cloud)
            .find_map(|provider| provider.renewal)
            .filter(|renewal| renewal.access_token != token.kind)
            .map(|renewal| {
                let lifetime = Duration::from_secs(renewal.brief_lifetime_s);
                Token::of(renewal.access_token)
                    .named("renews-often")
                    .lifetime(lifetime)
                    .into()
            })
            .into_iter()
            .collect();
        let why = "it is the error for a credential that is out of date";
        let guess = |rule| Guess {
            scene: scene.clone(),
            ..self.guess(rule, self.draft.last_step(), why)
        };
        let slow = self.own_operation(slow::OUTLASTS_TOKEN);
        let slow = slow.filter(|_| self.incident.outlasts_token());
        let during = slow.into_iter().flat_map(|slow| {
            let life = slow::OUTLASTS_TOKEN * 3 / 4;
            let rule = Token::of(token.kind.as_str()).named(RULE);
            [rule.clone().lifetime(life), rule.rejected_after(life)].map(|rule| Guess {
                scene: vec![slow.clone().into()],
                ..guess(rule)
            })
        });
        let during: Vec<_> = during.collect();
        match during.is_empty() {
            true => rules.into_iter().map(guess).collect(),
            false => during,
        }
    }
}

/// Lets so many calls about each object through first.
fn nth(fault: Fault, site: &CallSite, skip: u64) -> Fault {
    match (skip, site.objects) {
        (0, _) => fault,
        (_, 0 | 1) => fault.skip(skip),
        _ => fault.skip(skip).per(Per::Object),
    }
}
