//! What a reader of the change feed gets. An entry shows its subject as it is now, not as it was
//! when it changed.

use std::sync::Arc;

use tokio::sync::OnceCell;

use super::{
    cursor::Cursor,
    row::{TextRow, Visible},
};
use crate::model::{
    kind::Key,
    operation::{Event, Operation},
    shared_by_key::SharedByKey,
};

pub enum Changed {
    /// With no row, the resource is gone.
    Resource(Key, Option<TextRow>),
    Operation(Operation),
    Event(Event),
}

pub struct ChangeBatch {
    pub changes: Vec<Changed>,
    /// Where the next read begins.
    pub cursor: Cursor,
    /// Whether the batch ends before the feed does.
    pub is_cut_short: bool,
}

pub type Batch = Arc<ChangeBatch>;

/// Readers who are up to date all ask the same thing at the same moment, so one query serves them all.
pub type SharedReads = SharedByKey<BatchKey, OnceCell<Option<Batch>>>;

/// Reads with equal keys may share a batch.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BatchKey {
    pub known_end: Option<Cursor>,
    pub after: Cursor,
    pub limit: i64,
    pub visible: Visible,
}
