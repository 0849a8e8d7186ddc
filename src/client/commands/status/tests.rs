use serde_json::{Value, json};

use super::{advice::problems, facts::Facts, screen::draw};
use crate::client::resource::Typed;

const NOW: &str = "2026-12-27T14:00:00Z";

fn condition(r#type: &str, status: &str, reason: &str) -> Value {
    json!({"type": r#type, "status": status, "reason": reason, "message": reason, "lastTransitionTime": NOW})
}

fn screen_of(mut status: Value) -> String {
    if status.get("clusterID").is_none() {
        status["clusterID"] = json!("1");
    }
    let facts = Facts {
        cluster: Typed::sample("orders", json!({}), status),
        backups: Vec::new(),
        open_restores: Vec::new(),
        open_operations: Vec::new(),
        findings: Ok(Vec::new()),
        now: NOW.parse().unwrap(),
    };
    draw(&facts, &problems(&facts, "tapestry -n shop"))
}

#[test]
fn lost_quorum_is_said_once_with_the_way_out() {
    let conditions = [
        condition("Available", "False", "QuorumLost"),
        condition("Degraded", "True", "QuorumLost"),
    ];
    let screen = screen_of(json!({"conditions": conditions, "survivor": "orders-1"}));
    assert_eq!(screen.matches("QuorumLost").count(), 1, "{screen}");
    assert!(
        screen.contains("tapestry -n shop restore orders --survivor"),
        "{screen}"
    );
}

#[test]
fn a_halt_lists_its_choices_as_commands_that_are_safe_to_paste() {
    let screen = screen_of(json!({
        "conditions": [condition("Stalled", "True", "DataWentBack")],
        "choices": [{"id": "a; reboot", "description": "keep the older data"}],
    }));
    assert!(
        screen.contains("keep the older data: tapestry -n shop accept orders 'a; reboot'"),
        "{screen}"
    );
}

#[test]
fn an_old_status_is_not_passed_off_as_health() {
    let status = |time| json!({"conditions": [condition("Available", "True", "QuorumHeld"), condition("Ready", "True", "Healthy")], "lastSyncTime": time});
    assert!(screen_of(status("2026-12-27T13:55:00Z")).ends_with("Nothing is wrong."));
    assert!(screen_of(status("2026-12-27T11:00:00Z")).contains("this status is 3h old"));
}

#[test]
fn a_new_cluster_has_no_fault_until_it_is_slow_to_start() {
    let member = json!({
        "name": "orders-0", "role": "Unknown", "ready": false, "message": "no node has room",
        "podName": "", "claimName": "", "clientURL": "", "peerURL": "",
    });
    let screen_since = |time: &str| {
        let mut ready = condition("Ready", "False", "Creating");
        ready["lastTransitionTime"] = json!(time);
        let conditions = [
            ready,
            condition("Available", "False", "Creating"),
            condition("BackedUp", "False", "NoBackup"),
        ];
        screen_of(json!({"conditions": conditions, "clusterID": null, "members": [member]}))
    };
    assert!(screen_since(NOW).ends_with("No fault has shown so far."));
    assert!(screen_since("2026-12-27T13:59:00Z").contains("* member orders-0: no node has room"));
}
