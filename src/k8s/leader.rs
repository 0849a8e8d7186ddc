//! Leader election on a Lease. Expiry is judged by this process's own clock, from when it saw the
//! Lease last change, so clocks need not agree. A leader stops acting before its Lease can expire.
//!
//! kube-runtime has no leader election. It is written here because the winner must get a
//! [`Fence`], which stops each request of a process that was frozen past its term.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, Client, api::PostParams};
use tokio::time::{Instant, MissedTickBehavior, interval, timeout, timeout_at};

use super::{
    client::Fence,
    error::{CONFLICT, explain, none_if},
    namespace::ensure_namespace,
};

const LEASE_NAME: &str = "tapestry-manager";
const LEASE_SECONDS: u8 = 15;
/// How long after a renewal the leader may act. The rest of the Lease lets its last requests end.
const ACT_FOR: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const TRY_EVERY: Duration = Duration::from_millis(500);
const RESIGN_DEADLINE: Duration = Duration::from_secs(3);

pub struct Candidate {
    client: Client,
    namespace: String,
    identity: String,
    last_change: Option<LeaseChange>,
}

/// When this process first saw a version of the Lease that another holds.
struct LeaseChange {
    version: Option<String>,
    seen_at: Instant,
}

impl Candidate {
    pub fn new(client: Client, namespace: &str) -> Self {
        let hostname = std::env::var("HOSTNAME").unwrap_or("tapestry".into());
        Self {
            client,
            namespace: namespace.into(),
            identity: format!("{hostname}_{}", uuid::Uuid::new_v4().simple()),
            last_change: None,
        }
    }

    fn api(&self) -> Api<Lease> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// Returns once this process leads, with the fence of this term.
    pub async fn win(&mut self) -> Fence {
        let mut ticks = interval(TRY_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut last_error = String::new();
        loop {
            ticks.tick().await;
            let began = Instant::now();
            match self
                .try_to_take_lease()
                .await
                .map_err(|error| explain(&error))
            {
                Ok(true) => {
                    let fence = Fence::default();
                    fence.extend(began + ACT_FOR);
                    return fence;
                }
                Err(error) if error != last_error => {
                    tracing::warn!(error, "cannot take part in the leader election");
                    last_error = error;
                }
                _ => {}
            }
        }
    }

    /// Renews the Lease, and returns when the term has ended.
    pub async fn hold(&mut self, fence: &Fence) {
        let mut ticks = interval(RENEW_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while let Some(until) = fence.until() {
            ticks.tick().await;
            let began = Instant::now();
            let renewal = timeout_at(until, self.try_to_take_lease()).await;
            let is_in_term = fence.check().is_ok();
            match renewal {
                Ok(Ok(true)) if is_in_term => fence.extend(began + ACT_FOR),
                // A failed renewal is tried again for as long as the term lasts.
                Ok(Err(_)) if is_in_term => {}
                _ => fence.close(),
            }
        }
    }

    /// Hands over at once. If that fails, the Lease expires by itself.
    pub async fn resign(&self) {
        timeout(RESIGN_DEADLINE, self.release_lease()).await.ok();
    }

    async fn release_lease(&self) -> kube::Result<()> {
        let api = self.api();
        let mut lease = api.get(LEASE_NAME).await?;
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.as_ref() == Some(&self.identity) {
            spec.holder_identity = None;
            api.replace(LEASE_NAME, &PostParams::default(), &lease)
                .await?;
        }
        Ok(())
    }

    /// Takes or renews the Lease. False if another holds it, or took it first.
    async fn try_to_take_lease(&mut self) -> kube::Result<bool> {
        let api = self.api();
        let mut lease = api.get_opt(LEASE_NAME).await?.unwrap_or_default();
        let version = lease.metadata.resource_version.clone();
        let now = MicroTime(Timestamp::now());

        let spec = lease.spec.get_or_insert_default();
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        if holder != self.identity {
            let has_expired = self.unchanged_for(&version).as_secs() >= LEASE_SECONDS.into();
            if !holder.is_empty() && !has_expired {
                return Ok(false);
            }
            spec.acquire_time = Some(now.clone());
        }
        spec.holder_identity = Some(self.identity.clone());
        spec.renew_time = Some(now);
        spec.lease_duration_seconds = Some(LEASE_SECONDS.into());
        lease.metadata.name = Some(LEASE_NAME.into());

        let written = if version.is_some() {
            api.replace(LEASE_NAME, &PostParams::default(), &lease)
                .await
        } else {
            ensure_namespace(&self.client, &self.namespace).await?;
            api.create(&PostParams::default(), &lease).await
        };
        Ok(none_if(CONFLICT, written)?.is_some())
    }

    /// How long this process has seen the Lease at `version`.
    fn unchanged_for(&mut self, version: &Option<String>) -> Duration {
        self.last_change
            .take_if(|change| change.version != *version);
        let change = self.last_change.get_or_insert_with(|| LeaseChange {
            version: version.clone(),
            seen_at: Instant::now(),
        });
        change.seen_at.elapsed()
    }
}
