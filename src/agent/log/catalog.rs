//! What a cluster's folder holds: its timelines, each with its segments and bases. No I/O.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use super::{
    documents::{Head, TimelineStart},
    segment::{Segment, Stamp},
};
use crate::{agent::manifest::BaseFacts, model::recovery::cluster_id_of};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// In the order in which they began.
    pub timelines: Vec<Timeline>,
    /// The newest base of an etcd cluster that has no log, as when no recorder has run since a restore.
    pub unlogged_base: Option<Base>,
}

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub id: String,
    pub start: TimelineStart,
    pub head: Option<Head>,
    /// Sorted by name.
    pub segments: Vec<Segment>,
    /// The oldest first.
    pub bases: Vec<Base>,
}

/// A snapshot that the log can be applied to.
#[derive(Clone, Debug, PartialEq)]
pub struct Base {
    pub file: String,
    pub cluster_id: String,
    pub bytes: u64,
    /// Of its object.
    pub stamp: Stamp,
    pub sha256: String,
    /// It holds at least this revision, and at most `facts.last_revision`.
    pub first_revision: i64,
    pub facts: BaseFacts,
}

impl Catalog {
    /// Sorts everything, and gives each base to its timeline.
    pub fn new(mut timelines: Vec<Timeline>, mut bases: Vec<Base>) -> Self {
        timelines.sort_by_key(|timeline| (timeline.start.started_at, timeline.number()));
        for timeline in &mut timelines {
            timeline.segments.sort_by_key(|segment| segment.name);
        }

        inherit_ancestors(&mut timelines);

        let mut unlogged_base = None;
        bases.sort_by_key(|base| base.facts.taken_at);
        for base in bases {
            // The first timeline of an etcd cluster also has the bases from before it was recorded.
            let own = timelines.iter_mut().rfind(|timeline| {
                let had_begun = timeline.start.started_at <= base.facts.taken_at;
                timeline.cluster_id() == base.cluster_id && (had_begun || timeline.number() == 1)
            });
            match own {
                Some(timeline) => timeline.bases.push(base),
                None => unlogged_base = Some(base),
            }
        }
        Self {
            timelines,
            unlogged_base,
        }
    }

    pub fn timeline(&self, id: &str) -> Option<&Timeline> {
        self.timelines.iter().find(|timeline| timeline.id == id)
    }

    /// The last timeline of an etcd cluster.
    pub fn last_of(&self, cluster_id: &str) -> Option<&Timeline> {
        let own = self
            .timelines
            .iter()
            .filter(|timeline| timeline.cluster_id() == cluster_id);
        own.max_by_key(|timeline| timeline.number())
    }

    /// `file` is a base's name, or the path of a segment.
    pub fn set_aside(&mut self, is_bad: impl Fn(&str) -> bool) {
        for timeline in &mut self.timelines {
            timeline.bases.retain(|base| !is_bad(&base.file));
            for segment in &mut timeline.segments {
                segment.is_damaged |= is_bad(&path_in(&timeline.id, &segment.name.file()));
            }
        }
    }
}

/// A cluster that was restored from the store knows its parent, and not what that came from.
fn inherit_ancestors(timelines: &mut [Timeline]) {
    let mut known: HashMap<String, Vec<String>> = HashMap::new();
    for timeline in timelines {
        let own = &timeline.start.ancestors;
        let inherited = own.iter().filter_map(|id| known.get(id)).flatten();
        let all: BTreeSet<_> = own.iter().chain(inherited).cloned().collect();
        timeline.start.ancestors = all.into_iter().collect();
        known.insert(
            timeline.cluster_id().into(),
            timeline.start.ancestors.clone(),
        );
    }
}

/// Where a timeline's file is, in the cluster's folder.
pub fn path_in(timeline: &str, file: &str) -> String {
    format!("log/{timeline}/{file}")
}

impl Timeline {
    pub fn cluster_id(&self) -> &str {
        cluster_id_of(&self.id)
    }

    /// An etcd cluster gets another timeline each time that its data goes back.
    pub fn number(&self) -> u32 {
        let suffix = self
            .id
            .split_once('-')
            .and_then(|(_, number)| number.parse().ok());
        suffix.unwrap_or(1)
    }

    /// The last revision that the log is known to have had, even if it has lost it since.
    pub fn end_revision(&self) -> i64 {
        let stored = self
            .segments
            .iter()
            .map(|segment| segment.name.last_revision);
        let noted = self.head.map(|head| head.revision);
        stored
            .chain(noted)
            .fold(self.start.start_revision, i64::max)
    }

    /// The last moment at which anything was stored of it.
    pub fn end_time(&self) -> Timestamp {
        let segments = self.segments.iter().map(|segment| segment.name.last_time);
        let bases = self.bases.iter().map(|base| base.facts.taken_at);
        let head = self.head.map(|head| head.time);
        segments
            .chain(bases)
            .chain(head)
            .fold(self.start.started_at, Timestamp::max)
    }

    /// Whether this one has, or has replaced, the data of `other`.
    pub fn carries_on(&self, other: &Self) -> bool {
        let id = other.cluster_id();
        self.cluster_id() == id || self.start.ancestors.iter().any(|ancestor| ancestor == id)
    }
}
