//! What the record knows of the entries in etcd's log. `plan/upgrade.rs` says why that matters.

use serde::{Deserialize, Serialize};

use super::member::MemberConfig;

/// Whether a member that restarts could replay an entry that etcd 3.4 wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LogState {
    #[default]
    Unknown,
    /// It cannot, once it has applied the entry with this index.
    Advancing {
        until: u64,
    },
    Clean,
}

impl LogState {
    /// Of a cluster that is formed or restored on this config.
    pub fn beginning_with(config: &MemberConfig) -> Self {
        if config.etcd_version().minor > 4 {
            Self::Clean
        } else {
            Self::Unknown
        }
    }

    pub fn is_unknown(&self) -> bool {
        *self == Self::Unknown
    }
}
