//! Says which config a pod, or a StatefulSet's template, runs. No I/O.
//!
//! The planner compares config hashes. What counts, though, is the pod as it is rendered: a release can
//! change the config's form and not the pod, or the pod and not the config.

use k8s_openapi::{api::core::v1::PodSpec, apimachinery::pkg::apis::meta::v1::ObjectMeta};

use super::{
    names::{CONFIG_HASH_ANNOTATION, Names, POD_HASH_ANNOTATION},
    record::Member,
    render,
};
use crate::{k8s::owner::Owner, model::pod::weakens_confinement};

/// What a member's pod would be if it were made now.
pub struct ExpectedPod<'a> {
    names: &'a Names,
    member: &'a Member,
    config_hash: String,
    pub pod_hash: String,
}

impl<'a> ExpectedPod<'a> {
    pub fn of(owner: &Owner, names: &'a Names, member: &'a Member) -> Self {
        Self {
            names,
            member,
            config_hash: member.config.hash(),
            pod_hash: render::pod_hash(owner, names, member),
        }
    }

    pub fn matches(&self, metadata: &ObjectMeta, spec: Option<&PodSpec>) -> bool {
        match annotation(metadata, POD_HASH_ANNOTATION) {
            Some(hash) => hash == self.pod_hash,
            None => self.matches_without_hash(metadata, spec),
        }
    }

    /// A pod from before there were pod hashes is judged by what Kubernetes and webhooks leave alone.
    fn matches_without_hash(&self, metadata: &ObjectMeta, spec: Option<&PodSpec>) -> bool {
        let command = render::command(self.names, &self.member.name, &self.member.config);
        let mut containers = spec.iter().flat_map(|spec| &spec.containers);
        let mut annotations = self.member.config.pod.annotations.iter();
        annotation(metadata, CONFIG_HASH_ANNOTATION) == Some(&self.config_hash)
            && containers.any(|container| container.command.as_ref() == Some(&command))
            && !annotations.any(|(key, value)| weakens_confinement(key, value))
    }
}

/// The config hash to show the planner. `expected` is `None` for a name that the record lacks.
pub fn config_hash(
    expected: Option<&ExpectedPod>,
    metadata: &ObjectMeta,
    spec: Option<&PodSpec>,
) -> String {
    let written = annotation(metadata, CONFIG_HASH_ANNOTATION).unwrap_or_default();
    match expected {
        Some(expected) if expected.matches(metadata, spec) => expected.config_hash.clone(),
        Some(expected) if written == expected.config_hash => String::new(),
        _ => written.into(),
    }
}

fn annotation<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    metadata.annotations.as_ref()?.get(key).map(String::as_str)
}
