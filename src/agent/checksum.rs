//! An etcd snapshot is a database file followed by its SHA-256. This checks one as it streams by,
//! so that a snapshot that was cut short or changed is never taken for a good one.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    path::Path,
};

use aws_lc_rs::digest::{Context, SHA256, SHA256_OUTPUT_LEN};
use tokio::sync::mpsc;

use super::error::Error;

/// Writes every chunk until the channel closes, and returns the writer if the chunks made a
/// complete snapshot. It blocks, so it needs a thread of its own.
pub fn write_checked<W: Write>(mut chunks: mpsc::Receiver<Vec<u8>>, writer: W) -> Result<W, Error> {
    let mut checked = ChecksumWriter::new(writer);
    while let Some(chunk) = chunks.blocking_recv() {
        checked.write_all(&chunk)?;
    }
    checked.finish().ok_or(Error::SnapshotChecksum)
}

/// Makes a snapshot of a database file.
pub fn append_checksum(path: &Path) -> io::Result<()> {
    let mut file = BufReader::new(File::options().read(true).append(true).open(path)?);
    let mut hash = Context::new(&SHA256);
    while let chunk @ [_, ..] = file.fill_buf()? {
        hash.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
    file.get_mut().write_all(hash.finish().as_ref())?;
    file.get_ref().sync_data()
}

/// Passes bytes on, and hashes all but the last 32.
struct ChecksumWriter<W> {
    inner: W,
    hash: Context,
    /// The last 32 bytes so far. They are the checksum if the stream ends here.
    tail: Vec<u8>,
}

impl<W: Write> ChecksumWriter<W> {
    fn new(inner: W) -> Self {
        Self {
            inner,
            hash: Context::new(&SHA256),
            tail: Vec::new(),
        }
    }

    /// The writer, if what passed through was a complete snapshot.
    fn finish(self) -> Option<W> {
        if self.hash.finish().as_ref() == self.tail {
            Some(self.inner)
        } else {
            None
        }
    }
}

impl<W: Write> Write for ChecksumWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write_all(bytes)?;

        let (body, end) = bytes.split_at(bytes.len().saturating_sub(SHA256_OUTPUT_LEN));
        self.tail.extend_from_slice(end);

        // What the new bytes push out of the tail came before `body`, so it is hashed first.
        let excess = self.tail.len().saturating_sub(SHA256_OUTPUT_LEN);
        self.hash.update(self.tail.drain(..excess).as_slice());
        self.hash.update(body);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::digest::digest;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn passes(bytes: &[u8], chunk_size: usize) -> bool {
        let mut checked = ChecksumWriter::new(Vec::new());
        for chunk in bytes.chunks(chunk_size) {
            checked.write_all(chunk).unwrap();
        }
        checked.finish().is_some_and(|passed| passed == bytes)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_a_complete_and_unchanged_snapshot_passes(
            body in prop::collection::vec(any::<u8>(), 1..500),
            chunk_size in 1..100_usize,
            at: prop::sample::Index
        ) {
            let mut snapshot = [&body, digest(&SHA256, &body).as_ref()].concat();
            let at = at.index(snapshot.len());
            prop_assert!(passes(&snapshot, chunk_size));
            prop_assert!(!passes(&snapshot[..at], chunk_size));

            snapshot[at] ^= 1;
            prop_assert!(!passes(&snapshot, chunk_size));
        }
    }
}
