//! A cluster as a Job may rely on it. Its resource's spec may have been refused, and its status and
//! record may be forged, so each part of this has been checked.

use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::ConfigMap};

use super::{
    locations::{host_objects, site_objects},
    names::Names,
    objects::{Objects, RecordError, named, read_record},
    vet::{policy_in_force, vet_record},
};
use crate::{
    etcd::{context::Context, sites::SiteError},
    model::cluster::{EtcdCluster, EtcdClusterSpec},
};

pub struct AcceptedCluster {
    /// The last spec that was accepted.
    pub spec: EtcdClusterSpec,
    pub names: Names,
    /// The voters that have a StatefulSet, and are not known to be damaged.
    pub voters: Vec<String>,
    pub cluster_id: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Site(#[from] SiteError),
}

/// `None` for a cluster that has never been started, or whose record is missing or refused.
pub async fn read(
    context: &Context,
    cluster: &EtcdCluster,
) -> Result<Option<AcceptedCluster>, Error> {
    let stored = read_record(&host_objects(&context.sites, cluster), cluster).await?;
    let Some(record) = stored.map(|stored| stored.record) else {
        return Ok(None);
    };
    let site = site_objects(&context.sites, cluster, Some(&record))?;
    let listed = tokio::try_join!(site.list::<StatefulSet>(), site.list::<ConfigMap>());
    let (stateful_sets, config_maps) = listed.map_err(RecordError::Kubernetes)?;
    let objects = Objects {
        stateful_sets,
        config_maps,
        ..Objects::default()
    };

    let names = Names::of(cluster, &site.namespace);
    let policy = policy_in_force(&context.host.policy, &objects.stateful_sets);
    if !objects.show_an_installation(&names) || vet_record(cluster, &record, &policy).is_err() {
        return Ok(None);
    }
    let voters = record
        .members
        .into_iter()
        .filter(|member| member.voter && !member.damaged)
        .map(|member| member.name)
        .filter(|name| named(&objects.stateful_sets, name).is_some());
    Ok(Some(AcceptedCluster {
        spec: record.spec,
        voters: voters.collect(),
        cluster_id: record.cluster_id,
        names,
    }))
}
