//! Periodic work on the database: fails operations that have stood still, deletes expired records,
//! and moves credentials to the current key. Each step can be repeated.

use sqlx::Row as _;

use super::{
    cipher::CipherError,
    error::Result,
    handle::Store,
    sql::{has_known_kind, query_with_key, read_key},
};
use crate::model::kind::Key;

/// A Replace whose operation has failed must never switch. So its operation is not failed here while
/// it still could: the restore is cancelled, and the operation ends when the restore says so.
const GIVE_UP_STALLED_OPERATIONS: &str = "
    WITH unswitched AS (
        SELECT o.id, o.kind, o.namespace, o.name, o.state, o.finished_at, o.updated_at
        FROM resources r
        JOIN operations o USING (kind, namespace, name)
        WHERE r.kind = 'EtcdRestore'
          AND r.spec->>'restoreType' = 'Replace'
          AND r.status->>'restoredCluster' IS NULL
          AND coalesce(r.status->>'phase', '') NOT IN ('Completed', 'Failed')
          AND r.deleted_at IS NULL
          AND o.resource_id = r.id
    ), cancelled AS (
        UPDATE resources
        SET requests = requests || jsonb_build_object('cancel', 'no progress for an hour'),
            generation = generation + 1
        WHERE NOT requests ? 'cancel'
          AND (kind, namespace, name) IN (
              SELECT kind, namespace, name
              FROM unswitched
              WHERE state = 'Failed'
                 OR (finished_at IS NULL AND updated_at < now() - interval '1 hour'))
    )
    UPDATE operations
    SET state = 'Failed',
        message = 'no progress for an hour, though Tapestry keeps trying: ' || message,
        updated_at = now(),
        finished_at = now()
    WHERE finished_at IS NULL
      AND updated_at < now() - interval '1 hour'
      AND id NOT IN (SELECT id FROM unswitched)";

const DELETE_EXPIRED: [&str; 4] = [
    "DELETE FROM operations WHERE finished_at < now() - interval '90 days'",
    "DELETE FROM events WHERE created_at < now() - interval '30 days'",
    "DELETE FROM idempotency_keys WHERE created_at < now() - interval '24 hours'",
    // The newest of the old changes stays: it is the cursor of a reader who is up to date.
    "DELETE FROM changes
     WHERE revision < (SELECT max(revision) FROM changes
                       WHERE created_at < now() - interval '24 hours')",
];

/// `$1` is the ID of the current key. A sealed value begins with the ID of its own.
const CREDENTIALS_UNDER_OTHER_KEYS: &str = "
    SELECT kind, namespace, name, credential
    FROM resources
    WHERE substring(credential FOR length($1)) <> $1";

/// Replaces the credential `$4` with `$5`, unless a request has changed it meanwhile.
const REPLACE_CREDENTIAL: &str = "
    UPDATE resources
    SET credential = $5
    WHERE (kind, namespace, name, credential) = ($1, $2, $3, $4)";

impl Store {
    pub async fn run_maintenance(&self) -> Result<()> {
        let give_up = sqlx::query(GIVE_UP_STALLED_OPERATIONS);
        give_up.execute(&self.pool).await?;
        for statement in DELETE_EXPIRED {
            sqlx::query(statement).execute(&self.pool).await?;
        }
        self.committed.notify_one();

        self.reencrypt_credentials().await
    }

    /// A credential that cannot be decrypted is logged and left as it is.
    async fn reencrypt_credentials(&self) -> Result<()> {
        let query = sqlx::query(CREDENTIALS_UNDER_OTHER_KEYS).bind(self.cipher.current_id());
        let rows = query.fetch_all(&self.pool).await?;
        for row in rows.iter().filter(|row| has_known_kind(row)) {
            let key = read_key(row)?;
            let old: Vec<u8> = row.try_get("credential")?;
            let new = match self.reseal(&key, &old) {
                Ok(new) => new,
                Err(error) => {
                    tracing::warn!(
                        %key,
                        %error,
                        "cannot move a credential to the current encryption key"
                    );
                    continue;
                }
            };

            let replace = query_with_key(REPLACE_CREDENTIAL, &key).bind(old).bind(new);
            replace.execute(&self.pool).await?;
            tracing::info!(%key, "moved a credential to the current encryption key");
        }
        Ok(())
    }

    fn reseal(&self, key: &Key, sealed: &[u8]) -> Result<Vec<u8>, CipherError> {
        let plain = self.cipher.open(key, sealed)?;
        self.cipher.seal(key, &plain)
    }
}
