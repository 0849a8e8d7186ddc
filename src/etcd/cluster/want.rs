//! Turns a resource, and the restores that name it, into what the planner is asked for. No I/O.

use std::collections::BTreeSet;

use super::{
    names::Names,
    plan::{Order, Want},
    record::{Config, Record},
    world::World,
};
use crate::model::{
    cluster::EtcdCluster,
    fault::Faults,
    marks::{Action, Marked},
    object::Spec,
    policy::Policy,
    restore::EtcdRestore,
    status::{Cause, phase},
    units::Quantity,
};

/// Takes the resource's spec and requests into the record, or says why the spec is refused.
/// A refused spec leaves the last accepted one in force, so the cluster still heals.
pub fn accept(cluster: &EtcdCluster, record: &mut Record, policy: &Policy) -> Option<Cause> {
    let mut faults = Faults::default();
    if cluster.spec != record.spec {
        cluster.spec.check(
            Some(&record.spec).filter(|_| record.cluster_id.is_some()),
            policy,
            &mut faults,
        );
        // Against the versions that run, not the last spec, so that a typo can be taken back.
        let running = record
            .members
            .iter()
            .filter(|_| record.cluster_id.is_some())
            .filter_map(|member| member.version.as_ref()?.parse().ok());
        if let Some(refusal) = cluster.spec.etcd_version().refusal_after(running) {
            faults.add("/spec/version", refusal);
        }
    }
    let refusal = faults
        .into_result()
        .err()
        .map(|faults| Cause::new("InvalidSpec", faults.to_string()));
    if refusal.is_none() {
        record.spec = cluster.spec.clone();
    }
    record.spec.paused = cluster.spec.paused;
    if let Some(token) = cluster.status.common.open_request(cluster, Action::Restart) {
        record.restart = Some(token.into());
    }
    refusal
}

fn config(record: &Record, world: &World, trust: Option<String>) -> Config {
    let mut spec = record.spec.clone();
    // The default quota follows what the volumes really hold, which lags a request to grow them.
    let capacities = record
        .members
        .iter()
        .filter_map(|member| world.of(&member.name).claim.as_ref()?.capacity);
    spec.storage.size = Quantity::Whole(capacities.fold(spec.storage.size.bytes(), i64::min));
    Config {
        image: spec.image(),
        quota: spec.quota_bytes(),
        version: spec.version,
        compaction: spec.compaction,
        tuning: spec.tuning.unwrap_or_default(),
        resources: spec.resources.unwrap_or_default(),
        pod: spec.pod,
        // While the CAs are lost, the members keep those that they have.
        trust: spec.security.tls.enabled.then(|| {
            trust
                .or(record
                    .members
                    .iter()
                    .find_map(|member| member.config.trust.clone()))
                .unwrap_or_default()
        }),
        restart: record.restart.clone(),
    }
}

fn under_way(restores: &[EtcdRestore]) -> impl Iterator<Item = &EtcdRestore> {
    restores
        .iter()
        .filter(|restore| restore.status.common.phase == phase::RUNNING)
}

pub fn borrowed(restores: &[EtcdRestore]) -> BTreeSet<String> {
    under_way(restores)
        .filter_map(|restore| restore.status.source.as_ref()?.claim_name.clone())
        .collect()
}

pub fn want(
    cluster: &EtcdCluster,
    names: &Names,
    record: &Record,
    world: &World,
    trust: Option<String>,
    restores: &[EtcdRestore],
) -> Want {
    let mut own: Vec<_> = under_way(restores)
        .filter(|restore| restore.spec.cluster_name == cluster.name())
        .collect();
    own.sort_by_key(|restore| restore.status.start_time);
    let order = |restore: &EtcdRestore| {
        let (source, replaces) = (
            restore.status.source.clone()?,
            restore.status.replaced_cluster_id.clone(),
        );
        Some(Order {
            id: restore.id().into(),
            source,
            replaces,
            cancelled: restore.is_deleted(),
        })
    };
    let open = |action| {
        cluster
            .status
            .common
            .open_request(cluster, action)
            .map(String::from)
    };
    Want {
        prefix: names.prefix.clone(),
        config: config(record, world, trust),
        replace: open(Action::Replace),
        defragment: open(Action::Defragment),
        restores: own.into_iter().filter_map(order).collect(),
        revision: cluster.status.revision.unwrap_or(0),
        nonce: format!("{}-{}", cluster.uid(), record.next_member),
    }
}
