//! The rules of an EtcdCluster's spec that limit what a tenant may run. They are checked again at
//! each use of a spec, because the record that holds it is in the tenant's namespace.

use super::spec::EtcdClusterSpec;
use crate::model::{
    fault::Faults,
    pod::{PodSettings, PodUser},
    pod_rules::check_priority,
    policy::Policy,
};

impl EtcdClusterSpec {
    pub fn check_access(&self, policy: &Policy, faults: &mut Faults) {
        if !policy.repositories.contains(&self.repository) {
            let allowed = policy.repositories.join(", ");
            faults.add(
                "/spec/repository",
                format!("is not allowed here; use one of {allowed}"),
            );
        }
        check_priority(&self.pod, "/spec/pod", faults);
        if let Some(jobs) = &self.jobs {
            jobs.check(faults);
        }
    }

    /// `pod`, with the installation's user if it names none and runs on the host.
    pub fn pod_under(&self, policy: &Policy) -> PodSettings {
        let mut pod = self.pod.clone();
        if self.placement.is_none() && policy.pod_user == PodUser::Assigned {
            pod.user.get_or_insert(PodUser::Assigned);
        }
        pod
    }
}
