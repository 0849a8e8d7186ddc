//! Brings the virtual Node, the Lease and the CSINode of one physical node up to date.
//!
//! What is already right is not written, and an object that is not this binding's is left alone.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;
use kube::{Api, api::PostParams};
use serde::Serialize;

use super::{
    context::MirrorContext, delete::delete_object, error::Error, heartbeat, render, restraint,
};
use crate::{
    k8s::{
        error::{CONFLICT, none_if},
        watch::Watchable,
    },
    model::{metadata::HasMetadata, status::now},
};

/// At most: adopt the CSINode, take out the drivers that have changed, and put them back.
const MAX_CSI_NODE_WRITES: usize = 3;

pub async fn sync_node(context: &MirrorContext, physical_name: &str) -> Result<(), Error> {
    let virtual_name = context.virtual_names.lock().get(physical_name).cloned();
    let observed = match &virtual_name {
        Some(name) => context.virtual_nodes.get("", name),
        None => None,
    };
    note_pod_cidr(context, physical_name, observed.as_deref());

    let Some(physical) = context.physical_nodes.get("", physical_name) else {
        if let Some(name) = &virtual_name {
            remove_node(context, name, observed.as_deref()).await?;
        }
        context.virtual_names.lock().remove(physical_name);
        return Ok(());
    };

    // A node that is made again under the same name is a new node. The watch event of this delete
    // brings the mirror back here, to create its virtual Node.
    if let Some(name) = &virtual_name
        && let Some(observed) = observed.as_deref()
        && (render::node::is_of_earlier_node(observed, &physical)
            || restraint::is_past_limit(context, name))
    {
        return remove_node(context, name, Some(observed)).await;
    }

    let physical = match &context.source.lending {
        Some(lending) => {
            let csi_node = context.physical_csi_nodes.get("", physical_name);
            Arc::new(lending.node(&physical, csi_node.as_deref(), observed.as_deref()))
        }
        None => physical,
    };
    let observed = match observed {
        Some(observed) => observed,
        None => create_node(context, &physical, virtual_name).await?,
    };
    let node = update_node(context, &physical, observed).await?;
    tokio::try_join!(
        heartbeat::start(context, &node, physical_name),
        sync_csi_node(context, &node, physical_name),
    )?;
    Ok(())
}

fn note_pod_cidr(context: &MirrorContext, physical_name: &str, observed: Option<&Node>) {
    let spec = observed.and_then(|node| node.spec.as_ref());
    let mut with_pod_cidr = context.with_pod_cidr.lock();
    if spec.is_some_and(|spec| spec.pod_cidr.is_some()) {
        with_pod_cidr.insert(physical_name.into());
    } else {
        with_pod_cidr.remove(physical_name);
    }
}

/// Creates or adopts a virtual Node, under the first name that no other Node holds.
async fn create_node(
    context: &MirrorContext,
    physical: &Node,
    earlier_name: Option<String>,
) -> Result<Arc<Node>, Error> {
    let _one_at_a_time = match restraint::limit(context) {
        Some(_) => Some(context.creating.lock().await),
        None => None,
    };
    restraint::check_may_create(context, physical, earlier_name.is_some())?;

    let mut names = Vec::from_iter(earlier_name);
    names.extend(context.source.virtual_names(physical.name()));
    names.dedup();

    let api = context.host_nodes();
    for name in &names {
        let desired = render::node::build(&context.source, name, physical, None);
        let node = create_or_get(&api, &desired).await?;
        if context.source.owns(&node, physical.name()) {
            let physical_name = physical.name().to_owned();
            context
                .virtual_names
                .lock()
                .insert(physical_name, name.clone());
            return Ok(context.virtual_nodes.remember(node));
        }
    }
    Err(Error::NodeNamesTaken { names })
}

async fn update_node(
    context: &MirrorContext,
    physical: &Node,
    mut observed: Arc<Node>,
) -> Result<Arc<Node>, Error> {
    let api = context.host_nodes();
    let params = PostParams::default();

    let desired = render::node::build(&context.source, observed.name(), physical, Some(&observed));
    if desired != *observed {
        let written = api.replace(observed.name(), &params, &desired).await?;
        observed = context.virtual_nodes.remember(written);
    }

    if let Some(status) = render::node::changed_status(physical, &observed) {
        // Without a fresh Lease the host would mark the Node Unknown again at once.
        heartbeat::renew(context, &observed, physical.name()).await?;

        let with_status = Node {
            status: Some(status),
            ..(*observed).clone()
        };
        let written = api
            .replace_status(observed.name(), &params, &with_status)
            .await?;
        observed = context.virtual_nodes.remember(written);
    }
    Ok(observed)
}

async fn sync_csi_node(
    context: &MirrorContext,
    node: &Node,
    physical_name: &str,
) -> Result<(), Error> {
    let api = context.host_csi_nodes();
    let mut observed = context.virtual_csi_nodes.get("", node.name());
    let Some(physical) = context.physical_csi_nodes.get("", physical_name) else {
        if let Some(observed) = observed.as_deref() {
            delete_object(&api, observed).await?;
        }
        return Ok(());
    };

    let source = &context.source;
    let physical = match &source.lending {
        Some(lending) => Arc::new(lending.csi_node(&physical)),
        None => physical,
    };
    for _ in 0..MAX_CSI_NODE_WRITES {
        let next = render::csi_node::build(source, node, &physical, observed.as_deref(), now());
        let Some(desired) = next else {
            break;
        };
        let written = if observed.is_some() {
            api.replace(node.name(), &PostParams::default(), &desired)
                .await?
        } else {
            create_or_get(&api, &desired).await?
        };
        if !source.owns(&written, physical_name) {
            let name = node.name().to_owned();
            return Err(Error::CsiNodeNameTaken { name });
        }
        observed = Some(context.virtual_csi_nodes.remember(written));
    }
    Ok(())
}

async fn create_or_get<K: Watchable + Serialize>(api: &Api<K>, desired: &K) -> kube::Result<K> {
    let created = api.create(&PostParams::default(), desired).await;
    match none_if(CONFLICT, created)? {
        Some(created) => Ok(created),
        None => api.get(desired.name()).await,
    }
}

/// The Node goes last, so that what is left after a crash is found again.
async fn remove_node(
    context: &MirrorContext,
    virtual_name: &str,
    node: Option<&Node>,
) -> Result<(), Error> {
    if let Some(csi_node) = context.virtual_csi_nodes.get("", virtual_name) {
        delete_object(&context.host_csi_nodes(), &*csi_node).await?;
    }
    heartbeat::stop(context, virtual_name).await?;
    if let Some(node) = node {
        delete_object(&context.host_nodes(), node).await?;
    }
    Ok(())
}
