//! Renews the Leases of virtual Nodes. The renewals stop with the mirror, which is how the host
//! learns that the bound cluster is away.

use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::{
    api::{coordination::v1::Lease, core::v1::Node},
    apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry,
};
use kube::api::PostParams;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep_until};

use super::{
    context::{MirrorContext, RenewedLease},
    delete::delete_object,
    error::Error,
    render,
    source::physical_name_of,
};
use crate::{
    k8s::error::{CONFLICT, NOT_FOUND, none_if},
    model::{binding::BINDING_LABEL, metadata::HasMetadata},
};

const RENEW_EVERY: Duration = Duration::from_secs(10);

/// Gives a virtual Node its first heartbeat, unless it has had it.
pub async fn start(context: &MirrorContext, node: &Node, physical_name: &str) -> Result<(), Error> {
    if has_started(context, node) {
        return Ok(());
    }
    renew(context, node, physical_name).await
}

fn has_started(context: &MirrorContext, node: &Node) -> bool {
    let leases = context.leases.lock();
    let lease = leases.get(node.name());
    lease.is_some_and(|lease| lease.node_uid == node.uid())
}

pub async fn renew(context: &MirrorContext, node: &Node, physical_name: &str) -> Result<(), Error> {
    let api = context.host_leases();
    let params = PostParams::default();
    let mut lease = render::lease::build(&context.source, node, physical_name, Timestamp::now());

    // Only a renewal that succeeds puts the entry back, so after a failure `start` tries again.
    let previous = context.leases.lock().remove(node.name());
    lease.metadata.resource_version = previous.and_then(|previous| previous.resource_version);

    let result = if lease.metadata.resource_version.is_some() {
        // One empty entry clears the record of field owners, which is much of what a heartbeat
        // costs the API server.
        lease.metadata.managed_fields = Some(vec![ManagedFieldsEntry::default()]);
        api.replace(node.name(), &params, &lease).await
    } else {
        api.create(&params, &lease).await
    };
    let written = match none_if(CONFLICT, result)? {
        Some(written) => written,
        None => overwrite_if_owned(context, lease, physical_name).await?,
    };

    let renewed = RenewedLease {
        node_uid: node.uid().to_owned(),
        resource_version: written.metadata.resource_version,
    };
    context.leases.lock().insert(node.name().into(), renewed);
    Ok(())
}

/// After a conflict, writes over the Lease that is there, unless it is someone else's.
async fn overwrite_if_owned(
    context: &MirrorContext,
    mut desired: Lease,
    physical_name: &str,
) -> Result<Lease, Error> {
    let api = context.host_leases();
    let observed = api.get(desired.name()).await?;
    if !context.source.owns(&observed, physical_name) {
        let name = desired.name().to_owned();
        return Err(Error::LeaseNameTaken { name });
    }

    desired.metadata.resource_version = observed.metadata.resource_version;
    let params = PostParams::default();
    Ok(api.replace(desired.name(), &params, &desired).await?)
}

/// Ends a virtual Node's heartbeats, and deletes its Lease.
pub async fn stop(context: &MirrorContext, virtual_name: &str) -> Result<(), Error> {
    context.leases.lock().remove(virtual_name);

    let api = context.host_leases();
    let Some(lease) = none_if(NOT_FOUND, api.get(virtual_name).await)? else {
        return Ok(());
    };
    if lease.label(BINDING_LABEL) == Some(context.source.binding.as_str()) {
        delete_object(&api, &lease).await?;
    }
    Ok(())
}

/// Never returns.
pub async fn keep_renewing(context: &MirrorContext, concurrency: usize) {
    let mut ticks = interval(RENEW_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    // The first tick comes at once.
    ticks.tick().await;
    loop {
        ticks.tick().await;
        renew_all(context, concurrency).await;
    }
}

/// Spreads the renewals over the period. All at once, a large cluster's heartbeats would hold up
/// the host's other requests.
async fn renew_all(context: &MirrorContext, concurrency: usize) {
    let names = context.virtual_nodes.names();
    let began = Instant::now();
    let gap = RENEW_EVERY.div_f64(names.len() as f64 + 1.0);

    let renewal = |(name, index): (String, u32)| renew_at(context, name, began + gap * index);
    stream::iter(names.into_iter().zip(0_u32..))
        .for_each_concurrent(concurrency, renewal)
        .await;
}

/// A Lease that cannot be renewed is handed to the queue, which reports the error and retries.
async fn renew_at(context: &MirrorContext, virtual_name: String, at: Instant) {
    sleep_until(at).await;

    let Some(node) = context.virtual_nodes.get("", &virtual_name) else {
        return;
    };
    let Some(physical_name) = physical_name_of(&*node) else {
        return;
    };
    let is_renewable = context.leases.lock().contains_key(&virtual_name);
    if !is_renewable {
        return;
    }

    if renew(context, &node, physical_name).await.is_err() {
        context.queue.wake(physical_name.to_owned());
    }
}
