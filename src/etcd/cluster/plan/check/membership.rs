//! Brings the record's members into line with the claims and with etcd's own list.

use super::checker::{Checker, Doubt, how_to_accept};
use crate::{
    etcd::cluster::{
        names::member_number,
        record::{Member, from_hex},
    },
    model::reason::{Cause, Reason},
};

impl Checker<'_> {
    /// No member may get the name of a claim that exists, or of a member that etcd lists.
    pub fn skip_used_numbers(&mut self) {
        let observed = self.evidence.observed;
        let listed = observed.member_list.iter().flat_map(|list| &list.members);
        let names = observed
            .members
            .keys()
            .chain(&observed.stateful_sets)
            .chain(listed.flat_map(|listed| &listed.name));
        for number in names.filter_map(|name| member_number(name, self.evidence.prefix)) {
            self.record.next_member = self.record.next_member.max(number.saturating_add(1));
        }
    }

    /// A record from before the cluster formed must not form it again.
    pub fn recall_formation(&mut self) {
        if !self.record.is_formed()
            && let Some(mark) = &self.mark
            && let Some(cluster_id) = from_hex(&mark.cluster_id)
        {
            self.record.serve(cluster_id, Some(mark.serving_since));
            for member in &mut self.record.members {
                member.started = true;
            }
            self.note_update("the cluster has formed".into());
        }
    }

    /// Claims without marks, and nothing else: that is how a backup tool begins to put back a cluster
    /// that was saved under record format 1.
    pub fn account_for_claims(&mut self) -> Result<(), Doubt> {
        let would_start_empty = !self.record.is_formed() && !self.record.awaits_restore;
        if !would_start_empty || !self.evidence.is_record_missing {
            return Ok(());
        }
        let members = self.evidence.observed.members.iter();
        let claims: Vec<_> = members
            .filter(|(_, observation)| observation.live_claim().is_some())
            .map(|(name, _)| name.as_str())
            .collect();
        if claims.is_empty() {
            return Ok(());
        }

        let claims = claims.join(", ");
        let choice = self.choice(&claims, None, "start empty, and retire those claims".into());
        if self.take_up(&choice) {
            return Ok(());
        }
        let message = format!(
            "the cluster's record is missing, and the claims {claims} may hold its data, so nothing \
             is started; put the record back, or restore one of them as a New cluster, or, {}",
            how_to_accept(&choice)
        );
        Err(Doubt {
            cause: Cause::new(Reason::DataAmbiguous, message),
            choices: vec![choice],
            allows_restore: false,
        })
    }

    pub fn match_members(&mut self) {
        if !self.record.is_formed() {
            return;
        }
        for name in self.members_that_have_left() {
            self.record.members.retain(|member| member.name != name);
            self.note_update(format!("member {name} has left"));
        }
        for name in self.members_that_have_joined() {
            self.record.forget_retired(&name);
            self.record.members.push(Member::found(&name));
            self.note_update(format!("member {name} has joined"));
        }
        let prefix = self.evidence.prefix;
        self.record
            .members
            .sort_by_key(|member| member_number(&member.name, prefix));

        for member in &mut self.record.members {
            let observation = self.evidence.observed.member(&member.name);
            let claim = observation.live_claim();
            if claim.is_some_and(|claim| claim.marks.cluster_id.is_some()) {
                member.started = true;
                // etcd's list puts this right, if it is a learner still.
                member.voter |= member.id.is_none();
            }
            if let Some(status) = &observation.status {
                member.version = Some(status.version.clone());
            }
        }
    }

    /// Those whose claims say that they were retired. A mark from before a choice brought the claim
    /// back into service does not count.
    fn members_that_have_left(&self) -> Vec<String> {
        let view = self.view();
        let has_left = |member: &&Member| {
            let Some(claim) = view.observation(member).live_claim() else {
                return false;
            };
            let since = claim.marks.serving_since;
            let is_current = since.is_none() || since >= self.record.serving_since;
            let is_chosen = self.evidence.accepted_choice.is_some();
            claim.marks.retired.is_some()
                && is_current
                && !is_chosen
                && view.listed(&member.name).is_none()
        };
        let left = self.record.members.iter().filter(has_left);
        left.map(|member| member.name.clone()).collect()
    }

    /// Those that etcd lists. Without a list, it is those whose claims hold this etcd cluster's data.
    fn members_that_have_joined(&self) -> Vec<String> {
        let view = self.view();
        let observed = self.evidence.observed;
        let is_retired =
            |name: &str| self.record.has_retired(name) || observed.member(name).is_marked_retired();
        let mut joined = Vec::new();

        for (name, observation) in &observed.members {
            let holds_this_data = observation.holds_data_of() == self.record.cluster_id;
            let may_be_listed = view.member_list().is_none() || view.serves(name);
            if holds_this_data && may_be_listed && !is_retired(name) {
                joined.push(name.clone());
            }
        }
        for listed in view.member_list().iter().flat_map(|list| &list.members) {
            let Some(name) = &listed.name else { continue };
            let has_begun = observed.member(name).status.is_some() && !is_retired(name);
            if !listed.learner || has_begun {
                joined.push(name.clone());
            }
        }

        joined.sort();
        joined.dedup();
        joined.retain(|name| {
            member_number(name, self.evidence.prefix).is_some() && !self.record.uses_claim(name)
        });
        joined
    }
}
