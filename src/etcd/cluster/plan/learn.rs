//! Copies observations into the record, such as a member's ID, so that they outlast an outage.

use jiff::Timestamp;

use crate::etcd::cluster::{record::Record, view::View};

/// What etcd says of each member. A paused cluster learns no more than this, so no timer runs.
pub fn learn_members(view: View) -> Record {
    let mut record = view.record.clone();
    for member in &mut record.members {
        if let Some(status) = view.status(&member.name) {
            member.started = true;
            member.version = Some(status.version.clone());
        }
        if let Some(listed) = view.listed(&member.name) {
            member.id = Some(listed.id);
            member.voter = !listed.learner;
            member.leaving = None;
        }
    }
    record
}

pub fn learn(view: View, now: Timestamp) -> Record {
    let mut record = learn_members(view);
    let has_quorum = view.has_quorum();

    for member in &mut record.members {
        // Time without quorum does not count: all get a fresh start when it returns.
        let is_busy = view.is_being_defragmented(member)
            || view.is_at_silent_work(member)
            || view.may_be_hashing(member);
        if has_quorum && !view.is_healthy(member) && !is_busy {
            member.down_since.get_or_insert(now);
        } else {
            member.down_since = None;
        }
    }

    record.rolling.take_if(|name| is_back_or_gone(view, name));
    record.rolling_since = record
        .rolling
        .as_ref()
        .map(|_| view.record.rolling_since.unwrap_or(now));
    record.rolling_for_quota &= record.rolling.is_some();
    record
        .fragmented
        .retain(|name| view.record.member(name).is_some());
    // Unless the call is under way, defragment() must set it again. A repair may take priority.
    record.defragmenting.take_if(|name| {
        view.record
            .member(name)
            .is_none_or(|member| !view.is_being_defragmented(member))
    });
    record
}

fn is_back_or_gone(view: View, name: &str) -> bool {
    let member = view.record.member(name);
    member.is_none_or(|member| view.is_healthy(member) && view.runs_its_config(member))
}
