//! Keeps the change feed moving: gives committed changes their positions, and listens for those
//! that any process has published. A lost notification delays a change, but never loses it.

use std::time::Duration;

use sqlx::{
    PgPool,
    postgres::{PgListener, PgPoolOptions},
};
use tokio::time::{MissedTickBehavior, interval, timeout};

use super::{
    cursor::{Cursor, end_of_feed},
    error::{Error, Result},
    handle::Store,
};

/// The channel that the SQL function `publish_changes` notifies.
const CHANNEL: &str = "tapestry";
/// The safety net for a process that died between a commit and its publication, and for a lost
/// notification.
const RESCAN_INTERVAL: Duration = Duration::from_secs(5);
/// How long one call to Postgres may take.
const DEADLINE: Duration = Duration::from_secs(5);
const SHORTEST_PUBLISH_INTERVAL: Duration = Duration::from_millis(10);
const RECONNECT_INTERVAL: Duration = Duration::from_secs(1);

const PUBLISH: &str = "
    SELECT publish_changes()
    WHERE EXISTS (SELECT FROM changes WHERE revision IS NULL)";

impl Store {
    /// Publishes this process's commits, and follows every process's. It never returns.
    pub async fn run_feed(self) {
        tokio::join!(self.publish_commits(), self.follow_feed_end());
    }

    /// NOTIFY makes a commit wait for an instance-wide lock, so it is sent apart from the writes,
    /// once for many.
    async fn publish_commits(&self) {
        let mut ticks = interval(SHORTEST_PUBLISH_INTERVAL);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            let publish = sqlx::query(PUBLISH).execute(&self.pool);
            if let Ok(Err(error)) = timeout(DEADLINE, publish).await {
                tracing::debug!(%error, "cannot publish changes");
            }

            let next_commit = self.committed.notified();
            timeout(RESCAN_INTERVAL, next_commit).await.ok();
        }
    }

    /// Keeps `feed_end` current while Postgres can be reached, and `None` while it cannot.
    async fn follow_feed_end(&self) {
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .acquire_timeout(DEADLINE)
            .connect_lazy_with((*self.listen_options).clone());
        let mut ticks = interval(RECONNECT_INTERVAL);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            if let Err(error) = self.listen(&pool).await {
                tracing::warn!(%error, "cannot listen to Postgres");
            }
            self.set_feed_end(None);
        }
    }

    /// Returns when the connection is lost.
    async fn listen(&self, pool: &PgPool) -> Result<()> {
        let mut listener = PgListener::connect_with(pool).await?;
        listener.eager_reconnect(false);
        let subscribed = timeout(DEADLINE, listener.listen(CHANNEL)).await;
        subscribed.map_err(Error::ListenerTimedOut)??;
        // Postgres may just have come back, with changes that nobody has published.
        self.committed.notify_one();

        loop {
            // This query also shows up a connection that a failover left half open.
            let answer = timeout(DEADLINE, end_of_feed(&mut listener)).await;
            let end = answer.map_err(Error::ListenerTimedOut)??;
            self.set_feed_end(Some(end));

            match timeout(RESCAN_INTERVAL, listener.try_recv()).await {
                Ok(Ok(None)) => return Ok(()),
                Ok(Err(error)) => return Err(error.into()),
                // Notified, or due for a rescan.
                Ok(Ok(Some(_))) | Err(_) => {}
            }
            // The next query covers every notification that has come in so far.
            while listener.next_buffered().is_some() {}
        }
    }

    /// Wakes the subscribers only if the end has moved.
    fn set_feed_end(&self, end: Option<Cursor>) {
        self.feed_end.send_if_modified(|known| {
            let has_moved = *known != end;
            *known = end;
            has_moved
        });
    }
}
