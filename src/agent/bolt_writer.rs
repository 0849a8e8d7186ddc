//! Writes a database file in bbolt's format, from rows that come in order.
//!
//! Each tree is built from its leaves up, and each page is written once, so a new file has no free page.
//! A file that exists gets new trees behind its last page.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufWriter, Seek, Write},
    mem,
    num::TryFromIntError,
    path::Path,
};

use bytes::BufMut;
use positioned_io::WriteAt;

use super::bolt::{
    BRANCH_PAGE, Database, ELEMENT_BYTES, IS_BUCKET, LEAF_PAGE, MAGIC, PAGE_HEADER_BYTES,
    RightEdge, Row, element_count, fnv1a, last_child_at,
};

const VERSION: u32 = 2;
const PAGE_BYTES: usize = 4096;
/// A leaf may overflow into further pages. With larger ones, less is lost at their ends.
const LEAF_BYTES: usize = 8 * PAGE_BYTES;
const CHILDREN_PER_BRANCH: usize = 100;
const META_PAGE: u64 = 4;
const FREELIST_PAGE: u64 = 0x10;
/// The two meta pages come first, and then the list of free pages.
const FREELIST_AT: u64 = 2;
/// bbolt then finds the free pages itself, as it does for every file of etcd's.
const NO_FREELIST: u64 = u64::MAX;
const BUFFER_BYTES: usize = 1 << 20;

pub struct DatabaseWriter {
    file: BufWriter<File>,
    page_bytes: usize,
    freelist_at: u64,
    next_page: u64,
    /// The rows of the leaf that is being filled, and the bytes that it would take.
    leaf: Vec<Row>,
    leaf_bytes: usize,
    /// The leaves so far of the bucket that is being written.
    leaves: Vec<Child>,
    /// The header of each bucket, by its name.
    buckets: BTreeMap<Vec<u8>, Vec<u8>>,
}

struct Child {
    first_key: Vec<u8>,
    page: u64,
}

