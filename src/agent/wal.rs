//! Reads from a member's log whether the member has applied its own removal from its cluster.
//!
//! A log file is a row of frames. Each has a length, a [`Record`] in protobuf, and padding.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read},
    path::Path,
};

use prost::Message;

use super::raft::{
    ENTRY_RECORD, Entry, MEMBERSHIP_ENTRY, METADATA_RECORD, MembershipChange, Metadata,
    REMOVE_MEMBER, Record, STATE_RECORD, State,
};

/// A member stops at its removal, so that is at the log's end, which a new file may have just cut.
const LAST_FILES: usize = 2;

/// What the records so far have said.
#[derive(Default)]
struct Log {
    member_id: u64,
    removed_at: Option<u64>,
    committed_index: u64,
}

impl Log {
    fn note(&mut self, frame: &[u8]) -> Result<(), prost::DecodeError> {
        let record = Record::decode(frame)?;
        let data = record.data.as_slice();
        match record.kind {
            METADATA_RECORD => self.member_id = Metadata::decode(data)?.member_id,
            STATE_RECORD => self.committed_index = State::decode(data)?.committed_index,
            ENTRY_RECORD => self.note_entry(&Entry::decode(data)?)?,
            _ => {}
        }
        Ok(())
    }

    fn note_entry(&mut self, entry: &Entry) -> Result<(), prost::DecodeError> {
        // A new leader writes over the entries that were not committed.
        self.removed_at.take_if(|index| entry.index <= *index);
        if entry.kind == MEMBERSHIP_ENTRY && self.removed_at.is_none() {
            let change = MembershipChange::decode(entry.data.as_slice())?;
            let is_own_removal = change.kind == REMOVE_MEMBER && change.member_id == self.member_id;
            self.removed_at = is_own_removal.then_some(entry.index);
        }
        Ok(())
    }

    /// A crash can leave half a frame, so the first that cannot be read ends the file.
    fn read(&mut self, mut file: impl Read) -> io::Result<()> {
        while let Some(frame) = next_frame(&mut file)? {
            if self.note(&frame).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn has_removal(&self) -> bool {
        self.removed_at
            .is_some_and(|index| index <= self.committed_index)
    }
}

pub fn member_was_removed(wal_folder: &Path) -> io::Result<bool> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(wal_folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wal"));
    paths.sort();

    let mut log = Log::default();
    for path in paths.iter().rev().take(LAST_FILES).rev() {
        log.read(BufReader::new(File::open(path)?))?;
    }
    Ok(log.has_removal())
}

/// The header's top byte says how much padding follows. The unused end of a file is zeros.
fn next_frame(file: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let Ok(mut header) = <[u8; 8]>::try_from(read_up_to(file, 8)?) else {
        return Ok(None);
    };
    let padding = std::mem::take(&mut header[7]) & 7;
    let frame = read_up_to(file, u64::from_le_bytes(header))?;
    read_up_to(file, padding.into())?;
    Ok((!frame.is_empty()).then_some(frame))
}

fn read_up_to(file: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::raft;

    const OWN_ID: u64 = 7;

    fn frame(kind: i64, message: impl Message) -> Vec<u8> {
        raft::frame(&Record {
            kind,
            checksum: 0,
            data: message.encode_to_vec(),
        })
    }

    fn removal(index: u64, member_id: u64) -> Vec<u8> {
        let change = MembershipChange {
            kind: REMOVE_MEMBER,
            member_id,
            ..MembershipChange::default()
        };
        let entry = Entry {
            kind: MEMBERSHIP_ENTRY,
            index,
            data: change.encode_to_vec(),
            ..Entry::default()
        };
        frame(ENTRY_RECORD, entry)
    }

    fn commit(committed_index: u64) -> Vec<u8> {
        frame(
            STATE_RECORD,
            State {
                committed_index,
                ..State::default()
            },
        )
    }

    #[test]
    fn only_a_committed_removal_of_the_member_itself_counts() {
        let write = |index| {
            frame(
                ENTRY_RECORD,
                Entry {
                    index,
                    ..Entry::default()
                },
            )
        };
        let torn = || vec![0xff; 20];
        let table = [
            ("committed", vec![removal(5, OWN_ID), commit(5)], true),
            (
                "written after",
                vec![removal(5, OWN_ID), write(6), commit(6)],
                true,
            ),
            (
                "torn after",
                vec![removal(5, OWN_ID), commit(5), torn()],
                true,
            ),
            ("not committed", vec![removal(5, OWN_ID), commit(4)], false),
            (
                "written over",
                vec![removal(5, OWN_ID), write(5), commit(5)],
                false,
            ),
            ("another member", vec![removal(5, 8), commit(5)], false),
        ];
        for (name, frames, expected) in table {
            let head = frame(
                METADATA_RECORD,
                Metadata {
                    member_id: OWN_ID,
                    cluster_id: 1,
                },
            );
            let file = [head, frames.concat(), vec![0; 64]].concat();
            let mut log = Log::default();
            log.read(file.as_slice()).unwrap();
            assert_eq!(log.has_removal(), expected, "{name}");
        }
    }
}
