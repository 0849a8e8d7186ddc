//! What the log holds, as protobuf messages. These are a stored format: no tag may change.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use aws_lc_rs::hmac;
use prost::Message;

/// The payload of one block.
#[derive(Clone, PartialEq, Message)]
pub struct Batch {
    /// With no number left out.
    #[prost(message, repeated, tag = "1")]
    pub revisions: Vec<Revision>,
    /// The TTL that each lease was granted, in seconds. One that was revoked at once is missing.
    #[prost(btree_map = "int64, int64", tag = "2")]
    pub leases: BTreeMap<i64, i64>,
}

impl Batch {
    /// The same bytes as `encode` gives, a revision at a time.
    pub fn write_to(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        for revision in &self.revisions {
            bytes.clear();
            prost::encoding::message::encode(1, revision, &mut bytes);
            output.write_all(&bytes)?;
        }
        let rest = Self {
            revisions: Vec::new(),
            leases: self.leases.clone(),
        };
        output.write_all(&rest.encode_to_vec())
    }
}

/// All that one transaction changed. Times are milliseconds since 1970, by the recorder's clock.
#[derive(Clone, PartialEq, Message)]
pub struct Revision {
    #[prost(int64, tag = "1")]
    pub number: i64,
    /// It had been made by this time.
    #[prost(int64, tag = "2")]
    pub made_by: i64,
    /// It had not been acknowledged at this time.
    #[prost(int64, tag = "3")]
    pub made_after: i64,
    #[prost(message, repeated, tag = "4")]
    pub events: Vec<KeyValue>,
}

/// etcd's `mvccpb.KeyValue`, which is also the value of a row in its database. A delete has only its key.
#[derive(Clone, PartialEq, Message)]
pub struct KeyValue {
    #[prost(bytes, tag = "1")]
    pub key: Vec<u8>,
    #[prost(int64, tag = "2")]
    pub create_revision: i64,
    #[prost(int64, tag = "3")]
    pub mod_revision: i64,
    #[prost(int64, tag = "4")]
    pub version: i64,
    #[prost(bytes, tag = "5")]
    pub value: Vec<u8>,
    #[prost(int64, tag = "6")]
    pub lease: i64,
}

impl KeyValue {
    pub fn deleted(key: Vec<u8>) -> Self {
        Self {
            key,
            ..Self::default()
        }
    }

    pub fn is_delete(&self) -> bool {
        self.version == 0
    }
}

/// Tells whether etcd still has the same events under a revision's number.
pub type Digest = [u8; 8];

impl Revision {
    pub fn digest(&self, key: &str) -> Digest {
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
        let mut context = hmac::Context::with_key(&key);
        for event in &self.events {
            context.update(&event.encode_length_delimited_to_vec());
        }
        context
            .sign()
            .as_ref()
            .first_chunk()
            .copied()
            .unwrap_or_default()
    }
}
