//! Single decisions that the simulation does not reach, or reaches too seldom.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    desired::Desired,
    next_step::next_step,
    object_changes::{Deletion, ObjectChanges},
    step::{EtcdCall, MemberCommand, Step},
};
use crate::etcd::cluster::{
    observed::{
        Alarm, ClaimObservation, EtcdStatus, ListedMember, MemberList, MemberObservation, Observed,
        PodLabels, PodObservation,
    },
    record::{ActiveRestore, Member, Record, RetainedClaim, SeedStage},
    view::View,
};

#[derive(Default)]
struct TestCluster {
    desired: Desired,
    record: Record,
    observed: Observed,
    now: Timestamp,
}

impl TestCluster {
    /// Three healthy members, `a`, `b` and `c`, of which `a` leads.
    fn new() -> Self {
        let mut cluster = Self::default();
        cluster.desired.config.quota = 8 << 30;
        for (name, id) in [("a", 1), ("b", 2), ("c", 3)] {
            let member = cluster.start(name, id);
            cluster.record.members.push(member);
        }
        cluster.record.cluster_id = Some(1);
        cluster.elect(1);
        cluster
    }

    /// A restore whose new member, `seed`, serves, and whose old ones are about to stop.
    fn switching() -> Self {
        let mut cluster = Self::new();
        cluster.record.restoring = Some(ActiveRestore {
            id: "r".into(),
            source: Default::default(),
            seed: cluster.start("seed", 9),
            revision_bump: 0,
            stage: SeedStage::Stopping {
                last: Some("a".into()),
            },
        });
        cluster
    }

    fn start(&mut self, name: &str, id: u64) -> Member {
        let config = self.desired.config.clone();
        let observation = MemberObservation {
            claim: Some(ClaimObservation::default()),
            template_hash: Some(config.hash()),
            pod: Some(PodObservation {
                config_hash: config.hash(),
                running: true,
                ready: true,
                labels: PodLabels {
                    voter: Some("1".into()),
                    certificates_hash: None,
                },
                ..PodObservation::default()
            }),
            status: Some(EtcdStatus {
                id,
                cluster_id: 1,
                serves: true,
                ..EtcdStatus::default()
            }),
            problem: None,
        };
        self.observed.members.insert(name.into(), observation);
        self.observed.stateful_sets.push(name.into());
        Member {
            name: name.into(),
            id: Some(id),
            voter: true,
            started: true,
            config,
            ..Member::default()
        }
    }

    fn elect(&mut self, leader: u64) {
        let members = self.record.members.iter().map(|member| ListedMember {
            id: member.id.unwrap(),
            name: Some(member.name.clone()),
            learner: false,
        });
        self.observed.member_list = Some(MemberList {
            cluster_id: 1,
            leader,
            members: members.collect(),
        });
    }

    fn member(&mut self, name: &str) -> &mut MemberObservation {
        self.observed.members.entry(name.into()).or_default()
    }

    fn status(&mut self, name: &str) -> &mut EtcdStatus {
        self.member(name).status.as_mut().unwrap()
    }

    fn pod(&mut self, name: &str) -> &mut PodObservation {
        self.member(name).pod.as_mut().unwrap()
    }

    fn crash(&mut self, name: &str) {
        self.member(name).status = None;
        self.pod(name).running = false;
    }

    fn step(&mut self, minutes_later: i64) -> Step {
        self.now += SignedDuration::from_mins(minutes_later);
        let step = next_step(&self.desired, &self.record, &self.observed, self.now);
        self.record = step.record.clone();
        step
    }

    fn object_changes(&self) -> ObjectChanges {
        ObjectChanges::of(
            View {
                record: &self.record,
                observed: &self.observed,
            },
            "",
            None,
        )
    }

    fn versions(&self) -> Vec<&str> {
        let members = self.record.members.iter();
        members
            .map(|member| member.config.version.as_str())
            .collect()
    }
}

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
fn a_claim_is_deleted_only_when_nothing_has_a_use_for_it() {
    let mut cluster = TestCluster::new();
    for name in ["unused", "undo", "being-read", "outlived"] {
        cluster.member(name).claim = Some(ClaimObservation {
            retained: name == "outlived",
            ..ClaimObservation::default()
        });
    }
    cluster.record.retained.push(RetainedClaim {
        name: "undo".into(),
        until: Timestamp::MAX,
    });
    cluster.observed.source_claims.insert("being-read".into());
    assert_eq!(
        cluster.object_changes().deletions,
        [Deletion::Claim("unused".into())]
    );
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
