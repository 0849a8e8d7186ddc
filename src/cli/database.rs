//! Builds the store from the settings, without connecting. No error quotes the database's URL or
//! the encryption key.

use anyhow::{Context, anyhow};
use sqlx::postgres::PgConnectOptions;

use super::settings::Settings;
use crate::store::Store;

pub fn store(settings: &Settings) -> anyhow::Result<Store> {
    let url = settings.database_url.as_deref();
    let url = url.context("DATABASE_URL is not set")?;
    let options = connect_options(url.trim())
        .context("DATABASE_URL is not a URL such as postgres://USER:PASSWORD@HOST/NAME")?;

    let keys = settings
        .encryption_key
        .as_deref()
        .context("TAPESTRY_ENCRYPTION_KEY is not set; make one with `openssl rand -base64 32`")?;
    let cipher = keys
        .parse()
        .map_err(|error| anyhow!("TAPESTRY_ENCRYPTION_KEY: {error}"))?;

    Ok(Store::new(options, settings.database_connections, cipher))
}

fn connect_options(url: &str) -> Option<PgConnectOptions> {
    let options: PgConnectOptions = url.parse().ok()?;
    // sqlx takes a URL of any scheme.
    if !url.starts_with("postgres") {
        return None;
    }
    Some(options.application_name("tapestry"))
}
