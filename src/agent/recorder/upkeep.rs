//! Decides what the log needs: a base, packing, or trimming. No I/O.
//!
//! A segment is deleted only if a sound one holds all its revisions, or if no base can use it.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::agent::{
    log::{
        catalog::{Catalog, Timeline},
        segment::{Segment, SegmentName, chain},
        windows::{leading_base, stretches},
    },
    recording::{BaseNeed, BaseOrders},
};

/// Beyond one of these, a restore would spend longer on the log than a new base is worth.
const LONG_LOG_REVISIONS: i64 = 2_000_000;
const LONG_LOG_BYTES: u64 = 1 << 30;
const LARGEST_PACK_BYTES: u64 = 256 << 20;

/// Takes out the bases that the controller has given up. `current` is the timeline being recorded.
pub fn drop_expired_bases(catalog: &mut Catalog, orders: &BaseOrders, current: Option<&str>) {
    let mut bases = catalog
        .timelines
        .iter()
        .flat_map(|timeline| &timeline.bases);
    let oldest = bases.find(|base| Some(&base.file) == orders.oldest.as_ref());
    let expired_before = oldest.map(|base| base.facts.taken_at);
    let related: Vec<_> = lineage(catalog, current)
        .map(|timeline| timeline.id.clone())
        .collect();

    for timeline in &mut catalog.timelines {
        timeline
            .bases
            .retain(|base| !orders.leaving.contains(&base.file));
        if related.contains(&timeline.id) {
            timeline
                .bases
                .retain(|base| Some(base.facts.taken_at) >= expired_before);
        }
    }
}

/// The current timeline, and those that it carries on. Any other is of an unrelated cluster of the same
/// name, and is left as it is.
pub fn lineage<'a>(
    catalog: &'a Catalog,
    current: Option<&str>,
) -> impl Iterator<Item = &'a Timeline> {
    let current = current.and_then(|id| catalog.timeline(id));
    catalog
        .timelines
        .iter()
        .filter(move |timeline| current.is_some_and(|current| current.carries_on(timeline)))
}

pub fn base_need(timeline: &Timeline, auth_state: Option<&str>) -> Option<BaseNeed> {
    let Some(base) = leading_base(timeline) else {
        return Some(BaseNeed::Uncovered);
    };
    if auth_state.is_some() && auth_state != base.facts.auth_state.as_deref() {
        return Some(BaseNeed::UsersChanged);
    }
    let since = chain(&timeline.segments, base.facts.last_revision + 1);
    // The first can be a pack that is mostly from before the base.
    let bytes: u64 = since
        .iter()
        .skip(1)
        .map(|segment| segment.stamp.bytes)
        .sum();
    let revisions = timeline.end_revision() - base.facts.last_revision;
    (revisions > LONG_LOG_REVISIONS || bytes > LONG_LOG_BYTES.max(base.bytes))
        .then_some(BaseNeed::LongLog)
}

/// The segments that end before the timeline's oldest base. With no base, that is all of them.
pub fn useless(timeline: &Timeline) -> Vec<SegmentName> {
    let oldest = timeline.bases.iter().map(|base| base.first_revision).min();
    let names = timeline.segments.iter().map(|segment| segment.name);
    names
        .filter(|name| oldest.is_none_or(|oldest| name.last_revision < oldest))
        .collect()
}

/// The segments that one other holds whole. Of two that hold the same, every recorder keeps the same one.
pub fn redundant(
    timeline: &Timeline,
    is_known_sound: impl Fn(&Segment) -> bool,
) -> Vec<SegmentName> {
    let mut segments = timeline.segments.clone();
    segments.sort_by_key(|segment| {
        let name = segment.name;
        (
            name.first_revision,
            Reverse(name.last_revision),
            segment.is_damaged,
            name,
        )
    });
    let mut held_until = 0;
    let mut redundant = Vec::new();
    for segment in segments {
        if segment.name.last_revision <= held_until {
            redundant.push(segment.name);
        } else if is_known_sound(&segment) {
            held_until = segment.name.last_revision;
        }
    }
    redundant
}

/// The runs of segments to join: unbroken, encoded alike, and ending in one period that is over.
pub fn packs(timeline: &Timeline, period_seconds: u64, now: Timestamp) -> Vec<Vec<Segment>> {
    let period_of = |time: Timestamp| time.as_second().unsigned_abs() / period_seconds.max(1);
    let mut packs: Vec<Vec<Segment>> = Vec::new();
    let mut bytes = 0;
    for stretch in stretches(timeline) {
        let mut begins_pack = true;
        for segment in chain(&timeline.segments, stretch.from + 1) {
            let period = period_of(segment.name.last_time);
            if period >= period_of(now) {
                break;
            }
            bytes += segment.stamp.bytes;
            let is_alike = |first: &Segment| {
                first.name.suffix == segment.name.suffix
                    && period_of(first.name.last_time) == period
            };
            match packs.last_mut() {
                Some(pack) if !begins_pack && is_alike(&pack[0]) && bytes <= LARGEST_PACK_BYTES => {
                    pack.push(segment)
                }
                _ => {
                    packs.push(vec![segment]);
                    bytes = segment.stamp.bytes;
                }
            }
            begins_pack = false;
        }
    }
    packs.retain(|pack| pack.len() > 1);
    packs
}
