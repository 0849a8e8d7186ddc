//! The target and the source of a pending restore.

use serde_json::{Value, json};

use crate::{
    etcd::{
        restore::plan::{
            outcome::Halt,
            source::{SourceObservation, source},
            target::{RestoreTarget, admit, target},
        },
        test_resources::{NOW, backup, cluster, condition, location, restore},
    },
    model::{
        backup::EtcdBackup,
        cluster::EtcdCluster,
        policy::Policy,
        reason::{Cause, Reason},
        restore::EtcdRestore,
    },
};
use Verdict::{Fails, GoesOn, Waits};

#[derive(Debug, PartialEq)]
enum Verdict {
    GoesOn,
    Waits(Reason),
    Fails(Reason),
}

fn verdict<T>(result: Result<T, Halt>) -> Verdict {
    match result {
        Ok(_) => GoesOn,
        Err(Halt::Wait(cause)) => Waits(cause.reason),
        Err(Halt::Fail(cause)) => Fails(cause.reason),
    }
}

fn admitted_target(
    restore: &EtcdRestore,
    others: &[EtcdRestore],
    cluster: Option<&EtcdCluster>,
    policy: &Policy,
) -> Result<RestoreTarget, Halt> {
    admit(restore, others, policy)?;
    target(restore, cluster, policy)
}

fn existing_target() -> RestoreTarget {
    RestoreTarget {
        spec: cluster(json!({})).spec,
        replaces: Some("a1".into()),
    }
}

fn in_phase(name: &str, phase: &str) -> EtcdBackup {
    let status = json!({"phase": phase, "location": location(), "completionTime": NOW});
    backup(name, json!({"status": status}))
}

#[test]
fn a_restore_begins_only_in_a_cluster_that_suits_its_type() {
    let table = [
        ("New", None, GoesOn),
        ("New", Some(json!({})), Fails(Reason::ClusterExists)),
        ("Replace", Some(json!({})), GoesOn),
        ("Replace", None, Fails(Reason::ClusterNotFound)),
        (
            "Replace",
            Some(json!({"spec": {"version": "3.5.9"}})),
            Fails(Reason::RevisionRollback),
        ),
        (
            "Replace",
            Some(json!({"spec": {"paused": true}})),
            Waits(Reason::ClusterPaused),
        ),
        (
            "Replace",
            Some(json!({"status": {"clusterID": null}})),
            Waits(Reason::ClusterNotFormed),
        ),
    ];
    for (restore_type, patch, expected) in table {
        let restore = restore("r", json!({"spec": {"restoreType": restore_type}}));
        let cluster = patch.map(cluster);
        let result = admitted_target(&restore, &[], cluster.as_ref(), &Policy::default());
        assert_eq!(verdict(result), expected);
    }
}

#[test]
fn a_replace_pins_the_id_of_its_cluster() {
    let cluster = cluster(json!({}));
    let result = admitted_target(
        &restore("r", json!({})),
        &[],
        Some(&cluster),
        &Policy::default(),
    );
    assert_eq!(result, Ok(existing_target()));
}

#[test]
fn a_replace_stays_overtaken_when_its_cluster_comes_back_with_the_host() {
    let mark = json!({"clusterID": "b2", "servingSince": "2027-01-15T08:00:00Z", "revision": 1});
    let cluster = cluster(json!({"status": {"highWaterMark": mark}}));
    let table = [
        ("2027-01-15T07:59:00Z", Fails(Reason::Overtaken)),
        ("2027-01-15T08:01:00Z", GoesOn),
    ];
    for (request_time, expected) in table {
        let status = json!({"replacedClusterID": "a1", "requestTime": request_time});
        let restore = restore("r", json!({"status": status}));
        let result = admitted_target(&restore, &[], Some(&cluster), &Policy::default());
        assert_eq!(verdict(result), expected, "{request_time}");
    }
}

#[test]
fn a_restore_waits_for_one_that_runs_or_is_ahead_in_line() {
    let waits_for =
        |reason| json!({"status": {"conditions": [condition("Ready", "False", reason)]}});
    let table = [
        (
            "z-later",
            json!({"status": {"phase": "Running"}}),
            Waits(Reason::Queued),
        ),
        ("a-earlier", json!({}), Waits(Reason::Queued)),
        ("a-earlier", waits_for("Queued"), Waits(Reason::Queued)),
        ("a-earlier", waits_for("BackupNotFound"), GoesOn),
        (
            "a-earlier",
            json!({"spec": {"clusterName": "other"}}),
            GoesOn,
        ),
        ("z-later", json!({}), GoesOn),
    ];
    for (name, patch, expected) in table {
        let this = restore("r", json!({}));
        let others = [this.clone(), restore(name, patch)];
        let result = admitted_target(
            &this,
            &others,
            Some(&cluster(json!({}))),
            &Policy::default(),
        );
        assert_eq!(verdict(result), expected, "{name}");
    }
}

