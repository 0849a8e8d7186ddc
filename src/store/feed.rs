//! The change feed. Its revisions are in commit order, so a reader who follows it misses nothing.

use std::{collections::HashMap, fmt, str::FromStr, sync::Arc, time::Duration};

use serde_json::value::RawValue;
use sqlx::{
    Row as _,
    postgres::{PgListener, PgPoolOptions},
};
use tokio::{
    sync::watch,
    time::{MissedTickBehavior, interval, timeout},
};
use uuid::Uuid;

use super::{Result, Row, Store, history, key_of, lookup};
use crate::model::{
    kind::Key,
    operation::{Event, Operation},
};

/// The safety net for a process that died between a commit and its publication, and for a lost notification.
const RESCAN: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursor {
    pub(super) revision: i64,
    nonce: i64,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.revision, self.nonce)
    }
}

impl FromStr for Cursor {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        let (revision, nonce) = text.split_once('-').ok_or(())?;
        Ok(Self {
            revision: revision.parse().map_err(drop)?,
            nonce: nonce.parse().map_err(drop)?,
        })
    }
}

/// What changed, as it is now.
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

/// What some changes touched, and the cursor after them.
pub type Batch = Arc<(Vec<Changed>, Cursor)>;

/// The last read of the feed. Readers who are up to date all ask the same thing at the same moment.
pub(super) struct Shared {
    /// The end of the feed, the cursor and the limit.
    question: (Cursor, Cursor, i64),
    batch: Batch,
}

impl Store {
    /// Changes whenever there may be something new in the feed.
    pub fn subscribe(&self) -> watch::Receiver<Option<Cursor>> {
        self.published.subscribe()
    }

    /// The end of the feed.
    pub async fn cursor(&self) -> Result<Cursor> {
        end_of_feed(&self.pool).await
    }

    /// Whether the feed reaches back to `cursor`. After a database restore it may not.
    pub async fn knows(&self, cursor: Cursor) -> Result<bool> {
        Ok(self.read_changes(cursor, 0).await?.is_some())
    }

    /// The next `limit` changes; `None` if `cursor` is not known. A reader at the end costs no query.
    pub async fn changes(&self, cursor: Cursor, limit: i64) -> Result<Option<Batch>> {
        let end = *self.published.borrow();
        let Some(end) = end else {
            return self.read_changes(cursor, limit).await;
        };
        if end == cursor {
            return Ok(Some(Arc::new((Vec::new(), cursor))));
        }
        let (mut last, question) = (self.last_batch.lock().await, (end, cursor, limit));
        if let Some(shared) = last.as_ref().filter(|shared| shared.question == question) {
            return Ok(Some(shared.batch.clone()));
        }
        let batch = self.read_changes(cursor, limit).await?;
        *last = batch.clone().map(|batch| Shared { question, batch });
        Ok(batch)
    }

    async fn read_changes(&self, cursor: Cursor, limit: i64) -> Result<Option<Batch>> {
        let sql = "SELECT * FROM changes WHERE revision >= $1 ORDER BY revision LIMIT $2 + 1";
        let rows = sqlx::query(sql)
            .bind(cursor.revision)
            .bind(limit)
            .fetch_all(&self.pool)
            .await?;
        let cursors: Vec<_> = rows
            .iter()
            .map(|row| {
                Ok(Cursor {
                    revision: row.try_get("revision")?,
                    nonce: row.try_get("nonce")?,
                })
            })
            .collect::<Result<_>>()?;
        if cursors.first() != Some(&cursor) {
            return Ok(None);
        }
        let mut touched: Vec<(Key, Option<Uuid>)> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for row in rows.iter().skip(1).rev() {
            let entry = (key_of(row)?, row.try_get("source_id")?);
            if seen.insert(entry.clone()) {
                touched.push(entry);
            }
        }
        touched.reverse();
        Ok(Some(Arc::new((
            self.current(touched).await?,
            cursors.last().copied().unwrap_or(cursor),
        ))))
    }

