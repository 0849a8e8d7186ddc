//! Runs the bridge and the controllers for as long as this process is the leader.

use std::{sync::Arc, time::Duration};

use kube::api::DynamicObject;
use tokio::{task::JoinSet, time::interval};
use tokio_util::sync::CancellationToken;

use super::settings::Settings;
use crate::{
    binding::Bindings,
    bridge::Bridge,
    etcd::Etcd,
    k8s::{self, client, host::Host, leader::Candidate},
    metrics::{METRICS, labels},
    model::kind::Key,
    store::Store,
};

pub async fn run(
    settings: &Settings,
    agent_image: String,
    config: kube::Config,
    store: Store,
    shutdown: &CancellationToken,
) -> anyhow::Result<()> {
    let policy = settings.policy();
    let mut candidate = Candidate::new(client::connect(config.clone(), None)?, &policy.namespace);
    let leading = |value| METRICS.leader.get_or_create(&labels([])).set(value);
    leading(0.0);
    while let Some(fence) = shutdown.run_until_cancelled(candidate.win()).await {
        tracing::info!("this worker leads");
        leading(1.0);
        let host = Host::new(
            client::connect(config.clone(), Some(fence.clone()))?,
            fence.clone(),
            policy.clone(),
        );
        let mut tasks = start(settings, &agent_image, host, store.clone());
        tokio::select! {
            () = candidate.hold(&fence) => tracing::warn!("this worker lost the Lease"),
            () = shutdown.cancelled() => {}
            _ = tasks.join_next() => tracing::error!("a controller stopped; starting them all again"),
        }
        fence.close();
        tasks.shutdown().await;
        leading(0.0);
        METRICS.clear_leader_gauges();
    }
    candidate.resign().await;
    Ok(())
}

fn start(settings: &Settings, agent_image: &str, host: Arc<Host>, store: Store) -> JoinSet<()> {
    let bridge = Arc::new(Bridge {
        host: host.clone(),
        store,
        queue: Default::default(),
    });
    let bindings = Bindings::new(host.clone(), settings.mirror_concurrency.get());
    let etcd = Etcd::new(host.clone(), bindings.clone(), agent_image, settings.dial);
    let mut tasks = JoinSet::new();
    tasks.spawn(bridge.clone().run());
    tasks.spawn(bindings.clone().run());
    tasks.spawn(etcd.clone().run());
    let install_crds = settings.install_crds;
    tasks.spawn(async move {
        let mut ticks = interval(Duration::from_secs(2));
        ticks.tick().await;
        while install_crds && let Err(error) = host.install_crds().await {
            tracing::warn!(
                error = k8s::explain(error.as_ref()),
                "cannot install the CRDs"
            );
            ticks.tick().await;
        }
        let on_change = |key: Key, resource: &DynamicObject| {
            bindings.notice(&key, resource);
            etcd.notice(&key, resource);
            bridge.queue.wake(key);
        };
        host.watch(on_change).await;
    });
    tasks
}