#[test]
fn only_a_completed_backup_is_a_source() {
    let mut deleted = in_phase("nightly", "Completed");
    deleted.metadata.deletion_timestamp = serde_json::from_value(json!(NOW)).unwrap();
    let schedule = backup("nightly", json!({"spec": {"schedule": "@daily"}}));
    let table = [
        (Some(in_phase("nightly", "Completed")), GoesOn),
        (
            Some(in_phase("nightly", "Running")),
            Waits(Reason::BackupUnfinished),
        ),
        (
            Some(in_phase("nightly", "Failed")),
            Fails(Reason::BackupFailed),
        ),
        (Some(deleted), Fails(Reason::BackupDeleted)),
        (Some(schedule), Waits(Reason::NoGoodRun)),
        (None, Waits(Reason::BackupNotFound)),
    ];
    for (backup, expected) in table {
        let observed = SourceObservation {
            backup,
            ..SourceObservation::default()
        };
        let result = source(&restore("r", json!({})), &existing_target(), &observed);
        assert_eq!(verdict(result), expected);
    }
}

#[test]
fn a_schedule_stands_for_its_newest_good_run() {
    let mut older = in_phase("older", "Completed");
    older.status.completion_time = Some(jiff::Timestamp::UNIX_EPOCH);
    let mut pruned = in_phase("pruned", "Completed");
    pruned.metadata.annotations = Some([("tapestry.io/delete".into(), "pruned".into())].into());
    let observed = SourceObservation {
        backup: Some(backup("nightly", json!({"spec": {"schedule": "@daily"}}))),
        runs: vec![
            in_phase("good", "Completed"),
            older,
            in_phase("failed", "Failed"),
            pruned,
        ],
        ..SourceObservation::default()
    };
    let source = source(&restore("r", json!({})), &existing_target(), &observed).unwrap();
    assert_eq!(source.backup_name.as_deref(), Some("good"));
}

#[test]
fn a_claim_must_be_this_tenants_and_not_in_service() {
    let claim = |owner: &str, managed_by: &str| -> Value {
        json!({"metadata": {
            "labels": {"tapestry.io/managed-by": managed_by},
            "annotations": {"tapestry.io/owner": owner},
        }})
    };
    let member = json!({
        "name": "m", "role": "Leader", "ready": true, "podName": "m-0", "claimName": "in-use",
        "clientURL": "", "peerURL": "",
    });
    let ours = claim("EtcdCluster/team/orders", "tapestry");
    let table = [
        ("left", ours.clone(), GoesOn),
        ("in-use", ours, Fails(Reason::MemberInUse)),
        (
            "left",
            claim("EtcdCluster/other/orders", "tapestry"),
            Fails(Reason::ClaimNotFound),
        ),
        (
            "left",
            claim("EtcdCluster/team/orders", "helm"),
            Fails(Reason::ClaimNotFound),
        ),
        ("left", Value::Null, Fails(Reason::ClaimNotFound)),
    ];
    for (name, claim, expected) in table {
        let observed = SourceObservation {
            claim: serde_json::from_value(claim).unwrap(),
            clusters: vec![cluster(json!({"status": {"members": [member]}}))],
            ..SourceObservation::default()
        };
        let restore = restore(
            "r",
            json!({"spec": {"backupName": null, "claimName": name}}),
        );
        assert_eq!(
            verdict(source(&restore, &existing_target(), &observed)),
            expected
        );
    }
}

#[test]
fn a_refused_placement_stops_only_a_new_cluster() {
    let observed = SourceObservation {
        placement_refusal: Some(Cause::new(Reason::PlacementNotAllowed, "")),
        backup: Some(in_phase("nightly", "Completed")),
        ..SourceObservation::default()
    };
    let new_target = RestoreTarget {
        replaces: None,
        ..existing_target()
    };
    let table = [
        (existing_target(), GoesOn),
        (new_target, Fails(Reason::PlacementNotAllowed)),
    ];
    for (target, expected) in table {
        assert_eq!(
            verdict(source(&restore("r", json!({})), &target, &observed)),
            expected
        );
    }
}
