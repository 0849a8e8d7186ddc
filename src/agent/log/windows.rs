//! Works out which points of a timeline can be restored. No I/O.
//!
//! A *stretch* is an unbroken run of revisions. A window is a stretch, from its first base on.

use jiff::Timestamp;

use super::catalog::{Base, Catalog, Timeline};
use crate::model::recovery::{RecoveryGap, RecoveryWindow};

/// The log leads from the state at `from` to the state at `to`, which lasted until `until`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub from: i64,
    pub to: i64,
    until: Timestamp,
}

impl Stretch {
    /// Whether the log goes on from whichever revision the base turns out to be at.
    pub fn holds(&self, base: &Base) -> bool {
        self.from <= base.first_revision && base.facts.last_revision <= self.to
    }
}

/// In order. A base or the head makes a stretch of one point where no segment touches it.
pub fn stretches(timeline: &Timeline) -> Vec<Stretch> {
    let point = |revision, until| Stretch {
        from: revision,
        to: revision,
        until,
    };
    let sound = timeline
        .segments
        .iter()
        .filter(|segment| !segment.is_damaged);
    let mut pieces: Vec<_> = sound
        .map(|segment| Stretch {
            from: segment.name.first_revision - 1,
            to: segment.name.last_revision,
            until: segment.name.last_time,
        })
        .collect();
    pieces.extend(timeline.head.map(|head| point(head.revision, head.time)));
    for base in &timeline.bases {
        pieces.push(point(base.facts.last_revision, Timestamp::MIN));
    }
    pieces.sort_by_key(|piece| piece.from);

    let mut joined: Vec<Stretch> = Vec::new();
    for piece in pieces {
        match joined.last_mut() {
            Some(last) if piece.from <= last.to => {
                last.to = last.to.max(piece.to);
                last.until = last.until.max(piece.until);
            }
            _ => joined.push(piece),
        }
    }

    // Only a base of the very end shows that nothing was written since. One that is behind the log, and
    // was taken after it, is of data that went back.
    for base in &timeline.bases {
        if let Ok(index) =
            joined.binary_search_by_key(&base.facts.last_revision, |stretch| stretch.to)
        {
            joined[index].until = joined[index].until.max(base.facts.taken_at);
        }
    }
    joined
}

/// The newest base from which the log leads to its end, or which is ahead of that end.
pub fn leading_base(timeline: &Timeline) -> Option<&Base> {
    let end = timeline.end_revision();
    let stretches = stretches(timeline);
    let last = stretches
        .iter()
        .find(|stretch| stretch.from <= end && end <= stretch.to);
    let from = last.map_or(end, |stretch| stretch.from);
    timeline
        .bases
        .iter()
        .rfind(|base| base.first_revision >= from)
}

pub struct Window<'a> {
    pub timeline: &'a Timeline,
    pub span: RecoveryWindow,
    /// The oldest first.
    pub bases: Vec<&'a Base>,
}

/// The oldest first.
pub fn windows_of(timeline: &Timeline) -> Vec<Window<'_>> {
    let window = |stretch: Stretch| {
        let bases: Vec<_> = timeline
            .bases
            .iter()
            .filter(|base| stretch.holds(base))
            .collect();
        let first = &bases.first()?.facts;
        let span = RecoveryWindow {
            timeline: timeline.id.clone(),
            first_time: first.taken_at,
            first_revision: first.last_revision,
            last_time: stretch.until.max(first.taken_at),
            last_revision: stretch.to,
        };
        Some(Window {
            timeline,
            span,
            bases,
        })
    };
    stretches(timeline).into_iter().filter_map(window).collect()
}

/// The windows of all timelines, the oldest first.
pub fn spans(catalog: &Catalog) -> Vec<RecoveryWindow> {
    let windows = catalog.timelines.iter().flat_map(windows_of);
    let mut spans: Vec<_> = windows.map(|window| window.span).collect();
    spans.sort_by_key(|span| span.first_time);
    spans
}

/// The oldest first.
pub fn gaps(catalog: &Catalog) -> Vec<RecoveryGap> {
    let mut gaps = Vec::new();
    for timeline in &catalog.timelines {
        let windows = windows_of(timeline);
        for (index, window) in windows.iter().enumerate() {
            let next = windows.get(index + 1).map(|next| &next.span);
            // A base that is ahead of the log's end leaves no gap: the log has yet to catch up.
            if window.span.last_revision < timeline.end_revision() {
                gaps.push(RecoveryGap {
                    timeline: timeline.id.clone(),
                    after_time: window.span.last_time,
                    after_revision: window.span.last_revision,
                    before_time: next.map(|next| next.first_time),
                    before_revision: next.map(|next| next.first_revision),
                });
            }
        }
    }
    gaps.sort_by_key(|gap| gap.after_time);
    gaps
}

/// The last `most` items.
pub fn newest<T>(mut items: Vec<T>, most: usize) -> Vec<T> {
    items.split_off(items.len().saturating_sub(most))
}
