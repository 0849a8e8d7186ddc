//! Where clients outside Kubernetes reach a cluster. The server certificate and status both ask here,
//! so every endpoint that is handed out is in the certificate. No I/O.
//!
//! A node port is open on every node, so an address that has been handed out stays when its member
//! moves. It goes only with its node.

use super::{
    names::{self, Names},
    objects::{KubernetesState, Objects, load_balancer_hosts, named},
    record::{NodeAddress, Record},
};
use crate::{
    dial::CLIENT_PORT,
    model::{cluster::ServiceType, metadata::HasMetadata},
};

pub fn external_hosts(record: &Record, objects: &Objects, names: &Names) -> Vec<String> {
    let Some(settings) = &record.spec.service else {
        return Vec::new();
    };
    let mut hosts = settings.external_hosts.clone().unwrap_or_default();
    if hosts.is_empty() {
        let service = named(&objects.services, &names.client_service);
        hosts.extend(service.into_iter().flat_map(load_balancer_hosts).cloned());
        hosts.extend(
            record
                .node_addresses
                .iter()
                .map(|node| node.address.to_string()),
        );
    }
    hosts.sort();
    hosts.dedup();
    hosts
}

pub fn external_port(objects: &Objects, names: &Names) -> Option<i32> {
    let spec = named(&objects.services, &names.client_service)?
        .spec
        .as_ref()?;
    match spec.type_.as_deref()? {
        "LoadBalancer" => Some(CLIENT_PORT.into()),
        "NodePort" => spec.ports.as_ref()?.first()?.node_port,
        _ => None,
    }
}

/// Keeps the addresses of as many nodes as the cluster has members.
pub fn remember_node_addresses(record: &mut Record, state: &KubernetesState) {
    let needs_addresses = record.spec.service.as_ref().is_some_and(|service| {
        let has_own_hosts = service.external_hosts.iter().flatten().next().is_some();
        service.r#type == ServiceType::NodePort && !has_own_hosts
    });
    if !needs_addresses {
        record.node_addresses.clear();
        return;
    }

    let remembered = &mut record.node_addresses;
    remembered.retain(|node| !state.lost_node_addresses.contains(node));
    let wanted = usize::try_from(record.spec.size).unwrap_or(1);
    for member in &record.members {
        if let Some(node) = node_of(&member.name, &state.objects)
            && remembered.len() < wanted
            && !remembered.contains(&node)
            && !state.lost_node_addresses.contains(&node)
        {
            remembered.push(node);
        }
    }
}

/// The node that a member's pod is on. A pod that is ending may be on a node that is gone.
pub fn node_of(member: &str, objects: &Objects) -> Option<NodeAddress> {
    let pod = named(&objects.pods, &names::pod(member)).filter(|pod| !pod.is_terminating())?;
    Some(NodeAddress {
        node: pod.spec.as_ref()?.node_name.clone()?,
        address: pod.status.as_ref()?.host_ip.as_ref()?.parse().ok()?,
    })
}
