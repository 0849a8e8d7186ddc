//! Downloads a stored snapshot, and decodes it into a file as it arrives.
//!
//! It succeeds only if the snapshot is complete, and the object has the SHA-256 that was recorded
//! for it, if one was.

use std::{
    fs::File,
    io::{self, BufWriter, Read},
    path::Path,
    thread,
    time::Duration,
};

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;
use futures::{StreamExt, stream};
use object_store::{GetOptions, GetRange, GetResult, ObjectMeta, ObjectStoreExt};
use tokio::{sync::mpsc, task::spawn_blocking};
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{
    bolt::Database,
    decode::{BUFFER_BYTES, decode},
    error::{Damage, Error},
    progress::{ProgressLog, Stage},
    storage::ObjectStorage,
    task::Task,
};

/// How many downloaded chunks may wait for the decoder.
const QUEUED_CHUNKS: usize = 64;
const SYNC_INTERVAL: Duration = Duration::from_millis(20);

/// What is needed to open a stored snapshot, and to check it.
pub struct Download<'a> {
    pub identity: Option<&'a str>,
    pub sha256: Option<&'a str>,
    pub skips_hash_check: bool,
}

impl<'a> Download<'a> {
    pub fn of(task: &'a Task) -> Self {
        Self {
            identity: task.identity.as_deref(),
            sha256: task.sha256.as_deref(),
            skips_hash_check: task.skips_hash_check,
        }
    }
}

pub async fn download(storage: &ObjectStorage, how: &Download<'_>, to: &Path) -> Result<(), Error> {
    let file = File::create(to)?;
    let response = storage.client.get(&storage.object).await;
    let response = response.map_err(|error| storage.explain(&error))?;

    let (sender, receiver) = mpsc::channel(QUEUED_CHUNKS);
    let object = blocking_reader(receiver);
    let identity = how.identity.map(String::from);
    let decoder = spawn_blocking(move || decode_to_file(object, identity.as_deref(), &file));

    let sha256 = receive(storage, response, sender, how).await?;
    let decoded = decoder.await?;

    // A changed object explains a failure to decode better than the decoder can.
    if how.sha256.is_some_and(|recorded| recorded != sha256) {
        return Err(Damage::Changed.into());
    }
    match decoded {
        Err(Error::Damaged(Damage::NoChecksum)) if how.skips_hash_check => check_bare_database(to),
        decoded => decoded,
    }
}

/// Without a checksum, all that can be told is that the file is a database, and has all its pages.
fn check_bare_database(path: &Path) -> Result<(), Error> {
    match Database::open(&File::open(path)?) {
        Some(_) => Ok(()),
        None => Err(Damage::NotADatabase.into()),
    }
}

fn blocking_reader(mut chunks: mpsc::Receiver<Bytes>) -> impl Read + Send + 'static {
    let chunks = stream::poll_fn(move |context| chunks.poll_recv(context));
    SyncIoBridge::new(StreamReader::new(chunks.map(io::Result::Ok)))
}

/// Sends the object to the decoder, and returns the SHA-256 of what was downloaded, in hex. When
/// the decoder has failed, the download goes on only if there is a recorded SHA-256 to compare.
async fn receive(
    storage: &ObjectStorage,
    response: GetResult,
    decoder: mpsc::Sender<Bytes>,
    how: &Download<'_>,
) -> Result<String, Error> {
    let meta = response.meta.clone();
    let mut body = response.into_stream();
    let mut body_offset = 0;
    let mut received = 0;
    let mut progress = ProgressLog::of(Stage::Transfer);
    let mut hash = Context::new(&SHA256);

    while let Some(chunk) = body.next().await {
        // The client resumes a broken body only in the first minute of its request. After that the
        // rest is asked for here, for as long as each request gets further than the last.
        let can_resume = body_offset < received && received < meta.size;
        if chunk.is_err() && can_resume {
            body = get_rest(storage, &meta, received).await?.into_stream();
            body_offset = received;
            continue;
        }
        let chunk = chunk.map_err(|error| storage.explain(&error))?;

        received += chunk.len() as u64;
        progress.add(chunk.len(), meta.size.saturating_sub(received));
        hash.update(&chunk);

        let has_decoder_stopped = decoder.send(chunk).await.is_err();
        if has_decoder_stopped && how.sha256.is_none() {
            break;
        }
    }
    Ok(hex::encode(hash.finish()))
}

/// Asks for the object from `offset` on, provided that it has not changed.
async fn get_rest(
    storage: &ObjectStorage,
    meta: &ObjectMeta,
    offset: u64,
) -> Result<GetResult, Error> {
    let options = GetOptions {
        range: Some(GetRange::Offset(offset)),
        if_match: meta.e_tag.clone(),
        ..GetOptions::default()
    };
    let response = storage.client.get_opts(&storage.object, options).await;
    response.map_err(|error| storage.explain(&error))
}

/// Syncs the file while it is written. Unmounting a container flushes the node's disk, and the
/// Job's next step waits for that, so this leaves nothing to flush.
fn decode_to_file(
    object: impl Read + Send,
    identity: Option<&str>,
    file: &File,
) -> Result<(), Error> {
    let output = BufWriter::with_capacity(BUFFER_BYTES, file);

    thread::scope(|scope| {
        let decoder = scope.spawn(move || decode(object, identity, output));
        while !decoder.is_finished() {
            thread::sleep(SYNC_INTERVAL);
            file.sync_data().map_err(Error::WriteSnapshot)?;
        }
        decoder.join().map_err(|_| Error::DecoderStopped)?
    })
}
