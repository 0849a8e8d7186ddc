//! Removes members from a cluster that has quorum; `scaling` then adds their successors.
//!
//! A member leaves the record only after it has left the leader's list, and its pod goes and
//! its claim is retired only after that.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::planner::{CONTINUE, Flow, Planner, announce, wait};
use crate::{
    etcd::cluster::{observed::ListedMember, record::Member},
    model::{phase::Phase, reason::Reason, units::duration},
};

/// A new member may need a volume, a node and an image first, however short `replaceAfter` is.
const FIRST_START: SignedDuration = SignedDuration::from_mins(5);

impl Planner<'_> {
    /// Takes out of the record a member that etcd no longer lists.
    pub fn forget_removed_members(&mut self) -> Flow {
        let view = self.view();
        let removed = self.record.members.iter().find(|member| {
            // A member that serves is still in the cluster, so a list without it is stale.
            member.is_expected()
                && view.listed(&member.name).is_none()
                && !view.serves(&member.name)
        });
        let Some(name) = removed.map(|member| member.name.clone()) else {
            return CONTINUE;
        };
        self.record.members.retain(|member| member.name != name);
        let message =
            format!("member {name} has left the cluster; deleting its pod, and retiring its claim");
        announce(Phase::Scaling, Reason::MemberRemoved, message)
    }

    /// Deals with a member that etcd lists and the record does not.
    pub fn remove_unknown_members(&mut self) -> Flow {
        let is_unknown = |listed: &&ListedMember| match &listed.name {
            Some(name) => self.record.member(name).is_none(),
            None => true,
        };
        let list = self.view().member_list();
        let Some(unknown) = list.and_then(|list| list.members.iter().find(is_unknown)) else {
            return CONTINUE;
        };
        // A learner with one of our names is one whose addition went through after it was given up.
        if unknown.learner && unknown.name.is_some() {
            let message = "removing a learner that is no longer wanted".into();
            return self.remove_from_etcd(unknown.id, message);
        }
        let message = format!(
            "etcd has a member that Tapestry did not add; remove it with `etcdctl member remove {:x}`",
            unknown.id
        );
        wait(Phase::Running, Reason::ForeignMember, message)
    }

    /// A joining member copies the leader's data, so the leader must not be a damaged one.
    pub fn move_leader_off_damaged(&mut self) -> Flow {
        match self
            .view()
            .leader()
            .filter(|leader| leader.damaged)
            .cloned()
        {
            Some(leader) => self.move_leader_off(&leader, Phase::Scaling),
            None => CONTINUE,
        }
    }

    pub fn remove_dead_members(&mut self) -> Flow {
        for member in &self.record.members {
            if !self.view().is_healthy(member)
                && let Some(id) = member.id
                && let Some(why) = self.why_remove(member)
            {
                let message = format!("removing member {}: {why}", member.name);
                return self.remove_from_etcd(id, message);
            }
        }
        CONTINUE
    }

    /// Why a member that is down should be removed now, if it should.
    fn why_remove(&self, member: &Member) -> Option<String> {
        if self.view().has_lost_volume(member) {
            return Some("its volume is gone".into());
        }
        if self.must_be_replaced(member) {
            return Some("it is to be replaced".into());
        }
        if member.voter && self.view().voters().count() > self.size() {
            return Some("the cluster shrinks, and it is down".into());
        }

        let replace_after = &self.record.spec.healing.replace_after;
        let is_due = self.replacement_time(member)? <= self.now;
        is_due.then(|| format!("it has been down for more than {replace_after}"))
    }

    /// When each member that is down will be replaced, unless it returns.
    pub fn replacements(&self) -> BTreeMap<String, Timestamp> {
        let members = self.record.members.iter();
        members
            .filter_map(|member| Some((member.name.clone(), self.replacement_time(member)?)))
            .collect()
    }

    fn replacement_time(&self, member: &Member) -> Option<Timestamp> {
        let down_since = member.down_since?;
        if member.id.is_none() || self.would_successor_fail_too(member) {
            return None;
        }

        let mut limit = duration(&self.record.spec.healing.replace_after);
        if !member.started {
            limit = limit.max(FIRST_START);
        }
        let due = down_since.checked_add(limit).ok()?;
        match self.view().loading_time_left(member) {
            Some(left) => Some(due.max(self.now.checked_add(left).ok()?)),
            None => Some(due),
        }
    }

    /// A successor would run the same image and config, so it cannot help if those are the cause.
    fn would_successor_fail_too(&self, member: &Member) -> bool {
        let view = self.view();
        let waits_for_storage = self.observed.is_over_storage_quota && !member.started;
        let reason = view.why_down(member).reason;
        if waits_for_storage || matches!(reason, Reason::ImageUnavailable | Reason::PodRefused) {
            return true;
        }
        // The old pod of a member on a dead node never ends, so its new config has had no chance.
        let has_old_pod = view
            .observation(member)
            .pod_is(|pod| pod.overdue || pod.config_hash != member.config.hash());
        let went_down_in_roll = self.record.rolling.as_ref() == Some(&member.name);
        went_down_in_roll && !has_old_pod && !view.is_proven(&member.config)
    }
}
