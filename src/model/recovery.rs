//! Continuous backup: what a schedule records, the points that can be restored, and how a restore
//! names one.

use std::{fmt, time::Duration};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{fault::Faults, text, units::duration};

const DEFAULT_FLUSH_INTERVAL: &str = "2s";
const SHORTEST_FLUSH_SECONDS: u64 = 1;
const LONGEST_FLUSH_SECONDS: u64 = 30;

/// Records every write between the runs of a schedule, so that a restore can go to any moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Continuous {
    /// How often new writes are stored, from 1s to 30s. It is about as much as a disaster can cost.
    #[serde(default = "default_flush_interval")]
    #[schemars(transform = text::duration)]
    pub flush_interval: String,
}

fn default_flush_interval() -> String {
    DEFAULT_FLUSH_INTERVAL.into()
}

impl Continuous {
    pub fn flush_interval(&self) -> Duration {
        duration(&self.flush_interval).unsigned_abs()
    }

    pub fn check(&self, faults: &mut Faults) {
        let seconds = self.flush_interval().as_secs();
        faults.require(
            (SHORTEST_FLUSH_SECONDS..=LONGEST_FLUSH_SECONDS).contains(&seconds),
            "/spec/continuous/flushInterval",
            "must be from 1s to 30s",
        );
    }
}

/// The point to go back to: one of `time`, `revision` and `latest`. The point itself is included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecoveryTarget {
    /// A moment, with its time zone.
    #[schemars(transform = text::timestamp)]
    pub time: Option<Timestamp>,
    /// One of etcd's revisions.
    #[schemars(range(min = 1))]
    pub revision: Option<i64>,
    /// The last write that was recorded.
    pub latest: Option<bool>,
    /// The timeline to look in. It is needed only where several fit.
    #[schemars(transform = text::timeline)]
    pub timeline: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    Time(Timestamp),
    Revision(i64),
    Latest,
}

impl RecoveryTarget {
    pub const NEEDS_ONE_GOAL: &str = "needs exactly one of time, revision and latest: true";

    /// `None` unless it names exactly one.
    pub fn goal(&self) -> Option<Goal> {
        match (self.time, self.revision, self.latest == Some(true)) {
            (Some(time), None, false) => Some(Goal::Time(time)),
            (None, Some(revision), false) => Some(Goal::Revision(revision)),
            (None, None, true) => Some(Goal::Latest),
            _ => None,
        }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => write!(f, "the time {time}"),
            Self::Revision(revision) => write!(f, "revision {revision}"),
            Self::Latest => f.write_str("the latest write"),
        }
    }
}

/// What becomes of keys that have a lease, such as locks and leaders.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum LeasePolicy {
    Keep,
    Drop,
}

/// A stretch of history of which every revision and every moment can be restored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RecoveryWindow {
    /// The history that it is part of: etcd's ID of the cluster, with a number if its data went back.
    pub timeline: String,
    /// The earliest moment.
    pub first_time: Timestamp,
    /// The earliest revision.
    pub first_revision: i64,
    /// The latest moment. While writes are being recorded, this lags by up to five minutes.
    pub last_time: Timestamp,
    /// The latest revision. While writes are being recorded, this lags by up to a minute.
    pub last_revision: i64,
}

/// A stretch of history that cannot be restored. Its ends can.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RecoveryGap {
    /// The history that it is part of.
    pub timeline: String,
    /// The last moment before it.
    pub after_time: Timestamp,
    /// The last revision before it.
    pub after_revision: i64,
    /// The first moment after it. Absent until a new base has closed the gap.
    pub before_time: Option<Timestamp>,
    /// The first revision after it.
    pub before_revision: Option<i64>,
}

/// The point that a restore came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ReachedPoint {
    /// The last revision of the source that is in the data.
    pub revision: i64,
    /// When that revision was recorded. A plain snapshot does not say.
    pub time: Option<Timestamp>,
    /// The history that it is part of.
    pub timeline: Option<String>,
    /// The recorder was away at the target's time, so writes of up to so many seconds before it may be missing.
    pub early_by_seconds: Option<i64>,
}

impl ReachedPoint {
    /// etcd's ID of the cluster that wrote the data.
    pub fn cluster_id(&self) -> Option<&str> {
        self.timeline.as_deref().map(cluster_id_of)
    }
}

pub fn cluster_id_of(timeline: &str) -> &str {
    timeline.split_once('-').map_or(timeline, |(id, _)| id)
}

impl fmt::Display for ReachedPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "revision {}", self.revision)?;
        if let Some(time) = self.time {
            write!(f, " of {time}")?;
        }
        if let Some(seconds) = self.early_by_seconds {
            write!(
                f,
                " (the recorder was away, so writes of the last {seconds} s before the target may be missing)"
            )?;
        }
        Ok(())
    }
}

/// How the keys under a Merge's prefixes stood in the running cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MergedKeys {
    /// Keys that were missing. They are written, unless this is a dry run.
    pub missing: i64,
    /// Keys that had another value. They are written, unless this is a dry run.
    pub different: i64,
    /// Keys that were as at the target, and are left alone.
    pub unchanged: i64,
}
