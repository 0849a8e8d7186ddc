//! A segment is a row of blocks. A block is a plain header, a payload, and the SHA-256 of both.
//!
//! Only the payload is compressed and encrypted. So the recorder, which has no private key, can check
//! segments, and can pack them by putting their blocks in a row.

use std::io::{self, Read, Write};

use aws_lc_rs::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
use bytes::{Buf, BufMut, Bytes};
use prost::Message;

use super::revision::{Batch, Digest};
use crate::agent::{
    decode::Identities,
    encode::{ZSTD_LEVEL, encryptor},
    error::{Damage, Error},
};

pub const LOG_FORMAT: u32 = 1;
pub const HEADER_BYTES: usize = 52;
const MAGIC: &[u8; 8] = b"TAPESLOG";
const IS_COMPRESSED: u32 = 1;
const IS_ENCRYPTED: u32 = 2;
/// gRPC carries no larger message, so no payload is larger.
const MAX_PAYLOAD_BYTES: u64 = 2 << 30;

/// How payloads are stored.
#[derive(Clone, Default)]
pub struct Encoding {
    pub compression: bool,
    /// The age public key to encrypt to.
    pub recipient: Option<String>,
}

impl Encoding {
    fn flags(&self) -> u32 {
        let compressed = if self.compression { IS_COMPRESSED } else { 0 };
        let encrypted = if self.recipient.is_some() {
            IS_ENCRYPTED
        } else {
            0
        };
        compressed | encrypted
    }

    /// What the name of a segment ends with.
    pub fn suffix(&self) -> &'static str {
        match (self.compression, self.recipient.is_some()) {
            (false, false) => "seg",
            (true, false) => "seg.zst",
            (false, true) => "seg.age",
            (true, true) => "seg.zst.age",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    flags: u32,
    pub cluster_id: u64,
    pub first_revision: i64,
    pub last_revision: i64,
    /// Of the last revision.
    pub digest: Digest,
    payload_bytes: u32,
}

impl Header {
    pub fn parse(bytes: &[u8; HEADER_BYTES]) -> Result<Self, Error> {
        let mut fields = bytes.strip_prefix(MAGIC).ok_or(Damage::Changed)?;
        // A format is in the timeline's file too, and a later one is refused there.
        if fields.get_u32() != LOG_FORMAT {
            return Err(Damage::Changed.into());
        }
        Ok(Self {
            flags: fields.get_u32(),
            cluster_id: fields.get_u64(),
            first_revision: fields.get_i64(),
            last_revision: fields.get_i64(),
            digest: fields.get_u64().to_be_bytes(),
            payload_bytes: fields.get_u32(),
        })
    }

    /// The size of the whole block.
    pub fn block_bytes(&self) -> usize {
        HEADER_BYTES + self.payload_bytes as usize + SHA256_OUTPUT_LEN
    }

    fn write(&self, mut block: &mut [u8]) {
        block.put_slice(MAGIC);
        block.put_u32(LOG_FORMAT);
        block.put_u32(self.flags);
        block.put_u64(self.cluster_id);
        block.put_i64(self.first_revision);
        block.put_i64(self.last_revision);
        block.put_slice(&self.digest);
        block.put_u32(self.payload_bytes);
    }
}

/// A block whose checksum holds.
pub struct Block {
    pub header: Header,
    pub bytes: Bytes,
}

impl Block {
    /// `batch` has at least one revision.
    pub fn encode(
        batch: &Batch,
        cluster_id: u64,
        digest_key: &str,
        encoding: &Encoding,
    ) -> Result<Self, Error> {
        let (Some(first), Some(last)) = (batch.revisions.first(), batch.revisions.last()) else {
            return Err(Damage::CutShort.into());
        };
        let mut header = Header {
            flags: encoding.flags(),
            cluster_id,
            first_revision: first.number,
            last_revision: last.number,
            digest: last.digest(digest_key),
            payload_bytes: 0,
        };

        // The payload is written in its place, so that a large batch is not in memory several times.
        let mut bytes = vec![0; HEADER_BYTES];
        match &encoding.recipient {
            None => write_payload(batch, encoding.compression, &mut bytes)?,
            Some(recipient) => {
                let mut encrypted = encryptor(recipient)?.wrap_output(&mut bytes)?;
                write_payload(batch, encoding.compression, &mut encrypted)?;
                encrypted.finish()?;
            }
        }
        let payload_bytes = bytes.len() - HEADER_BYTES;
        header.payload_bytes = payload_bytes
            .try_into()
            .map_err(Error::InvalidDatabaseSize)?;
        header.write(&mut bytes[..HEADER_BYTES]);
        let checksum = digest(&SHA256, &bytes);
        bytes.put_slice(checksum.as_ref());
        Ok(Self {
            header,
            bytes: bytes.into(),
        })
    }

    /// `bytes` is the whole block that `header` begins.
    pub fn check(header: Header, bytes: Bytes) -> Result<Self, Error> {
        let (body, checksum) = bytes
            .split_last_chunk::<SHA256_OUTPUT_LEN>()
            .ok_or(Damage::CutShort)?;
        if digest(&SHA256, body).as_ref() != checksum {
            return Err(Damage::Changed.into());
        }
        Ok(Self { header, bytes })
    }

    /// `identity` is the text of an age identity file.
    pub fn decode(&self, identity: Option<&str>) -> Result<Batch, Error> {
        let stored = &self.bytes[HEADER_BYTES..self.bytes.len() - SHA256_OUTPUT_LEN];
        let mut reader: Box<dyn Read> = Box::new(stored);
        if self.header.flags & IS_ENCRYPTED != 0 {
            reader = Box::new(Identities::parse(identity)?.decrypt(stored)?);
        }
        if self.header.flags & IS_COMPRESSED != 0 {
            reader = Box::new(zstd::Decoder::new(reader)?);
        }
        let mut payload = Vec::new();
        let read = reader.take(MAX_PAYLOAD_BYTES).read_to_end(&mut payload);
        read.map_err(Damage::Unreadable)?;

        let batch =
            Batch::decode(payload.as_slice()).map_err(|error| Damage::Unreadable(error.into()))?;
        let numbers = batch.revisions.iter().map(|revision| revision.number);
        if !numbers.eq(self.header.first_revision..=self.header.last_revision) {
            return Err(Damage::Misnamed.into());
        }
        Ok(batch)
    }
}

fn write_payload(batch: &Batch, compression: bool, output: &mut dyn Write) -> io::Result<()> {
    if !compression {
        return batch.write_to(output);
    }
    let mut compressor = zstd::Encoder::new(output, ZSTD_LEVEL)?;
    batch.write_to(&mut compressor)?;
    compressor.finish().map(drop)
}
