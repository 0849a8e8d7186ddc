//! A large database keeps a member away for long, and that is no fault.

use std::time::Duration;

use jiff::SignedDuration;

use super::fixture::TestCluster;
use crate::etcd::cluster::{
    etcd_call::EtcdCall,
    hash_check,
    silent_work::{SilentWork, WorkKind},
    view::View,
};

/// Its member `c` runs and does not answer.
fn large_with_a_silent_member() -> TestCluster {
    let mut cluster = TestCluster::new();
    cluster.status("a").db_size = 8 << 30;
    cluster.status("a").db_size_in_use = 8 << 30;
    cluster.member("c").status = None;
    cluster.pod("c").ready = false;
    cluster
}

fn removes_c(cluster: &mut TestCluster, minutes_later: i64) -> bool {
    cluster.pod("c").running_for += SignedDuration::from_mins(minutes_later);
    cluster.step(minutes_later).command == Some(EtcdCall::Remove { id: 3 }.into())
}

fn why_c_is_down(cluster: &TestCluster) -> String {
    let view = View {
        record: &cluster.record,
        observed: &cluster.observed,
    };
    view.why_down(cluster.record.member("c").unwrap()).message
}

#[test]
fn a_member_is_not_replaced_while_the_database_arrives() {
    let mut cluster = large_with_a_silent_member();
    assert!(!removes_c(&mut cluster, 0));
    cluster.member("c").silent_work = Some(SilentWork {
        kind: WorkKind::Receiving { pod_bytes: None },
        age: Duration::from_mins(200),
    });
    assert!(!removes_c(&mut cluster, 200));
    assert_eq!(
        why_c_is_down(&cluster),
        "member c: it is receiving the leader's database of 8192.0 MiB (200 min so far)"
    );

    cluster.member("c").silent_work = None;
    assert!(!removes_c(&mut cluster, 1));
    assert!(!removes_c(&mut cluster, 4));
    assert!(removes_c(&mut cluster, 1));
}

#[test]
fn a_member_that_has_just_started_gets_the_time_to_read_its_database() {
    let mut cluster = large_with_a_silent_member();
    assert!(!removes_c(&mut cluster, 0));
    assert!(!removes_c(&mut cluster, 30));
    assert!(why_c_is_down(&cluster).contains("reading its database of 8192.0 MiB"));
    cluster.pod("c").ready = true;
    assert!(!removes_c(&mut cluster, 1));
    assert!(removes_c(&mut cluster, 4));
}

#[test]
fn the_size_is_remembered_while_no_member_answers() {
    let mut cluster = large_with_a_silent_member();
    cluster.member("a").status = None;
    cluster.member("b").status = None;
    cluster.observed.last_database_bytes = 8 << 30;
    cluster.pod("c").running_for = SignedDuration::from_mins(10);
    assert!(why_c_is_down(&cluster).contains("reading its database of 8192.0 MiB"));
}

#[test]
fn a_member_that_has_crashed_or_has_long_been_running_gets_no_more_time() {
    let mut crashed = large_with_a_silent_member();
    crashed.crash("c");
    let mut hung = large_with_a_silent_member();
    hung.pod("c").running_for = SignedDuration::from_hours(1);

    for mut cluster in [crashed, hung] {
        assert!(!removes_c(&mut cluster, 0));
        assert!(removes_c(&mut cluster, 5));
    }
}

#[test]
fn only_a_running_member_that_may_be_far_behind_waits_for_an_entry() {
    let waits = |change: fn(&mut TestCluster)| {
        let mut cluster = TestCluster::new();
        for name in ["a", "b", "c"] {
            cluster.status(name).raft_index = 6000;
            cluster.status(name).applied_index = 6000;
        }
        change(&mut cluster);
        let view = View {
            record: &cluster.record,
            observed: &cluster.observed,
        };
        view.may_wait_for_an_entry()
    };
    assert!(!waits(|_| {}));
    assert!(!waits(|cluster| cluster.crash("c")));
    assert!(!waits(|cluster| cluster.status("c").applied_index = 1000));
    assert!(waits(|cluster| cluster.status("c").applied_index = 0));
    assert!(waits(|cluster| cluster.member("c").status = None));
}

#[test]
fn a_large_database_is_hashed_only_while_a_follower_can_be_spared() {
    let is_due = |database_bytes, change: fn(&mut TestCluster)| {
        let mut cluster = TestCluster::new();
        cluster.status("a").db_size = database_bytes;
        change(&mut cluster);
        let view = View {
            record: &cluster.record,
            observed: &cluster.observed,
        };
        hash_check::is_due(view, None, SignedDuration::from_hours(1), cluster.now)
    };
    assert!(is_due(8 << 30, |_| {}));

    let changes: [fn(&mut TestCluster); 4] = [
        |cluster| cluster.crash("c"),
        |cluster| cluster.record.members.truncate(2),
        |cluster| cluster.record.members[2].voter = false,
        |cluster| cluster.record.fragmented.extend(["b".into()]),
    ];
    for change in changes {
        assert!(is_due(1 << 20, change));
        assert!(!is_due(8 << 30, change));
    }
}

#[test]
fn a_member_is_not_replaced_while_it_may_be_hashing() {
    let mut cluster = large_with_a_silent_member();
    cluster.observed.is_hashing = true;
    assert!(!removes_c(&mut cluster, 0));
    assert!(!removes_c(&mut cluster, 60));
}
