//! Seeded tests of the translation. The rules here read plain JSON, and share nothing with it.

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

use super::*;
use crate::{
    model::{lending::LendingSettings, object::to_json},
    pods::{
        marks::{copy_name, is_own},
        terms::Terms,
    },
};

/// Where in a spec each goes, and the field that a refusal must name.
fn forbidden_parts() -> Vec<(&'static str, Value, &'static str)> {
    let security = |context: Value| json!({"securityContext": context});
    vec![
        ("spec", json!({"hostNetwork": true}), "hostNetwork"),
        ("spec", json!({"hostPID": true}), "hostPID"),
        ("spec", json!({"hostIPC": true}), "hostIPC"),
        (
            "spec",
            json!({"runtimeClassName": "lenders"}),
            "runtimeClassName",
        ),
        (
            "spec",
            json!({"resourceClaims": [{"name": "c", "resourceClaimName": "lenders"}]}),
            "resourceClaims",
        ),
        (
            "spec",
            json!({"fieldOfTheFuture": {"on": 1}}),
            "fieldOfTheFuture",
        ),
        (
            "spec",
            security(json!({"sysctls": [{"name": "kernel.msgmax", "value": "1"}]})),
            "sysctls",
        ),
        (
            "spec",
            security(json!({"seccompProfile": {"type": "Unconfined"}})),
            "seccompProfile",
        ),
        (
            "spec",
            security(json!({"windowsOptions": {"hostProcess": true}})),
            "windowsOptions",
        ),
        (
            "container",
            security(json!({"privileged": true})),
            "privileged",
        ),
        (
            "container",
            security(json!({"capabilities": {"add": ["CHOWN", "SYS_ADMIN"]}})),
            "capabilities.add",
        ),
        (
            "container",
            security(json!({"procMount": "Unmasked"})),
            "procMount",
        ),
        (
            "container",
            security(json!({"seLinuxOptions": {"type": "spc_t"}})),
            "seLinuxOptions.type",
        ),
        (
            "container",
            security(
                json!({"appArmorProfile": {"type": "Localhost", "localhostProfile": "lenders"}}),
            ),
            "appArmorProfile",
        ),
        (
            "container",
            json!({"ports": [{"containerPort": 80, "hostPort": 80}]}),
            "hostPort",
        ),
        (
            "container",
            json!({"livenessProbe": {"httpGet": {"host": "lenders", "port": 80}}}),
            "httpGet.host",
        ),
        (
            "container",
            json!({"lifecycle": {"preStop": {"tcpSocket": {"host": "lenders", "port": 80}}}}),
            "tcpSocket.host",
        ),
        (
            "container",
            json!({"volumeDevices": [{"name": "v", "devicePath": "/d"}]}),
            "volumeDevices",
        ),
        ("volume", json!({"hostPath": {"path": "/"}}), "hostPath"),
        ("volume", json!({"csi": {"driver": "lenders"}}), "csi"),
        (
            "volume",
            json!({"nfs": {"server": "lenders", "path": "/"}}),
            "nfs",
        ),
        (
            "volume",
            json!({"projected": {"sources": [{"clusterTrustBundle": {"name": "lenders", "path": "p"}}]}}),
            "clusterTrustBundle",
        ),
    ]
}

/// Each names something `lenders`, as a tenant might in the hope that the lender has it.
fn allowed_parts() -> Vec<(&'static str, Value)> {
    let named = json!({"name": "lenders"});
    let key = json!({"name": "lenders", "key": "k"});
    vec![
        ("spec", json!({"imagePullSecrets": [named]})),
        (
            "spec",
            json!({"serviceAccountName": "lenders", "serviceAccount": "lenders", "automountServiceAccountToken": true}),
        ),
        (
            "spec",
            json!({"priorityClassName": "lenders", "priority": 1000}),
        ),
        (
            "spec",
            json!({"schedulerName": "lenders", "nodeSelector": {"pool": "lenders"}}),
        ),
        (
            "spec",
            json!({"tolerations": [{"key": "lenders", "operator": "Exists"}]}),
        ),
        ("spec", json!({"terminationGracePeriodSeconds": 0})),
        (
            "container",
            json!({"envFrom": [{"secretRef": named}, {"configMapRef": named}]}),
        ),
        (
            "container",
            json!({"env": [{"name": "A", "valueFrom": {"secretKeyRef": key}}, {"name": "B", "valueFrom": {"configMapKeyRef": key}}]}),
        ),
        ("volume", json!({"secret": {"secretName": "lenders"}})),
        ("volume", json!({"configMap": named})),
        (
            "volume",
            json!({"projected": {"sources": [{"secret": named}, {"configMap": named}]}}),
        ),
        (
            "volume",
            json!({"projected": {"sources": [{"serviceAccountToken": {"path": "t", "audience": "lenders"}}]}}),
        ),
        (
            "volume",
            json!({"persistentVolumeClaim": {"claimName": "lenders"}}),
        ),
        (
            "volume",
            json!({"ephemeral": {"volumeClaimTemplate": {"spec": {"volumeName": "lenders"}}}}),
        ),
    ]
}

