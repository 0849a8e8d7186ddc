use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use serde_json::{Value, json};

use super::{
    plan::{Observed, Step, may_delete_data, plan},
    render::{SELECTED_NODE, bound_claim, host_volume},
};
use crate::model::object::to_json;

fn claim(uid: &str, more: Value) -> PersistentVolumeClaim {
    let mut claim = json!({"metadata": {"name": "data", "namespace": "a", "uid": uid}, "spec": {}});
    json_patch::merge(&mut claim, &more);
    serde_json::from_value(claim).unwrap()
}

fn volume(real: Value, more: Value) -> PersistentVolume {
    let host = claim("u", json!({}));
    let bound = bound_claim("b", &host, "disk", "n").unwrap();
    let real = serde_json::from_value(json!({"metadata": {}, "spec": real})).unwrap();
    let mut volume = to_json(&host_volume("b", &host, &bound, &real));
    json_patch::merge(&mut volume, &more);
    serde_json::from_value(volume).unwrap()
}

#[test]
fn a_claim_cannot_lead_to_a_volume_that_the_lender_has() {
    let source = json!({"kind": "PersistentVolumeClaim", "name": "etcd"});
    for (field, value) in [
        ("dataSource", source.clone()),
        ("dataSourceRef", source),
        ("selector", json!({"matchLabels": {"app": "etcd"}})),
        ("volumeMode", json!("Block")),
    ] {
        let refusal = bound_claim(
            "b",
            &claim("u", json!({"spec": {field: value}})),
            "disk",
            "n",
        );
        assert!(
            refusal
                .unwrap_err()
                .message
                .contains(field.trim_end_matches("Ref"))
        );
    }
    let naming = claim(
        "u",
        json!({"spec": {"volumeName": "etcd", "storageClassName": "etcd"}}),
    );
    let bound = bound_claim("b", &naming, "disk", "n").unwrap();
    assert_eq!(to_json(&bound.spec), json!({"storageClassName": "disk"}));
}

#[test]
fn a_volume_is_tied_to_the_bindings_nodes_in_each_of_its_zones() {
    let requirement =
        |key: &str, value: &str| json!({"key": key, "operator": "In", "values": [value]});
    let affinity = |terms: [Value; 2]| json!({"required": {"nodeSelectorTerms": terms}});
    let zone = requirement("topology.kubernetes.io/zone", "z");
    let real = affinity([
        json!({"matchExpressions": [zone]}),
        json!({"matchExpressions": [requirement("kubernetes.io/hostname", "n")]}),
    ]);

    let own = requirement("tapestry.io/cluster-binding", "b");
    let expected = affinity([
        json!({"matchExpressions": [zone, own]}),
        json!({"matchExpressions": [requirement("physical.tapestry.io/hostname", "n"), own]}),
    ]);
    let volume = to_json(&volume(json!({"nodeAffinity": real}), json!({})));
    assert_eq!(volume["spec"]["nodeAffinity"], expected);
}

#[test]
fn data_is_deleted_only_for_a_released_volume_that_says_so_and_that_no_claim_wants() {
    let with =
        |policy: &str, more: Value| volume(json!({"persistentVolumeReclaimPolicy": policy}), more);
    let in_phase = |phase: &str| json!({"status": {"phase": phase}});
    let released = with("Delete", in_phase("Released"));
    assert!(may_delete_data(&released, None));
    assert!(may_delete_data(&released, Some(&claim("later", json!({})))));

    assert!(!may_delete_data(
        &with("Retain", in_phase("Released")),
        None
    ));
    for phase in ["Available", "Bound", "Failed", "Pending"] {
        assert!(!may_delete_data(&with("Delete", in_phase(phase)), None));
    }
    assert!(!may_delete_data(&released, Some(&claim("u", json!({})))));
    let restored = claim("restored", json!({"spec": {"volumeName": "lent-u"}}));
    assert!(!may_delete_data(&released, Some(&restored)));
    let elsewhere =
        json!({"status": {"phase": "Released"}, "spec": {"claimRef": {"namespace": "other"}}});
    assert!(!may_delete_data(&with("Delete", elsewhere), None));
}

#[test]
fn a_deleted_claim_withdraws_only_an_order_that_has_no_volume_yet() {
    let host = claim(
        "u",
        json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}),
    );
    let step_with = |bound| {
        plan(&Observed {
            host: &host,
            bound: Some(bound),
            has_host_volume: false,
            node: Some("n"),
        })
    };
    let (empty, filled) = (
        claim("x", json!({})),
        claim("x", json!({"spec": {"volumeName": "v"}})),
    );
    assert_eq!(step_with(&empty), Step::Withdraw { bound: &empty });
    assert_eq!(step_with(&filled), Step::Publish { bound: &filled });
}

#[test]
fn a_claim_whose_node_has_gone_is_scheduled_again_and_one_with_no_order_is_released() {
    let step_of = |host, bound| {
        plan(&Observed {
            host,
            bound,
            has_host_volume: false,
            node: None,
        })
    };
    let placed = claim(
        "u",
        json!({"metadata": {"annotations": {SELECTED_NODE: "vnode-gone"}}}),
    );
    let (unplaced, empty) = (claim("u", json!({})), claim("x", json!({})));
    assert_eq!(step_of(&placed, None), Step::ForgetNode);
    assert_eq!(step_of(&placed, Some(&empty)), Step::ForgetNode);
    assert_eq!(step_of(&unplaced, Some(&empty)), Step::Wait);
    assert_eq!(step_of(&unplaced, None), Step::Release);
}
