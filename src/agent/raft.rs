//! The messages in a member's log and snapshot files. Only the fields that are needed are declared
//! here; their numbers are the same in every etcd 3. Like etcd, this writes a field that is zero.

use prost::Message;

pub const METADATA_RECORD: i64 = 1;
pub const ENTRY_RECORD: i64 = 2;
pub const STATE_RECORD: i64 = 3;
pub const CHECKSUM_RECORD: i64 = 4;
pub const SNAPSHOT_RECORD: i64 = 5;

pub const MEMBERSHIP_ENTRY: i32 = 1;
pub const ADD_MEMBER: i32 = 0;
pub const REMOVE_MEMBER: i32 = 1;

/// What a frame of the log holds.
#[derive(Message)]
pub struct Record {
    #[prost(int64, required, tag = "1")]
    pub kind: i64,
    /// Of this record's data, and that of all before it.
    #[prost(uint32, required, tag = "2")]
    pub checksum: u32,
    #[prost(bytes, tag = "3")]
    pub data: Vec<u8>,
}

#[derive(Message)]
pub struct Metadata {
    #[prost(uint64, required, tag = "1")]
    pub member_id: u64,
    #[prost(uint64, required, tag = "2")]
    pub cluster_id: u64,
}

#[derive(Message)]
pub struct Entry {
    #[prost(int32, required, tag = "1")]
    pub kind: i32,
    #[prost(uint64, required, tag = "2")]
    pub term: u64,
    #[prost(uint64, required, tag = "3")]
    pub index: u64,
    #[prost(bytes, tag = "4")]
    pub data: Vec<u8>,
}

#[derive(Message)]
pub struct MembershipChange {
    #[prost(uint64, required, tag = "1")]
    pub request_id: u64,
    #[prost(int32, required, tag = "2")]
    pub kind: i32,
    #[prost(uint64, required, tag = "3")]
    pub member_id: u64,
    /// The member, in JSON.
    #[prost(bytes, tag = "4")]
    pub member: Vec<u8>,
}

#[derive(Message)]
pub struct State {
    #[prost(uint64, required, tag = "1")]
    pub term: u64,
    #[prost(uint64, required, tag = "2")]
    pub voted_for: u64,
    #[prost(uint64, required, tag = "3")]
    pub committed_index: u64,
}

#[derive(Clone, Message)]
pub struct Voters {
    #[prost(uint64, repeated, packed = "false", tag = "1")]
    pub ids: Vec<u64>,
    #[prost(bool, required, tag = "5")]
    pub auto_leave: bool,
}

/// Says in the log that a snapshot file stands for the entries up to `index`.
#[derive(Message)]
pub struct SnapshotMark {
    #[prost(uint64, required, tag = "1")]
    pub index: u64,
    #[prost(uint64, required, tag = "2")]
    pub term: u64,
    #[prost(message, optional, tag = "3")]
    pub voters: Option<Voters>,
}

#[derive(Message)]
pub struct SnapshotFile {
    #[prost(uint32, required, tag = "1")]
    pub checksum: u32,
    /// A [`Snapshot`].
    #[prost(bytes, tag = "2")]
    pub data: Vec<u8>,
}

/// Raft's snapshot. The keys are not in it, but in the database file beside it.
#[derive(Message)]
pub struct Snapshot {
    /// The store of etcd 2, in JSON. It holds only the members.
    #[prost(bytes, tag = "1")]
    pub old_store: Vec<u8>,
    #[prost(message, required, tag = "2")]
    pub position: SnapshotPosition,
}

#[derive(Message)]
pub struct SnapshotPosition {
    #[prost(message, required, tag = "1")]
    pub voters: Voters,
    #[prost(uint64, required, tag = "2")]
    pub index: u64,
    #[prost(uint64, required, tag = "3")]
    pub term: u64,
}

/// A record as it stands in the log: its length, the record, and padding up to a multiple of eight
/// bytes. The length's top byte says how much padding there is.
pub fn frame(record: &Record) -> Vec<u8> {
    let record = record.encode_to_vec();
    let padding = record.len().next_multiple_of(8) - record.len();
    let mut header = (record.len() as u64).to_le_bytes();
    if padding > 0 {
        header[7] = 0x80 | padding as u8;
    }
    [header.to_vec(), record, vec![0; padding]].concat()
}