    async fn current(&self, touched: Vec<(Key, Option<Uuid>)>) -> Result<Vec<Changed>> {
        let ids: Vec<Uuid> = touched.iter().filter_map(|(_, id)| *id).collect();
        let keys: Vec<&Key> = touched
            .iter()
            .filter(|(_, id)| id.is_none())
            .map(|(key, _)| key)
            .collect();
        let (mut resources, mut records) = (HashMap::new(), HashMap::new());
        for row in lookup::rows(&self.pool, &keys).await?.values() {
            resources.insert(key_of(row)?, Row::read(row)?);
        }
        if !ids.is_empty() {
            for row in sqlx::query("SELECT * FROM operations WHERE id = ANY($1)")
                .bind(&ids)
                .fetch_all(&self.pool)
                .await?
            {
                records.insert(
                    row.try_get::<Uuid, _>("id")?,
                    Changed::Operation(history::operation(&row)?),
                );
            }
            for row in sqlx::query("SELECT * FROM events WHERE id = ANY($1)")
                .bind(&ids)
                .fetch_all(&self.pool)
                .await?
            {
                records.insert(row.try_get("id")?, Changed::Event(history::event(&row)?));
            }
        }
        let changed = |(key, id): (Key, Option<Uuid>)| match id {
            Some(id) => records.remove(&id),
            None => Some(Changed::Resource(key.clone(), resources.remove(&key))),
        };
        Ok(touched.into_iter().filter_map(changed).collect())
    }

    /// Publishes this process's commits, and relays every process's. It never returns.
    pub async fn run_feed(self) {
        tokio::join!(self.publish(), self.relay());
    }

    /// NOTIFY makes a commit wait for an instance-wide lock, so it is sent apart from the writes, once for many.
    async fn publish(&self) {
        let mut pace = interval(Duration::from_millis(10));
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            pace.tick().await;
            let sql = "SELECT publish_changes() WHERE EXISTS (SELECT FROM changes WHERE revision IS NULL)";
            if let Ok(Err(error)) = timeout(RESCAN, sqlx::query(sql).execute(&self.pool)).await {
                tracing::debug!(%error, "cannot publish changes");
            }
            timeout(RESCAN, self.committed.notified()).await.ok();
        }
    }

    async fn relay(&self) {
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .acquire_timeout(RESCAN)
            .connect_lazy_with((*self.options).clone());
        let mut pace = interval(Duration::from_secs(1));
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            pace.tick().await;
            if let Err(error) = self.listen(&pool).await {
                tracing::warn!(%error, "cannot listen to Postgres");
            }
            self.published.send_if_modified(|end| end.take().is_some());
        }
    }

    /// Returns when the connection is lost.
    async fn listen(&self, pool: &sqlx::PgPool) -> anyhow::Result<()> {
        let mut listener = PgListener::connect_with(pool).await?;
        listener.eager_reconnect(false);
        timeout(RESCAN, listener.listen("tapestry")).await??;
        self.committed.notify_one();
        loop {
            // This also shows a connection that a failover left half open.
            let end = Some(timeout(RESCAN, end_of_feed(&mut listener)).await??);
            self.published
                .send_if_modified(|known| std::mem::replace(known, end) != end);
            match timeout(RESCAN, listener.try_recv()).await {
                Ok(Ok(None)) => return Ok(()),
                Ok(Err(error)) => return Err(error.into()),
                _ => while listener.next_buffered().is_some() {},
            }
        }
    }
}

async fn end_of_feed(database: impl sqlx::PgExecutor<'_>) -> Result<Cursor> {
    let sql = "SELECT revision, nonce FROM changes WHERE revision IS NOT NULL ORDER BY revision DESC LIMIT 1";
    sqlx::query_as(sql)
        .fetch_one(database)
        .await
        .map(|(revision, nonce)| Cursor { revision, nonce })
}
