//! Makes a snapshot out of a stopped member's claim. The claim is only read.
//!
//! The `copy` step copies the member's files. An etcd in the same pod then replays the copy's log,
//! and the `recover` step saves that etcd's snapshot.
//!
//! etcd cannot start on the log of a member that was removed from its cluster. Such a member has shut
//! down in order, so its database file is whole, and is taken as it is.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use etcd_client::Client;
use tokio::{
    sync::mpsc,
    task::spawn_blocking,
    time::{interval, sleep, timeout},
};

use super::{
    checksum::{append_checksum, write_checked},
    error::Error,
    fit, folders,
    member::{self, QUEUED_CHUNKS},
    progress::{ProgressLog, Stage},
    task::{COPY, SNAPSHOT, SOURCE, Task},
    wal::member_was_removed,
};
use crate::{
    dial::{self, CallErrorKind, Route},
    model::patience::time_to_read,
};

const COPIED_AT_ONCE: u64 = 64 << 20;
/// The time to read the database is added.
const REPLAY_TIMEOUT: Duration = Duration::from_secs(600);
const REPLAY_POLL_INTERVAL: Duration = Duration::from_millis(200);
/// etcd commits its database file every 100 ms, so this is ample.
const COMMIT_WAIT: Duration = Duration::from_secs(2);

fn source_folder() -> PathBuf {
    Path::new(SOURCE).join("data/member")
}

pub fn copy(task: &Task) -> Result<(), Error> {
    let member = source_folder();
    let has_data = member.join("snap/db").exists() && member.join("wal").exists();
    if !has_data {
        return Err(Error::EmptyClaim);
    }

    fit::check(&member.join("snap/db"), task.target.as_ref())?;
    folders::clear_data_dir()?;
    folders::remove_if_present(COPY)?;
    if member_was_removed(&member.join("wal"))? {
        return Ok(());
    }

    let copy = Path::new(COPY).join("member");
    for folder in ["snap", "wal"] {
        copy_files(&member.join(folder), &copy.join(folder))?;
    }
    Ok(())
}

fn copy_files(from: &Path, to: &Path) -> Result<(), Error> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let path = entry.path();
        if let Err(error) = copy_file(&path, &to.join(entry.file_name())) {
            return Err(Error::CopyFile { path, error });
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (source, mut copy) = (File::open(from)?, File::create(to)?);
    let mut left = source.metadata()?.len();
    let mut progress = ProgressLog::of(Stage::CopyClaim);
    loop {
        let copied = io::copy(&mut (&source).take(COPIED_AT_ONCE), &mut copy)?;
        if copied == 0 {
            return Ok(());
        }
        left = left.saturating_sub(copied);
        progress.add(copied as usize, left);
    }
}

/// Waits until the etcd in this pod has replayed the copy's log, and saves its snapshot.
pub async fn recover() -> Result<(), Error> {
    let source = source_folder();
    if member_was_removed(&source.join("wal"))? {
        return Ok(save_database_file(&source)?);
    }

    let mut etcd = dial::connect(Route::Direct("localhost".into()), "localhost", None)
        .await
        .map_err(Error::Connect)?;
    let database_bytes = fs::metadata(source.join("snap/db"))?.len();
    let deadline = REPLAY_TIMEOUT + time_to_read(database_bytes.cast_signed());
    timeout(deadline, wait_for_replay(&mut etcd))
        .await
        .map_err(Error::ReplayTimedOut)?;

    match save_snapshot(&mut etcd).await {
        // With its authentication on, etcd gives no snapshot to a caller without a certificate.
        // Nobody writes to this copy, so its database file is as good, once it has been committed.
        Err(Error::SnapshotCall(error)) if error.kind == CallErrorKind::Unauthenticated => {
            sleep(COMMIT_WAIT).await;
            Ok(save_database_file(&Path::new(COPY).join("member"))?)
        }
        result => result,
    }
}

async fn wait_for_replay(etcd: &mut Client) {
    let mut ticks = interval(REPLAY_POLL_INTERVAL);
    while dial::confirm_quorum(etcd).await.is_err() {
        ticks.tick().await;
    }
}

async fn save_snapshot(etcd: &mut Client) -> Result<(), Error> {
    let (sender, receiver) = mpsc::channel(QUEUED_CHUNKS);
    let writer = spawn_blocking(move || write_snapshot_file(receiver));

    let read = member::read_snapshot(etcd, sender).await;
    let written = writer.await?;
    // A failed read makes the writer fail too, so the read's error comes first.
    read.and(written)
}

fn write_snapshot_file(chunks: mpsc::Receiver<Vec<u8>>) -> Result<(), Error> {
    let file = BufWriter::new(File::create(SNAPSHOT)?);
    let mut file = write_checked(chunks, file)?;
    file.flush()?;
    Ok(())
}

/// Writes a member's database file followed by its SHA-256, which is all that a snapshot is.
fn save_database_file(member: &Path) -> io::Result<()> {
    io::copy(
        &mut File::open(member.join("snap/db"))?,
        &mut File::create(SNAPSHOT)?,
    )?;
    append_checksum(Path::new(SNAPSHOT))
}
