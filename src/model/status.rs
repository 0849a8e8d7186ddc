//! The part of status that every kind has.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::marks::{Action, Marked};

pub const READY: &str = "Ready";
pub const PROGRESSING: &str = "Progressing";
pub const DEGRADED: &str = "Degraded";
pub const VERSION_ADVISORY: &str = "VersionAdvisory";
/// Present while a controller's work fails, with the cause.
pub const BLOCKED: &str = "Blocked";
/// True when nothing more will happen until the user acts. It fails the running operation.
pub const STALLED: &str = "Stalled";

pub mod phase {
    pub const PENDING: &str = "Pending";
    pub const READY: &str = "Ready";
    pub const CREATING: &str = "Creating";
    pub const RUNNING: &str = "Running";
    pub const SCALING: &str = "Scaling";
    pub const UPGRADING: &str = "Upgrading";
    pub const RESTORING: &str = "Restoring";
    pub const SCHEDULED: &str = "Scheduled";
    pub const COMPLETED: &str = "Completed";
    pub const FAILED: &str = "Failed";
    pub const DELETING: &str = "Deleting";
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Common {
    /// A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling, Upgrading,
    /// Restoring, Failed or Deleting. A backup or restore is Pending, Running, Completed or Failed,
    /// and a schedule is Scheduled. More phases may be added.
    pub phase: String,
    /// The newest generation that has been carried out.
    pub observed_generation: Option<i64>,
    /// What is known of the resource, each fact with its cause.
    pub conditions: Vec<Condition>,
    /// How far the work in hand has come.
    pub progress: Option<Progress>,
    /// For each action, the last request that has ended.
    pub requests: BTreeMap<String, Acknowledgement>,
}

/// One fact about a resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about, such as Ready.
    pub r#type: String,
    /// True or False.
    pub status: String,
    /// The cause, as a word for programs.
    pub reason: String,
    /// The cause, for people.
    pub message: String,
    /// When the status last changed.
    pub last_transition_time: Timestamp,
    /// The generation that was judged.
    pub observed_generation: Option<i64>,
}

impl Condition {
    pub fn holds(&self) -> bool {
        self.status == "True"
    }
}

/// How far some work has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// How much is done.
    pub done: i64,
    /// How much there is in all.
    pub total: i64,
    /// What is counted: members or bytes.
    pub unit: String,
}

/// The end of a requested action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Acknowledgement {
    /// The value of the request annotation.
    pub token: String,
    /// Why the action failed; absent if it succeeded.
    pub error: Option<String>,
}

/// Why something is so: a word for programs and a sentence for people.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Cause {
    pub reason: &'static str,
    pub message: String,
}

impl Cause {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
        }
    }
}

impl Common {
    pub fn condition(&self, name: &str) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| condition.r#type == name)
    }

    pub fn holds(&self, name: &str) -> bool {
        self.condition(name).is_some_and(Condition::holds)
    }

    pub fn is_finished(&self) -> bool {
        [phase::COMPLETED, phase::FAILED].contains(&self.phase.as_str())
    }

    /// The token of a request for `action` that has not ended yet.
    pub fn open_request<'a>(&self, resource: &'a impl Marked, action: Action) -> Option<&'a str> {
        resource.request(action).filter(|token| {
            self.requests
                .get(action.name())
                .is_none_or(|ended| ended.token != *token)
        })
    }

    pub fn acknowledge(&mut self, action: Action, token: &str, error: Option<String>) {
        self.requests.insert(
            action.name().into(),
            Acknowledgement {
                token: token.into(),
                error,
            },
        );
    }

    /// Says of work that has ended that the same holds for a later generation, so that its operation ends too.
    pub fn restate(&mut self, generation: i64) {
        self.conditions
            .iter_mut()
            .for_each(|condition| condition.observed_generation = Some(generation));
        self.observed_generation = (self.phase == phase::COMPLETED).then_some(generation);
    }

    /// Starts to record a judgement of `generation`.
    pub fn judge(&mut self, generation: i64, now: Timestamp) -> Judgement<'_> {
        Judgement {
            status: self,
            generation,
            now,
        }
    }
}

pub struct Judgement<'a> {
    status: &'a mut Common,
    generation: i64,
    now: Timestamp,
}

impl Judgement<'_> {
    pub fn phase(&mut self, phase: &str) -> &mut Self {
        self.status.phase = phase.into();
        self
    }

    pub fn set(&mut self, name: &str, holds: bool, cause: &Cause) -> &mut Self {
        let since = self
            .status
            .condition(name)
            .filter(|old| old.holds() == holds)
            .map(|old| old.last_transition_time);
        let condition = Condition {
            r#type: name.into(),
            status: if holds { "True" } else { "False" }.into(),
            reason: cause.reason.into(),
            message: cause.message.clone(),
            last_transition_time: since.unwrap_or(self.now),
            observed_generation: Some(self.generation),
        };
        match self
            .status
            .conditions
            .iter_mut()
            .find(|old| old.r#type == name)
        {
            Some(old) => *old = condition,
            None => self.status.conditions.push(condition),
        }
        self
    }

    /// Sets a condition that is present only while it holds.
    pub fn flag(&mut self, name: &str, cause: Option<&Cause>) -> &mut Self {
        match cause {
            Some(cause) => self.set(name, true, cause),
            None => {
                self.status
                    .conditions
                    .retain(|condition| condition.r#type != name);
                self
            }
        }
    }

    /// Reports work that is under way, or waits for something.
    pub fn unfinished(&mut self, phase: &str, cause: &Cause) -> &mut Self {
        self.phase(phase)
            .set(READY, false, cause)
            .flag(STALLED, None)
    }

    /// Reports a failure that will not be tried again.
    pub fn failed(&mut self, cause: &Cause) -> &mut Self {
        self.status.progress = None;
        self.phase(phase::FAILED)
            .set(READY, false, cause)
            .flag(STALLED, Some(cause))
    }

    pub fn succeeded(&mut self, phase: &str, cause: &Cause) -> &mut Self {
        self.phase(phase)
            .set(READY, true, cause)
            .flag(STALLED, None)
            .carried_out()
    }

    pub fn carried_out(&mut self) -> &mut Self {
        self.status.progress = None;
        self.status.observed_generation = Some(self.generation);
        self
    }
}

/// The present, to the second, which is all that Kubernetes keeps.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}
