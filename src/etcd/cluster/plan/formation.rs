//! Forms a cluster, with all its members at once. Until its ID is pinned no client can reach it,
//! so nobody has written, and its members can be rebuilt freely.

use super::planner::{CONTINUE, Flow, Planner, announce, wait, wait_for};
use crate::{
    etcd::cluster::record::{LogState, hex},
    model::{phase::Phase, reason::Reason},
};

impl Planner<'_> {
    pub fn form(&mut self) -> Flow {
        if self.record.is_formed() {
            return CONTINUE;
        }
        if self.record.awaits_restore {
            let message = "the cluster waits for the restore that made it";
            return wait(Phase::Restoring, Reason::AwaitingRestore, message);
        }
        if !self.has_usable_members() {
            return self.start_members();
        }
        if self.view().has_quorum()
            && let Some(list) = self.view().member_list()
        {
            let id = list.cluster_id;
            self.record.serve(id, Some(self.desired.fresh_since));
            self.record.log = LogState::beginning_with(&self.desired.config);
            let message = format!("the cluster has formed, with the ID {}", hex(id));
            return announce(Phase::Creating, Reason::Formed, message);
        }
        self.wait_for_first_leader()
    }

    fn has_usable_members(&self) -> bool {
        let members = &self.record.members;
        let all_are_current = members.iter().all(|member| {
            let is_retired = self.view().observation(member).is_marked_retired();
            member.config == self.desired.config
                && !self.view().has_lost_volume(member)
                && !is_retired
        });
        all_are_current && i32::try_from(members.len()) == Ok(self.record.spec.size)
    }

    fn start_members(&mut self) -> Flow {
        let size = self.record.spec.size;
        self.record.members = (0..size).map(|_| self.new_voter()).collect();
        self.record.cluster_token = self.desired.fresh_token.clone();
        let version = &self.desired.config.version;
        let message = format!("starting {size} member(s) of etcd {version}");
        announce(Phase::Creating, Reason::Creating, message)
    }

    fn wait_for_first_leader(&self) -> Flow {
        for member in &self.record.members {
            let cause = self.view().why_down(member);
            let is_normal = matches!(cause.reason, Reason::Starting | Reason::NoQuorum);
            if !is_normal {
                return wait_for(Phase::Creating, cause);
            }
        }
        let message = "waiting for the members to start and elect a leader";
        wait(Phase::Creating, Reason::Creating, message)
    }
}
