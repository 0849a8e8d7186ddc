//! The two places that hold a cluster's objects. They are the same unless it has a placement.

use super::record::Record;
use crate::{
    etcd::sites::{SiteError, Sites},
    k8s::{owned::OwnedObjects, owner::Owner},
    model::{cluster::EtcdCluster, metadata::HasMetadata},
};

pub fn owner_of(cluster: &EtcdCluster) -> Owner {
    Owner::of(cluster, cluster.name())
}

/// The record, the CAs and the client's certificate: always in the tenant's namespace on the host.
pub fn host_objects(sites: &Sites, cluster: &EtcdCluster) -> OwnedObjects {
    sites.on_host(cluster.namespace(), owner_of(cluster))
}

/// The members and all that they use. They stay in the namespace that the record names, even if
/// the binding's mount namespace changes.
pub fn site_objects(
    sites: &Sites,
    cluster: &EtcdCluster,
    record: Option<&Record>,
) -> Result<OwnedObjects, SiteError> {
    let Some(binding) = cluster.spec.binding() else {
        return Ok(host_objects(sites, cluster));
    };
    let namespace = record.map(|record| record.namespace.as_str());
    sites.on_bound_cluster(binding, namespace, owner_of(cluster))
}
