//! How far a change has come, and whether it is still getting anywhere.

use jiff::SignedDuration;

use super::findings::Findings;
use crate::{
    etcd::cluster::{absence::is_obstacle, plan::ActivityKind, record::Member},
    model::{
        action::Action, cluster_status::EtcdClusterStatus, condition::ConditionType::Progressing,
        metadata::HasMetadata, phase::Phase, reason::Reason, status::Progress,
    },
};

/// A new member needs a volume, a node and an image. That may take this long before it is a fault.
const USUAL_FIRST_START: SignedDuration = SignedDuration::from_secs(60);

impl Findings<'_> {
    /// Call this before the conditions are written: they say which generation the last progress was of.
    pub fn write_progress(&self, phase: Phase, status: &mut EtcdClusterStatus) {
        let common = &mut status.common;
        let judged = common
            .condition(Progressing)
            .and_then(|condition| condition.observed_generation);
        let is_settled = !self.is_busy() && self.wrote_nothing;
        if is_settled || judged != Some(self.cluster.generation()) {
            common.progress = None;
        }

        if self.is_busy() && phase != Phase::Failed {
            common.advance_progress(
                self.job_progress
                    .clone()
                    .or_else(|| self.finished_members()),
            );
        }
    }

    /// The members that a restore is about to replace count for nothing.
    fn finished_members(&self) -> Option<Progress> {
        let record = self.view.record;
        if record.restoring.is_some() {
            return None;
        }

        let finished = record
            .members
            .iter()
            .filter(|member| self.is_finished(member))
            .count() as i64;
        let total = i64::from(record.spec.size);
        // While a cluster shrinks, each surplus member is a step that is still to come.
        let remaining = (total - finished).abs();
        Some(Progress {
            done: total - remaining,
            total,
            unit: "members".into(),
        })
    }

    fn is_finished(&self, member: &Member) -> bool {
        let record = self.view.record;
        let to_replace = self
            .cluster
            .status
            .common
            .open_request(self.cluster, Action::Replace);
        self.view.is_ready(member)
            && self.view.runs_its_config(member)
            && self.plan.config.as_ref() == Some(&member.config)
            && member.config.image == record.spec.image()
            && !record.fragmented.contains(&member.name)
            && to_replace != Some(&member.name)
    }

    /// The members that should serve or be on their way to it, and are not.
    pub fn troubled_members(&self) -> impl Iterator<Item = &Member> {
        let view = self.view;
        view.record.members.iter().filter(move |member| {
            if view.is_healthy(member) || view.is_away_as_planned(member, self.now) {
                return false;
            }
            let created = self
                .cluster
                .metadata
                .creation_timestamp
                .as_ref()
                .map(|time| time.0);
            let since = if view.record.is_formed() {
                member.down_since
            } else {
                created
            };
            let is_late = !view.is_on_its_way_up(member)
                && since.is_some_and(|since| self.now.duration_since(since) >= USUAL_FIRST_START);
            (member.voter && member.started && view.record.is_formed())
                || is_late
                || is_obstacle(view.why_down(member).reason)
        })
    }

    /// Whether all that is done is to wait for a fault to pass, or for the user.
    pub fn is_stuck(&self) -> bool {
        let Some(activity) = self.activity else {
            return false;
        };
        let cause = &activity.cause;
        match activity.kind {
            ActivityKind::Acting => false,
            ActivityKind::Halted | ActivityKind::Stalled => true,
            ActivityKind::Waiting => {
                is_obstacle(cause.reason)
                    || cause.reason == Reason::ForeignMember
                    || self
                        .troubled_members()
                        .filter(|member| !self.view.is_at_silent_work(member))
                        .any(|member| self.view.why_down(member) == *cause)
            }
        }
    }
}