fn add_part(spec: &mut Value, random: &mut Rng, place: &str, part: &Value) {
    let target = match place {
        "spec" => spec,
        "container" if random.bool() => &mut spec["containers"][0],
        "container" => &mut spec["initContainers"][0],
        _ => {
            let volumes = spec["volumes"].as_array_mut().unwrap();
            volumes.push(json!({"name": format!("v{}", volumes.len())}));
            volumes.last_mut().unwrap()
        }
    };
    json_patch::merge(target, part);
}

fn terms() -> Terms {
    Terms {
        binding: "b".into(),
        settings: LendingSettings {
            host_api_server: Some("https://host.example.com".into()),
            routed_cidrs: vec!["10.88.0.0/16".into()],
            ..LendingSettings::default()
        },
        ..Terms::default()
    }
}

fn host_pod(metadata: Value, spec: &Value) -> Pod {
    let mut pod =
        json!({"metadata": {"name": "p", "namespace": "a", "uid": "host-uid"}, "spec": spec});
    json_patch::merge(&mut pod["metadata"], &metadata);
    serde_json::from_value(pod).unwrap()
}

fn translated(host: &Pod) -> Pod {
    let placement = Placement {
        node: "physical".into(),
        claims: BTreeMap::new(),
    };
    bound_pod(host, &terms(), &placement)
}

fn plain_spec() -> Value {
    let container = |name: &str| json!([{"name": name, "image": "i"}]);
    json!({"nodeName": "vnode-x", "containers": container("c"), "initContainers": container("i"), "volumes": []})
}

#[test]
fn no_host_pod_gets_past_baseline_or_names_something_of_the_lenders() {
    for seed in 0..2000 {
        let mut random = Rng::with_seed(seed);
        let mut spec = plain_spec();
        for (place, part) in allowed_parts() {
            if random.bool() {
                add_part(&mut spec, &mut random, place, &part);
            }
        }
        let mut forbidden = forbidden_parts();
        forbidden.retain(|_| random.u8(..16) == 0);
        for (place, part, _) in &forbidden {
            add_part(&mut spec, &mut random, place, part);
        }
        let metadata = json!({
            "labels": {"tapestry.io/cluster-binding": "lenders", "tapestry.io/etcd-cluster": "lenders"},
            "annotations": {"k8s.v1.cni.cncf.io/networks": "lenders"},
            "finalizers": ["lenders"],
        });
        let host = host_pod(metadata, &spec);

        let refusal = check_fields(&host, &spec, &terms().settings).err();
        let message = refusal.map(|cause| cause.message).unwrap_or_default();
        assert_eq!(
            message.is_empty(),
            forbidden.is_empty(),
            "seed {seed}: {message}"
        );

        // The rest holds even of a pod that is refused.
        let bound = translated(&host);
        let text = to_json(&bound).to_string();
        for (_, _, field) in forbidden {
            assert!(message.contains(field), "seed {seed}: {field} in {message}");
            let key = field.rsplit('.').next().unwrap();
            let is_kept = to_json(&bound.spec)
                .to_string()
                .contains(&format!("\"{key}\":"));
            assert!(!is_kept, "seed {seed}: {field} in {text}");
        }
        assert!(!text.contains("\"lenders\""), "seed {seed}: {text}");
        assert!(!text.contains("serviceAccountToken\":{"), "seed {seed}");
        assert!(is_own(&bound, "b"), "seed {seed}");

        let bound_spec = to_json(&bound.spec);
        assert!(bound_spec["nodeName"].is_null(), "seed {seed}");
        assert_eq!(bound_spec["automountServiceAccountToken"], false);
        assert_ne!(bound_spec["terminationGracePeriodSeconds"], 0);
        let is_copied = text.contains(&copy_name("lenders"));
        assert_eq!(
            is_copied,
            !sources_of(&host, &terms().settings).is_empty(),
            "seed {seed}"
        );
    }
}

