//! The end of a restore: takes the clients from the old members to the seed. `restore` sets the order.

use super::planner::{CONTINUE, Flow, Planner, announce, wait};
use crate::{
    etcd::cluster::{
        observed::EtcdStatus,
        record::{ActiveRestore, FinishedRestore, LogState, Member, SeedStage, hex},
    },
    model::{cluster_status::RetiredFor, phase::Phase, reason::Reason, recovery::ReachedPoint},
};

impl Planner<'_> {
    pub fn set_stage(&mut self, stage: SeedStage) {
        if let Some(restore) = &mut self.record.restoring {
            restore.stage = stage;
        }
    }

    /// The stage `Stopping` empties the client Service.
    pub fn begin_switch(&mut self, restore: &ActiveRestore) -> Flow {
        if !self
            .view()
            .observation(&restore.seed)
            .pod_is(|pod| pod.ready)
        {
            return wait(
                Phase::Restoring,
                Reason::Starting,
                "the restored member is starting",
            );
        }
        if self.view().has_quorum() {
            self.wait_for_recorder(Phase::Restoring)?;
        }
        self.record.recorder_wait = None;
        let view = self.view();
        let ahead = view.furthest_ahead(view.members_with_data());
        let last = ahead.map(|member| member.name.clone());
        self.set_stage(SeedStage::Stopping { last });
        let message = "the restored member serves; switching to it";
        announce(Phase::Restoring, Reason::Restoring, message)
    }

    /// The leader stops last, when it can commit nothing more, so its claim has every acknowledged
    /// write. A leader that is already stopping is passed over only for a member that still serves,
    /// and so hears all that it commits.
    pub fn member_to_stop_last(&self, chosen: Option<String>) -> Option<String> {
        let view = self.view();
        let Some(leader) = self
            .record
            .members
            .iter()
            .find(|member| view.is_leader(member))
        else {
            return chosen;
        };
        let chosen_serves = chosen.as_ref().is_some_and(|chosen| view.serves(chosen));
        if chosen_serves && self.record.stopped.contains(&leader.name) {
            return chosen;
        }
        Some(leader.name.clone())
    }

    /// Continues once no old member can take a write.
    pub fn stop_old_members(&mut self, last: Option<&String>) -> Flow {
        let members = self.record.members.iter();
        let mut to_stop: Vec<_> = members
            .filter(|member| !self.has_stopped(member))
            .map(|member| member.name.clone())
            .collect();
        if to_stop.is_empty() {
            return CONTINUE;
        }
        if to_stop.len() > 1 {
            to_stop.retain(|name| Some(name) != last);
        }

        let message = format!("stopping the old members {}", to_stop.join(", "));
        self.record.stopped.extend(to_stop);
        self.set_stage(SeedStage::Stopping {
            last: last.cloned(),
        });
        wait(Phase::Restoring, Reason::Switching, message)
    }

    /// A pod on a node that is cut off never ends, so one that is overdue is not waited for.
    fn has_stopped(&self, member: &Member) -> bool {
        let observation = self.view().observation(member);
        self.record.stopped.contains(&member.name)
            && observation.status.is_none()
            && !observation.pod_is(|pod| !pod.overdue)
    }

    pub fn switch_to_seed(
        &mut self,
        restore: ActiveRestore,
        seed_status: &EtcdStatus,
        undo_claim: Option<String>,
    ) -> Flow {
        let seed = Member {
            id: Some(seed_status.id),
            started: true,
            version: Some(seed_status.version.clone()),
            down_since: None,
            ..restore.seed
        };
        let log = LogState::beginning_with(&seed.config);
        let record = &mut self.record;
        for old in std::mem::replace(&mut record.members, vec![seed]) {
            record.retire(
                &old.name,
                self.desired.keep_until,
                RetiredFor::Restore.into(),
            );
        }
        record.restored_from.extend(record.cluster_id.map(hex));
        let reached_in = restore.reached.as_ref().and_then(ReachedPoint::cluster_id);
        record
            .restored_from
            .extend(restore.source.cluster_id.or(reached_in.map(String::from)));
        record.restored_from.dedup();
        record.serve(seed_status.cluster_id, Some(self.desired.fresh_since));
        record.log = log;
        record.restored_by = Some(restore.id.clone());
        record.finish_restore(FinishedRestore {
            id: restore.id,
            error: None,
            undo_claim,
            reached: restore.reached,
        });
        announce(
            Phase::Restoring,
            Reason::Restored,
            "clients now reach the restored data",
        )
    }
}
