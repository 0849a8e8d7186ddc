//! The stages of a backup that is taken once.

use serde_json::{Value, json};

use crate::{
    agent::task::Report,
    etcd::{
        backup::plan::{
            draft::{BackupStep, JobObservation},
            single::{self, BackupStage},
        },
        job::{JobState, RunningJob},
        test_resources::{
            NOW, accepted, backup, cluster, condition, location, summary, with_own_object,
        },
    },
    model::{
        backup::EtcdBackup,
        condition::ConditionType::{Stalled, Verified},
        phase::Phase::{Completed, Failed, Pending, Running},
        policy::Policy,
        reason::{Cause, Reason},
    },
};

fn started(patch: Value) -> EtcdBackup {
    let mut base = json!({"status": {
        "phase": "Running",
        "location": location(),
        "startTime": NOW,
        "conditions": [condition("Ready", "False", "Starting")],
    }});
    json_patch::merge(&mut base, &patch);
    with_own_object(backup("b", base))
}

fn observed(state: JobState) -> JobObservation {
    JobObservation {
        is_outdated: false,
        state,
        created_at: Some(NOW),
    }
}

fn failed(damaged: bool) -> JobState {
    let message = "why".into();
    JobState::Failed {
        message,
        damaged,
        missing: false,
    }
}

fn running(container: &str) -> JobState {
    JobState::Running(RunningJob {
        container: container.into(),
        ..Default::default()
    })
}

#[test]
fn the_stage_is_the_first_whose_result_is_missing() {
    let stored = |verified: &[Value]| json!({"sha256": "ab", "conditions": verified});
    let refuted = [condition("Verified", "False", "NotVerified")];
    let confirmed = [condition("Verified", "True", "Restorable")];
    let table = [
        (json!({"location": null}), 1, BackupStage::Pending),
        (json!({}), 1, BackupStage::Snapshot),
        (json!({"phase": "Failed"}), 1, BackupStage::Finished),
        (stored(&[]), 1, BackupStage::Verify),
        (stored(&refuted), 1, BackupStage::Finished),
        (stored(&refuted), 2, BackupStage::Verify),
        (stored(&confirmed), 2, BackupStage::Finished),
    ];
    for (status, generation, expected) in table {
        let metadata = json!({"generation": generation});
        let backup =
            started(json!({"metadata": metadata, "spec": {"verify": true}, "status": status}));
        assert_eq!(BackupStage::of(&backup), expected, "{status}");
    }
}

#[test]
fn a_backup_begins_only_when_it_can_work() {
    let ready = Some(cluster(json!({})));
    let no_quorum = Some(cluster(json!({"status": {"conditions": []}})));
    let placed = Some(cluster(
        json!({"spec": {"placement": {"clusterBinding": "edge"}}}),
    ));
    let no_secret = Some(Cause::new(Reason::SecretNotFound, ""));
    let plain = backup("b", json!({}));
    let run = backup(
        "b",
        json!({"metadata": {"labels": {"tapestry.io/schedule": "s"}}}),
    );
    let table = [
        (&plain, &ready, &None, (Running, Reason::Starting)),
        (&plain, &None, &None, (Pending, Reason::ClusterNotFound)),
        (
            &plain,
            &no_quorum,
            &None,
            (Pending, Reason::ClusterUnavailable),
        ),
        (&plain, &placed, &None, (Failed, Reason::InvalidSpec)),
        (
            &plain,
            &ready,
            &no_secret,
            (Pending, Reason::SecretNotFound),
        ),
        (&run, &ready, &no_secret, (Failed, Reason::SecretNotFound)),
    ];
    for (backup, cluster, missing_keys, expected) in table {
        let policy = Policy::default();
        let plan = single::refuse(backup, cluster.as_ref(), &policy, NOW)
            .unwrap_or_else(|| single::begin(backup, cluster.as_ref(), missing_keys.clone(), NOW));
        assert_eq!(summary(&plan.status.common), expected);
        assert_eq!(plan.status.location.is_some(), expected.0 == Running);
        assert!(
            plan.step.is_none(),
            "the location is stored before any Job starts"
        );
    }
}

