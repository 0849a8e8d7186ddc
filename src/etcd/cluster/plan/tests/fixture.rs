//! A cluster in the planner's terms, which a test disturbs and then steps.

use jiff::{SignedDuration, Timestamp};

use crate::etcd::cluster::{
    observed::{
        ClaimObservation, EtcdStatus, ListedMember, MemberList, MemberObservation, Observed,
        PodLabels, PodObservation,
    },
    plan::{desired::Desired, next_step::next_step, object_changes::ObjectChanges, step::Step},
    record::{ActiveRestore, Member, Record, SeedStage},
};

#[derive(Default)]
pub struct TestCluster {
    pub desired: Desired,
    pub record: Record,
    pub observed: Observed,
    pub now: Timestamp,
}

impl TestCluster {
    /// Three healthy members, `a`, `b` and `c`, of which `a` leads.
    pub fn new() -> Self {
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
    pub fn switching() -> Self {
        let mut cluster = Self::new();
        cluster.record.restoring = Some(ActiveRestore {
            reached: None,
            id: "r".into(),
            source: Default::default(),
            seed: cluster.start("seed", 9),
            revision_bump: 0,
            missing_since: None,
            stage: SeedStage::Stopping {
                last: Some("a".into()),
            },
        });
        cluster
    }

    pub fn start(&mut self, name: &str, id: u64) -> Member {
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
                    ..PodLabels::default()
                },
                ..PodObservation::default()
            }),
            status: Some(EtcdStatus {
                id,
                cluster_id: 1,
                serves: true,
                ..EtcdStatus::default()
            }),
            ..MemberObservation::default()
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

    pub fn elect(&mut self, leader: u64) {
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

    pub fn member(&mut self, name: &str) -> &mut MemberObservation {
        self.observed.members.entry(name.into()).or_default()
    }

    pub fn status(&mut self, name: &str) -> &mut EtcdStatus {
        self.member(name).status.as_mut().unwrap()
    }

    pub fn pod(&mut self, name: &str) -> &mut PodObservation {
        self.member(name).pod.as_mut().unwrap()
    }

    pub fn crash(&mut self, name: &str) {
        self.member(name).status = None;
        self.pod(name).running = false;
    }

    pub fn step(&mut self, minutes_later: i64) -> Step {
        self.now += SignedDuration::from_mins(minutes_later);
        self.desired.keep_until = self.now + SignedDuration::from_hours(24);
        let step = next_step(&self.desired, &self.record, &self.observed, self.now);
        self.record = step.record.clone();
        step
    }

    pub fn object_changes(&self) -> ObjectChanges {
        ObjectChanges::of(
            &Step::idle(self.record.clone(), None),
            &self.observed,
            "",
            None,
        )
    }

    pub fn versions(&self) -> Vec<&str> {
        let members = self.record.members.iter();
        members
            .map(|member| member.config.version.as_str())
            .collect()
    }
}
