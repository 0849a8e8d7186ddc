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
