//! The cause of the condition `Degraded`. Of several faults it is the gravest.

use super::findings::Findings;
use crate::{
    etcd::cluster::{
        objects::{awaits_load_balancer, is_growing},
        plan::ActivityKind,
    },
    model::{
        action::Action,
        cluster_status::EtcdClusterStatus,
        metadata::HasMetadata,
        phase::Phase,
        reason::{Cause, Reason},
    },
};

impl Findings<'_> {
    pub fn why_degraded(&self, phase: Phase, status: &EtcdClusterStatus) -> Option<Cause> {
        let view = self.view;
        let record = view.record;
        if let Some(doubt) = &self.plan.doubt {
            return Some(doubt.clone());
        }
        if self.plan.is_locked_out
            && let Some(warning) = &self.plan.trust_warning
        {
            return Some(warning.clone());
        }
        let damaged = view.voters().find(|member| member.damaged);
        // While a restore switches, the old members are down on purpose.
        let down = damaged.or_else(|| self.troubled_members().next());
        if let Some(member) = down
            && record.is_formed()
            && !record.is_switching()
        {
            return Some(view.why_down(member));
        }
        if let Some(alarm) = status.alarms.first() {
            let message = format!("etcd has raised the alarm {alarm}");
            return Some(Cause::new(Reason::Alarm, message));
        }
        self.missing_member(phase, status)
            .or_else(|| self.stuck_change())
            .or_else(|| self.plan.trust_warning.clone())
            .or_else(|| self.earlier_data())
            .or_else(|| self.failed_resize())
            .or_else(|| self.failed_load_balancer())
    }

    /// Such as a trial that finds no room, or a member that Tapestry did not add. A stall has its own condition.
    fn stuck_change(&self) -> Option<Cause> {
        let waiting = self
            .activity
            .filter(|activity| activity.kind == ActivityKind::Waiting)?;
        let is_fault = self.view.record.is_formed() && self.is_stuck();
        is_fault.then(|| waiting.cause.clone())
    }

    /// A member has been removed as dead, and its successor does not vote yet.
    fn missing_member(&self, phase: Phase, status: &EtcdClusterStatus) -> Option<Cause> {
        let common = &status.common;
        let voters = self.view.voters().count();
        let size = self.view.record.spec.size;

        // A cluster that was paused from the start has carried its spec out with no member.
        let had_its_size = self.view.record.is_formed()
            && common.observed_generation == Some(self.cluster.generation());
        let was_asked = phase == Phase::Restoring
            || common.open_request(self.cluster, Action::Replace).is_some();
        let is_short = had_its_size && !was_asked && (voters as i64) < size.into();
        let message = format!("only {voters} of {size} members vote, until one has been replaced");
        is_short.then(|| Cause::new(Reason::MemberMissing, message))
    }

    fn failed_resize(&self) -> Option<Cause> {
        let mut growing = self.objects.claims.iter().filter(|claim| is_growing(claim));
        growing.find_map(|claim| {
            let warning = self.warnings.about(claim)?;
            let message = format!("claim {} has not grown: {warning}", claim.name());
            Some(Cause::new(Reason::ResizeRefused, message))
        })
    }

    fn failed_load_balancer(&self) -> Option<Cause> {
        let service = self
            .objects
            .services
            .iter()
            .find(|service| awaits_load_balancer(service))?;
        let message = format!(
            "the Service has no load balancer: {}",
            self.warnings.about(service)?
        );
        Some(Cause::new(Reason::NoLoadBalancer, message))
    }

    /// A backup tool has put back the claims of an earlier cluster after this one was started empty.
    fn earlier_data(&self) -> Option<Cause> {
        let claims: Vec<_> = self
            .objects
            .earlier_claims
            .iter()
            .map(HasMetadata::name)
            .collect();
        let message = format!(
            "the claims {} are those of an earlier cluster of this name, and are left alone; restore \
             from one with claimName, or delete them",
            claims.join(", ")
        );
        (!claims.is_empty()).then(|| Cause::new(Reason::EarlierData, message))
    }
}
