//! What is removed from the site of a cluster that has been deleted.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use crate::{
    etcd::cluster::{claim_marks::ClaimMarks, names::RETAINED_LABEL, record::Record},
    k8s::resource::DeleteReason,
    model::{
        cluster::{DeletionPolicy, EtcdCluster},
        metadata::HasMetadata,
    },
};

/// The StatefulSets, Jobs, Services, disruption budget and pods always go.
#[derive(Debug, PartialEq)]
pub struct SiteTeardown {
    policy: DeletionPolicy,
    /// No user asked for this delete: a restore did, in the belief that the cluster has no data.
    is_unasked: bool,
    /// The Secrets and ConfigMaps go when all else has. On the host the record is among them, and
    /// they are removed with the host's own.
    pub deletes_secrets_and_config_maps: bool,
}

#[derive(Debug, PartialEq)]
pub enum ClaimFate {
    Delete,
    /// Label it as having outlived its cluster.
    Retain,
    Leave,
}

impl SiteTeardown {
    /// A claim that has outlived its cluster once is the user's from then on. The policy of a cluster
    /// that came back from an old database does not reach it.
    pub fn fate_of(&self, claim: &PersistentVolumeClaim) -> ClaimFate {
        if claim.label(RETAINED_LABEL).is_some() {
            return ClaimFate::Leave;
        }
        let has_served = ClaimMarks::on(claim).cluster_id.is_some();
        if self.policy == DeletionPolicy::Retain || (self.is_unasked && has_served) {
            return ClaimFate::Retain;
        }
        ClaimFate::Delete
    }
}

/// `None` for a cluster that was never allowed onto its bound cluster, and so left nothing there.
pub fn site_teardown(
    cluster: &EtcdCluster,
    record: Option<&Record>,
    is_placement_allowed: bool,
) -> Option<SiteTeardown> {
    let has_had_members = record.is_some() || !cluster.status.members.is_empty();
    if !has_had_members && !is_placement_allowed {
        return None;
    }
    Some(SiteTeardown {
        policy: cluster.spec.deletion_policy,
        is_unasked: DeleteReason::Unfilled.is_on(cluster),
        deletes_secrets_and_config_maps: cluster.spec.placement.is_some(),
    })
}
