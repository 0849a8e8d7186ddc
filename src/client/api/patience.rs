//! How long a request is tried again. No I/O.

use std::time::Duration;

use tokio::time::{Instant, Interval, MissedTickBehavior, interval};

/// A server that has never answered is more likely mistyped than restarting.
const BEFORE_CONTACT: Duration = Duration::from_secs(3);
const AFTER_CONTACT: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Default)]
pub struct Patience {
    /// When the command ends, whatever it is doing.
    pub deadline: Option<Instant>,
    pub outlasts: Outlasts,
}

/// The outages that a command sits out.
#[derive(Clone, Copy, Default)]
pub enum Outlasts {
    #[default]
    Short,
    /// Any that begins once the server has been reached.
    AnyLater,
    Any,
}

impl Patience {
    pub fn gives_up(self, has_contact: bool, tried_for: Duration) -> bool {
        match (self.outlasts, has_contact) {
            (Outlasts::Any, _) | (Outlasts::AnyLater, true) => false,
            (Outlasts::Short, true) => tried_for >= AFTER_CONTACT,
            (_, false) => tried_for >= BEFORE_CONTACT,
        }
    }
}

/// The pause after so many failures in a row. `asked` is the server's `Retry-After`.
pub fn pause(failures: u32, asked: Option<Duration>) -> Duration {
    let doubled = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(failures));
    let asked = asked.unwrap_or_default().min(LONGEST_ASKED_PAUSE);
    doubled.min(LONGEST_PAUSE).max(asked)
}

/// Spaces out long polls, since the server may answer one at once, as it does while it stops.
pub fn pace() -> Interval {
    let mut pace = interval(FIRST_PAUSE);
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    pace
}
