//! Adds an entry to the log of a quiet cluster while a member waits for one.
//!
//! A member that has been sent the leader's database does not count it as applied until the next entry
//! comes. If that leaves it more than 5,000 entries behind, it refuses every proposal, even the one by
//! which it would announce itself. So where no client writes, it spins and never serves. etcd 3.5 to 3.7
//! all do that.

use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::timeout;

use super::{cache::ObservationCache, etcd_call::EtcdCall, pass::Pass, record::Member, view::View};
use crate::model::metadata::HasMetadata;

/// etcd's `maxGapBetweenApplyAndCommitIndex`.
const LARGEST_GAP: u64 = 5000;
const DEADLINE: Duration = Duration::from_secs(2);
const PAUSE: SignedDuration = SignedDuration::from_secs(2);

impl View<'_> {
    pub fn may_wait_for_an_entry(self) -> bool {
        let last_entry = self
            .statuses()
            .map(|status| status.raft_index)
            .max()
            .unwrap_or(0);
        let may_wait = |member: &Member| {
            let runs = self
                .observation(member)
                .pod_is(|pod| pod.running && !pod.terminating);
            let applied = self
                .status(&member.name)
                .map_or(0, |status| status.applied_index);
            runs && last_entry.saturating_sub(applied) > LARGEST_GAP
        };
        self.has_quorum() && self.record.members.iter().any(may_wait)
    }
}

/// The entry changes no key and no revision. A failure is left to the next pass.
pub async fn nudge(pass: &Pass<'_>, cache: &ObservationCache) {
    let (view, host) = (pass.view(), &pass.context.host);
    let may_act = pass.plan.objects.is_some() && host.fence.check().is_ok();
    if !may_act || !view.may_wait_for_an_entry() {
        return;
    }

    let (key, now) = (pass.cluster.key(), host.now());
    let is_due = cache.with_memory(&key, pass.cluster.id(), |memory| {
        let is_due = memory
            .nudged_at
            .is_none_or(|at| now.duration_since(at) >= PAUSE);
        if is_due {
            memory.nudged_at = Some(now);
        }
        is_due
    });
    let leader = view
        .leader()
        .and_then(|leader| cache.connections(&key).client(&leader.name));
    if is_due && let Some(leader) = leader {
        let call = EtcdCall::AdvanceLog { entries: 1 };
        timeout(DEADLINE, leader.call(&call, &pass.names))
            .await
            .ok();
    }
}
