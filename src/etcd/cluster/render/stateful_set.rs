//! A member's StatefulSet, of one pod. Kubernetes restarts the pod without Tapestry, but only
//! Tapestry replaces it with a different one (`OnDelete`).

use k8s_openapi::{
    api::{
        apps::v1::{StatefulSet, StatefulSetSpec, StatefulSetUpdateStrategy},
        core::v1::{
            Affinity, ConfigMapKeySelector, Container, ContainerPort, EnvVar, EnvVarSource,
            HTTPGetAction, KeyToPath, PersistentVolumeClaimVolumeSource, PodAffinityTerm,
            PodAntiAffinity, PodSpec, PodTemplateSpec, Probe, SecretVolumeSource, Volume,
            VolumeMount, WeightedPodAffinityTerm,
        },
    },
    apimachinery::pkg::{apis::meta::v1::ObjectMeta, util::intstr::IntOrString},
};

use super::{
    bootstrap_config_map::{STATE_KEY, TOKEN_KEY},
    flags::{self, PORTS, TLS_FOLDER},
    member_tls_secret::MOUNTED_FILES,
    selectors,
};
use crate::{
    agent::task::DATA_VOLUME,
    etcd::{
        cluster::{
            names::{
                APP_LABEL, CONFIG_HASH_ANNOTATION, ETCD_CONTAINER, METRICS_PORT, Names,
                POD_HASH_ANNOTATION, VOTER_LABEL,
            },
            record::{Member, MemberConfig, Record},
        },
        pod::spec::{mount, requirements, restricted_container, restricted_pod},
    },
    k8s::owner::Owner,
    model::{labels, pod::AntiAffinity, text},
};

pub fn stateful_set(owner: &Owner, names: &Names, record: &Record, member: &Member) -> StatefulSet {
    let spec = pod_spec(owner, names, member);
    let metadata = pod_metadata(owner, record, member, hash_of(&spec, &member.config));
    StatefulSet {
        metadata: owner.metadata(&member.name),
        spec: Some(StatefulSetSpec {
            replicas: Some(1),
            service_name: Some(names.prefix.clone()),
            pod_management_policy: Some("Parallel".into()),
            update_strategy: Some(StatefulSetUpdateStrategy {
                type_: Some("OnDelete".into()),
                rolling_update: None,
            }),
            revision_history_limit: Some(1),
            selector: selectors::matching(selectors::one_member(owner, &member.name)),
            template: PodTemplateSpec {
                metadata: Some(metadata),
                spec: Some(spec),
            },
            ..StatefulSetSpec::default()
        }),
        status: None,
    }
}

/// A hash of all that a pod must be replaced to change. It decides whether a member restarts, so a
/// release that adds a setting restarts nobody, and one that changes a flag restarts those who have it.
pub fn pod_hash(owner: &Owner, names: &Names, member: &Member) -> String {
    hash_of(&pod_spec(owner, names, member), &member.config)
}

fn hash_of(spec: &PodSpec, config: &MemberConfig) -> String {
    let parts = (
        spec,
        config.pod.safe_annotations(),
        &config.ca_epoch,
        &config.restart_token,
    );
    let mut bytes = serde_json::to_vec(&parts).unwrap_or_default();
    for (key, value) in config.pod.safe_labels() {
        bytes.extend(format!("{key}={value},").into_bytes());
    }
    text::digest(bytes, 12)
}

fn pod_metadata(owner: &Owner, record: &Record, member: &Member, pod_hash: String) -> ObjectMeta {
    let mut pod_labels = member.config.pod.safe_labels();
    pod_labels.extend(owner.labels());
    pod_labels.extend(selectors::all_members(owner));
    if record.is_seed_apart(member) {
        pod_labels.remove(APP_LABEL);
    }
    pod_labels.extend(selectors::one_member(owner, &member.name));
    if let Some(cluster_id) = record.voter_label(member) {
        pod_labels.insert(VOTER_LABEL.into(), cluster_id);
    }

    let mut annotations = member.config.pod.safe_annotations();
    annotations.insert(POD_HASH_ANNOTATION.into(), pod_hash);
    annotations.insert(labels::OWNER.into(), owner.path.clone());
    annotations.insert(CONFIG_HASH_ANNOTATION.into(), member.config.hash());
    ObjectMeta {
        labels: Some(pod_labels),
        annotations: Some(annotations),
        ..ObjectMeta::default()
    }
}

