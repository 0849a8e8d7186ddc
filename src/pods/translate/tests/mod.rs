//! Seeded tests of the translation. The rules here read plain JSON, and share nothing with it.

mod parts;

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

use self::parts::{add_part, allowed_parts, forbidden_parts};
use super::*;
use crate::{
    model::{lending::LendingSettings, object::to_json},
    pods::{
        marks::{copy_name, is_own},
        terms::Terms,
    },
};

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
