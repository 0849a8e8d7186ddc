//! Reads the change feed. Its positions are in commit order, so a reader who follows it misses
//! nothing. Triggers write the feed, and `publisher` numbers it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use sqlx::{Row as _, postgres::PgRow};
use tokio::sync::watch;
use uuid::Uuid;

use super::{
    change::BatchKey,
    cursor::end_of_feed,
    deadlines::in_time,
    error::Result,
    handle::Store,
    history::{read_event, read_operation},
    page::{page_length, readable},
    row::{Row, Visible},
    sql::{has_known_kind, read_key},
    topics::{Subscription, Topic},
};
use crate::model::kind::Key;

pub use super::{
    change::{Batch, ChangeBatch, Changed},
    cursor::Cursor,
};

const IS_KNOWN: &str = "SELECT revision, nonce FROM changes WHERE revision = $1";

/// The first `$3` changes between the positions `$1` and `$2`, each with the size of its resource.
const CHANGES_BETWEEN: &str = "
    SELECT c.*, (
        SELECT bytes FROM resources
        WHERE (kind, namespace, name) = (c.kind, c.namespace, c.name) AND c.source_id IS NULL)
    FROM changes c
    WHERE revision > $1 AND revision <= $2
    ORDER BY revision LIMIT $3";

/// The same within the namespaces `$4`. It reads nothing of other tenants, however far behind `$1` is.
/// With a plain `=`, Postgres would not keep to the index by namespace.
const VISIBLE_CHANGES_BETWEEN: &str = "
    SELECT c.*, (
        SELECT bytes FROM resources
        WHERE (kind, namespace, name) = (c.kind, c.namespace, c.name) AND c.source_id IS NULL)
    FROM (SELECT DISTINCT unnest($4::text[])) AS visible(name), LATERAL (
        SELECT * FROM changes
        WHERE namespace = ANY(ARRAY[visible.name]) AND namespace <> ''
            AND revision > $1 AND revision <= $2
        ORDER BY namespace, revision LIMIT $3
    ) c
    ORDER BY revision LIMIT $3";

const OPERATIONS_BY_ID: &str = "
    SELECT * FROM operations LEFT JOIN operation_details USING (id) WHERE id = ANY($1)";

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

    /// Hears of the changes that concern these topics.
    pub fn subscribe_to(&self, topics: Vec<Topic>) -> Subscription {
        self.topics.subscribe(topics)
    }

    /// Whether this process knows of no change after `cursor`. It costs no query.
    pub fn is_at_end(&self, cursor: Cursor) -> bool {
        *self.feed_end.borrow() == Some(cursor)
    }

    /// The end of the feed.
    pub async fn cursor(&self) -> Result<Cursor> {
        end_of_feed(&self.pool).await
    }

    /// Whether the feed reaches back to `cursor`. After a database restore it may not.
    pub async fn knows(&self, cursor: Cursor) -> Result<bool> {
        let query = sqlx::query(IS_KNOWN).bind(cursor.position);
        let found = in_time(query.fetch_optional(&self.pool)).await?;
        Ok(found.as_ref().map(Cursor::read).transpose()? == Some(cursor))
    }

    /// The next `limit` changes that are `visible`; `None` if `after` is not known. `turn` is awaited
    /// only by the reader who makes the query, and its result is kept until that has ended.
    pub async fn changes(
        &self,
        after: Cursor,
        limit: i64,
        visible: Visible,
        turn: impl Future,
    ) -> Result<Option<Batch>> {
        let known_end = *self.feed_end.borrow();

        let key = BatchKey {
            known_end,
            after,
            limit,
            visible,
        };
        let read = self.shared_reads.join(key.clone(), Default::default);
        let query = async || {
            let _turn = turn.await;
            self.read_changes(&key).await
        };
        read.get_or_try_init(query).await.cloned()
    }

    async fn read_changes(&self, key: &BatchKey) -> Result<Option<Batch>> {
        let feed_end = match key.known_end {
            Some(end) if end.position > key.after.position => end,
            // The cursor may be from a replica that is ahead of this one.
            _ => self.cursor().await?,
        };
        let between = |sql| {
            sqlx::query(sql)
                .bind(key.after.position)
                .bind(feed_end.position)
                .bind(key.limit)
        };
        let query = match &key.visible {
            None => between(CHANGES_BETWEEN),
            Some(namespaces) => between(VISIBLE_CHANGES_BETWEEN).bind(namespaces),
        };
        let found = query.fetch_all(&self.pool).await?;
        // This comes second, so that a restore or an expiry in between is noticed.
        if !self.knows(key.after).await? {
            return Ok(None);
        }

        let page = &found[..page_length(sizes_counted_once(&found))];
        let is_cut_short = page.len() < found.len() || found.len() as i64 == key.limit;
        let cursor = match page.last() {
            Some(last) if is_cut_short => Cursor::read(last)?,
            _ => feed_end,
        };
        let changes = self.current_state(distinct_subjects(page)?).await?;
        Ok(Some(Arc::new(ChangeBatch {
            changes,
            cursor,
            is_cut_short,
        })))
    }

    /// Each subject as it is now. What has expired, or cannot be read, is left out.
    async fn current_state(&self, subjects: Vec<ChangeSubject>) -> Result<Vec<Changed>> {
        let mut keys = Vec::new();
        let mut ids = Vec::new();
        for subject in &subjects {
            match subject {
                ChangeSubject::Resource(key) => keys.push(key.clone()),
                ChangeSubject::History(id) => ids.push(*id),
            }
        }
        let mut resources = self.rows_by_key(&keys).await?;
        let mut history = self.history_by_id(&ids).await?;

        let mut changes = Vec::with_capacity(subjects.len());
        for subject in subjects {
            match subject {
                ChangeSubject::Resource(key) => {
                    let row = resources.remove(&key).as_ref().map(Row::read).transpose();
                    changes.extend(readable(row, &key).map(|row| Changed::Resource(key, row)));
                }
                ChangeSubject::History(id) => changes.extend(history.remove(&id)),
            }
        }
        Ok(changes)
    }

    async fn rows_by_key(&self, keys: &[Key]) -> Result<HashMap<Key, PgRow>> {
        let found = self.shared.row.of_each(keys).await?;
        let mut by_key = HashMap::new();
        for row in found.into_iter().flatten() {
            by_key.insert(read_key(&row)?, row);
        }
        Ok(by_key)
    }

    async fn history_by_id(&self, ids: &[Uuid]) -> Result<HashMap<Uuid, Changed>> {
        let mut by_id = HashMap::new();
        if ids.is_empty() {
            return Ok(by_id);
        }

        let operations = sqlx::query(OPERATIONS_BY_ID).bind(ids);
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

/// A resource that has changed several times is in a batch once.
fn sizes_counted_once(changes: &[PgRow]) -> impl Iterator<Item = i64> {
    let mut seen = HashSet::new();
    changes.iter().map(
        move |change| match (change.try_get::<i32, _>("bytes"), read_key(change)) {
            (Ok(bytes), Ok(key)) if seen.insert(key.clone()) => bytes.into(),
            _ => 0,
        },
    )
}
