//! What a schedule's controller and its recorder agree on.
//!
//! The recorder reads its task again whenever the file changes. It answers in its log, with one line
//! of JSON at a time, because a pod's log can be read on every cluster with no open port.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    recovery::{RecoveryGap, RecoveryWindow},
    text,
};

/// Among this many lines at the end of the log, there is always a [`Survey`].
pub const LINES_PER_SURVEY: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RecordingTask {
    pub flush_seconds: u64,
    /// The segments of each such period are joined into one when it has ended.
    pub pack_seconds: u64,
    /// Keys the digests of revisions, so that a reader of the store cannot test guesses against them.
    pub digest_key: String,
    pub origin: Origin,
    pub bases: BaseOrders,
    /// Status offers nothing that `bases` gives up, and no restore is reading, so the log can be trimmed.
    pub may_trim: bool,
    /// The gaps in status. A recorder that has just started reads the segments there before it offers them.
    pub known_gaps: Vec<RecoveryGap>,
}

/// Where the data of the etcd cluster came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Origin {
    /// The IDs of the etcd clusters whose data it carries on.
    pub ancestors: Vec<String>,
    /// The timeline that it was restored from, and at which revision, where those are known.
    pub parent: Option<String>,
    pub fork_revision: Option<i64>,
}

/// What the controller knows of the schedule's runs. The store is surveyed whenever this changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BaseOrders {
    /// A hash of the good runs.
    pub runs: String,
    /// The file names of the bases that are about to be deleted, or have failed their verification.
    pub leaving: Vec<String>,
    /// The file name of the oldest base that `recoveryWindow` needs.
    pub oldest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LogLine {
    Pulse(Pulse),
    Survey(Survey),
}

/// How the recording stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pulse {
    pub at: Timestamp,
    pub stored: Option<Stored>,
    /// Every write that etcd acknowledged before this is in the store.
    pub confirmed_at: Option<Timestamp>,
    pub problem: Option<String>,
}

/// How far a restore that reads the store can get.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stored {
    pub timeline: String,
    /// This recorder has stored every revision after this one, up to `revision`.
    pub unbroken_since: i64,
    pub revision: i64,
    pub time: Timestamp,
}

/// What the store holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Survey {
    /// The hash of the [`BaseOrders`] that it was made under.
    pub orders: String,
    pub windows: Vec<RecoveryWindow>,
    pub gaps: Vec<RecoveryGap>,

    pub wants_base: Option<BaseNeed>,
    /// Why the log cannot be checked, packed or trimmed.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BaseNeed {
    /// No base leads to the end of the log: the timeline is new, or has had a gap.
    Uncovered,
    /// The log since the last base would be slow to apply.
    LongLog,
    UsersChanged,
}

impl BaseOrders {
    pub fn hash(&self) -> String {
        text::digest(serde_json::to_vec(self).unwrap_or_default(), 12)
    }
}
