//! Builds the store from the settings, and brings its schema up to date. No error quotes the
//! database's URL or the encryption key.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use sqlx::postgres::PgConnectOptions;
use tokio::time::{interval, timeout};

use super::settings::Settings;
use crate::store::Store;

/// How long start-up waits for the migrations, before it goes on without Postgres.
const MIGRATION_DEADLINE: Duration = Duration::from_secs(10);
const RETRY_MIGRATION_EVERY: Duration = Duration::from_secs(2);

/// Does not connect.
pub fn store(settings: &Settings) -> anyhow::Result<Store> {
    let url = settings.database_url.as_deref();
    let options = connect_options("DATABASE_URL", url.context("DATABASE_URL is not set")?)?;
    let listen_options = match &settings.database_listen_url {
        Some(url) => Some(connect_options("TAPESTRY_DATABASE_LISTEN_URL", url)?),
        None => None,
    };

    let keys = settings
        .encryption_key
        .as_deref()
        .context("TAPESTRY_ENCRYPTION_KEY is not set; make one with `openssl rand -base64 32`")?;
    let cipher = keys
        .parse()
        .map_err(|error| anyhow!("TAPESTRY_ENCRYPTION_KEY: {error}"))?;

    let connections = settings.database_connections;
    Ok(Store::new(options, listen_options, connections, cipher))
}

fn connect_options(setting: &str, url: &str) -> anyhow::Result<PgConnectOptions> {
    let url = url.trim();
    // sqlx takes a URL of any scheme.
    let options = url.parse::<PgConnectOptions>().ok();
    let options = options
        .filter(|_| url.starts_with("postgres"))
        .with_context(|| {
            format!("{setting} is not a URL such as postgres://USER:PASSWORD@HOST/NAME")
        })?;
    // PgBouncer refuses a connection that sets extra_float_digits, and no column is a float.
    Ok(options
        .application_name("tapestry")
        .extra_float_digits(None))
}

/// A database that answers with an error stops start-up. One that is away does not: clusters must
/// heal meanwhile, and the migrations run when it returns.
pub async fn migrate(store: &Store) -> anyhow::Result<()> {
    let own_store = store.clone();
    // A migration that outlasts the deadline goes on. To begin it again would hold writes up twice.
    let mut first_try = Box::pin(async move { own_store.migrate().await });
    let mut is_under_way = false;
    let cause = match timeout(MIGRATION_DEADLINE, &mut first_try).await {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) if error.is_outage() && !error.is_tls_failure() => error.to_string(),
        // sqlx's message has its source in it already.
        Ok(Err(error)) => bail!("cannot prepare the database at DATABASE_URL: {error}"),
        Err(_) => {
            is_under_way = true;
            format!("no answer within {MIGRATION_DEADLINE:?}, or a migration takes longer")
        }
    };
    tracing::warn!(
        cause,
        "Postgres cannot be reached at DATABASE_URL; starting without it"
    );
    let store = store.clone();
    tokio::spawn(async move {
        if !is_under_way || first_try.await.is_err() {
            migrate_until_done(store, cause).await;
        }
    });
    Ok(())
}

/// Logs each new cause: a Postgres that comes back may well refuse the password.
async fn migrate_until_done(store: Store, mut last_cause: String) {
    let mut ticks = interval(RETRY_MIGRATION_EVERY);
    while let Err(error) = store.migrate().await {
        let cause = error.to_string();
        if cause != last_cause {
            tracing::warn!(cause, "cannot prepare the database at DATABASE_URL");
            last_cause = cause;
        }
        ticks.tick().await;
    }
}
