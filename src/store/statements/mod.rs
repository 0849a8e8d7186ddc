//! The statements that callers share. Each serves many keys or records at once.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use sqlx::{PgPool, postgres::PgRow};

use super::{
    batch::Batcher,
    lookup::{Lookup, by_ordinal},
    row::{COLUMNS, columns_up_to},
    shared_write::SharedWrite,
};

/// No request waits for these two, so they may gather for a while.
const REFLECTION_GAP: Duration = Duration::from_millis(15);
const EVENT_GAP: Duration = Duration::from_millis(50);

const SMALL_ROW_BYTES: usize = 64 << 10;

const OPEN_OPERATIONS: &str = "
    SELECT * FROM operations LEFT JOIN operation_details USING (id)
    WHERE (kind, namespace, name) = (k, ns, n) AND finished_at IS NULL";

const POLICIES: &str = "
    SELECT name, spec FROM resources WHERE kind = 'TenantPolicy' AND deleted_at IS NULL";

const FIRST_ANSWERS: &str = "
    SELECT found.*, ordinal
    FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) WITH ORDINALITY AS asked(a, k, ordinal),
    LATERAL (SELECT request_digest, answer FROM idempotency_keys WHERE (actor, key) = (a, k) OFFSET 0) found";

/// Each policy's name and spec.
pub type Policies = Arc<[(String, Value)]>;

pub struct SharedStatements {
    pub row: Lookup,
    pub small_row: Lookup,
    pub open_operations: Lookup,
    pub policies: Batcher<(), Policies>,
    /// By actor and idempotency key.
    pub first_answer: Batcher<(String, String), Vec<PgRow>>,
    pub create: SharedWrite,
    pub reflect: SharedWrite,
    pub record_event: SharedWrite,
}

impl SharedStatements {
    pub fn start(pool: &PgPool) -> Self {
        let row =
            format!("SELECT {COLUMNS} FROM resources WHERE (kind, namespace, name) = (k, ns, n)");
        Self {
            row: Lookup::start(pool, &row),
            small_row: Lookup::start(pool, &small_row_query()),
            open_operations: Lookup::start(pool, OPEN_OPERATIONS),
            policies: policies(pool.clone()),
            first_answer: first_answers(pool.clone()),
            create: SharedWrite::start(pool, Duration::ZERO, include_str!("create.sql")),
            reflect: SharedWrite::start(pool, REFLECTION_GAP, include_str!("reflect.sql")),
            record_event: SharedWrite::start(pool, EVENT_GAP, include_str!("record_event.sql")),
        }
    }
}

/// A large row comes without its contents. The column `bytes` leaves out the credential.
fn small_row_query() -> String {
    let columns = columns_up_to(&SMALL_ROW_BYTES.to_string());
    format!(
        "SELECT {columns}, bytes > {SMALL_ROW_BYTES} AS is_large
        FROM (
            SELECT {COLUMNS}, bytes + coalesce(octet_length(credential), 0) AS bytes
            FROM resources WHERE (kind, namespace, name) = (k, ns, n)
        ) sized"
    )
}

fn policies(pool: PgPool) -> Batcher<(), Policies> {
    Batcher::start(move |callers: Vec<()>| {
        let pool = pool.clone();
        async move {
            let policies: Policies = sqlx::query_as(POLICIES).fetch_all(&pool).await?.into();
            Ok(vec![policies; callers.len()])
        }
    })
}

fn first_answers(pool: PgPool) -> Batcher<(String, String), Vec<PgRow>> {
    Batcher::start(move |asked: Vec<(String, String)>| {
        let pool = pool.clone();
        async move {
            let (actors, keys): (Vec<_>, Vec<_>) = asked.into_iter().unzip();
            let query = sqlx::query(FIRST_ANSWERS).bind(&actors).bind(&keys);
            by_ordinal(query.fetch_all(&pool).await?, keys.len())
        }
    })
}
