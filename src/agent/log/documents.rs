//! The two JSON files in a timeline's folder. They are a stored format.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const TIMELINE_FILE: &str = "timeline.json";
pub const HEAD_FILE: &str = "head.json";

/// Written once, when the timeline begins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimelineStart {
    pub format: u32,
    pub started_at: Timestamp,
    /// The log begins with the revision after this one.
    pub start_revision: i64,
    pub parent: Option<String>,
    pub fork_revision: Option<i64>,
    /// The IDs of the etcd clusters whose data it carries on.
    #[serde(default)]
    pub ancestors: Vec<String>,
}

/// The log has come as far as `revision`, and no later one was acknowledged before `time`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub revision: i64,
    pub time: Timestamp,
}
