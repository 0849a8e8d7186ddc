//! Cuts a stream into the parts of a multipart upload, and sends them.
//!
//! All parts but the last have one size, as some stores demand. Parts are most of the agent's
//! memory, so only a few exist at a time.

use std::{
    io::{self, Write},
    mem,
};

use aws_lc_rs::digest::{Context, SHA256};
use futures::{StreamExt, stream::FuturesUnordered};
use object_store::{MultipartUpload, PutPayload, PutPayloadMut};
use tokio::sync::mpsc;

/// The least that S3 takes. Only a huge database gets larger parts.
const MIN_PART_BYTES: usize = 5 << 20;
/// A store takes 10,000. The rest is room for the database to grow before the snapshot begins.
const MAX_PARTS: usize = 8000;
const PARTS_IN_FLIGHT: usize = 2;
/// The size of a [`PutPayloadMut`]'s blocks. It makes a larger one if more is added at once.
const BLOCK_BYTES: usize = 8 << 10;

/// The size and the checksum of an object as it is stored.
pub struct ObjectSummary {
    pub size: i64,
    /// In hex.
    pub sha256: String,
}

/// Sends what is written to it down a channel, one part at a time. Writes block.
pub struct PartWriter {
    sender: mpsc::Sender<PutPayload>,
    /// The part that is being filled. It is held in small blocks, which the allocator reuses at
    /// once; given one block for each part, the allocator would keep several of them.
    part: PutPayloadMut,
    part_size: usize,
    hash: Context,
    bytes_written: i64,
}

impl PartWriter {
    pub fn new(sender: mpsc::Sender<PutPayload>, database_size: usize) -> Self {
        Self {
            sender,
            part: PutPayloadMut::new(),
            part_size: MIN_PART_BYTES.max(database_size / MAX_PARTS),
            hash: Context::new(&SHA256),
            bytes_written: 0,
        }
    }

    /// Sends the last part.
    pub fn finish(mut self) -> io::Result<ObjectSummary> {
        self.send_part()?;
        Ok(ObjectSummary {
            size: self.bytes_written,
            sha256: hex::encode(self.hash.finish()),
        })
    }

    fn send_part(&mut self) -> io::Result<()> {
        let part = mem::take(&mut self.part).freeze();
        self.sender
            .blocking_send(part)
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for PartWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.part.content_length() == self.part_size {
            self.send_part()?;
        }

        let room = self.part_size - self.part.content_length();
        let taken = &bytes[..bytes.len().min(room)];
        for block in taken.chunks(BLOCK_BYTES) {
            self.part.extend_from_slice(block);
        }
        self.hash.update(taken);
        self.bytes_written += taken.len() as i64;
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Uploads parts until the channel closes. Completing or aborting the upload is up to the caller.
pub async fn send_parts(
    upload: &mut dyn MultipartUpload,
    mut parts: mpsc::Receiver<PutPayload>,
) -> object_store::Result<()> {
    let mut in_flight = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some(part) = parts.recv(), if in_flight.len() < PARTS_IN_FLIGHT => {
                in_flight.push(upload.put_part(part));
            }
            Some(sent) = in_flight.next() => sent?,
            else => return Ok(()),
        }
    }
}
