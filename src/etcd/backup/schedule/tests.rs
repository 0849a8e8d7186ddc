use jiff::SignedDuration;
use serde_json::{Value, json};

use super::*;

fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn backup(name: &str, more: Value) -> EtcdBackup {
    let mut raw = json!({"metadata": {"name": name, "generation": 1}, "spec": {"clusterName": "c", "storageType": "Local", "local": {"claimName": "v"}}});
    json_patch::merge(&mut raw, &more);
    EtcdBackup::read(&serde_json::from_value(raw).unwrap()).unwrap()
}

fn run(name: &str, phase: &str, ended: &str, cluster_id: &str) -> EtcdBackup {
    let ready = json!({"type": "Ready", "status": "False", "reason": "R", "message": "why", "lastTransitionTime": ended});
    backup(
        name,
        json!({"status": {"phase": phase, "completionTime": ended, "clusterID": cluster_id, "conditions": [ready]}}),
    )
}

fn step(schedule: &mut EtcdBackup, runs: &[EtcdBackup], now: Timestamp) -> Option<String> {
    let mut status = schedule.status.clone();
    let start = next_run(schedule, runs, &mut status, now).unwrap();
    schedule.status = status;
    start
}

/// The moments at which runs start, when the planner looks every ten minutes.
fn starts(spec: Value, from: &str, hours: i64) -> Vec<String> {
    let mut schedule = backup("s", json!({"spec": spec}));
    let moments = (0..hours * 6).map(|tick| at(from) + SignedDuration::from_mins(10 * tick));
    moments
        .filter(|now| step(&mut schedule, &[], *now).is_some())
        .map(|now| now.strftime("%d %H:%M").to_string())
        .collect()
}

#[test]
fn a_daily_run_keeps_its_local_time_and_happens_once_across_both_clock_changes() {
    let paris = json!({"schedule": "30 2 * * *", "timeZone": "Europe/Paris"});
    assert_eq!(
        starts(paris.clone(), "2027-03-27T00:00:00Z", 72),
        ["27 01:30", "28 01:00", "29 00:30"]
    );
    assert_eq!(
        starts(paris, "2027-10-30T00:00:00Z", 72),
        ["30 00:30", "31 00:30", "01 01:30"]
    );
    assert_eq!(
        starts(
            json!({"schedule": "@daily", "timeZone": "Asia/Kolkata"}),
            "2027-01-01T00:00:00Z",
            24
        ),
        ["01 18:30"]
    );
}

#[test]
fn downtime_makes_one_catch_up_run_and_a_crash_does_not_repeat_it() {
    let mut schedule = backup("s", json!({"spec": {"schedule": "@hourly"}}));
    step(&mut schedule, &[], at("2027-01-01T00:10:00Z"));
    let mut crashed = schedule.clone();
    let name = step(&mut schedule, &[], at("2027-01-03T00:10:00Z")).unwrap();
    assert_eq!(step(&mut schedule, &[], at("2027-01-03T00:11:00Z")), None);
    assert_eq!(
        step(
            &mut crashed,
            &[run(&name, "Completed", "2027-01-03T00:10:30Z", "a")],
            at("2027-01-03T00:11:00Z")
        ),
        None
    );
    assert_eq!(step(&mut crashed, &[], at("2027-01-03T00:12:00Z")), None);
}

#[test]
fn a_run_waits_for_the_one_before_it() {
    let mut schedule = backup("s", json!({"spec": {"schedule": "@hourly"}}));
    step(&mut schedule, &[], at("2027-01-01T00:10:00Z"));
    assert_eq!(
        step(
            &mut schedule,
            &[backup("slow", json!({"status": {"phase": "Running"}}))],
            at("2027-01-01T03:00:00Z")
        ),
        None
    );
    assert!(
        step(
            &mut schedule,
            &[run("slow", "Completed", "2027-01-01T03:01:00Z", "a")],
            at("2027-01-01T03:01:00Z")
        )
        .is_some()
    );
}

#[test]
fn a_suspended_schedule_starts_nothing_and_does_not_catch_up() {
    let mut schedule = backup(
        "s",
        json!({"spec": {"schedule": "@hourly", "suspend": true}}),
    );
    step(&mut schedule, &[], at("2027-01-01T00:10:00Z"));
    assert_eq!(step(&mut schedule, &[], at("2027-01-02T00:10:00Z")), None);
    assert_eq!(schedule.status.next_run_time, None);
    (schedule.spec.suspend, schedule.metadata.generation) = (false, Some(2));
    assert_eq!(step(&mut schedule, &[], at("2027-01-02T00:20:00Z")), None);
    assert!(step(&mut schedule, &[], at("2027-01-02T01:00:00Z")).is_some());
}

