//! Provisions the host's claims of a lent class.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use kube::{
    Api,
    api::{DeleteParams, PostParams, Preconditions},
};
use serde_json::json;

use super::{
    plan::{Observed, Step, plan, volume_of},
    render::{self, BOUND_CLASS, SELECTED_NODE},
};
use crate::{
    k8s::{
        error::{CONFLICT, NOT_FOUND, none_if},
        queue::Requeue,
    },
    model::{
        binding::NODE_NAME,
        labels::Labels,
        lending::is_held_by,
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
    pods::{
        admission,
        context::Context,
        error::Error,
        hold::{hold, patch_metadata, release},
        marks::is_own,
        warnings,
        work::Work,
    },
};

/// Nothing tells a claim that its node has gone.
const WHILE_WAITING: Requeue = Requeue::after_seconds(10);

pub fn is_ordered_from(context: &Context, claim: &PersistentVolumeClaim) -> bool {
    volume_of(claim).is_none() && bound_class_of(context, claim).is_some()
}

fn bound_class_of(context: &Context, claim: &PersistentVolumeClaim) -> Option<String> {
    let name = claim.spec.as_ref()?.storage_class_name.as_deref()?;
    let class = context.view.classes.get("", name)?;
    let class = is_own(&*class, context.binding()).then_some(class)?;
    class.annotation(BOUND_CLASS).map(String::from)
}

pub async fn sync_claim(context: &Context, work: &Work) -> Result<Requeue, Error> {
    let Some(host) = context.view.claims.get(&work.namespace, &work.name) else {
        return Ok(Requeue::Never);
    };
    let is_held = is_held_by(&*host, context.binding());
    let is_due = is_ordered_from(context, &host) && host.annotation(SELECTED_NODE).is_some();
    if !is_held && !is_due {
        return Ok(Requeue::Never);
    }

    let result = provision(context, &host).await;
    if let Err(Error::Refused(cause)) = &result {
        warnings::explain(context, &*host, cause).await?;
    }
    result
}

async fn provision(context: &Context, host: &PersistentVolumeClaim) -> Result<Requeue, Error> {
    let bound = read_bound_claim(context, host).await?;
    let selected = host.annotation(SELECTED_NODE);
    let node = selected.and_then(|name| context.nodes.physical(name));
    let host_volume = context.view.volumes.get("", &render::volume_name(host));

    let step = plan(&Observed {
        host,
        bound: bound.as_ref(),
        has_host_volume: host_volume.is_some(),
        node: node.as_deref().map(HasMetadata::name),
    });
    match step {
        Step::Wait => return Ok(WHILE_WAITING),
        Step::ForgetNode => forget_node(context, host).await?,
        Step::Order { node } => order(context, host, node).await?,
        Step::Move { bound, node } => {
            let patch = json!({"annotations": {SELECTED_NODE: node, NODE_NAME: node}});
            patch_metadata(&context.bound_client, bound, patch).await?;
        }
        Step::Reschedule { bound } => {
            forget_node(context, host).await?;
            let patch = json!({"annotations": {NODE_NAME: null}});
            patch_metadata(&context.bound_client, bound, patch).await?;
        }
        Step::Publish { bound } => publish(context, host, bound).await?,
        Step::Withdraw { bound } => withdraw(context, bound).await?,
        Step::Release => release(&context.host.client, host, context.binding()).await?,
    }
    Ok(Requeue::Never)
}

async fn forget_node(context: &Context, host: &PersistentVolumeClaim) -> Result<(), Error> {
    let patch = json!({"annotations": {SELECTED_NODE: null}});
    let written = patch_metadata(&context.host.client, host, patch).await?;
    context.view.claims.remember(written);
    Ok(())
}

/// A fresh read, since a claim that a cache lacks would be left behind.
async fn read_bound_claim(
    context: &Context,
    host: &PersistentVolumeClaim,
) -> Result<Option<PersistentVolumeClaim>, Error> {
    if !context.is_labelled_as_lent(host.namespace()) {
        return Ok(None);
    }
    let api = context.on_bound::<PersistentVolumeClaim>(host.namespace());
    let name = render::bound_claim_name(host);
    match api.get_opt(&name).await.map_err(Error::of_lender)? {
        Some(claim) if !is_own(&claim, context.binding()) => Err(Error::name_taken("claim", &name)),
        claim => Ok(claim),
    }
}

async fn order(context: &Context, host: &PersistentVolumeClaim, node: &str) -> Result<(), Error> {
    admission::check_tenant(&context.terms, host.namespace())?;
    context.check_namespace(host.namespace())?;
    let offered = &context.terms.settings.storage_classes;
    let Some(class) = bound_class_of(context, host).filter(|class| offered.contains(class)) else {
        let message = "the claim's class is no longer on offer";
        return Err(Cause::new(Reason::StorageUnavailable, message).into());
    };
    let desired = render::bound_claim(context.binding(), host, &class, node)?;

    if !is_held_by(host, context.binding()) {
        let held = hold(&context.host.client, host, context.binding(), Labels::new()).await?;
        context.view.claims.remember(held);
    }
    let api = context.on_bound::<PersistentVolumeClaim>(host.namespace());
    let created = api.create(&PostParams::default(), &desired).await;
    created.map_err(Error::of_lender)?;
    Ok(())
}

async fn publish(
    context: &Context,
    host: &PersistentVolumeClaim,
    bound: &PersistentVolumeClaim,
) -> Result<(), Error> {
    // The volume's arrival in the cache wakes this claim.
    let Some(real) = volume_of(bound).and_then(|name| context.bound.volumes.get("", name)) else {
        return Ok(());
    };
    let desired = render::host_volume(context.binding(), host, bound, &real);
    let api = Api::<PersistentVolume>::all(context.host.client.clone());
    if let Some(created) = none_if(CONFLICT, api.create(&PostParams::default(), &desired).await)? {
        context.view.volumes.remember(created);
    }
    Ok(release(&context.host.client, host, context.binding()).await?)
}

/// Only this very version, which has no volume.
async fn withdraw(context: &Context, bound: &PersistentVolumeClaim) -> Result<(), Error> {
    let params = DeleteParams::default().preconditions(Preconditions {
        uid: bound.metadata.uid.clone(),
        resource_version: bound.metadata.resource_version.clone(),
    });
    let api = context.on_bound::<PersistentVolumeClaim>(bound.namespace());
    none_if(NOT_FOUND, api.delete(bound.name(), &params).await)?;
    Ok(())
}
