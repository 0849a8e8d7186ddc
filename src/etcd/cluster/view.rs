//! What a record and an observation say together: who is healthy, who leads, and what is lost.
//! The planner and status both ask here, so they cannot disagree.

use std::collections::BTreeSet;

use super::{
    etcd_call::EtcdCall,
    observed::{Alarm, EtcdStatus, ListedMember, MemberList, MemberObservation, Observed},
    record::{Member, MemberConfig, Record, RetiredClaim},
};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub record: &'a Record,
    pub observed: &'a Observed,
}

impl<'a> View<'a> {
    pub fn observation(self, member: &Member) -> &'a MemberObservation {
        self.observed.member(&member.name)
    }

    pub fn is_this_cluster(self, cluster_id: u64) -> bool {
        self.record.cluster_id.is_none_or(|id| id == cluster_id)
    }

    /// A member that answers as part of another cluster has not answered.
    pub fn status(self, member: &str) -> Option<&'a EtcdStatus> {
        let status = self.observed.member(member).status.as_ref();
        status.filter(|status| self.is_this_cluster(status.cluster_id))
    }

    /// What every member that answers says.
    pub fn statuses(self) -> impl Iterator<Item = &'a EtcdStatus> {
        let members = self.record.members.iter();
        members.filter_map(move |member| self.status(&member.name))
    }

    pub fn serves(self, member: &str) -> bool {
        self.status(member).is_some_and(|status| status.serves)
    }

    pub fn member_list(self) -> Option<&'a MemberList> {
        let list = self.observed.member_list.as_ref();
        list.filter(|list| self.is_this_cluster(list.cluster_id))
    }

    pub fn listed(self, member: &str) -> Option<&'a ListedMember> {
        let mut listed = self.member_list()?.members.iter();
        listed.find(|listed| listed.name.as_deref() == Some(member))
    }

    pub fn voters(self) -> impl DoubleEndedIterator<Item = &'a Member> {
        self.record.members.iter().filter(|member| member.voter)
    }

    pub fn is_leader(self, member: &Member) -> bool {
        let list = self.member_list();
        list.is_some_and(|list| member.id == Some(list.leader))
    }

    pub fn leader(self) -> Option<&'a Member> {
        self.voters().find(|member| self.is_leader(member))
    }

    fn is_terminating(self, member: &str) -> bool {
        self.observed.member(member).pod_is(|pod| pod.terminating)
    }

    /// A member answers no call while it is defragmented.
    pub fn is_being_defragmented(self, member: &Member) -> bool {
        let Some(slow) = self
            .observed
            .slow_call
            .as_ref()
            .filter(|slow| slow.is_running)
        else {
            return false;
        };
        matches!(&slow.call, EtcdCall::Defragment { member: name } if *name == member.name)
            && self
                .observation(member)
                .pod_is(|pod| pod.running && !pod.terminating)
    }

    /// A learner serves no reads, so an answer is all that it can show.
    pub fn is_healthy(self, member: &Member) -> bool {
        let responds = if member.voter {
            self.serves(&member.name)
        } else {
            self.status(&member.name).is_some()
        };
        responds && !self.is_terminating(&member.name)
    }

    /// Healthy, and reached through the client Service.
    pub fn is_ready(self, member: &Member) -> bool {
        let is_in_service = member.voter && !member.damaged;
        is_in_service && self.is_healthy(member) && self.observation(member).pod_is(|pod| pod.ready)
    }

    /// Whether most of the voters that the leader lists are ours, and serve.
    pub fn has_quorum(self) -> bool {
        let Some(list) = self.member_list() else {
            return false;
        };
        let voters = list.members.iter().filter(|listed| !listed.learner);
        let serving = voters
            .clone()
            .filter_map(|listed| self.record.member(listed.name.as_ref()?))
            .filter(|member| self.serves(&member.name) && !self.is_terminating(&member.name));
        serving.count() > voters.count() / 2
    }

    pub fn runs_its_config(self, member: &Member) -> bool {
        let observation = self.observation(member);
        observation.pod_is(|pod| pod.config_hash == member.config.hash())
    }

    /// Whether every member runs the spec's version, by its own word or else by its pod's image.
    pub fn runs_asked_version(self) -> bool {
        let asked = &self.record.spec.version;
        self.record.members.iter().all(|member| {
            let has_asked_image = member.config.version == *asked && self.runs_its_config(member);
            member.version.as_ref() == Some(asked) || has_asked_image
        })
    }

    /// The epoch of the CAs that every member has been started with, if all are ready on the same.
    pub fn settled_ca_epoch(self) -> Option<&'a str> {
        if self.record.restoring.is_some() {
            return None;
        }
        let epoch = self.record.members.first()?.config.ca_epoch.as_deref()?;
        let is_settled = self.record.members.iter().all(|member| {
            self.is_ready(member)
                && self.runs_its_config(member)
                && member.config.ca_epoch.as_deref() == Some(epoch)
        });
        is_settled.then_some(epoch)
    }

    /// Whether some member is healthy with this config.
    pub fn is_proven(self, config: &MemberConfig) -> bool {
        self.voters().any(|member| {
            self.is_healthy(member) && member.config == *config && self.runs_its_config(member)
        })
    }

    /// Whether a member that once had data no longer has.
    pub fn has_lost_volume(self, member: &Member) -> bool {
        let observation = self.observation(member);
        if !member.started || observation.status.is_some() {
            return false;
        }
        let claim_is_gone = match &observation.claim {
            Some(claim) if claim.retained => true,
            Some(claim) => claim.terminating && !observation.pod_is(|pod| pod.running),
            None => true,
        };
        claim_is_gone || observation.pod_is(|pod| pod.wiped)
    }

    pub fn members_with_data(self) -> impl Iterator<Item = &'a Member> {
        let members = self.record.members.iter();
        members.filter(move |member| member.started && !self.has_lost_volume(member))
    }

    pub fn is_data_lost(self) -> bool {
        self.record.is_formed() && self.members_with_data().next().is_none()
    }

    pub fn alarms(self) -> BTreeSet<Alarm> {
        self.statuses()
            .flat_map(|status| status.alarms.clone())
            .collect()
    }

    /// The member to restore from. A claim that is being deleted goes as soon as its member stops.
    pub fn survivor(self) -> Option<&'a Member> {
        let lasting = self.members_with_data().filter(|member| {
            let claim = self.observation(member).claim.as_ref();
            !claim.is_some_and(|claim| claim.terminating)
        });
        self.furthest_ahead(lasting)
    }

    pub fn furthest_ahead(self, members: impl Iterator<Item = &'a Member>) -> Option<&'a Member> {
        members.max_by_key(|member| {
            let raft_index = self.status(&member.name).map(|status| status.raft_index);
            // A member that restarts without quorum answers nobody, but its node and volume work.
            let observation = self.observation(member);
            let runs = observation.problem.is_none()
                && observation.pod_is(|pod| pod.running && !pod.terminating);
            (
                !member.damaged,
                self.is_leader(member),
                raft_index,
                member.voter,
                runs,
            )
        })
    }

    /// The largest database among the members that answer. If none does, the largest that was known.
    pub fn database_bytes(self) -> i64 {
        let largest = self.statuses().map(|status| status.db_size).max();
        largest.unwrap_or(self.observed.last_database_bytes)
    }

    /// The largest request of a claim that can hold data. Members that have not formed a cluster are
    /// made anew for a new spec.
    pub fn least_volume_bytes(self) -> i64 {
        let formed = self
            .record
            .members
            .iter()
            .filter(|_| self.record.is_formed());
        let claims = formed
            .chain(self.record.seed())
            .filter_map(|member| self.observation(member).live_claim());
        claims
            .filter_map(|claim| claim.requested_bytes)
            .max()
            .unwrap_or(0)
    }

    /// The retired claims that are still there.
    pub fn retired_claims(self) -> impl Iterator<Item = &'a RetiredClaim> {
        let retired = self.record.retired.iter();
        retired.filter(move |claim| self.observed.member(&claim.name).live_claim().is_some())
    }
}
