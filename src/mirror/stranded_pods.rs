//! Ends the pods that are deleted while they are on a virtual Node.
//!
//! A pod that tolerates every taint can be put on one, and never starts. Its deletion then waits for a
//! kubelet to confirm it, for good, and holds up its namespace's. Nothing ever ran, so it is confirmed here.
//! A pod that a binding has handed to its cluster is left to that binding.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{Api, Client, runtime::watcher};

use super::error::Error;
use crate::model::binding::is_virtual_node;
use crate::{
    k8s::{
        error::{NOT_FOUND, none_if},
        queue::{Limits, Queue, Requeue},
        resource::same_uid,
        watch::watch_selection,
    },
    model::{binding::BINDING_LABEL, labels, lending::is_held_by, metadata::HasMetadata},
};

/// The pods that have a node and have not started. They are few, so the watch is cheap.
const NOT_STARTED: &str = "status.phase=Pending,spec.nodeName!=";

/// Never returns.
pub async fn keep_ending(host: Client) {
    let queue = Queue::<String>::default();
    let selection = watcher::Config::default().fields(NOT_STARTED);
    let watch = watch_selection(Api::<Pod>::all(host.clone()), selection, |pod| {
        if node_of_deleted(&pod).is_some() {
            queue.wake(format!("{}/{}", pod.namespace(), pod.name()));
        }
    });
    let limits = Limits {
        name: "stranded-pods",
        concurrency: 4,
        per_tenant: 4,
        deadline: Duration::from_secs(60),
        longest_backoff: Duration::from_secs(30),
    };
    tokio::join!(watch, queue.run(limits, |path| end(host.clone(), path)));
}

/// The node of a pod that waits for its kubelet to end it, if that may be a virtual Node.
fn node_of_deleted(pod: &Pod) -> Option<&str> {
    let node = pod.spec.as_ref()?.node_name.as_deref()?;
    let has_grace_period = pod.metadata.deletion_grace_period_seconds? > 0;
    (has_grace_period && is_virtual_node(node)).then_some(node)
}

async fn end(host: Client, path: String) -> Result<Requeue, Error> {
    let (namespace, name) = path.split_once('/').unwrap_or_default();
    let pods = Api::<Pod>::namespaced(host.clone(), namespace);
    if let Some(pod) = pods.get_opt(name).await?
        && let Some(node) = node_of_deleted(&pod)
        && let Some(node) = Api::<Node>::all(host).get_opt(node).await?
        && node.label(labels::MANAGED_BY) == Some(labels::TAPESTRY)
        && let Some(binding) = node.label(BINDING_LABEL)
        && !is_held_by(&pod, binding)
    {
        let at_once = same_uid(&pod).grace_period(0);
        none_if(NOT_FOUND, pods.delete(name, &at_once).await)?;
    }
    Ok(Requeue::Never)
}
