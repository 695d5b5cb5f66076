//! The causes that could give a failure, the likeliest first. They come from what the fakes publish in their catalogs.

mod sites;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use jiff::SignedDuration;
use serde::Serialize;
use squall::clouds::{Clouds, Object, Symptom, TokenKind, View};
use squall::{Action, Fault, Journal, Lag, Pattern, Per, Rule, Token};

use self::sites::Site;
pub(crate) use self::sites::object_of;
use crate::draft::Draft;
use crate::incident::Incident;
use crate::{Break, Cause, Client, Reply, Stage};

/// The name of the rule that is the guess.
pub(crate) const RULE: &str = "cause";

/// A lag outlasts a slow machine's pause between two calls, and the patience of no client that waits for it.
pub(crate) const SHORTEST_LAG: Duration = Duration::from_secs(15);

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
        f.pad(if *self == Self::Modelled { "modelled" } else { "injected" })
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
    /// A catalog lists the error as a symptom of it.
    pub listed: bool,
}

struct Guesser<'a> {
    incident: &'a Incident,
    draft: &'a Draft,
    clouds: &'a Clouds,
    /// Every site in order of first call, and those that fit the report, best first.
    all: Vec<Site>,
    ranked: Vec<Site>,
    ran: bool,
}

/// `control` is the journal of a run with no faults, if there has been one.
pub(crate) fn guesses(incident: &Incident, draft: &Draft, clouds: &Clouds, control: Option<&Journal>) -> Vec<Guess> {
    let provider = incident.subject.as_ref().map_or("azuread", |subject| subject.provider());
    let possible = || Site::possible(clouds, provider.trim_end_matches("ad"), draft.last_step());
    let mut all = control.map_or_else(possible, Site::seen);
    all.retain(|site| draft.steps.iter().any(|step| step.label() == site.step));
    let mut ranked = all.clone();
    sites::rank(&mut ranked, incident, clouds, draft.last_step());
    let guesser = Guesser { incident, draft, clouds, all, ranked, ran: control.is_some() };
    let expiries = incident.token.iter().flat_map(|token| guesser.expiries(token)).collect();
    let mut guesses = Vec::new();
    for guess in [guesser.aftermaths(), expiries, guesser.lags(), guesser.lost_replies(), guesser.faults()].concat() {
        if !guesses.iter().any(|old: &Guess| old.rule == guess.rule) {
            guesses.push(guess);
        }
    }
    guesses
}

