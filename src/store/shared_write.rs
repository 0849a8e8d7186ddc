//! Commits writes of one sort together, so that they share one wait for the disk.
//!
//! One bad record, or one locked row, must fail only its own write. So a shared statement hardly
//! waits for a lock, and if Postgres refuses it, each caller tries again with its own record alone.
//! Only a few do so at a time, or one batch would take every connection.

use std::{collections::HashSet, sync::Arc, time::Duration};

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use sqlx::{AssertSqlSafe, PgExecutor, PgPool, types::Json};
use tokio::{sync::Semaphore, time::timeout};

use super::{batch::Batcher, deadlines::in_time, error::Result};

const SHORT_LOCK_WAIT: Duration = Duration::from_millis(20);
const FULL_LOCK_WAIT: Duration = Duration::from_secs(3);
const ALONE_AT_ONCE: usize = 2;

/// What every such statement begins with. It sets its own deadline for locks, which a transaction
/// pooler leaves no other way to do.
const RECORDS: &str = "
    WITH deadline AS MATERIALIZED (
        SELECT set_config('lock_timeout', $2, true)
    ), records AS MATERIALIZED (
        SELECT record, ordinal
        FROM jsonb_array_elements($1) WITH ORDINALITY AS given(record, ordinal)
        WHERE EXISTS (SELECT FROM deadline)
    ),";

type Record = Arc<RawValue>;

pub struct SharedWrite {
    sql: Arc<str>,
    pool: PgPool,
    batcher: Batcher<Record, bool>,
    trying_alone: Semaphore,
    /// Apart from the other, so that a record whose row is free never stands behind a locked one.
    waiting_for_locks: Semaphore,
}

impl SharedWrite {
    /// `rest` goes on from [`RECORDS`], and selects the `ordinal` of each record that it has written.
    /// `gap` is the least time between two commits.
    pub fn start(pool: &PgPool, gap: Duration, rest: &str) -> Self {
        let sql: Arc<str> = format!("{RECORDS}{rest}").into();
        let shared = (pool.clone(), sql.clone());
        let batcher = Batcher::paced(gap, move |records: Vec<Record>| {
            let (pool, sql) = shared.clone();
            async move { Ok(run(&pool, sql, &records, SHORT_LOCK_WAIT).await?) }
        });
        Self {
            sql,
            pool: pool.clone(),
            batcher,
            trying_alone: Semaphore::new(ALONE_AT_ONCE),
            waiting_for_locks: Semaphore::new(ALONE_AT_ONCE),
        }
    }

    /// Whether the record was written. It has been committed by then.
    pub async fn commit(&self, record: &impl Serialize) -> Result<bool> {
        let record = encode(record)?;
        match self.batcher.ask(record.clone()).await {
            Err(error) if error.is_refusal() => self.commit_alone(record).await,
            result => result,
        }
    }

    async fn commit_alone(&self, record: Record) -> Result<bool> {
        let attempt = |lock_wait| in_time(self.run_one(&self.pool, record.clone(), lock_wait));

        let turn = self.trying_alone.acquire().await;
        let locked_out = match attempt(SHORT_LOCK_WAIT).await {
            Err(error) if error.is_locked_out() => error,
            result => return result,
        };
        drop(turn);

        match timeout(FULL_LOCK_WAIT, self.waiting_for_locks.acquire()).await {
            Ok(_turn) => attempt(FULL_LOCK_WAIT).await,
            Err(_) => Err(locked_out),
        }
    }

    /// Writes one record within a transaction of the caller's.
    pub async fn write_in(
        &self,
        transaction: impl PgExecutor<'_>,
        record: &impl Serialize,
    ) -> Result<bool> {
        let record = encode(record)?;
        Ok(self.run_one(transaction, record, FULL_LOCK_WAIT).await?)
    }

    async fn run_one(
        &self,
        executor: impl PgExecutor<'_>,
        record: Record,
        lock_wait: Duration,
    ) -> sqlx::Result<bool> {
        let written = run(executor, self.sql.clone(), &[record], lock_wait).await?;
        Ok(written == [true])
    }
}

fn encode(record: &impl Serialize) -> sqlx::Result<Record> {
    let json = to_raw_value(record).map_err(|error| sqlx::Error::Encode(error.into()))?;
    Ok(json.into())
}

async fn run(
    executor: impl PgExecutor<'_>,
    sql: Arc<str>,
    records: &[Record],
    lock_wait: Duration,
) -> sqlx::Result<Vec<bool>> {
    let array: Vec<&RawValue> = records.iter().map(Arc::as_ref).collect();
    let query = sqlx::query_scalar(AssertSqlSafe(sql))
        .bind(Json(array))
        .bind(format!("{}ms", lock_wait.as_millis()));
    let written: HashSet<i64> = HashSet::from_iter(query.fetch_all(executor).await?);

    // Postgres counts from 1.
    let ordinals = (1..).take(records.len());
    Ok(ordinals.map(|ordinal| written.contains(&ordinal)).collect())
}
