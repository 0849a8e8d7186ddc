//! An etcd that enforces the real rules of reconfiguration, on a Kubernetes that follows the record.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::{
    etcd::{
        cluster::{
            plan::{Action, Want, plan},
            record::{Config, Record},
            world::{Answer, Claim, Entry, PodState, Roster, Seen, World},
        },
        pod::IMAGE_UNAVAILABLE,
    },
    model::status::Cause,
};

pub const NO_SUCH_VERSION: &str = "3.5.999";

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    None,
    Resize(i32),
    Upgrade(&'static str),
    /// The member runs, but answers nobody.
    Hang(usize),
    /// Its container ends, and the kubelet starts it again.
    Crash(usize),
    Wake(usize),
    LoseVolume(usize),
    /// For good. Its pod still seems to run, and never ends when it is deleted.
    LoseNode(usize),
    Replace(usize),
    Elect(usize),
    LongWait,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hitch {
    None,
    /// After the record is saved (0), the objects are written (1), or the action is done and its reply lost (2).
    CrashAfter(u8),
    /// The member list is the one from before the last change, as a deposed leader's would be.
    StaleRead,
    SlowKubelet,
}

#[derive(Debug, Default)]
struct Machine {
    has_claim: bool,
    template: Option<Config>,
    pod: Option<Config>,
    running: bool,
    hung: bool,
    stranded: bool,
    overdue: bool,
}

#[derive(Debug, Default)]
pub struct Model {
    want: Want,
    record: Record,
    now: Timestamp,
    machines: BTreeMap<String, Machine>,
    /// By name: the ID, and whether it is a learner.
    members: BTreeMap<String, (u64, bool)>,
    earlier: BTreeMap<String, (u64, bool)>,
    leader: String,
    last_id: u64,
}

impl Model {
    pub fn new(size: i32) -> Self {
        let mut model = Self::default();
        model.want.prefix = "m".into();
        model.inflict(Fault::Resize(size));
        model.inflict(Fault::Upgrade("3.5.28"));
        model
    }

    fn is_up(&self, name: &str) -> bool {
        self.members.contains_key(name)
            && self
                .machines
                .get(name)
                .is_some_and(|machine| machine.running && !machine.hung && !machine.stranded)
    }

    fn voters(&self) -> Vec<String> {
        self.members
            .iter()
            .filter(|(_, (_, learner))| !learner)
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn has_quorum(&self) -> bool {
        self.voters().iter().filter(|name| self.is_up(name)).count() > self.voters().len() / 2
    }

    /// Quorum that is gone for good needs a restore, which is not the planner's to start. So a volume
    /// is lost only where enough are left, also after a member has been removed.
    fn may_lose_a_volume(&self) -> bool {
        let intact = self
            .voters()
            .iter()
            .filter(|name| {
                self.machines
                    .get(*name)
                    .is_some_and(|machine| machine.has_claim && !machine.stranded)
            })
            .count();
        self.record.cluster_id.is_some() && intact > self.voters().len() / 2 + 1
    }

    pub fn inflict(&mut self, fault: Fault) {
        let names: Vec<_> = self.members.keys().cloned().collect();
        let name = |index: usize| {
            names
                .get(index % names.len().max(1))
                .cloned()
                .unwrap_or_default()
        };
        match fault {
            Fault::None => {}
            Fault::Resize(size) => self.record.spec.size = size,
            Fault::Upgrade(version) => {
                (self.want.config.version, self.want.config.image) =
                    (version.into(), version.into())
            }
            Fault::Hang(index) | Fault::Wake(index) => {
                self.machines.entry(name(index)).or_default().hung = matches!(fault, Fault::Hang(_))
            }
            Fault::Crash(index) => self.machines.entry(name(index)).or_default().running = false,
            Fault::LoseVolume(index)
                if self.may_lose_a_volume()
                    && self
                        .record
                        .member(&name(index))
                        .is_some_and(|member| member.started) =>
            {
                self.machines.insert(name(index), Machine::default());
            }
            Fault::LoseNode(index) if self.may_lose_a_volume() && self.is_up(&name(index)) => {
                self.machines.entry(name(index)).or_default().stranded = true
            }
            Fault::Replace(index) => self.want.replace = Some(name(index)),
            Fault::Elect(index) if self.voters().contains(&name(index)) => {
                self.leader = name(index)
            }
            Fault::LongWait => self.now += SignedDuration::from_mins(6),
            Fault::LoseVolume(_) | Fault::LoseNode(_) | Fault::Elect(_) => {}
        }
    }

    pub fn stop_faults(&mut self) {
        self.machines
            .values_mut()
            .for_each(|machine| machine.hung = false);
        self.inflict(Fault::Upgrade("3.5.30"));
    }

    fn observe(&mut self, is_stale: bool) -> World {
        if !self.is_up(&self.leader) {
            self.leader = self
                .voters()
                .into_iter()
                .find(|name| self.is_up(name))
                .unwrap_or_default();
        }
        let (has_quorum, leader) = (
            self.has_quorum(),
            self.members.get(&self.leader).map_or(0, |(id, _)| *id),
        );
        let seen = |(name, machine): (&String, &Machine)| {
            let answer =
                self.members
                    .get(name)
                    .filter(|_| self.is_up(name))
                    .map(|(id, learner)| Answer {
                        id: *id,
                        cluster_id: 1,
                        leader: if has_quorum { leader } else { 0 },
                        version: machine.pod.clone().unwrap_or_default().version,
                        serves: has_quorum && !learner,
                        ..Answer::default()
                    });
            let pod = machine.pod.as_ref().map(|config| PodState {
                revision: config.revision(),
                running: machine.running,
                ready: answer.is_some(),
                terminating: machine.overdue,
                overdue: machine.overdue,
                ..PodState::default()
            });
            let trouble = machine
                .pod
                .as_ref()
                .filter(|config| config.version == NO_SUCH_VERSION)
                .map(|_| Cause::new(IMAGE_UNAVAILABLE, ""));
            (
                name.clone(),
                Seen {
                    claim: machine.has_claim.then(Claim::default),
                    template: machine.template.as_ref().map(Config::revision),
                    pod,
                    answer,
                    trouble,
                },
            )
        };
        // A deposed leader fails the linearizable read, so its list is used only if it was deposed right after.
        let listed = if is_stale {
            &self.earlier
        } else {
            &self.members
        };
        let entries = listed
            .iter()
            .map(|(name, (id, learner))| Entry {
                id: *id,
                name: Some(name.clone()),
                learner: *learner,
            })
            .collect();
        World {
            seen: self.machines.iter().map(seen).collect(),
            roster: has_quorum.then_some(Roster {
                cluster_id: 1,
                leader,
                entries,
            }),
            ..World::default()
        }
    }

    /// One reconcile. False if it found nothing to do.
    pub fn round(&mut self, hitch: Hitch) -> bool {
        self.now += SignedDuration::from_secs(2);
        let world = self.observe(hitch == Hitch::StaleRead);
        self.earlier = self.members.clone();
        let plan = plan(&self.want, &self.record, &world, self.now);
        let is_busy =
            plan.activity.is_some() || plan.action.is_some() || plan.record != self.record;
        assert!(!plan.halts(), "the data is not lost: {self:#?}");
        self.record = plan.record;
        if hitch != Hitch::CrashAfter(0) {
            self.furnish();
            if let Some(action) = plan.action.filter(|_| hitch != Hitch::CrashAfter(1)) {
                let could_keep_quorum = self.has_quorum()
                    && (self.voters().len() > 1 || !matches!(action, Action::DeletePod(_)));
                self.perform(&action);
                assert!(
                    self.has_quorum() || !could_keep_quorum,
                    "{action:?} cost quorum: {self:#?}"
                );
            }
        }
        assert!(
            self.record
                .members
                .iter()
                .filter(|member| !member.voter)
                .count()
                <= 1
                || hitch == Hitch::StaleRead,
            "two learners: {self:#?}"
        );
        if hitch != Hitch::SlowKubelet {
            self.run_kubelets();
        }
        is_busy
    }

    fn furnish(&mut self) {
        if self.record.cluster_id.is_none() {
            self.members = self
                .record
                .members
                .iter()
                .zip(1..)
                .map(|(member, id)| (member.name.clone(), (id, false)))
                .collect();
            (self.earlier, self.last_id) = (self.members.clone(), 100);
        }
        for member in self
            .record
            .members
            .iter()
            .filter(|member| member.is_expected())
        {
            let machine = self.machines.entry(member.name.clone()).or_default();
            machine.has_claim |= !member.started;
            machine.template = self
                .record
                .running()
                .any(|running| running == member)
                .then(|| member.config.clone());
        }
        for name in self.machines.keys().filter(|name| !self.record.keeps(name)) {
            assert!(
                !self.members.contains_key(name),
                "the claim of the member {name} is deleted: {self:#?}"
            );
        }
        self.machines.retain(|name, _| self.record.keeps(name));
    }

    fn run_kubelets(&mut self) {
        for machine in self
            .machines
            .values_mut()
            .filter(|machine| machine.has_claim)
        {
            machine.pod = machine.pod.take().or(machine.template.clone());
            machine.running = machine
                .pod
                .as_ref()
                .is_some_and(|config| config.version != NO_SUCH_VERSION);
        }
    }

    fn perform(&mut self, action: &Action) {
        let name_of = |wanted: &u64| {
            self.members
                .iter()
                .find(|(_, (id, _))| id == wanted)
                .map(|(name, _)| name.clone())
                .unwrap_or_default()
        };
        match action {
            Action::DeletePod(name) => match self.machines.get_mut(name) {
                Some(machine) if machine.stranded => machine.overdue = true,
                Some(machine) => (machine.pod, machine.running) = (None, false),
                None => {}
            },
            _ if !self.has_quorum() => {}
            Action::AddLearner(name)
                if self.voters().iter().all(|voter| self.is_up(voter))
                    && !self.members.contains_key(name) =>
            {
                assert_eq!(
                    self.members.len(),
                    self.voters().len(),
                    "etcd is asked for a second learner"
                );
                self.last_id += 1;
                self.members.insert(name.clone(), (self.last_id, true));
            }
            Action::Promote(id) if self.is_up(&name_of(id)) => {
                _ = self.members.insert(name_of(id), (*id, false))
            }
            Action::Remove(id) => _ = self.members.remove(&name_of(id)),
            Action::MoveLeader(id) => self.leader = name_of(id),
            _ => {}
        }
    }

    pub fn assert_converged(&self) {
        let runs_what_is_wanted = |name: &String| {
            self.is_up(name)
                && self.machines[name].pod.as_ref() == Some(&self.want.config)
                && Some(name) != self.want.replace.as_ref()
        };
        assert_eq!(
            [self.voters().len(), self.members.len(), self.machines.len()],
            [self.record.spec.size as usize; 3],
            "{self:#?}"
        );
        assert!(self.members.keys().all(runs_what_is_wanted), "{self:#?}");
    }
}
