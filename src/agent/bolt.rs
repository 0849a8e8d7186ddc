//! Reads etcd's database file, which is in bbolt's format. No crate that is kept up reads that format.
//!
//! The file is a user's, so every offset is checked, no lookup reads more than a few pages, and no walk
//! reads more pages than the file has.

use std::{fs::File, ops::RangeInclusive};

use positioned_io::ReadAt;

use super::{
    error::Damage,
    progress::{ProgressLog, Stage},
};
use crate::model::version::Version;

pub const MAGIC: u64 = 0xED0C_DAED;
pub const PAGE_HEADER_BYTES: usize = 16;
pub const ELEMENT_BYTES: usize = 16;
const BUCKET_HEADER_BYTES: usize = 16;
/// A meta page's fields, without the checksum that follows them.
const META_BYTES: usize = 56;
pub const BRANCH_PAGE: u64 = 1;
pub const LEAF_PAGE: u64 = 2;
/// The flag of a leaf element whose value is a bucket.
pub const IS_BUCKET: u64 = 1;
/// A database has the page size of the machine that made it.
const PAGE_SIZES: RangeInclusive<u64> = 1 << 10..=1 << 20;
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
        let buckets = self.read_node(self.meta.root_page, MAX_NODE_BYTES)?;
        let header = self.find(buckets, bucket.as_bytes())?;
        self.find(self.root_of(&header, MAX_NODE_BYTES)?, key.as_bytes())
    }

    /// The latest minor version of etcd that has written to it.
    pub fn written_by(&self) -> Option<Version> {
        let version = |bucket, key| String::from_utf8(self.get(bucket, key)?).ok()?.parse().ok();
        version("cluster", "clusterVersion").max(version("meta", "storageVersion"))
    }

    /// The buckets, in order. The value of each is for [`Self::rows`].
    pub fn buckets(&self) -> Result<Vec<Row>, Damage> {
        let root = self.read_node(self.meta.root_page, u64::MAX);
        self.walk(root, IS_BUCKET).collect()
    }

    /// A bucket's rows, in order.
    pub fn rows(&self, bucket: &Row) -> Rows<'_> {
        self.walk(self.root_of(&bucket.value, u64::MAX), 0)
    }

    /// Reads all of a bucket, to see that its pages are sound.
    pub fn check(&self, bucket: &Row) -> Result<(), Damage> {
        let mut rows = self.rows(bucket).logged_as(Stage::CheckPages);
        rows.try_for_each(|row| row.map(drop))
    }

    pub fn right_edge(&self, bucket: &Row) -> Result<RightEdge, Damage> {
        let mut branches = Vec::new();
        let mut node = self.root_of(&bucket.value, u64::MAX);
        while branches.len() < MAX_DEPTH
            && let Some(branch) = node.take_if(|node| number(node, 8, 2) == Some(BRANCH_PAGE))
        {
            let child = last_child_at(&branch).and_then(|at| number(&branch, at, 8));
            node = child.and_then(|page| self.read_node(page, u64::MAX));
            branches.push(branch);
        }
        if branches.len() == MAX_DEPTH {
            return Err(Damage::NotADatabase);
        }
        let rows = self.walk(node, 0).collect::<Result<_, _>>()?;
        Ok(RightEdge { branches, rows })
    }

    pub fn page_bytes(&self) -> u64 {
        self.meta.page_bytes
    }

    pub fn page_count(&self) -> u64 {
        self.meta.page_count
    }

    fn walk(&self, root: Option<Vec<u8>>, flags: u64) -> Rows<'_> {
        Rows {
            database: self,
            // An empty node cannot be read, so the walk fails at once.
            path: vec![(root.unwrap_or_default(), 0)],
            flags,
            last_key: Vec::new(),
            bytes_left: self.meta.page_count * self.meta.page_bytes,
            progress: None,
        }
    }

    fn root_of(&self, bucket_header: &[u8], most_bytes: u64) -> Option<Vec<u8>> {
        match number(bucket_header, 0, 8)? {
            // A small bucket has its one page right behind its header.
            0 => Some(bucket_header.get(BUCKET_HEADER_BYTES..)?.to_vec()),
            page => self.read_node(page, most_bytes),
        }
    }

    fn find(&self, mut node: Vec<u8>, key: &[u8]) -> Option<Vec<u8>> {
        for _ in 0..MAX_DEPTH {
            let count = element_count(&node)?;
            let mut elements = (0..count).map(|index| PAGE_HEADER_BYTES + index * ELEMENT_BYTES);
            if number(&node, 8, 2)? != BRANCH_PAGE {
                return elements.find_map(|at| leaf_value(&node, at, key));
            }
            let is_at_or_before =
                |at: &usize| key_at(&node, *at, *at).is_some_and(|first| first <= key);
            let at = elements.rfind(is_at_or_before)?;
            node = self.read_node(number(&node, at + 8, 8)?, MAX_NODE_BYTES)?;
        }
        None
    }

    /// A page, with the pages that it overflows into.
    fn read_node(&self, page: u64, most_bytes: u64) -> Option<Vec<u8>> {
        let offset = page.checked_mul(self.meta.page_bytes)?;
        let header = read(self.file, offset, PAGE_HEADER_BYTES)?;
        let pages = number(&header, 12, 4)? + 1;
        // A page of zeros would otherwise pass for a leaf with no rows.
        let is_node = matches!(number(&header, 8, 2)?, BRANCH_PAGE | LEAF_PAGE);
        let is_in_its_place = number(&header, 0, 8)? == page;
        if !is_node || !is_in_its_place || page.checked_add(pages)? > self.meta.page_count {
            return None;
        }
        let bytes = (pages * self.meta.page_bytes).min(most_bytes);
        read(self.file, offset, bytes.try_into().ok()?)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
}

