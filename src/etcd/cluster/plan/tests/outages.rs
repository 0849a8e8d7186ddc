//! What is done and said while members are away: on purpose, under NOSPACE, or during a slow call.

use std::time::Duration;

use jiff::SignedDuration;

use super::fixture::TestCluster;
use crate::{
    etcd::cluster::{
        etcd_call::EtcdCall,
        observed::{Alarm, SlowCall},
        plan::step::{ActivityKind, MemberCommand, Step},
        record::{Reclaimed, SeedStage},
        view::View,
    },
    model::{
        phase::Phase,
        reason::{Cause, Reason},
    },
};

fn summary(step: &Step) -> (Phase, Reason) {
    let activity = step.activity.as_ref().unwrap();
    (activity.phase, activity.cause.reason)
}

/// Its only member has been restarted, and is not back.
fn restarting_alone() -> TestCluster {
    let mut cluster = TestCluster::new();
    cluster.record.members.truncate(1);
    cluster.record.spec.size = 1;
    cluster.record.rolling = Some("a".into());
    cluster.observed.member_list = None;
    cluster.crash("a");
    cluster
}

#[test]
fn a_lone_member_that_restarts_has_not_lost_quorum_until_it_is_overdue() {
    let mut cluster = restarting_alone();
    assert_eq!(
        summary(&cluster.step(0)),
        (Phase::Upgrading, Reason::RestartingMember)
    );
    assert_eq!(
        summary(&cluster.step(6)),
        (Phase::Failed, Reason::QuorumLost)
    );
}

#[test]
fn a_member_that_crashes_on_its_new_config_stalls_the_roll() {
    let mut cluster = restarting_alone();
    cluster.member("a").problem = Some(Cause::new(Reason::Crashed, "it ended"));
    assert_eq!(
        cluster.step(0).activity.unwrap().kind,
        ActivityKind::Waiting
    );

    let stall = cluster.step(1).activity.unwrap();
    assert_eq!(stall.kind, ActivityKind::Stalled);
    assert!(stall.cause.message.contains("correct the spec"));
}

#[test]
fn a_member_that_is_down_is_replaced_when_status_says() {
    let mut cluster = TestCluster::new();
    cluster.crash("c");
    let replace_at = cluster.step(0).replacements["c"];
    assert_eq!(cluster.step(4).command, None);
    assert_eq!(
        cluster.step(1).command,
        Some(EtcdCall::Remove { id: 3 }.into())
    );
    assert_eq!(cluster.now, replace_at);
}

#[test]
fn the_error_of_a_member_that_never_answered_is_told() {
    let mut cluster = TestCluster::new();
    cluster.record.members[2].started = false;
    cluster.member("c").status = None;
    cluster.member("c").call_error = Some("bad certificate".into());

    for (is_late, reason) in [(false, Reason::Starting), (true, Reason::Unreachable)] {
        cluster.pod("c").running_for = SignedDuration::from_secs(if is_late { 31 } else { 30 });
        let view = View {
            record: &cluster.record,
            observed: &cluster.observed,
        };
        let cause = view.why_down(&cluster.record.members[2]);
        assert_eq!(cause.reason, reason);
        assert!(cause.message.ends_with("bad certificate"));
    }
}

#[test]
fn a_long_defragment_neither_costs_its_member_nor_holds_up_a_repair() {
    let mut cluster = TestCluster::new();
    for (name, id) in [("d", 4), ("e", 5)] {
        let member = cluster.start(name, id);
        cluster.record.members.push(member);
    }
    cluster.record.spec.size = 5;
    cluster.elect(1);

    let call = EtcdCall::Defragment { member: "b".into() };
    cluster.record.fragmented.insert("b".into());
    cluster.record.defragmenting = Some("b".into());
    cluster.observed.slow_call = Some(SlowCall {
        call: call.clone(),
        is_running: true,
        age: Duration::from_mins(20),
    });
    cluster.member("b").status = None;
    cluster.step(0);
    let step = cluster.step(10);
    assert_eq!(summary(&step), (Phase::Running, Reason::Defragmenting));
    let message = step.activity.unwrap().cause.message;
    assert_eq!(message, "defragmenting member b (20 min so far)");

    cluster.crash("e");
    cluster.step(0);
    assert_eq!(
        cluster.step(5).command,
        Some(EtcdCall::Remove { id: 5 }.into())
    );
    assert_eq!(cluster.record.defragmenting.as_deref(), Some("b"));

    cluster.start("b", 2);
    cluster.start("e", 5);
    cluster.observed.slow_call = Some(SlowCall {
        call: call.clone(),
        is_running: false,
        age: Duration::from_mins(25),
    });
    let last = cluster.step(0);
    assert_eq!(last.command, Some(call.into()));
    assert!(last.record_after_command.unwrap().fragmented.is_empty());
}

