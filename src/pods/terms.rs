//! What a binding's spec says of pods. A runner keeps one set of terms, and is replaced when they change.

use crate::model::{
    binding::ClusterBinding, lending::LendingSettings, metadata::HasMetadata, policy::Policy,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub binding: String,
    pub settings: LendingSettings,
    pub service_namespaces: Vec<String>,
    pub mount_namespace: String,
    /// No new pod or claim is taken. Those that are there are looked after until they are deleted.
    pub is_closing: bool,
}

impl Terms {
    /// Running pods depend on the settings, so the last valid ones hold when the spec has none.
    pub fn of(binding: &ClusterBinding, policy: &Policy) -> Option<Self> {
        if !binding.lends() {
            return None;
        }
        let is_valid = binding.refusal(policy).is_none();
        let asked = binding.spec.pods.as_ref().filter(|_| is_valid);
        let settings = asked.or(binding.status.pods.as_ref());
        Some(Self {
            binding: binding.name().into(),
            settings: settings.cloned().unwrap_or_default(),
            service_namespaces: binding.spec.service_namespaces.clone(),
            mount_namespace: binding.spec.mount_namespace.clone(),
            is_closing: binding.is_terminating() || binding.spec.pods.is_none(),
        })
    }

    pub fn has_tenant(&self, namespace: &str) -> bool {
        let mut tenants = self.settings.namespaces.iter();
        tenants.any(|tenant| tenant == namespace)
    }

    pub fn shares_services_of(&self, namespace: &str) -> bool {
        let mut shared = self.service_namespaces.iter();
        shared.any(|shared| shared == namespace)
    }
}
