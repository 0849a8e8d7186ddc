//! Single decisions that the simulation does not reach, or reaches too seldom.

use jiff::SignedDuration;

use super::*;
use crate::etcd::cluster::{
    record::{Restoring, Stage},
    world::{Answer, Claim, Entry, PodState, Roster, Seen},
};

/// Three healthy members, `a`, `b` and `c`, of which `a` leads.
struct Scene {
    want: Want,
    record: Record,
    world: World,
    now: Timestamp,
}

impl Scene {
    fn new() -> Self {
        let mut scene = Self {
            want: Want::default(),
            record: Record::default(),
            world: World::default(),
            now: Timestamp::UNIX_EPOCH,
        };
        scene.want.config.quota = 8 << 30;
        scene.record.members = ["a", "b", "c"]
            .into_iter()
            .zip(1..)
            .map(|(name, id)| scene.start(name, id))
            .collect();
        scene.record.cluster_id = Some(1);
        scene.elect(1);
        scene
    }

    fn start(&mut self, name: &str, id: u64) -> Member {
        let (config, revision) = (self.want.config.clone(), self.want.config.revision());
        let pod = PodState {
            revision: revision.clone(),
            running: true,
            ready: true,
            in_service: true,
            ..PodState::default()
        };
        let answer = Answer {
            id,
            cluster_id: 1,
            serves: true,
            ..Answer::default()
        };
        let seen = Seen {
            claim: Some(Claim::default()),
            template: Some(revision),
            pod: Some(pod),
            answer: Some(answer),
            trouble: None,
        };
        self.world.seen.insert(name.into(), seen);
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
        let entry = |member: &Member| Entry {
            id: member.id.unwrap(),
            name: Some(member.name.clone()),
            learner: false,
        };
        self.world.roster = Some(Roster {
            cluster_id: 1,
            leader,
            entries: self.record.members.iter().map(entry).collect(),
        });
    }

    /// A restore whose new member, `seed`, serves, and whose old ones are about to stop.
    fn switching() -> Self {
        let mut scene = Self::new();
        let (seed, stage) = (
            scene.start("seed", 9),
            Stage::Stopping {
                last: Some("a".into()),
            },
        );
        scene.record.restoring = Some(Restoring {
            id: "r".into(),
            source: Default::default(),
            seed,
            bump: 0,
            stage,
        });
        scene
    }

    fn answer(&mut self, name: &str) -> &mut Option<Answer> {
        &mut self.world.seen.get_mut(name).unwrap().answer
    }

    fn pod(&mut self, name: &str) -> &mut PodState {
        self.world.seen.get_mut(name).unwrap().pod.as_mut().unwrap()
    }

    fn crash(&mut self, name: &str) {
        *self.answer(name) = None;
        self.pod(name).running = false;
    }

    fn step(&mut self, minutes_later: i64) -> Plan {
        self.now += SignedDuration::from_mins(minutes_later);
        let plan = plan(&self.want, &self.record, &self.world, self.now);
        self.record = plan.record.clone();
        plan
    }

    fn versions(&self) -> Vec<&str> {
        self.record
            .members
            .iter()
            .map(|member| member.config.version.as_str())
            .collect()
    }
}

#[test]
fn a_config_that_has_brought_nobody_up_is_kept_from_a_second_member() {
    let mut scene = Scene::new();
    scene.crash("b");
    scene.want.config.version = "doubtful".into();
    scene.step(0);
    scene.crash("c");
    scene.world.roster = None;
    scene.step(0);
    assert_eq!(scene.versions(), ["", "doubtful", ""]);

    // Now nothing speaks for the old one either.
    scene.crash("a");
    scene.step(0);
    assert_eq!(scene.versions(), ["doubtful"; 3]);
}

#[test]
fn a_roll_that_meets_a_dead_node_replaces_the_member_but_not_one_that_the_new_config_felled() {
    for (node_is_dead, action) in [(true, Some(Action::Remove(2))), (false, None)] {
        let mut scene = Scene::new();
        scene.want.config.version = "new".into();
        assert_eq!(scene.step(0).record.rolling.as_deref(), Some("b"));
        scene.crash("b");
        if node_is_dead {
            (scene.pod("b").terminating, scene.pod("b").overdue) = (true, true);
        } else {
            scene.pod("b").revision = scene.want.config.revision();
        }
        scene.step(0);
        assert_eq!(scene.step(6).action, action);
    }
}

#[test]
fn the_survivor_that_is_named_is_one_whose_pod_runs() {
    let mut scene = Scene::new();
    (*scene.answer("a"), scene.world.roster) = (None, None);
    scene.crash("b");
    scene.crash("c");
    assert!(
        scene
            .step(0)
            .activity
            .unwrap()
            .cause
            .message
            .contains("claimName a;")
    );
}

#[test]
fn corruption_halts_everything() {
    let mut scene = Scene::new();
    scene.record.spec.size = 5;
    scene
        .answer("c")
        .as_mut()
        .unwrap()
        .alarms
        .insert(CORRUPT.into());
    let plan = scene.step(0);
    assert!(plan.halts() && plan.action.is_none() && plan.record.members.len() == 3);
}

#[test]
fn a_wasteful_member_is_defragmented_unasked_once_it_neither_leads_nor_serves() {
    let mut scene = Scene::new();
    scene.answer("a").as_mut().unwrap().db_size = 200 << 20;
    assert!(matches!(
        scene.step(0).action,
        Some(Action::MoveLeader(2 | 3))
    ));
    scene.elect(2);
    assert_eq!(
        (scene.step(0).action, scene.record.defragmenting.as_deref()),
        (None, Some("a"))
    );
    scene.pod("a").in_service = false;
    assert_eq!(scene.step(0).action, Some(Action::Defragment("a".into())));
}

#[test]
fn the_undo_claim_follows_the_writes_when_the_leader_is_cut_off_in_mid_switch() {
    let mut scene = Scene::switching();
    scene.step(0);
    *scene.answer("a") = None;
    scene.elect(2);
    assert_eq!(
        scene.step(0).record.restoring.unwrap().stage,
        Stage::Stopping {
            last: Some("b".into())
        }
    );
}

#[test]
fn the_old_members_return_when_the_restored_one_is_lost_in_mid_switch() {
    for (is_wiped, minutes) in [(true, 0), (false, 6)] {
        let mut scene = Scene::switching();
        scene.step(0);
        scene.crash("seed");
        assert_eq!(scene.step(0).record.running().count(), 2);
        scene.pod("seed").wiped = is_wiped;
        let record = scene.step(minutes).record;
        assert!(
            record.ended("r").unwrap().error.is_some()
                && !record.is_switching()
                && record.running().count() == 3
        );
    }
}
