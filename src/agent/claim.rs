//! Makes a snapshot out of a stopped member's claim. The claim is only read.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Write},
    path::Path,
    time::Duration,
};

use anyhow::{Context, ensure};
use aws_lc_rs::digest::{Context as Hash, SHA256};
use tokio::{
    sync::mpsc,
    time::{interval, timeout},
};

use super::{
    snapshot,
    task::{COPY, SNAPSHOT, SOURCE},
};
use crate::etcd::{
    dial::{self, Route},
    pod::DATA_DIR,
};

const LONGEST_REPLAY: Duration = Duration::from_secs(600);

fn clear(folder: &str) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// A second try starts from a clean folder.
pub fn clear_data() -> anyhow::Result<()> {
    clear(DATA_DIR).context("cannot clear the new member's folder")
}

pub fn copy() -> anyhow::Result<()> {
    let member = Path::new(SOURCE).join("data/member");
    ensure!(
        member.join("snap/db").exists() && member.join("wal").exists(),
        "the claim holds no etcd data"
    );
    clear_data()?;
    clear(COPY)?;
    for part in ["snap", "wal"] {
        let target = Path::new(COPY).join("member").join(part);
        fs::create_dir_all(&target)?;
        for file in fs::read_dir(member.join(part))? {
            let file = file?;
            fs::copy(file.path(), target.join(file.file_name()))
                .with_context(|| format!("cannot copy {}", file.path().display()))?;
        }
    }
    Ok(())
}

/// Waits for the etcd beside it to have replayed the copy's log, and saves its snapshot.
pub async fn recover() -> anyhow::Result<()> {
    let mut etcd = dial::connect(Route::Direct("localhost".into()), "localhost", None).await?;
    let replayed = async {
        let mut ticks = interval(Duration::from_millis(200));
        while dial::confirm_quorum(&mut etcd).await.is_err() {
            ticks.tick().await;
        }
    };
    timeout(LONGEST_REPLAY, replayed)
        .await
        .context("etcd cannot start on a copy of the claim")?;
    let (chunks, chunks_out) = mpsc::channel(64);
    let writer = tokio::task::spawn_blocking(|| {
        anyhow::Ok(snapshot::drain(chunks_out, BufWriter::new(File::create(SNAPSHOT)?))?.flush()?)
    });
    match snapshot::read(&mut etcd, chunks).await.and(writer.await?) {
        Err(refusal) if refusal.to_string().contains("user name") => save_database_file().await,
        saved => saved,
    }
}

/// With its authentication on, etcd gives no snapshot to a caller without a certificate. Nobody writes
/// to this copy, so once its database has been committed, which takes 100 ms, the file is as good.
async fn save_database_file() -> anyhow::Result<()> {
    tokio::time::sleep(Duration::from_secs(2)).await;
    let (mut database, mut snapshot) = (
        BufReader::new(File::open(Path::new(COPY).join("member/snap/db"))?),
        BufWriter::new(File::create(SNAPSHOT)?),
    );
    let mut hash = Hash::new(&SHA256);
    while let chunk @ [_, ..] = database.fill_buf()? {
        let length = chunk.len();
        hash.update(chunk);
        snapshot.write_all(chunk)?;
        database.consume(length);
    }
    snapshot.write_all(hash.finish().as_ref())?;
    Ok(snapshot.flush()?)
}
