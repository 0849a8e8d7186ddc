//! The fields of a pod that go to the bound cluster. Any other is refused by name, also one that is
//! newer than this program.

use k8s_openapi::api::core::v1::{
    Container, PodSpec, ProjectedVolumeSource, ResourceRequirements, Volume, VolumeProjection,
};
use serde_json::Value;

use super::baseline;
use crate::model::object::to_json;

/// These have done their work on the host, or are the binding's to choose.
const LEFT_ON_THE_HOST: [&str; 15] = [
    "affinity",
    "automountServiceAccountToken",
    "ephemeralContainers",
    "nodeName",
    "nodeSelector",
    "preemptionPolicy",
    "priority",
    "priorityClassName",
    "readinessGates",
    "schedulerName",
    "schedulingGates",
    "serviceAccount",
    "serviceAccountName",
    "tolerations",
    "topologySpreadConstraints",
];

pub fn allowed_part(spec: &PodSpec) -> PodSpec {
    let spec = spec.clone();
    PodSpec {
        active_deadline_seconds: spec.active_deadline_seconds,
        containers: each(spec.containers, container),
        dns_config: spec.dns_config,
        dns_policy: spec.dns_policy,
        enable_service_links: spec.enable_service_links,
        host_aliases: spec.host_aliases,
        host_users: spec.host_users,
        hostname: spec.hostname,
        image_pull_secrets: spec.image_pull_secrets,
        init_containers: spec.init_containers.map(|all| each(all, container)),
        os: spec.os,
        resources: spec.resources.map(resources),
        restart_policy: spec.restart_policy,
        security_context: spec.security_context.map(baseline::pod_security),
        set_hostname_as_fqdn: spec.set_hostname_as_fqdn,
        share_process_namespace: spec.share_process_namespace,
        subdomain: spec.subdomain,
        termination_grace_period_seconds: spec.termination_grace_period_seconds,
        volumes: spec.volumes.map(|all| each(all, volume)),
        ..PodSpec::default()
    }
}

fn each<T>(items: Vec<T>, allowed: fn(T) -> T) -> Vec<T> {
    items.into_iter().map(allowed).collect()
}

fn container(container: Container) -> Container {
    Container {
        args: container.args,
        command: container.command,
        env: container.env,
        env_from: container.env_from,
        image: container.image,
        image_pull_policy: container.image_pull_policy,
        lifecycle: container.lifecycle.map(baseline::lifecycle),
        liveness_probe: container.liveness_probe.map(baseline::probe),
        name: container.name,
        ports: container.ports.map(|all| each(all, baseline::port)),
        readiness_probe: container.readiness_probe.map(baseline::probe),
        resize_policy: container.resize_policy,
        resources: container.resources.map(resources),
        restart_policy: container.restart_policy,
        security_context: container.security_context.map(baseline::container_security),
        startup_probe: container.startup_probe.map(baseline::probe),
        stdin: container.stdin,
        stdin_once: container.stdin_once,
        termination_message_path: container.termination_message_path,
        termination_message_policy: container.termination_message_policy,
        tty: container.tty,
        volume_mounts: container.volume_mounts,
        working_dir: container.working_dir,
        ..Container::default()
    }
}

fn resources(resources: ResourceRequirements) -> ResourceRequirements {
    ResourceRequirements {
        limits: resources.limits,
        requests: resources.requests,
        ..ResourceRequirements::default()
    }
}

fn volume(volume: Volume) -> Volume {
    let projected = volume.projected.map(|projected| ProjectedVolumeSource {
        default_mode: projected.default_mode,
        sources: projected.sources.map(|all| each(all, projection)),
    });
    Volume {
        name: volume.name,
        config_map: volume.config_map,
        downward_api: volume.downward_api,
        empty_dir: volume.empty_dir,
        ephemeral: volume.ephemeral,
        persistent_volume_claim: volume.persistent_volume_claim,
        projected,
        secret: volume.secret,
        ..Volume::default()
    }
}

fn projection(source: VolumeProjection) -> VolumeProjection {
    VolumeProjection {
        config_map: source.config_map,
        downward_api: source.downward_api,
        secret: source.secret,
        service_account_token: source.service_account_token,
        ..VolumeProjection::default()
    }
}

/// The paths of what `written`, a spec as the host stores it, has beyond its allowed part.
pub fn refused_fields(written: &Value, allowed: &PodSpec) -> Vec<String> {
    let mut written = written.clone();
    if let Some(fields) = written.as_object_mut() {
        fields.retain(|field, _| !LEFT_ON_THE_HOST.contains(&field.as_str()));
    }
    let mut paths = Vec::new();
    collect_extra(&written, &to_json(allowed), "spec", &mut paths);
    paths
}

fn collect_extra(written: &Value, allowed: &Value, path: &str, paths: &mut Vec<String>) {
    match (written, allowed) {
        (Value::Null | Value::Bool(false), _) => {}
        (_, Value::Null) => paths.push(path.into()),
        (Value::Object(fields), _) => {
            for (field, value) in fields {
                collect_extra(value, &allowed[field], &format!("{path}.{field}"), paths);
            }
        }
        (Value::Array(items), _) => {
            for (index, item) in items.iter().enumerate() {
                collect_extra(item, &allowed[index], &format!("{path}[{index}]"), paths);
            }
        }
        _ => {}
    }
}
