//! Restarts members onto a new version or new settings: followers first, the leader last.
//! A member that does not come back stops the roll, and putting the spec right resumes it.

use super::{Action, Flow, GO_ON, Planner, wait};
use crate::{etcd::cluster::record::Member, model::status::phase};

impl Planner<'_> {
    fn is_outdated(&self, member: &Member) -> bool {
        member.config != self.want.config
            || self
                .view
                .world
                .of(&member.name)
                .pod_is(|pod| pod.revision != member.config.revision())
    }

    /// A member that is down costs nothing to restart, and the new spec may be its cure. Without
    /// quorum there is no telling who is down, so only pods that are not running are touched.
    pub(super) fn revive(&mut self) -> Flow {
        let has_quorum = self.view.has_quorum();
        let is_idle = |member: &&Member| {
            !self.view.is_healthy(member)
                && (has_quorum || !self.view.world.of(&member.name).pod_is(|pod| pod.running))
        };
        let idle: Vec<_> = self
            .view
            .record
            .members
            .iter()
            .filter(is_idle)
            .filter(|member| self.is_outdated(member) && !self.is_spared(member))
            .cloned()
            .collect();
        for member in idle {
            if member.config != self.want.config
                && self.view.record.rolling.as_ref() == Some(&member.name)
            {
                self.edit(&member.name, |member| member.down_since = None);
            }
            self.restart(&member)?;
        }
        GO_ON
    }

    /// A new config that has yet to bring a member up may be the cause, so it is kept from the others:
    /// always if it took a serving member down, and otherwise from those whose own is seen to work.
    fn is_spared(&self, member: &Member) -> bool {
        let (view, wanted) = (&self.view, &self.want.config);
        let works = view.voters().any(|other| {
            other.config == member.config
                && view.runs_its_config(other)
                && view.answer(&other.name).is_some()
        });
        let is_warning = |tried: &Member| {
            let has_failed = tried.config == *wanted
                && !view.is_healthy(tried)
                && !view.world.of(&tried.name).pod_is(|pod| pod.overdue);
            has_failed && (works || view.record.rolling.as_ref() == Some(&tried.name))
        };
        member.voter
            && member.config != *wanted
            && !view.is_proven(wanted)
            && view.record.members.iter().any(is_warning)
    }

    /// First the StatefulSet's template changes; once that shows, the pod goes.
    fn restart(&mut self, member: &Member) -> Flow {
        let (config, seen) = (self.want.config.clone(), self.view.world.of(&member.name));
        if member.config != config {
            self.edit(&member.name, |member| member.config = config);
        } else if seen.template == Some(member.config.revision())
            && seen.pod_is(|pod| !pod.terminating)
        {
            let message = format!(
                "restarting member {} with etcd {}",
                member.name, config.version
            );
            return self.act(
                Action::DeletePod(member.name.clone()),
                phase::UPGRADING,
                "RestartingMember",
                message,
            );
        }
        GO_ON
    }

    pub(super) fn roll(&mut self) -> Flow {
        let view = &self.view;
        let outdated = view.voters().filter(|member| self.is_outdated(member));
        let next = outdated
            .min_by_key(|member| (member.config != self.want.config, view.is_leader(member)))
            .cloned();
        let phase = if next.is_some() || view.record.rolling.is_some() {
            phase::UPGRADING
        } else {
            phase::RUNNING
        };
        if let Some(cause) = view
            .voters()
            .find(|member| !view.is_ready(member))
            .map(|member| view.why_down(member))
        {
            return wait(phase, cause.reason, cause.message);
        }
        let Some(member) = next else { return GO_ON };
        self.lead_elsewhere(&member.name, phase)?;
        self.view.record.rolling = Some(member.name.clone());
        self.restart(&member)?;
        wait(
            phase,
            "Upgrading",
            format!("member {} is next to restart", member.name),
        )
    }
}
