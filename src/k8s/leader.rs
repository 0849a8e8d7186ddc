//! Leader election on a Lease. Expiry is judged by this process's own clock, from when it saw the
//! Lease last change, so clocks need not agree. A leader stops acting before its Lease can expire.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, Client, api::PostParams};
use tokio::time::{Instant, MissedTickBehavior, interval, timeout, timeout_at};

use super::{client::Fence, ensure_namespace, explain, unless};

const NAME: &str = "tapestry-manager";
const DURATION_SECONDS: u8 = 15;
const ACT_FOR: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const TRY_EVERY: Duration = Duration::from_millis(500);

pub struct Candidate {
    client: Client,
    namespace: String,
    identity: String,
    /// The resource version of another's Lease, and since when it has had it.
    watched: Option<(Option<String>, Instant)>,
}

impl Candidate {
    pub fn new(client: Client, namespace: &str) -> Self {
        let identity = format!(
            "{}_{}",
            std::env::var("HOSTNAME").unwrap_or("tapestry".into()),
            uuid::Uuid::new_v4().simple()
        );
        Self {
            client,
            namespace: namespace.into(),
            identity,
            watched: None,
        }
    }

    fn api(&self) -> Api<Lease> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// Returns once this process leads, with the fence of this term.
    pub async fn win(&mut self) -> Fence {
        let (fence, mut ticks) = (Fence::default(), interval(TRY_EVERY));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut last_error = String::new();
        loop {
            let began = ticks.tick().await.max(Instant::now());
            match self.claim().await.map_err(|error| explain(&error)) {
                Ok(true) => {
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
            match timeout_at(until, self.claim()).await {
                Ok(Ok(true)) if fence.check().is_ok() => fence.extend(began + ACT_FOR),
                Ok(Err(_)) if fence.check().is_ok() => {}
                _ => fence.close(),
            }
        }
    }

    /// Hands over at once.
    pub async fn resign(&self) {
        let release = async {
            let mut lease = self.api().get(NAME).await?;
            let spec = lease.spec.get_or_insert_default();
            if spec
                .holder_identity
                .take_if(|holder| *holder == self.identity)
                .is_some()
            {
                self.api()
                    .replace(NAME, &PostParams::default(), &lease)
                    .await?;
            }
            kube::Result::<()>::Ok(())
        };
        timeout(Duration::from_secs(3), release).await.ok();
    }

    async fn claim(&mut self) -> kube::Result<bool> {
        let mut lease = self.api().get_opt(NAME).await?.unwrap_or_default();
        let version = lease.metadata.resource_version.clone();
        let spec = lease.spec.get_or_insert_default();
        let now = Some(MicroTime(Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            self.watched.take_if(|(watched, _)| *watched != version);
            let (_, since) = self
                .watched
                .get_or_insert((version.clone(), Instant::now()));
            if spec
                .holder_identity
                .as_ref()
                .is_some_and(|holder| !holder.is_empty())
                && since.elapsed().as_secs() < DURATION_SECONDS.into()
            {
                return Ok(false);
            }
            spec.acquire_time = now.clone();
        }
        (
            spec.holder_identity,
            spec.renew_time,
            spec.lease_duration_seconds,
        ) = (
            Some(self.identity.clone()),
            now,
            Some(DURATION_SECONDS.into()),
        );
        lease.metadata.name = Some(NAME.into());
        let written = match version {
            Some(_) => {
                self.api()
                    .replace(NAME, &PostParams::default(), &lease)
                    .await
            }
            None => {
                ensure_namespace(&self.client, &self.namespace).await?;
                self.api().create(&PostParams::default(), &lease).await
            }
        };
        Ok(unless(409, written)?.is_some())
    }
}
