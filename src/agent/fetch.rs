//! Leaves a checked snapshot in a file. The steps `fetch`, and `inspect` for a dry run, put it in the
//! scratch volume.

use std::path::Path;

use super::{
    download::{Download, download},
    error::{Error, Misfit},
    fit, folders,
    log::{
        folder::{Folder, ManifestCache},
        windows::{newest, spans},
    },
    rebuild,
    storage::ObjectStorage,
    task::{Report, SCRATCH, SNAPSHOT, Task},
};
use crate::model::recovery::RecoveryWindow;

/// A report has room for so many beside its error.
const WINDOWS_REPORTED: usize = 12;

pub async fn fetch(task: &Task) -> Result<Report, Error> {
    folders::clear_data_dir()?;
    to_file(task, Path::new(SNAPSHOT)).await
}

pub async fn to_file(task: &Task, snapshot: &Path) -> Result<Report, Error> {
    let result = if task.recovery.is_some() || task.drops_leases {
        rebuild(task, snapshot).await
    } else {
        copy(task, snapshot).await
    };
    let fit = || fit::check(snapshot, task.target.as_ref());
    match result {
        Ok(report) => fit().map(|()| report),
        // Data that is too large says more than the write that it made fail.
        Err(error @ Error::WriteSnapshot(_)) => match fit() {
            Err(too_large @ Error::Misfit(Misfit::TooLarge { .. })) => Err(too_large),
            _ => Err(error),
        },
        Err(error) => Err(error),
    }
}

pub async fn inspect(task: &Task) -> Result<Report, Error> {
    let snapshot = Path::new(SNAPSHOT);
    let report = rebuild(task, snapshot).await?;
    fit::check(snapshot, task.target.as_ref())?;
    Ok(report)
}

async fn copy(task: &Task, snapshot: &Path) -> Result<Report, Error> {
    download(&ObjectStorage::open(task)?, &Download::of(task), snapshot).await?;
    Ok(Report {
        reached: task.reached.clone(),
        ..Report::default()
    })
}

/// Reads every row, and writes the database anew.
async fn rebuild(task: &Task, snapshot: &Path) -> Result<Report, Error> {
    let rebuilt = rebuild::from_task(task, Path::new(SCRATCH)).await?;
    rebuilt.keyspace.write(snapshot, task.drops_leases)?;
    Ok(Report {
        reached: Some(rebuilt.reached),
        ..Report::default()
    })
}

/// What a dry run tells besides its result. A store that cannot be listed has failed the step already.
pub async fn list_windows(task: &Task) -> Option<Vec<RecoveryWindow>> {
    task.recovery.as_ref()?;
    let folder = Folder(ObjectStorage::open(task).ok()?);
    let catalog = folder.catalog(&mut ManifestCache::default()).await.ok()?;
    Some(newest(spans(&catalog), WINDOWS_REPORTED))
}
