//! A cluster's phase, conditions and progress, and the end of its requests.
//!
//! A generation or a request counts as carried out only in a pass that had nothing left to write.

use jiff::Timestamp;

use super::findings::Findings;
use crate::etcd::cluster::plan::RestartTurn;
use crate::model::{
    cluster::EtcdCluster,
    cluster_status::EtcdClusterStatus,
    condition::ConditionType::{
        Available, Degraded, Outdated, Progressing, Ready, Stalled, StorageAdvisory,
        VersionAdvisory,
    },
    metadata::HasMetadata,
    phase::Phase,
    reason::{Cause, Reason},
    status::Progress,
};

/// The other fields of `status` must be up to date.
pub fn write_conditions(findings: &Findings, status: &mut EtcdClusterStatus) {
    let spec = &findings.view.record.spec;
    let is_busy = findings.is_busy();
    let is_settled = !is_busy && findings.wrote_nothing;
    findings.answer_requests_about_data(status);
    findings.refuse_requests(status);
    if is_settled && !spec.paused {
        findings.acknowledge_requests(status);
    }

    let phase = findings.phase(status.common.phase.known());
    let is_ready = findings.is_ready(status);
    let degraded = findings.why_degraded(status);
    let versions = status.running_versions().chain([spec.etcd_version()]);
    let advisory = versions.min().and_then(|oldest| oldest.advisory());
    let serving = format!("{} of {} members serve", status.ready_replicas, spec.size);
    let storage_advisory = findings.storage_advisory(status);
    let healthy = Cause::new(Reason::Healthy, serving);
    let cause = findings
        .activity
        .map_or(&healthy, |activity| &activity.cause);
    status.common.progress = (is_busy && phase != Phase::Failed).then(|| findings.progress());

    let mut update = status
        .common
        .update(findings.cluster.generation(), findings.now);
    update.phase(phase);
    update.set(Ready, is_ready, if is_ready { &healthy } else { cause });

    if findings.is_available() {
        update.set(
            Available,
            true,
            &Cause::new(Reason::QuorumHeld, "the cluster has quorum"),
        );
    } else {
        update.set(Available, false, cause);
    }

    if spec.paused {
        let paused = Cause::new(
            Reason::Paused,
            "the cluster is paused, so nothing is changed",
        );
        update.set(Progressing, false, &paused);
    } else {
        update.set(
            Progressing,
            findings.activity.is_some() && phase != Phase::Failed,
            cause,
        );
    }

    let no_fault = Cause::new(Reason::NoFault, "no member is down, and there is no alarm");
    update.set(Degraded, degraded.is_some(), &degraded.unwrap_or(no_fault));

    let flaw = advisory.map(|flaw| Cause::new(Reason::KnownFlaw, flaw));
    let no_flaw = Cause::new(Reason::NoKnownFlaw, "the version has no known flaw");
    update.set(VersionAdvisory, flaw.is_some(), &flaw.unwrap_or(no_flaw));

    let refusal = findings.plan.refusal.as_ref();
    let halt = (findings.plan.step.halts() && phase == Phase::Failed).then_some(cause);
    update.set_or_remove(Stalled, refusal.or(halt));
    update.set_or_remove(StorageAdvisory, storage_advisory.as_ref());
    update.set_or_remove(Outdated, findings.why_outdated().as_ref());

    let is_at_rest = is_settled && findings.activity.is_none();
    if refusal.is_none() && (spec.paused || is_at_rest) {
        update.carried_out();
    }
}

/// The status of a cluster whose bound cluster does not answer.
pub fn write_unreachable(
    cluster: &EtcdCluster,
    cause: &Cause,
    status: &mut EtcdClusterStatus,
    now: Timestamp,
) {
    let is_formed = status.cluster_id.is_some();
    status
        .common
        .update(cluster.generation(), now)
        .phase(if is_formed {
            Phase::Failed
        } else {
            Phase::Creating
        })
        .set(Ready, false, cause)
        .set(Available, false, cause)
        .set(Progressing, false, cause);
}

pub fn write_deleting(cluster: &EtcdCluster, status: &mut EtcdClusterStatus, now: Timestamp) {
    let cause = Cause::new(
        Reason::Deleting,
        "waiting for the members' pods and volumes to go",
    );
    status
        .common
        .update(cluster.generation(), now)
        .unfinished(Phase::Deleting, &cause)
        .set(Available, false, &cause)
        .set(Progressing, true, &cause);
}

impl Findings<'_> {
    fn is_available(&self) -> bool {
        let record = self.view.record;
        record.is_formed()
            && self.view.has_quorum()
            && !record.is_switching()
            && !self.plan.is_locked_out
    }

    fn is_ready(&self, status: &EtcdClusterStatus) -> bool {
        let has_learner = self.view.record.members.iter().any(|member| !member.voter);
        self.is_available()
            && status.ready_replicas == self.view.record.spec.size
            && !has_learner
            && status.alarms.is_empty()
            && self.plan.doubt.is_none()
            && !self.plan.step.halts()
            && !self.view.record.members.iter().any(|member| member.damaged)
    }

    fn storage_advisory(&self, status: &EtcdClusterStatus) -> Option<Cause> {
        let advice = self
            .view
            .record
            .spec
            .storage
            .advisory(status.quota_bytes?)?;
        Some(Cause::new(Reason::VolumeTooSmall, advice))
    }

    fn why_outdated(&self) -> Option<Cause> {
        match self.plan.step.restart_turn {
            RestartTurn::NotNeeded => None,
            RestartTurn::Wanted => Some(Cause::new(
                Reason::AwaitingTurn,
                "this release of Tapestry changes the members' pods; they restart once other clusters have",
            )),
            RestartTurn::InUse => Some(Cause::new(
                Reason::RestartingMember,
                "this release of Tapestry changes the members' pods, so they are restarting",
            )),
        }
    }

    /// Whether Tapestry itself has work left. A storage driver that grows a volume is not that.
    fn is_busy(&self) -> bool {
        let activity = self.activity;
        activity.is_some_and(|activity| activity.cause.reason != Reason::ResizingVolumes)
            || self.plan.trust.is_rotating()
    }

    fn phase(&self, before: Option<Phase>) -> Phase {
        let planned = self
            .activity
            .map_or(Phase::Running, |activity| activity.phase);
        // Members that start late, or that join after a restore, are still part of that.
        if matches!(planned, Phase::Running | Phase::Scaling)
            && self.is_busy()
            && let Some(before @ (Phase::Creating | Phase::Restoring)) = before
        {
            return before;
        }
        let is_change = matches!(
            planned,
            Phase::Scaling | Phase::Upgrading | Phase::Restoring
        );
        if is_change && self.view.record.spec.paused && self.is_available() {
            return Phase::Running;
        }
        planned
    }

    fn progress(&self) -> Progress {
        let record = self.view.record;
        let finished = record.members.iter().filter(|member| {
            self.view.is_ready(member)
                && member.config.version == record.spec.version
                && member.config.restart_token == record.restart_token
                && !record.fragmented.contains(&member.name)
        });
        let finished = finished.count() as i64;
        let total = i64::from(record.spec.size);
        // While a cluster shrinks, each surplus member is a step that is still to come.
        let remaining = (total - finished).abs();
        Progress {
            done: (total - remaining).max(0),
            total,
            unit: "members".into(),
        }
    }
}
