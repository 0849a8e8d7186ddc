//! A simulated cluster with its controller: the real planner's steps and object changes are applied
//! to the simulated infrastructure, and each is checked for harm.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{
    faults::{CrashPoint, Disturbance, Interruption},
    infrastructure::{Infrastructure, Machine, Membership},
};
use crate::etcd::cluster::{
    observed::Observed,
    plan::{
        desired::Desired,
        next_step::next_step,
        object_changes::{Deletion, ObjectChanges},
        step::MemberCommand,
    },
    record::Record,
    view::View,
};

#[derive(Debug, Default)]
pub struct Model {
    desired: Desired,
    record: Record,
    now: Timestamp,
    infrastructure: Infrastructure,
    /// etcd's member list as it was at the last reconcile.
    earlier_members: BTreeMap<String, Membership>,
}

impl Model {
    pub fn new(size: i32) -> Self {
        let mut model = Self::default();
        model.desired.prefix = "m".into();
        model.disturb(Disturbance::Resize(size));
        model.disturb(Disturbance::Upgrade("3.5.28"));
        model
    }

    pub fn disturb(&mut self, disturbance: Disturbance) {
        let may_lose_a_volume = self.may_lose_a_volume();
        let infrastructure = &mut self.infrastructure;
        let names: Vec<_> = infrastructure.members.keys().cloned().collect();
        let name = |index: usize| {
            names
                .get(index % names.len().max(1))
                .map_or("", String::as_str)
        };
        match disturbance {
            Disturbance::None => {}
            Disturbance::Resize(size) => self.record.spec.size = size,
            Disturbance::Upgrade(version) => {
                self.desired.config.version = version.into();
                self.desired.config.image = version.into();
            }
            Disturbance::Hang(index) => infrastructure.machine(name(index)).hung = true,
            Disturbance::Wake(index) => infrastructure.machine(name(index)).hung = false,
            Disturbance::Crash(index) => infrastructure.machine(name(index)).running = false,
            Disturbance::LoseVolume(index) => {
                let member = self.record.member(name(index));
                if may_lose_a_volume && member.is_some_and(|member| member.started) {
                    *infrastructure.machine(name(index)) = Machine::default();
                }
            }
            Disturbance::LoseNode(index) => {
                if may_lose_a_volume && infrastructure.is_up(name(index)) {
                    infrastructure.machine(name(index)).node_lost = true;
                }
            }
            Disturbance::Replace(index) => self.desired.replace_member = Some(name(index).into()),
            Disturbance::Elect(index) => {
                if infrastructure
                    .voters()
                    .iter()
                    .any(|voter| voter == name(index))
                {
                    infrastructure.leader = name(index).into();
                }
            }
            Disturbance::LongWait => self.now += SignedDuration::from_mins(6),
        }
    }

    /// Quorum that is gone for good needs a restore, which is not the planner's to start. So a volume
    /// is lost only where enough are left, also after a member has been removed.
    fn may_lose_a_volume(&self) -> bool {
        let voters = self.infrastructure.voters();
        let machines = voters
            .iter()
            .filter_map(|name| self.infrastructure.machines.get(name));
        let intact = machines.filter(|machine| machine.has_claim && !machine.node_lost);
        self.record.is_formed() && intact.count() > voters.len() / 2 + 1
    }

    pub fn stop_faults(&mut self) {
        for machine in self.infrastructure.machines.values_mut() {
            machine.hung = false;
        }
        self.disturb(Disturbance::Upgrade("3.5.30"));
    }

    /// False if it found nothing to do.
    pub fn reconcile(&mut self, interruption: Interruption) -> bool {
        self.now += SignedDuration::from_secs(2);
        let observed = self.observe(interruption);
        let step = next_step(&self.desired, &self.record, &observed, self.now);
        assert!(!step.halts(), "the data is not lost: {self:#?}");
        let is_busy =
            step.activity.is_some() || step.command.is_some() || step.record != self.record;

        self.record = step.record;
        if interruption != Interruption::CrashAfter(CrashPoint::RecordSaved) {
            self.apply_objects(&observed);
            if let Some(command) = &step.command
                && interruption != Interruption::CrashAfter(CrashPoint::ObjectsApplied)
            {
                self.perform(command);
            }
        }

        if interruption != Interruption::StaleRead {
            let learners = self.record.members.iter().filter(|member| !member.voter);
            assert!(learners.count() <= 1, "two learners: {self:#?}");
        }
        if interruption != Interruption::SlowKubelet {
            self.infrastructure.run_kubelets();
        }
        is_busy
    }

