//! Guesses at which call is struck, and with what.

use std::sync::LazyLock;

use regex::Regex;
use squall::{Action, Fault, Pattern};

use super::{CallSite, Guess, Guesser, Mechanism, nth};
use crate::nature::says_absent;
use crate::stage::stated_stage;
use crate::subject::Certainty;
use crate::text::{compile, words};
use crate::{Break, Cause, Client, Reply, Stage};

/// The start of each service's operations, the codes that only it sends, and its code for a missing object.
const OWN_CODES: [(&str, &str, &str); 7] = [
    (
        "aws.ec2",
        r"^Invalid\w+\.\w+$|^RequestLimitExceeded$|^DependencyViolation$",
        "",
    ),
    (
        "aws.iam",
        "^(?:NoSuchEntity|EntityAlreadyExists|DeleteConflict)$",
        "NoSuchEntity",
    ),
    (
        "aws.s3",
        "^(?:NoSuchBucket|NoSuchKey|SlowDown|OperationAborted|BucketAlready)",
        "",
    ),
    (
        "azure.arm",
        "^(?:PrincipalNotFound|ResourceGroupNotFound|ParentResourceNotFound|AnotherOperationInProgress)$",
        "ResourceNotFound",
    ),
    (
        "azure.graph",
        "^(?:Request|Directory|Authorization)_",
        "Request_ResourceNotFound",
    ),
    (
        "databricks",
        "^RESOURCE_DOES_NOT_EXIST$",
        "RESOURCE_DOES_NOT_EXIST",
    ),
    ("ibm", "^BX[A-Z]{3}\\d", "not_found"),
];

/// The reply that a call's own service would send in place of this one, unless it never would.
pub(super) fn own_reply(site: &CallSite, reply: &Reply, cause: &Cause) -> Option<Reply> {
    let is_served_by = |start: &str| Pattern::from(start).matches(&site.op);
    if *cause == Cause::Vanished {
        let (.., code) = OWN_CODES
            .iter()
            .find(|(start, _, code)| is_served_by(start) && !code.is_empty())?;
        return Some(Reply {
            status: Some(404),
            code: Some((*code).to_owned()),
            message: "The resource cannot be found.".to_owned(),
            body: None,
        });
    }
    static CODES: LazyLock<Vec<Regex>> =
        LazyLock::new(|| OWN_CODES.iter().map(|it| compile(it.1)).collect());
    let code = reply.code.as_deref().unwrap_or_default();
    // No call misses the very thing that it makes.
    let said = format!("{code} {}", reply.message);
    let is_spoken_of = |kind: &String| {
        let said = words(&said);
        words(kind.rsplit('.').next().unwrap_or_default())
            .iter()
            .all(|it| said.contains(it))
    };
    if says_absent(&said) && site.created.iter().any(is_spoken_of) {
        return None;
    }
    let owner = CODES.iter().position(|codes| codes.is_match(code));
    owner
        .is_none_or(|index| is_served_by(OWN_CODES[index].0))
        .then(|| reply.clone())
}

