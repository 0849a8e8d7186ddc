//! Periodic work on the database: fails operations that have stood still, deletes expired records,
//! and moves credentials to the current key. Each step can be repeated.

use std::fmt::Display;

use super::{
    cipher::CipherError,
    deadlines::in_time,
    error::Result,
    handle::Store,
    row::TextRow,
    sql::{query_with_key, read_known_keys},
};
use crate::model::kind::Key;

/// A Replace whose operation has failed must never switch. So its operation is not failed here while
/// it still could: the restore is cancelled, and the operation ends when the restore says so.
///
/// `$1` says whether an hour counts. An operation that is still Pending has not been tried yet, and a
/// locked row waits for a later round.
const GIVE_UP_STALLED_OPERATIONS: &str = "
    WITH unswitched AS (
        SELECT o.id, o.kind, o.namespace, o.name, o.state, o.updated_at
        FROM resources r JOIN operations o USING (kind, namespace, name)
        WHERE r.kind = 'EtcdRestore'
            AND r.spec->>'restoreType' = 'Replace'
            AND r.status->>'restoredCluster' IS NULL
            AND coalesce(r.status->>'phase', '') NOT IN ('Completed', 'Failed')
            AND r.deleted_at IS NULL
            AND o.resource_id = r.id
    ), to_cancel AS (
        SELECT kind, namespace, name FROM resources
        WHERE NOT requests ? 'cancel' AND (kind, namespace, name) IN (
            SELECT kind, namespace, name FROM unswitched
            WHERE state = 'Failed'
                OR ($1 AND state = 'Running' AND updated_at < now() - interval '1 hour'))
        FOR UPDATE SKIP LOCKED
    ), cancelled AS (
        UPDATE resources
        SET requests = requests || jsonb_build_object('cancel', 'no progress for an hour'),
            generation = generation + 1
        WHERE (kind, namespace, name) IN (SELECT * FROM to_cancel)
    ), to_fail AS (
        SELECT id FROM operations
        WHERE $1 AND finished_at IS NULL AND state = 'Running'
            AND updated_at < now() - interval '1 hour'
            AND id NOT IN (SELECT id FROM unswitched)
        FOR UPDATE SKIP LOCKED
    )
    UPDATE operations
    SET state = 'Failed',
        message = 'no progress for an hour, though Tapestry keeps trying: ' || message,
        updated_at = now(),
        finished_at = now()
    WHERE id IN (SELECT id FROM to_fail)";

/// Each statement below deletes at most `$1` rows, so that it ends within its deadline. What has expired
/// is among the oldest rows, so most look at no others.
const ROWS_PER_DELETE: i64 = 10_000;
const DELETES_PER_ROUND: usize = 20;

const DELETE_EXPIRED: [&str; 6] = [
    "DELETE FROM audit_entries WHERE id IN (
        SELECT id FROM audit_entries
        WHERE updated_at < now() - interval '90 days'
            AND id = ANY(ARRAY(SELECT id FROM audit_entries ORDER BY id LIMIT $1))
        FOR UPDATE SKIP LOCKED)",
    "DELETE FROM operations WHERE id IN (
        SELECT id FROM operations
        WHERE finished_at < now() - interval '90 days'
            AND id = ANY(ARRAY(SELECT id FROM operations ORDER BY id LIMIT $1))
        FOR UPDATE SKIP LOCKED)",
    "DELETE FROM operation_details WHERE id IN (
        SELECT id FROM operation_details d
        WHERE NOT EXISTS (SELECT FROM operations WHERE id = d.id)
            AND id = ANY(ARRAY(SELECT id FROM operation_details ORDER BY id LIMIT $1))
        FOR UPDATE SKIP LOCKED)",
    "DELETE FROM events WHERE id IN (
        SELECT id FROM events WHERE created_at < now() - interval '30 days'
        LIMIT $1 FOR UPDATE SKIP LOCKED)",
    "DELETE FROM idempotency_keys WHERE (actor, key) IN (
        SELECT actor, key FROM idempotency_keys WHERE created_at < now() - interval '24 hours'
        LIMIT $1 FOR UPDATE SKIP LOCKED)",
    // The newest of the old changes stays: it is the cursor of a reader who is up to date. The rest go
    // from the oldest on, so that the feed has no gap.
    "DELETE FROM changes WHERE revision < (
        SELECT max(revision) FROM (SELECT * FROM changes ORDER BY revision LIMIT $1) oldest
        WHERE created_at < now() - interval '24 hours')",
];

/// `$1` is the ID of the current key. A sealed value begins with the ID of its own.
const CREDENTIALS_UNDER_OTHER_KEYS: &str = "
    SELECT kind, namespace, name FROM resources
    WHERE substring(credential FOR length($1)) <> $1";

/// Replaces the credential `$4` with `$5`, unless a request has changed it meanwhile.
const REPLACE_CREDENTIAL: &str = "
    UPDATE resources
    SET credential = $5
    WHERE (kind, namespace, name, credential) = ($1, $2, $3, $4)";

impl Store {
    /// `has_caught_up` is false just after an outage, which is no fault of the operations that waited.
    pub async fn run_maintenance(&self, has_caught_up: bool) -> Result<()> {
        let give_up = sqlx::query(GIVE_UP_STALLED_OPERATIONS).bind(has_caught_up);
        in_time(give_up.execute(&self.pool)).await?;
        self.committed.notify_one();

        for statement in DELETE_EXPIRED {
            self.delete_in_parts(statement).await?;
        }
        self.reencrypt_credentials().await
    }

    async fn delete_in_parts(&self, statement: &'static str) -> Result<()> {
        for _ in 0..DELETES_PER_ROUND {
            let delete = sqlx::query(statement).bind(ROWS_PER_DELETE);
            let deleted = in_time(delete.execute(&self.pool)).await?;
            if deleted.rows_affected() < ROWS_PER_DELETE.unsigned_abs() / 2 {
                break;
            }
        }
        Ok(())
    }

    /// A credential that cannot be moved is logged and left as it is.
    async fn reencrypt_credentials(&self) -> Result<()> {
        let query = sqlx::query(CREDENTIALS_UNDER_OTHER_KEYS).bind(self.cipher.current_id());
        let rows = in_time(query.fetch_all(&self.pool)).await?;

        for key in read_known_keys(&rows)? {
            match self.reencrypt(&key).await {
                Err(error) if !error.is_outage() => warn_not_moved(&key, error),
                result => result?,
            }
        }
        Ok(())
    }

    async fn reencrypt(&self, key: &Key) -> Result<()> {
        let row: Option<TextRow> = self.get(key).await?;
        let Some(old) = row.and_then(|row| row.credential) else {
            return Ok(());
        };

        match self.reseal(key, &old) {
            Ok(new) => {
                let replace = query_with_key(REPLACE_CREDENTIAL, key).bind(old).bind(new);
                in_time(replace.execute(&self.pool)).await?;
                tracing::info!(%key, "moved a credential to the current encryption key");
            }
            Err(error) => warn_not_moved(key, error),
        }
        Ok(())
    }

    fn reseal(&self, key: &Key, sealed: &[u8]) -> Result<Vec<u8>, CipherError> {
        let plain = self.cipher.open(key, sealed)?;
        self.cipher.seal(key, &plain)
    }
}

fn warn_not_moved(key: &Key, error: impl Display) {
    tracing::warn!(%key, %error, "cannot move a credential to the current encryption key");
}
