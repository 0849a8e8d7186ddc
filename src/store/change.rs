//! What a reader of the change feed gets. An entry shows its subject as it is now, not as it was
//! when it changed.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::{cursor::Cursor, row::Row};
use crate::model::{
    kind::Key,
    operation::{Event, Operation},
};

pub enum Changed {
    /// With no row, the resource is gone.
    Resource(Key, Option<Row<Box<RawValue>>>),
    Operation(Operation),
    Event(Event),
}

impl Changed {
    /// Empty for what is cluster-scoped.
    pub fn namespace(&self) -> &str {
        match self {
            Self::Resource(key, _) => &key.namespace,
            Self::Operation(Operation { target, .. }) | Self::Event(Event { target, .. }) => {
                target.namespace.as_deref().unwrap_or_default()
            }
        }
    }
}

pub struct ChangeBatch {
    pub changes: Vec<Changed>,
    /// Where the next read begins.
    pub cursor: Cursor,
}

pub type Batch = Arc<ChangeBatch>;

/// The last read of the feed. Readers who are up to date all ask the same thing at the same moment,
/// so one query serves them all.
pub struct CachedBatch {
    pub key: BatchKey,
    pub batch: Batch,
}

/// Reads with equal keys may share a batch.
#[derive(PartialEq)]
pub struct BatchKey {
    pub feed_end: Cursor,
    pub after: Cursor,
    pub limit: i64,
}
