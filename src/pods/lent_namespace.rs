//! The objects of one lent namespace. Tapestry may list these only there, so each has its own watches.

use k8s_openapi::api::{
    core::v1::{ConfigMap, Event, PersistentVolumeClaim, Secret, Service},
    discovery::v1::EndpointSlice,
};
use kube::{Api, Client};

use super::{
    marks::{HOST_NAME, TOKEN_SECRET_PREFIX, own_selector},
    work::{Subject, Work},
};
use crate::{
    k8s::{cache::Cache, queue::Queue, watch::selection},
    model::metadata::HasMetadata,
};

/// On an EndpointSlice: its Service.
pub const SERVICE_NAME_LABEL: &str = "kubernetes.io/service-name";

/// All but the warnings are only those that the binding made.
#[derive(Default)]
pub struct LentNamespace {
    pub config_maps: Cache<ConfigMap>,
    pub secrets: Cache<Secret>,
    pub claims: Cache<PersistentVolumeClaim>,
    pub services: Cache<Service>,
    pub slices: Cache<EndpointSlice>,
    pub warnings: Cache<Event>,
}

impl LentNamespace {
    /// Never returns.
    pub async fn keep_filled(
        &self,
        bound: &Client,
        name: &str,
        binding: &str,
        queue: &Queue<Work>,
    ) {
        let own = || selection(&own_selector(binding));
        let client = || bound.clone();

        let config_maps = self.config_maps.fill(
            Api::namespaced(client(), name),
            own(),
            |_| true,
            |copy| queue.wake(original(Subject::ConfigMap, copy)),
        );
        let secrets = self.secrets.fill(
            Api::namespaced(client(), name),
            own(),
            |_| true,
            |copy| queue.wake(work_for_secret(copy)),
        );
        let claims = self.claims.fill(
            Api::namespaced(client(), name),
            own(),
            |_| true,
            |copy| queue.wake(original(Subject::Claim, copy)),
        );
        let services = self.services.fill(
            Api::namespaced(client(), name),
            own(),
            |_| true,
            |copy| queue.wake(Subject::Service.of(copy)),
        );
        let slices = self.slices.fill(
            Api::namespaced(client(), name),
            own(),
            // The bound cluster's own slices take their Service's labels.
            |slice| slice.annotation(HOST_NAME).is_some(),
            |copy| queue.wake(service_of(copy)),
        );
        let warnings = self.warnings.fill(
            Api::namespaced(client(), name),
            selection("").fields("type=Warning"),
            |_| true,
            |event| queue.wake(Subject::Warning.of(event)),
        );
        tokio::join!(config_maps, secrets, claims, services, slices, warnings);
    }

    pub fn is_listed(&self) -> bool {
        self.config_maps.is_complete()
            && self.secrets.is_complete()
            && self.claims.is_complete()
            && self.services.is_complete()
            && self.slices.is_complete()
            && self.warnings.is_complete()
    }

    pub async fn wait_until_listed(&self) {
        tokio::join!(
            self.config_maps.wait_until_complete(),
            self.secrets.wait_until_complete(),
            self.claims.wait_until_complete(),
            self.services.wait_until_complete(),
            self.slices.wait_until_complete(),
            self.warnings.wait_until_complete(),
        );
    }

    pub fn list_error(&self) -> Option<String> {
        self.config_maps
            .problem()
            .or_else(|| self.secrets.problem())
            .or_else(|| self.claims.problem())
            .or_else(|| self.services.problem())
            .or_else(|| self.slices.problem())
            .or_else(|| self.warnings.problem())
    }

    /// The work that keeps or removes each copy, except the claims.
    pub fn copies(&self) -> Vec<Work> {
        let mut work = Vec::new();
        for copy in self.config_maps.all() {
            work.push(original(Subject::ConfigMap, &*copy));
        }
        for copy in self.secrets.all() {
            work.push(work_for_secret(&copy));
        }
        for copy in self.services.all() {
            work.push(Subject::Service.of(&*copy));
        }
        for copy in self.slices.all() {
            work.push(service_of(&copy));
        }
        work
    }
}

pub fn original(subject: Subject, copy: &impl HasMetadata) -> Work {
    let name = copy.annotation(HOST_NAME).unwrap_or_default();
    subject.named(copy.namespace(), name)
}

fn work_for_secret(copy: &Secret) -> Work {
    if copy.name().starts_with(TOKEN_SECRET_PREFIX) {
        original(Subject::Pod, copy)
    } else {
        original(Subject::Secret, copy)
    }
}

pub fn service_of(slice: &EndpointSlice) -> Work {
    let name = slice.label(SERVICE_NAME_LABEL).unwrap_or_default();
    Subject::Service.named(slice.namespace(), name)
}
