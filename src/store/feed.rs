//! Reads the change feed. Its positions are in commit order, so a reader who follows it misses
//! nothing. Triggers write the feed, and `publisher` numbers it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde_json::value::RawValue;
use sqlx::{Row as _, postgres::PgRow};
use tokio::sync::watch;
use uuid::Uuid;

pub use super::{
    change::{Batch, ChangeBatch, Changed},
    cursor::Cursor,
};
use super::{
    change::{BatchKey, CachedBatch},
    cursor::end_of_feed,
    error::Result,
    handle::Store,
    history::{read_event, read_operation},
    lookup::fetch_rows,
    row::Row,
    sql::{has_known_kind, read_key},
};
use crate::model::kind::Key;

/// The change at position `$1`, which shows whether the cursor is known, and the `$2` after it.
const CHANGES_FROM: &str = "
    SELECT *
    FROM changes
    WHERE revision >= $1
    ORDER BY revision
    LIMIT $2 + 1";

/// What a change is about.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ChangeSubject {
    Resource(Key),
    /// An operation or an event.
    History(Uuid),
}

impl Store {
    /// Changes whenever there may be something new in the feed.
    pub fn subscribe(&self) -> watch::Receiver<Option<Cursor>> {
        self.feed_end.subscribe()
    }

    /// The end of the feed.
    pub async fn cursor(&self) -> Result<Cursor> {
        end_of_feed(&self.pool).await
    }

    /// Whether the feed reaches back to `cursor`. After a database restore it may not.
    pub async fn knows(&self, cursor: Cursor) -> Result<bool> {
        let batch = self.read_changes(cursor, 0).await?;
        Ok(batch.is_some())
    }

    /// The next `limit` changes; `None` if `cursor` is not known. A reader at the end costs no
    /// query.
    pub async fn changes(&self, cursor: Cursor, limit: i64) -> Result<Option<Batch>> {
        let feed_end = *self.feed_end.borrow();
        let Some(feed_end) = feed_end else {
            return self.read_changes(cursor, limit).await;
        };
        if cursor == feed_end {
            let changes = Vec::new();
            return Ok(Some(Arc::new(ChangeBatch { changes, cursor })));
        }

        let key = BatchKey {
            feed_end,
            after: cursor,
            limit,
        };
        // The lock is held during the query, so that readers who ask the same wait for its result.
        let mut last_batch = self.last_batch.lock().await;
        if let Some(cached) = &*last_batch
            && cached.key == key
        {
            return Ok(Some(cached.batch.clone()));
        }
        let batch = self.read_changes(cursor, limit).await?;
        *last_batch = batch.clone().map(|batch| CachedBatch { key, batch });
        Ok(batch)
    }

    async fn read_changes(&self, cursor: Cursor, limit: i64) -> Result<Option<Batch>> {
        let query = sqlx::query(CHANGES_FROM).bind(cursor.position).bind(limit);
        let rows = query.fetch_all(&self.pool).await?;
        let Some((first, later)) = rows.split_first() else {
            return Ok(None);
        };
        if Cursor::read(first)? != cursor {
            return Ok(None);
        }

        let last = later.last().unwrap_or(first);
        let cursor = Cursor::read(last)?;
        let subjects = distinct_subjects(later)?;
        let changes = self.current_state(subjects).await?;
        Ok(Some(Arc::new(ChangeBatch { changes, cursor })))
    }

    /// Each subject as it is now. An operation or an event that has expired is left out.
    async fn current_state(&self, subjects: Vec<ChangeSubject>) -> Result<Vec<Changed>> {
        let mut keys = Vec::new();
        let mut ids = Vec::new();
        for subject in &subjects {
            match subject {
                ChangeSubject::Resource(key) => keys.push(key),
                ChangeSubject::History(id) => ids.push(*id),
            }
        }
        let mut resources = self.rows_by_key(&keys).await?;
        let mut history = self.history_by_id(&ids).await?;

        let mut changes = Vec::with_capacity(subjects.len());
        for subject in subjects {
            match subject {
                ChangeSubject::Resource(key) => {
                    let row = resources.remove(&key);
                    changes.push(Changed::Resource(key, row));
                }
                ChangeSubject::History(id) => changes.extend(history.remove(&id)),
            }
        }
        Ok(changes)
    }

    async fn rows_by_key(&self, keys: &[&Key]) -> Result<HashMap<Key, Row<Box<RawValue>>>> {
        let found = fetch_rows(&self.pool, keys).await?;
        let mut by_key = HashMap::new();
        for row in found.values() {
            by_key.insert(read_key(row)?, Row::read(row)?);
        }
        Ok(by_key)
    }

    async fn history_by_id(&self, ids: &[Uuid]) -> Result<HashMap<Uuid, Changed>> {
        let mut by_id = HashMap::new();
        if ids.is_empty() {
            return Ok(by_id);
        }

        let operations = sqlx::query("SELECT * FROM operations WHERE id = ANY($1)").bind(ids);
        for row in operations.fetch_all(&self.pool).await? {
            let operation = read_operation(&row)?;
            by_id.insert(operation.id, Changed::Operation(operation));
        }

        let events = sqlx::query("SELECT * FROM events WHERE id = ANY($1)").bind(ids);
        for row in events.fetch_all(&self.pool).await? {
            let event = read_event(&row)?;
            by_id.insert(event.id, Changed::Event(event));
        }
        Ok(by_id)
    }
}

/// What the changes are about. Each subject comes once, in the place of its last change.
fn distinct_subjects(changes: &[PgRow]) -> Result<Vec<ChangeSubject>> {
    let mut seen = HashSet::new();
    let mut subjects = Vec::new();
    for change in changes.iter().rev().filter(|row| has_known_kind(row)) {
        let subject = read_subject(change)?;
        if seen.insert(subject.clone()) {
            subjects.push(subject);
        }
    }
    subjects.reverse();
    Ok(subjects)
}

fn read_subject(change: &PgRow) -> Result<ChangeSubject> {
    let key = read_key(change)?;
    let source_id: Option<Uuid> = change.try_get("source_id")?;
    Ok(match source_id {
        Some(id) => ChangeSubject::History(id),
        None => ChangeSubject::Resource(key),
    })
}
