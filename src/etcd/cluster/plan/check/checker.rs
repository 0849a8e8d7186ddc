//! The state that the checks share.

use jiff::{SignedDuration, Timestamp};

use crate::{
    etcd::cluster::{
        observed::Observed,
        record::{Record, hex},
        view::View,
    },
    model::{
        cluster_status::Choice,
        high_water::HighWaterMark,
        reason::{Cause, Reason},
        text,
    },
};

/// What a record is checked against.
pub struct Evidence<'a> {
    pub observed: &'a Observed,
    pub high_water_mark: Option<&'a HighWaterMark>,
    /// Begins each member's name.
    pub prefix: &'a str,
    /// No record is stored, so the one that is checked was made up from status.
    pub is_record_missing: bool,
    /// The choice that a user has accepted, while that request is open.
    pub accepted_choice: Option<&'a str>,
    /// Until when a claim is kept that is retired now.
    pub keep_until: Timestamp,
    pub now: Timestamp,
}

impl Evidence<'_> {
    /// The `serving_since` of data that is put in service now. It is later than any that is known,
    /// whatever the clocks have done.
    pub fn fresh_since(&self, record: &Record) -> Timestamp {
        let claims = self
            .observed
            .members
            .values()
            .filter_map(|member| member.live_claim());
        let on_claims = claims.filter_map(|claim| claim.marks.serving_since);
        let in_mark = self.high_water_mark.map(|mark| mark.serving_since);
        let latest = on_claims.chain(in_mark).chain(record.serving_since).max();
        let after = latest.and_then(|latest| latest.checked_add(SignedDuration::from_secs(1)).ok());
        after.map_or(self.now, |after| after.max(self.now))
    }
}

/// Why the cluster's data cannot be relied on.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub cause: Cause,
    pub choices: Vec<Choice>,
    /// False while it is not even known which members a restore would replace.
    pub allows_restore: bool,
}

pub struct Checker<'a> {
    pub evidence: &'a Evidence<'a>,
    pub record: Record,
    pub mark: Option<HighWaterMark>,
    pub notices: Vec<Cause>,
}

impl Checker<'_> {
    pub fn view(&self) -> View<'_> {
        View {
            record: &self.record,
            observed: self.evidence.observed,
        }
    }

    pub fn note_update(&mut self, what: String) {
        let message =
            format!("the record was behind what exists, and has been brought up to date: {what}");
        self.notices
            .push(Cause::new(Reason::RecordUpdated, message));
    }

    /// A choice's ID depends on the halt, so a request that is left over cannot answer a later one.
    pub fn choice(&self, halt: &str, cluster_id: Option<u64>, description: String) -> Choice {
        let since = self
            .mark
            .as_ref()
            .map(|mark| mark.serving_since.as_second());
        let prefix = self.evidence.prefix;
        let identity = format!(
            "{prefix} {halt} {} {}",
            cluster_id.unwrap_or(0),
            since.unwrap_or(0)
        );
        Choice {
            id: text::digest(identity, 12),
            description,
            cluster_id: cluster_id.map(hex),
        }
    }

    /// Notes in the record that the user has accepted this choice, if they have.
    pub fn take_up(&mut self, choice: &Choice) -> bool {
        if self.evidence.accepted_choice != Some(&choice.id) {
            return false;
        }
        self.record.accepted = Some(choice.id.clone());
        let message = format!("accepted: {}", choice.description);
        self.notices
            .push(Cause::new(Reason::ChoiceAccepted, message));
        true
    }
}

/// How a message tells a user to accept a choice.
pub fn how_to_accept(choice: &Choice) -> String {
    format!("to {}, accept the choice {}", choice.description, choice.id)
}
