//! The log and the snapshot file of a restored member. No I/O.
//!
//! The log has one entry, which adds the member, and the snapshot file stands for that entry. So a
//! member that joins later cannot catch up from the log alone, and is sent the whole database.

use crc::{CRC_32_ISCSI, Crc};
use prost::Message;
use serde_json::{Value, json};

use super::member::{FIRST_INDEX, FIRST_TERM, FirstMember};
use crate::agent::raft::{
    ADD_MEMBER, CHECKSUM_RECORD, ENTRY_RECORD, Entry, MEMBERSHIP_ENTRY, METADATA_RECORD,
    MembershipChange, Metadata, Record, SNAPSHOT_RECORD, STATE_RECORD, Snapshot, SnapshotFile,
    SnapshotMark, SnapshotPosition, State, Voters, frame,
};

/// The file's number, and the index at which it begins.
pub const LOG_NAME: &str = "0000000000000000-0000000000000000.wal";
/// The term, and the index.
pub const SNAPSHOT_NAME: &str = "0000000000000001-0000000000000001.snap";

static CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

pub fn log(member: &FirstMember) -> Vec<u8> {
    let metadata = Metadata {
        member_id: member.id,
        cluster_id: member.cluster_id(),
    };
    let state = State {
        term: FIRST_TERM,
        voted_for: member.id,
        committed_index: FIRST_INDEX,
    };
    let mark = SnapshotMark {
        index: FIRST_INDEX,
        term: FIRST_TERM,
        voters: Some(voters(member)),
    };
    let records = [
        (CHECKSUM_RECORD, Vec::new()),
        (METADATA_RECORD, metadata.encode_to_vec()),
        (SNAPSHOT_RECORD, SnapshotMark::default().encode_to_vec()),
        (ENTRY_RECORD, first_entry(member).encode_to_vec()),
        (STATE_RECORD, state.encode_to_vec()),
        (SNAPSHOT_RECORD, mark.encode_to_vec()),
    ];

    let mut file = Vec::new();
    let mut so_far = CHECKSUM.digest();
    for (kind, data) in records {
        so_far.update(&data);
        let checksum = so_far.clone().finalize();
        file.extend(frame(&Record {
            kind,
            checksum,
            data,
        }));
    }
    file
}

pub fn snapshot(member: &FirstMember) -> Vec<u8> {
    let snapshot = Snapshot {
        old_store: old_store(member).to_string().into_bytes(),
        position: SnapshotPosition {
            voters: voters(member),
            index: FIRST_INDEX,
            term: FIRST_TERM,
        },
    };
    let data = snapshot.encode_to_vec();
    let checksum = CHECKSUM.checksum(&data);
    SnapshotFile { checksum, data }.encode_to_vec()
}

fn voters(member: &FirstMember) -> Voters {
    Voters {
        ids: vec![member.id],
        auto_leave: false,
    }
}

fn first_entry(member: &FirstMember) -> Entry {
    let change = MembershipChange {
        request_id: 0,
        kind: ADD_MEMBER,
        member_id: member.id,
        member: member.to_json(),
    };
    Entry {
        kind: MEMBERSHIP_ENTRY,
        term: FIRST_TERM,
        index: FIRST_INDEX,
        data: change.encode_to_vec(),
    }
}

/// etcd 3.5 reads its members from this tree. `/0` is the cluster's own, and `/1` held the keys of etcd 2.
fn old_store(member: &FirstMember) -> Value {
    let id = member.hex_id();
    let path = format!("/0/members/{id}");
    let mut addresses = node(&format!("{path}/raftAttributes"), 1, Value::Null);
    addresses["Value"] = json!({"peerURLs": member.peer_urls}).to_string().into();

    let own = node(&path, 1, json!({"raftAttributes": addresses}));
    let members = node("/0/members", 1, json!({id: own}));
    let cluster = node("/0", 0, json!({"members": members}));
    let keys = node("/1", 0, json!({}));
    json!({
        "Root": node("/", 0, json!({"0": cluster, "1": keys})),
        "CurrentIndex": 1,
        "CurrentVersion": 2,
    })
}

/// `written_at` counts the writes to that store, and is zero for what every store has.
fn node(path: &str, written_at: u64, children: Value) -> Value {
    json!({
        "Path": path,
        "CreatedIndex": written_at,
        "ModifiedIndex": written_at,
        "ExpireTime": "0001-01-01T00:00:00Z",
        "Value": "",
        "Children": children,
    })
}
