//! The `stage` step: makes one object of what a restore is to read, for a Job that may hold no key.
//!
//! It is encrypted to a key that serves for this restore alone.

use std::{
    fs::File,
    io::{Read, Take},
    path::Path,
};

use aws_lc_rs::digest::{Context, SHA256};
use object_store::ObjectStoreExt;
use tokio::{sync::mpsc, task::spawn_blocking};

use super::{
    encode::SnapshotEncoder,
    error::Error,
    fetch,
    parts::{PartWriter, send_parts},
    progress::{ProgressLog, Stage},
    storage::ObjectStorage,
    task::{Report, SNAPSHOT, Task},
};

const CHUNK_BYTES: u64 = 1 << 20;
const QUEUED_CHUNKS: usize = 4;
/// A database's size is a multiple of this. What is left over is a checksum.
const BLOCK_BYTES: u64 = 512;

pub async fn stage(task: &Task) -> Result<Report, Error> {
    let staging = task.staging.as_ref().ok_or(Error::UnknownTask)?;
    let storage = ObjectStorage::at(&staging.location, &task.keys)?;
    let report = fetch::to_file(task, Path::new(SNAPSHOT)).await?;

    let file = File::open(Path::new(SNAPSHOT))?;
    let size = file.metadata()?.len() / BLOCK_BYTES * BLOCK_BYTES;
    let (chunk_sender, chunks) = mpsc::channel(QUEUED_CHUNKS);
    let (part_sender, parts) = mpsc::channel(1);
    let writer = PartWriter::new(
        part_sender,
        usize::try_from(size).map_err(Error::InvalidDatabaseSize)?,
    );
    let encoder = SnapshotEncoder::for_task(task);

    let begun = storage.client.put_multipart(&storage.object).await;
    let mut upload = begun.map_err(|error| storage.explain(&error))?;
    let reading = spawn_blocking(move || send_with_checksum(file.take(size), &chunk_sender));
    let encoding = spawn_blocking(move || encoder.encode(chunks, writer));
    let sent = send_parts(&mut *upload, parts)
        .await
        .map_err(|error| storage.explain(&error));
    let summary = match sent.and(reading.await?).and(encoding.await?) {
        Ok(summary) => summary,
        Err(error) => {
            upload.abort().await.ok();
            return Err(error);
        }
    };
    upload
        .complete()
        .await
        .map_err(|error| storage.explain(&error))?;
    Ok(Report {
        sha256: Some(summary.sha256),
        ..report
    })
}

/// Sends a database as etcd sends a snapshot. A receiver that goes away has an error of its own.
fn send_with_checksum(
    mut database: Take<File>,
    chunks: &mpsc::Sender<Vec<u8>>,
) -> Result<(), Error> {
    let mut hash = Context::new(&SHA256);
    let mut progress = ProgressLog::of(Stage::UploadStaged);
    loop {
        let mut chunk = Vec::new();
        database
            .by_ref()
            .take(CHUNK_BYTES)
            .read_to_end(&mut chunk)?;
        progress.add(chunk.len(), database.limit());
        hash.update(&chunk);
        if chunk.is_empty() || chunks.blocking_send(chunk).is_err() {
            break;
        }
    }
    chunks.blocking_send(hash.finish().as_ref().to_vec()).ok();
    Ok(())
}
