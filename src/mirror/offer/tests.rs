use serde_json::{Value, json};

use super::*;
use crate::{
    capacity::{Load, ObjectPath},
    snapshots::parse,
};

fn lending(settings: Value) -> NodeLending {
    let lending = NodeLending {
        settings: parse(&settings),
        is_closing: false,
        ledger: Arc::default(),
        kubelet: None,
    };
    lending.ledger.mark_complete();
    lending
}

fn physical(labels: Value, spec: Value) -> Node {
    parse(&json!({
        "metadata": {"name": "n", "labels": labels},
        "spec": spec,
        "status": {"allocatable": {"cpu": "8", "memory": "16Gi", "pods": "111"}},
    }))
}

fn cpu(thousandths: i128) -> Amounts {
    let mut amounts = Amounts::default();
    amounts.set("cpu", thousandths);
    amounts
}

fn enter(lending: &NodeLending, requests: NodeUse, claims: Vec<ObjectPath>) {
    let load = Load {
        node: "n".into(),
        requests,
        claims,
    };
    lending
        .ledger
        .enter(&ObjectPath::new("a", "p"), || Some(load));
}

#[test]
fn what_is_lent_never_passes_the_limit_or_what_others_have_left() {
    let node = physical(json!({}), json!({}));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let percent = random.i128(0..=100);
        let lending = lending(json!({"limits": {"cpu": format!("{percent}%"), "pods": "50%"}}));
        let (others, added) = (random.i128(0..9000), random.i128(0..500));
        let requests = NodeUse {
            guests: cpu(random.i128(0..4000)),
            added: cpu(added),
            others: cpu(others),
        };
        enter(&lending, requests, Vec::new());

        let lent = allocatable_of(&lending.node(&node, None, None));
        let room = (80 * percent).min(8000 - others) - added;
        assert_eq!(lent.get("cpu"), room.max(1));
        assert_eq!(lent.to_text()["pods"], "55");
        assert_eq!(lent.to_text()["memory"], "16Gi");
    }
}

#[test]
fn a_node_that_is_not_for_guests_is_tainted_and_has_no_room() {
    let lending = lending(json!({"tolerations": [{"key": "spot", "operator": "Exists"}]}));
    let taint = |key: &str, effect: &str| json!({"taints": [{"key": key, "effect": effect}]});
    let control_plane = json!({"node-role.kubernetes.io/control-plane": ""});

    for (labels, spec, why) in [
        (json!({}), taint("spot", "NoSchedule"), None),
        (json!({}), taint("gpu", "PreferNoSchedule"), None),
        (json!({}), taint("gpu", "NoSchedule"), Some("tainted")),
        (json!({}), json!({"unschedulable": true}), Some("cordoned")),
        (control_plane, json!({}), Some("control-plane")),
    ] {
        let node = lending.node(&physical(labels, spec), None, None);
        assert_eq!(allocatable_of(&node).get("pods") == 0, why.is_some());

        let taints = node.spec.unwrap().taints.unwrap_or_default();
        let ours = taints.iter().find(|taint| taint.key == NOT_LENT_TAINT);
        assert_eq!(ours.and_then(|taint| taint.value.as_deref()), why);
    }
}

#[test]
fn nothing_changes_until_the_pods_have_been_listed() {
    let lending = NodeLending {
        ledger: Arc::default(),
        ..lending(json!({}))
    };
    let node = physical(json!({}), json!({}));
    let observed: Node = parse(&json!({"status": {"allocatable": {"cpu": "3", "pods": "1k"}}}));

    let offered = lending.node(&node, None, Some(&observed));
    assert_eq!(offered.status, observed.status);
    let new = lending.node(&node, None, None);
    assert_eq!(allocatable_of(&new).get("pods"), 0);
}

#[test]
fn the_attachments_of_others_are_not_lent() {
    let lending = lending(json!({}));
    let claim = ObjectPath::new("theirs", "data");
    lending.ledger.set_driver(claim.clone(), Some("disk"));
    enter(&lending, NodeUse::default(), vec![claim]);

    let driver = json!({"name": "disk", "nodeID": "n", "allocatable": {"count": 3}});
    let physical = parse(&json!({"metadata": {"name": "n"}, "spec": {"drivers": [driver]}}));
    let lent = json!({"name": "disk.tapestry.io", "nodeID": "n", "allocatable": {"count": 2}});
    let offered = lending.csi_node(&physical);
    assert_eq!(json!(offered.spec.drivers), json!([driver, lent]));
}
