//! Operations and events: the record of what was asked for, and of what happened.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString, IntoStaticStr};
use uuid::Uuid;

use super::{
    action::Action,
    change::{FieldChange, in_words},
    extensible::Extensible,
    kind::Key,
    status::Progress,
};

/// What a request asked for: a write, or one of the actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Verb {
    Create,
    Update,
    Delete,
    Retry,
    Defragment,
    Restart,
    RotateCa,
    TrustCa,
    SwitchCa,
    DropCa,
    Replace,
    Run,
    Accept,
    Discard,
    Cancel,
    Rotate,
}

impl Verb {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl From<Action> for Verb {
    fn from(action: Action) -> Self {
        match action {
            Action::Retry => Self::Retry,
            Action::Defragment => Self::Defragment,
            Action::Restart => Self::Restart,
            Action::RotateCa => Self::RotateCa,
            Action::TrustCa => Self::TrustCa,
            Action::SwitchCa => Self::SwitchCa,
            Action::DropCa => Self::DropCa,
            Action::Replace => Self::Replace,
            Action::Run => Self::Run,
            Action::Accept => Self::Accept,
            Action::Discard => Self::Discard,
            Action::Cancel => Self::Cancel,
            Action::Rotate => Self::Rotate,
        }
    }
}

/// A request and its fate. It succeeds when the real thing is done, not when the resource is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    /// The operation's ID.
    #[schemars(with = "String")]
    pub id: Uuid,
    /// create, update, delete, retry, defragment, restart, rotate-ca, trust-ca, switch-ca, drop-ca, replace, run, accept, discard, cancel or rotate. More may be added.
    pub verb: Extensible<Verb>,
    pub target: Target,
    /// The subject of the token that made the request.
    pub actor: String,
    /// What that token called the person, if anything. People may choose it, so only `actor` identifies them.
    pub actor_name: Option<String>,
    /// Succeeded, Failed and Superseded are final.
    pub state: OperationState,
    /// What an update changed; then what is being done, what it waits for, or why it failed.
    pub message: String,
    /// What a create or an update changed: at most 100 fields. It is empty for a write that changed nothing.
    pub changes: Option<Vec<FieldChange>>,
    pub progress: Option<Progress>,
    /// The ID of the operation that took this one over.
    #[schemars(with = "Option<String>")]
    pub superseded_by: Option<Uuid>,
    /// When the request was accepted.
    pub created_at: Timestamp,
    /// When the state, message or progress last changed.
    pub updated_at: Timestamp,
    /// When the operation ended.
    pub finished_at: Option<Timestamp>,
}

impl Operation {
    /// As it is shown. The stored message says only how it stands.
    pub fn with_changes_in_words(mut self) -> Self {
        if let Some(changes) = &self.changes
            && self.verb == Verb::Update
        {
            self.message = format!("{}: {}", in_words(changes), self.message);
        }
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum OperationState {
    Pending,
    Running,
    Succeeded,
    Failed,
    Superseded,
}

impl OperationState {
    pub const ALL: [Self; 5] = [
        Self::Pending,
        Self::Running,
        Self::Succeeded,
        Self::Failed,
        Self::Superseded,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Pending => "Pending",
            Self::Running => "Running",
            Self::Succeeded => "Succeeded",
            Self::Failed => "Failed",
            Self::Superseded => "Superseded",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.name() == name)
    }

    pub const fn is_final(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }
}

/// The resource that something is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// ClusterBinding, EtcdCluster, EtcdBackup, EtcdRestore, EtcdUser, BackupStore, TenantPolicy or Secret. More may be added.
    pub kind: String,
    /// Absent for a kind that is in no namespace.
    pub namespace: Option<String>,
    /// The resource's name.
    pub name: String,
}

impl From<&Key> for Target {
    fn from(key: &Key) -> Self {
        let namespace = if key.kind.is_namespaced() {
            Some(key.namespace.clone())
        } else {
            None
        };
        Self {
            kind: key.kind.name().into(),
            namespace,
            name: key.name.clone(),
        }
    }
}

/// Something that a controller did or saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// The event's ID.
    #[schemars(with = "String")]
    pub id: Uuid,
    pub target: Target,
    /// Normal or Warning.
    pub r#type: String,
    /// What happened, as a word for programs.
    pub reason: String,
    /// What happened, for people.
    pub message: String,
    /// When it happened.
    pub created_at: Timestamp,
}
