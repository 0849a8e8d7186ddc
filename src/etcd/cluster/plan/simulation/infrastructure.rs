//! An etcd that enforces the real rules of reconfiguration, on a Kubernetes that does as it is told.

use std::collections::BTreeMap;

use super::faults::NO_SUCH_VERSION;
use crate::{
    etcd::cluster::{
        observed::{
            ClaimObservation, EtcdStatus, ListedMember, MemberList, MemberObservation, Observed,
            PodObservation,
        },
        plan::step::{EtcdCall, MemberCommand},
        record::MemberConfig,
    },
    model::reason::{Cause, Reason},
};

/// What Kubernetes has of one member.
#[derive(Debug, Default)]
pub struct Machine {
    pub has_claim: bool,
    /// What its StatefulSet, if it has one, would run.
    pub template: Option<MemberConfig>,
    pub pod: Option<MemberConfig>,
    pub running: bool,
    pub hung: bool,
    pub node_lost: bool,
    pub overdue: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Membership {
    pub id: u64,
    pub learner: bool,
}

#[derive(Debug, Default)]
pub struct Infrastructure {
    pub machines: BTreeMap<String, Machine>,
    /// etcd's own member list, by name.
    pub members: BTreeMap<String, Membership>,
    pub leader: String,
    pub last_id: u64,
}

impl Infrastructure {
    pub fn machine(&mut self, name: &str) -> &mut Machine {
        self.machines.entry(name.into()).or_default()
    }

    pub fn is_up(&self, name: &str) -> bool {
        let machine = self.machines.get(name);
        self.members.contains_key(name)
            && machine.is_some_and(|machine| machine.running && !machine.hung && !machine.node_lost)
    }

    pub fn voters(&self) -> Vec<String> {
        let voters = self.members.iter().filter(|(_, member)| !member.learner);
        voters.map(|(name, _)| name.clone()).collect()
    }

    pub fn has_quorum(&self) -> bool {
        let voters = self.voters();
        voters.iter().filter(|name| self.is_up(name)).count() > voters.len() / 2
    }

    pub fn elect_if_leaderless(&mut self) {
        if !self.is_up(&self.leader) {
            let first_up = self.voters().into_iter().find(|name| self.is_up(name));
            self.leader = first_up.unwrap_or_default();
        }
    }

    fn leader_id(&self) -> u64 {
        self.members.get(&self.leader).map_or(0, |leader| leader.id)
    }

    /// `listed` is the member list that the leader gives.
    pub fn observe(&self, listed: &BTreeMap<String, Membership>) -> Observed {
        let mut observed = Observed::default();
        for (name, machine) in &self.machines {
            observed
                .members
                .insert(name.clone(), self.observe_machine(name, machine));
            if machine.template.is_some() {
                observed.stateful_sets.push(name.clone());
            }
        }
        if self.has_quorum() {
            let members = listed.iter().map(|(name, member)| ListedMember {
                id: member.id,
                name: Some(name.clone()),
                learner: member.learner,
            });
            observed.member_list = Some(MemberList {
                cluster_id: 1,
                leader: self.leader_id(),
                members: members.collect(),
            });
        }
        observed
    }

    fn observe_machine(&self, name: &str, machine: &Machine) -> MemberObservation {
        let version = machine.pod.clone().unwrap_or_default().version;
        let has_bad_image = version == NO_SUCH_VERSION;
        let status = self.is_up(name).then(|| EtcdStatus {
            id: self.members[name].id,
            cluster_id: 1,
            leader: if self.has_quorum() {
                self.leader_id()
            } else {
                0
            },
            version,
            serves: self.has_quorum() && !self.members[name].learner,
            ..EtcdStatus::default()
        });
        let pod = machine.pod.as_ref().map(|config| PodObservation {
            config_hash: config.hash(),
            running: machine.running,
            ready: status.is_some(),
            terminating: machine.overdue,
            overdue: machine.overdue,
            ..PodObservation::default()
        });
        MemberObservation {
            claim: machine.has_claim.then(ClaimObservation::default),
            template_hash: machine.template.as_ref().map(MemberConfig::hash),
            pod,
            status,
            problem: has_bad_image.then(|| Cause::new(Reason::ImageUnavailable, "")),
        }
    }

    pub fn run_kubelets(&mut self) {
        for machine in self
            .machines
            .values_mut()
            .filter(|machine| machine.has_claim)
        {
            if machine.pod.is_none() {
                machine.pod = machine.template.clone();
            }
            let pod = machine.pod.as_ref();
            machine.running = pod.is_some_and(|config| config.version != NO_SUCH_VERSION);
        }
    }

    pub fn perform(&mut self, command: &MemberCommand) {
        match command {
            MemberCommand::DeletePod { member } => self.delete_pod(member),
            MemberCommand::Call(call) if self.has_quorum() => self.call(call),
            MemberCommand::Call(_) => {}
        }
    }

    fn delete_pod(&mut self, name: &str) {
        let machine = self.machine(name);
        if machine.node_lost {
            machine.overdue = true;
        } else {
            machine.pod = None;
            machine.running = false;
        }
    }

    fn call(&mut self, call: &EtcdCall) {
        match *call {
            EtcdCall::AddLearner { ref member } => self.add_learner(member),
            EtcdCall::Promote { id } if self.is_up(&self.name_of(id)) => {
                self.members
                    .insert(self.name_of(id), Membership { id, learner: false });
            }
            EtcdCall::Remove { id } => {
                self.members.remove(&self.name_of(id));
            }
            EtcdCall::MoveLeader { to } => self.leader = self.name_of(to),
            _ => {}
        }
    }

    fn add_learner(&mut self, name: &str) {
        let voters = self.voters();
        if !voters.iter().all(|voter| self.is_up(voter)) || self.members.contains_key(name) {
            return;
        }
        assert_eq!(
            self.members.len(),
            voters.len(),
            "etcd is asked for a second learner"
        );
        self.last_id += 1;
        self.members.insert(
            name.into(),
            Membership {
                id: self.last_id,
                learner: true,
            },
        );
    }

    fn name_of(&self, id: u64) -> String {
        let found = self.members.iter().find(|(_, member)| member.id == id);
        found.map(|(name, _)| name.clone()).unwrap_or_default()
    }
}
