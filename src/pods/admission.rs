//! Whether a tenant's pod or claim may go to the bound cluster at all. No I/O.

use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::api::DynamicObject;
use serde_json::Value;

use super::terms::Terms;
use crate::{
    k8s::host::Host,
    model::{
        kind::Kind,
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
pub fn unprotected_clusters(host: &Host, binding: &str) -> Vec<String> {
    let clusters = host.cache(Kind::EtcdCluster).all();
    clusters
        .iter()
        .filter(|cluster| runs_without_tls(cluster, binding))
        .map(|cluster| format!("{}/{}", cluster.namespace(), cluster.name()))
        .collect()
}

fn runs_without_tls(cluster: &DynamicObject, binding: &str) -> bool {
    let spec = &cluster.data["spec"];
    let members = cluster.data["status"]["members"].as_array();
    spec["placement"]["clusterBinding"] == binding
        && spec["security"]["tls"]["enabled"] == Value::Bool(false)
        && members.is_some_and(|members| !members.is_empty())
}
