//! Runs the bridge and the controllers for as long as this process is the leader.
//!
//! Each term of leadership gets new clients, caches and controllers, so nothing that one term
//! believed is carried into the next.

use std::{sync::Arc, time::Duration};

use kube::api::DynamicObject;
use tokio::{task::JoinSet, time::interval};
use tokio_util::sync::CancellationToken;

use super::settings::Settings;
use crate::{
    binding::Bindings,
    bridge::Bridge,
    etcd::EtcdControllers,
    k8s::{client, host::Host, leader::Candidate},
    kubelet,
    metrics::{METRICS, label_set},
    model::kind::Key,
    pods::Runners,
    store::Store,
};

const RETRY_CRDS_EVERY: Duration = Duration::from_secs(2);

/// Returns after `shutdown` is cancelled, once the Lease has been handed over.
pub async fn run(
    settings: &Settings,
    agent_image: &str,
    host_config: kube::Config,
    store: Store,
    shutdown: &CancellationToken,
) -> anyhow::Result<()> {
    let policy = settings.policy();
    let election_client = client::connect(host_config.clone(), None)?;
    let mut candidate = Candidate::new(election_client, &policy.namespace);
    set_leader_gauge(0.0);

    while let Some(fence) = shutdown.run_until_cancelled(candidate.win()).await {
        tracing::info!("this worker leads");
        set_leader_gauge(1.0);

        let fenced_client = client::connect(host_config.clone(), Some(fence.clone()))?;
        let host = Host::new(fenced_client, fence.clone(), policy.clone());
        let mut tasks = start_controllers(settings, agent_image, host, store.clone());
        tokio::select! {
            () = candidate.hold(&fence) => tracing::warn!("this worker lost the Lease"),
            () = shutdown.cancelled() => {}
            _ = tasks.join_next() => {
                tracing::error!("a controller stopped; starting them all again");
            }
        }

        fence.close();
        tasks.shutdown().await;
        set_leader_gauge(0.0);
        METRICS.clear_leader_gauges();
    }

    candidate.resign().await;
    Ok(())
}

fn set_leader_gauge(value: f64) {
    METRICS.leader.get_or_create(&label_set([])).set(value);
}

/// None of the tasks ends unless it panics.
fn start_controllers(
    settings: &Settings,
    agent_image: &str,
    host: Arc<Host>,
    store: Store,
) -> JoinSet<()> {
    let bridge = Bridge::new(host.clone(), store);
    let runners = Runners::new(host.clone(), settings.kubelet_address());
    let bindings = Bindings::new(
        host.clone(),
        runners.clone(),
        settings.mirror_concurrency.get(),
    );
    let etcd = EtcdControllers::new(host.clone(), bindings.clone(), agent_image, settings.dial);

    let mut tasks = JoinSet::new();
    tasks.spawn(bridge.clone().run());
    tasks.spawn(bindings.clone().run());
    if let Some(address) = settings.kubelet_address() {
        let signer = settings.kubelet_certificate;
        tasks.spawn(kubelet::serve(host.clone(), runners, address, signer));
    }
    let (witness, controllers) = (bridge.clone(), etcd.clone());
    tasks.spawn(async move {
        witness.pass_on_later_statuses().await;
        controllers.run().await;
    });

    let should_install_crds = settings.install_crds;
    tasks.spawn(async move {
        if should_install_crds {
            install_crds_until_done(&host).await;
        }
        let on_change = |key: Key, resource: &DynamicObject| {
            bindings.on_resource_change(&key, resource);
            etcd.on_resource_change(&key, resource);
            bridge.wake(key);
        };
        host.watch(on_change).await;
    });
    tasks
}

async fn install_crds_until_done(host: &Host) {
    let mut ticks = interval(RETRY_CRDS_EVERY);
    loop {
        ticks.tick().await;
        let Err(error) = host.install_crds().await else {
            return;
        };
        tracing::warn!(error = error.to_string(), "cannot install the CRDs");
    }
}
