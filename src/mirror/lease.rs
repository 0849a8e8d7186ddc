//! The heartbeats of virtual Nodes. They stop with the mirror, so the host learns that the cluster is away.

use std::{collections::HashMap, time::Duration};

use anyhow::ensure;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::{
    api::{
        coordination::v1::{Lease, LeaseSpec},
        core::v1::Node,
    },
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{Api, api::PostParams};
use parking_lot::Mutex;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep_until};

use super::{State, physical_name, sync::delete};
use crate::{
    k8s::{has_code, unless},
    model::{binding::BINDING_LABEL, marks::Marked},
};

pub const NAMESPACE: &str = "kube-node-lease";
const RENEW_EVERY: Duration = Duration::from_secs(10);
const DURATION_SECONDS: i32 = 40;

/// By virtual name: the UID of the Node, and the resource version of its Lease.
#[derive(Default)]
pub struct Leases(Mutex<HashMap<String, (String, Option<String>)>>);

fn api(state: &State) -> Api<Lease> {
    Api::namespaced(state.host.clone(), NAMESPACE)
}

/// Gives a Node its first heartbeat.
pub async fn start(state: &State, node: &Node, physical: &str) -> anyhow::Result<()> {
    let beating = state
        .leases
        .0
        .lock()
        .get(node.name())
        .is_some_and(|(uid, _)| uid == node.uid());
    if beating {
        Ok(())
    } else {
        renew(state, node, physical).await
    }
}

pub async fn renew(state: &State, node: &Node, physical: &str) -> anyhow::Result<()> {
    let (api, params) = (api(state), PostParams::default());
    let spec = LeaseSpec {
        holder_identity: Some(node.name().into()),
        lease_duration_seconds: Some(DURATION_SECONDS),
        renew_time: Some(MicroTime(Timestamp::now())),
        ..Default::default()
    };
    let mut lease = Lease {
        metadata: state.source.dependant(Default::default(), node, physical),
        spec: Some(spec),
    };
    lease.metadata.resource_version = state
        .leases
        .0
        .lock()
        .remove(node.name())
        .and_then(|(_, version)| version);
    let first = if lease.metadata.resource_version.is_some() {
        // This clears the record of field owners, which is much of what a heartbeat costs the API server.
        lease.metadata.managed_fields = Some(vec![Default::default()]);
        api.replace(node.name(), &params, &lease).await
    } else {
        api.create(&params, &lease).await
    };
    let written = match first {
        Err(error) if has_code(&error, 409) => {
            let holder = api.get(node.name()).await?;
            ensure!(
                state.source.owns(&holder, physical),
                "the Lease {NAMESPACE}/{} exists and is not this binding's; remove it",
                node.name()
            );
            lease.metadata.resource_version = holder.metadata.resource_version;
            api.replace(node.name(), &params, &lease).await?
        }
        written => written?,
    };
    state.leases.0.lock().insert(
        node.name().into(),
        (node.uid().into(), written.metadata.resource_version),
    );
    Ok(())
}

pub async fn end(state: &State, name: &str) -> anyhow::Result<()> {
    state.leases.0.lock().remove(name);
    let lease = unless(404, api(state).get(name).await)?
        .filter(|lease| lease.label(BINDING_LABEL) == Some(&state.source.binding));
    delete(&api(state), lease.as_ref()).await
}

/// Never returns. A Lease that cannot be renewed is handed to the queue, which reports and retries.
pub async fn keep_renewing(state: &State, concurrency: usize) {
    let mut ticks = interval(RENEW_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    ticks.tick().await;
    loop {
        ticks.tick().await;
        // All at once, a large cluster's heartbeats would hold up the host's other requests.
        let names: Vec<_> = state
            .nodes
            .all()
            .iter()
            .map(|node| node.name().to_owned())
            .collect();
        let (began, gap) = (
            Instant::now(),
            RENEW_EVERY.div_f64(names.len() as f64 + 1.0),
        );
        let beat = async |(name, place): (String, u32)| {
            sleep_until(began + gap * place).await;
            let Some(node) = state.nodes.get("", &name) else {
                return;
            };
            let Some(physical) =
                physical_name(&*node).filter(|_| state.leases.0.lock().contains_key(node.name()))
            else {
                return;
            };
            if renew(state, &node, physical).await.is_err() {
                state.queue.wake(physical.into());
            }
        };
        stream::iter(names.into_iter().zip(0..))
            .for_each_concurrent(concurrency, beat)
            .await;
    }
}