impl Guesser<'_> {
    /// A create takes effect, its reply is lost, and the client's second try meets the first.
    pub(super) fn lost_replies(&self) -> Vec<Guess> {
        // Far more often the object did exist, so a run needs the reporter's word that the error comes and goes.
        let is_likely =
            (self.incident.comes_and_goes || !self.ran) && self.incident.failure.is_taken();
        let creates = self
            .ranked
            .iter()
            .filter(|site| is_likely && site.stage() == Stage::Create);
        let why = "a create that is sent again, after its reply was lost, gets that error";
        let lost = |site| {
            [Action::Eof, Action::Error]
                .map(|action| (site, self.fault(site, action).after_write().times(1)))
        };
        creates
            .take(1)
            .flat_map(lost)
            .map(|(site, fault)| self.guess(fault, &site.step, why))
            .collect()
    }

    /// Resource Manager accepts a write, and its operation then fails. Such an error has no status.
    fn failed_operation(&self) -> Option<(i32, Guess)> {
        let failure = &self.incident.failure;
        let reply = failure.reply().filter(|it| it.status.is_none())?;
        let mut polls = self.ranked.iter().filter(|it| it.op.ends_with(".Poll"));
        let site = polls
            .find(|it| it.is_own)
            .filter(|_| failure.is_of_operation())?;
        let fault = self
            .fault(site, Action::Rewrite)
            .rewrite("status", "Failed")
            .rewrite("error.code", reply.code.clone()?)
            .rewrite("error.message", &*reply.message);
        let guess = Guess {
            mechanism: Mechanism::Injected,
            ..self.guess(fault, &site.step, "it is the reported end of the operation")
        };
        Some((i32::MAX, guess))
    }

    /// Whether the reported reply could have been the answer to these calls. Any call gives it if it is played back.
    fn could_answer(&self, site: &CallSite) -> bool {
        let (incident, failure) = (self.incident, &self.incident.failure);
        if incident.operation.is_some() {
            return true;
        }
        let is_sign_in = site.op.ends_with("Token") && !site.is_own;
        let strikes_reads = failure.is_absence()
            || failure.is_denial()
            || failure.is_outage() && !failure.is_collision();
        let is_said_to_read =
            stated_stage(failure) == Some(Stage::Refresh) || failure.is_of_operation();
        let is_of_later_step =
            matches!(incident.stage, Stage::Update | Stage::Replace) && !failure.is_absence();
        let is_lookup = incident.subject.as_ref().is_none_or(|it| it.data);
        let doubts = [
            incident.certainty == Certainty::Likeliest
                && !failure.is_timing_by_nature()
                && !is_sign_in,
            is_sign_in && !failure.is_of_signing_in(),
            is_of_later_step && site.step != self.draft.last_step(),
            // A service refuses a write for what it would do, and a read does nothing.
            site.stage() == Stage::Refresh
                && !strikes_reads
                && !is_said_to_read
                && incident.stage != Stage::Refresh
                && !is_lookup,
            // A change of tags is often only squall's guess at what the update was.
            re!(r"\.\w*(?:Tag|Untag)\w*$").is_match(&site.op)
                && !re!("(?i)tag").is_match(&failure.text),
            // With no word of the client's on what it called, the catalog knows best.
            incident.certainty != Certainty::Named && self.is_listed_for_others(site),
        ];
        !doubts.contains(&true)
    }

    pub(super) fn faults(&self) -> Vec<Guess> {
        let failure = &self.incident.failure;
        let last_clause = || Reply {
            message: failure.last_clause().into(),
            ..Reply::default()
        };
        let (actions, reply, why): (&[_], _, _) = match &failure.cause {
            Cause::Reply(reply) => (
                &[Action::Error],
                Some(reply.clone()),
                "it is the reported reply",
            ),
            Cause::Transport(Break::Reset) => (
                &[Action::Reset],
                None,
                "it is Go's error for a reset connection",
            ),
            Cause::Transport(Break::Cut) => (
                &[Action::Truncate],
                None,
                "it is Go's error for a reply that is cut short",
            ),
            Cause::Transport(Break::Closed) => (
                &[Action::Eof],
                None,
                "it is Go's error for a connection that closes",
            ),
            Cause::Transport(_) | Cause::Hang => (&[Action::Stall], None, "no reply came"),
            // The client that saw a state did get its replies.
            Cause::Timeout if failure.awaited_states().is_some_and(|it| it.1.is_some()) => {
                return Vec::new();
            }
            Cause::Timeout => (
                &[Action::Stall, Action::Throttle],
                None,
                "the provider ran out of time",
            ),
            Cause::Crash => (
                &[Action::Eof, Action::Error],
                None,
                "a provider may panic at a call that fails",
            ),
            Cause::Vanished => (
                &[Action::Error],
                Some(Reply::default()),
                "a read found nothing",
            ),
            // The words may be the provider's own, which no service would send.
            _ if self.ran && !failure.is_outage() && !self.incident.prints_only_message() => {
                return Vec::new();
            }
            _ => (
                &[Action::Error],
                Some(last_clause()),
                "the error ends with these words",
            ),
        };
        let mut found = Vec::from_iter(self.failed_operation());
        for site in self
            .ranked
            .iter()
            .filter(|site| failure.cause != Cause::Vanished || site.stage() == Stage::Refresh)
        {
            let own = reply.as_ref().map(|it| own_reply(site, it, &failure.cause));
            let is_too_early =
                self.incident.stage == Stage::Destroy && site.step != self.draft.last_step();
            let is_ruled_out = own.is_some() && self.ran && !self.could_answer(site);
            if is_too_early || is_ruled_out || own == Some(None) {
                continue;
            }
            let reply = own.flatten();
            // A call that is made several times may be made from several places, each with its own wording.
            let polled = site.repeats > 4
                && failure
                    .elapsed
                    .is_some_and(|elapsed| elapsed.as_secs() >= 60);
            let skips = [
                (
                    if polled {
                        site.repeats / 2
                    } else {
                        site.before_own
                    },
                    0,
                ),
                (site.repeats.saturating_sub(1), 2),
                (
                    site.turns.first().copied().unwrap_or(1),
                    if site.is_shared { 0 } else { 3 },
                ),
                (1, 4),
            ];
            for (skip, doubt) in skips
                .into_iter()
                .filter(|(skip, _)| *skip < site.repeats.max(1))
            {
                for action in actions {
                    let fault = nth(self.fault(site, *action), site, skip);
                    let fault = reply.as_ref().map_or(fault.clone(), |reply| {
                        answering(fault, reply, failure.client)
                    });
                    let injected = matches!(action, Action::Error | Action::Throttle);
                    let mechanism = if injected {
                        Mechanism::Injected
                    } else {
                        Mechanism::Modelled
                    };
                    // What a client says next may depend on whether the lost call took effect.
                    if matches!(action, Action::Eof | Action::Reset) && !site.written.is_empty() {
                        found.push((
                            site.score - doubt - 3,
                            self.guess(fault.clone().after_write(), &site.step, why),
                        ));
                    }
                    found.push((
                        site.score - doubt,
                        Guess {
                            mechanism,
                            ..self.guess(fault, &site.step, why)
                        },
                    ));
                }
            }
        }
        found.sort_by_key(|(score, _)| -score);
        found.into_iter().map(|(_, guess)| guess).collect()
    }
}