#[test]
fn a_snapshot_follows_its_job() {
    let report = Report {
        sha256: Some("ab".into()),
        ..Report::default()
    };
    let table = [
        (running("snapshot"), false, (Running, Reason::Uploading)),
        (
            JobState::Succeeded(report.clone().into()),
            false,
            (Completed, Reason::Completed),
        ),
        (
            JobState::Succeeded(report.into()),
            true,
            (Running, Reason::Starting),
        ),
        (
            JobState::Succeeded(Box::default()),
            false,
            (Failed, Reason::BackupFailed),
        ),
        (failed(false), false, (Failed, Reason::BackupFailed)),
        // With no Job and no cluster.
        (JobState::Absent, false, (Failed, Reason::BackupFailed)),
    ];
    for (state, verify, expected) in table {
        let backup = started(json!({"spec": {"verify": verify}}));
        let plan = single::snapshot(
            &backup,
            single::members_to_ask(None, None, None),
            observed(state.clone()),
            NOW,
        );
        assert_eq!(summary(&plan.status.common), expected, "{state:?}");
        assert!(
            plan.step.is_none(),
            "the result is stored before the Job is deleted"
        );
    }
}

#[test]
fn a_ready_follower_is_asked_first_and_a_member_that_is_down_last() {
    let member = |name: &str, role: &str, ready: bool| {
        let url = format!("https://{name}:2379");
        json!({
            "name": name, "role": role, "ready": ready, "podName": name, "claimName": name,
            "clientURL": url, "peerURL": url,
        })
    };
    let members = [
        member("down", "Unknown", false),
        member("leader", "Leader", true),
        member("follower", "Follower", true),
    ];
    let cluster = cluster(json!({"status": {"members": members}}));
    let accepted = accepted(&cluster, &["down", "leader", "follower"]);
    let source = single::members_to_ask(None, Some(&cluster), Some(&accepted)).unwrap();
    // The addresses in status are the tenant's to write, and are not used.
    let host = |name| accepted.names.host(name);
    assert_eq!(source.host, host("follower"));
    assert_eq!(source.others, ["leader", "down"].map(host));

    let elsewhere = single::members_to_ask(Some("edge"), Some(&cluster), Some(&accepted));
    assert_eq!(elsewhere.err().unwrap().reason, Reason::PlacementNotAllowed);
}

#[test]
fn a_backup_that_completed_once_fails_only_if_the_store_says_that_its_object_is_gone() {
    let backup = started(json!({"status": {"completionTime": NOW}}));
    assert_eq!(BackupStage::of(&backup), BackupStage::TakeUp);
    let first = single::take_up(&backup, observed(JobState::Absent), NOW);
    assert!(matches!(first.step, Some(BackupStep::StartSnapshot(None))));

    for (missing, expected) in [
        (true, (Failed, Reason::ObjectGone)),
        (false, (Pending, Reason::BackupFailed)),
    ] {
        let state = JobState::Failed {
            message: "why".into(),
            damaged: false,
            missing,
        };
        let plan = single::take_up(&backup, observed(state), NOW);
        assert_eq!(summary(&plan.status.common), expected);
    }
    let no_secret = Cause::new(Reason::SecretNotFound, "");
    let plan = single::snapshot_refused(&backup, &no_secret, NOW);
    assert_eq!(plan.status.common.phase, Pending);
}

#[test]
fn only_damage_fails_a_backup_that_is_verified() {
    let table = [
        (
            JobState::Succeeded(Box::default()),
            Completed,
            Reason::Restorable,
        ),
        (failed(true), Failed, Reason::Damaged),
        (failed(false), Completed, Reason::NotVerified),
    ];
    for (state, phase, reason) in table {
        let backup = started(json!({"spec": {"verify": true}, "status": {"sha256": "ab"}}));
        let status = single::verify(&backup, observed(state), NOW).status.common;
        assert_eq!(status.phase, phase);
        assert_eq!(status.condition(Verified).unwrap().reason, reason);
        assert_eq!(status.is_true(Stalled), reason != Reason::Restorable);
    }
}

#[test]
fn a_backup_that_is_verified_later_stays_completed_meanwhile() {
    let backup =
        started(json!({"status": {"phase": "Completed", "completionTime": NOW, "sha256": "ab"}}));
    let plan = single::verify(&backup, observed(running("fetch")), NOW);
    assert_eq!(summary(&plan.status.common), (Completed, Reason::Fetching));
}

#[test]
fn jobs_are_deleted_only_once_the_end_is_stored() {
    for (phase, deletes_jobs) in [("Running", false), ("Completed", true), ("Failed", true)] {
        let plan = single::finish(&started(json!({"status": {"phase": phase}})), NOW);
        assert_eq!(
            matches!(plan.step, Some(BackupStep::DeleteJobs)),
            deletes_jobs
        );
        assert!(plan.status.common.is_finished());
    }
}
