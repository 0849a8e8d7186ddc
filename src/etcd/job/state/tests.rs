use serde_json::{from_value, json};

use super::*;

fn is_damage(container: &str, code: i32, message: &str) -> bool {
    let job = json!({"metadata": {"name": "j", "uid": "1"}});
    let state = json!({"terminated": {"exitCode": code, "message": message}});
    let pod = json!({
        "metadata": {"ownerReferences": [{"uid": "1"}]},
        "status": {"containerStatuses": [{"name": container, "state": state}]},
    });
    match JobState::of(
        "j",
        &[from_value(job).unwrap()],
        &[from_value(pod).unwrap()],
        &Warnings::default(),
    ) {
        JobState::Failed { damaged, .. } => damaged,
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_injected_container_counts_only_if_it_fails_the_pod() {
    let ended = |name, code| json!({"name": name, "state": {"terminated": {"exitCode": code}}});
    let running = |name| json!({"name": name, "state": {"running": {}}});
    let state_of = |phase, init, containers| {
        let job = json!({"metadata": {"name": "j", "uid": "1"}});
        let pod = json!({
            "metadata": {"ownerReferences": [{"uid": "1"}]},
            "status": {"phase": phase, "initContainerStatuses": init, "containerStatuses": containers},
        });
        let (job, pod) = (from_value(job).unwrap(), from_value(pod).unwrap());
        JobState::of("j", &[job], &[pod], &Warnings::default())
    };
    let succeeded = JobState::Succeeded(Box::default());

    let killed = state_of(
        "Succeeded",
        json!([ended("mesh", 143)]),
        json!([ended("snapshot", 0)]),
    );
    assert_eq!(killed, succeeded);
    let lasting = state_of(
        "Running",
        json!([]),
        json!([ended("snapshot", 0), running("mesh")]),
    );
    assert_eq!(lasting, succeeded);
    let both = state_of(
        "Running",
        json!([]),
        json!([running("snapshot"), running("mesh")]),
    );
    assert_eq!(both.activity().unwrap().reason, Reason::Uploading);
    let failed = state_of("Failed", json!([ended("mesh", 1)]), json!([]));
    assert!(matches!(failed, JobState::Failed { message, .. } if message.contains("mesh")));
}

#[test]
fn a_transfer_shows_as_progress_and_every_stage_in_the_message() {
    let after = |line: &str| {
        JobState::Running(RunningJob {
            container: "restore".into(),
            logged: serde_json::from_str(line).unwrap(),
            ..RunningJob::default()
        })
    };
    let transfer = after(r#"{"done": 1, "total": 4, "unit": "bytes"}"#);
    assert_eq!(transfer.progress(), Some(Progress::of_bytes(1, 4)));
    assert!(transfer.activity().unwrap().message.ends_with(": 25%"));

    let check = after(r#"{"done": 1, "total": 4, "unit": "bytes", "stage": "CheckPages"}"#);
    assert_eq!(check.progress(), None);
    let message = check.activity().unwrap().message;
    assert_eq!(message, "checking the database's pages: 25%");
}

#[test]
fn only_the_agent_calls_a_snapshot_damaged() {
    let damaged = r#"{"error": "the object is damaged", "damaged": true}"#;
    let unreachable = r#"{"error": "the store cannot be reached"}"#;
    assert!(is_damage("fetch", 1, damaged));
    assert!(!is_damage("fetch", 1, unreachable));
    assert!(!is_damage(
        "restore",
        1,
        "Error: write db: no space left on device"
    ));
    assert!(!is_damage(
        "restore",
        128,
        "exec: no such file or directory"
    ));
    assert!(!is_damage("restore", 137, ""));
}
