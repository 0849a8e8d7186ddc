//! What is asked of a cluster besides the spec in its record: the members' config, open requests,
//! and restores.

use jiff::Timestamp;

use super::check::Doubt;
use crate::{
    etcd::cluster::{record::MemberConfig, trial::ImageTrial},
    model::{
        cluster::EtcdCluster,
        metadata::HasMetadata,
        reason::Cause,
        restore::{EtcdRestore, RestoreSource},
    },
};

/// Plain settings, such as the size, are read from `record.spec` instead.
#[derive(Clone, Debug, Default)]
pub struct Desired {
    /// Begins each member's name.
    pub prefix: String,
    pub config: MemberConfig,
    /// While the spec's image has not been seen to work. `config` has the image that runs meanwhile.
    pub trial: Option<ImageTrial>,
    /// The member that a user wants replaced.
    pub replace_member: Option<String>,
    /// The retired claim that a user wants deleted.
    pub discard_claim: Option<String>,
    /// The token of an open request to defragment.
    pub defragment_token: Option<String>,
    /// The restores of this cluster that are under way, oldest first.
    pub restores: Vec<RestoreRequest>,
    /// The highest etcd revision that is known.
    pub known_revision: i64,
    /// How far the cluster's continuous backups have come, if it has any.
    pub recorded_revision: Option<i64>,
    /// When the latest data that is known was put in service.
    pub known_since: Option<Timestamp>,
    /// etcd's cluster token, should the cluster be formed now. No earlier attempt had it.
    pub fresh_token: String,
    /// The `serving_since` of an etcd cluster that is put in service now.
    pub fresh_since: Timestamp,
    /// Until when a claim is kept that is retired now.
    pub keep_until: Timestamp,
    /// What the check of the record could not settle.
    pub doubt: Option<Doubt>,
    /// Why no client can connect, while the certificates have expired and no others can be issued.
    pub lockout: Option<Cause>,
    /// The members must restart before they accept Tapestry's certificate.
    pub is_recovering_ca: bool,
    /// The hash of the settings that a restore's Job would be made with now.
    pub restore_job_settings: Option<String>,
    /// Members may be restarted although only Tapestry has changed.
    pub has_restart_turn: bool,
}

/// An EtcdRestore that is under way.
#[derive(Clone, Debug)]
pub struct RestoreRequest {
    pub id: String,
    pub source: RestoreSource,
    /// The ID of the etcd cluster that it is to replace; none if it is to form a new one.
    pub replaces: Option<String>,
    pub requested_at: Option<Timestamp>,
}

pub fn restore_requests(cluster: &EtcdCluster, restores: &[EtcdRestore]) -> Vec<RestoreRequest> {
    let mut running: Vec<_> = restores
        .iter()
        .filter(|restore| restore.spec.cluster_name == cluster.name())
        .filter(|restore| restore.is_under_way())
        .collect();
    running.sort_by_key(|restore| restore.status.start_time);
    running.into_iter().filter_map(restore_request).collect()
}

fn restore_request(restore: &EtcdRestore) -> Option<RestoreRequest> {
    Some(RestoreRequest {
        id: restore.id().into(),
        source: restore.status.source.clone()?,
        replaces: restore.status.replaced_cluster_id.clone(),
        // One that an earlier release began, and a tool has made again, knows only when it started.
        requested_at: restore.requested_at().min(restore.status.start_time),
    })
}