impl Guesser<'_> {
    fn guess(&self, rule: impl Into<Rule>, step: &str, why: &'static str) -> Guess {
        let (rule, step) = (rule.into(), step.to_owned());
        Guess { rule, scene: Vec::new(), mechanism: Mechanism::Modelled, step, why, listed: false }
    }

    fn fault(&self, site: &Site, action: Action) -> Fault {
        let fault = Fault::on(site.op.as_str()).named(RULE).action(action);
        if self.draft.steps.len() > 1 { fault.step(&site.step) } else { fault }
    }

    /// A run that is cut off while it holds the lock, or half of it.
    fn aftermaths(&self) -> Vec<Guess> {
        let (why, last) = ("the lock was left by an earlier run", self.draft.last_step());
        let locking = |site: &&Site| {
            let writes = if self.ran { !site.written.is_empty() } else { re!("Lease|Metadata").is_match(&site.op) };
            self.incident.is_left_locked() && site.step != "init" && (site.step != last || !self.ran) && writes
        };
        let earlier = |site: &Site| Site { step: Draft::CUT_OFF.to_owned(), ..site.clone() };
        let mut sites: Vec<_> = self.all.iter().filter(locking).map(earlier).collect();
        // The first call takes the lease. It takes a failure of a later one to leave it held.
        sites.sort_by_key(|site| (site.op.contains("Acquire"), !site.op.contains("Metadata")));
        let dropped = sites.iter().map(|site| self.fault(site, Action::Eof));
        let killed = sites.iter().rev().map(|site| self.fault(site, Action::Kill).after_write().times(1));
        dropped.take(2).chain(killed).map(|fault| self.guess(fault, last, why)).collect()
    }

    fn expiries(&self, token: &TokenKind) -> Vec<Guess> {
        let (rule, text) = (Token::of(token.kind.as_str()).named(RULE), &self.incident.failure.text);
        let skew = SignedDuration::from_mins(if text.contains("not yet") { -20 } else { 20 });
        let rules = match token.kind.contains("signature") {
            true => vec![rule.skew(skew)],
            false => vec![rule.clone().lifetime(TOKEN_LIFE), rule.rejected_after(TOKEN_LIFE)],
        };
        // What a client signs in with is only shown again when its access token is near its end.
        let renews = token.kind.starts_with("azure.") && token.kind != "azure.access_token";
        let brief = Token::of("azure.access_token").named("renews-often").lifetime(Duration::from_secs(600));
        let refused = Token::of("ibm.access_token").named("renews-often").lifetime(TOKEN_LIFE);
        let scene = [(renews, brief), (token.kind == "ibm.refresh_token", refused)];
        let scene: Vec<Rule> = scene.into_iter().filter(|(needed, _)| *needed).map(|(_, rule)| rule.into()).collect();
        let why = "it is the error for a credential that is out of date";
        let guess =
            |rule| Guess { scene: scene.clone(), listed: true, ..self.guess(rule, self.draft.last_step(), why) };
        rules.into_iter().map(guess).collect()
    }

    /// Whether the error says that something is not there.
    fn is_absence(&self) -> bool {
        let absent = re!(
            r"(?i)not ?found|NoSuch|not exist|n't (?:exist|find)|(?:cannot|could not|unable to) (?:find|locate|be found)",
            r"|empty result|has no |no \w+ found|\b404\b|Waiting for|replicat",
        );
        let failure = &self.incident.failure;
        matches!(failure.cause, Cause::Vanished | Cause::Timeout) || absent.is_match(&failure.text)
    }

    fn lags(&self) -> Vec<Guess> {
        let (failure, config) = (&self.incident.failure, &self.draft.config);
        let own = config.subject.as_ref().and_then(|subject| object_of(self.clouds, subject));
        let needed: BTreeSet<_> = config.dependencies().iter().filter_map(|it| object_of(self.clouds, it)).collect();
        let declared: BTreeSet<_> = config.addresses().filter_map(|it| object_of(self.clouds, &it)).collect();
        // The last step in which each kind is written.
        let written: BTreeMap<_, _> =
            self.all.iter().flat_map(|site| site.written.iter().map(|kind| (kind.as_str(), &site.step))).collect();
        let exists =
            |it: &&Object| if self.ran { written.contains_key(&*it.kind) } else { declared.contains(&*it.kind) };
        let mut found = Vec::new();
        for object in self.clouds.objects().filter(exists) {
            let kind = object.kind.as_str();
            if failure.cause == Cause::Vanished && own != Some(kind) {
                continue;
            }
            let closeness = if own == Some(kind) { 3 } else { 2 * i32::from(needed.contains(kind)) };
            for site in &self.ranked {
                let symptom = object.symptoms.iter().find(|it| it.is_in(&failure.text) && sees(it, site));
                let reads = failure.cause != Cause::Vanished || site.deed() == Stage::Refresh;
                if symptom.is_none() && !(self.is_absence() && closeness > 0 && site.reads_writes && reads) {
                    continue;
                }
                let service = |name: &str| name.split('.').take(2).collect::<Vec<_>>().join(".");
                // Where one service waits on another, all of it does. With no run, the catalog knows better than a score.
                let wide =
                    symptom.filter(|it| !self.ran || service(&it.seen_by) != service(kind) && it.seen_by.contains('.'));
                let mut lag = Lag::of(kind).named(RULE).delay(self.first_delay());
                if self.ran || wide.is_some() {
                    lag = lag.seen_by(wide.map_or(site.op.as_str(), |symptom| &symptom.seen_by));
                }
                if self.draft.steps.len() > 1 && written.get(kind).is_none_or(|step| **step == site.step) {
                    lag = lag.step(&site.step);
                }
                let why = if symptom.is_some() {
                    "the fake gives that error for a stale view"
                } else {
                    "it says that something is not there"
                };
                let feels = i32::from(site.reads_writes) * 4 + i32::from(site.kinds.contains(kind)) * 2;
                let score =
                    site.score + closeness + feels + symptom.map_or(0, |it| 8 + it.seen_by.matches('.').count() as i32);
                found.push((score, Guess { listed: symptom.is_some(), ..self.guess(lag, &site.step, why) }));
                // One replica of several may be behind, so that a later read fails where the first did not.
                if site.repeats > 1 && site.reads_writes {
                    let stale = nth(self.fault(site, Action::Stale), site, site.repeats - 1).times(1);
                    found.push((score - 5, self.guess(stale, &site.step, why)));
                }
            }
        }
        found.sort_by_key(|(score, _)| -score);
        let mut seen = Vec::new();
        found.retain(|(_, guess)| !seen.contains(&guess.rule) && (seen.push(guess.rule.clone()), true).1);
        found.into_iter().map(|(_, guess)| guess).take(5).collect()
    }

    /// The report's timestamps say how long the lag had lasted when the client gave up.
    fn first_delay(&self) -> Duration {
        let gap = self.incident.failure.since_last_success.filter(|gap| gap.as_secs() < 120).unwrap_or_default();
        SHORTEST_LAG.max(Duration::from_secs((gap.as_secs() + 10).next_multiple_of(5)))
    }

    /// A create takes effect, its reply is lost, and the client's second try meets the first.
    fn lost_replies(&self) -> Vec<Guess> {
        let twice =
            re!(r"(?i)already ?exist|same name|same value|SameKeyValue|Cannot exceed quota for InstanceSessions");
        let creates = self
            .ranked
            .iter()
            .filter(|site| site.deed() == Stage::Create && twice.is_match(&self.incident.failure.text));
        let why = "a create that is sent again, after its reply was lost, gets that error";
        let lost =
            |site| [Action::Eof, Action::Error].map(|action| (site, self.fault(site, action).after_write().times(1)));
        creates.take(1).flat_map(lost).map(|(site, fault)| self.guess(fault, &site.step, why)).collect()
    }

    fn faults(&self) -> Vec<Guess> {
        let failure = &self.incident.failure;
        let last_clause =
            || Reply { message: failure.text.rsplit(": ").next().unwrap_or_default().into(), ..Reply::default() };
        let (actions, reply, why): (&[_], _, _) = match &failure.cause {
            Cause::Reply(reply) => (&[Action::Error], Some(reply.clone()), "it is the reported reply"),
            Cause::Transport(Break::Reset) => (&[Action::Reset], None, "it is Go's error for a reset connection"),
            Cause::Transport(Break::Cut) => {
                (&[Action::Truncate], None, "it is Go's error for a reply that is cut short")
            }
            Cause::Transport(Break::Closed) => (&[Action::Eof], None, "it is Go's error for a connection that closes"),
            Cause::Transport(_) | Cause::Hang => (&[Action::Stall], None, "no reply came"),
            Cause::Timeout => (&[Action::Stall, Action::Throttle], None, "the provider ran out of time"),
            Cause::Crash => (&[Action::Eof, Action::Error], None, "a provider may panic at a call that fails"),
            Cause::Vanished => {
                (&[Action::Error], Some(Reply { status: Some(404), ..Reply::default() }), "a read found nothing")
            }
            _ => (&[Action::Error], Some(last_clause()), "the error ends with these words"),
        };
        let mut found = Vec::new();
        for site in self.ranked.iter().filter(|site| failure.cause != Cause::Vanished || site.deed() == Stage::Refresh)
        {
            // A call that is made several times may be made from several places, each with its own wording.
            let polled = site.repeats > 4 && failure.elapsed.is_some_and(|elapsed| elapsed.as_secs() >= 60);
            let skips = [(if polled { site.repeats / 2 } else { 0 }, 0), (site.repeats.saturating_sub(1), 2), (1, 4)];
            for (skip, doubt) in skips.into_iter().filter(|(skip, _)| *skip < site.repeats.max(1)) {
                for action in actions {
                    let fault = nth(self.fault(site, *action), site, skip);
                    let fault = reply.as_ref().map_or(fault.clone(), |reply| answering(fault, reply, failure.client));
                    let injected = matches!(action, Action::Error | Action::Throttle);
                    let mechanism = if injected { Mechanism::Injected } else { Mechanism::Modelled };
                    found.push((site.score - doubt, Guess { mechanism, ..self.guess(fault, &site.step, why) }));
                }
            }
        }
        found.sort_by_key(|(score, _)| -score);
        found.into_iter().map(|(_, guess)| guess).collect()
    }
}

