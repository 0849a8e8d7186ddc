//! A model of etcd's keys, and a log of it in a store in memory.

use std::{collections::BTreeMap, sync::Arc};

use fastrand::Rng;
use jiff::Timestamp;
use object_store::memory::InMemory;

use super::{
    block::{Block, Encoding, LOG_FORMAT},
    catalog::{Catalog, path_in},
    clock::from_millis,
    documents::{HEAD_FILE, Head, TIMELINE_FILE, TimelineStart},
    folder::{Folder, ManifestCache},
    revision::{Batch, KeyValue, Revision},
    segment::SegmentName,
};
use crate::{
    agent::{
        manifest::{BackupManifest, BaseFacts},
        storage::ObjectStorage,
    },
    model::text,
};

pub const TIMELINE: &str = "a1";

/// Each revision is made a second after the one before.
pub fn time_of(revision: i64) -> Timestamp {
    from_millis(1_800_000_000_000 + revision * 1000)
}

pub struct Model {
    /// The first has the number 2, as in etcd.
    pub revisions: Vec<Revision>,
}

impl Model {
    pub fn random(seed: u64, last_revision: i64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut model = Self {
            revisions: Vec::new(),
        };
        let mut keys = BTreeMap::<Vec<u8>, KeyValue>::new();
        for number in 2..=last_revision {
            let mut events = Vec::new();
            for _ in 0..random.usize(1..4) {
                let key = vec![b'k', random.u8(..12)];
                let before = keys.remove(&key);
                if before.is_some() && random.u8(..3) == 0 {
                    events.push(KeyValue::deleted(key));
                    continue;
                }
                let longest = if random.u8(..20) == 0 { 50_000 } else { 30 };
                let pair = KeyValue {
                    key: key.clone(),
                    create_revision: before
                        .as_ref()
                        .map_or(number, |before| before.create_revision),
                    mod_revision: number,
                    version: before.map_or(1, |before| before.version + 1),
                    value: vec![random.u8(..); random.usize(1..longest)],
                    lease: random.i64(-1..2),
                };
                keys.insert(key, pair.clone());
                events.push(pair);
            }
            let made_by = time_of(number).as_millisecond();
            model.revisions.push(Revision {
                number,
                made_by,
                made_after: made_by - 500,
                events,
            });
        }
        model
    }

    pub fn between(&self, first: i64, last: i64) -> Vec<Revision> {
        let wanted = self
            .revisions
            .iter()
            .filter(|revision| (first..=last).contains(&revision.number));
        wanted.cloned().collect()
    }

    pub fn keys_at(&self, revision: i64) -> BTreeMap<Vec<u8>, KeyValue> {
        let events = self
            .between(0, revision)
            .into_iter()
            .flat_map(|revision| revision.events);
        let mut keys: BTreeMap<_, _> = events.map(|event| (event.key.clone(), event)).collect();
        keys.retain(|_, pair| !pair.is_delete());
        keys
    }
}

pub struct TestLog {
    pub folder: Folder,
    pub encoding: Encoding,
}

impl TestLog {
    pub async fn new() -> Self {
        let storage = ObjectStorage::whole(Arc::new(InMemory::new()), "memory".into());
        let log = Self {
            folder: Folder(storage),
            encoding: Encoding::default(),
        };
        log.begin(TIMELINE, 1, &[]).await;
        log
    }

    pub async fn begin(&self, timeline: &str, revision: i64, ancestors: &[&str]) {
        let start = TimelineStart {
            format: LOG_FORMAT,
            started_at: time_of(revision),
            start_revision: revision,
            ancestors: ancestors.iter().map(|id| id.to_string()).collect(),
            ..TimelineStart::default()
        };
        self.folder
            .write_json(&path_in(timeline, TIMELINE_FILE), &start)
            .await
            .unwrap();
    }

    pub fn block(&self, model: &Model, first: i64, last: i64) -> Block {
        let batch = Batch {
            revisions: model.between(first, last),
            leases: [(-1, 11), (1, 22)].into(),
        };
        Block::encode(&batch, 0xa1, "key", &self.encoding).unwrap()
    }

    /// Gives its path.
    pub async fn add_segment(&self, model: &Model, first: i64, last: i64) -> String {
        let path = path_in(TIMELINE, &name(first, last).file());
        self.folder
            .write(&path, self.block(model, first, last).bytes)
            .await
            .unwrap();
        path
    }

    pub async fn set_head(&self, revision: i64, time: Timestamp) {
        let path = path_in(TIMELINE, HEAD_FILE);
        self.folder
            .write_json(&path, &Head { revision, time })
            .await
            .unwrap();
    }

    /// The manifest says that its revision is from `first` to `last`. Gives its path.
    pub async fn add_base(
        &self,
        cluster_id: &str,
        first: i64,
        last: i64,
        bytes: Vec<u8>,
    ) -> String {
        let file = format!("{cluster_id}-{last}.db");
        let manifest = BackupManifest {
            format: 1,
            cluster: "team/orders".into(),
            cluster_id: cluster_id.into(),
            created_at: time_of(last),
            etcd_version: "3.5.30".into(),
            etcd_revision: first,
            size: bytes.len() as i64,
            sha256: text::digest(&bytes, 64),
            compression: None,
            age_recipient: None,
            base: Some(BaseFacts {
                last_revision: last,
                taken_at: time_of(last),
                auth_state: Some("off/1".into()),
            }),
        };
        self.folder.write(&file, bytes.into()).await.unwrap();
        self.folder
            .write_json(&format!("{file}.json"), &manifest)
            .await
            .unwrap();
        file
    }

    pub async fn catalog(&self) -> Catalog {
        self.folder
            .catalog(&mut ManifestCache::default())
            .await
            .unwrap()
    }
}

pub fn name(first: i64, last: i64) -> SegmentName {
    SegmentName {
        first_revision: first,
        last_revision: last,
        first_time: time_of(first),
        last_time: time_of(last),
        suffix: "seg",
    }
}
