//! What keeps the mirror from making a virtual Node: the binding's limit, and a host that deletes it.

use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Node;

use super::{context::MirrorContext, error::Error};
use crate::model::{metadata::HasMetadata, readiness::is_node_ready};

const REMAKE_EVERY: Duration = Duration::from_secs(300);

/// Some clouds delete a Node that is not Ready within seconds, however often it is made. `is_remade`
/// says that the node has had a virtual Node.
pub fn check_may_create(
    context: &MirrorContext,
    physical: &Node,
    is_remade: bool,
) -> Result<(), Error> {
    if let Some(limit) = limit(context)
        && context.virtual_nodes.count() >= limit
    {
        return Err(Error::TooManyNodes { limit });
    }

    let mut remade_at = context.remade_at.lock();
    remade_at.retain(|_, at| at.elapsed() < REMAKE_EVERY);
    if !is_remade || is_node_ready(physical) {
        return Ok(());
    }
    if remade_at.contains_key(physical.name()) {
        return Err(Error::DeletedByHost);
    }
    remade_at.insert(physical.name().into(), Instant::now());
    Ok(())
}

/// When a limit is lowered, the Nodes that are last by name go.
pub fn is_past_limit(context: &MirrorContext, virtual_name: &str) -> bool {
    let Some(limit) = limit(context).filter(|limit| context.virtual_nodes.count() > *limit) else {
        return false;
    };
    let names = context.virtual_nodes.names();
    names.iter().skip(limit).any(|name| name == virtual_name)
}

pub fn limit(context: &MirrorContext) -> Option<usize> {
    context.source.settings.max_nodes?.try_into().ok()
}
