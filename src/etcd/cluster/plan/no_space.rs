//! Ends a NOSPACE alarm where that can be done: compacts, has the members defragmented, and disarms it.
//!
//! It needs only quorum. With a member down, each step can cost that quorum for a moment, but etcd is
//! refusing writes anyway, and would go on doing so until the member returned.

use jiff::SignedDuration;

use super::planner::{CONTINUE, Flow, Planner, wait};
use crate::{
    etcd::cluster::{
        etcd_call::EtcdCall,
        observed::{Alarm, EtcdStatus},
        record::{Member, MemberConfig},
    },
    model::{phase::Phase, reason::Reason, units::mebibytes},
};

/// While the quota is full, how often keys that were deleted since are reclaimed.
const RECLAIM_EVERY: SignedDuration = SignedDuration::from_secs(30);
/// How long a larger quota waits for a member that is down, so that an ordinary roll can bring it in.
const WAIT_FOR_MEMBER: SignedDuration = SignedDuration::from_secs(30);

impl Planner<'_> {
    /// Continues if there is no alarm, or nothing that can be done about it now.
    pub fn free_space(&mut self) -> Flow {
        let view = self.view();
        if !view.alarms().contains(&Alarm::NoSpace) {
            // It is kept for a while, to space the compactions: etcd trims its log only every 30 s.
            self.record
                .reclaimed
                .take_if(|last| self.now.duration_since(last.at) >= RECLAIM_EVERY);
            if self.record.restoring.is_none() {
                self.record.recorder_wait = None;
            }
            return CONTINUE;
        }
        if view.voters().any(|member| {
            view.is_restarting_as_planned(member, self.now) && !view.is_healthy(member)
        }) {
            return CONTINUE;
        }

        let size = self.largest(|status| status.db_size);
        let reclaimed = self.record.reclaimed;
        let has_room_within =
            |quota: i64| size < quota / 2 || (reclaimed.is_some() && size < quota / 10 * 9);
        let (in_force, wanted) = (self.quota_in_force(), self.desired.config.quota);
        if in_force < wanted && !has_room_within(in_force) && has_room_within(wanted) {
            return self.raise_quota_out_of_turn();
        }

        self.defragment()?;
        if has_room_within(in_force) {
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
            let recorded = self.wait_for_recorder(Phase::Running)?;
            return self.make_slow_call(EtcdCall::Compact {
                revision: revision.min(recorded),
            });
        }
        CONTINUE
    }

    /// Says why an alarm stays that `free_space` has left, unless a larger quota is on its way.
    pub fn report_no_space(&self) -> Flow {
        let size = self.largest(|status| status.db_size);
        let quota = self.desired.config.quota;
        let Some(last) = self.record.reclaimed else {
            return CONTINUE;
        };
        if !self.view().alarms().contains(&Alarm::NoSpace) || size < quota / 10 * 9 {
            return CONTINUE;
        }

        if last.revision != self.largest(|status| status.revision) {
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

    fn largest(&self, value: fn(&EtcdStatus) -> i64) -> i64 {
        let view = self.view();
        let statuses = view.voters().filter_map(|member| view.status(&member.name));
        statuses.map(value).max().unwrap_or(0)
    }

    /// The smallest that a serving member runs with. One whose restart has begun has yet to get its own.
    fn quota_in_force(&self) -> i64 {
        let view = self.view();
        let serving = view.voters().filter(|member| view.is_healthy(member));
        let quotas = serving.map(|member| {
            if self.awaits_its_restart(member) {
                0
            } else {
                member.config.quota
            }
        });
        quotas.min().unwrap_or(0)
    }

    fn awaits_its_restart(&self, member: &Member) -> bool {
        self.record.rolling.as_ref() == Some(&member.name) && !self.view().runs_its_config(member)
    }

    /// Whether a member that is restarted now is likely to stay down, as another has.
    fn might_not_come_back(&self) -> bool {
        let view = self.view();
        let mut down = self
            .record
            .members
            .iter()
            .filter(|member| !view.is_healthy(member));
        down.any(|member| {
            let was_last_restarted =
                self.record.rolling_for_quota && self.record.rolling.as_ref() == Some(&member.name);
            was_last_restarted || view.why_down(member).reason == Reason::PodRefused
        })
    }

    /// While a roll cannot go on, restarts the serving members with the larger quota and nothing else
    /// changed, since any other change could keep them down.
    fn raise_quota_out_of_turn(&mut self) -> Flow {
        let mut down_since = self
            .record
            .members
            .iter()
            .filter_map(|member| member.down_since);
        let is_roll_held_up = self.desired.trial.is_some()
            || down_since.any(|since| self.now.duration_since(since) >= WAIT_FOR_MEMBER);
        if !is_roll_held_up || self.might_not_come_back() {
            return CONTINUE;
        }

        let view = self.view();
        let quota = self.desired.config.quota;
        let next = view
            .voters()
            .filter(|member| view.is_healthy(member))
            .filter(|member| member.config.quota < quota || self.awaits_its_restart(member))
            .min_by_key(|member| (!self.awaits_its_restart(member), view.is_leader(member)));
        let Some(member) = next.cloned() else {
            return CONTINUE;
        };

        self.move_leader_off(&member, Phase::Upgrading)?;
        self.note_restart_of(&member);
        self.record.rolling_for_quota = true;
        self.restart_with(
            &member,
            &MemberConfig {
                quota,
                ..member.config.clone()
            },
        )?;
        let message = format!(
            "member {} is next to restart, with the larger quota",
            member.name
        );
        wait(Phase::Upgrading, Reason::Upgrading, message)
    }
}
