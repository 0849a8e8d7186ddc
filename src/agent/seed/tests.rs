use std::{collections::BTreeMap, path::PathBuf};

use prost::Message;
use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::agent::{
    bolt::{Database, Row},
    bolt_writer::DatabaseWriter,
    error::Damage,
    raft::{Snapshot, SnapshotFile},
    rebuild::{KEYS, META, Position},
};

const SNAPSHOT: &str = "tests/releases/6db2986/backups/plain.db";
/// What etcdutl makes of that snapshot. The README there has the command.
const BY_ETCDUTL: &str = "tests/etcdutl";

fn read(path: impl AsRef<Path>) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn seed(revision_bump: Option<i64>) -> SeedTask {
    SeedTask {
        name: "seed".into(),
        peer_url: "https://seed.example.com:2380".into(),
        cluster_token: "token".into(),
        revision_bump,
    }
}

struct MemberFolder(TempDir);

impl MemberFolder {
    fn with_database(bytes: &[u8]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(folder.path("snap")).unwrap();
        fs::write(folder.path("snap/db"), bytes).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("data/member").join(name)
    }

    fn buckets(&self) -> BTreeMap<Vec<u8>, Vec<Row>> {
        let file = File::open(self.path("snap/db")).unwrap();
        let database = Database::open(&file).unwrap();
        let with_rows = |bucket: Row| {
            let rows = database.rows(&bucket).map(Result::unwrap).collect();
            (bucket.key, rows)
        };
        database
            .buckets()
            .unwrap()
            .into_iter()
            .map(with_rows)
            .collect()
    }
}

fn read_snapshot_file(bytes: &[u8]) -> (Value, Vec<u8>) {
    let file = SnapshotFile::decode(bytes).unwrap();
    let snapshot = Snapshot::decode(file.data.as_slice()).unwrap();
    let store: Value = serde_json::from_slice(&snapshot.old_store).unwrap();
    (store["Root"].clone(), snapshot.position.encode_to_vec())
}

#[test]
fn a_member_gets_what_etcdutl_would_give_it() {
    let ours = MemberFolder::with_database(&read(SNAPSHOT));
    make_member(&ours.path(""), &seed(Some(1000))).unwrap();

    let theirs = MemberFolder::with_database(&read(format!("{BY_ETCDUTL}/db")));
    assert_eq!(ours.buckets(), theirs.buckets());

    let log = read(ours.path("wal").join(first_log::LOG_NAME));
    let their_log = read(format!("{BY_ETCDUTL}/log"));
    assert_eq!(log[..their_log.len()], their_log);
    assert!(log[their_log.len()..].iter().all(|byte| *byte == 0));

    assert_eq!(
        read_snapshot_file(&read(ours.path("snap").join(first_log::SNAPSHOT_NAME))),
        read_snapshot_file(&read(format!("{BY_ETCDUTL}/snap"))),
    );
}

fn row_at(revision: i64, value_bytes: usize) -> Row {
    Row {
        key: Position { revision, index: 0 }.to_bytes(),
        value: vec![7; value_bytes],
    }
}

fn folder_with(keys: &[Row], meta: &[Row]) -> MemberFolder {
    let folder = MemberFolder::with_database(b"");
    let mut writer = DatabaseWriter::create(&folder.path("snap/db")).unwrap();
    for (name, rows) in [(KEYS, keys), (META, meta)] {
        for row in rows {
            writer.add(row.clone()).unwrap();
        }
        writer.end_bucket(name).unwrap();
    }
    writer.finish().unwrap();
    folder
}

#[test]
fn every_key_stays_in_a_tree_of_any_depth() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [0, 1, 5, 50, 700] {
        for bump in [None, Some(1000)] {
            let revisions = 1..=count;
            let mut keys: Vec<_> = revisions
                .map(|revision| row_at(revision, random.usize(..20_000)))
                .collect();
            let folder = folder_with(&keys, &[]);
            make_member(&folder.path(""), &seed(bump)).unwrap();

            keys.extend(bump.map(|bump| row_at(count + bump, 0)));
            assert!(folder.buckets()[KEYS] == keys, "{count} keys, {bump:?}");
        }
    }
}

#[test]
fn the_revision_rises_above_one_that_only_a_compaction_remembers() {
    let mark = Row {
        key: b"finishedCompactRev".into(),
        value: row_at(5000, 0).key,
    };
    let folder = folder_with(&[row_at(3, 1)], &[mark]);
    make_member(&folder.path(""), &seed(Some(1000))).unwrap();
    assert_eq!(folder.buckets()[KEYS], [row_at(3, 1), row_at(6000, 0)]);
}

#[test]
fn a_database_with_any_page_blanked_or_misplaced_gets_no_log() {
    const PAGE: usize = 4096;
    let keys: Vec<_> = (1..50).map(|revision| row_at(revision, 4000)).collect();
    let sound = read(folder_with(&keys, &[]).path("snap/db"));
    let is_node = |page: &usize| sound[page * PAGE..][..8] == (*page as u64).to_le_bytes();
    let nodes: Vec<usize> = (3..sound.len() / PAGE).filter(is_node).collect();
    assert!(nodes.len() > 8, "{nodes:?}");

    let first_leaf = &sound[3 * PAGE..4 * PAGE];
    for page in &nodes[1..] {
        for damage in [&[0; PAGE], &[0xff; PAGE], first_leaf] {
            let mut bytes = sound.clone();
            bytes[page * PAGE..][..PAGE].copy_from_slice(damage);

            let folder = MemberFolder::with_database(&bytes);
            let result = make_member(&folder.path(""), &seed(Some(1000)));
            let is_refused = matches!(result, Err(Error::Damaged(Damage::NotADatabase)));
            assert!(is_refused, "page {page}: {result:?}");
            assert!(!folder.path("wal").exists());
        }
    }
}
