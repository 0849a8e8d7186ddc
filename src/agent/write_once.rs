//! A stored object is written once and never replaced.
//!
//! A backup's object has a name of its own, so one that is there is that backup's, from before its
//! resource or its Job was made again. It is taken up. Otherwise the upload is published only if there
//! is still no object, and then its manifest, which says that the backup is finished.

use std::time::Duration;

use aws_lc_rs::digest::{Context, SHA256};
use futures::TryStreamExt;
use object_store::{
    Error as StoreError, MultipartUpload, ObjectMeta, ObjectStoreExt, PutMode, path::Path,
};
use tokio::time::timeout;
use uuid::Uuid;

use super::{
    error::Error,
    manifest::{BackupManifest, MAX_MANIFEST_BYTES},
    storage::ObjectStorage,
    storage_failure::is_bad_request,
    task::{Report, SnapshotSource, Task},
};

const ABORT_TIMEOUT: Duration = Duration::from_secs(10);

/// The source of a snapshot.
pub trait Snapshotter {
    /// Sends all parts of the object, and does not complete the upload.
    async fn send(&mut self, upload: &mut dyn MultipartUpload) -> Result<BackupManifest, Error>;
}

/// `connect` is called only if a snapshot is needed.
pub async fn store_once<S: Snapshotter>(
    storage: &ObjectStorage,
    task: &Task,
    connect: impl AsyncFnOnce(&SnapshotSource) -> Result<S, Error>,
) -> Result<Report, Error> {
    let Some(source) = &task.member else {
        return take_up(storage, task).await;
    };
    if is_stored(storage).await? {
        return take_up(storage, task).await;
    }

    let manifest = upload(storage, &mut connect(source).await?).await?;
    // The upload may have lost a race, or be the winner's own second try after a lost answer.
    let manifest = match manifest {
        Upload::Published(manifest) => manifest,
        Upload::Refused(manifest) if stored_sha256(storage).await? == manifest.sha256 => manifest,
        Upload::Refused(_) => return take_up(storage, task).await,
    };
    put_manifest(storage, &manifest).await?;
    Ok(report_of(manifest))
}

enum Upload {
    Published(BackupManifest),
    /// An object had appeared under the name.
    Refused(BackupManifest),
}

async fn upload(
    storage: &ObjectStorage,
    snapshotter: &mut impl Snapshotter,
) -> Result<Upload, Error> {
    let mut path = storage.object.clone();
    if storage.is_volume {
        path = Path::parse(format!("{path}.{}.part", Uuid::new_v4()))
            .map_err(Error::InvalidObjectKey)?;
    }
    let started = storage.client.put_multipart(&path).await;
    let mut upload = started.map_err(|error| storage.explain(&error))?;

    let result = match snapshotter.send(&mut *upload).await {
        Ok(manifest) => publish(storage, &mut *upload, &path, manifest).await,
        Err(error) => Err(error),
    };
    if !matches!(result, Ok(Upload::Published(_))) {
        timeout(ABORT_TIMEOUT, upload.abort()).await.ok();
        if storage.is_volume {
            storage.client.delete(&path).await.ok();
        }
    }
    result
}

async fn publish(
    storage: &ObjectStorage,
    upload: &mut dyn MultipartUpload,
    path: &Path,
    manifest: BackupManifest,
) -> Result<Upload, Error> {
    // For a store whose multipart uploads take no condition, such as GCS, this is the only guard.
    if is_stored(storage).await? {
        return Ok(Upload::Refused(manifest));
    }
    let mut published = upload.complete().await.map(drop);
    if published.is_ok() && storage.is_volume {
        published = rename_once(storage, path).await;
    }
    match published {
        Ok(()) => Ok(Upload::Published(manifest)),
        Err(StoreError::AlreadyExists { .. } | StoreError::Precondition { .. }) => {
            Ok(Upload::Refused(manifest))
        }
        Err(error) => Err(storage.explain(&error)),
    }
}

/// The condition needs hard links, which some network file systems lack.
async fn rename_once(storage: &ObjectStorage, from: &Path) -> object_store::Result<()> {
    match storage
        .client
        .rename_if_not_exists(from, &storage.object)
        .await
    {
        Err(StoreError::Generic { .. }) => storage.client.rename(from, &storage.object).await,
        result => result,
    }
}

