//! Which runs a schedule deletes.

use serde_json::{Value, json};

use crate::{
    etcd::{
        backup::plan::{ScheduleObservation, schedule::plan},
        test_resources::{NOW, backup, cluster, condition, restore},
    },
    model::{
        backup::EtcdBackup,
        condition::ConditionType::{Degraded, Verified},
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

/// A run that ended on a day of January 2020.
fn run(name: &str, phase: &str, day: u8, cluster_id: &str) -> EtcdBackup {
    let status = json!({
        "phase": phase,
        "completionTime": format!("2020-01-{day:02}T00:00:00Z"),
        "clusterID": cluster_id,
        "conditions": [condition("Ready", "False", "BackupFailed")],
    });
    backup(name, json!({"status": status}))
}

fn schedule(retention: Value) -> EtcdBackup {
    backup(
        "s",
        json!({"spec": {"schedule": "@daily", "retentionPolicy": retention}}),
    )
}

fn observed(runs: &[EtcdBackup]) -> ScheduleObservation {
    ScheduleObservation {
        runs: runs.into(),
        ..ScheduleObservation::default()
    }
}

fn pruned(retention: Value, observed: &ScheduleObservation) -> Vec<&str> {
    let plan = plan(&schedule(retention), observed, NOW).unwrap();
    assert_eq!(plan.status.common.phase.as_str(), "Scheduled");
    plan.prune.into_iter().map(HasMetadata::name).collect()
}

#[test]
fn retention_goes_by_count_and_by_age_and_keeps_the_newest_good_run() {
    let observed = observed(&[
        run("one", "Completed", 1, "a"),
        run("five", "Completed", 5, "a"),
        run("nine", "Completed", 9, "a"),
        run("late", "Failed", 30, "a"),
    ]);
    assert_eq!(pruned(json!({"maxBackups": 2}), &observed), ["one"]);
    assert_eq!(pruned(json!({"maxAge": "5d"}), &observed), ["one"]);
    assert_eq!(pruned(json!({"maxAge": "1s"}), &observed), ["five", "one"]);
    assert!(pruned(json!({}), &observed).is_empty());
}

#[test]
fn failed_runs_do_not_pile_up_and_push_out_no_good_one() {
    let runs = [
        run("good", "Completed", 1, "a"),
        run("f2", "Failed", 2, "a"),
        run("f3", "Failed", 3, "a"),
        run("f4", "Failed", 4, "a"),
        run("f5", "Failed", 5, "a"),
    ];
    let strict = json!({"maxBackups": 1, "maxAge": "1h"});
    assert_eq!(pruned(strict, &observed(&runs)), ["f2"]);
    assert_eq!(pruned(json!({}), &observed(&runs[1..])), ["f2"]);
}

#[test]
fn a_new_cluster_under_the_old_name_does_not_push_out_the_old_ones_backups() {
    let mut observed = observed(&[
        run("old", "Completed", 1, "a"),
        run("new", "Completed", 2, "b"),
    ]);
    assert!(pruned(json!({"maxBackups": 1}), &observed).is_empty());
    observed.cluster = Some(cluster(json!({"status": {"restoredFrom": ["a"]}})));
    assert_eq!(pruned(json!({"maxBackups": 1}), &observed), ["old"]);
}

#[test]
fn a_run_is_kept_for_as_long_as_a_restore_reads_it() {
    let mut observed = observed(&[
        run("old", "Completed", 1, "a"),
        run("new", "Completed", 2, "a"),
    ]);
    for (phase, expected) in [("Running", &[][..]), ("Completed", &["old"])] {
        let status = json!({"phase": phase, "source": {"backupName": "old"}});
        observed.restores = vec![restore("r", json!({"status": status}))];
        assert_eq!(pruned(json!({"maxBackups": 1}), &observed), expected);
    }
}

#[test]
fn runs_that_fail_their_test_are_reported_and_do_not_push_out_the_last_that_passed() {
    let verdicts = [
        ("older", 1, true),
        ("proven", 2, true),
        ("doubted", 3, false),
        ("newest", 4, false),
    ];
    let runs = verdicts.map(|(name, day, passed)| {
        let mut run = run(name, "Completed", day, "a");
        let cause = Cause::new(Reason::Restorable, "");
        run.status
            .common
            .update(1, NOW)
            .set(Verified, passed, &cause);
        run
    });
    let observed = observed(&runs);
    assert_eq!(
        pruned(json!({"maxBackups": 1}), &observed),
        ["doubted", "older"]
    );

    let plan = plan(&schedule(json!({})), &observed, NOW).unwrap();
    let degraded = plan.status.common.condition(Degraded).unwrap();
    assert_eq!(degraded.reason, Reason::LastRunNotVerified);
}
