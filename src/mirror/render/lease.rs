//! A virtual Node's Lease, by which the host knows that the node is alive.

use jiff::Timestamp;
use k8s_openapi::{
    api::{
        coordination::v1::{Lease, LeaseSpec},
        core::v1::Node,
    },
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};

use super::metadata::identify_dependent;
use crate::{mirror::source::MirrorSource, model::metadata::HasMetadata};

pub const LEASE_NAMESPACE: &str = "kube-node-lease";
const DURATION_SECONDS: i32 = 40;

/// The Lease of the virtual Node `owner`, renewed at `now`.
pub fn build(source: &MirrorSource, owner: &Node, physical_name: &str, now: Timestamp) -> Lease {
    let mut metadata = ObjectMeta::default();
    identify_dependent(&mut metadata, source, owner, physical_name);

    Lease {
        metadata,
        spec: Some(LeaseSpec {
            holder_identity: Some(owner.name().into()),
            lease_duration_seconds: Some(DURATION_SECONDS),
            renew_time: Some(MicroTime(now)),
            ..Default::default()
        }),
    }
}
