//! Decides which etcd cluster is the one that serves, when claims hold another than the record names.
//!
//! A restore makes a new etcd cluster, and only then stops the old one for good. So the latest is the
//! right one, unless an earlier one has been started again: then both may have taken writes.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::checker::{Checker, Doubt, how_to_accept};
use crate::{
    etcd::cluster::{
        names::member_number,
        observed::MemberObservation,
        record::{FinishedRestore, Member, from_hex, hex},
    },
    model::{
        cluster_status::RetiredFor,
        reason::{Cause, Reason},
    },
};

/// One etcd cluster, and the claims that hold its data.
#[derive(Clone, Default)]
struct Lineage {
    cluster_id: u64,
    claims: Vec<String>,
    serving_since: Option<Timestamp>,
    restored_by: Option<String>,
    /// Members are numbered in order, which dates claims that have no marks.
    last_number: u32,
    has_stateful_set: bool,
}

impl Checker<'_> {
    /// A restore whose ID is on a claim has switched, and must not run again whichever data goes on.
    pub fn note_switched_restores(&mut self) {
        let claims = self
            .evidence
            .observed
            .members
            .values()
            .filter_map(|member| member.claim.as_ref());
        for id in claims.filter_map(|claim| claim.marks.restored_by.as_ref()) {
            let is_active = self
                .record
                .restoring
                .as_ref()
                .is_some_and(|active| active.id == *id);
            if !is_active && self.record.finished_restore(id).is_none() {
                self.record.finish_restore(FinishedRestore {
                    id: id.clone(),
                    error: None,
                    undo_claim: None,
                    reached: None,
                });
            }
        }
    }

    pub fn settle_lineage(&mut self) -> Result<(), Doubt> {
        let lineages = self.lineages();
        let latest = lineages
            .iter()
            .max_by_key(|lineage| (lineage.serving_since, lineage.last_number));
        let Some(latest) = latest else {
            return Ok(());
        };
        let mut earlier = lineages
            .iter()
            .filter(|lineage| lineage.cluster_id != latest.cluster_id);
        if earlier.any(|lineage| lineage.has_stateful_set) {
            return self.let_user_choose(&lineages);
        }

        if self.record.cluster_id != Some(latest.cluster_id) {
            let replaced = self.record.cluster_id.map(hex);
            self.record.restored_from.extend(replaced);
            self.switch_to(latest);
            self.note_update(format!("{} serves", describe(latest)));
        }
        self.record.serving_since = latest.serving_since;
        self.retire_all_but(latest, &lineages, RetiredFor::Restore);
        Ok(())
    }

    /// The record's etcd cluster, and each other that has a claim in service.
    fn lineages(&self) -> Vec<Lineage> {
        let observed = self.evidence.observed;
        let mut lineages = BTreeMap::new();
        if let Some(cluster_id) = self.record.cluster_id {
            let own = Lineage {
                cluster_id,
                serving_since: self.record.serving_since,
                restored_by: self.record.restored_by.clone(),
                ..Lineage::default()
            };
            lineages.insert(cluster_id, own);
        }

        for (name, observation) in &observed.members {
            let number = member_number(name, self.evidence.prefix);
            let (Some(number), Some(cluster_id), Some(claim)) = (
                number,
                self.served_data(observation),
                observation.live_claim(),
            ) else {
                continue;
            };
            let has_stateful_set = observed.stateful_sets.contains(name);
            let can_be_reached = has_stateful_set && observed.service_selects == Some(cluster_id);
            if !self.is_in_service(name, observation, can_be_reached) {
                continue;
            }
            let lineage = lineages.entry(cluster_id).or_default();
            lineage.cluster_id = cluster_id;
            lineage.claims.push(name.clone());
            let since = match observation.holds_data_of() {
                Some(_) => claim.marks.serving_since,
                None => self.mark.as_ref().map(|mark| mark.serving_since),
            };
            lineage.serving_since = lineage.serving_since.max(since);
            let restoring = self.record.restoring.as_ref();
            let seeded_by = restoring.filter(|restore| restore.seed.name == *name);
            lineage.restored_by = lineage
                .restored_by
                .take()
                .or(claim.marks.restored_by.clone())
                .or(seeded_by.map(|restore| restore.id.clone()));
            lineage.last_number = lineage.last_number.max(number);
            lineage.has_stateful_set |= has_stateful_set;
        }
        lineages.into_values().collect()
    }

    /// A restore's seed gets its marks at the switch. If the host is put back to before that, only the
    /// high-water mark tells that the seed has served.
    fn served_data(&self, observation: &MemberObservation) -> Option<u64> {
        let marked = self
            .mark
            .as_ref()
            .and_then(|mark| from_hex(&mark.cluster_id));
        let running = observation.status.as_ref().map(|status| status.cluster_id);
        let is_successor = running == marked && running != self.record.cluster_id;
        observation
            .holds_data_of()
            .or(running.filter(|_| is_successor))
    }

    /// A retired claim is in service again if old objects have led clients back to it. Right after a
    /// choice, that is only because the choice has not been carried out yet.
    fn is_in_service(
        &self,
        name: &str,
        observation: &MemberObservation,
        can_be_reached: bool,
    ) -> bool {
        let accepted = self.evidence.accepted_choice;
        let is_being_carried_out =
            accepted.is_some() && accepted == self.record.accepted.as_deref();
        if self.record.has_retired(name) {
            return can_be_reached && !is_being_carried_out;
        }
        can_be_reached || !observation.is_marked_retired()
    }

    fn let_user_choose(&mut self, lineages: &[Lineage]) -> Result<(), Doubt> {
        let with_data: Vec<_> = lineages
            .iter()
            .filter(|lineage| !lineage.claims.is_empty())
            .collect();
        let halt: String = lineages
            .iter()
            .map(|lineage| hex(lineage.cluster_id))
            .collect();
        let mut choices = Vec::new();
        for lineage in with_data {
            let description = format!("go on with {}", describe(lineage));
            let choice = self.choice(&halt, Some(lineage.cluster_id), description);
            if self.take_up(&choice) {
                let since = self.evidence.fresh_since(&self.record);
                self.switch_to(lineage);
                self.record.serving_since = Some(since);
                self.retire_all_but(lineage, lineages, RetiredFor::NotChosen);
                return Ok(());
            }
            choices.push(choice);
        }

        let ways: Vec<_> = choices.iter().map(how_to_accept).collect();
        let message = format!(
            "an etcd cluster that had been replaced has been started again, and may have taken \
             writes, so nothing is changed; {}. The claims that are not chosen are retired",
            ways.join("; ")
        );
        Err(Doubt {
            cause: Cause::new(Reason::DataAmbiguous, message),
            choices,
            allows_restore: false,
        })
    }

    fn switch_to(&mut self, lineage: &Lineage) {
        let record = &mut self.record;
        let member_of = |name: &String| {
            let known = record
                .members_and_seed()
                .find(|member| member.name == *name);
            known.cloned().unwrap_or_else(|| Member::found(name))
        };
        record.members = lineage.claims.iter().map(member_of).collect();
        for name in &lineage.claims {
            record.forget_retired(name);
        }
        record.serve(lineage.cluster_id, lineage.serving_since);
        record.stopped.clear();

        record.restored_by = lineage.restored_by.clone();
        if let Some(id) = &lineage.restored_by {
            let undo_claim = record
                .finished_restore(id)
                .and_then(|earlier| earlier.undo_claim.clone());
            record.finish_restore(FinishedRestore {
                id: id.clone(),
                error: None,
                undo_claim,
                reached: None,
            });
        }
        if let Some(other) = record.restoring.as_ref().map(|restore| restore.id.clone()) {
            record.fail_restore(
                &other,
                "the cluster is no longer the one that this restore was to replace",
            );
        }
    }

    fn retire_all_but(&mut self, kept: &Lineage, lineages: &[Lineage], reason: RetiredFor) {
        let others = lineages
            .iter()
            .filter(|lineage| lineage.cluster_id != kept.cluster_id);
        for name in others.flat_map(|lineage| &lineage.claims) {
            self.record.members.retain(|member| member.name != *name);
            self.record
                .retire(name, self.evidence.keep_until, reason.into());
        }
    }
}

fn describe(lineage: &Lineage) -> String {
    let since = lineage
        .serving_since
        .map(|since| format!(", in service since {since},"));
    format!(
        "the etcd cluster {}{} on the claims {}",
        hex(lineage.cluster_id),
        since.unwrap_or_default(),
        lineage.claims.join(", ")
    )
}
