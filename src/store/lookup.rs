//! Reads rows by key. A round trip to Postgres costs more than all else in a request, so reads that
//! arrive while others are under way share the next query. No read is answered by a query that
//! began before it.

use std::{collections::HashMap, time::Duration};

use futures::{
    StreamExt,
    channel::{mpsc, oneshot},
};
use sqlx::{AssertSqlSafe, PgPool, Row as _, postgres::PgRow};
use tokio::time::timeout;

use super::{
    error::{Error, Result},
    row::COLUMNS,
};
use crate::model::kind::Key;

const QUERIES_AT_ONCE: usize = 2;
const LARGEST_BATCH: usize = 256;
/// A connection that hangs must not hold up the reads behind it for long.
const DEADLINE: Duration = Duration::from_secs(5);

/// A read that waits for its query.
struct Lookup {
    key: Key,
    reply: oneshot::Sender<Result<Option<PgRow>>>,
}

/// The way to the task that runs the shared queries.
#[derive(Clone)]
pub struct Lookups(mpsc::UnboundedSender<Lookup>);

impl Lookups {
    pub fn start(pool: PgPool) -> Self {
        let (sender, receiver) = mpsc::unbounded();
        let batches = receiver.ready_chunks(LARGEST_BATCH);
        let task = batches.for_each_concurrent(QUERIES_AT_ONCE, move |batch| {
            answer_batch(pool.clone(), batch)
        });
        tokio::spawn(task);
        Self(sender)
    }

    pub async fn row(&self, key: &Key) -> Result<Option<PgRow>> {
        let (reply, answer) = oneshot::channel();
        let lookup = Lookup {
            key: key.clone(),
            reply,
        };
        // If the task has ended, the lookup is dropped, and waiting for its answer fails.
        self.0.unbounded_send(lookup).ok();
        answer.await.map_err(|_| sqlx::Error::PoolClosed)?
    }
}

async fn answer_batch(pool: PgPool, mut batch: Vec<Lookup>) {
    batch.retain(|lookup| !lookup.reply.is_canceled());
    let keys: Vec<&Key> = batch.iter().map(|lookup| &lookup.key).collect();
    let mut found = match timeout(DEADLINE, fetch_rows(&pool, &keys)).await {
        Ok(found) => found,
        Err(_) => Err(Error::Sql(sqlx::Error::PoolTimedOut)),
    };

    for (index, lookup) in batch.into_iter().enumerate() {
        let answer = match &mut found {
            Ok(rows) => Ok(rows.remove(&index)),
            Err(error) => Err(error_for_one_read(error)),
        };
        lookup.reply.send(answer).ok();
    }
}

fn error_for_one_read(shared: &Error) -> Error {
    if shared.is_outage() || shared.is_being_restored() {
        Error::LookupUnavailable(shared.to_string())
    } else {
        Error::LookupFailed(shared.to_string())
    }
}

/// The rows that exist, by the index of their key in `keys`.
pub async fn fetch_rows(pool: &PgPool, keys: &[&Key]) -> Result<HashMap<usize, PgRow>> {
    if keys.is_empty() {
        return Ok(HashMap::new());
    }

    // The SELECTs inside unnest() hide the arrays' length, or Postgres would plan the statement
    // anew for each batch. LIMIT keeps it a probe of the index for each key, whatever the table
    // held when it was planned.
    let sql = format!(
        "SELECT found.*, ordinal \
         FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[])) \
             WITH ORDINALITY AS asked(k, ns, n, ordinal), \
         LATERAL (\
             SELECT {COLUMNS} FROM resources \
             WHERE (kind, namespace, name) = (k, ns, n) \
             LIMIT 1\
         ) found"
    );
    let kinds: Vec<&str> = keys.iter().map(|key| key.kind.name()).collect();
    let namespaces: Vec<&str> = keys.iter().map(|key| key.namespace.as_str()).collect();
    let names: Vec<&str> = keys.iter().map(|key| key.name.as_str()).collect();
    let query = sqlx::query(AssertSqlSafe(sql))
        .bind(kinds)
        .bind(namespaces)
        .bind(names);
    let rows = query.fetch_all(pool).await?;

    let mut by_index = HashMap::with_capacity(rows.len());
    for row in rows {
        // Postgres counts from 1.
        let ordinal: i64 = row.try_get("ordinal")?;
        by_index.insert(ordinal as usize - 1, row);
    }
    Ok(by_index)
}
