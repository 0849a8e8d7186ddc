//! Ends operations that have stood still, forgets old records, and moves credentials to the current key.

use sqlx::Row as _;

use super::{Result, Store, key_of, keyed};

const CHORES: [&str; 5] = [
    "UPDATE operations SET state = 'Failed', message = 'no progress for an hour, though Tapestry keeps trying: ' || message, updated_at = now(), finished_at = now()
     WHERE finished_at IS NULL AND updated_at < now() - interval '1 hour'",
    "DELETE FROM operations WHERE finished_at < now() - interval '90 days'",
    "DELETE FROM events WHERE created_at < now() - interval '30 days'",
    "DELETE FROM idempotency_keys WHERE created_at < now() - interval '24 hours'",
    // The newest of the old changes stays: it is the cursor of a reader who is up to date.
    "DELETE FROM changes WHERE revision < (SELECT max(revision) FROM changes WHERE created_at < now() - interval '24 hours')",
];

impl Store {
    pub async fn tidy(&self) -> Result<()> {
        for chore in CHORES {
            sqlx::query(chore).execute(&self.pool).await?;
        }
        self.committed.notify_one();
        self.reencrypt().await
    }

    async fn reencrypt(&self) -> Result<()> {
        let sql = "SELECT kind, namespace, name, credential FROM resources WHERE substring(credential FOR length($1)) <> $1";
        for row in sqlx::query(sql)
            .bind(self.cipher.current_id())
            .fetch_all(&self.pool)
            .await?
        {
            let (key, old): (_, Vec<u8>) = (key_of(&row)?, row.try_get("credential")?);
            match self
                .cipher
                .open(&key, &old)
                .and_then(|plain| self.cipher.seal(&key, &plain))
            {
                Ok(new) => {
                    let sql = "UPDATE resources SET credential = $5 WHERE (kind, namespace, name, credential) = ($1, $2, $3, $4)";
                    keyed(sql, &key)
                        .bind(old)
                        .bind(new)
                        .execute(&self.pool)
                        .await?;
                    tracing::info!(%key, "moved a credential to the current encryption key");
                }
                Err(error) => {
                    tracing::warn!(%key, %error, "cannot move a credential to the current encryption key")
                }
            }
        }
        Ok(())
    }

    /// How many rows are due, and for how many seconds the oldest request has waited for Kubernetes.
    pub async fn backlog(&self) -> Result<(i64, f64)> {
        let sql = "SELECT (SELECT count(*) FROM resources WHERE generation > applied_generation),
                          coalesce(extract(epoch FROM now() - min(o.created_at)), 0)::float8
                   FROM resources r JOIN operations o USING (kind, namespace, name)
                   WHERE r.generation > r.applied_generation AND o.generation > r.applied_generation AND o.resource_id = r.id";
        sqlx::query_as(sql).fetch_one(&self.pool).await
    }
}
