//! Checks a host pod, reserves room for it, and makes its bound pod.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::PostParams;
use serde_json::Value;

use crate::{
    capacity::ObjectPath,
    k8s::error::{CONFLICT, none_if},
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
    pods::{
        admission,
        context::Context,
        error::Error,
        host_view::node_of,
        loads::load_of,
        translate::{Placement, bound_pod, check_fields, claims_of},
        volumes::bound_claim_for,
    },
};

pub async fn create(
    context: &Context,
    host: &Pod,
    written_spec: &Value,
) -> Result<Arc<Pod>, Error> {
    let namespace = host.namespace();
    admission::check_owner(host)?;
    admission::check_tenant(&context.terms, namespace)?;
    check_fields(host, written_spec, &context.terms.settings)?;
    context.check_namespace(namespace)?;
    context.lent_namespace(namespace)?;
    if !context.unprotected_clusters().is_empty() {
        let message = "the bound cluster takes no pods while it hosts etcd without TLS";
        return Err(Cause::new(Reason::EtcdWithoutTls, message).into());
    }
    let node = open_node(context, host)?;

    let mut claims = BTreeMap::new();
    for claim in claims_of(host) {
        let bound_claim = bound_claim_for(context, namespace, &claim).await?;
        claims.insert(claim, bound_claim);
    }
    let placement = Placement {
        node: node.name().into(),
        claims,
    };
    let desired = bound_pod(host, &context.terms, &placement);
    reserve_room(context, &desired, &node)?;

    let api = context.on_bound::<Pod>(namespace);
    let created = none_if(CONFLICT, api.create(&PostParams::default(), &desired).await);
    match created.map_err(Error::of_lender)? {
        Some(created) => Ok(context.remember_guest(created)),
        None => Err(Error::name_taken("pod", host.name())),
    }
}

fn open_node(context: &Context, host: &Pod) -> Result<Arc<Node>, Cause> {
    let refusal = |why: &str| {
        let message = format!("the node behind {} takes no new pod: {why}", node_of(host));
        Cause::new(Reason::NodeNotLent, message)
    };
    let node = context.nodes.physical(node_of(host));
    let node = node.ok_or_else(|| refusal("gone"))?;
    match context.lending.why_closed(&node) {
        Some(why) => Err(refusal(why)),
        None => Ok(node),
    }
}

/// The host's scheduler keeps to the limits too, but a pod that names its node does not pass it.
fn reserve_room(context: &Context, desired: &Pod, node: &Node) -> Result<(), Cause> {
    let load = load_of(desired, context.binding()).unwrap_or_default();
    let limits = context.lending.limits(node);
    let ledger = &context.lending.ledger;
    let reserved = ledger.reserve(&ObjectPath::of(desired), load, &limits);
    reserved.map_err(|resource| {
        let message =
            format!("the pod would pass the limit on {resource} that is lent of its node");
        Cause::new(Reason::OutOfCapacity, message)
    })?;
    context.nodes.refresh(node.name().into());
    Ok(())
}
