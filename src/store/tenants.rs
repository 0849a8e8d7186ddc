//! The policies, and what a namespace holds of the things that they limit.
//!
//! An order that a limit applies to is recorded under a lock of its namespace, in the transaction that
//! has counted. So of two orders for the last place, one is refused.

use serde::Deserialize;
use serde_json::Value;
use sqlx::{PgExecutor, Row as _};

use super::{deadlines, error::Result, handle::Store, row::Row, sql::read_key, submit::Submission};
use crate::model::{kind::Key, phase::Phase, policy::Policy, tenancy::TenantRules};

const LOCK_NAMESPACE: &str =
    "SELECT pg_advisory_xact_lock(hashtext('tapestry.limits'), hashtext($1))";

/// Of backups, users and Secrets, which can be many, only what decides whether they count.
const HOLDINGS: &str = "
    SELECT kind, namespace, name, origin = 'api' AS is_from_api,
        CASE WHEN kind IN ('EtcdCluster', 'EtcdRestore') THEN spec END AS spec,
        status->>'phase' AS phase,
        status->'footprint' AS footprint,
        status ? 'clusterID' AS has_formed,
        labels ? 'tapestry.io/policy' AS is_of_policy
    FROM resources
    WHERE kind IN ('EtcdCluster', 'EtcdRestore', 'EtcdBackup', 'EtcdUser', 'Secret')
      AND namespace = $1";

/// One resource of a namespace, as far as limits are concerned.
pub struct Holding {
    pub key: Key,
    pub is_from_api: bool,
    /// Of a cluster or a restore.
    pub spec: Option<Value>,
    pub phase: Option<Phase>,
    pub footprint: Option<Value>,
    pub has_formed: bool,
    pub is_of_policy: bool,
}

impl Holding {
    /// A row as a request is about to write it.
    pub fn ordered(row: &Row) -> Self {
        Self {
            key: row.key.clone(),
            is_from_api: true,
            spec: Some(row.spec.clone()),
            phase: None,
            footprint: None,
            has_formed: false,
            is_of_policy: false,
        }
    }
}

impl Store {
    /// A policy that cannot be read is passed over, as the controllers do. Its status says so.
    pub async fn tenant_rules(
        &self,
        namespace: &str,
        installation: &Policy,
    ) -> Result<TenantRules> {
        let rows = self.shared.policies.ask(()).await?;
        let policies = rows
            .iter()
            .filter_map(|(name, spec)| Some((name.clone(), Deserialize::deserialize(spec).ok()?)));
        Ok(TenantRules::of(namespace, installation, policies))
    }

    /// The policies whose schedules write to a store.
    pub async fn policies_using(&self, store: &str) -> Result<Vec<String>> {
        let rows = self.shared.policies.ask(()).await?;
        let using = rows
            .iter()
            .filter(|(_, spec)| spec["backup"]["storeName"] == store);
        Ok(using.map(|(name, _)| name.clone()).collect())
    }

    pub async fn holdings(&self, namespace: &str) -> Result<Vec<Holding>> {
        read_holdings(&self.pool, namespace).await
    }

    /// Like [`Self::submit`], if `check` finds room beside all that the namespace holds.
    pub async fn submit_if_room<E>(
        &self,
        submission: Submission<'_>,
        check: impl FnOnce(&[Holding]) -> Result<(), E>,
    ) -> Result<Result<bool, E>> {
        let key = &submission.row.key;
        let mut transaction = self.pool.begin_with(deadlines::BEGIN).await?;
        sqlx::query(LOCK_NAMESPACE)
            .bind(&key.namespace)
            .execute(&mut *transaction)
            .await?;
        if let Err(refusal) = check(&read_holdings(&mut *transaction, &key.namespace).await?) {
            transaction.rollback().await?;
            return Ok(Err(refusal));
        }
        let commit = async {
            let is_written = self.submit_in(&mut transaction, &submission).await?;
            transaction.commit().await?;
            Ok(is_written)
        };
        self.conclude(key, commit.await).map(Ok)
    }
}

async fn read_holdings(executor: impl PgExecutor<'_>, namespace: &str) -> Result<Vec<Holding>> {
    let rows = sqlx::query(HOLDINGS)
        .bind(namespace)
        .fetch_all(executor)
        .await?;
    let mut holdings = Vec::new();
    for row in rows {
        let phase: Option<&str> = row.try_get("phase")?;
        let has_formed: Option<bool> = row.try_get("has_formed")?;
        holdings.push(Holding {
            key: read_key(&row)?,
            is_from_api: row.try_get("is_from_api")?,
            spec: row.try_get("spec")?,
            phase: phase.and_then(|phase| phase.parse().ok()),
            footprint: row.try_get("footprint")?,
            has_formed: has_formed == Some(true),
            is_of_policy: row.try_get("is_of_policy")?,
        });
    }
    Ok(holdings)
}
