//! A member's claim and its StatefulSet of one pod. Kubernetes restarts the pod without Tapestry,
//! but only Tapestry replaces it with a different one (`OnDelete`).

use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::PersistentVolumeClaim};
use serde_json::{Value, json};

use super::{
    APP, PORTS, REVISION, TLS_FOLDER, VOTER,
    flags::{self, METRICS_PORT},
};
use crate::{
    etcd::{
        cluster::{
            names::Names,
            record::{Member, Record, hex},
        },
        pod::{self, VOLUME},
    },
    k8s::owned::{Owner, Rendered},
    model::{cluster::Storage, marks, pod::AntiAffinity},
};

const MEMBER: &str = "tapestry.io/member";

pub fn claim(owner: &Owner, name: &str, storage: &Storage) -> Rendered {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": storage.storage_class_name, "resources": {"requests": {"storage": storage.size.to_string()}}});
    owner.render::<PersistentVolumeClaim>(name, json!({"spec": spec}))
}

/// The value of the voter label, for a member that has it.
pub fn voter_label(record: &Record, member: &Member) -> Option<String> {
    record
        .cluster_id
        .filter(|_| member.voter && record.member(&member.name).is_some())
        .map(hex)
}

pub fn stateful_set(owner: &Owner, names: &Names, record: &Record, member: &Member) -> Rendered {
    let mut labels = owner.labels();
    labels.extend(marks::labels([APP, (MEMBER, &member.name)]));
    labels.extend(voter_label(record, member).map(|id| (VOTER.into(), id)));
    let mut annotations = member.config.pod.annotations.clone();
    annotations.extend(marks::labels([
        (marks::OWNER, &owner.path),
        (REVISION, &member.config.revision()),
    ]));
    let spec = json!({
        "replicas": 1,
        "serviceName": names.prefix,
        "podManagementPolicy": "Parallel",
        "updateStrategy": {"type": "OnDelete"},
        "revisionHistoryLimit": 1,
        "selector": {"matchLabels": {marks::INSTANCE: owner.instance, MEMBER: member.name}},
        "template": {"metadata": {"labels": labels, "annotations": annotations}, "spec": pod_spec(owner, names, member)},
    });
    owner.render::<StatefulSet>(&member.name, json!({"spec": spec}))
}

/// There is no liveness probe: an alarm, lost quorum or a slow start must not get a member killed.
/// One that hangs is replaced like one that is down.
fn pod_spec(owner: &Owner, names: &Names, member: &Member) -> Value {
    let config = &member.config;
    let variables = [
        ("ETCD_INITIAL_CLUSTER", member.name.as_str()),
        ("ETCD_INITIAL_CLUSTER_STATE", "state"),
        ("ETCD_INITIAL_CLUSTER_TOKEN", "token"),
    ];
    let mut mounts = vec![json!({"name": "data", "mountPath": VOLUME})];
    let mut volumes =
        vec![json!({"name": "data", "persistentVolumeClaim": {"claimName": member.name}})];
    if config.trust.is_some() {
        let files = [
            "server.crt",
            "server.key",
            "peer.crt",
            "peer.key",
            "client-ca.crt",
            "peer-ca.crt",
        ]
        .map(|file| json!({"key": file, "path": file}));
        mounts.push(json!({"name": "tls", "mountPath": TLS_FOLDER, "readOnly": true}));
        volumes.push(json!({"name": "tls", "secret": {"secretName": names.certificates(), "items": files, "defaultMode": 0o440}}));
    }
    let container = json!({
        "command": flags::command(names, &member.name, config),
        "env": variables.map(|(name, key)| json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": names.bootstrap(), "key": key}}})),
        "ports": PORTS.map(|(name, port)| json!({"name": name, "containerPort": port})),
        "readinessProbe": {"httpGet": {"path": flags::readiness_path(config), "port": METRICS_PORT}, "periodSeconds": 1, "timeoutSeconds": 3, "failureThreshold": 5},
        "resources": config.resources,
        "volumeMounts": mounts,
    });
    let rest = json!({
        "containers": [pod::container("etcd", &config.image, container)],
        "volumes": volumes,
        "affinity": {"podAntiAffinity": spread(owner, config.pod.anti_affinity)},
    });
    pod::spec(&names.pod_settings(&config.pod), rest)
}

fn spread(owner: &Owner, anti_affinity: AntiAffinity) -> Value {
    let apart = |topology: &str| json!({"topologyKey": topology, "labelSelector": {"matchLabels": {marks::INSTANCE: owner.instance, APP.0: APP.1}}});
    let (node, zone) = (
        apart("kubernetes.io/hostname"),
        apart("topology.kubernetes.io/zone"),
    );
    json!({
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": node}, {"weight": 50, "podAffinityTerm": zone}],
        "requiredDuringSchedulingIgnoredDuringExecution": (anti_affinity == AntiAffinity::Required).then_some([&node]),
    })
}
