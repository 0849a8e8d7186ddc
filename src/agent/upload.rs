//! The `snapshot` step: streams snapshot → checksum → zstd → age → multipart upload.
//!
//! The stages overlap, and bounded channels between them keep memory constant. The object is
//! published only after the snapshot's own checksum has held, and is deleted again if its manifest
//! cannot be stored.

use std::time::Duration;

use etcd_client::Client;
use object_store::ObjectStoreExt;
use tokio::{sync::mpsc, task::spawn_blocking, time::timeout};

use super::{
    encode::SnapshotEncoder,
    error::Error,
    manifest::{BackupManifest, Compression, MANIFEST_FORMAT},
    member::{self, ChosenMember, QUEUED_CHUNKS},
    parts::{ObjectSummary, PartWriter, send_parts},
    storage::ObjectStorage,
    task::{Report, Task},
};
use crate::model::status::now;

const QUEUED_PARTS: usize = 1;
const ABORT_TIMEOUT: Duration = Duration::from_secs(10);

pub async fn upload(task: &Task) -> Result<Report, Error> {
    let storage = ObjectStorage::open(task)?;
    let source = task.member.as_ref().ok_or(Error::NoMember)?;
    let ChosenMember { mut client, status } = member::choose(source).await?;
    let header = status.header().ok_or(Error::NoResponseHeader)?;

    let encoder = SnapshotEncoder::for_task(task);
    let object = put_snapshot(&storage, &mut client, encoder, status.db_size()).await?;

    let compression = if task.compression {
        Some(Compression::Zstd)
    } else {
        None
    };
    let manifest = BackupManifest {
        format: MANIFEST_FORMAT,
        cluster: task.source.clone(),
        cluster_id: format!("{:x}", header.cluster_id()),
        created_at: now(),
        etcd_version: status.version().into(),
        etcd_revision: header.revision(),
        size: object.size,
        sha256: object.sha256,
        compression,
        age_recipient: task.recipient.clone(),
    };
    put_manifest(&storage, &manifest).await?;

    Ok(Report {
        size: Some(manifest.size),
        sha256: Some(manifest.sha256),
        etcd_version: Some(manifest.etcd_version),
        etcd_revision: Some(manifest.etcd_revision),
        cluster_id: Some(manifest.cluster_id),
        ..Report::default()
    })
}

async fn put_snapshot(
    storage: &ObjectStorage,
    etcd: &mut Client,
    encoder: SnapshotEncoder,
    database_size: i64,
) -> Result<ObjectSummary, Error> {
    let started = storage.client.put_multipart(&storage.object).await;
    let mut upload = started.map_err(|error| storage.explain(&error))?;

    let (chunk_sender, chunk_receiver) = mpsc::channel(QUEUED_CHUNKS);
    let (part_sender, part_receiver) = mpsc::channel(QUEUED_PARTS);
    let database_size = usize::try_from(database_size).map_err(Error::InvalidDatabaseSize)?;
    let parts = PartWriter::new(part_sender, database_size);

    let encoding = spawn_blocking(move || encoder.encode(chunk_receiver, parts));
    let reading = member::read_snapshot(etcd, chunk_sender);
    let sending = send_parts(&mut *upload, part_receiver);
    let (read, sent) = tokio::join!(reading, sending);
    let sent = sent.map_err(|error| storage.explain(&error));
    let encoded = encoding.await?;

    // A stage that fails makes its neighbours fail too, so errors are taken in the order of cause.
    match sent.and(read).and(encoded) {
        Ok(object) => {
            let completed = upload.complete().await;
            completed.map_err(|error| storage.explain(&error))?;
            Ok(object)
        }
        Err(error) => {
            timeout(ABORT_TIMEOUT, upload.abort()).await.ok();
            Err(error)
        }
    }
}

async fn put_manifest(storage: &ObjectStorage, manifest: &BackupManifest) -> Result<(), Error> {
    let text = manifest.to_text();
    if let Err(error) = storage.client.put(&storage.manifest, text.into()).await {
        storage.delete().await.ok();
        return Err(storage.explain(&error));
    }
    Ok(())
}
