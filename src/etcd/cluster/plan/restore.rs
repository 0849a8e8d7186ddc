//! Restores a cluster. A new member, the seed, is built beside the old ones, which a failure leaves
//! untouched. Then, in this order: check the seed and its users, empty the client Service, stop the old members,
//! and record the switch in one write. Open connections do not follow a Service, so in any other
//! order two clusters would take writes.
//!
//! After the switch the cluster has one member, and `scaling` adds the others.

use super::{
    cancel::ended_message,
    desired::RestoreRequest,
    planner::{CONTINUE, Flow, Planner, announce, wait},
    step::Activity,
};
use crate::{
    etcd::{
        cluster::{
            etcd_call::EtcdCall,
            observed::Alarm,
            record::{ActiveRestore, Member, MemberConfig, SeedStage, hex},
        },
        job::JobState,
    },
    model::{
        phase::Phase,
        pod::AntiAffinity,
        reason::{Cause, Reason},
        units::duration,
    },
};

/// More revisions than the old cluster can have given out since its revision was last read.
const REVISION_HEADROOM: i64 = 1_000_000_000;

impl Planner<'_> {
    pub fn restore(&mut self) -> Flow {
        if self
            .record
            .restoring
            .as_ref()
            .is_some_and(|restore| restore.missing_since.is_some())
        {
            let message =
                "the EtcdRestore that was under way is gone; unless it returns, it is cancelled";
            return Flow::Break(Activity {
                phase: Phase::Restoring,
                ..Activity::halted(Cause::new(Reason::Restoring, message))
            });
        }

        self.stop_members_whose_claims_are_read();
        if let Some(restore) = self.record.restoring.clone() {
            return self.advance_restore(restore);
        }
        let mut requests = self.desired.restores.iter();
        match requests.find(|request| self.record.finished_restore(&request.id).is_none()) {
            Some(request) => self.begin_restore(request),
            None => CONTINUE,
        }
    }

    /// A restore may copy a member's claim only while the member is stopped. A member is stopped for
    /// that only where there is no quorum or the data is in doubt, and starts again when no restore
    /// reads its claim.
    fn stop_members_whose_claims_are_read(&mut self) {
        let source_claims = &self.observed.source_claims;
        if !self.record.is_switching() {
            self.record
                .stopped
                .retain(|name| source_claims.contains(name));
        }
        let is_in_doubt =
            self.desired.doubt.is_some() || self.view().alarms().contains(&Alarm::Corrupt);
        if self.view().has_quorum() && !is_in_doubt {
            return;
        }
        for member in &self.record.members {
            if source_claims.contains(&member.name) {
                self.record.stopped.insert(member.name.clone());
            }
        }
    }

    fn begin_restore(&mut self, request: &RestoreRequest) -> Flow {
        let is_intended_cluster = request.replaces == self.record.cluster_id.map(hex);
        let accepts_restore = request.replaces.is_some() || self.record.awaits_restore;
        if !is_intended_cluster || !accepts_restore {
            let error = "the cluster is no longer the one that this restore was to replace";
            return self.fail_restore(&request.id, error);
        }

        let doubted_since = self.desired.doubt.as_ref().and(self.desired.known_since);
        if request.requested_at < doubted_since {
            let error = "it was asked for before the cluster's latest data was put in service";
            return self.fail_restore(&request.id, error);
        }

        let revisions = self.view().statuses().map(|status| status.revision);
        let highest_revision = revisions.fold(self.desired.known_revision, i64::max);
        let seed = Member {
            config: self.seed_config(),
            ..self.new_voter()
        };
        self.record.restoring = Some(ActiveRestore {
            id: request.id.clone(),
            source: request.source.clone(),
            seed,
            revision_bump: highest_revision.saturating_add(REVISION_HEADROOM),
            stage: SeedStage::Fetching,
            missing_since: None,
            reached: None,
        });
        let message = "building a new member from the snapshot";
        announce(Phase::Restoring, Reason::RestoreStarted, message)
    }

    fn advance_restore(&mut self, restore: ActiveRestore) -> Flow {
        if self.has_outdated_seed_that_fails(&restore) {
            self.record.restoring = None;
            let message = "the spec has changed, so the restored member is built anew";
            return announce(Phase::Restoring, Reason::Restoring, message);
        }
        // The seed is of another etcd cluster than the record's, so the view would not show it.
        let seed_status = self.observed.member(&restore.seed.name).status.as_ref();
        // The alarm was about the members of the cluster that the snapshot came from.
        if seed_status.is_some_and(|status| status.alarms.contains(&Alarm::Corrupt)) {
            let call = EtcdCall::DisarmCorrupt {
                member: restore.seed.name,
            };
            let message = "the snapshot was taken under the alarm CORRUPT, which is being ended; \
                           check the restored data";
            return self.call(
                call,
                Phase::Restoring,
                Reason::AlarmDisarmed,
                message.into(),
            );
        }
        let serving_seed = seed_status.filter(|status| status.serves);
        match (restore.stage.clone(), serving_seed) {
            (SeedStage::Fetching, _) => self.follow_restore_job(&restore),
            (_, None) => self.wait_for_seed(restore),
            (_, Some(_)) if let Some(obstacle) = &self.observed.seed_obstacle => {
                wait(Phase::Restoring, Reason::Restoring, obstacle.clone())
            }
            (SeedStage::Starting, Some(_)) => self.begin_switch(&restore),
            (SeedStage::Stopping { last }, Some(seed_status)) => {
                let last = self.member_to_stop_last(last);
                self.stop_old_members(last.as_ref())?;
                self.switch_to_seed(restore, seed_status, last)
            }
        }
    }

    /// A corrected spec, such as one with a version that exists, must get its chance.
    fn has_outdated_seed_that_fails(&self, restore: &ActiveRestore) -> bool {
        let fails = match restore.stage {
            SeedStage::Fetching => matches!(self.observed.restore_job, JobState::Waiting(_)),
            SeedStage::Starting => self.view().observation(&restore.seed).problem.is_some(),
            SeedStage::Stopping { .. } => false,
        };
        let job_settings = &self.observed.restore_job_settings;
        let has_outdated_job =
            job_settings.is_some() && *job_settings != self.desired.restore_job_settings;
        let is_fetching = restore.stage == SeedStage::Fetching;
        fails && (restore.seed.config != self.seed_config() || (is_fetching && has_outdated_job))
    }

    /// A seed may share a node with an old member, since the old members may hold every node. A roll
    /// gives it the spec's anti-affinity afterwards.
    fn seed_config(&self) -> MemberConfig {
        let mut config = self.desired.config.clone();
        if !self.record.members.is_empty() {
            config.pod.anti_affinity = AntiAffinity::Preferred;
        }
        config
    }

    fn follow_restore_job(&mut self, restore: &ActiveRestore) -> Flow {
        if self.observed.restore_job == JobState::Absent
            && let Some(check) = self.observed.check_of(&restore.source)
            && let Some(why) = &check.refusal
        {
            return self.fail_restore(&restore.id, &format!("its source is refused: {why}"));
        }
        match &self.observed.restore_job {
            JobState::Succeeded(report) => {
                self.record.restoring = Some(ActiveRestore {
                    stage: SeedStage::Starting,
                    reached: report.reached.clone(),
                    ..restore.clone()
                });
                let message = "the snapshot is sound; starting a member on it";
                announce(Phase::Restoring, Reason::Restoring, message)
            }
            JobState::Failed { message, .. } => self.fail_restore(&restore.id, message),
            JobState::Absent | JobState::Waiting(_) | JobState::Running(_) => {
                if let Some(claim) = &restore.source.claim_name
                    && self.record.member(claim).is_some()
                    && !self.record.stopped.contains(claim)
                {
                    let error = "the claim is a member's, and its cluster has quorum; take a backup instead";
                    return self.fail_restore(&restore.id, error);
                }
                wait(
                    Phase::Restoring,
                    Reason::Fetching,
                    "writing the new member's data",
                )
            }
        }
    }

    fn wait_for_seed(&mut self, mut restore: ActiveRestore) -> Flow {
        let observation = self.observed.member(&restore.seed.name);
        if observation.claim.is_none() || observation.pod_is(|pod| pod.wiped) {
            return self.fail_restore(&restore.id, "the restored member lost its volume");
        }

        let cause = self.view().why_down(&restore.seed);
        // Once the client Service is empty nobody is served, so this wait has an end.
        if self.record.is_switching() {
            let down_since = *restore.seed.down_since.get_or_insert(self.now);
            if self.now.duration_since(down_since)
                >= duration(&self.record.spec.healing.replace_after)
            {
                let error = format!("the restored member went down before the switch ({cause})");
                return self.fail_restore(&restore.id, &error);
            }
            self.record.restoring = Some(restore);
        }
        wait(
            Phase::Restoring,
            cause.reason,
            format!("starting the restored {cause}"),
        )
    }

    fn fail_restore(&mut self, id: &str, error: &str) -> Flow {
        self.record.fail_restore(id, error);
        announce(
            Phase::Restoring,
            Reason::RestoreFailed,
            ended_message(error),
        )
    }
}
