//! What an error's own words say of its cause.

use crate::{Cause, Failure};

impl Failure {
    /// It says that something is not there.
    pub(crate) fn is_absence(&self) -> bool {
        matches!(self.cause, Cause::Vanished | Cause::Timeout) || says_absent(&self.text)
    }

    /// It says that the caller may not, as a service does until it sees a new policy.
    pub(crate) fn is_denial(&self) -> bool {
        re!(r"(?i)\b40[13]\b|denied|forbidden|authori[sz]ed|permission|assume").is_match(&self.text)
    }

    /// It says that the name is taken, or that the object is there already.
    pub(crate) fn is_taken(&self) -> bool {
        re!(r"(?i)already ?exist|same name|same value|SameKeyValue|Cannot exceed quota for InstanceSessions")
            .is_match(&self.text)
    }

    /// What follows the provider's own words, if nothing else tells where the service's begin.
    pub(crate) fn last_clause(&self) -> &str {
        match self.is_outage() {
            true => self.text.rsplit(": ").next().unwrap_or_default(),
            false => after_lead(&self.text),
        }
    }

    /// What a service says that it would not do, as in "Cannot delete the subnet". It may be empty.
    pub(crate) fn refused_action(&self) -> &str {
        let refused = re!(r"(?i)\bcannot (?:create|update|delete) (?:the )?\w+").find(&self.text);
        refused.map_or("", |it| it.as_str())
    }

    /// The provider's and the client's words, up to the service's message.
    pub(crate) fn own_words(&self) -> &str {
        let message = self.reply().map(|it| it.message.as_str());
        let before = message
            .filter(|it| !it.is_empty())
            .and_then(|it| self.text.split(it).next());
        before.unwrap_or(&self.text)
    }

    /// The state's lock is held.
    pub(crate) fn is_held_lock(&self) -> bool {
        re!(
            r"already locked|lock info: .*terraformlockid|LeaseAlreadyPresent",
            r"|acquiring the state lock.*(?:ConditionalCheckFailed|PreconditionFailed)",
        )
        .is_match(&self.text)
    }

    /// The service asked the client to slow down.
    pub(crate) fn is_throttled(&self) -> bool {
        let words = re!(
            r"(?i)throttl(?:ing|ed)(?:\b|E)|too ?many ?requests|rate (?:limit|exceeded)|RequestLimitExceeded|REQUEST_LIMIT|SlowDown"
        );
        self.reply().is_some_and(|it| it.status == Some(429)) || words.is_match(&self.text)
    }

    /// The service was overloaded or broken, so no view of it was behind.
    pub(crate) fn is_outage(&self) -> bool {
        let words = re!(
            r"(?i)internal.?(?:(?:server|execution|operation).?)?(?:error|failure)|ServiceFailure|bad gateway|gateway time|<html",
            r"|(?:service|server|temporarily)(?: is)?.?unavailable",
        );
        let is_servers = self.reply().is_some_and(|it| it.status >= Some(500));
        is_servers || self.is_throttled() || words.is_match(&self.text)
    }

    /// Another write was in the way.
    pub(crate) fn is_collision(&self) -> bool {
        re!(
            r"(?i)Concurren(?:t|cy) ?(?:Modif|Violation|Update|request|operation|change|access)|concurrently",
            r"|(?:operation|update|request|is|already|an) ?in.?progress|conflicting (?:\w+ )?operation|OperationAborted|RetryableError",
            r"|PriorRequestNotComplete|processing a prior request|UPDATE_PENDING|is being (?:updated|modified)",
        )
        .is_match(&self.text)
    }

    /// Another request was under way at the same moment.
    pub(crate) fn is_overlap(&self) -> bool {
        let words = re!(r"(?i)concurren|OperationAborted|PriorRequestNotComplete");
        self.is_collision() && words.is_match(&self.text)
    }

    /// It came while the client waited for a long-running operation of Resource Manager.
    pub(crate) fn is_of_operation(&self) -> bool {
        re!(r"(?i)waiting for|polling|WaitForCompletion|long.running operation|^Code=")
            .is_match(&self.text)
    }

    /// The states that a wait was for, and the one that it saw last, as far as the error has them.
    pub(crate) fn awaited_states(&self) -> Option<(Vec<&str>, Option<&str>)> {
        let waited = re!(
            r"waiting for (?:state to become '(?<wanted>[^']*)'|resource to be gone)(?: \(last state: '(?<last>[^']+)')?"
        );
        let strayed = re!(r"unexpected state '(?<last>[^']+)', wanted target '(?<wanted>[^']*)'");
        let found = [waited, strayed]
            .iter()
            .find_map(|it| it.captures(&self.text))?;
        let part = |name: &str| found.name(name).map(|it| it.as_str());
        let wanted = part("wanted").unwrap_or_default().split(", ");
        Some((wanted.filter(|it| !it.is_empty()).collect(), part("last")))
    }

    /// The AWS provider could not assume the role in its `assume_role` block.
    pub(crate) fn is_of_assuming_role(&self) -> bool {
        re!(r"(?i)(?:IAM Role \([^()]*\)|The role \S+) cannot be assumed\.").is_match(&self.text)
            && self.address.is_none()
    }

    /// It came while the provider signed in or set itself up, and so is about no resource.
    pub(crate) fn is_of_signing_in(&self) -> bool {
        re!(
            r"AADSTS|GetCallerIdentity|AssumeRole|(?i)\btoken\b|configuring Terraform \w+ Provider|building (?:account|client)"
        )
        .is_match(&self.text) || self.is_of_assuming_role()
    }

    /// It comes of calls that are too many or too close, as they may be in every run.
    pub(crate) fn is_contention(&self) -> bool {
        self.is_throttled() || self.is_collision()
    }

    /// The paste ends in the middle of autorest's account of the reply.
    pub(crate) fn is_cut_short(&self) -> bool {
        re!(r"Original Error: autorest/azure(?:: Service \w*(?: an error\.)?.{0,20})?$")
            .is_match(&self.text)
    }

    /// The client got no answer, or not the one that it waited for.
    pub(crate) fn is_unanswered(&self) -> bool {
        matches!(
            self.cause,
            Cause::Transport(_) | Cause::Timeout | Cause::Hang
        )
    }

    /// By its own words it may pass.
    pub(crate) fn is_timing_by_nature(&self) -> bool {
        let passing = re!(
            r"(?i)(?:try (?:\w+ ){0,2}again|retry(?: \w+){0,2}) (?:later|shortly|after|in a)|must wait \d|in a few (?:sec|min)|be retried|temporar(?:ily|y (?:err|fail))",
            r"|timed out|deadline.exceeded",
        );
        self.is_unanswered()
            || self.is_outage()
            || self.is_collision()
            || passing.is_match(&self.text)
    }
}

pub(crate) fn says_absent(text: &str) -> bool {
    re!(
        r"(?i)not ?(?:be )?found|NoSuch|not exist|n't (?:exist|find)|(?:cannot|could not|unable to) (?:find|locate)",
        r"|not recogni[sz]ed|NotRecognized|empty (?:result|output|response)|has no |no (?:matching )?(?:\w+ ){1,3}found|no results|\b404\b|Waiting for|replicat",
    )
    .is_match(text)
}

/// What follows "Error deleting the subnet: ", or else the last colon.
pub(crate) fn after_lead(text: &str) -> &str {
    let lead = re!(r"^(?:\[ERROR\] )?(?i:error|failed)\b.*?(?: ?: | err )").find(text);
    lead.map_or_else(
        || text.rsplit(": ").next().unwrap_or_default(),
        |it| &text[it.end()..],
    )
}
