//! Looks a key up in etcd's database file, which is in bbolt's format. No crate that is kept up reads
//! that format.
//!
//! The file is a user's, so every offset is checked, and no lookup reads more than a few pages.

use std::{fs::File, os::unix::fs::FileExt};

const MAGIC: u64 = 0xED0C_DAED;
const PAGE_HEADER_BYTES: usize = 16;
const ELEMENT_BYTES: usize = 16;
const BUCKET_HEADER_BYTES: usize = 16;
/// A meta page's fields, without the checksum that follows them.
const META_BYTES: usize = 56;
const BRANCH_PAGE: u64 = 1;
const MAX_DEPTH: usize = 16;
const MAX_NODE_BYTES: u64 = 4 << 20;

pub struct Database<'a> {
    file: &'a File,
    meta: Meta,
}

struct Meta {
    page_bytes: u64,
    root_page: u64,
    page_count: u64,
    transaction: u64,
}

impl<'a> Database<'a> {
    /// `None` if the file is no database, or lacks some of its pages.
    pub fn open(file: &'a File) -> Option<Self> {
        // The first two pages take turns to say where the root is.
        let first = read_meta(file, 0)?;
        let meta = match read_meta(file, first.page_bytes) {
            Some(second) if second.transaction > first.transaction => second,
            _ => first,
        };
        let is_whole = meta.page_count.checked_mul(meta.page_bytes)? <= file.metadata().ok()?.len();
        is_whole.then_some(Self { file, meta })
    }

    pub fn get(&self, bucket: &str, key: &str) -> Option<Vec<u8>> {
        let header = self.find(self.read_node(self.meta.root_page)?, bucket.as_bytes())?;
        let root = match number(&header, 0, 8)? {
            // A small bucket has its one page right behind its header.
            0 => header.get(BUCKET_HEADER_BYTES..)?.to_vec(),
            page => self.read_node(page)?,
        };
        self.find(root, key.as_bytes())
    }

    fn find(&self, mut node: Vec<u8>, key: &[u8]) -> Option<Vec<u8>> {
        for _ in 0..MAX_DEPTH {
            let count = size(&node, 10, 2)?;
            let mut elements = (0..count).map(|index| PAGE_HEADER_BYTES + index * ELEMENT_BYTES);
            if number(&node, 8, 2)? != BRANCH_PAGE {
                return elements.find_map(|at| leaf_value(&node, at, key));
            }
            let is_at_or_before =
                |at: &usize| key_at(&node, *at, *at).is_some_and(|first| first <= key);
            let at = elements.rfind(is_at_or_before)?;
            node = self.read_node(number(&node, at + 8, 8)?)?;
        }
        None
    }

    /// A page, with the pages that it overflows into.
    fn read_node(&self, page: u64) -> Option<Vec<u8>> {
        let offset = page.checked_mul(self.meta.page_bytes)?;
        let header = read(self.file, offset, PAGE_HEADER_BYTES)?;
        let bytes = (number(&header, 12, 4)? + 1).checked_mul(self.meta.page_bytes)?;
        read(
            self.file,
            offset,
            bytes.min(MAX_NODE_BYTES).try_into().ok()?,
        )
    }
}

/// `fields` is where the element at `at` says how far away its key is, and how long.
fn key_at(node: &[u8], at: usize, fields: usize) -> Option<&[u8]> {
    let start = at + size(node, fields, 4)?;
    node.get(start..start + size(node, fields + 4, 4)?)
}

/// The value of the leaf element at `at`, if it has this key. It follows the key.
fn leaf_value(node: &[u8], at: usize, key: &[u8]) -> Option<Vec<u8>> {
    if key_at(node, at, at + 4)? != key {
        return None;
    }
    let start = at + size(node, at + 4, 4)? + key.len();
    Some(node.get(start..start + size(node, at + 12, 4)?)?.to_vec())
}

fn read_meta(file: &File, offset: u64) -> Option<Meta> {
    let page = read(file, offset, PAGE_HEADER_BYTES + META_BYTES + 8)?;
    let meta = page.get(PAGE_HEADER_BYTES..)?;
    let has_checksum = number(meta, META_BYTES, 8)? == fnv1a(meta.get(..META_BYTES)?);
    if number(meta, 0, 4)? != MAGIC || !has_checksum {
        return None;
    }
    Some(Meta {
        page_bytes: number(meta, 8, 4)?,
        root_page: number(meta, 16, 8)?,
        page_count: number(meta, 40, 8)?,
        transaction: number(meta, 48, 8)?,
    })
}

fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn read(file: &File, offset: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.read_exact_at(&mut bytes, offset).ok()?;
    Some(bytes)
}

/// A little-endian number of `width` bytes.
fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    let digits = bytes.get(at..at + width)?.iter().rev();
    Some(digits.fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

fn size(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    number(bytes, at, width)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use std::{fs, io::Write};

    use super::*;

    const SNAPSHOT: &str = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/releases/6db2986/backups/plain.db"
    );

    fn cluster_version(bytes: &[u8]) -> Option<Vec<u8>> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        Database::open(&file)?.get("cluster", "clusterVersion")
    }

    #[test]
    fn a_real_snapshot_is_read_and_a_cut_one_is_not() {
        let snapshot = fs::read(SNAPSHOT).unwrap();
        assert_eq!(cluster_version(&snapshot).unwrap(), b"3.5.0");
        assert_eq!(cluster_version(&snapshot[..snapshot.len() / 2]), None);
        assert_eq!(cluster_version(b"no database"), None);
    }

    #[test]
    fn no_damage_causes_a_panic() {
        let snapshot = fs::read(SNAPSHOT).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut still_read = 0;
        for _ in 0..300 {
            let mut damaged = snapshot.clone();
            for _ in 0..30 {
                // Offsets and lengths are at the beginning of a page.
                let page = random.usize(2..snapshot.len() / 4096);
                damaged[page * 4096 + random.usize(..256)] = random.u8(..);
            }
            still_read += usize::from(cluster_version(&damaged).is_some());
        }
        assert!((1..300).contains(&still_read), "{still_read}");
    }
}
