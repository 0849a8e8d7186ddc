//! How far a cluster's data is known to have come. Copies of this are kept in several places, any of
//! which can be old, so it only ever moves forward.

use std::{cmp::Ordering, collections::BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The furthest that the cluster's data has been seen. Data that is behind it halts the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HighWaterMark {
    /// etcd's ID of the cluster, in hex.
    #[serde(rename = "clusterID")]
    pub cluster_id: String,
    /// When that data was put in service: by the cluster's creation, a restore, or a choice.
    pub serving_since: Timestamp,
    /// The highest revision that it has been seen at.
    pub revision: i64,
    /// The lower revision that it was seen at later, if it went back.
    pub fell_to: Option<i64>,
    /// The members that served a lower revision.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members_behind: Vec<String>,
}

impl HighWaterMark {
    pub fn new(cluster_id: String, serving_since: Timestamp) -> Self {
        Self {
            cluster_id,
            serving_since,
            revision: 0,
            fell_to: None,
            members_behind: Vec::new(),
        }
    }

    /// All that two copies know together.
    pub fn merge(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        match (one, other) {
            (Some(one), Some(other)) => Some(one.merged_with(other)),
            (one, other) => one.or(other),
        }
    }

    fn merged_with(mut self, other: Self) -> Self {
        match self.serving_since.cmp(&other.serving_since) {
            Ordering::Less => return other,
            Ordering::Equal if self.cluster_id == other.cluster_id => {}
            Ordering::Equal | Ordering::Greater => return self,
        }
        self.revision = self.revision.max(other.revision);
        self.fell_to = self.fell_to.or(other.fell_to);
        self.note_behind(other.members_behind);
        self
    }

    pub fn note_behind(&mut self, members: impl IntoIterator<Item = String>) {
        let all: BTreeSet<_> = self.members_behind.drain(..).chain(members).collect();
        self.members_behind.extend(all);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(cluster_id: &str, since: i64, revision: i64) -> Option<HighWaterMark> {
        let since = Timestamp::from_second(since).unwrap();
        Some(HighWaterMark {
            revision,
            ..HighWaterMark::new(cluster_id.into(), since)
        })
    }

    #[test]
    fn the_later_copy_wins_in_either_order() {
        let table = [
            (mark("a", 1, 5), mark("a", 1, 9)),
            (mark("a", 1, 9), mark("a", 2, 3)),
            (mark("a", 1, 9), mark("b", 2, 3)),
            (None, mark("a", 1, 1)),
        ];
        for (earlier, later) in table {
            assert_eq!(HighWaterMark::merge(earlier.clone(), later.clone()), later);
            assert_eq!(HighWaterMark::merge(later.clone(), earlier), later);
        }
    }
}
