//! Keeps the change feed moving: gives committed changes their positions, and listens for those
//! that any process has published. A lost notification delays a change, but never loses it.

use std::time::Duration;

use sqlx::{
    Executor as _, PgPool, Row as _,
    postgres::{PgListener, PgPoolOptions},
};
use tokio::time::{MissedTickBehavior, interval, timeout};

use super::{
    cursor::{Cursor, end_of_feed},
    deadlines::in_time,
    error::{Error, Result},
    handle::Store,
    plans,
    topics::Topic,
};

/// The channel that the SQL function `publish_changes` notifies.
const CHANNEL: &str = "tapestry";
/// The safety net for a process that died between a commit and its publication, and for a lost
/// notification.
const RESCAN_INTERVAL: Duration = Duration::from_secs(5);
/// How long one call to Postgres may take.
const DEADLINE: Duration = Duration::from_secs(5);
const SHORTEST_PUBLISH_INTERVAL: Duration = Duration::from_millis(20);
const RECONNECT_INTERVAL: Duration = Duration::from_secs(1);

const PUBLISH: &str = "
    SELECT publish_changes()
    WHERE EXISTS (SELECT FROM changes WHERE revision IS NULL)";

/// Who hears of more changes than this at once wakes every reader.
const MOST_NEWS: i64 = 2000;
const CHANGES_FROM: &str = "
    SELECT revision, nonce, namespace, source_id FROM changes
    WHERE revision >= $1 ORDER BY revision LIMIT $2";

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
            self.topics.forget_unheard();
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
            self.jump_to(None);
        }
    }

    /// Returns when the connection is lost.
    async fn listen(&self, pool: &PgPool) -> Result<()> {
        let mut listener = PgListener::connect_with(pool).await?;
        listener.eager_reconnect(false);
        in_time(listener.execute(plans::FOR_SESSION)).await?;
        let subscribed = timeout(DEADLINE, listener.listen(CHANNEL)).await;
        subscribed.map_err(Error::TimedOut)??;
        // Postgres may just have come back, with changes that nobody has published.
        self.committed.notify_one();

        loop {
            // This query also shows up a connection that a failover left half open.
            timeout(DEADLINE, self.pass_on_news(&mut listener))
                .await
                .map_err(Error::TimedOut)??;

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

    /// Moves `feed_end` on, and wakes the readers whom the changes since concern.
    async fn pass_on_news(&self, listener: &mut PgListener) -> Result<()> {
        let known = *self.feed_end.borrow();
        let mut changes = Vec::new();
        if let Some(known) = known {
            let query = sqlx::query(CHANGES_FROM)
                .bind(known.position)
                .bind(MOST_NEWS);
            changes = query.fetch_all(&mut *listener).await?;
        }

        let first = changes.first().map(Cursor::read).transpose()?;
        if first.is_none() || first != known || changes.len() as i64 == MOST_NEWS {
            self.jump_to(Some(end_of_feed(listener).await?));
            return Ok(());
        }

        let news = &changes[1..];
        let Some(last) = news.last() else {
            return Ok(());
        };
        self.feed_end.send_replace(Some(Cursor::read(last)?));
        self.topics.wake(&Topic::Everything);
        for change in news {
            self.topics
                .wake(&Topic::Namespace(change.try_get("namespace")?));
            if let Some(id) = change.try_get("source_id")? {
                self.topics.wake(&Topic::Operation(id));
            }
        }
        Ok(())
    }

    /// Sets `feed_end` without knowing what has changed.
    fn jump_to(&self, end: Option<Cursor>) {
        if *self.feed_end.borrow() != end {
            self.feed_end.send_replace(end);
            self.topics.wake_all();
        }
    }
}
