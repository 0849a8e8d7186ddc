//! Says why a member or the quorum is away, and what the user can do about it.

use jiff::SignedDuration;

use super::{
    record::{Member, hex},
    silent_work::{SilentWork, WorkKind},
    view::View,
};
use crate::model::{
    reason::{Cause, Reason},
    status::Progress,
    units::{mebibytes, time_so_far},
};

/// How long etcd may run before it is expected to answer, if its database is small.
const ETCD_START: SignedDuration = SignedDuration::from_secs(30);

impl View<'_> {
    /// Why a member is not ready, in a message that names it.
    pub fn why_down(self, member: &Member) -> Cause {
        let cause = self.cause_of_outage(member);
        Cause::new(
            cause.reason,
            format!("member {}: {}", member.name, cause.message),
        )
    }

    fn cause_of_outage(self, member: &Member) -> Cause {
        if self.has_lost_volume(member) {
            return Cause::new(Reason::VolumeLost, "its volume is gone");
        }
        if self.record.stopped.contains(&member.name) {
            return Cause::new(Reason::Stopped, "a restore has stopped it");
        }
        if self.is_being_defragmented(member) {
            return Cause::new(Reason::Defragmenting, "it is being defragmented");
        }
        if member.damaged {
            let message = "its data differs from the other members', so it is being replaced";
            return Cause::new(Reason::DataDiffers, message);
        }
        if let Some(other) = &self.observation(member).status
            && !self.is_this_cluster(other.cluster_id)
            && self.record.member(&member.name).is_some()
        {
            let message = format!(
                "its volume holds another etcd cluster, {}",
                hex(other.cluster_id)
            );
            return Cause::new(Reason::DataDiffers, message);
        }
        if let Some(work) = self.observation(member).silent_work {
            return self.describe_work(member, work);
        }
        if self.may_be_hashing(member) {
            let message = "it has fallen behind while the members' hashes are compared";
            return Cause::new(Reason::CatchingUp, message);
        }
        if let Some(problem) = &self.observation(member).problem {
            return problem.clone();
        }
        let answers = self.status(&member.name).is_some();
        if answers && !member.voter {
            return Cause::new(Reason::CatchingUp, "it is catching up as a learner");
        }
        if answers && !self.serves(&member.name) {
            return Cause::new(
                Reason::NoQuorum,
                "it runs, but is not in touch with a leader",
            );
        }
        let observation = self.observation(member);
        let is_late = observation.pod_is(|pod| pod.running_for > ETCD_START && !pod.terminating);
        if is_late && self.may_be_loading(member) {
            let size = mebibytes(self.database_bytes());
            let so_far = time_so_far(self.running_for(member).unsigned_abs());
            let message = format!(
                "it does not answer yet, and may still be reading its database of {size}{so_far}"
            );
            return Cause::new(Reason::Starting, message);
        }
        match &observation.call_error {
            Some(error) if !answers && is_late => {
                Cause::new(Reason::Unreachable, format!("it does not answer: {error}"))
            }
            Some(error) if !answers && !member.started => Cause::new(
                Reason::Starting,
                format!("it is starting, and does not answer yet: {error}"),
            ),
            _ => Cause::new(Reason::Starting, "it is starting"),
        }
    }

    fn describe_work(self, member: &Member, work: SilentWork) -> Cause {
        let size = mebibytes(self.database_bytes());
        let so_far = time_so_far(work.age);
        let message = match work.kind {
            WorkKind::Defragmenting => {
                let message = format!("it is being defragmented{so_far}");
                return Cause::new(Reason::Defragmenting, message);
            }
            // Only a new member's pod has received nothing else.
            WorkKind::Receiving {
                pod_bytes: Some(done),
            } if !member.voter && done <= self.database_bytes() => {
                let percent = Progress::of_bytes(done, self.database_bytes()).percent();
                format!("it is receiving the leader's database of {size}: {percent}%")
            }
            WorkKind::Receiving { .. } => {
                format!("it is receiving the leader's database of {size}{so_far}")
            }
            WorkKind::Applying => {
                format!("it is reading the database of {size} that it has received{so_far}")
            }
        };
        Cause::new(Reason::CatchingUp, message)
    }

    /// What to add to a storage quota's refusal.
    pub fn storage_advice(self) -> String {
        let names: Vec<_> = self
            .retired_claims()
            .map(|claim| claim.name.as_str())
            .collect();
        if names.is_empty() {
            return String::new();
        }
        format!(
            ". The retired claims {} count against it, and may hold writes that the cluster lacks; \
             raise the quota, or discard one",
            names.join(", ")
        )
    }

    /// Says who is missing from the quorum, and what to do if they never return.
    pub fn quorum_advice(self) -> String {
        let silent: Vec<_> = self
            .voters()
            .filter(|member| self.status(&member.name).is_none())
            .map(|member| self.why_down(member).message)
            .collect();
        let detail = if silent.is_empty() {
            "the members run, but have no leader".into()
        } else {
            silent.join("; ")
        };
        let mut advice = format!(
            "the cluster has no quorum, and recovers by itself when enough members return ({detail})"
        );
        if let Some(survivor) = self.survivor() {
            advice += &format!(
                ". If they are gone for good, make an EtcdRestore of the type Replace with \
                 claimName {}; writes that never reached it are lost",
                survivor.name
            );
        }
        advice
    }
}
