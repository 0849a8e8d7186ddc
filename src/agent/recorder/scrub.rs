//! Which segments are known to be sound, and which to be damaged. No I/O.
//!
//! A verdict holds for as long as the object's size and ETag stay the same.

use std::collections::HashMap;

use crate::agent::log::{
    catalog::Catalog,
    segment::{Segment, SegmentName, Stamp},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Sound,
    Damaged,
    /// It had a verdict, and is no longer the same object.
    Changed,
    /// Another recorder, or an earlier one, wrote it.
    Unread,
}

/// By timeline and name: the object that was judged, and whether it was sound.
#[derive(Default)]
pub struct Checked(HashMap<String, HashMap<SegmentName, (Stamp, bool)>>);

impl Checked {
    pub fn note(&mut self, timeline: &str, name: SegmentName, stamp: Stamp, is_sound: bool) {
        self.0
            .entry(timeline.into())
            .or_default()
            .insert(name, (stamp, is_sound));
    }

    pub fn verdict(&self, timeline: &str, segment: &Segment) -> Verdict {
        match self
            .0
            .get(timeline)
            .and_then(|names| names.get(&segment.name))
        {
            None => Verdict::Unread,
            Some((stamp, _)) if *stamp != segment.stamp => Verdict::Changed,
            Some((_, true)) => Verdict::Sound,
            Some((_, false)) => Verdict::Damaged,
        }
    }

    /// The segments that have a verdict, each with its timeline, the newest first.
    pub fn having(&self, verdict: Verdict, catalog: &Catalog) -> Vec<(String, Segment)> {
        let mut found = Vec::new();
        for timeline in &catalog.timelines {
            for segment in &timeline.segments {
                if self.verdict(&timeline.id, segment) == verdict {
                    found.push((timeline.id.clone(), *segment));
                }
            }
        }
        found.reverse();
        found
    }

    pub fn mark_damaged(&self, catalog: &mut Catalog) {
        for timeline in &mut catalog.timelines {
            for segment in &mut timeline.segments {
                segment.is_damaged = self.verdict(&timeline.id, segment) == Verdict::Damaged;
            }
        }
    }

    /// Forgets the segments that are gone. Those past the catalog's end may only be too new for it.
    pub fn keep_only(&mut self, catalog: &Catalog) {
        for (id, names) in &mut self.0 {
            let Some(timeline) = catalog.timeline(id) else {
                names.clear();
                continue;
            };
            let end = timeline.end_revision();
            let is_listed = |name: &SegmentName| {
                timeline
                    .segments
                    .binary_search_by_key(name, |segment| segment.name)
                    .is_ok()
            };
            names.retain(|name, _| name.last_revision > end || is_listed(name));
        }
    }
}
