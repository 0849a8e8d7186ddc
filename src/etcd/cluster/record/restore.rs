//! The restores that the record knows of: the one under way, and those that have ended.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::member::Member;
use crate::model::{recovery::ReachedPoint, restore::RestoreSource};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActiveRestore {
    /// The ID of the EtcdRestore.
    pub id: String,
    pub source: RestoreSource,
    /// The first member of the cluster to be.
    pub seed: Member,
    /// How far etcd's revision is raised.
    #[serde(rename = "bump")]
    pub revision_bump: i64,
    pub stage: SeedStage,
    /// Since when its EtcdRestore has not been found.
    #[serde(default)]
    pub missing_since: Option<Timestamp>,
    /// The point that the data is of, if the Job said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached: Option<ReachedPoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SeedStage {
    /// A Job writes the seed's claim.
    Fetching,
    /// The seed starts, outside the client Service.
    Starting,
    /// The client Service is empty, and the old members stop: the one that is named goes last.
    Stopping { last: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FinishedRestore {
    pub id: String,
    pub error: Option<String>,
    pub undo_claim: Option<String>,
    /// The point that the data is of, if the Job said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached: Option<ReachedPoint>,
}