/// Makes a fault answer as the service did. Where the client prints no status, the message suggests one.
pub(super) fn answering(mut fault: Fault, reply: &Reply, client: Option<Client>) -> Fault {
    let usual = [
        (
            re!(r"(?i)too many requests|rate limit|throttl|has to be retried|REQUEST_LIMIT"),
            429,
            "TOO_MANY_REQUESTS",
        ),
        (
            re!(r"(?i)timed out|deadline.exceeded|gateway time"),
            504,
            "DEADLINE_EXCEEDED",
        ),
        (re!(r"(?i)bad gateway|<html"), 502, "BAD_GATEWAY"),
        (re!(r"(?i)unavailable"), 503, "TEMPORARILY_UNAVAILABLE"),
        (
            re!(r"(?i)internal ?(?:server ?)?error|InternalFailure"),
            500,
            "INTERNAL_ERROR",
        ),
        (re!(r"(?i)unauthori[sz]ed|AADSTS"), 401, "UNAUTHENTICATED"),
        (
            re!(r"(?i)not authori[sz]ed|denied|forbidden|access token"),
            403,
            "PERMISSION_DENIED",
        ),
        (
            re!(r"^(?:Validation|Invalid|Malformed)"),
            400,
            "BAD_REQUEST",
        ),
        (
            re!(r"(?i)conflict|concurren|in ?progress|in.use|already ?exist"),
            409,
            "RESOURCE_CONFLICT",
        ),
        (
            re!(r"(?i)not ?found|does(?: not|n't) exist|NoSuch"),
            404,
            "RESOURCE_DOES_NOT_EXIST",
        ),
    ];
    let said = format!(
        "{} {}",
        reply.code.as_deref().unwrap_or_default(),
        reply.message
    );
    let (status, code) = usual
        .iter()
        .find(|(it, ..)| it.is_match(&said))
        .map_or((400, "BAD_REQUEST"), |it| (it.1, it.2));
    fault.status = reply.status.or(Some(status));
    match &reply.body {
        Some(body) => fault.body = Some(body.clone()),
        None => {
            fault.code = reply
                .code
                .clone()
                .or_else(|| (client == Some(Client::Databricks)).then(|| code.to_owned()));
            fault.message = Some(reply.message.clone());
        }
    }
    fault
}
