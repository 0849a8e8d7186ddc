//! The cause of the condition `Degraded`. Of several faults it is the gravest.

use super::findings::Findings;
use crate::{
    etcd::cluster::objects::{awaits_load_balancer, is_growing},
    model::{
        cluster_status::EtcdClusterStatus,
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

impl Findings<'_> {
    pub fn why_degraded(&self, status: &EtcdClusterStatus) -> Option<Cause> {
        let view = self.view;
        let record = view.record;
        if let Some(doubt) = &self.plan.doubt {
            return Some(doubt.clone());
        }
        if self.plan.is_locked_out {
            return self.plan.trust_warning.clone();
        }
        // A member that a roll or a restore has stopped is down on purpose.
        let down = view.voters().find(|member| {
            let is_rolling = record.rolling.as_ref() == Some(&member.name);
            member.damaged || (member.started && !view.is_healthy(member) && !is_rolling)
        });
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
        self.plan
            .trust_warning
            .clone()
            .or_else(|| self.earlier_data())
            .or_else(|| self.failed_resize())
            .or_else(|| self.failed_load_balancer())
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