/// The nodes that change when a row is added at a bucket's end.
pub struct RightEdge {
    /// From the root down. Each is the last child of the one before.
    pub branches: Vec<Vec<u8>>,
    /// Those of the last leaf.
    pub rows: Vec<Row>,
}

pub fn element_count(node: &[u8]) -> Option<usize> {
    size(node, 10, 2)
}

/// Where a branch has the page number of its last child.
pub fn last_child_at(branch: &[u8]) -> Option<usize> {
    let last = element_count(branch)?.checked_sub(1)?;
    Some(PAGE_HEADER_BYTES + last * ELEMENT_BYTES + 8)
}

/// How large a database is by its first page, even if the rest of the file is missing.
pub fn declared_bytes(file: &File) -> Option<u64> {
    let meta = read_meta(file, 0)?;
    meta.page_count.checked_mul(meta.page_bytes)
}

pub struct Rows<'a> {
    database: &'a Database<'a>,
    /// The nodes from the root down, each with the index of its next element.
    path: Vec<(Vec<u8>, usize)>,
    /// What every leaf element must have. etcd nests no buckets.
    flags: u64,
    last_key: Vec<u8>,
    bytes_left: u64,
    progress: Option<ProgressLog>,
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(row) = self.advance() else {
            self.path.clear();
            return Some(Err(Damage::NotADatabase));
        };
        row.map(Ok)
    }
}

impl Rows<'_> {
    /// The total is that of the whole file, so a walk can end well before it.
    pub fn logged_as(mut self, stage: Stage) -> Self {
        self.progress = Some(ProgressLog::of(stage));
        self
    }

    /// The outer `None` says that the file is damaged, and the inner one that the walk has ended.
    fn advance(&mut self) -> Option<Option<Row>> {
        while let Some((node, index)) = self.path.last_mut() {
            if *index == element_count(node)? {
                self.path.pop();
                continue;
            }
            let at = PAGE_HEADER_BYTES + *index * ELEMENT_BYTES;
            *index += 1;

            if number(node, 8, 2)? == BRANCH_PAGE {
                let child = self
                    .database
                    .read_node(number(node, at + 8, 8)?, u64::MAX)?;
                self.bytes_left = self.bytes_left.checked_sub(child.len() as u64)?;
                if let Some(progress) = &mut self.progress {
                    progress.add(child.len(), self.bytes_left);
                }
                self.path.push((child, 0));
                continue;
            }

            let key = key_at(node, at, at + 4)?.to_vec();
            let is_sound = number(node, 8, 2)? == LEAF_PAGE && number(node, at, 4)? == self.flags;
            if !is_sound || key <= self.last_key {
                return None;
            }
            self.last_key.clone_from(&key);
            let value = leaf_value(node, at, &key)?;
            return Some(Some(Row { key, value }));
        }
        Some(None)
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
        page_bytes: number(meta, 8, 4).filter(|bytes| PAGE_SIZES.contains(bytes))?,
        root_page: number(meta, 16, 8)?,
        page_count: number(meta, 40, 8)?,
        transaction: number(meta, 48, 8)?,
    })
}

pub fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn read(file: &File, offset: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.read_exact_at(offset, &mut bytes).ok()?;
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
