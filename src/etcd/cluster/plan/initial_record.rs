//! The record of a cluster that has none: a new one's, or what status remembers of one that was lost.
//! `check` then completes it from the claims, as it would an old record.

use crate::{
    etcd::cluster::{
        names::member_number,
        record::{Member, Record, from_hex},
        record_format::FORMAT,
    },
    model::{cluster::EtcdCluster, labels, metadata::HasMetadata},
};

pub fn initial_record(cluster: &EtcdCluster, prefix: &str, namespace: &str) -> Record {
    let status = &cluster.status;
    let cluster_id = status.cluster_id.as_deref().and_then(from_hex);
    let mark = status.high_water_mark.as_ref();
    let mark = mark.filter(|mark| Some(&mark.cluster_id) == status.cluster_id.as_ref());

    // Members that never formed a cluster hold no data.
    let members = status
        .members
        .iter()
        .filter(|member| cluster_id.is_some() && member_number(&member.name, prefix).is_some())
        .map(|member| Member::found(&member.name));
    Record {
        format: FORMAT,
        spec: cluster.spec.clone(),
        namespace: namespace.into(),
        cluster_token: cluster.instance(),
        cluster_id,
        serving_since: mark.map(|mark| mark.serving_since),
        restored_from: status.restored_from.clone(),
        members: members.collect(),
        awaits_restore: cluster_id.is_none() && cluster.label(labels::RESTORED_BY).is_some(),
        ..Record::default()
    }
}
