//! The record of a new cluster, or what can be rebuilt of one that was lost. Any sign that the
//! cluster had formed keeps it from being started empty.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::StatefulSet;

use crate::{
    etcd::cluster::{
        names::VOTER_LABEL,
        objects::Objects,
        record::{Member, Record, RetainedClaim},
    },
    model::{cluster::EtcdCluster, labels, metadata::HasMetadata},
};

/// How long a claim that belongs to no known member is kept.
const KEEP_UNKNOWN_CLAIMS: SignedDuration = SignedDuration::from_hours(24);

pub fn initial_record(
    cluster: &EtcdCluster,
    objects: &Objects,
    namespace: &str,
    now: Timestamp,
) -> Record {
    let cluster_id = known_cluster_id(cluster, objects);
    let mut member_names = known_members(cluster, objects);
    let claim_names: Vec<_> = objects.claims.iter().map(HasMetadata::name).collect();

    let used_names = member_names.iter().chain(&claim_names);
    let last_number = used_names.filter_map(|name| member_number(name)).max();
    // Members that never formed a cluster hold no data.
    if cluster_id.is_none() {
        member_names.clear();
    }

    let members = member_names.iter().map(|name| Member {
        name: (*name).into(),
        voter: true,
        started: true,
        ..Member::default()
    });
    let unknown_claims = claim_names
        .iter()
        .filter(|claim| !member_names.contains(claim));
    let retained = unknown_claims.map(|name| RetainedClaim {
        name: (*name).into(),
        until: now + KEEP_UNKNOWN_CLAIMS,
    });
    Record {
        spec: cluster.spec.clone(),
        namespace: namespace.into(),
        cluster_token: cluster.instance(),
        cluster_id,
        restored_from: cluster.status.restored_from.clone(),
        next_member: last_number.map_or(0, |last| last.saturating_add(1)),
        members: members.collect(),
        retained: retained.collect(),
        awaits_restore: cluster_id.is_none() && cluster.label(labels::RESTORED_BY).is_some(),
        ..Record::default()
    }
}

fn known_cluster_id(cluster: &EtcdCluster, objects: &Objects) -> Option<u64> {
    let from_labels = objects.stateful_sets.iter().find_map(voter_label);
    let id = from_labels.or(cluster.status.cluster_id.as_ref())?;
    u64::from_str_radix(id, 16).ok()
}

fn voter_label(stateful_set: &StatefulSet) -> Option<&String> {
    let metadata = stateful_set.spec.as_ref()?.template.metadata.as_ref()?;
    metadata.labels.as_ref()?.get(VOTER_LABEL)
}

/// The members that status or a StatefulSet names, oldest first.
fn known_members<'a>(cluster: &'a EtcdCluster, objects: &'a Objects) -> Vec<&'a str> {
    let in_status = cluster
        .status
        .members
        .iter()
        .map(|member| member.name.as_str());
    let with_stateful_set = objects.stateful_sets.iter().map(HasMetadata::name);
    let mut names: Vec<_> = in_status.chain(with_stateful_set).collect();
    names.sort_by_key(|name| member_number(name));
    names.dedup();
    names
}

fn member_number(name: &str) -> Option<u32> {
    name.rsplit('-').next()?.parse().ok()
}
