//! The keys of a base, as revisions of the log change them.
//!
//! Only the keys' names are in memory. Values stay in the base, or in the spool, and are read a
//! second time when it is known which of them are the last of their keys.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    mem,
    path::Path,
};

use prost::Message;

use super::{
    rows::{
        ALARMS, COMPACTION_MARKS, Event, KEYS, LAST_KNOWN_MINOR, LEASES, Lease, META, Position,
    },
    spool::Spool,
};
use crate::agent::{
    bolt::{Database, Row, Rows},
    bolt_writer::DatabaseWriter,
    error::{Damage, Error},
    log::{
        block::Block,
        revision::{KeyValue, Revision},
        segment::MAX_REVISION,
    },
    progress::{ProgressLog, Stage},
};

/// For a lease that was revoked before the recorder could ask for its TTL. It was short-lived.
const UNKNOWN_TTL_SECONDS: i64 = 60;

pub struct Keyspace {
    base: File,
    spool: Spool,
    live: HashMap<Vec<u8>, LiveKey>,
    /// For each event so far, those of the base first: whether it is the value of a live key.
    is_current: Vec<bool>,

    /// The base's last revision that has rows. The log must have the same, if it has that revision.
    base_ending: Vec<Event>,
    ttls: HashMap<i64, i64>,
    pub revision: i64,
}

struct LiveKey {
    event_number: usize,
    create_revision: i64,
    version: i64,
}

impl Keyspace {
    /// `base` is a snapshot.
    pub fn open(base: &Path, spool: Spool) -> Result<Self, Error> {
        let file = File::open(base)?;
        let database = Database::open(&file).ok_or(Damage::NotADatabase)?;
        if let Some(version) = database.written_by()
            && version.minor > LAST_KNOWN_MINOR
        {
            return Err(Error::UnknownLayout {
                minor: version.minor,
            });
        }

        let mut keyspace = Self {
            base: file.try_clone()?,
            spool,
            live: HashMap::new(),
            is_current: Vec::new(),

            base_ending: Vec::new(),
            ttls: HashMap::new(),
            // That of an empty etcd.
            revision: 1,
        };
        for row in rows_of(&database, KEYS)?.logged_as(Stage::ReadKeys) {
            keyspace.add_from_base(Event::parse(&row?)?);
        }
        for row in rows_of(&database, LEASES)? {
            let lease = Lease::decode(row?.value.as_slice()).map_err(|_| Damage::NotADatabase)?;
            keyspace.ttls.insert(lease.id, lease.ttl);
        }
        // Compaction can have taken the rows of the last revisions.
        for row in rows_of(&database, META)? {
            let row = row?;
            if COMPACTION_MARKS.contains(&row.key.as_slice()) {
                keyspace.revision = keyspace.revision.max(Position::parse(&row.value)?.revision);
            }
        }
        if keyspace.revision >= MAX_REVISION {
            return Err(Damage::NotADatabase.into());
        }
        Ok(keyspace)
    }

    fn add_from_base(&mut self, event: Event) {
        self.note(&event.pair);

        if event.position.revision > self.revision {
            self.revision = event.position.revision;
            self.base_ending.clear();
        }
        self.base_ending.push(event);
    }

    /// Makes an event the latest of its key, and gives what the key was before.
    fn note(&mut self, pair: &KeyValue) -> Option<LiveKey> {
        let live = LiveKey {
            event_number: self.is_current.len(),
            create_revision: pair.create_revision,
            version: pair.version,
        };
        self.is_current.push(!pair.is_delete());
        let before = if pair.is_delete() {
            self.live.remove(&pair.key)
        } else if let Some(known) = self.live.get_mut(&pair.key) {
            Some(mem::replace(known, live))
        } else {
            self.live.insert(pair.key.clone(), live)
        };
        if let Some(before) = &before {
            self.is_current[before.event_number] = false;
        }
        before
    }

    /// Comes before the block's revisions are applied.
    pub fn begin_block(&mut self, block: &Block) -> Result<(), Error> {
        self.spool
            .add(block, self.revision + 1, self.is_current.len())
    }

    /// A revision that the keys have already is only compared. `ttls` are those of its block.
    pub fn apply(&mut self, revision: &Revision, ttls: &BTreeMap<i64, i64>) -> Result<(), Error> {
        let number = revision.number;
        if number <= self.revision {
            return Ok(self.compare_with_base(revision)?);
        }
        if number != self.revision + 1 || revision.events.is_empty() {
            return Err(Damage::DoesNotFollow(number).into());
        }

        for pair in &revision.events {
            let before = self.note(pair);
            if !follows(before, pair, number) {
                return Err(Damage::DoesNotFollow(number).into());
            }
            if let Some(ttl) = ttls.get(&pair.lease) {
                self.ttls.insert(pair.lease, *ttl);
            }
        }
        self.spool.note_applied(revision.events.len());
        self.revision = number;
        Ok(())
    }

