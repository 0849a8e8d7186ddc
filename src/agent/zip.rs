//! Reads the first file of a zip archive as it streams by. k3s and RKE2 store a snapshot that way.
//!
//! Their archives give a file's size only behind it, so zip libraries need to seek. Here a compressed
//! file ends where its compression does, and the snapshot's own checksum stands in for the archive's.

use std::io::{self, BufRead, Read};

use flate2::bufread::DeflateDecoder;

pub const MAGIC: &[u8] = b"PK\x03\x04";
const HEADER_BYTES: usize = 30;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const IS_ENCRYPTED: u16 = 1;

pub fn first_file<'a>(mut archive: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut header = [0; HEADER_BYTES];
    archive.read_exact(&mut header)?;
    let field = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
    let (flags, method) = (field(6), field(8));
    let size = u64::from(field(18)) | u64::from(field(20)) << 16;
    let name_and_extras = u64::from(field(26)) + u64::from(field(28));
    io::copy(&mut archive.by_ref().take(name_and_extras), &mut io::sink())?;

    match method {
        _ if flags & IS_ENCRYPTED != 0 => Err(io::Error::other("the zip archive has a password")),
        DEFLATED => Ok(Box::new(DeflateDecoder::new(archive))),
        STORED if size > 0 => Ok(Box::new(archive.take(size))),
        _ => Err(io::Error::other(
            "the zip archive must begin with the snapshot, deflated",
        )),
    }
}
