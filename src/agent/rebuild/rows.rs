//! The rows of etcd's database that a rebuild or a restore writes. Their layout is etcd's private one, which has
//! been the same from 3.4 to [`LAST_KNOWN_MINOR`].

use bytes::{Buf, BufMut};
use prost::Message;

use crate::agent::{bolt::Row, error::Damage, log::revision::KeyValue};

pub const LAST_KNOWN_MINOR: u32 = 7;
pub const KEYS: &[u8] = b"key";
pub const LEASES: &[u8] = b"lease";
pub const META: &[u8] = b"meta";
pub const ALARMS: &[u8] = b"alarm";
/// The rows of [`META`] that say up to which revision history has been discarded.
pub const COMPACTION_MARKS: [&[u8]; 2] = [b"finishedCompactRev", SCHEDULED_COMPACTION];
/// etcd carries this compaction out when it starts.
pub const SCHEDULED_COMPACTION: &[u8] = b"scheduledCompactRev";

const POSITION_BYTES: usize = 17;

/// Where an event is in history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub revision: i64,
    /// Counts the events of one revision, from zero.
    pub index: u64,
}

impl Position {
    pub fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let mut bytes = bytes.get(..POSITION_BYTES).ok_or(Damage::NotADatabase)?;
        let revision = bytes.get_i64();
        bytes.advance(1);
        Ok(Self {
            revision,
            index: bytes.get_u64(),
        })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(POSITION_BYTES + 1);
        bytes.put_i64(self.revision);
        bytes.put_u8(b'_');
        bytes.put_u64(self.index);
        bytes
    }
}

/// A row of [`KEYS`].
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub position: Position,
    pub pair: KeyValue,
}

impl Event {
    pub fn parse(row: &Row) -> Result<Self, Damage> {
        let pair = KeyValue::decode(row.value.as_slice()).map_err(|_| Damage::NotADatabase)?;
        let is_delete = row.key.len() > POSITION_BYTES;
        Ok(Self {
            position: Position::parse(&row.key)?,
            pair: if is_delete {
                KeyValue::deleted(pair.key)
            } else {
                pair
            },
        })
    }

    pub fn to_row(&self) -> Row {
        let mut key = self.position.to_bytes();
        if self.pair.is_delete() {
            key.push(b't');
        }
        Row {
            key,
            value: self.pair.encode_to_vec(),
        }
    }
}

/// A row of [`LEASES`].
#[derive(Message)]
pub struct Lease {
    #[prost(int64, tag = "1")]
    pub id: i64,
    /// In seconds, as it was granted.
    #[prost(int64, tag = "2")]
    pub ttl: i64,
}

impl Lease {
    pub fn to_row(&self) -> Row {
        Row {
            key: self.id.to_be_bytes().into(),
            value: self.encode_to_vec(),
        }
    }
}
