//! The `snapshot` step: streams snapshot → checksum → zstd → age → multipart upload.
//!
//! The stages overlap, and bounded channels between them keep memory constant. `write_once` publishes
//! the object, and only after the snapshot's own checksum has held.

use object_store::MultipartUpload;
use tokio::{sync::mpsc, task::spawn_blocking};

use super::{
    auth_state::auth_state,
    encode::SnapshotEncoder,
    error::Error,
    log::clock,
    manifest::{BackupManifest, BaseFacts, Compression, MANIFEST_FORMAT},
    member::{self, ChosenMember, QUEUED_CHUNKS},
    parts::{ObjectSummary, PartWriter, send_parts},
    storage::ObjectStorage,
    task::{Report, Task},
    write_once::{Snapshotter, store_once},
};
use crate::model::status::now;

const QUEUED_PARTS: usize = 1;

pub async fn upload(task: &Task) -> Result<Report, Error> {
    let storage = ObjectStorage::open(task)?;
    store_once(&storage, task, async |source| {
        Ok(MemberSnapshotter {
            member: member::choose(source).await?,
            storage: &storage,
            task,
        })
    })
    .await
}

struct MemberSnapshotter<'a> {
    member: ChosenMember,
    storage: &'a ObjectStorage,
    task: &'a Task,
}

impl Snapshotter for MemberSnapshotter<'_> {
    async fn send(&mut self, upload: &mut dyn MultipartUpload) -> Result<BackupManifest, Error> {
        // This comes first, so that a change during the snapshot calls for another.
        let mut auth = None;
        if self.task.is_base {
            auth = member::call(auth_state(self.member.channel.clone())).await?;
        }
        let object = self.stream(upload).await?;
        let mut base = None;
        if self.task.is_base {
            base = Some(self.base_facts(auth).await?);
        }

        let status = &self.member.status;
        let header = status.header().ok_or(Error::NoResponseHeader)?;
        Ok(BackupManifest {
            format: MANIFEST_FORMAT,
            cluster: self.task.source.clone(),
            cluster_id: format!("{:x}", header.cluster_id()),
            created_at: now(),
            etcd_version: status.version().into(),
            etcd_revision: header.revision(),
            size: object.size,
            sha256: object.sha256,
            compression: self.task.compression.then_some(Compression::Zstd),
            age_recipient: self.task.recipient.clone(),
            base,
        })
    }
}

impl MemberSnapshotter<'_> {
    async fn base_facts(&mut self, auth_state: Option<String>) -> Result<BaseFacts, Error> {
        let status = self.member.status_after_snapshot().await?;
        Ok(BaseFacts {
            last_revision: status.header().ok_or(Error::NoResponseHeader)?.revision(),
            taken_at: clock::now(),
            auth_state,
        })
    }

    async fn stream(&mut self, upload: &mut dyn MultipartUpload) -> Result<ObjectSummary, Error> {
        let (chunk_sender, chunk_receiver) = mpsc::channel(QUEUED_CHUNKS);
        let (part_sender, part_receiver) = mpsc::channel(QUEUED_PARTS);
        let database_size = self.member.status.db_size();
        let database_size = usize::try_from(database_size).map_err(Error::InvalidDatabaseSize)?;
        let parts = PartWriter::new(part_sender, database_size);

        let encoder = SnapshotEncoder::for_task(self.task);
        let encoding = spawn_blocking(move || encoder.encode(chunk_receiver, parts));
        let reading = member::read_snapshot(&mut self.member.client, chunk_sender);
        let sending = send_parts(upload, part_receiver);
        let (read, sent) = tokio::join!(reading, sending);
        let sent = sent.map_err(|error| self.storage.explain(&error));
        let encoded = encoding.await?;

        // A stage that fails makes its neighbours fail too, so errors are taken in the order of cause.
        sent.and(read).and(encoded)
    }
}
