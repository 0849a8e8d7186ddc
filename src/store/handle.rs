//! The handle on the database. Its clones share one pool and one view of the change feed.

use std::{sync::Arc, time::Duration};

use sqlx::{
    ConnectOptions as _, Connection as _, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::sync::{Notify, broadcast, watch};

use super::{
    change::SharedReads, cipher::Cipher, cursor::Cursor, deadlines, error::Result, plans,
    statements::SharedStatements, topics::Topics,
};
use crate::model::kind::Key;

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(2);
/// A ping would double the cost of a read, so only a connection that has been idle gets one.
const PING_AFTER_IDLE: Duration = Duration::from_millis(200);
/// How many submitted keys a subscriber may fall behind before it misses some.
const SUBMISSION_BUFFER: usize = 1024;

/// sqlx lets its own lock go before the commit. This one lasts until then.
const LOCK_MIGRATIONS: &str = "SELECT pg_advisory_xact_lock(hashtext('tapestry.migrate'))";

#[derive(Clone)]
pub struct Store {
    pub cipher: Arc<Cipher>,
    pub(super) pool: PgPool,
    /// For the connection that listens, which a transaction pooler cannot carry.
    pub(super) listen_options: Arc<PgConnectOptions>,
    pub(super) shared: Arc<SharedStatements>,
    /// Notified after a commit, so that its changes are published.
    pub(super) committed: Arc<Notify>,
    /// What this process has just accepted, so that its own bridge need not wait for the feed.
    pub(super) submitted: broadcast::Sender<Key>,
    /// The end of the feed, while this process is listening.
    pub(super) feed_end: watch::Sender<Option<Cursor>>,
    pub(super) topics: Arc<Topics>,
    pub(super) shared_reads: Arc<SharedReads>,
}

impl Store {
    /// Connects on first use, so that a process can start while Postgres is down. `listen_options` are
    /// given if `options` lead to a transaction pooler.
    pub fn new(
        options: PgConnectOptions,
        listen_options: Option<PgConnectOptions>,
        connections: u32,
        cipher: Cipher,
    ) -> Self {
        let is_pooled = listen_options.is_some();
        let listen_options = listen_options.unwrap_or_else(|| options.clone());

        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false)
            .after_connect(move |connection, _| {
                Box::pin(async move {
                    if !is_pooled {
                        connection.execute(deadlines::FOR_SESSION).await?;
                        connection.execute(plans::FOR_SESSION).await?;
                    }
                    Ok(())
                })
            })
            .before_acquire(|connection, metadata| {
                Box::pin(async move { Ok(is_usable(connection, metadata.idle_for).await) })
            })
            .connect_lazy_with(options);
        let shared = Arc::new(SharedStatements::start(&pool));

        Self {
            cipher: Arc::new(cipher),
            pool,
            listen_options: Arc::new(listen_options),
            shared,
            committed: Arc::default(),
            submitted: broadcast::Sender::new(SUBMISSION_BUFFER),
            feed_end: watch::Sender::new(None),
            topics: Arc::default(),
            shared_reads: Arc::default(),
        }
    }

    /// Brings the schema up to date. Only a failure to connect can count as an outage.
    pub async fn migrate(&self) -> Result<()> {
        // The pool would try again for a while, and hide the cause.
        let mut connection = deadlines::in_time(self.pool.connect_options().connect()).await?;
        // One transaction stays on one server connection behind a pooler, and so do its locks.
        let mut transaction = connection.begin_with(deadlines::BEGIN_WITHOUT).await?;
        sqlx::query(LOCK_MIGRATIONS)
            .execute(&mut *transaction)
            .await?;
        // During a rolling upgrade, the older release restarts beside a newer schema.
        sqlx::migrate!()
            .set_ignore_missing(true)
            .run_direct(None, &mut *transaction, false)
            .await?;
        sqlx::query("CALL take_newer_kinds_back()")
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(())
    }

    /// Checks that Postgres answers, and has the schema.
    pub async fn ping(&self) -> Result<()> {
        let query = sqlx::query("SELECT FROM changes LIMIT 1");
        query.execute(&self.pool).await?;
        Ok(())
    }
}

async fn is_usable(connection: &mut PgConnection, idle_for: Duration) -> bool {
    idle_for < PING_AFTER_IDLE || connection.ping().await.is_ok()
}
