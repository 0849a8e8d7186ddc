//! Finds the ID that a cluster had before its resource was made again from a plain manifest.
//!
//! GitOps tools and `kubectl replace` leave the ID annotation out. The resource then takes its UID as
//! its ID, under which it has no objects, and would start empty beside its own data.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::ConfigMap;

use super::{
    claim_marks::ClaimMarks,
    error::Error,
    objects::{KubernetesState, parse_record},
};
use crate::{
    k8s::{owned::OwnedObjects, owner::CLUSTER_LABEL},
    model::{cluster::EtcdCluster, labels, metadata::HasMetadata},
};

/// `None` if the resource's ID stands: it was given one, has objects under it, or had no other.
pub async fn earlier_id(
    cluster: &EtcdCluster,
    state: &KubernetesState,
    host: &OwnedObjects,
) -> Result<Option<String>, Error> {
    let has_objects = state.stored.is_some() || !state.objects.claims.is_empty();
    if has_objects || cluster.id() != cluster.uid() {
        return Ok(None);
    }

    let claims = state.objects.earlier_claims.iter();
    let mut ids: BTreeSet<_> = claims
        .filter_map(|claim| ClaimMarks::on(claim).resource_id)
        .collect();
    // A backup tool may have put the record back, and not yet the claims.
    let config_maps = host
        .list_labelled::<ConfigMap>(CLUSTER_LABEL, cluster.name())
        .await?;
    let records = config_maps
        .iter()
        .filter(|config_map| config_map.annotation(labels::OWNER) == Some(&host.owner.path))
        .filter_map(|config_map| parse_record(config_map).ok());
    ids.extend(records.filter_map(|record| record.resource_id));
    ids.remove(cluster.id());

    if ids.len() > 1 {
        return Err(Error::SeveralEarlierIds(ids.into_iter().collect()));
    }
    Ok(ids.pop_first())
}
