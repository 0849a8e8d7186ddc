//! What a write makes of a row, before it is committed.

use uuid::Uuid;

use crate::{
    model::{action::Action, kind::Key, operation::Verb},
    store::Row,
};

pub struct Edit {
    /// The row as it is to be.
    pub row: Row,
    pub verb: Verb,
    pub action: Option<ActionRequest>,
}

impl Edit {
    /// Starts an update of `old`, or a create if there is no such row.
    pub fn upsert(key: &Key, old: Option<&Row>) -> Self {
        match old {
            Some(old) => Self {
                row: old.clone(),
                verb: Verb::Update,
                action: None,
            },
            None => Self {
                row: Row::blank(key.clone(), Uuid::new_v4().to_string()),
                verb: Verb::Create,
                action: None,
            },
        }
    }
}

/// Something for a controller to do once.
pub struct ActionRequest {
    pub action: Action,
    /// What status acknowledges when the action has ended.
    pub token: String,
}

impl ActionRequest {
    pub fn with_new_token(action: Action) -> Self {
        Self {
            action,
            token: Uuid::new_v4().to_string(),
        }
    }
}
