//! The bridge's periodic work. Every name is synced at the start, whenever the database has been
//! swapped for another, and now and then, so nothing that a wake-up missed stays out of step.

use std::time::Duration;

use tokio::time::{MissedTickBehavior, interval};

use crate::{
    k8s::{error::explain, host::Host, queue::Queue},
    metrics::{METRICS, label_set},
    model::kind::Key,
    store::{self, Store, feed::Cursor},
};

const ROUND_INTERVAL: Duration = Duration::from_secs(5);
/// Every ten minutes.
const ROUNDS_PER_FULL_SYNC: u64 = 120;
/// Every minute.
const ROUNDS_PER_STORE_MAINTENANCE: u64 = 12;

/// Never returns.
pub async fn run(host: &Host, store: &Store, queue: &Queue<Key>) {
    let mut ticks = interval(ROUND_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut last_cursor = None;
    for round in 0_u64.. {
        ticks.tick().await;
        match run_round(host, store, queue, round, last_cursor).await {
            Ok(cursor) => last_cursor = Some(cursor),
            Err(error) => {
                tracing::warn!(error = explain(&error), "cannot keep house in Postgres");
                last_cursor = None;
            }
        }
    }
}

/// Gives the end of the feed. A database that does not know that cursor in the next round has been
/// restored or replaced.
async fn run_round(
    host: &Host,
    store: &Store,
    queue: &Queue<Key>,
    round: u64,
    last_cursor: Option<Cursor>,
) -> Result<Cursor, store::Error> {
    let is_same_database = match last_cursor {
        Some(cursor) => store.knows(cursor).await?,
        None => false,
    };
    if !is_same_database {
        store.migrate().await?;
    }
    let cursor = store.cursor().await?;

    if !is_same_database || round.is_multiple_of(ROUNDS_PER_FULL_SYNC) {
        let row_keys = store.keys().await?;
        for key in row_keys.into_iter().chain(host.keys()) {
            queue.wake(key);
        }
    }
    if !is_same_database || round.is_multiple_of(ROUNDS_PER_STORE_MAINTENANCE) {
        store.run_maintenance().await?;
    }
    update_outbox_gauges(store).await?;
    Ok(cursor)
}

async fn update_outbox_gauges(store: &Store) -> Result<(), store::Error> {
    let backlog = store.backlog().await?;
    let no_labels = label_set([]);
    METRICS
        .outbox_pending
        .get_or_create(&no_labels)
        .set(backlog.due_rows as f64);
    METRICS
        .outbox_lag_seconds
        .get_or_create(&no_labels)
        .set(backlog.lag_seconds);
    Ok(())
}
