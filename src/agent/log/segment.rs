//! A segment as a listing shows it. Its name says all that is needed to choose one.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    iter,
};

use jiff::Timestamp;

/// Far above any revision of etcd's, and far enough below the largest number to count on from.
pub const MAX_REVISION: i64 = 1 << 62;
const SUFFIXES: [&str; 4] = ["seg", "seg.zst", "seg.age", "seg.zst.age"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SegmentName {
    pub first_revision: i64,
    pub last_revision: i64,
    pub first_time: Timestamp,
    pub last_time: Timestamp,
    pub suffix: &'static str,
}

impl SegmentName {
    /// `None` for a file that is no segment.
    pub fn parse(file: &str) -> Option<Self> {
        let (stem, suffix) = file.split_once('.')?;
        let mut numbers = stem.split('-').map(|digits| digits.parse::<i64>().ok());
        let name = Self {
            first_revision: numbers.next()??,
            last_revision: numbers.next()??,
            first_time: Timestamp::from_millisecond(numbers.next()??).ok()?,
            last_time: Timestamp::from_millisecond(numbers.next()??).ok()?,
            suffix: SUFFIXES.into_iter().find(|known| *known == suffix)?,
        };
        let is_in_order =
            name.first_revision <= name.last_revision && name.last_revision < MAX_REVISION;
        (is_in_order && name.file() == file).then_some(name)
    }

    pub fn file(&self) -> String {
        format!(
            "{:019}-{:019}-{:013}-{:013}.{}",
            self.first_revision,
            self.last_revision,
            self.first_time.as_millisecond(),
            self.last_time.as_millisecond(),
            self.suffix
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub name: SegmentName,
    pub stamp: Stamp,
    /// It was read, and is not what it should be.
    pub is_damaged: bool,
}

/// Changes when an object does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub bytes: u64,
    /// A hash of the store's ETag, which can be long.
    tag: u64,
}

impl Stamp {
    pub fn new(bytes: u64, e_tag: Option<&str>) -> Self {
        let mut hasher = DefaultHasher::new();
        e_tag.map(|tag| tag.trim_matches('"')).hash(&mut hasher);
        Self {
            bytes,
            tag: hasher.finish(),
        }
    }
}

/// The fewest sound segments that hold the revisions from `first` on, as far as they go unbroken.
/// `segments` is sorted by name.
pub fn chain(segments: &[Segment], first: i64) -> Vec<Segment> {
    let mut sound = segments
        .iter()
        .filter(|segment| !segment.is_damaged)
        .peekable();
    let mut chain = Vec::new();
    let mut next = first;
    loop {
        let begun = iter::from_fn(|| sound.next_if(|segment| segment.name.first_revision <= next));
        match begun.max_by_key(|segment| segment.name.last_revision) {
            Some(furthest) if furthest.name.last_revision >= next => {
                next = furthest.name.last_revision + 1;
                chain.push(*furthest);
            }
            _ => return chain,
        }
    }
}
