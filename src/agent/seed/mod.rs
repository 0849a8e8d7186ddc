//! The `restore` step: downloads a snapshot straight onto a new member's claim, and makes it the data
//! of a new cluster of that one member.
//!
//! That is the work of `etcdutl snapshot restore`, which needs the snapshot in a second place to copy it
//! from, and a container of its own. The tests hold what is written here to what etcdutl writes. A
//! version of etcd that they do not cover is left to its own etcdutl: see [`can_write_for`].

mod database;
mod first_log;
mod member;
#[cfg(test)]
mod tests;

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Write},
    path::Path,
};

use self::member::FirstMember;
use super::{
    error::Error,
    fetch, folders,
    rebuild::LAST_KNOWN_MINOR,
    task::{DATA_DIR, Report, SeedTask, Task},
};
use crate::model::version::Version;

/// etcd gives a log file this size from the start, and reads the zeros as its end.
const LOG_FILE_BYTES: u64 = 64_000_000;

pub fn can_write_for(version: Version) -> bool {
    (5..=LAST_KNOWN_MINOR).contains(&version.minor)
}

pub async fn restore(task: &Task) -> Result<Report, Error> {
    let seed = task.seed.as_ref().ok_or(Error::UnknownTask)?;
    folders::clear_data_dir()?;

    let folder = Path::new(DATA_DIR).join("member");
    make_private_folder(&folder.join("snap")).map_err(Error::WriteSnapshot)?;
    let report = fetch::to_file(task, &folder.join("snap/db")).await?;
    make_member(&folder, seed)?;
    Ok(report)
}

/// `folder` has the snapshot as `snap/db`. The log comes last and all at once, since a folder that has
/// one counts as a member's.
fn make_member(folder: &Path, seed: &SeedTask) -> Result<(), Error> {
    let member = FirstMember::of(seed);
    database::adopt(&folder.join("snap/db"), &member, seed.revision_bump)?;
    write_log(folder, &member).map_err(Error::WriteSnapshot)
}

fn write_log(folder: &Path, member: &FirstMember) -> io::Result<()> {
    let snapshots = folder.join("snap");
    let mut snapshot = File::create(snapshots.join(first_log::SNAPSHOT_NAME))?;
    snapshot.write_all(&first_log::snapshot(member))?;
    snapshot.sync_all()?;
    sync_folder(&snapshots)?;

    let unfinished = folder.join("wal.tmp");
    make_private_folder(&unfinished)?;
    let mut log = File::create(unfinished.join(first_log::LOG_NAME))?;
    log.write_all(&first_log::log(member))?;
    log.set_len(LOG_FILE_BYTES)?;
    log.sync_all()?;
    sync_folder(&unfinished)?;

    fs::rename(unfinished, folder.join("wal"))?;
    // The member's folder, the data directory and the volume each have a new entry.
    folder.ancestors().take(3).try_for_each(sync_folder)
}

fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn make_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