    fn observe(&mut self, interruption: Interruption) -> Observed {
        let infrastructure = &mut self.infrastructure;
        infrastructure.elect_if_leaderless();
        // A deposed leader fails the linearizable read, so its list is used only if it was deposed
        // right after that.
        let observed = match interruption {
            Interruption::StaleRead => infrastructure.observe(&self.earlier_members),
            _ => infrastructure.observe(&infrastructure.members),
        };
        self.earlier_members = infrastructure.members.clone();
        observed
    }

    fn apply_objects(&mut self, observed: &Observed) {
        if !self.record.is_formed() {
            self.bootstrap_etcd();
        }
        let view = View {
            record: &self.record,
            observed,
        };
        let changes = ObjectChanges::of(view, &self.desired.prefix, None);

        for member_changes in changes.members {
            let member = member_changes.member;
            let machine = self.infrastructure.machine(&member.name);
            machine.has_claim |= member_changes.create_claim;
            if member_changes.apply_stateful_set {
                machine.template = Some(member.config);
            }
        }
        for deletion in changes.deletions {
            match deletion {
                Deletion::StatefulSet(name) => self.infrastructure.machine(&name).template = None,
                Deletion::Claim(name) => {
                    let is_member = self.infrastructure.members.contains_key(&name);
                    assert!(
                        !is_member,
                        "the claim of the member {name} is deleted: {self:#?}"
                    );
                    self.infrastructure.machine(&name).has_claim = false;
                }
                Deletion::Job(_) | Deletion::Secret(_) => unreachable!("there are none"),
            }
        }
        self.remove_empty_machines();
    }

    /// Until a cluster has formed, its members are those of the bootstrap ConfigMap.
    fn bootstrap_etcd(&mut self) {
        let numbered = self.record.members.iter().zip(1..);
        self.infrastructure.members = numbered
            .map(|(member, id)| (member.name.clone(), Membership { id, learner: false }))
            .collect();
        self.infrastructure.last_id = 100;
        self.earlier_members = self.infrastructure.members.clone();
    }

    fn remove_empty_machines(&mut self) {
        for name in self.infrastructure.machines.keys() {
            let is_member = self.infrastructure.members.contains_key(name);
            let is_forgotten = is_member && !self.record.keeps_claim(name);
            assert!(
                !is_forgotten,
                "the member {name} has left the record: {self:#?}"
            );
        }
        self.infrastructure.machines.retain(|name, machine| {
            machine.has_claim || machine.template.is_some() || self.record.keeps_claim(name)
        });
    }

    fn perform(&mut self, command: &MemberCommand) {
        let infrastructure = &mut self.infrastructure;
        let restarts_only_voter = infrastructure.voters().len() <= 1
            && matches!(command, MemberCommand::DeletePod { .. });
        let must_keep_quorum = infrastructure.has_quorum() && !restarts_only_voter;
        infrastructure.perform(command);
        if must_keep_quorum {
            assert!(
                self.infrastructure.has_quorum(),
                "{command:?} cost quorum: {self:#?}"
            );
        }
    }

    pub fn assert_converged(&self) {
        let infrastructure = &self.infrastructure;
        let size = self.record.spec.size as usize;
        assert_eq!(infrastructure.voters().len(), size, "{self:#?}");
        assert_eq!(infrastructure.members.len(), size, "{self:#?}");
        assert_eq!(infrastructure.machines.len(), size, "{self:#?}");
        for name in infrastructure.members.keys() {
            let config = infrastructure.machines[name].pod.as_ref();
            assert!(infrastructure.is_up(name), "{self:#?}");
            assert_eq!(config, Some(&self.desired.config), "{self:#?}");
            assert_ne!(
                Some(name),
                self.desired.replace_member.as_ref(),
                "{self:#?}"
            );
        }
    }
}
