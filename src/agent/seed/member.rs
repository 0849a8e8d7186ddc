//! The one member that a restored cluster begins with, and the IDs that etcd derives for it. No I/O.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use bytes::Buf;
use serde::Serialize;

use crate::agent::task::SeedTask;

/// The one entry of the new log, which adds the member, has this index and this term.
pub const FIRST_INDEX: u64 = 1;
pub const FIRST_TERM: u64 = 1;

/// Its JSON is etcd's own form of a member.
#[derive(Serialize)]
pub struct FirstMember {
    pub id: u64,
    #[serde(rename = "peerURLs")]
    pub peer_urls: [String; 1],
    name: String,
}

impl FirstMember {
    pub fn of(seed: &SeedTask) -> Self {
        let origin = format!("{}{}", seed.peer_url, seed.cluster_token);
        Self {
            id: id_from(origin.as_bytes()),
            peer_urls: [seed.peer_url.clone()],
            name: seed.name.clone(),
        }
    }

    pub fn cluster_id(&self) -> u64 {
        id_from(&self.id.to_be_bytes())
    }

    pub fn hex_id(&self) -> String {
        format!("{:x}", self.id)
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }
}

fn id_from(bytes: &[u8]) -> u64 {
    digest(&SHA1_FOR_LEGACY_USE_ONLY, bytes).as_ref().get_u64()
}
