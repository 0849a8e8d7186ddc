//! Reads rows by key. A round trip to Postgres costs more than all else in a request, so reads that
//! arrive while others are under way share the next one. None is answered by a query that began before it.

use std::{collections::HashMap, io, time::Duration};

use futures::{
    StreamExt,
    channel::{mpsc, oneshot},
};
use sqlx::{AssertSqlSafe, PgPool, Row as _, postgres::PgRow};

use super::{Error, Result, is_being_restored, is_outage, resources::COLUMNS};
use crate::model::kind::Key;

const QUERIES_AT_ONCE: usize = 2;
const LARGEST_BATCH: usize = 256;
/// A connection that hangs must not hold up the reads behind it for long.
const DEADLINE: Duration = Duration::from_secs(5);

type Question = (Key, oneshot::Sender<Result<Option<PgRow>>>);

#[derive(Clone)]
pub struct Lookups(mpsc::UnboundedSender<Question>);

impl Lookups {
    pub fn start(pool: PgPool) -> Self {
        let (sender, questions) = mpsc::unbounded();
        tokio::spawn(
            questions
                .ready_chunks(LARGEST_BATCH)
                .for_each_concurrent(QUERIES_AT_ONCE, move |batch| answer(pool.clone(), batch)),
        );
        Self(sender)
    }

    pub async fn row(&self, key: &Key) -> Result<Option<PgRow>> {
        let (sender, answer) = oneshot::channel();
        self.0.unbounded_send((key.clone(), sender)).ok();
        answer.await.map_err(|_| Error::PoolClosed)?
    }
}

async fn answer(pool: PgPool, mut batch: Vec<Question>) {
    batch.retain(|(_, asker)| !asker.is_canceled());
    let keys: Vec<_> = batch.iter().map(|(key, _)| key).collect();
    let mut found = tokio::time::timeout(DEADLINE, rows(&pool, &keys))
        .await
        .unwrap_or(Err(Error::PoolTimedOut));
    for (place, (_, asker)) in batch.into_iter().enumerate() {
        let own = match &mut found {
            Ok(rows) => Ok(rows.remove(&place)),
            Err(error) if is_outage(error) || is_being_restored(error) => {
                Err(Error::Io(io::Error::other(error.to_string())))
            }
            Err(error) => Err(Error::Decode(error.to_string().into())),
        };
        asker.send(own).ok();
    }
}

/// The rows that exist, by the place of their key in `keys`.
pub async fn rows(pool: &PgPool, keys: &[&Key]) -> Result<HashMap<usize, PgRow>> {
    if keys.is_empty() {
        return Ok(HashMap::new());
    }
    // LIMIT keeps this a probe of the index for each key, whatever the table held when it was planned.
    // The inner SELECTs hide the arrays' length, or Postgres would plan it anew for each batch.
    let sql = AssertSqlSafe(format!(
        "SELECT found.*, place
        FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[])) WITH ORDINALITY AS asked(k, ns, n, place),
        LATERAL (SELECT {COLUMNS} FROM resources WHERE (kind, namespace, name) = (k, ns, n) LIMIT 1) found"
    ));
    let column = |part: fn(&Key) -> &str| keys.iter().map(|key| part(key)).collect::<Vec<_>>();
    let query = sqlx::query(sql)
        .bind(column(|key| key.kind.name()))
        .bind(column(|key| &key.namespace))
        .bind(column(|key| &key.name));
    query
        .fetch_all(pool)
        .await?
        .into_iter()
        .map(|row| Ok((row.try_get::<i64, _>("place")? as usize - 1, row)))
        .collect()
}
