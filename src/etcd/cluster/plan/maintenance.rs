//! Keeps the database files small, and ends a NOSPACE alarm where that can be done.
//! It runs only when every member is healthy and up to date.

use jiff::SignedDuration;

use super::{
    planner::{CONTINUE, Flow, Planner, wait},
    step::EtcdCall,
};
use crate::{
    etcd::cluster::{
        observed::{Alarm, EtcdStatus},
        record::{Reclaimed, Record},
    },
    model::{phase::Phase, reason::Reason, units::mebibytes},
};

/// A file is worth defragmenting unasked from this size, or from half the quota if that is less.
const WORTH_DEFRAGMENTING: i64 = 100 << 20;
/// While the quota is full, how often keys that were deleted since are reclaimed.
const RECLAIM_EVERY: SignedDuration = SignedDuration::from_secs(30);

impl Planner<'_> {
    pub fn maintain(&mut self) -> Flow {
        self.list_fragmented_members();
        self.defragment()?;
        self.end_no_space_alarm()?;
        self.wait_for_volumes()
    }

    /// The voters that answer and pass `test`.
    fn voters_where(&self, test: impl Fn(&EtcdStatus) -> bool) -> Vec<String> {
        let view = self.view();
        view.voters()
            .filter(|member| view.status(&member.name).is_some_and(&test))
            .map(|member| member.name.clone())
            .collect()
    }

    fn largest(&self, value: fn(&EtcdStatus) -> i64) -> i64 {
        let view = self.view();
        let statuses = view.voters().filter_map(|member| view.status(&member.name));
        statuses.map(value).max().unwrap_or(0)
    }

    fn list_fragmented_members(&mut self) {
        let all = self.voters_where(|_| true);
        // A lone member serves nobody while it is defragmented, so that is never done for waste.
        if all.len() > 1 {
            let least_size = WORTH_DEFRAGMENTING.min(self.desired.config.quota / 2);
            let wasteful = self.voters_where(|status| {
                status.db_size >= least_size && status.db_size_in_use < status.db_size / 2
            });
            self.record.fragmented.extend(wasteful);
        }

        let token = &self.desired.defragment_token;
        if token.is_some() && *token != self.record.defragment_token {
            self.record.defragment_token = token.clone();
            self.record.fragmented.extend(all);
        }
    }

    /// A member is defragmented once it neither leads nor is in the client Service.
    fn defragment(&mut self) -> Flow {
        let view = self.view();
        let next = view
            .voters()
            .filter(|member| self.record.fragmented.contains(&member.name))
            .min_by_key(|member| view.is_leader(member));
        let Some(member) = next.cloned() else {
            return CONTINUE;
        };
        let is_alone = view.voters().count() == 1;
        let is_in_service = view
            .observation(&member)
            .pod_is(|pod| pod.labels.voter.is_some());

        self.move_leader_off(&member, Phase::Running)?;
        let name = member.name;
        if !is_alone {
            self.record.defragmenting = Some(name.clone());
            if is_in_service {
                let message = format!("taking member {name} out of the client Service");
                return wait(Phase::Running, Reason::Defragmenting, message);
            }
        }

        let mut afterwards = self.record.clone();
        afterwards.defragmenting = None;
        afterwards.fragmented.remove(&name);
        self.record_after_command = Some(afterwards);
        let message = format!("defragmenting member {name}");
        let call = EtcdCall::Defragment { member: name };
        self.call(call, Phase::Running, Reason::Defragmenting, message)
    }

    /// Compacts, has every member defragmented, and disarms the alarm once there is room.
    fn end_no_space_alarm(&mut self) -> Flow {
        if !self.view().alarms().contains(&Alarm::NoSpace) {
            // It is kept for a while, to space the compactions: etcd trims its log only every 30 s.
            self.record
                .reclaimed
                .take_if(|last| self.now.duration_since(last.at) >= RECLAIM_EVERY);
            return CONTINUE;
        }
        let size = self.largest(|status| status.db_size);
        let quota = self.desired.config.quota;
        let reclaimed = self.record.reclaimed;

        let has_room = size < quota / 10 * 9;
        let has_ample_room = size < quota / 2;
        if has_room && (reclaimed.is_some() || has_ample_room) {
            let message = "there is room again; ending the NOSPACE alarm".into();
            return self.call(
                EtcdCall::DisarmNoSpace,
                Phase::Running,
                Reason::AlarmDisarmed,
                message,
            );
        }

        let revision = self.largest(|status| status.revision);
        let may_reclaim_more = reclaimed.is_none_or(|last| {
            last.revision != revision && self.now.duration_since(last.at) >= RECLAIM_EVERY
        });
        if may_reclaim_more {
            return self.compact(revision);
        }

        if reclaimed.is_some_and(|last| last.revision != revision) {
            let message = "the quota is full again (NOSPACE); old revisions are discarded shortly";
            return wait(Phase::Running, Reason::Compacting, message);
        }

        let message = format!(
            "live data ({}) fills the quota ({}), so etcd refuses writes; raise storage.quota or \
             delete keys",
            mebibytes(size),
            mebibytes(quota)
        );
        wait(Phase::Failed, Reason::QuotaFull, message)
    }

    fn compact(&mut self, revision: i64) -> Flow {
        self.record_after_command = Some(Record {
            reclaimed: Some(Reclaimed {
                revision,
                at: self.now,
            }),
            fragmented: self.voters_where(|_| true).into_iter().collect(),
            ..self.record.clone()
        });
        let message = "the quota is full (NOSPACE); discarding old revisions".into();
        let call = EtcdCall::Compact { revision };
        self.call(call, Phase::Running, Reason::Compacting, message)
    }

    fn wait_for_volumes(&self) -> Flow {
        let size = &self.record.spec.storage.size;
        for member in &self.record.members {
            let capacity = self.view().observation(member).capacity_bytes();
            if capacity.is_some_and(|capacity| capacity < size.bytes()) {
                let name = &member.name;
                let message =
                    format!("claim {name} waits for its storage driver to grow it to {size}");
                return wait(Phase::Running, Reason::ResizingVolumes, message);
            }
        }
        CONTINUE
    }
}
