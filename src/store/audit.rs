//! Refused requests and reads of credentials. An actor can neither fill the table nor push an entry out
//! of it: beyond its bound, its requests are only counted.

use sqlx::{Row as _, postgres::PgRow};
use uuid::Uuid;

use super::{
    error::Result,
    handle::Store,
    history::read_target,
    history_page::{HistoryFilter, HistoryTable},
    sql::read_time,
};
use crate::model::{
    audit::{AuditEntry, AuditOutcome},
    extensible::Extensible,
    kind::Key,
    text::without_nul,
};

/// Of each outcome, for one actor in 24 hours.
const MOST_ENTRIES_PER_DAY: i64 = 500;

/// ```text
/// $1 id      $3 actor   $5 kind        $7 name   $9  is_by_member   $11 the bound
/// $2 outcome $4 action  $6 namespace   $8 code   $10 message        $12 actor_name
/// ```
const RECORD: &str = "
    WITH room AS (
        SELECT count(*) < $11 AS is_left FROM audit_entries
        WHERE (actor, outcome) = ($3, $2) AND hour > now() - interval '24 hours'
    )
    INSERT INTO audit_entries (
        id, outcome, actor, hour, action, kind, namespace, name, code, is_by_member, message,
        actor_name)
    SELECT $1::uuid, $2, $3, date_trunc('hour', now()), $4, $5, $6, $7, $8, $9, $10, $12::text
    FROM room WHERE is_left
    UNION ALL
    SELECT $1, $2, $3, date_trunc('hour', now()), '', '', '', '', '', false, NULL, $12
    FROM room WHERE NOT is_left
    ON CONFLICT (actor, outcome, hour, action, kind, namespace, name, code, is_by_member)
    DO UPDATE SET count = audit_entries.count + 1, updated_at = now()";

pub struct AuditedRequest<'a> {
    pub outcome: AuditOutcome,
    pub actor: &'a str,
    pub actor_name: Option<&'a str>,
    pub action: &'a str,
    pub target: &'a Key,
    /// Whether the actor has a role in the target's namespace.
    pub is_by_member: bool,
    pub code: &'a str,
    pub message: Option<&'a str>,
}

impl Store {
    pub async fn record_request(&self, request: &AuditedRequest<'_>) -> Result<()> {
        let insert = sqlx::query(RECORD)
            .bind(Uuid::now_v7()) // $1
            .bind(request.outcome.as_ref()) // $2
            .bind(request.actor) // $3
            .bind(request.action) // $4
            .bind(request.target.kind.name()) // $5
            .bind(&request.target.namespace) // $6
            .bind(&request.target.name) // $7
            .bind(request.code) // $8
            .bind(request.is_by_member) // $9
            .bind(request.message.map(without_nul)) // $10
            .bind(MOST_ENTRIES_PER_DAY) // $11
            .bind(request.actor_name); // $12
        insert.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn audit_entries(&self, filter: &HistoryFilter) -> Result<Vec<AuditEntry>> {
        let rows = self.history_page(HistoryTable::Audit, filter).await?;
        rows.iter().map(read_entry).collect()
    }
}

fn read_entry(row: &PgRow) -> Result<AuditEntry> {
    let if_set = |text: String| (!text.is_empty()).then_some(text);
    Ok(AuditEntry {
        id: row.try_get("id")?,
        outcome: Extensible::parse(row.try_get("outcome")?),
        actor: row.try_get("actor")?,
        actor_name: row.try_get("actor_name")?,
        action: if_set(row.try_get("action")?),
        target: Some(read_target(row)?).filter(|target| !target.kind.is_empty()),
        code: if_set(row.try_get("code")?),
        message: row.try_get("message")?,
        count: row.try_get("count")?,
        created_at: read_time(row, "created_at")?.unwrap_or_default(),
        updated_at: read_time(row, "updated_at")?.unwrap_or_default(),
    })
}
