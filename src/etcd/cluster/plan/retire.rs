//! What becomes of a claim that no member uses. This is the only place that decides to delete one.
//!
//! It is retired first: noted in the record, and marked. It is deleted once both say that its time is
//! up, and only while the cluster serves, since until then it may be all that is left.

use jiff::Timestamp;

use super::{planner::Planner, step::Discard};
use crate::{
    etcd::cluster::{
        observed::ClaimObservation,
        record::{Record, RetiredClaim},
    },
    model::{cluster_status::RetiredFor, extensible::Extensible},
};

impl Planner<'_> {
    /// `before` is the record that this step began with.
    pub fn retire_unused_claims(&mut self, before: &Record) -> Vec<Discard> {
        let observed = self.observed;
        for claim in self.record.retired.clone() {
            let is_there = observed
                .member(&claim.name)
                .claim
                .as_ref()
                .is_some_and(|claim| !claim.retained);
            if !is_there || self.record.uses_claim(&claim.name) {
                self.record.forget_retired(&claim.name);
            }
        }

        let mut discards = Vec::new();
        for (name, observation) in &observed.members {
            let Some(claim) = observation.live_claim() else {
                continue;
            };
            if self.record.uses_claim(name) {
                continue;
            }
            let reason = why_unused(before, name);
            let never_had_a_volume =
                claim.capacity_bytes.is_none() && claim.marks.cluster_id.is_none();
            if reason == RetiredFor::Unused && never_had_a_volume {
                self.record.retire(name, self.desired.keep_until, reason);
                discards.push(discard(name, "it never had a volume"));
            } else {
                self.keep_retired(name, claim, reason);
            }
        }

        discards.extend(self.expired_claims());
        discards.extend(self.requested_discard());
        discards.extend(self.claim_to_make_room());
        discards.retain(|discard| !observed.source_claims.contains(&discard.claim));
        discards
    }

    /// Either the record or the mark may be old, so the later of their two times counts.
    fn keep_retired(
        &mut self,
        name: &str,
        claim: &ClaimObservation,
        reason: Extensible<RetiredFor>,
    ) {
        let marked = claim.marks.retired.as_ref();
        let marked_until = marked.map(|marked| marked.until);
        let fresh = self.desired.keep_until;
        let Some(noted) = self
            .record
            .retired
            .iter_mut()
            .find(|noted| noted.name == name)
        else {
            let reason = marked.map_or(reason, |marked| marked.reason.clone());
            self.record
                .retire(name, marked_until.unwrap_or(fresh), reason);
            return;
        };
        match marked_until {
            Some(until) => noted.until = noted.until.max(until),
            None if noted.until <= self.now => noted.until = fresh,
            None => {}
        }
    }

    fn marked_until(&self, claim: &RetiredClaim) -> Option<Timestamp> {
        let claim = self.observed.member(&claim.name).live_claim()?;
        Some(claim.marks.retired.as_ref()?.until)
    }

    fn is_data_sound(&self) -> bool {
        self.desired.doubt.is_none() && self.record.is_formed() && self.view().has_quorum()
    }

    /// After a restore or a choice, the cluster may lack what it had when the claim was retired.
    fn is_of_the_data_in_service(&self, claim: &RetiredClaim) -> bool {
        let observation = self.observed.member(&claim.name);
        let since = observation
            .live_claim()
            .and_then(|claim| claim.marks.serving_since);
        observation.holds_data_of() == self.record.cluster_id
            && (since.is_none() || since == self.record.serving_since)
    }

    fn expired_claims(&self) -> Vec<Discard> {
        if !self.is_data_sound() {
            return Vec::new();
        }
        let retired = self.view().retired_claims();
        let expired = retired.filter(|claim| {
            claim.until <= self.now && self.marked_until(claim) == Some(claim.until)
        });
        expired
            .map(|claim| discard(&claim.name, "its time is up"))
            .collect()
    }

    fn requested_discard(&self) -> Option<Discard> {
        let name = self.desired.discard_claim.as_ref()?;
        let is_retired = self
            .view()
            .retired_claims()
            .any(|claim| claim.name == *name);
        is_retired.then(|| discard(name, "that was asked for"))
    }

    /// When a quota refuses a member's claim, the oldest that holds nothing of its own makes room.
    fn claim_to_make_room(&self) -> Option<Discard> {
        let view = self.view();
        let is_redundant = |claim: &&RetiredClaim| {
            let reason = self.record.why_retired(&claim.name).known();
            reason.is_some_and(RetiredFor::is_redundant)
        };
        let is_going =
            |claim: &RetiredClaim| self.observed.member(&claim.name).live_claim().is_none();
        let is_room_coming = self
            .record
            .retired
            .iter()
            .filter(is_redundant)
            .any(is_going);
        if !self.observed.is_over_storage_quota || is_room_coming {
            return None;
        }

        let may_go = |claim: &&RetiredClaim| {
            let has_served = self.observed.member(&claim.name).holds_data_of().is_some();
            let is_covered = self.is_data_sound() && self.is_of_the_data_in_service(claim);
            self.marked_until(claim).is_some() && (!has_served || is_covered)
        };
        let oldest = view.retired_claims().filter(is_redundant).find(may_go)?;
        Some(discard(
            &oldest.name,
            "the storage quota is full, and the cluster has all that it holds",
        ))
    }
}

fn discard(claim: &str, why: &'static str) -> Discard {
    Discard {
        claim: claim.into(),
        why,
    }
}

/// Why a claim that `before` may have used is not used any more.
fn why_unused(before: &Record, name: &str) -> Extensible<RetiredFor> {
    if before.seed().is_some_and(|seed| seed.name == name) {
        return RetiredFor::Unused.into();
    }
    match before.member(name) {
        Some(member) if !before.is_formed() || !member.started => RetiredFor::Unused.into(),
        Some(member) => member.leaving.clone().unwrap_or(RetiredFor::Unknown.into()),
        None => RetiredFor::Unknown.into(),
    }
}
