//! What is asked of a cluster besides the spec in its record: the members' config, open requests,
//! and restores.

use crate::{
    etcd::cluster::{names::Names, record::MemberConfig, view::View},
    model::{
        action::Action,
        cluster::EtcdCluster,
        metadata::HasMetadata,
        phase::Phase,
        restore::{EtcdRestore, RestoreSource},
        units::Quantity,
    },
};

/// Plain settings, such as the size, are read from `record.spec` instead.
#[derive(Clone, Debug, Default)]
pub struct Desired {
    /// Begins each member's name.
    pub prefix: String,
    pub config: MemberConfig,
    /// The member that a user wants replaced.
    pub replace_member: Option<String>,
    /// The token of an open request to defragment.
    pub defragment_token: Option<String>,
    /// The restores of this cluster that are under way, oldest first.
    pub restores: Vec<RestoreRequest>,
    /// The highest etcd revision that status has recorded.
    pub known_revision: i64,
    /// etcd's cluster token, should the cluster be formed now. No earlier attempt had it.
    pub fresh_token: String,
}

/// An EtcdRestore that is under way.
#[derive(Clone, Debug)]
pub struct RestoreRequest {
    pub id: String,
    pub source: RestoreSource,
    /// The ID of the etcd cluster that it is to replace; none if it is to form a new one.
    pub replaces: Option<String>,
    pub cancelled: bool,
}

impl Desired {
    pub fn of(
        cluster: &EtcdCluster,
        names: &Names,
        view: View,
        ca_epoch: Option<String>,
        restores: &[EtcdRestore],
    ) -> Self {
        let open_request = |action| cluster.status.common.open_request(cluster, action);
        Self {
            prefix: names.prefix.clone(),
            config: member_config(view, ca_epoch),
            replace_member: open_request(Action::Replace).map(String::from),
            defragment_token: open_request(Action::Defragment).map(String::from),
            restores: restore_requests(cluster, restores),
            known_revision: cluster.status.revision.unwrap_or(0),
            fresh_token: format!("{}-{}", cluster.uid(), view.record.next_member),
        }
    }
}

fn member_config(view: View, ca_epoch: Option<String>) -> MemberConfig {
    let members = &view.record.members;
    let mut spec = view.record.spec.clone();

    // The default quota follows what the volumes really hold, which lags a request to grow them.
    let smallest_volume = members
        .iter()
        .filter_map(|member| view.observation(member).capacity_bytes())
        .fold(spec.storage.size.bytes(), i64::min);
    spec.storage.size = Quantity::Whole(smallest_volume);

    let ca_epoch = if spec.security.tls.enabled {
        // While the CAs are lost, the members keep those that they have.
        let running = members
            .iter()
            .find_map(|member| member.config.ca_epoch.clone());
        Some(ca_epoch.or(running).unwrap_or_default())
    } else {
        None
    };
    MemberConfig {
        image: spec.image(),
        quota: spec.quota_bytes(),
        version: spec.version,
        compaction: spec.compaction,
        tuning: spec.tuning.unwrap_or_default(),
        resources: spec.resources.unwrap_or_default(),
        pod: spec.pod,
        ca_epoch,
        restart_token: view.record.restart_token.clone(),
    }
}

fn restore_requests(cluster: &EtcdCluster, restores: &[EtcdRestore]) -> Vec<RestoreRequest> {
    let mut running: Vec<_> = restores
        .iter()
        .filter(|restore| restore.spec.cluster_name == cluster.name())
        .filter(|restore| restore.status.common.phase == Phase::Running)
        .collect();
    running.sort_by_key(|restore| restore.status.start_time);
    running.into_iter().filter_map(restore_request).collect()
}

fn restore_request(restore: &EtcdRestore) -> Option<RestoreRequest> {
    Some(RestoreRequest {
        id: restore.id().into(),
        source: restore.status.source.clone()?,
        replaces: restore.status.replaced_cluster_id.clone(),
        cancelled: restore.is_delete_requested(),
    })
}
