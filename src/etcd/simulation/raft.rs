//! etcd, with data: what is on each volume, who leads, and what a write or a change of members does.
//!
//! Replication takes no time. What matters here is who has which writes, and who can serve.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// One key, written once. The number is unique, and later ones are higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Write {
    pub number: u64,
    pub revision: i64,
}

/// What a snapshot holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Keys {
    pub writes: BTreeSet<Write>,
    pub revision: i64,
    /// Not zero if a value has been changed behind etcd's back.
    pub damage: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Membership {
    pub id: u64,
    pub learner: bool,
}

/// What etcd keeps on a volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub cluster_id: u64,
    pub member_id: u64,
    pub members: BTreeMap<String, Membership>,
    /// The number of each entry. Of two logs, the one with the higher last number wins an election.
    pub log: Vec<u64>,
    pub keys: Keys,
}

/// Why etcd ends at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// Its volume is empty, or behind what the leader knows it had.
    Wiped,
    Other,
}

/// A running etcd, in the pod of the same name as its member.
#[derive(Clone, Debug)]
pub struct Process {
    /// The UIDs of its pod and its claim.
    pub pod: String,
    pub volume: String,
    pub version: String,
    pub container: u64,
}

#[derive(Debug, Default)]
pub struct Raft {
    /// By the UID of the claim.
    pub volumes: BTreeMap<String, Data>,
    /// By the member's name.
    pub processes: BTreeMap<String, Process>,
    /// Members that run, and reach nobody.
    pub cut_off: BTreeSet<String>,
    /// The leader of each etcd cluster that has quorum.
    pub leaders: BTreeMap<u64, String>,
    /// For each cluster and member, the length of the log that the present leader knows it has.
    matched: BTreeMap<(u64, u64), usize>,
    counter: u64,
}

impl Raft {
    pub fn fresh_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// The data of a member that runs and can be reached.
    pub fn reachable(&self, name: &str) -> Option<&Data> {
        let process = self
            .processes
            .get(name)
            .filter(|_| !self.cut_off.contains(name))?;
        self.volumes.get(&process.volume)
    }

    pub fn leader_data(&self, cluster_id: u64) -> Option<&Data> {
        self.reachable(self.leaders.get(&cluster_id)?)
    }

    pub fn serves(&self, name: &str) -> bool {
        let data = self.reachable(name);
        data.is_some_and(|data| {
            let membership = self
                .leader_data(data.cluster_id)
                .and_then(|leader| leader.members.get(name));
            membership.is_some_and(|member| !member.learner && member.id == data.member_id)
        })
    }

    /// The reachable members of `data`'s cluster that `data` lists.
    fn peers(&self, data: &Data) -> Vec<(String, Membership)> {
        let is_there = |(name, member): &(&String, &Membership)| {
            let peer = self.reachable(name);
            peer.is_some_and(|peer| {
                peer.cluster_id == data.cluster_id && peer.member_id == member.id
            })
        };
        data.members
            .iter()
            .filter(is_there)
            .map(|(name, member)| (name.clone(), *member))
            .collect()
    }

    fn can_lead(&self, name: &str, cluster_id: u64) -> bool {
        let Some(data) = self
            .reachable(name)
            .filter(|data| data.cluster_id == cluster_id)
        else {
            return false;
        };
        let voters = data
            .members
            .values()
            .filter(|member| !member.learner)
            .count();
        let present = self
            .peers(data)
            .iter()
            .filter(|(_, member)| !member.learner)
            .count();
        data.members.get(name).is_some_and(|own| !own.learner) && present > voters / 2
    }

    /// Elects and replicates. Gives the members that end, and why.
    pub fn settle(&mut self) -> Vec<(String, Exit)> {
        let running = self
            .processes
            .keys()
            .filter_map(|name| self.reachable(name));
        let mut clusters: BTreeSet<_> = running.map(|data| data.cluster_id).collect();
        clusters.extend(self.leaders.keys());

        let mut exits = Vec::new();
        for cluster_id in clusters {
            self.elect(cluster_id);
            let ended = self.replicate(cluster_id);
            for (name, _) in &ended {
                self.processes.remove(name);
            }
            self.elect(cluster_id);
            exits.extend(ended);
        }
        exits
    }

    fn elect(&mut self, cluster_id: u64) {
        if self
            .leaders
            .get(&cluster_id)
            .is_some_and(|leader| self.can_lead(leader, cluster_id))
        {
            return;
        }
        self.leaders.remove(&cluster_id);
        self.matched
            .retain(|(cluster, _), _| *cluster != cluster_id);
        let candidates = self.processes.keys().filter_map(|name| {
            let data = self
                .reachable(name)
                .filter(|data| data.cluster_id == cluster_id)?;
            // A learner has no vote, so its longer log keeps nobody from leading.
            if data.members.get(name).is_some_and(|own| own.learner) {
                return None;
            }
            Some((
                data.log.last().copied(),
                self.can_lead(name, cluster_id),
                name.clone(),
            ))
        });
        if let Some((_, true, winner)) = candidates.max() {
            self.leaders.insert(cluster_id, winner);
            self.append(cluster_id, |_| {});
        }
    }

    fn replicate(&mut self, cluster_id: u64) -> Vec<(String, Exit)> {
        let Some(leader) = self.leader_data(cluster_id).cloned() else {
            return Vec::new();
        };
        let mut exits = Vec::new();
        for (name, process) in &self.processes {
            let data = self
                .volumes
                .get_mut(&process.volume)
                .filter(|data| data.cluster_id == cluster_id);
            let Some(data) = data.filter(|_| !self.cut_off.contains(name)) else {
                continue;
            };
            let matched = self
                .matched
                .entry((cluster_id, data.member_id))
                .or_default();
            let is_listed = leader
                .members
                .get(name)
                .is_some_and(|member| member.id == data.member_id);
            if !is_listed || !leader.log.starts_with(&data.log) {
                exits.push((name.clone(), Exit::Other));
            } else if data.log.len() < *matched {
                exits.push((name.clone(), Exit::Wiped));
            } else if data.log.len() < leader.log.len() {
                // Entries carry no damage, though the snapshot that a new member gets does.
                *data = Data {
                    member_id: data.member_id,
                    keys: Keys {
                        damage: data.keys.damage,
                        ..leader.keys.clone()
                    },
                    ..leader.clone()
                };
            }
            *matched = (*matched).max(data.log.len());
        }
        exits
    }

    /// Makes one change on the leader. The next [`Self::settle`] takes it to the others.
    pub fn append(&mut self, cluster_id: u64, change: impl FnOnce(&mut Data)) {
        let number = self.fresh_number();
        let volume = &self.processes[&self.leaders[&cluster_id]].volume;
        let data = self.volumes.get_mut(volume).unwrap();
        data.log.push(number);
        change(data);
    }

    /// Commits a change on every member that can hear it.
    pub fn commit(&mut self, cluster_id: u64, change: impl FnOnce(&mut Data)) {
        self.append(cluster_id, change);
        self.replicate(cluster_id);
    }

    pub fn are_all_voters_reachable(&self, leader: &Data) -> bool {
        let mut voters = leader.members.iter().filter(|(_, member)| !member.learner);
        voters.all(|(name, _)| self.serves(name))
    }
}
