//! What a binding's spec says of pods. A runner keeps one set of terms, and is replaced when they change.

use crate::model::{binding::ClusterBinding, lending::LendingSettings, metadata::HasMetadata};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub binding: String,
    pub settings: LendingSettings,
    pub service_namespaces: Vec<String>,
    /// No new pod or claim is taken. Those that are there are looked after until they are deleted.
    pub is_closing: bool,
}

impl Terms {
    pub fn of(binding: &ClusterBinding) -> Option<Self> {
        binding.lends().then(|| Self {
            binding: binding.name().into(),
            settings: binding.spec.pods.clone().unwrap_or_default(),
            service_namespaces: binding.spec.service_namespaces.clone(),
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
