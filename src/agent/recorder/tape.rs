//! The revisions that have been received and not stored yet, and what is known of their times. No I/O.
//!
//! etcd stores no times. A revision is dated by when it arrived, or by the first *reading* of etcd's
//! revision that included it. Readings go on while the watch is held up, so the times stay good then.

use std::{collections::VecDeque, mem};

use jiff::Timestamp;
use prost::Message;

use crate::agent::{
    log::{
        documents::Head,
        revision::{Batch, Digest, Revision},
    },
    recording::Stored,
};

/// With this much waiting, the watch is held up, and etcd's history becomes the buffer.
const FULL_BYTES: usize = 2 << 20;
/// What an event takes in memory besides its key and value.
const EVENT_OVERHEAD_BYTES: usize = 160;
/// About a day of them. Beyond that, revisions are dated later than they need be.
const MOST_READINGS: usize = 100_000;

/// The answer to a linearizable read. Every write that was acknowledged before `asked_at` is at most at
/// `revision`, and that revision had been made by `answered_at`.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub revision: i64,
    pub asked_at: Timestamp,
    pub answered_at: Timestamp,
}

/// Where a timeline's log goes on.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub timeline: String,
    pub revision: i64,
    /// Of that revision, if the log has it. While the tape has a batch, it is of an earlier one.
    pub digest: Option<Digest>,
    /// No later revision had been acknowledged at this time.
    pub confirmed_at: Timestamp,
    /// What the store's head says. It is ahead if the last segments were lost.
    pub head: Option<Head>,
    /// The highest revision that a base is known to have.
    pub base_revision: i64,
}

pub struct Tape {
    /// The last revision that was received.
    pub place: Place,
    batch: Batch,
    batch_bytes: usize,
    readings: VecDeque<Reading>,
    digest_key: String,
    /// Every revision after this one has been received.
    unbroken_since: i64,
    pub stored: Stored,
    /// Every write that was acknowledged before this is in the store.
    pub safe_until: Timestamp,
}

/// What the writer is to store.
pub struct Flush {
    pub timeline: String,
    pub batch: Batch,
    pub head: Head,
    pub unbroken_since: i64,
    /// False while lost segments are being written again. The head then keeps saying what is owed.
    pub may_write_head: bool,
}

impl Tape {
    pub fn new(place: Place, digest_key: &str) -> Self {
        Self {
            stored: Stored {
                timeline: place.timeline.clone(),
                unbroken_since: place.revision,
                revision: place.revision,
                time: place.confirmed_at,
            },
            safe_until: place.confirmed_at,
            digest_key: digest_key.into(),
            unbroken_since: place.revision,
            place,
            batch: Batch::default(),
            batch_bytes: 0,
            readings: VecDeque::new(),
        }
    }

    pub fn note_reading(&mut self, reading: Reading) {
        let is_full = self.readings.len() >= MOST_READINGS;
        match self.readings.back_mut() {
            Some(last) if last.revision == reading.revision => last.asked_at = reading.asked_at,
            _ if is_full => {}
            _ => self.readings.push_back(reading),
        }
        self.use_up_readings();
    }

    /// Readings that the received revisions have caught up with confirm a time.
    fn use_up_readings(&mut self) {
        let received = self.place.revision;
        while let Some(reading) = self
            .readings
            .pop_front_if(|reading| reading.revision <= received)
        {
            self.place.confirmed_at = reading.asked_at;
        }
    }

    /// `revision` is the next one, and has no times yet.
    pub fn push(&mut self, mut revision: Revision, arrived_at: Timestamp) {
        let read_at = self.readings.front().map(|reading| reading.answered_at);
        let made_by = read_at.unwrap_or(arrived_at).min(arrived_at);
        revision.made_by = made_by.as_millisecond();
        revision.made_after = self.place.confirmed_at.as_millisecond();

        self.place.revision = revision.number;
        self.batch_bytes += revision.encoded_len() + revision.events.len() * EVENT_OVERHEAD_BYTES;
        self.batch.revisions.push(revision);
        self.use_up_readings();
    }

    pub fn note_ttl(&mut self, lease: i64, seconds: i64) {
        self.batch.leases.insert(lease, seconds);
    }

    pub fn ttl_of(&self, lease: i64) -> Option<i64> {
        self.batch.leases.get(&lease).copied()
    }

    /// Goes on after a gap. All before it has been stored.
    pub fn skip_to(&mut self, revision: i64) {
        self.place.revision = revision;
        self.place.digest = None;
        self.unbroken_since = revision;
        self.use_up_readings();
    }

    /// Of the last revision that was received, if that is known.
    fn last_digest(&self) -> Option<Digest> {
        let last = self.batch.revisions.last();
        last.map(|last| last.digest(&self.digest_key))
            .or(self.place.digest)
    }

    /// Whether etcd now has other events under the number of the last revision that was received.
    pub fn is_contradicted_by(&self, repeat: &Revision) -> bool {
        let known = self
            .last_digest()
            .filter(|_| repeat.number == self.place.revision);
        known.is_some_and(|digest| digest != repeat.digest(&self.digest_key))
    }

    /// The furthest that this history is known to have come.
    pub fn highest_revision(&self) -> i64 {
        let read = self.readings.back().map(|reading| reading.revision);
        let noted = self.place.head.map(|head| head.revision);
        read.into_iter()
            .chain(noted)
            .fold(self.place.revision.max(self.place.base_revision), i64::max)
    }

    /// Whether etcd is known to have revisions that have not been received.
    pub fn is_behind(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.batch_bytes >= FULL_BYTES
    }

    pub fn is_flushed(&self) -> bool {
        self.stored.revision == self.place.revision
    }

    pub fn take(&mut self) -> Flush {
        self.batch_bytes = 0;
        self.place.digest = self.last_digest();
        let owed = self.place.head.map_or(0, |head| head.revision);
        Flush {
            timeline: self.place.timeline.clone(),
            batch: mem::take(&mut self.batch),
            head: Head {
                revision: self.place.revision,
                time: self.place.confirmed_at,
            },
            unbroken_since: self.unbroken_since,
            may_write_head: self.place.revision >= owed,
        }
    }

    /// A [`Flush`] is in the store. `stored_time` is the latest time that the store now gives for its
    /// revisions, if it gives a new one.
    pub fn note_stored(&mut self, flush: &Flush, stored_time: Option<Timestamp>) {
        // A timeline can end while its last head is being written.
        if flush.timeline != self.place.timeline {
            return;
        }
        self.stored.unbroken_since = flush.unbroken_since;
        self.stored.revision = flush.head.revision;
        self.stored.time = stored_time.unwrap_or(self.stored.time);
        self.safe_until = flush.head.time;
    }
}