fn sees(symptom: &Symptom, site: &Site) -> bool {
    let views = Pattern::from(symptom.seen_by.as_str());
    View::ALL.iter().any(|view| views.matches(&format!("{}.{}", site.op, view.name())))
}

/// Lets so many calls about each object through first.
fn nth(fault: Fault, site: &Site, skip: u64) -> Fault {
    match (skip, site.objects) {
        (0, _) => fault,
        (_, 0 | 1) => fault.skip(skip),
        _ => fault.skip(skip).per(Per::Object),
    }
}

/// Makes a fault answer as the service did. Where the client prints no status, the message suggests one.
fn answering(mut fault: Fault, reply: &Reply, client: Option<Client>) -> Fault {
    let usual = [
        (re!(r"(?i)too many requests|rate limit|throttl|has to be retried|REQUEST_LIMIT"), 429, "TOO_MANY_REQUESTS"),
        (re!(r"(?i)timed out|deadline.exceeded|gateway time"), 504, "DEADLINE_EXCEEDED"),
        (re!(r"(?i)unavailable"), 503, "TEMPORARILY_UNAVAILABLE"),
        (re!(r"(?i)internal (?:server )?error|InternalFailure"), 500, "INTERNAL_ERROR"),
        (re!(r"(?i)unauthori[sz]ed|AADSTS"), 401, "UNAUTHENTICATED"),
        (re!(r"(?i)not authori[sz]ed|denied|forbidden|access token"), 403, "PERMISSION_DENIED"),
        (re!(r"(?i)not ?found|does(?: not|n't) exist|NoSuch"), 404, "RESOURCE_DOES_NOT_EXIST"),
    ];
    let said = format!("{} {}", reply.code.as_deref().unwrap_or_default(), reply.message);
    let (status, code) =
        usual.iter().find(|(it, ..)| it.is_match(&said)).map_or((400, "BAD_REQUEST"), |it| (it.1, it.2));
    fault.status = reply.status.or(Some(status));
    match &reply.body {
        Some(body) => fault.body = Some(body.clone()),
        None => {
            fault.code = reply.code.clone().or_else(|| (client == Some(Client::Databricks)).then(|| code.to_owned()));
            fault.message = Some(reply.message.clone());
        }
    }
    fault
}

