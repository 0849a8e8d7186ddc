//! Seeded logs with holes, overlaps and damage. A point is restored exactly, or not at all.

use std::{collections::BTreeMap, fs};

use age::secrecy::ExposeSecret;
use fastrand::Rng;

use super::{
    Keyspace, Rebuilt, Source,
    rows::{ALARMS, Event, KEYS, LEASES, META, Position},
    spool::Spool,
};
use crate::{
    agent::{
        bolt::{Database, Row},
        bolt_writer::DatabaseWriter,
        checksum::append_checksum,
        error::Error,
        log::{
            block::Encoding,
            revision::KeyValue,
            test_log::{Model, TIMELINE, TestLog, time_of},
            windows::spans,
        },
    },
    model::recovery::RecoveryTarget,
};

fn row(key: &str, value: &str) -> Row {
    Row {
        key: key.into(),
        value: value.into(),
    }
}

/// A snapshot with all history up to `revision`, a user and an alarm.
fn snapshot(model: &Model, revision: i64, version: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = DatabaseWriter::create(file.path()).unwrap();
    for made in model.between(0, revision) {
        for (index, pair) in (0..).zip(made.events) {
            let position = Position {
                revision: made.number,
                index,
            };
            writer.add(Event { position, pair }.to_row()).unwrap();
        }
    }
    for bucket in [KEYS, LEASES, META] {
        writer.end_bucket(bucket).unwrap();
    }
    let others = [
        (ALARMS, row("NOSPACE", "")),
        (b"authUsers", row("alice", "hash")),
        (b"cluster", row("clusterVersion", version)),
    ];
    for (bucket, row) in others {
        writer.add(row).unwrap();
        writer.end_bucket(bucket).unwrap();
    }
    writer.finish().unwrap();
    append_checksum(file.path()).unwrap();
    fs::read(file.path()).unwrap()
}

async fn add_base(log: &TestLog, model: &Model, revision: i64) -> String {
    log.add_base(
        TIMELINE,
        revision,
        revision,
        snapshot(model, revision, "3.5.0"),
    )
    .await
}

async fn rebuild(
    log: &TestLog,
    target: RecoveryTarget,
    identity: Option<&str>,
) -> Result<Rebuilt, Error> {
    let scratch = tempfile::tempdir().unwrap();
    let source = Source {
        folder: log.folder.clone(),
        identity,
        scratch: scratch.path(),
        is_in_job: false,
    };
    source.rebuild(&target).await
}

fn at(revision: i64) -> RecoveryTarget {
    RecoveryTarget {
        revision: Some(revision),
        ..RecoveryTarget::default()
    }
}

