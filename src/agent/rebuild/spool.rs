//! Keeps the blocks that have been applied, as they were stored, until it is known which of their values
//! are still wanted. In a long log few are, so most blocks are never decoded a second time.

use std::{fs::File, io::Write, ops::Range};

use positioned_io::ReadAt;

use super::rows::{Event, Position};
use crate::agent::{
    error::Error,
    log::block::{Block, Header},
};

pub struct Spool {
    file: File,
    bytes: u64,
    /// The text of an age identity file.
    identity: Option<String>,
    pub blocks: Vec<SpooledBlock>,
}

pub struct SpooledBlock {
    header: Header,
    offset: u64,
    /// Those of its revisions that were applied.
    pub revisions: Range<i64>,
    /// The numbers that the keyspace gave to their events.
    pub events: Range<usize>,
}

impl Spool {
    /// `file` is empty, and can be written and read.
    pub fn new(file: File, identity: Option<&str>) -> Self {
        Self {
            file,
            bytes: 0,
            identity: identity.map(String::from),
            blocks: Vec::new(),
        }
    }

    /// Adds a block of which nothing has been applied yet.
    pub fn add(
        &mut self,
        block: &Block,
        next_revision: i64,
        next_event: usize,
    ) -> Result<(), Error> {
        self.file
            .write_all(&block.bytes)
            .map_err(Error::WriteSnapshot)?;
        self.blocks.push(SpooledBlock {
            header: block.header,
            offset: self.bytes,
            revisions: next_revision..next_revision,
            events: next_event..next_event,
        });
        self.bytes += block.bytes.len() as u64;
        Ok(())
    }

    /// One more revision of the last block has been applied.
    pub fn note_applied(&mut self, events: usize) {
        if let Some(last) = self.blocks.last_mut() {
            last.revisions.end += 1;
            last.events.end += events;
        }
    }

    /// The events that were applied, in order.
    pub fn read(&self, spooled: &SpooledBlock) -> Result<Vec<Event>, Error> {
        let mut bytes = vec![0; spooled.header.block_bytes()];
        self.file.read_exact_at(spooled.offset, &mut bytes)?;
        let batch = Block::check(spooled.header, bytes.into())?.decode(self.identity.as_deref())?;

        let mut events = Vec::new();
        for revision in batch.revisions {
            if spooled.revisions.contains(&revision.number) {
                events.extend((0..).zip(revision.events).map(|(index, pair)| Event {
                    position: Position {
                        revision: revision.number,
                        index,
                    },
                    pair,
                }));
            }
        }
        Ok(events)
    }
}
