//! An etcd snapshot is a database file followed by its SHA-256. This checks one as it streams by.

use std::io::{self, Write};

use aws_lc_rs::digest::{Context, SHA256, SHA256_OUTPUT_LEN};

/// Passes bytes on, and hashes all but the last 32.
pub struct Checked<W> {
    inner: W,
    hash: Context,
    tail: Vec<u8>,
}

impl<W: Write> Checked<W> {
    pub fn new(inner: W) -> Self {
        Self {
            inner,
            hash: Context::new(&SHA256),
            tail: Vec::new(),
        }
    }

    /// The writer, if what passed through was a whole snapshot.
    pub fn finish(self) -> Option<W> {
        (self.hash.finish().as_ref() == self.tail).then_some(self.inner)
    }
}

impl<W: Write> Write for Checked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write_all(bytes)?;
        let (body, end) = bytes.split_at(bytes.len().saturating_sub(SHA256_OUTPUT_LEN));
        self.tail.extend_from_slice(end);
        self.hash.update(
            self.tail
                .drain(..self.tail.len().saturating_sub(SHA256_OUTPUT_LEN))
                .as_slice(),
        );
        self.hash.update(body);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn passes(bytes: &[u8], chunk: usize) -> bool {
        let mut checked = Checked::new(Vec::new());
        bytes
            .chunks(chunk)
            .for_each(|chunk| checked.write_all(chunk).unwrap());
        checked.finish().is_some_and(|passed| passed == bytes)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_a_whole_and_unchanged_snapshot_passes(body in prop::collection::vec(any::<u8>(), 1..500), chunk in 1..100_usize, at: prop::sample::Index) {
            let mut snapshot = [&body, aws_lc_rs::digest::digest(&SHA256, &body).as_ref()].concat();
            let at = at.index(snapshot.len());
            prop_assert!(passes(&snapshot, chunk));
            prop_assert!(!passes(&snapshot[..at], chunk));
            snapshot[at] ^= 1;
            prop_assert!(!passes(&snapshot, chunk));
        }
    }
}
