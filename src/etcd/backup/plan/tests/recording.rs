//! A continuous schedule: its bases, its recorder's orders, and its windows.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    agent::recording::{BaseNeed, Pulse, Stored, Survey},
    etcd::{
        backup::plan::{
            ScheduleObservation,
            recorder::{RecorderOrders, RecorderStep},
            schedule::{SchedulePlan, plan},
        },
        test_resources::{NOW, backup, cluster, condition, location, restore, with_own_object},
    },
    model::{
        backup::EtcdBackup,
        condition::ConditionType::{Archiving, Ready, Recoverable},
        metadata::HasMetadata,
        reason::Reason,
        recovery::{RecoveryGap, RecoveryWindow},
    },
};

fn ago(seconds: i64) -> Timestamp {
    NOW - SignedDuration::from_secs(seconds)
}

fn window(last_revision: i64, last_time: Timestamp) -> RecoveryWindow {
    RecoveryWindow {
        timeline: "a1".into(),
        first_time: ago(9000),
        first_revision: 1,
        last_time,
        last_revision,
    }
}

fn schedule(retention: Value) -> EtcdBackup {
    let spec = json!({"schedule": "@yearly", "continuous": {}, "retentionPolicy": retention});
    let status =
        json!({"recorder": {"folder": "pvc://v/team/orders"}, "windows": [window(10, ago(20))]});
    backup("s", json!({"spec": spec, "status": status}))
}

fn run(name: &str, age: i64) -> EtcdBackup {
    let status = json!({"phase": "Completed", "completionTime": ago(age), "clusterID": "a1", "location": location(), "sha256": "0"});
    with_own_object(backup(
        name,
        json!({"metadata": {"labels": {"tapestry.io/base": "true"}}, "status": status}),
    ))
}

/// A recorder that is at work, and has not surveyed the store under the present orders.
fn observed(runs: Vec<EtcdBackup>) -> ScheduleObservation {
    let mut observed = ScheduleObservation {
        runs,
        cluster: Some(cluster(json!({}))),
        ..ScheduleObservation::default()
    };
    let stored = Stored {
        timeline: "a1".into(),
        unbroken_since: 1,
        revision: 50,
        time: ago(1),
    };
    observed.recorder.pulse = Some(Pulse {
        at: NOW,
        stored: Some(stored),
        confirmed_at: Some(ago(1)),
        problem: None,
    });
    observed.recorder.survey = Some(Survey {
        windows: vec![window(5, ago(200))],
        ..Survey::default()
    });
    observed
}

fn orders(plan: SchedulePlan) -> RecorderOrders {
    let Some(RecorderStep::Run(orders)) = plan.recorder else {
        panic!("the recorder is not run")
    };
    orders
}

fn survey<'a>(schedule: &EtcdBackup, observed: &'a mut ScheduleObservation) -> &'a mut Survey {
    let hash = orders(plan(schedule, observed, NOW).unwrap()).bases.hash();
    let survey = observed.recorder.survey.as_mut().unwrap();
    survey.orders = hash;
    survey
}

fn pruned(schedule: &EtcdBackup, observed: &ScheduleObservation) -> Vec<String> {
    let plan = plan(schedule, observed, NOW).unwrap();
    plan.prune.iter().map(|run| run.name().into()).collect()
}

#[test]
fn the_window_keeps_one_base_before_it_whatever_the_other_limits_say() {
    let table = [
        (json!({"recoveryWindow": "1h"}), vec!["d", "e"]),
        (
            json!({"recoveryWindow": "1h", "maxBackups": 1}),
            vec!["d", "e"],
        ),
        (json!({"recoveryWindow": "1h", "maxBackups": 4}), vec!["e"]),
        (json!({"recoveryWindow": "9h", "maxAge": "1s"}), vec![]),
        (json!({"maxBackups": 2}), vec!["c", "d", "e"]),
    ];
    for (policy, expected) in table {
        let schedule = schedule(policy);
        let ages = [
            ("a", 10),
            ("b", 3000),
            ("c", 4000),
            ("d", 5000),
            ("e", 6000),
        ];
        let mut observed = observed(ages.map(|(name, age)| run(name, age)).into());
        survey(&schedule, &mut observed);
        assert_eq!(pruned(&schedule, &observed), expected);
    }
}