impl fmt::Display for Guess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Rule::Lag(Lag { object, seen_by, delay, .. }) => {
                let delay = serde_json::to_value(delay).unwrap_or_default();
                let reader = seen_by.as_ref().map_or_else(|| "every reader".to_owned(), ToString::to_string);
                write!(f, "{reader} sees {object} {} late", delay.as_str().unwrap_or_default())
            }
            Rule::Token(Token { kind, lifetime: Some(life), .. }) => write!(f, "{kind} lasts {life}"),
            Rule::Token(Token { kind, rejected_after: Some(life), .. }) => write!(f, "{kind} is refused after {life}"),
            Rule::Token(Token { kind, .. }) => write!(f, "the clock that checks {kind} is off"),
            Rule::Fault(fault) => {
                let answer = [fault.status.map(|status| status.to_string()), fault.code.clone()];
                let answer: Vec<_> = answer.into_iter().flatten().collect();
                let what = if answer.is_empty() { fault.action.to_string() } else { answer.join(" ") };
                write!(f, "{what} on {}{}", fault.on, if fault.after_write { " after it takes effect" } else { "" })?;
                match fault.times {
                    Some(1) => write!(f, ", once")?,
                    Some(times) => write!(f, ", {times} times")?,
                    None => fault.until.iter().try_for_each(|until| write!(f, ", for {until}"))?,
                }
                fault.skip.iter().try_for_each(|skip| write!(f, ", from call {}", skip + 1))
            }
            other => f.write_str(other.table()),
        }
    }
}
