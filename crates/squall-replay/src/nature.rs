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

    /// The state's lock is held.
    pub(crate) fn is_held_lock(&self) -> bool {
        re!(
            r"already locked|lock info: .*terraformlockid|LeaseAlreadyPresent",
            r"|acquiring the state lock.*(?:ConditionalCheckFailed|PreconditionFailed)",
        )
        .is_match(&self.text)
    }

    /// The service asked the client to slow down.
    fn is_throttled(&self) -> bool {
        let words = re!(
            r"(?i)throttl(?:ing|ed)(?:\b|E)|too ?many ?requests|rate (?:limit|exceeded)|RequestLimitExceeded|REQUEST_LIMIT|SlowDown"
        );
        self.reply().is_some_and(|it| it.status == Some(429)) || words.is_match(&self.text)
    }

    /// The service was overloaded or broken, so no view of it was behind.
    pub(crate) fn is_outage(&self) -> bool {
        let words = re!(
            r"(?i)internal.?(?:server.?)?(?:error|failure)|ServiceFailure|bad gateway|gateway time",
            r"|(?:service|server|temporarily)(?: is)?.?unavailable",
        );
        let is_servers = self.reply().is_some_and(|it| it.status >= Some(500));
        is_servers || self.is_throttled() || words.is_match(&self.text)
    }

    /// Another write was in the way.
    pub(crate) fn is_collision(&self) -> bool {
        re!(
            r"(?i)Concurren(?:t|cy) ?(?:Modif|Violation|Update|request|operation|change|access)|concurrently",
            r"|(?:operation|update|request|is|already) ?in ?progress|conflicting (?:\w+ )?operation|OperationAborted|RetryableError",
        )
        .is_match(&self.text)
    }

    /// It comes of calls that are too many or too close, as they may be in every run.
    pub(crate) fn is_contention(&self) -> bool {
        self.is_throttled() || self.is_collision()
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
            r"(?i)(?:try (?:\w+ ){0,2}again|retry(?: \w+){0,2}) (?:later|shortly|after|in a)|be retried|temporar(?:ily|y (?:err|fail))",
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
        r"|empty (?:result|output|response)|has no |no (?:matching )?(?:\w+ ){1,3}found|no results|\b404\b|Waiting for|replicat",
    )
    .is_match(text)
}
