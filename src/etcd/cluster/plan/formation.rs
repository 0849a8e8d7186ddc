//! Forms a cluster, with all its members at once. Until its ID is pinned no client can reach it,
//! so nobody has written, and its members can be rebuilt freely.

use super::{Flow, GO_ON, Planner, announce, wait};
use crate::{etcd::cluster::record::hex, model::status::phase};

impl Planner<'_> {
    pub(super) fn form(&mut self) -> Flow {
        let record = &self.view.record;
        if record.cluster_id.is_some() {
            return GO_ON;
        }
        if record.awaits_restore {
            return wait(
                phase::RESTORING,
                "AwaitingRestore",
                "the cluster waits for the restore that made it",
            );
        }
        let size = record.spec.size;
        let is_spoilt =
            |member| self.view.has_lost_volume(member) || member.config != self.want.config;
        if i32::try_from(record.members.len()) != Ok(size) || record.members.iter().any(is_spoilt) {
            self.view.record.members = (0..size).map(|_| self.new_member(true)).collect();
            self.view.record.token = self.want.nonce.clone();
            return announce(
                phase::CREATING,
                "Creating",
                format!(
                    "starting {size} member(s) of etcd {}",
                    self.want.config.version
                ),
            );
        }
        if let Some(id) = self
            .view
            .roster()
            .filter(|_| self.view.has_quorum())
            .map(|roster| roster.cluster_id)
        {
            self.view.record.cluster_id = Some(id);
            return announce(
                phase::CREATING,
                "Formed",
                format!("the cluster has formed, with the ID {}", hex(id)),
            );
        }
        let causes: Vec<_> = record
            .members
            .iter()
            .map(|member| self.view.why_down(member))
            .collect();
        match causes
            .into_iter()
            .find(|cause| !["Starting", "NoQuorum"].contains(&cause.reason))
        {
            Some(cause) => wait(phase::CREATING, cause.reason, cause.message),
            None => wait(
                phase::CREATING,
                "Creating",
                "waiting for the members to start and elect a leader",
            ),
        }
    }
}