#[test]
fn the_downward_api_gives_the_hosts_values_and_follows_them() {
    let mut spec = plain_spec();
    let paths = [
        "metadata.uid",
        "spec.nodeName",
        "metadata.annotations['note']",
        "metadata.labels",
    ];
    let items = paths.map(|path| json!({"path": "f", "fieldRef": {"fieldPath": path}}));
    spec["volumes"] = json!([{"name": "d", "downwardAPI": {"items": items}}]);
    let metadata =
        |note: &str| json!({"labels": {"app": "x", "tier": "y"}, "annotations": {"note": note}});

    let mut bound = to_json(&translated(&host_pod(metadata("old"), &spec)));
    let changed = host_pod(metadata("new \"one\""), &spec);
    let patch = patch_for(&changed, &serde_json::from_value(bound.clone()).unwrap()).unwrap();
    json_patch::merge(&mut bound["metadata"], &patch["metadata"]);

    let items = bound["spec"]["volumes"][0]["downwardAPI"]["items"]
        .as_array()
        .unwrap();
    let value_of = |item: &Value| {
        let path = item["fieldRef"]["fieldPath"].as_str().unwrap();
        bound["metadata"]["annotations"][path.split('\'').nth(1).unwrap()].clone()
    };
    let values: Vec<_> = items.iter().map(value_of).collect();
    assert_eq!(
        values,
        [
            "host-uid",
            "vnode-x",
            "new \"one\"",
            "app=\"x\"\ntier=\"y\""
        ]
    );
}

#[test]
fn a_pod_that_the_lender_has_added_to_is_not_patched_back() {
    let host = host_pod(json!({"labels": {"app": "x"}}), &plain_spec());
    let mut bound = to_json(&translated(&host));
    bound["metadata"]["labels"]["mesh"] = json!("on");
    bound["spec"]["containers"][0]["image"] = json!("mirror/i");
    bound["spec"]["schedulingGates"] = Value::Null;
    assert_eq!(
        patch_for(&host, &serde_json::from_value(bound).unwrap()),
        None
    );
}

fn with_status(mut pod: Pod, status: Value) -> Pod {
    pod.status = serde_json::from_value(status).unwrap();
    pod
}

#[test]
fn a_status_has_only_routed_addresses_and_is_the_same_when_said_again() {
    let mut host = host_pod(json!({}), &plain_spec());
    let real = json!({
        "phase": "Running",
        "hostIP": "10.87.0.11",
        "podIPs": [{"ip": "fd00::5"}, {"ip": "10.88.1.5"}],
        "conditions": [{"type": "Ready", "status": "True"}],
    });
    let bound = with_status(translated(&host), real);
    let at = |second| Timestamp::from_second(second).unwrap();

    let status = running_status(&host, &bound, &terms().settings, at(1));
    assert_eq!(to_json(&status.pod_ips), json!([{"ip": "10.88.1.5"}]));
    assert_eq!(status.host_ip, None);
    let unrouted = running_status(&host, &bound, &LendingSettings::default(), at(1));
    assert_eq!(unrouted.pod_ip, None);

    host.status = Some(status.clone());
    assert_eq!(
        running_status(&host, &bound, &terms().settings, at(2)),
        status
    );
}

#[test]
fn a_pod_is_ready_only_once_the_hosts_readiness_gates_are_open() {
    let mut spec = plain_spec();
    spec["readinessGates"] = json!([{"conditionType": "balancer"}]);
    let host = host_pod(json!({}), &spec);
    let bound = with_status(
        translated(&host),
        json!({"conditions": [{"type": "Ready", "status": "True"}]}),
    );

    for answer in ["False", "True"] {
        let host = with_status(
            host.clone(),
            json!({"conditions": [{"type": "balancer", "status": answer}]}),
        );
        let status = running_status(&host, &bound, &terms().settings, Timestamp::UNIX_EPOCH);
        assert_eq!(status.conditions.unwrap()[1].status, answer);
    }
}
