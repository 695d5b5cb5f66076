//! A cluster's state machine. A call starts a transition, and the clock ends it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum State {
    Pending,
    Running,
    Resizing,
    Restarting,
    Terminating,
    Terminated,
}

/// A state of a cluster, and when it began. The one that is stored is the one that the last call began.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Phase {
    pub state: State,
    pub since_ms: i64,
}

impl Phase {
    pub fn begin(state: State, now: Timestamp) -> Self {
        Self {
            state,
            since_ms: now.as_millisecond(),
        }
    }

    /// The phase by now. No work ever runs, so a cluster stops after `idle_minutes` of running, unless that is 0.
    pub fn at(mut self, now: Timestamp, idle_minutes: i64) -> Self {
        loop {
            let (lasts, next) = match self.state {
                State::Pending | State::Resizing | State::Restarting => {
                    (2 * MINUTE, State::Running)
                }
                State::Running if idle_minutes > 0 => {
                    (idle_minutes.saturating_mul(MINUTE), State::Terminating)
                }
                State::Terminating => (10 * SECOND, State::Terminated),
                State::Running | State::Terminated => return self,
            };
            let since_ms = self.since_ms.saturating_add(lasts);
            if now.as_millisecond() < since_ms {
                return self;
            }
            self = Self {
                state: next,
                since_ms,
            };
        }
    }
}
