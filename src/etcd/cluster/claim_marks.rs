//! The annotations by which a claim says what it holds. They travel with the volume, so they are still
//! right when the record is old or gone.
//!
//! A claim is marked before the client Service leads to its member, and again before it may expire.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use serde_json::{Value, json};

use super::record::{from_hex, hex};
use crate::model::{
    cluster_status::RetiredFor, extensible::Extensible, labels, metadata::HasMetadata,
};

const CLUSTER_ID: &str = "tapestry.io/cluster-id";
const SERVING_SINCE: &str = "tapestry.io/serving-since";
const RETIRED_UNTIL: &str = "tapestry.io/retired-until";
const RETIRED_FOR: &str = "tapestry.io/retired-for";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClaimMarks {
    /// The ID of the EtcdCluster.
    pub resource_id: Option<String>,
    /// The etcd cluster whose data it holds. Absent until its member may have served.
    pub cluster_id: Option<u64>,
    pub serving_since: Option<Timestamp>,
    /// The ID of the restore that made that etcd cluster.
    pub restored_by: Option<String>,
    pub retired: Option<Retirement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Retirement {
    pub until: Timestamp,
    pub reason: Extensible<RetiredFor>,
}

impl ClaimMarks {
    pub fn on(claim: &PersistentVolumeClaim) -> Self {
        let time = |key| claim.annotation(key)?.parse().ok();
        let reason = claim.annotation(RETIRED_FOR).map(Extensible::parse);
        Self {
            resource_id: claim.annotation(labels::ID).map(String::from),
            cluster_id: claim.annotation(CLUSTER_ID).and_then(from_hex),
            serving_since: time(SERVING_SINCE),
            restored_by: claim.annotation(labels::RESTORED_BY).map(String::from),
            retired: time(RETIRED_UNTIL).map(|until| Retirement {
                until,
                reason: reason.unwrap_or(RetiredFor::Unknown.into()),
            }),
        }
    }

    /// A merge patch, in which null removes a key.
    pub fn to_patch(&self) -> Value {
        let retired = self.retired.as_ref();
        json!({"metadata": {"annotations": {
            labels::ID: self.resource_id,
            CLUSTER_ID: self.cluster_id.map(hex),
            SERVING_SINCE: self.serving_since,
            labels::RESTORED_BY: self.restored_by,
            RETIRED_UNTIL: retired.map(|retired| retired.until),
            RETIRED_FOR: retired.map(|retired| &retired.reason),
        }}})
    }
}
