//! Repairs and resizes a cluster that has quorum. A member leaves the record only after it has left
//! the leader's list, and its pod and claim go only after that.

use jiff::SignedDuration;

use super::{Action, Flow, GO_ON, Planner, announce, wait};
use crate::{
    etcd::{cluster::record::Member, pod::IMAGE_UNAVAILABLE},
    model::{status::phase, units::duration},
};

/// A new member may need a volume, a node and an image first, however short `replaceAfter` is.
const FIRST_START: SignedDuration = SignedDuration::from_mins(5);
/// How many log entries a learner may lag and still be promoted.
const CAUGHT_UP: u64 = 1000;

impl Planner<'_> {
    fn size(&self) -> usize {
        self.view.record.spec.size.try_into().unwrap_or(1)
    }

    /// Whether a member must go although it may still serve.
    fn is_doomed(&self, member: &Member) -> bool {
        self.want.replace.as_ref() == Some(&member.name)
            || self
                .view
                .world
                .of(&member.name)
                .claim
                .as_ref()
                .is_some_and(|claim| claim.deleting)
    }

    fn keepers(&self) -> usize {
        self.view
            .voters()
            .filter(|member| !self.is_doomed(member))
            .count()
    }

    pub(super) fn forget_removed(&mut self) -> Flow {
        let view = &self.view;

        let is_gone = |member: &&Member| {
            member.is_expected()
                && view.entry(&member.name).is_none()
                && !view
                    .answer(&member.name)
                    .is_some_and(|answer| answer.serves)
        };
        if let Some(name) = view
            .record
            .members
            .iter()
            .find(is_gone)
            .map(|member| member.name.clone())
        {
            self.view
                .record
                .members
                .retain(|member| member.name != name);
            return announce(
                phase::SCALING,
                "MemberRemoved",
                format!("member {name} has left the cluster; deleting its pod and claim"),
            );
        }
        let entries = view.roster().into_iter().flat_map(|roster| &roster.entries);
        match entries.into_iter().find(|entry| {
            entry
                .name
                .as_ref()
                .is_none_or(|name| view.record.member(name).is_none())
        }) {
            None => GO_ON,
            // One of ours, whose addition went through after it had been given up.
            Some(stray) if stray.learner && stray.name.is_some() => self.act(
                Action::Remove(stray.id),
                phase::SCALING,
                "RemovingMember",
                "removing a learner that is no longer wanted",
            ),
            Some(stray) => wait(
                phase::RUNNING,
                "ForeignMember",
                format!(
                    "etcd has a member that Tapestry did not add; remove it with `etcdctl member remove {:x}`",
                    stray.id
                ),
            ),
        }
    }

    pub(super) fn remove_dead(&mut self) -> Flow {
        let dead = self
            .view
            .record
            .members
            .iter()
            .filter(|member| !self.view.is_healthy(member));
        match dead.into_iter().find_map(|member| {
            Some((
                member.id?,
                member.name.clone(),
                self.reason_to_remove(member)?,
            ))
        }) {
            Some((id, name, why)) => self.act(
                Action::Remove(id),
                phase::SCALING,
                "RemovingMember",
                format!("removing member {name}: {why}"),
            ),
            None => GO_ON,
        }
    }

    fn reason_to_remove(&self, dead: &Member) -> Option<String> {
        let (view, limit) = (&self.view, &self.view.record.spec.healing.replace_after);
        let patience = if dead.started {
            duration(limit)
        } else {
            duration(limit).max(FIRST_START)
        };
        // A replacement would run the same image and settings, and fail in the same way.
        let has_tried = !view
            .world
            .of(&dead.name)
            .pod_is(|pod| pod.overdue || pod.revision != dead.config.revision());
        let was_felled = view.record.rolling.as_ref() == Some(&dead.name)
            && has_tried
            && !view.is_proven(&dead.config);
        let is_hopeless = was_felled || view.why_down(dead).reason == IMAGE_UNAVAILABLE;
        if view.has_lost_volume(dead) {
            Some("its volume is gone".into())
        } else if self.is_doomed(dead) {
            Some("it is to be replaced".into())
        } else if dead.voter && view.voters().count() > self.size() {
            Some("the cluster shrinks, and it is down".into())
        } else {
            (!is_hopeless && dead.down_since? + patience <= self.now)
                .then(|| format!("it has been down for more than {limit}"))
        }
    }

    pub(super) fn finish_joining(&mut self) -> Flow {
        let Some(learner) = self
            .view
            .record
            .members
            .iter()
            .find(|member| !member.voter)
            .cloned()
        else {
            return GO_ON;
        };
        let (name, is_wanted) = (
            &learner.name,
            self.keepers() < self.size() && !self.is_doomed(&learner),
        );
        let Some(id) = learner.id else {
            if !is_wanted {
                self.view
                    .record
                    .members
                    .retain(|member| member.name != *name);
                return wait(
                    phase::SCALING,
                    "Scaling",
                    format!("member {name} is no longer wanted"),
                );
            }
            self.all_voters_healthy(phase::SCALING)?;
            return self.act(
                Action::AddLearner(name.clone()),
                phase::SCALING,
                "AddingMember",
                format!("adding member {name} as a learner"),
            );
        };
        if !is_wanted {
            return self.act(
                Action::Remove(id),
                phase::SCALING,
                "RemovingMember",
                format!("removing the learner {name}: it is no longer wanted"),
            );
        }
        let leader = self
            .view
            .voters()
            .find(|member| self.view.is_leader(member))
            .and_then(|leader| self.view.answer(&leader.name));
        let is_close = self
            .view
            .answer(name)
            .zip(leader)
            .is_some_and(|(own, leader)| {
                own.leader != 0 && own.applied_index + CAUGHT_UP >= leader.raft_index
            });
        if is_close && self.view.is_healthy(&learner) {
            return self.act(
                Action::Promote(id),
                phase::SCALING,
                "PromotingMember",
                format!("promoting member {name}, which has caught up"),
            );
        }
        let cause = self.view.why_down(&learner);
        wait(phase::SCALING, cause.reason, cause.message)
    }

    pub(super) fn all_voters_healthy(&self, phase: &'static str) -> Flow {
        match self
            .view
            .voters()
            .find(|member| !self.view.is_healthy(member))
            .map(|member| self.view.why_down(member))
        {
            Some(cause) => wait(phase, cause.reason, cause.message),
            None => GO_ON,
        }
    }

    /// A doomed member goes before its successor comes, unless it is the only one.
    pub(super) fn resize(&mut self) -> Flow {
        let (size, voters) = (self.size(), self.view.voters().count());
        let doomed = self
            .view
            .voters()
            .find(|member| self.is_doomed(member))
            .filter(|_| voters >= size.max(2));
        let surplus = || self.view.voters().next_back().filter(|_| voters > size);
        let leaver = doomed.or_else(surplus).cloned();
        if leaver.is_none() && self.keepers() >= size {
            return GO_ON;
        }
        self.all_voters_healthy(phase::SCALING)?;
        let Some(Member {
            id: Some(id), name, ..
        }) = &leaver
        else {
            let member = self.new_member(false);
            self.view.record.members.push(member);
            return self.finish_joining();
        };
        self.lead_elsewhere(name, phase::SCALING)?;
        self.act(
            Action::Remove(*id),
            phase::SCALING,
            "RemovingMember",
            format!("removing member {name}"),
        )
    }

    /// Moves leadership off a member that is about to be disturbed, to one that will not be next.
    pub(super) fn lead_elsewhere(&mut self, name: &str, phase: &'static str) -> Flow {
        let view = &self.view;
        if !view
            .record
            .member(name)
            .is_some_and(|member| view.is_leader(member))
        {
            return GO_ON;
        }
        let others = view
            .voters()
            .rev()
            .filter(|other| other.name != name && view.is_healthy(other));
        let heir = others.max_by_key(|other| {
            (
                !self.is_doomed(other),
                other.config == self.want.config,
                !view.record.fragmented.contains(&other.name),
            )
        });
        match heir.and_then(|heir| Some((heir.id?, heir.name.clone()))) {
            Some((id, heir)) => self.act(
                Action::MoveLeader(id),
                phase,
                "MovingLeader",
                format!("moving leadership from member {name} to {heir}"),
            ),
            None => GO_ON,
        }
    }
}