impl DatabaseWriter {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut writer = Self::of(File::create(path)?);
        for kind in [META_PAGE, META_PAGE, FREELIST_PAGE] {
            writer.write_node(kind, 0, &[])?;
        }
        Ok(writer)
    }

    /// Goes on behind the last page of `database`, which is in `file`. Whatever came after that page goes.
    pub fn reopen(file: &File, database: &Database) -> io::Result<Self> {
        let mut file = file.try_clone()?;
        file.set_len(database.page_count() * database.page_bytes())?;
        file.seek(io::SeekFrom::End(0))?;
        Ok(Self {
            page_bytes: narrow(database.page_bytes())?,
            freelist_at: NO_FREELIST,
            next_page: database.page_count(),
            ..Self::of(file)
        })
    }

    fn of(file: File) -> Self {
        Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            page_bytes: PAGE_BYTES,
            freelist_at: FREELIST_AT,
            next_page: 0,
            leaf: Vec::new(),
            leaf_bytes: PAGE_HEADER_BYTES,
            leaves: Vec::new(),
            buckets: BTreeMap::new(),
        }
    }

    /// Adds a row to the bucket that the next [`Self::end_bucket`] names.
    pub fn add(&mut self, row: Row) -> io::Result<()> {
        let bytes = ELEMENT_BYTES + row.key.len() + row.value.len();
        if !self.leaf.is_empty() && self.leaf_bytes + bytes > LEAF_BYTES {
            self.write_leaf(0)?;
        }
        self.leaf_bytes += bytes;
        self.leaf.push(row);
        Ok(())
    }

    pub fn end_bucket(&mut self, name: &[u8]) -> io::Result<()> {
        if !self.leaf.is_empty() || self.leaves.is_empty() {
            self.write_leaf(0)?;
        }
        let root = self.write_branches()?;
        self.set_root(name, root);
        Ok(())
    }

    /// Takes over a bucket of the file that was reopened, unless one of its name is written later.
    pub fn keep_bucket(&mut self, bucket: Row) {
        self.buckets.insert(bucket.key, bucket.value);
    }

    /// Gives a bucket of the file that was reopened another last leaf, and copies of the branches above it.
    pub fn replace_right_edge(&mut self, name: &[u8], edge: RightEdge) -> io::Result<()> {
        self.leaf = edge.rows;
        self.write_leaf(0)?;
        let mut page = self.write_branches()?;

        for mut branch in edge.branches.into_iter().rev() {
            let at = last_child_at(&branch).ok_or(io::ErrorKind::InvalidData)?;
            let children = element_count(&branch).ok_or(io::ErrorKind::InvalidData)?;
            branch[at..at + 8].copy_from_slice(&page.to_le_bytes());
            page = self.write_node(BRANCH_PAGE, children, &branch[PAGE_HEADER_BYTES..])?;
        }
        self.set_root(name, page);
        Ok(())
    }

    fn set_root(&mut self, name: &[u8], page: u64) {
        let mut header = Vec::new();
        header.put_u64_le(page);
        // The bucket's sequence, which etcd does not use.
        header.put_u64_le(0);
        self.buckets.insert(name.into(), header);
    }

    pub fn finish(mut self) -> io::Result<()> {
        let buckets = mem::take(&mut self.buckets).into_iter();
        self.leaf = buckets.map(|(key, value)| Row { key, value }).collect();
        self.write_leaf(IS_BUCKET)?;
        let root = self.write_branches()?;

        self.file.flush()?;
        for page in [0, 1] {
            let offset = page * self.page_bytes as u64 + PAGE_HEADER_BYTES as u64;
            let meta = self.meta(root, page);
            self.file.get_mut().write_all_at(offset, &meta)?;
        }
        self.file.get_ref().sync_data()
    }

    fn meta(&self, root: u64, transaction: u64) -> Vec<u8> {
        let mut meta = Vec::new();
        for field in [MAGIC as u32, VERSION, self.page_bytes as u32, 0] {
            meta.put_u32_le(field);
        }
        // The zero is the root bucket's sequence.
        for field in [root, 0, self.freelist_at, self.next_page, transaction] {
            meta.put_u64_le(field);
        }
        meta.put_u64_le(fnv1a(&meta));
        meta
    }

    fn write_leaf(&mut self, flags: u64) -> io::Result<()> {
        let rows = mem::take(&mut self.leaf);
        let mut body = Vec::with_capacity(mem::replace(&mut self.leaf_bytes, PAGE_HEADER_BYTES));
        // An element says how far behind itself its key is.
        let mut distance = rows.len() * ELEMENT_BYTES;
        for row in &rows {
            body.put_u32_le(narrow(flags)?);
            body.put_u32_le(narrow(distance)?);
            body.put_u32_le(narrow(row.key.len())?);
            body.put_u32_le(narrow(row.value.len())?);
            distance = distance + row.key.len() + row.value.len() - ELEMENT_BYTES;
        }
        for row in &rows {
            body.put_slice(&row.key);
            body.put_slice(&row.value);
        }
        let page = self.write_node(LEAF_PAGE, rows.len(), &body)?;
        let first_key = rows
            .into_iter()
            .next()
            .map(|row| row.key)
            .unwrap_or_default();
        self.leaves.push(Child { first_key, page });
        Ok(())
    }

    /// Writes the levels above the leaves, and gives the page of the root.
    fn write_branches(&mut self) -> io::Result<u64> {
        let mut level = mem::take(&mut self.leaves);
        while level.len() > 1 {
            // bbolt panics at a branch with one child, so the children are shared out evenly.
            let branches = level.len().div_ceil(CHILDREN_PER_BRANCH);
            let mut above = Vec::new();
            for index in 0..branches {
                let share = level.len() * index / branches..level.len() * (index + 1) / branches;
                above.push(self.write_branch(&level[share])?);
            }
            level = above;
        }
        Ok(level[0].page)
    }

    fn write_branch(&mut self, children: &[Child]) -> io::Result<Child> {
        let mut body = Vec::new();
        let mut distance = children.len() * ELEMENT_BYTES;
        for child in children {
            body.put_u32_le(narrow(distance)?);
            body.put_u32_le(narrow(child.first_key.len())?);
            body.put_u64_le(child.page);
            distance = distance + child.first_key.len() - ELEMENT_BYTES;
        }
        for child in children {
            body.put_slice(&child.first_key);
        }
        Ok(Child {
            first_key: children[0].first_key.clone(),
            page: self.write_node(BRANCH_PAGE, children.len(), &body)?,
        })
    }

    /// Gives the number of the node's first page.
    fn write_node(&mut self, kind: u64, elements: usize, body: &[u8]) -> io::Result<u64> {
        let bytes = PAGE_HEADER_BYTES + body.len();
        let pages = bytes.div_ceil(self.page_bytes);
        let first_page = self.next_page;
        self.next_page += pages as u64;

        let mut header = Vec::new();
        header.put_u64_le(first_page);
        header.put_u16_le(narrow(kind)?);
        header.put_u16_le(narrow(elements)?);
        header.put_u32_le(narrow(pages - 1)?);
        self.file.write_all(&header)?;
        self.file.write_all(body)?;
        let padding = pages * self.page_bytes - bytes;
        self.file.write_all(&vec![0; padding])?;
        Ok(first_page)
    }
}

fn narrow<T: TryFrom<U, Error = TryFromIntError>, U>(number: U) -> io::Result<T> {
    T::try_from(number).map_err(io::Error::other)
}