#[test]
fn nothing_is_deleted_until_the_windows_do_without_it_or_while_a_restore_reads() {
    let schedule = schedule(json!({"recoveryWindow": "1m"}));
    let mut observed = observed(vec![run("new", 100), run("old", 200)]);
    let may_trim =
        |observed: &ScheduleObservation| orders(plan(&schedule, observed, NOW).unwrap()).may_trim;
    assert!(pruned(&schedule, &observed).is_empty() && !may_trim(&observed));

    survey(&schedule, &mut observed);
    assert!(pruned(&schedule, &observed) == ["old"] && may_trim(&observed));

    let reading = json!({"spec": {"backupName": "s", "target": {"latest": true}}});
    observed.restores.push(restore("r", reading));
    survey(&schedule, &mut observed);
    assert!(pruned(&schedule, &observed).is_empty() && !may_trim(&observed));
}

#[test]
fn a_base_is_taken_on_a_current_survey_alone_and_not_too_often() {
    let schedule = schedule(json!({}));
    let starts = |runs: Vec<EtcdBackup>, need| {
        let mut observed = observed(runs);
        observed.recorder.survey.as_mut().unwrap().wants_base = Some(need);
        assert!(plan(&schedule, &observed, NOW).unwrap().start.is_none());
        survey(&schedule, &mut observed);
        plan(&schedule, &observed, NOW).unwrap().start.is_some()
    };
    assert!(starts(Vec::new(), BaseNeed::Uncovered));

    let mut half_completed = run("r", 0);
    half_completed.status.sha256 = None;
    half_completed.status.common = Default::default();
    assert!(!starts(vec![half_completed], BaseNeed::Uncovered));

    let failed = |age| {
        let conditions = [condition("Ready", "False", "BackupFailed")];
        backup(
            "r",
            json!({"status": {"phase": "Failed", "completionTime": ago(age), "conditions": conditions}}),
        )
    };
    assert!(!starts(vec![failed(30)], BaseNeed::Uncovered));
    assert!(starts(vec![failed(90)], BaseNeed::Uncovered));

    let six = || {
        (0..6)
            .map(|number| run(&format!("s-base-{number}"), 1000))
            .collect()
    };
    assert!(!starts(six(), BaseNeed::UsersChanged));
    assert!(starts(six(), BaseNeed::Uncovered));
}

#[test]
fn the_open_window_follows_the_log_at_a_distance_and_never_across_a_gap() {
    let mut schedule = schedule(json!({}));
    let mut observed = observed(vec![run("a", 9000)]);
    let end = |schedule: &EtcdBackup, observed: &ScheduleObservation| {
        plan(schedule, observed, NOW)
            .unwrap()
            .status
            .windows
            .unwrap()[0]
            .last_revision
    };
    assert_eq!(end(&schedule, &observed), 10);
    schedule.status.windows = Some(vec![window(10, ago(40))]);
    assert_eq!(end(&schedule, &observed), 50);

    let gap = RecoveryGap {
        timeline: "a1".into(),
        after_revision: 5,
        ..RecoveryGap::default()
    };
    observed.recorder.survey.as_mut().unwrap().gaps = vec![gap];
    assert_eq!(end(&schedule, &observed), 5);
    assert!(
        !plan(&schedule, &observed, NOW)
            .unwrap()
            .status
            .common
            .is_true(Recoverable)
    );

    observed.recorder.survey.as_mut().unwrap().gaps.clear();
    observed
        .recorder
        .pulse
        .as_mut()
        .unwrap()
        .stored
        .as_mut()
        .unwrap()
        .unbroken_since = 6;
    assert_eq!(end(&schedule, &observed), 5);
}

#[test]
fn a_recorder_that_is_silent_behind_or_on_a_replaced_cluster_is_not_archiving() {
    type Change = fn(&mut Pulse);
    let table: [(Change, Reason); 4] = [
        (|_| {}, Reason::Recording),
        (|pulse| pulse.confirmed_at = Some(ago(30)), Reason::Lagging),
        (
            |pulse| (pulse.at, pulse.confirmed_at) = (ago(60), Some(ago(60))),
            Reason::Lagging,
        ),
        (
            |pulse| pulse.stored.as_mut().unwrap().timeline = "b2".into(),
            Reason::Starting,
        ),
    ];
    for (change, expected) in table {
        let mut observed = observed(vec![run("a", 9000)]);
        change(observed.recorder.pulse.as_mut().unwrap());
        let status = plan(&schedule(json!({})), &observed, NOW)
            .unwrap()
            .status
            .common;
        assert_eq!(status.condition(Archiving).unwrap().reason, expected);
        assert_eq!(status.is_true(Ready), expected == Reason::Recording);
    }
}
