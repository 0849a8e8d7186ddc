//! What a record and a world say together: who is healthy, who leads, and what is lost.

use std::collections::BTreeSet;

use super::{
    record::{Config, Member, Record},
    world::{Answer, Entry, Roster, World},
};
use crate::model::status::Cause;

#[derive(Clone)]
pub struct View<'a> {
    pub record: Record,
    pub world: &'a World,
}

impl View<'_> {
    /// A member that answers as part of another cluster has not answered.
    pub fn answer(&self, member: &str) -> Option<&Answer> {
        self.world.of(member).answer.as_ref().filter(|answer| {
            self.record
                .cluster_id
                .is_none_or(|id| id == answer.cluster_id)
        })
    }

    pub fn roster(&self) -> Option<&Roster> {
        self.world.roster.as_ref().filter(|roster| {
            self.record
                .cluster_id
                .is_none_or(|id| id == roster.cluster_id)
        })
    }

    pub fn entry(&self, member: &str) -> Option<&Entry> {
        self.roster()?
            .entries
            .iter()
            .find(|entry| entry.name.as_deref() == Some(member))
    }

    /// A learner serves no reads, so an answer is all that it can show.
    pub fn is_healthy(&self, member: &Member) -> bool {
        self.answer(&member.name)
            .is_some_and(|answer| answer.serves || !member.voter)
            && !self.world.of(&member.name).pod_is(|pod| pod.terminating)
    }

    /// Healthy, and reached through the client Service.
    pub fn is_ready(&self, member: &Member) -> bool {
        member.voter
            && self.is_healthy(member)
            && self.world.of(&member.name).pod_is(|pod| pod.ready)
    }

    pub fn has_quorum(&self) -> bool {
        let Some(roster) = self.roster() else {
            return false;
        };
        let voters = roster.entries.iter().filter(|entry| !entry.learner);
        let is_up = |name: &String| {
            self.record.member(name).is_some_and(|member| {
                self.is_healthy(&Member {
                    voter: true,
                    ..member.clone()
                })
            })
        };
        voters
            .clone()
            .filter(|entry| entry.name.as_ref().is_some_and(is_up))
            .count()
            > voters.count() / 2
    }

    pub fn is_leader(&self, member: &Member) -> bool {
        self.roster()
            .is_some_and(|roster| member.id == Some(roster.leader))
    }

    pub fn voters(&self) -> impl DoubleEndedIterator<Item = &Member> + Clone {
        self.record.members.iter().filter(|member| member.voter)
    }

    pub fn runs_its_config(&self, member: &Member) -> bool {
        self.world
            .of(&member.name)
            .pod_is(|pod| pod.revision == member.config.revision())
    }

    /// The epoch of the CAs that every member has been started with, if all are healthy on the same one.
    pub fn settled_trust(&self) -> Option<&str> {
        let epoch = self.record.members.first()?.config.trust.as_deref();
        let is_on_it = |member: &Member| {
            self.is_ready(member)
                && self.runs_its_config(member)
                && member.config.trust.as_deref() == epoch
        };
        epoch
            .filter(|_| self.record.restoring.is_none() && self.record.members.iter().all(is_on_it))
    }

    /// Whether some member is healthy with this config.
    pub fn is_proven(&self, config: &Config) -> bool {
        self.voters().any(|member| {
            self.is_healthy(member) && member.config == *config && self.runs_its_config(member)
        })
    }

    /// Whether a member that once had data no longer has.
    pub fn has_lost_volume(&self, member: &Member) -> bool {
        let seen = self.world.of(&member.name);
        member.started
            && seen.answer.is_none()
            && (seen
                .claim
                .as_ref()
                .is_none_or(|claim| claim.deleting && !seen.pod_is(|pod| pod.running))
                || seen.pod_is(|pod| pod.wiped))
    }

    pub fn is_data_lost(&self) -> bool {
        self.record.cluster_id.is_some()
            && self
                .record
                .members
                .iter()
                .filter(|member| member.started)
                .all(|member| self.has_lost_volume(member))
    }

    pub fn alarms(&self) -> BTreeSet<String> {
        self.record
            .members
            .iter()
            .filter_map(|member| self.answer(&member.name))
            .flat_map(|answer| answer.alarms.clone())
            .collect()
    }

    /// Of the members that still have their data, the one that is furthest ahead.
    pub fn survivor(&self) -> Option<&Member> {
        let survivors = self
            .record
            .members
            .iter()
            .filter(|member| member.started && !self.has_lost_volume(member));
        survivors.max_by_key(|member| {
            // A member that restarts without quorum answers nobody, but its node and volume are in order.
            let seen = self.world.of(&member.name);
            let runs = seen.trouble.is_none() && seen.pod_is(|pod| pod.running && !pod.terminating);
            (
                self.is_leader(member),
                self.answer(&member.name).map(|answer| answer.raft_index),
                member.voter,
                runs,
            )
        })
    }

    pub fn why_down(&self, member: &Member) -> Cause {
        let cause = match (
            &self.world.of(&member.name).trouble,
            self.answer(&member.name),
        ) {
            _ if self.has_lost_volume(member) => Cause::new("VolumeLost", "its volume is gone"),
            _ if self.record.stopped.contains(&member.name) => {
                Cause::new("Stopped", "a restore has stopped it")
            }
            (Some(trouble), _) => trouble.clone(),
            (None, Some(_)) if !member.voter => {
                Cause::new("CatchingUp", "it is catching up as a learner")
            }
            (None, Some(answer)) if !answer.serves => {
                Cause::new("NoQuorum", "it runs, but is not in touch with a leader")
            }
            (None, _) => Cause::new("Starting", "it is starting"),
        };
        Cause::new(
            cause.reason,
            format!("member {}: {}", member.name, cause.message),
        )
    }

    pub fn quorum_advice(&self) -> String {
        let silent: Vec<_> = self
            .voters()
            .filter(|member| self.answer(&member.name).is_none())
            .map(|member| self.why_down(member).message)
            .collect();
        let way_out = self.survivor().map(|survivor| {
            format!(". If they are gone for good, make an EtcdRestore of the type Replace with claimName {}; writes that never reached it are lost", survivor.name)
        });
        let detail = if silent.is_empty() {
            "the members run, but have no leader".into()
        } else {
            silent.join("; ")
        };
        format!(
            "the cluster has no quorum, and recovers by itself when enough members return ({detail}){}",
            way_out.unwrap_or_default()
        )
    }
}
