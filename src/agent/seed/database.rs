//! Makes a snapshot's database that of a new cluster. Its keys stay where they are, and only a few
//! pages are added to the file.

use std::{collections::BTreeMap, fs::File, path::Path};

use super::member::{FIRST_INDEX, FIRST_TERM, FirstMember};
use crate::agent::{
    bolt::{Database, Row},
    bolt_writer::DatabaseWriter,
    error::{Damage, Error},
    rebuild::{COMPACTION_MARKS, KEYS, META, Position, SCHEDULED_COMPACTION},
};

const MEMBERS: &[u8] = b"members";
const REMOVED_MEMBERS: &[u8] = b"members_removed";
/// The rows of [`META`] that say which entry of the log was applied last.
const APPLIED_INDEX: &[u8] = b"consistent_index";
const APPLIED_TERM: &[u8] = b"term";

type Meta = BTreeMap<Vec<u8>, Vec<u8>>;

/// With a `revision_bump`, the revision goes up by so much, and all history counts as compacted.
pub fn adopt(path: &Path, member: &FirstMember, revision_bump: Option<i64>) -> Result<(), Error> {
    let file = File::options().read(true).write(true).open(path)?;
    let database = Database::open(&file).ok_or(Damage::NotADatabase)?;
    let buckets = database.buckets()?;
    let bucket = |name: &[u8]| {
        let found = buckets.iter().find(|bucket| bucket.key == name);
        found.ok_or(Damage::NotADatabase)
    };

    let mut writer = DatabaseWriter::reopen(&file, &database)?;
    for bucket in &buckets {
        // etcd would crash on a page that is damaged, and could not say why.
        database.check(bucket)?;
        writer.keep_bucket(bucket.clone());
    }

    let rows = database.rows(bucket(META)?);
    let meta = rows.map(|row| row.map(|row| (row.key, row.value)));
    let mut meta: Meta = meta.collect::<Result<_, _>>()?;
    meta.insert(APPLIED_INDEX.into(), FIRST_INDEX.to_be_bytes().into());
    meta.insert(APPLIED_TERM.into(), FIRST_TERM.to_be_bytes().into());

    if let Some(bump) = revision_bump {
        let mut edge = database.right_edge(bucket(KEYS)?)?;
        let revision = latest_revision(edge.rows.last(), &meta)?.saturating_add(bump);
        let key = Position { revision, index: 0 }.to_bytes();
        meta.insert(SCHEDULED_COMPACTION.into(), key.clone());
        edge.rows.push(Row {
            key,
            value: Vec::new(),
        });
        writer.replace_right_edge(KEYS, edge)?;
    }

    for (key, value) in meta {
        writer.add(Row { key, value })?;
    }
    writer.end_bucket(META)?;
    writer.add(Row {
        key: member.hex_id().into_bytes(),
        value: member.to_json(),
    })?;
    writer.end_bucket(MEMBERS)?;
    writer.end_bucket(REMOVED_MEMBERS)?;
    writer.finish().map_err(Error::WriteSnapshot)
}

/// A compaction can have removed the rows of the last revisions, so its marks count too.
fn latest_revision(last_row: Option<&Row>, meta: &Meta) -> Result<i64, Damage> {
    let marks = COMPACTION_MARKS.iter().filter_map(|mark| meta.get(*mark));
    let mut latest = 0;
    for position in marks.chain(last_row.map(|row| &row.key)) {
        latest = latest.max(Position::parse(position)?.revision);
    }
    Ok(latest)
}
