//! The rules of an EtcdCluster's spec that limit what a tenant may run. They are checked again at
//! each use of a spec, because the record that holds it is in the tenant's namespace.

use super::spec::EtcdClusterSpec;
use crate::model::{
    cel,
    fault::{Faults, child},
    pod::weakens_confinement,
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
        if let Some(class) = &self.pod.priority_class_name {
            faults.require(
                !class.starts_with("system-"),
                "/spec/pod/priorityClassName",
                cel::NO_SYSTEM_PRIORITY.message,
            );
        }
    }

    /// An annotation that `old` has too is no fault, but no pod is given it.
    pub(super) fn check_pod_annotations(&self, old: Option<&Self>, faults: &mut Faults) {
        for (key, value) in &self.pod.annotations {
            let is_new = old.is_none_or(|old| old.pod.annotations.get(key) != Some(value));
            if is_new && weakens_confinement(key, value) {
                faults.add(
                    &child("/spec/pod/annotations", key),
                    "would change how the pods are confined, which a cluster may not choose",
                );
            }
        }
    }
}