fn pod_spec(owner: &Owner, names: &Names, member: &Member) -> PodSpec {
    let mut volumes = vec![data_volume(member)];
    let mut mounts = vec![mount("data", DATA_VOLUME)];
    if member.config.ca_epoch.is_some() {
        volumes.push(tls_volume(names));
        mounts.push(VolumeMount {
            read_only: Some(true),
            ..mount("tls", TLS_FOLDER)
        });
    }
    let pod = restricted_pod(&names.pod_settings(&member.config.pod));
    PodSpec {
        containers: vec![container(names, member, mounts)],
        volumes: Some(volumes),
        affinity: Some(Affinity {
            pod_anti_affinity: Some(anti_affinity(owner, member.config.pod.anti_affinity)),
            ..pod.affinity.clone().unwrap_or_default()
        }),
        ..pod
    }
}

/// There is no liveness probe: an alarm, lost quorum or a slow start must not get a member killed.
/// One that hangs is replaced like one that is down.
fn container(names: &Names, member: &Member, mounts: Vec<VolumeMount>) -> Container {
    let config = &member.config;
    let ports = PORTS.map(|(name, port)| ContainerPort {
        name: Some(name.into()),
        container_port: port.into(),
        ..ContainerPort::default()
    });
    Container {
        command: Some(flags::command(names, &member.name, config)),
        env: Some(vec![
            bootstrap_variable(names, "ETCD_INITIAL_CLUSTER", &member.name),
            bootstrap_variable(names, "ETCD_INITIAL_CLUSTER_STATE", STATE_KEY),
            bootstrap_variable(names, "ETCD_INITIAL_CLUSTER_TOKEN", TOKEN_KEY),
        ]),
        ports: Some(ports.into()),
        readiness_probe: Some(readiness_probe(config)),
        resources: Some(requirements(&config.resources)),
        volume_mounts: Some(mounts),
        ..restricted_container(ETCD_CONTAINER, &config.image)
    }
}

fn bootstrap_variable(names: &Names, variable: &str, key: &str) -> EnvVar {
    EnvVar {
        name: variable.into(),
        value: None,
        value_from: Some(EnvVarSource {
            config_map_key_ref: Some(ConfigMapKeySelector {
                name: names.bootstrap(),
                key: key.into(),
                optional: None,
            }),
            ..EnvVarSource::default()
        }),
    }
}

fn readiness_probe(config: &MemberConfig) -> Probe {
    Probe {
        http_get: Some(HTTPGetAction {
            path: Some(flags::readiness_path(config).into()),
            port: IntOrString::Int(METRICS_PORT.into()),
            ..HTTPGetAction::default()
        }),
        period_seconds: Some(1),
        timeout_seconds: Some(3),
        failure_threshold: Some(5),
        ..Probe::default()
    }
}

fn data_volume(member: &Member) -> Volume {
    Volume {
        name: "data".into(),
        persistent_volume_claim: Some(PersistentVolumeClaimVolumeSource {
            claim_name: member.name.clone(),
            read_only: None,
        }),
        ..Volume::default()
    }
}

fn tls_volume(names: &Names) -> Volume {
    let items = MOUNTED_FILES.map(|file| KeyToPath {
        key: file.into(),
        path: file.into(),
        mode: None,
    });
    Volume {
        name: "tls".into(),
        secret: Some(SecretVolumeSource {
            secret_name: Some(names.certificates()),
            items: Some(items.into()),
            default_mode: Some(0o440),
            optional: None,
        }),
        ..Volume::default()
    }
}

/// Members keep apart: first by node, then by zone.
fn anti_affinity(owner: &Owner, setting: AntiAffinity) -> PodAntiAffinity {
    let apart_by = |topology_key: &str| PodAffinityTerm {
        topology_key: topology_key.into(),
        label_selector: Some(selectors::matching(selectors::all_members(owner))),
        ..PodAffinityTerm::default()
    };
    let by_node = apart_by("kubernetes.io/hostname");
    let preferred = vec![
        WeightedPodAffinityTerm {
            weight: 100,
            pod_affinity_term: by_node.clone(),
        },
        WeightedPodAffinityTerm {
            weight: 50,
            pod_affinity_term: apart_by("topology.kubernetes.io/zone"),
        },
    ];
    let required = match setting {
        AntiAffinity::Required => Some(vec![by_node]),
        AntiAffinity::Preferred => None,
    };
    PodAntiAffinity {
        preferred_during_scheduling_ignored_during_execution: Some(preferred),
        required_during_scheduling_ignored_during_execution: required,
    }
}
