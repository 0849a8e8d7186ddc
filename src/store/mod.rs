//! All SQL. No transaction spans a remote call, and every write is guarded by the generation that
//! its author read, so any number of processes can share one database.

pub mod cipher;
pub mod feed;
mod history;
mod housekeeping;
mod lookup;
mod reflection;
mod resources;
mod submit;

use std::{sync::Arc, time::Duration};

pub use history::{HistoryFilter, OpenOperation, Outcome};
pub use reflection::Reflection;
pub use resources::{ListFilter, Row};
use sqlx::{
    PgPool, Row as _,
    postgres::{PgConnectOptions, PgPoolOptions, PgRow},
};
pub use submit::{Idempotency, Submission};
use tokio::sync::{Notify, broadcast, watch};

use crate::model::kind::{Key, Kind};

pub type Result<T> = std::result::Result<T, Error>;
pub use sqlx::Error;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    lookups: lookup::Lookups,
    options: Arc<PgConnectOptions>,
    pub cipher: Arc<cipher::Cipher>,
    /// Raised after a commit, so that its changes are published.
    committed: Arc<Notify>,
    /// What this process has just accepted, so that its own bridge need not wait for the feed.
    submitted: broadcast::Sender<Key>,
    /// The end of the feed, while this process is listening.
    published: watch::Sender<Option<feed::Cursor>>,
    last_batch: Arc<tokio::sync::Mutex<Option<feed::Shared>>>,
}

/// The namespaces whose rows a caller may see. `None` stands for all, and for the bindings too.
pub type Visible = Option<Vec<String>>;

impl Store {
    /// Connects on first use, so that a process can start while Postgres is down.
    pub fn new(options: PgConnectOptions, connections: u32, cipher: cipher::Cipher) -> Self {
        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(Duration::from_secs(2))
            .test_before_acquire(false)
            // A ping would double the cost of a read, so only a connection that has rested gets one.
            .before_acquire(|connection, about| {
                Box::pin(async move {
                    Ok(about.idle_for < Duration::from_millis(200)
                        || sqlx::Connection::ping(connection).await.is_ok())
                })
            })
            .connect_lazy_with(options.clone());
        Self {
            lookups: lookup::Lookups::start(pool.clone()),
            pool,
            submitted: broadcast::Sender::new(1024),
            options: Arc::new(options),
            cipher: Arc::new(cipher),
            committed: Arc::default(),
            published: watch::Sender::new(None),
            last_batch: Arc::default(),
        }
    }

    pub async fn migrate(&self) -> anyhow::Result<()> {
        let mut connection = sqlx::ConnectOptions::connect(&*self.options).await?;
        // During a rolling upgrade, the older release restarts beside a newer schema.
        sqlx::migrate!()
            .set_ignore_missing(true)
            .run_direct(None, &mut connection, false)
            .await?;
        Ok(())
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT FROM changes LIMIT 1")
            .execute(&self.pool)
            .await
            .map(drop)
    }
}

fn kind_named(name: &str) -> Result<Kind> {
    Kind::named(name)
        .ok_or_else(|| Error::Decode("a row has a kind that this release does not know".into()))
}

fn key_of(row: &PgRow) -> Result<Key> {
    Ok(kind_named(row.try_get("kind")?)?.key(row.try_get("namespace")?, row.try_get("name")?))
}

fn time_of(row: &PgRow, column: &str) -> Result<Option<jiff::Timestamp>> {
    Ok(row
        .try_get::<Option<jiff_sqlx::Timestamp>, _>(column)?
        .map(jiff_sqlx::Timestamp::to_jiff))
}

type Query<'q> = sqlx::query::Query<'q, sqlx::Postgres, sqlx::postgres::PgArguments>;

/// A statement whose first three parameters are a resource's kind, namespace and name.
fn keyed<'q>(sql: &'static str, key: &'q Key) -> Query<'q> {
    sqlx::query(sql)
        .bind(key.kind.name())
        .bind(&key.namespace)
        .bind(&key.name)
}

fn has_class(error: &Error, classes: &[&str]) -> bool {
    error
        .as_database_error()
        .and_then(|error| error.code())
        .is_some_and(|code| classes.iter().any(|class| code.starts_with(class)))
}

/// Whether Postgres is away, overloaded, shutting down, or a standby, so that trying again may help.
pub fn is_outage(error: &Error) -> bool {
    matches!(
        error,
        Error::Io(_) | Error::Protocol(_) | Error::PoolTimedOut | Error::PoolClosed
    ) || has_class(error, &["08", "40", "53", "57", "25006"])
}

/// Whether the database or its tables are missing, as they are in the middle of a restore.
pub fn is_being_restored(error: &Error) -> bool {
    has_class(error, &["3D", "42P01"])
}
