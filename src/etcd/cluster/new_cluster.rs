//! Lets a cluster in that has never been started: gives it its policies' defaults, and checks its spec.

use crate::{
    etcd::context::Context,
    k8s::{host::Host, queue::Requeue, resource::replace_spec},
    model::{
        binding::ClusterBindingSpec,
        cluster::EtcdCluster,
        cluster_status::EtcdClusterStatus,
        labels::Origin,
        lending::NEEDS_TLS,
        metadata::HasMetadata,
        object::to_json,
        reason::{Cause, Reason},
    },
};

/// Room can come about with no word to this cluster.
const RETRY_WHEN_LIMITED: Requeue = Requeue::after_seconds(5);

/// `None` if it may be started now.
pub async fn hold_back(
    context: &Context,
    cluster: &EtcdCluster,
    status: &mut EtcdClusterStatus,
) -> kube::Result<Option<Requeue>> {
    let host = &context.host;
    let rules = host.tenant_rules(cluster.namespace());
    // REST has put the defaults in, and Postgres owns that spec.
    if cluster.origin() == Origin::Kubernetes {
        let spec = rules.with_late_defaults(&cluster.spec, &host.policy);
        if spec != cluster.spec {
            replace_spec(host, cluster, &to_json(&spec)).await?;
            return Ok(Some(Requeue::Now));
        }
    }
    let (cause, requeue) = if let Some(refusal) = cluster.refusal(&host.policy) {
        (Cause::new(Reason::InvalidSpec, refusal), Requeue::Never)
    } else if is_open_to_pods(host, cluster) {
        let message = format!("spec.security.tls.enabled {NEEDS_TLS}");
        (
            Cause::new(Reason::EtcdWithoutTls, message),
            RETRY_WHEN_LIMITED,
        )
    } else if let Some(cause) = context.ledger.admit_new(host, &rules, cluster) {
        (cause, RETRY_WHEN_LIMITED)
    } else {
        return Ok(None);
    };
    status
        .common
        .update(cluster.generation(), host.now())
        .failed(&cause);
    Ok(Some(requeue))
}

fn is_open_to_pods(host: &Host, cluster: &EtcdCluster) -> bool {
    let name = cluster.spec.binding();
    let binding = name.and_then(|name| host.get::<ClusterBindingSpec>("", name));
    !cluster.spec.security.tls.enabled && binding.is_some_and(|binding| binding.lends())
}
