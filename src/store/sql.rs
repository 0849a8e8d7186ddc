//! Binds and reads the columns that most tables share: a resource's key, and times.

use jiff::Timestamp;
use sqlx::{
    Postgres, Row as _,
    postgres::{PgArguments, PgRow},
};

use super::error::{Error, Result};
use crate::model::kind::{Key, Kind};

pub type PgQuery<'q> = sqlx::query::Query<'q, Postgres, PgArguments>;

/// A statement with a resource's kind, namespace and name bound as `$1`, `$2` and `$3`.
pub fn query_with_key<'q>(sql: &'static str, key: &'q Key) -> PgQuery<'q> {
    sqlx::query(sql)
        .bind(key.kind.name())
        .bind(&key.namespace)
        .bind(&key.name)
}

pub fn parse_kind(name: &str) -> Result<Kind> {
    Kind::named(name).ok_or(Error::UnknownKind)
}

pub fn read_key(row: &PgRow) -> Result<Key> {
    let kind = parse_kind(row.try_get("kind")?)?;
    Ok(kind.key(row.try_get("namespace")?, row.try_get("name")?))
}

/// Whether this release knows a row's kind. After a rollback, the database can hold others.
pub fn has_known_kind(row: &PgRow) -> bool {
    row.try_get("kind")
        .is_ok_and(|name| Kind::named(name).is_some())
}

/// The keys of the rows whose kind this release knows.
pub fn read_known_keys(rows: &[PgRow]) -> Result<Vec<Key>> {
    let known = rows.iter().filter(|row| has_known_kind(row));
    known.map(read_key).collect()
}

pub fn read_time(row: &PgRow, column: &str) -> Result<Option<Timestamp>> {
    let time: Option<jiff_sqlx::Timestamp> = row.try_get(column)?;
    Ok(time.map(jiff_sqlx::Timestamp::to_jiff))
}
