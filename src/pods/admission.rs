//! Whether a tenant's pod or claim may go to the bound cluster at all. No I/O.

use k8s_openapi::api::core::v1::{Namespace, Pod};

use super::terms::Terms;
use crate::{
    k8s::{cache::Cache, host::Host},
    model::{
        cluster::EtcdCluster,
        kind::Kind,
        labels::INSTANCE,
        lending::LENT_TO,
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

const ENFORCED_LEVEL: &str = "pod-security.kubernetes.io/enforce";

pub fn check_tenant(terms: &Terms, namespace: &str) -> Result<(), Cause> {
    let binding = &terms.binding;
    if terms.is_closing {
        let message = format!("the ClusterBinding {binding} takes nothing new");
        return Err(Cause::new(Reason::Closing, message));
    }
    if !terms.has_tenant(namespace) {
        let message =
            format!("{namespace} is not in spec.pods.namespaces of the ClusterBinding {binding}");
        return Err(Cause::new(Reason::NamespaceNotLent, message));
    }
    Ok(())
}

/// `lent` is the bound cluster's namespace `name`, if it has the binding's label.
pub fn check_namespace(
    host: &Host,
    binding: &str,
    name: &str,
    lent: Option<&Namespace>,
) -> Result<(), Cause> {
    let refuse = |why: &str| {
        let message = format!("the bound cluster's namespace {name} {why}");
        Err(Cause::new(Reason::NamespaceNotLent, message))
    };
    let Some(lent) = lent else {
        return refuse(&format!(
            "is missing, or lacks the label {LENT_TO}={binding}"
        ));
    };
    if lent.is_terminating() {
        return refuse("is being deleted");
    }
    if !matches!(lent.label(ENFORCED_LEVEL), Some("baseline" | "restricted")) {
        return refuse(&format!(
            "needs the label {ENFORCED_LEVEL}, with baseline or restricted"
        ));
    }
    let bindings = host.cache(Kind::ClusterBinding).all();
    if bindings
        .iter()
        .any(|any| any.data["spec"]["mountNamespace"] == name)
    {
        return refuse("is a binding's mountNamespace, where etcd keeps its volumes and keys");
    }
    Ok(())
}

/// A DaemonSet's pod is about its node, and a lent node is not the host's to look after.
pub fn check_owner(pod: &Pod) -> Result<(), Cause> {
    let mut owners = pod.metadata.owner_references.iter().flatten();
    if !owners.any(|owner| owner.kind == "DaemonSet") {
        return Ok(());
    }
    let message = "a DaemonSet's pod does not run on a virtual Node, and holds up its rollout; give \
        the DaemonSet a required node affinity with the expression `type NotIn [virtual-kubelet]`";
    Err(Cause::new(Reason::DaemonSetPod, message))
}

/// The etcd clusters without TLS that run on a binding, as `NAMESPACE/NAME`. Some networks ignore
/// NetworkPolicy, so any pod there could read them.
///
/// A tenant can forge a cluster's status, so this goes by the pods in the mount namespace.
pub fn unprotected_clusters(host: &Host, terms: &Terms, bound_pods: &Cache<Pod>) -> Vec<String> {
    let mut unprotected = Vec::new();
    for raw in host.cache(Kind::EtcdCluster).all() {
        let spec = &raw.data["spec"];
        let is_placed_here = spec["placement"]["clusterBinding"] == terms.binding;
        if is_placed_here
            && spec["security"]["tls"]["enabled"] == false
            && let Ok(cluster) = EtcdCluster::read(&raw)
        {
            let instance = cluster.instance();
            let pods = bound_pods.within(&terms.mount_namespace, "");
            if pods
                .iter()
                .any(|pod| pod.label(INSTANCE) == Some(&instance))
            {
                unprotected.push(format!("{}/{}", cluster.namespace(), cluster.name()));
            }
        }
    }
    unprotected
}