fn let_go(policy: Value, runs: &[(&str, &str, u8, &str)], ancestors: &[&str]) -> Vec<String> {
    let runs: Vec<_> = runs
        .iter()
        .map(|(name, phase, day, id)| run(name, phase, &format!("2020-01-{day:02}T00:00:00Z"), id))
        .collect();
    let ancestors: Vec<_> = ancestors.iter().map(|id| id.to_string()).collect();
    expired(
        &backup("s", json!({"spec": {"retentionPolicy": policy}})),
        &runs,
        &ancestors,
    )
    .iter()
    .map(|run| run.name().to_owned())
    .collect()
}

#[test]
fn retention_goes_by_count_and_by_age_and_keeps_the_newest_good_run() {
    let runs = [
        ("one", "Completed", 1, "a"),
        ("five", "Completed", 5, "a"),
        ("nine", "Completed", 9, "a"),
        ("late", "Failed", 30, "a"),
    ];
    assert_eq!(let_go(json!({"maxBackups": 2}), &runs, &[]), ["one"]);
    assert_eq!(let_go(json!({"maxAge": "5d"}), &runs, &[]), ["one"]);
    assert_eq!(let_go(json!({"maxAge": "1s"}), &runs, &[]), ["five", "one"]);
    assert!(let_go(json!({}), &runs, &[]).is_empty());
}

#[test]
fn failed_runs_do_not_pile_up_and_push_out_no_good_one() {
    let runs = [
        ("good", "Completed", 1, "a"),
        ("f2", "Failed", 2, "a"),
        ("f3", "Failed", 3, "a"),
        ("f4", "Failed", 4, "a"),
        ("f5", "Failed", 5, "a"),
    ];
    assert_eq!(
        let_go(json!({"maxBackups": 1, "maxAge": "1h"}), &runs, &[]),
        ["f2"]
    );
    assert_eq!(let_go(json!({}), &runs[1..], &[]), ["f2"]);
}

#[test]
fn a_new_cluster_under_the_old_name_does_not_push_out_the_old_ones_backups() {
    let runs = [("old", "Completed", 1, "a"), ("new", "Completed", 2, "b")];
    assert!(let_go(json!({"maxBackups": 1}), &runs, &[]).is_empty());
    assert_eq!(let_go(json!({"maxBackups": 1}), &runs, &["a"]), ["old"]);
}

#[test]
fn the_runs_of_a_schedule_are_found_by_their_prefix_however_its_name_is_cut() {
    let names = (1..=61).flat_map(|length| {
        [
            "a".repeat(length),
            format!("{}-{}", "a".repeat(length), "b".repeat(62 - length)),
        ]
    });
    for name in names {
        let mut schedule = backup(&name, json!({"spec": {"schedule": "@hourly"}}));
        step(&mut schedule, &[], at("2027-01-01T00:10:00Z"));
        assert!(
            step(&mut schedule, &[], at("2027-01-01T01:00:00Z"))
                .unwrap()
                .starts_with(&run_prefix(&name)),
            "{name}"
        );
    }
}

#[test]
fn runs_that_fail_their_test_are_reported_and_do_not_push_out_the_last_that_passed() {
    let runs = [
        ("older", 1, true),
        ("proven", 2, true),
        ("doubted", 3, false),
        ("newest", 4, false),
    ]
    .map(|(name, day, passed)| {
        let mut run = run(name, "Completed", &format!("2020-01-0{day}T00:00:00Z"), "a");
        run.status.common.judge(1, Timestamp::UNIX_EPOCH).set(
            VERIFIED,
            passed,
            &Cause::new("Tested", ""),
        );
        run
    });
    let mut schedule = backup(
        "s",
        json!({"spec": {"schedule": "@daily", "retentionPolicy": {"maxBackups": 1}}}),
    );
    assert_eq!(
        expired(&schedule, &runs, &[])
            .iter()
            .map(|run| run.name())
            .collect::<Vec<_>>(),
        ["doubted", "older"]
    );
    step(&mut schedule, &runs, at("2020-01-04T01:00:00Z"));
    assert_eq!(
        schedule.status.common.condition("Degraded").unwrap().reason,
        "LastRunNotVerified"
    );
}