async fn head(storage: &ObjectStorage) -> object_store::Result<Option<ObjectMeta>> {
    match storage.client.head(&storage.object).await {
        Err(StoreError::NotFound { .. }) => Ok(None),
        // The answer to a HEAD has no body. That to a GET says why, such as that the region is wrong.
        Err(error) if is_bad_request(&error) => match storage.client.get(&storage.object).await {
            Err(StoreError::NotFound { .. }) => Ok(None),
            result => result.map(|object| Some(object.meta)),
        },
        result => result.map(Some),
    }
}

/// Keys that may only write are told nothing, and must rely on the conditional write.
async fn is_stored(storage: &ObjectStorage) -> Result<bool, Error> {
    match head(storage).await {
        Ok(object) => Ok(object.is_some()),
        Err(StoreError::PermissionDenied { .. } | StoreError::Unauthenticated { .. }) => Ok(false),
        Err(error) => Err(storage.explain(&error)),
    }
}

pub async fn stored_sha256(storage: &ObjectStorage) -> Result<String, Error> {
    let explain = |error| storage.explain(&error);
    let mut chunks = storage
        .client
        .get(&storage.object)
        .await
        .map_err(explain)?
        .into_stream();
    let mut hash = Context::new(&SHA256);
    while let Some(chunk) = chunks.try_next().await.map_err(explain)? {
        hash.update(&chunk);
    }
    Ok(hex::encode(hash.finish()))
}

/// `None` if there is none, or none that can be read.
async fn read_manifest(storage: &ObjectStorage) -> Result<Option<BackupManifest>, Error> {
    let stored = match storage.client.get(&storage.manifest).await {
        Ok(stored) if stored.meta.size <= MAX_MANIFEST_BYTES => stored.bytes().await,
        Ok(_) | Err(StoreError::NotFound { .. }) => return Ok(None),
        Err(error) => Err(error),
    };
    let bytes = stored.map_err(|error| storage.explain(&error))?;
    Ok(serde_json::from_slice(&bytes).ok())
}

/// An object without its manifest is no backup, so the one that was just written goes again. That
/// includes the case that the manifest of an earlier, deleted object is in the way.
async fn put_manifest(storage: &ObjectStorage, manifest: &BackupManifest) -> Result<(), Error> {
    let text = manifest.to_text();
    let put = async |mode: PutMode| {
        storage
            .client
            .put_opts(&storage.manifest, text.clone().into(), mode.into())
            .await
    };
    let Err(mut error) = put(PutMode::Create).await else {
        return Ok(());
    };
    match read_manifest(storage).await.ok().flatten() {
        Some(stored) if stored.sha256 == manifest.sha256 => return Ok(()),
        // The store may have no conditional write, as a volume without hard links has none.
        None if matches!(error, StoreError::Generic { .. }) => {
            match put(PutMode::Overwrite).await {
                Ok(_) => return Ok(()),
                Err(again) => error = again,
            }
        }
        _ => {}
    }
    storage.client.delete(&storage.object).await.ok();
    match error {
        StoreError::AlreadyExists { .. } => Err(Error::ObjectGone {
            url: storage.url.clone(),
        }),
        error => Err(storage.explain(&error)),
    }
}

async fn take_up(storage: &ObjectStorage, task: &Task) -> Result<Report, Error> {
    let url = storage.url.clone();
    let object = head(storage)
        .await
        .map_err(|error| storage.explain(&error))?;
    let Some(object) = object else {
        return Err(Error::ObjectGone { url });
    };
    let Some(manifest) = read_manifest(storage).await? else {
        return Err(Error::ObjectExists {
            url,
            why: "it has no manifest",
        });
    };
    if manifest.cluster != task.source || u64::try_from(manifest.size) != Ok(object.size) {
        return Err(Error::ObjectExists {
            url,
            why: "its manifest is of another backup",
        });
    }
    Ok(Report {
        found_from: Some(manifest.created_at),
        ..report_of(manifest)
    })
}

fn report_of(manifest: BackupManifest) -> Report {
    Report {
        size: Some(manifest.size),
        sha256: Some(manifest.sha256),
        etcd_version: Some(manifest.etcd_version),
        etcd_revision: Some(manifest.etcd_revision),
        cluster_id: Some(manifest.cluster_id),
        ..Report::default()
    }
}

/// A backup that failed removes only what it wrote itself, not a good object that it failed to take up.
pub async fn prune(storage: &ObjectStorage, task: &Task) -> Result<(), Error> {
    if let Some(since) = task.written_since {
        let object = head(storage)
            .await
            .map_err(|error| storage.explain(&error))?;
        if object.is_none_or(|object| object.last_modified.timestamp() < since.as_second()) {
            return Ok(());
        }
    }
    storage.delete().await
}
