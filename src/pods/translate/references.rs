//! The ConfigMaps, Secrets and claims that a pod names.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{Container, Pod, PodSpec, Volume};

use super::tokens::drop_api_access;
use crate::{
    model::{lending::LendingSettings, metadata::HasMetadata, text::OBJECT_NAME},
    pods::work::{Subject, Work},
};

/// The ConfigMaps and Secrets to copy for a host pod.
pub fn sources_of(pod: &Pod, settings: &LendingSettings) -> BTreeSet<Work> {
    let mut spec = pod.spec.clone().unwrap_or_default();
    if settings.host_api_server.is_none() {
        drop_api_access(&mut spec);
    }

    let mut sources = BTreeSet::new();
    for (subject, name) in source_names(&mut spec) {
        // Kubernetes takes any text here, and it becomes part of a URL.
        if OBJECT_NAME.fits(name) {
            sources.insert(subject.named(pod.namespace(), name));
        }
    }
    sources
}

pub fn containers_mut(spec: &mut PodSpec) -> impl Iterator<Item = &mut Container> {
    let init_containers = spec.init_containers.iter_mut().flatten();
    init_containers.chain(&mut spec.containers)
}

/// Every place in a spec that names a ConfigMap or a Secret.
pub fn source_names(spec: &mut PodSpec) -> Vec<(Subject, &mut String)> {
    let mut config_maps = Vec::new();
    let mut secrets = Vec::new();

    let init_containers = spec.init_containers.iter_mut().flatten();
    for container in init_containers.chain(&mut spec.containers) {
        let variables = container.env.iter_mut().flatten();
        for from in variables.filter_map(|variable| variable.value_from.as_mut()) {
            config_maps.extend(from.config_map_key_ref.as_mut().map(|key| &mut key.name));
            secrets.extend(from.secret_key_ref.as_mut().map(|key| &mut key.name));
        }
        for from in container.env_from.iter_mut().flatten() {
            config_maps.extend(from.config_map_ref.as_mut().map(|all| &mut all.name));
            secrets.extend(from.secret_ref.as_mut().map(|all| &mut all.name));
        }
    }
    for volume in spec.volumes.iter_mut().flatten() {
        config_maps.extend(volume.config_map.as_mut().map(|source| &mut source.name));
        secrets.extend(
            volume
                .secret
                .as_mut()
                .and_then(|source| source.secret_name.as_mut()),
        );

        let projected = volume.projected.iter_mut();
        for part in projected.flat_map(|projected| projected.sources.iter_mut().flatten()) {
            config_maps.extend(part.config_map.as_mut().map(|source| &mut source.name));
            secrets.extend(part.secret.as_mut().map(|source| &mut source.name));
        }
    }
    let pull_secrets = spec.image_pull_secrets.iter_mut().flatten();
    secrets.extend(pull_secrets.map(|secret| &mut secret.name));

    let config_maps = config_maps
        .into_iter()
        .map(|name| (Subject::ConfigMap, name));
    let secrets = secrets.into_iter().map(|name| (Subject::Secret, name));
    config_maps.chain(secrets).collect()
}

pub fn claims_of(pod: &Pod) -> Vec<String> {
    let volumes = pod
        .spec
        .iter()
        .flat_map(|spec| spec.volumes.iter().flatten());
    volumes.filter_map(|volume| claim_of(pod, volume)).collect()
}

pub fn claim_of(pod: &Pod, volume: &Volume) -> Option<String> {
    if volume.ephemeral.is_some() {
        // The name that Kubernetes gives the claim which it makes for this volume.
        return Some(format!("{}-{}", pod.name(), volume.name));
    }
    let claim = volume.persistent_volume_claim.as_ref()?;
    Some(claim.claim_name.clone())
}