    fn compare_with_base(&self, revision: &Revision) -> Result<(), Damage> {
        let is_same_revision = |event: &&Event| event.position.revision == revision.number;
        for event in self.base_ending.iter().take_while(is_same_revision) {
            if revision.events.get(event.position.index as usize) != Some(&event.pair) {
                return Err(Damage::DoesNotFollow(revision.number));
            }
        }
        Ok(())
    }

    /// Visits the value of each live key, with the TTL of its lease.
    pub fn for_each_key(
        &self,
        mut visit: impl FnMut(KeyValue, i64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.for_each_kept_event(|Event { pair, .. }| {
            if pair.is_delete() {
                return Ok(());
            }
            let ttl = self.ttl_of(pair.lease);
            visit(pair, ttl)
        })
    }

    fn ttl_of(&self, lease: i64) -> i64 {
        self.ttls
            .get(&lease)
            .copied()
            .unwrap_or(UNKNOWN_TTL_SECONDS)
    }

    /// The events that a compaction at the present revision would leave. The deletes of that revision
    /// are among them, because etcdutl takes a file's last row for its revision.
    fn for_each_kept_event(
        &self,
        mut visit: impl FnMut(Event) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut offer = |event: Event, is_current: &bool| {
            let is_last_delete = event.position.revision == self.revision && event.pair.is_delete();
            if *is_current || is_last_delete {
                visit(event)
            } else {
                Ok(())
            }
        };

        let database = Database::open(&self.base).ok_or(Damage::NotADatabase)?;
        let rows = rows_of(&database, KEYS)?.logged_as(Stage::UseKeys);
        for (row, is_current) in rows.zip(&self.is_current) {
            offer(Event::parse(&row?)?, is_current)?;
        }
        let mut progress = ProgressLog::of(Stage::UseKeys);
        for block in &self.spool.blocks {
            let events_left = self.is_current.len().saturating_sub(block.events.end);
            progress.add(block.events.len(), events_left as u64);
            let are_current = &self.is_current[block.events.clone()];
            if are_current.contains(&true) || block.revisions.contains(&self.revision) {
                for (event, is_current) in self.spool.read(block)?.into_iter().zip(are_current) {
                    offer(event, is_current)?;
                }
            }
        }
        Ok(())
    }

    /// Writes etcd's database file. Users and roles are the base's, and no alarm is carried over.
    pub fn write(self, path: &Path, drops_leases: bool) -> Result<(), Error> {
        let mut writer = DatabaseWriter::create(path)?;
        let mut leases = BTreeSet::new();
        self.for_each_kept_event(|event| {
            match event.pair.lease {
                0 => {}
                _ if drops_leases => return Ok(()),
                lease => leases.extend([lease.to_be_bytes()]),
            }
            writer.add(event.to_row()).map_err(Error::WriteSnapshot)
        })?;
        writer.end_bucket(KEYS)?;

        for id in leases.into_iter().map(i64::from_be_bytes) {
            writer.add(
                Lease {
                    id,
                    ttl: self.ttl_of(id),
                }
                .to_row(),
            )?;
        }
        writer.end_bucket(LEASES)?;
        writer.end_bucket(ALARMS)?;

        let database = Database::open(&self.base).ok_or(Damage::NotADatabase)?;
        for bucket in database.buckets()? {
            if [KEYS, LEASES, ALARMS].contains(&bucket.key.as_slice()) {
                continue;
            }
            let mut rows: Vec<_> = database.rows(&bucket).collect::<Result<_, _>>()?;
            if bucket.key == META {
                mark_compacted(&mut rows, self.revision);
            }
            for row in rows {
                writer.add(row)?;
            }
            writer.end_bucket(&bucket.key)?;
        }
        writer.finish().map_err(Error::WriteSnapshot)
    }
}

/// Whether etcd would have made this event of a key that was as `before`.
fn follows(before: Option<LiveKey>, pair: &KeyValue, revision: i64) -> bool {
    if pair.is_delete() {
        return before.is_some();
    }
    let (create_revision, version) = match before {
        Some(before) => (before.create_revision, before.version.saturating_add(1)),
        None => (revision, 1),
    };
    pair.create_revision == create_revision
        && pair.version == version
        && pair.mod_revision == revision
}

fn mark_compacted(meta: &mut Vec<Row>, revision: i64) {
    meta.retain(|row| !COMPACTION_MARKS.contains(&row.key.as_slice()));
    meta.extend(COMPACTION_MARKS.map(|mark| Row {
        key: mark.into(),
        value: Position { revision, index: 0 }.to_bytes(),
    }));
    meta.sort_by(|one, other| one.key.cmp(&other.key));
}

fn rows_of<'a>(database: &'a Database, bucket: &[u8]) -> Result<Rows<'a>, Damage> {
    let bucket = database
        .buckets()?
        .into_iter()
        .find(|row| row.key == bucket);
    Ok(database.rows(&bucket.ok_or(Damage::NotADatabase)?))
}
