//! When a schedule is Ready, and when its store is checked.

use jiff::SignedDuration;
use serde_json::json;

use crate::{
    etcd::{
        backup::plan::{
            ScheduleObservation,
            schedule::plan,
            store_check::{CheckStep, is_running},
        },
        job::JobState,
        test_resources::{NOW, backup, cluster, condition, summary},
    },
    model::{backup::EtcdBackup, reason::Reason},
};

fn daily() -> EtcdBackup {
    backup("s", json!({"spec": {"schedule": "@daily"}}))
}

fn with_cluster(runs: Vec<EtcdBackup>) -> ScheduleObservation {
    ScheduleObservation {
        cluster: Some(cluster(json!({}))),
        runs,
        ..ScheduleObservation::default()
    }
}

fn reason(observed: &ScheduleObservation) -> Reason {
    summary(&plan(&daily(), observed, NOW).unwrap().status.common).1
}

#[test]
fn it_is_ready_only_with_a_cluster_a_store_and_no_last_run_that_failed() {
    let good = backup(
        "good",
        json!({"status": {"phase": "Completed", "completionTime": NOW}}),
    );
    let later = NOW + SignedDuration::from_hours(1);
    let conditions = [condition("Ready", "False", "BackupFailed")];
    let failed = backup(
        "bad",
        json!({"status": {"phase": "Failed", "completionTime": later, "conditions": conditions}}),
    );

    assert_eq!(
        reason(&ScheduleObservation::default()),
        Reason::ClusterNotFound
    );
    assert_eq!(reason(&with_cluster(vec![])), Reason::Checking);
    assert_eq!(reason(&with_cluster(vec![good.clone()])), Reason::Scheduled);
    assert_eq!(
        reason(&with_cluster(vec![good, failed])),
        Reason::LastRunFailed
    );
}

#[test]
fn a_check_that_fails_is_repeated_ever_more_seldom_and_holds_up_no_run() {
    let mut schedule = daily();
    let mut observed = with_cluster(vec![]);
    let failure = JobState::Failed {
        message: "no bucket".into(),
        damaged: false,
        missing: false,
    };

    let (mut checks, mut runs) = (0, 0);
    for minute in 0..24 * 60 {
        observed.check_job = is_running(&schedule.status).then(|| failure.clone());
        let plan = plan(
            &schedule,
            &observed,
            NOW + SignedDuration::from_mins(minute),
        )
        .unwrap();
        checks += u32::from(plan.check == Some(CheckStep::DeleteJobs));
        runs += u32::from(plan.start.is_some());
        schedule.status = plan.status;
    }

    assert_eq!(summary(&schedule.status.common).1, Reason::StoreRefused);
    assert!((20..32).contains(&checks), "{checks}");
    assert_eq!(runs, 1);
}

#[test]
fn a_retry_checks_a_store_that_has_good_runs_and_its_failure_stands_until_the_next() {
    let good_run = |time| {
        let status = json!({"phase": "Completed", "completionTime": time});
        backup("good", json!({"status": status}))
    };
    let asked = json!({"annotations": {"tapestry.io/request-retry": "1"}});
    let mut schedule = backup(
        "s",
        json!({"metadata": asked, "spec": {"schedule": "@daily"}}),
    );
    let mut observed = with_cluster(vec![good_run(NOW - SignedDuration::from_hours(1))]);
    let failure = JobState::Failed {
        message: "wrong keys".into(),
        damaged: false,
        missing: false,
    };

    for _ in 0..4 {
        observed.check_job = is_running(&schedule.status).then(|| failure.clone());
        schedule.status = plan(&schedule, &observed, NOW).unwrap().status;
    }
    let answer = &schedule.status.common.requests["retry"];
    assert_eq!(answer.error.as_deref(), Some("wrong keys"));
    assert_eq!(summary(&schedule.status.common).1, Reason::StoreRefused);

    let later = NOW + SignedDuration::from_secs(1);
    observed.runs.push(good_run(later));
    let status = plan(&schedule, &observed, later).unwrap().status;
    assert_eq!(summary(&status.common).1, Reason::Scheduled);
}

#[test]
fn a_retry_that_checks_nothing_does_not_succeed() {
    let asked = json!({"annotations": {"tapestry.io/request-retry": "1"}});
    let schedule = backup(
        "s",
        json!({"metadata": asked, "spec": {"schedule": "@daily"}}),
    );
    let no_cluster = ScheduleObservation::default();
    let planned = plan(&schedule, &no_cluster, NOW).unwrap();
    let answer = &planned.status.common.requests["retry"];
    assert!(answer.error.as_ref().unwrap().contains("does not exist"));
}
