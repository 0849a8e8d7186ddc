//! Rolls, maintenance, and the switch of a restore.

use jiff::SignedDuration;
use serde_json::json;

use super::fixture::TestCluster;
use crate::{
    etcd::cluster::{
        etcd_call::EtcdCall,
        observed::{Alarm, SourceCheck},
        plan::{
            check::Doubt,
            config::member_config,
            desired::RestoreRequest,
            object_changes::Deletion,
            step::{MemberCommand, RestartTurn},
        },
        record::{Member, SeedStage},
        view::View,
    },
    model::reason::{Cause, Reason},
};

#[test]
fn a_config_that_has_brought_nobody_up_is_kept_from_a_second_member() {
    let mut cluster = TestCluster::new();
    cluster.crash("b");
    cluster.desired.config.version = "doubtful".into();
    cluster.step(0);
    cluster.crash("c");
    cluster.observed.member_list = None;
    cluster.step(0);
    assert_eq!(cluster.versions(), ["", "doubtful", ""]);

    // Now nothing speaks for the old config either.
    cluster.crash("a");
    cluster.step(0);
    assert_eq!(cluster.versions(), ["doubtful"; 3]);
}

#[test]
fn a_roll_replaces_a_member_on_a_dead_node_but_not_one_that_the_new_config_took_down() {
    let removal = EtcdCall::Remove { id: 2 };
    for (node_is_dead, command) in [(true, Some(removal.into())), (false, None)] {
        let mut cluster = TestCluster::new();
        cluster.desired.config.version = "new".into();
        assert_eq!(cluster.step(0).record.rolling.as_deref(), Some("b"));

        cluster.crash("b");
        if node_is_dead {
            cluster.pod("b").terminating = true;
            cluster.pod("b").overdue = true;
        } else {
            cluster.pod("b").config_hash = cluster.desired.config.hash();
        }
        cluster.step(0);
        assert_eq!(cluster.step(6).command, command);
    }
}

#[test]
fn a_roll_goes_on_when_a_quantity_is_spelled_another_way() {
    let memory = |text| serde_json::from_value(json!({"limits": {"memory": text}})).unwrap();
    let mut cluster = TestCluster::new();
    cluster.desired.config.resources = memory("1Gi");
    cluster.step(0);
    cluster.member("b").template_hash = Some(cluster.desired.config.hash());

    cluster.desired.config.resources = memory("1024Mi");
    let restart = MemberCommand::DeletePod { member: "b".into() };
    assert_eq!(cluster.step(0).command, Some(restart));
}

#[test]
fn the_survivor_that_is_named_is_one_whose_pod_runs() {
    let mut cluster = TestCluster::new();
    cluster.member("a").status = None;
    cluster.observed.member_list = None;
    cluster.crash("b");
    cluster.crash("c");
    let advice = cluster.step(0).activity.unwrap().cause.message;
    assert!(advice.contains("claimName a;"));
}

#[test]
fn a_member_whose_claim_is_being_deleted_is_no_survivor() {
    let mut cluster = TestCluster::new();
    cluster.observed.member_list = None;
    cluster.crash("a");
    cluster.crash("b");
    cluster.status("c").leader = 0;
    cluster.member("c").claim.as_mut().unwrap().terminating = true;
    let advice = cluster.step(0).activity.unwrap().cause.message;
    assert!(advice.contains("claimName b;"), "{advice}");
}

#[test]
fn corruption_halts_everything() {
    let mut cluster = TestCluster::new();
    cluster.record.spec.size = 5;
    cluster.status("c").alarms.insert(Alarm::Corrupt);
    let step = cluster.step(0);
    assert!(step.halts());
    assert_eq!(step.command, None);
    assert_eq!(step.record.members.len(), 3);
}

#[test]
fn a_wasteful_member_is_defragmented_unasked_once_it_neither_leads_nor_serves() {
    let mut cluster = TestCluster::new();
    cluster.status("a").db_size = 200 << 20;
    let command = cluster.step(0).command;
    assert!(matches!(
        command,
        Some(MemberCommand::Call(EtcdCall::MoveLeader { to: 2 | 3 }))
    ));

    cluster.elect(2);
    assert_eq!(cluster.step(0).command, None);
    assert_eq!(cluster.record.defragmenting.as_deref(), Some("a"));

    let labels = cluster
        .object_changes()
        .members
        .remove(0)
        .relabel_pod
        .unwrap();
    assert_eq!(labels.voter, None);
    cluster.pod("a").labels = labels;
    let defragment = EtcdCall::Defragment { member: "a".into() };
    assert_eq!(cluster.step(0).command, Some(defragment.into()));
}

