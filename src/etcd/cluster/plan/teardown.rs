//! What is removed from the site of a cluster that has been deleted.

use crate::{
    etcd::cluster::record::Record,
    model::cluster::{DeletionPolicy, EtcdCluster},
};

/// The StatefulSets, Jobs, Services, disruption budget and pods always go.
#[derive(Debug, PartialEq)]
pub struct SiteTeardown {
    pub claims: DeletionPolicy,
    /// The Secrets and ConfigMaps go when all else has. On the host the record is among them, and
    /// they are removed with the host's own.
    pub deletes_secrets_and_config_maps: bool,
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
        claims: cluster.spec.deletion_policy,
        deletes_secrets_and_config_maps: cluster.spec.placement.is_some(),
    })
}
