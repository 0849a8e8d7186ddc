//! What can go wrong in a call to Postgres, and whether trying again may help. That is told from
//! the error's type and its SQLSTATE, never from its message.

use std::sync::Arc;

use sqlx::migrate::MigrateError;
use tokio::time::error::Elapsed;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Prefixes of the SQLSTATE codes that mean an outage.
const OUTAGE_CODES: [&str; 5] = [
    "08",    // connection exception
    "40",    // transaction rollback
    "53",    // insufficient resources
    "57",    // operator intervention
    "25006", // read-only transaction, as on a standby
];

/// Prefixes of the SQLSTATE codes that mean that the schema is not there.
const MISSING_SCHEMA_CODES: [&str; 4] = [
    "42703", // no such column
    "42704", // no such type, which a table is too
    "3D",    // no such database
    "42P01", // no such table
];

const LOCK_TIMEOUT_CODE: &str = "55P03";
const UNIQUE_VIOLATION_CODE: &str = "23505";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Connecting failed, or a statement did.
    #[error(transparent)]
    Sql(#[from] sqlx::Error),
    /// Postgres was reached, but the migrations failed. This never counts as an outage.
    #[error(transparent)]
    Migration(#[from] MigrateError),
    #[error("Postgres did not answer in time")]
    TimedOut(Elapsed),
    /// A statement that several callers shared has failed. sqlx's errors cannot be cloned.
    #[error(transparent)]
    Shared(Arc<Error>),
    #[error("error occurred while decoding: a row has a kind that this release does not know")]
    UnknownKind,
}

impl Error {
    /// Whether Postgres is away, overloaded, shutting down, or a standby, so that trying again may
    /// help.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Sql(error) => is_connection_failure(error) || self.has_code(&OUTAGE_CODES),
            Self::TimedOut(_) => true,
            Self::Shared(error) => error.is_outage(),
            Self::Migration(_) | Self::UnknownKind => false,
        }
    }

    /// Whether Postgres has refused a statement, which has then surely written nothing.
    pub fn is_refusal(&self) -> bool {
        matches!(self.of_sqlx(), Some(sqlx::Error::Database(_))) && !self.is_outage()
    }

    pub(super) fn is_unique_violation(&self) -> bool {
        self.has_code(&[UNIQUE_VIOLATION_CODE])
    }

    /// Whether someone else held a lock for longer than a statement waits.
    pub fn is_locked_out(&self) -> bool {
        self.has_code(&[LOCK_TIMEOUT_CODE])
    }

    /// Whether the same call may well go through later.
    pub fn may_pass(&self) -> bool {
        self.is_outage() || self.is_being_restored() || self.is_locked_out()
    }

    /// Whether the server's certificate was refused, which sqlx reports as a broken connection.
    pub fn is_tls_failure(&self) -> bool {
        let Some(sqlx::Error::Io(error)) = self.of_sqlx() else {
            return false;
        };
        error
            .get_ref()
            .is_some_and(|inner| inner.is::<rustls::Error>())
    }

    /// Whether the database or its tables are missing, as they are in the middle of a restore.
    pub fn is_being_restored(&self) -> bool {
        self.has_code(&MISSING_SCHEMA_CODES)
    }

    fn of_sqlx(&self) -> Option<&sqlx::Error> {
        match self {
            Self::Sql(error) => Some(error),
            Self::Shared(error) => error.of_sqlx(),
            Self::Migration(_) | Self::TimedOut(_) | Self::UnknownKind => None,
        }
    }

    fn has_code(&self, prefixes: &[&str]) -> bool {
        let error = self.of_sqlx().and_then(sqlx::Error::as_database_error);
        let Some(code) = error.and_then(|error| error.code()) else {
            return false;
        };
        prefixes.iter().any(|prefix| code.starts_with(prefix))
    }
}

fn is_connection_failure(error: &sqlx::Error) -> bool {
    matches!(
        error,
        sqlx::Error::Io(_)
            | sqlx::Error::Protocol(_)
            | sqlx::Error::PoolTimedOut
            | sqlx::Error::PoolClosed
    )
}
