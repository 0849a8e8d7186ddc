//! Reads all that one pass needs from Kubernetes, and only from a place where the cluster may be.

use k8s_openapi::api::core::v1::{Node, PersistentVolumeClaim};
use kube::{Api, api::ListParams};

use super::{
    endpoints::node_of,
    error::Error,
    locations::{host_objects, site_objects},
    names::Names,
    objects::{KubernetesState, Objects, read_record, read_user_ca},
    record::{NodeAddress, Record},
    vet::MAX_MEMBERS,
};
use crate::{
    etcd::context::Context,
    k8s::{
        error::{FORBIDDEN, none_if},
        owned::OwnedObjects,
    },
    model::{
        cluster::EtcdCluster, kind::Kind, metadata::HasMetadata, restore::EtcdRestore,
        text::OBJECT_NAME,
    },
};

pub async fn read_state(
    context: &Context,
    cluster: &EtcdCluster,
) -> Result<KubernetesState, Error> {
    let sites = &context.sites;
    let binding = cluster.spec.binding();
    let host = host_objects(sites, cluster);
    let stored = read_record(&host, cluster).await?;
    let record = stored.as_ref().map(|stored| &stored.record);
    if record.is_none() && cluster.status.cluster_id.is_none() {
        sites.check_allowed(binding, cluster.namespace())?;
    }

    let site = site_objects(sites, cluster, record)?;
    let mut objects = Objects::read(cluster, &host, &site).await?;
    if record.is_some_and(|record| record.has_network_policy) {
        // Without the right, the cluster must still heal. The write that follows says what is missing.
        objects.network_policies = none_if(FORBIDDEN, site.list().await)?.unwrap_or_default();
    }
    // A cluster that is already on a bound cluster runs on if its namespace loses the right. Neither
    // its record nor its status can show that it is there, since the tenant can write both.
    if !objects.show_an_installation(&Names::of_objects(cluster)) {
        sites.check_allowed_in(binding, cluster.namespace(), &site.namespace)?;
        if objects.is_instance_taken {
            return Err(Error::InstanceTaken);
        }
    }
    sites.watch_site(binding, &site.namespace);

    let user_ca = match &cluster.spec.security.tls.ca_secret {
        Some(name) => Some(read_user_ca(&host, name).await),
        None => None,
    };
    let source_claim = read_source_claim(&site, record).await?;
    let lost_node_addresses = match record {
        Some(record) => find_lost_node_addresses(&site, record, &objects).await,
        None => Vec::new(),
    };
    let mut restores = None;
    if record.is_some_and(|record| record.written_seed().is_some()) {
        restores = Some(read_restores(context, cluster.namespace()).await?);
    }
    Ok(KubernetesState {
        stored,
        objects,
        user_ca,
        source_claim,
        lost_node_addresses,
        restores,
    })
}

async fn read_source_claim(
    site: &OwnedObjects,
    record: Option<&Record>,
) -> kube::Result<Option<PersistentVolumeClaim>> {
    let restore = record.and_then(Record::fetching_restore);
    match restore.and_then(|restore| restore.source.claim_name.as_ref()) {
        Some(name) if OBJECT_NAME.fits(name) => site.api().get_opt(name).await,
        _ => Ok(None),
    }
}

/// A Node that cannot be read counts as being there. A bound cluster grants a list, and no get.
async fn find_lost_node_addresses(
    site: &OwnedObjects,
    record: &Record,
    objects: &Objects,
) -> Vec<NodeAddress> {
    let members = record.members.iter();
    let in_use: Vec<_> = members
        .filter_map(|member| node_of(&member.name, objects))
        .collect();
    let mut lost = Vec::new();
    for remembered in record.node_addresses.iter().take(MAX_MEMBERS) {
        if in_use.contains(remembered) || !OBJECT_NAME.fits(&remembered.node) {
            continue;
        }
        let by_name = ListParams::default().fields(&format!("metadata.name={}", remembered.node));
        let Ok(nodes) = Api::<Node>::all(site.client.clone()).list(&by_name).await else {
            continue;
        };
        let statuses = nodes.iter().filter_map(|node| node.status.as_ref());
        let mut addresses = statuses.flat_map(|status| status.addresses.iter().flatten());
        if !addresses.any(|own| own.address.parse() == Ok(remembered.address)) {
            lost.push(remembered.clone());
        }
    }
    lost
}

async fn read_restores(context: &Context, namespace: &str) -> kube::Result<Vec<EtcdRestore>> {
    let api = context.host.api(Kind::EtcdRestore, namespace);
    let listed = api.list(&ListParams::default()).await?;
    Ok(listed
        .iter()
        .filter_map(|raw| EtcdRestore::read(&raw.0).ok())
        .collect())
}