/// Writes the database, and reads its keys and its revision back.
fn written(keyspace: Keyspace) -> (i64, BTreeMap<Vec<u8>, KeyValue>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    keyspace.write(file.path(), false).unwrap();
    let database = Database::open(file.as_file()).unwrap();
    assert_eq!(database.get("authUsers", "alice"), Some("hash".into()));
    assert_eq!(database.get("alarm", "NOSPACE"), None);

    let again =
        Keyspace::open(file.path(), Spool::new(tempfile::tempfile().unwrap(), None)).unwrap();
    let mut keys = BTreeMap::new();
    let collect = |pair: KeyValue, _| {
        keys.insert(pair.key.clone(), pair);
        Ok(())
    };
    again.for_each_key(collect).unwrap();
    (again.revision, keys)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_point_in_a_window_is_exact_and_every_other_is_refused() {
    let (mut restored, mut refused) = (0, 0);
    for seed in 0..25 {
        let mut random = Rng::with_seed(seed);
        let model = Model::random(seed, 60);
        let log = TestLog::new().await;
        let mut next = 2;
        while next <= 60 {
            let last = (next + random.i64(0..6)).min(60);
            // One in ten is lost, and a second recorder repeats some revisions.
            if random.u8(..10) > 0 {
                log.add_segment(&model, (next - random.i64(0..3)).max(2), last)
                    .await;
            }
            next = last + 1;
        }
        log.set_head(60, time_of(70)).await;
        for _ in 0..3 {
            // The file is somewhere between the two revisions of its manifest.
            let (revision, behind, ahead) = (random.i64(3..55), random.i64(0..3), random.i64(0..3));
            log.add_base(
                TIMELINE,
                revision - behind,
                revision + ahead,
                snapshot(&model, revision, "3.5.0"),
            )
            .await;
        }

        let windows = spans(&log.catalog().await);
        for revision in random.choose_multiple(1..=62, 6) {
            let by_time = RecoveryTarget {
                time: Some(time_of(revision.min(60))),
                ..RecoveryTarget::default()
            };
            let (target, revision) = if random.bool() {
                (at(revision), revision)
            } else {
                (by_time, revision.min(60))
            };
            let is_offered = windows
                .iter()
                .any(|span| (span.first_revision..=span.last_revision).contains(&revision));
            match rebuild(&log, target, None).await {
                Ok(rebuilt) => {
                    assert_eq!(rebuilt.reached.revision, revision, "seed {seed}");
                    assert!(
                        written(rebuilt.keyspace) == (revision, model.keys_at(revision)),
                        "seed {seed}"
                    );
                    restored += 1;
                }
                Err(error) => {
                    assert!(!is_offered, "seed {seed}, revision {revision}: {error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(restored > 30 && refused > 30, "{restored} and {refused}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_object_is_passed_over_where_another_will_do() {
    let model = Model::random(1, 20);
    let log = TestLog::new().await;
    add_base(&log, &model, 1).await;
    let newest_base = add_base(&log, &model, 12).await;
    let pack = log.add_segment(&model, 2, 20).await;
    log.add_segment(&model, 2, 9).await;
    log.add_segment(&model, 10, 20).await;
    let size = snapshot(&model, 12, "3.5.0").len();
    for file in [newest_base, pack] {
        log.folder.write(&file, vec![7; size].into()).await.unwrap();
    }

    let rebuilt = rebuild(&log, at(15), None).await.unwrap();
    assert!(written(rebuilt.keyspace) == (15, model.keys_at(15)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_base_of_another_history_is_never_joined_to_the_log() {
    let model = Model::random(1, 20);
    let mut one_value_differs = Model::random(1, 20);
    let is_put = |event: &&mut KeyValue| !event.is_delete();
    one_value_differs.revisions[8]
        .events
        .iter_mut()
        .find(is_put)
        .unwrap()
        .value
        .push(1);

    // Without revision 10, the log has nothing in common with the base, and only what follows tells.
    for (other, first_logged) in [(one_value_differs, 2), (Model::random(2, 20), 11)] {
        let log = TestLog::new().await;
        log.add_segment(&model, first_logged, 20).await;
        add_base(&log, &other, 10).await;
        let error = rebuild(&log, at(20), None).await.err().unwrap();
        assert!(error.to_string().contains("does not follow"), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[expect(deprecated, reason = "see `Recipient`")]
async fn an_encrypted_log_needs_its_key_and_is_not_called_damaged_without_it() {
    let (key, other) = (
        age::x25519::Identity::generate(),
        age::x25519::Identity::generate(),
    );
    let model = Model::random(1, 9);
    let mut log = TestLog::new().await;
    log.encoding = Encoding {
        compression: true,
        recipient: Some(key.to_public().to_string()),
    };
    add_base(&log, &model, 1).await;
    log.add_segment(&model, 2, 9).await;

    assert!(matches!(
        rebuild(&log, at(9), None).await,
        Err(Error::NoIdentity)
    ));
    let wrong = rebuild(&log, at(9), Some(other.to_string().expose_secret())).await;
    assert!(matches!(wrong, Err(Error::WrongIdentity)));
    let both = format!(
        "{}\r\n{}\r\n",
        other.to_string().expose_secret(),
        key.to_string().expose_secret()
    );
    assert!(
        written(rebuild(&log, at(9), Some(&both)).await.unwrap().keyspace) == (9, model.keys_at(9))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_database_of_an_unknown_minor_version_is_not_written_to() {
    let log = TestLog::new().await;
    log.add_base(TIMELINE, 5, 5, snapshot(&Model::random(1, 5), 5, "3.8.0"))
        .await;
    assert!(matches!(
        rebuild(&log, at(5), None).await,
        Err(Error::UnknownLayout { minor: 8 })
    ));
}

#[test]
fn a_database_with_any_byte_changed_is_read_or_refused_and_never_panics() {
    let sound = snapshot(&Model::random(4, 200), 200, "3.5.0");
    let mut random = Rng::with_seed(1);
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut refused = 0;
    for _ in 0..300 {
        let mut changed = sound.clone();
        // Headers and elements are at the start of a page.
        for _ in 0..8 {
            changed[random.usize(2..sound.len() / 4096) * 4096 + random.usize(..48)] =
                random.u8(..);
        }
        fs::write(file.path(), changed).unwrap();
        refused += usize::from(
            Keyspace::open(file.path(), Spool::new(tempfile::tempfile().unwrap(), None)).is_err(),
        );
    }
    assert!(refused > 30, "{refused}");
}

#[test]
fn a_tree_of_three_levels_is_read_back_in_order() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = DatabaseWriter::create(file.path()).unwrap();
    // Each fills a leaf, and 101 leaves are one more than a branch takes.
    let rows: Vec<_> = (0..101)
        .map(|number| row(&format!("{number:03}"), &"v".repeat(20_000)))
        .collect();
    for row in &rows {
        writer.add(row.clone()).unwrap();
    }
    writer.end_bucket(KEYS).unwrap();
    writer.finish().unwrap();

    let database = Database::open(file.as_file()).unwrap();
    let read: Result<Vec<_>, _> = database.rows(&database.buckets().unwrap()[0]).collect();
    assert!(read.unwrap() == rows);
    assert_eq!(database.get("key", "100").unwrap().len(), 20_000);
}