#[test]
fn the_undo_claim_follows_the_writes_when_the_leader_is_cut_off_in_mid_switch() {
    let mut cluster = TestCluster::switching();
    cluster.step(0);
    cluster.member("a").status = None;
    cluster.elect(2);
    let stage = cluster.step(0).record.restoring.unwrap().stage;
    assert_eq!(
        stage,
        SeedStage::Stopping {
            last: Some("b".into())
        }
    );
}

#[test]
fn the_old_members_return_when_the_restored_one_is_lost_in_mid_switch() {
    for (is_wiped, minutes) in [(true, 0), (false, 6)] {
        let mut cluster = TestCluster::switching();
        cluster.step(0);
        cluster.crash("seed");
        assert_eq!(cluster.step(0).record.running().count(), 2);

        cluster.pod("seed").wiped = is_wiped;
        let record = cluster.step(minutes).record;
        assert!(record.finished_restore("r").unwrap().error.is_some());
        assert!(!record.is_switching());
        assert_eq!(record.running().count(), 3);
    }
}

#[test]
fn data_in_doubt_is_replaced_only_by_a_restore_that_was_asked_for_after_the_latest_data() {
    for (minutes_later, begins) in [(-1, false), (1, true)] {
        let mut cluster = TestCluster::new();
        cluster.desired.known_since = Some(cluster.now);
        cluster.desired.doubt = Some(Doubt {
            cause: Cause::new(Reason::DataWentBack, ""),
            choices: Vec::new(),
            allows_restore: true,
        });
        cluster.desired.restores = vec![RestoreRequest {
            id: "r".into(),
            source: Default::default(),
            replaces: Some("1".into()),
            requested_at: Some(cluster.now + SignedDuration::from_mins(minutes_later)),
        }];
        let record = cluster.step(2).record;
        assert_eq!(record.restoring.is_some(), begins);
        assert_eq!(record.finished_restore("r").is_some(), !begins);
    }
}

#[test]
fn a_switch_deletes_the_followers_stateful_sets_and_no_claim() {
    let mut cluster = TestCluster::switching();
    cluster.step(0);
    let changes = cluster.object_changes();
    assert_eq!(
        changes.deletions,
        ["b", "c"].map(|name| Deletion::StatefulSet(name.into()))
    );
    assert!(changes.deletions_need_client_service);
}

#[test]
fn a_claim_that_held_data_is_not_made_again() {
    let mut cluster = TestCluster::new();
    cluster.member("b").claim = None;
    let changes = cluster.object_changes();
    assert!(
        changes
            .members
            .iter()
            .all(|changes| changes.member.name != "b")
    );
}

#[test]
fn pods_that_only_tapestry_has_changed_wait_for_a_turn() {
    let mut cluster = TestCluster::new();
    cluster.pod("b").config_hash.clear();
    let step = cluster.step(0);
    assert_eq!(
        (step.restart_turn, step.activity),
        (RestartTurn::Wanted, None)
    );

    cluster.desired.has_restart_turn = true;
    let restart = MemberCommand::DeletePod { member: "b".into() };
    assert_eq!(cluster.step(0).command, Some(restart));

    // The turn is kept while the member is down, which stops a bad release from spreading.
    cluster.crash("b");
    cluster.pod("b").config_hash = cluster.desired.config.hash();
    assert_eq!(cluster.step(60).restart_turn, RestartTurn::InUse);
}

#[test]
fn no_member_is_restarted_on_a_minor_version_that_it_has_left() {
    let mut cluster = TestCluster::new();
    for name in ["a", "b", "c"] {
        cluster.status(name).version = "3.5.30".into();
    }
    cluster.desired.config.version = "3.4.23".into();
    assert_eq!(cluster.step(0).record.rolling, None);
}

#[test]
fn the_check_of_one_restores_source_does_not_start_anothers_job() {
    let mut cluster = TestCluster::switching();
    let restore = cluster.record.restoring.as_mut().unwrap();
    restore.stage = SeedStage::Fetching;
    let source = restore.source.clone();
    cluster.observed.restore_source = Some(SourceCheck {
        source,
        refusal: None,
    });
    assert!(cluster.object_changes().start_restore_job.is_some());

    cluster.record.restoring.as_mut().unwrap().source.claim_name = Some("theirs".into());
    assert_eq!(cluster.object_changes().start_restore_job, None);
}

#[test]
fn a_default_quota_does_not_shrink_when_the_record_is_rebuilt() {
    let mut cluster = TestCluster::new();
    let quota_of = |cluster: &TestCluster| {
        let view = View {
            record: &cluster.record,
            observed: &cluster.observed,
        };
        member_config(view, None, &Default::default()).quota
    };
    cluster.record.members = ["a", "b", "c"].map(Member::found).into();
    assert!(quota_of(&cluster) < 4 << 30);
    cluster.member("a").quota = Some(4 << 30);
    assert_eq!(quota_of(&cluster), 4 << 30);
}
