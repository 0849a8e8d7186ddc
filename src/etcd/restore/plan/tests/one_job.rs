//! A Merge and a dry run.

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{
    etcd::{
        job::{JobState, RunningJob},
        restore::plan::{
            admit, admit_to_store, answer_cancel,
            one_job::{JobObservation, check_cluster, follow},
        },
        test_resources::{NOW, accepted, cluster, location, restore, summary},
    },
    model::{phase::Phase, policy::Policy, reason::Reason, restore::EtcdRestore},
};

fn running(spec: Value) -> EtcdRestore {
    let status = json!({"phase": "Running", "source": {"location": location()}, "startTime": NOW, "replacedClusterID": "a1"});
    restore("r", json!({"spec": spec, "status": status}))
}

fn merge() -> EtcdRestore {
    running(json!({"restoreType": "Merge", "prefixes": ["a/"]}))
}

#[test]
fn the_cluster_controller_takes_up_neither() {
    assert!(running(json!({})).is_under_way());
    assert!(!merge().is_under_way());
    assert!(!running(json!({"dryRun": true})).is_under_way());
}

#[test]
fn an_old_copy_of_a_merge_starts_no_job() {
    assert!(follow(&merge(), JobObservation::default(), NOW).is_none());
    let later = NOW + SignedDuration::from_mins(16);
    let plan = follow(&merge(), JobObservation::default(), later).unwrap();
    assert_eq!(
        summary(&plan.status.common),
        (Phase::Failed, Reason::RestoreFailed)
    );

    let state = JobState::Running(RunningJob {
        container: "merge".into(),
        ..Default::default()
    });
    let plan = follow(
        &merge(),
        JobObservation {
            state,
            ..JobObservation::default()
        },
        later,
    )
    .unwrap();
    assert_eq!(
        summary(&plan.status.common),
        (Phase::Running, Reason::Merging)
    );
}

#[test]
fn a_merge_writes_only_to_the_etcd_cluster_and_the_site_that_it_pinned() {
    let mut cluster = accepted(&cluster(json!({})), &["m"]);
    assert!(check_cluster(&merge(), &cluster).is_ok());
    let mut forged = merge();
    forged.status.cluster_binding = Some("edge".into());
    assert!(check_cluster(&forged, &cluster).is_err());
    cluster.cluster_id = Some(0xb2);
    assert!(check_cluster(&merge(), &cluster).is_err());
}

#[test]
fn a_merge_holds_other_restores_up_and_a_dry_run_does_not() {
    let next = restore("next", json!({}));
    assert!(admit(&next, &[merge()], &Policy::default()).is_err());
    assert!(
        admit(
            &next,
            &[running(json!({"dryRun": true}))],
            &Policy::default()
        )
        .is_ok()
    );
}

#[test]
fn a_namespace_has_three_dry_runs_from_stores_at_once() {
    let next = restore("next", json!({"spec": {"dryRun": true}}));
    let mut others = vec![running(json!({"dryRun": true})); 3];
    assert!(admit_to_store(&next, &others).is_ok());

    let source = json!({"location": {"storeName": "main", "object": "team/orders/x.db"}});
    for other in &mut others {
        other.status.source = Some(serde_json::from_value(source.clone()).unwrap());
    }
    assert!(admit_to_store(&next, &others).is_err());
    assert!(admit_to_store(&next, &others[1..]).is_ok());
}

#[test]
fn fields_that_do_not_go_together_are_refused() {
    let table = [
        (json!({"target": {}}), "spec.target"),
        (json!({"target": {"latest": false}}), "spec.target"),
        (
            json!({"target": {"latest": true, "revision": 5}}),
            "spec.target",
        ),
        (
            json!({"restoreType": "Merge", "prefixes": []}),
            "spec.prefixes",
        ),
        (json!({"prefixes": ["a/"]}), "spec.prefixes"),
        (
            json!({"backupName": null, "claimName": "c", "dryRun": true}),
            "spec.dryRun",
        ),
        (
            json!({"backupName": null, "claimName": "c", "leases": "Drop"}),
            "spec.leases",
        ),
    ];
    for (spec, field) in table {
        let refusal = restore("r", json!({"spec": spec})).refusal(&Policy::default());
        assert!(refusal.unwrap().starts_with(field), "{spec}");
    }
}

#[test]
fn a_cancel_fails_if_the_merge_has_completed_first() {
    let error_after = |phase| {
        let asked = json!({"annotations": {"tapestry.io/request-cancel": "no"}});
        let ended = restore("r", json!({"metadata": asked, "status": {"phase": phase}}));
        let mut status = ended.status.clone();
        answer_cancel(&ended, &mut status);
        status.common.requests["cancel"].error.clone()
    };
    assert_eq!(error_after("Failed"), None);
    assert!(error_after("Completed").unwrap().contains("had completed"));
}