/// Its quota is full of live data, and the member `c` has been down for a minute.
fn full_with_a_member_down() -> TestCluster {
    let mut cluster = TestCluster::new();
    cluster.record.spec.healing.replace_after = "1h".into();
    cluster.crash("c");
    for name in ["a", "b"] {
        cluster.status(name).alarms.insert(Alarm::NoSpace);
        cluster.status(name).db_size = 8 << 30;
    }
    assert_eq!(
        cluster.step(0).command,
        Some(EtcdCall::Compact { revision: 0 }.into())
    );
    cluster.record.reclaimed = Some(Reclaimed {
        revision: 0,
        at: cluster.now,
    });
    assert_eq!(
        summary(&cluster.step(1)),
        (Phase::Failed, Reason::QuotaFull)
    );
    cluster
}

#[test]
fn no_member_is_restarted_for_a_quota_while_pods_are_refused() {
    let mut cluster = full_with_a_member_down();
    cluster.member("c").problem = Some(Cause::new(Reason::PodRefused, "exceeded quota"));
    cluster.desired.config.quota *= 2;
    cluster.step(0);
    assert_eq!(cluster.record.rolling, None);
}

#[test]
fn a_larger_quota_does_not_wait_for_a_member_that_stays_down() {
    let mut cluster = full_with_a_member_down();

    cluster.desired.config.quota *= 2;
    cluster.desired.config.version = "3.5.99".into();
    cluster.step(0);
    let restarted = cluster.record.members[1].config.clone();
    assert_eq!(
        (restarted.quota, restarted.version.as_str()),
        (16 << 30, "")
    );

    cluster.member("b").template_hash = Some(restarted.hash());
    assert_eq!(
        cluster.step(0).command,
        Some(MemberCommand::DeletePod { member: "b".into() })
    );

    // It is down, and so is quorum. That is no reason to give it the new version too.
    cluster.crash("b");
    cluster.observed.member_list = None;
    cluster.pod("b").config_hash = restarted.hash();
    assert_eq!(
        summary(&cluster.step(0)),
        (Phase::Upgrading, Reason::RestartingMember)
    );
    assert_eq!(cluster.record.members[1].config, restarted);
}

#[test]
fn a_full_quota_is_compacted_only_as_far_as_the_recorder_has_come_unless_that_takes_a_minute() {
    let full_at = |cluster: &mut TestCluster, revision| {
        for name in ["a", "b", "c"] {
            let status = cluster.status(name);
            status.alarms.insert(Alarm::NoSpace);
            status.db_size = 8 << 30;
            status.revision = revision;
        }
    };
    for (recorded, minutes_later, compacted) in [(100, 0, 100), (90, 1, 105)] {
        let mut cluster = TestCluster::new();
        cluster.desired.recorded_revision = Some(90);
        full_at(&mut cluster, 100);
        assert_eq!(
            summary(&cluster.step(0)),
            (Phase::Running, Reason::AwaitingRecorder)
        );

        // Deletes go on under the alarm.
        full_at(&mut cluster, 105);
        cluster.desired.recorded_revision = Some(recorded);
        let compact = EtcdCall::Compact {
            revision: compacted,
        };
        assert_eq!(cluster.step(minutes_later).command, Some(compact.into()));
    }
}

#[test]
fn a_restore_switches_once_the_recorder_has_the_old_clusters_writes() {
    let mut cluster = TestCluster::switching();
    cluster.record.restoring.as_mut().unwrap().stage = SeedStage::Starting;
    cluster.status("a").revision = 100;
    cluster.desired.recorded_revision = Some(90);
    assert_eq!(
        summary(&cluster.step(0)),
        (Phase::Restoring, Reason::AwaitingRecorder)
    );
    assert!(!cluster.record.is_switching());

    cluster.desired.recorded_revision = Some(100);
    cluster.step(0);
    assert!(cluster.record.is_switching());
}
