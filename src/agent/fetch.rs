//! Downloads a stored snapshot, undoes its layers and checks it. The layers are told by their first
//! bytes, because a file that `etcdctl` saved comes with no manifest.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    thread,
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use aws_lc_rs::digest::{Context as Hash, SHA256};
use bytes::Bytes;
use futures::StreamExt;
use object_store::{GetOptions, GetRange, ObjectStoreExt};
use tokio::sync::mpsc;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{
    Damaged, Meter,
    claim::clear_data,
    snapshot::drain,
    store::Store,
    task::{SNAPSHOT, Task},
};

const BUFFER: usize = 1 << 20;

pub async fn fetch(task: Task) -> anyhow::Result<()> {
    let store = Store::open(&task)?;
    clear_data()?;
    let object = store
        .client
        .get(&store.object)
        .await
        .map_err(|error| store.explain(&error))?;
    let (sender, mut receiver) = mpsc::channel::<Bytes>(64);
    let stream =
        futures::stream::poll_fn(move |context| receiver.poll_recv(context)).map(io::Result::Ok);
    let reader = SyncIoBridge::new(StreamReader::new(stream));
    let decoder = tokio::task::spawn_blocking(move || {
        let file = File::create(SNAPSHOT)?;
        flush_during(&file, || {
            decode(
                reader,
                task.identity.as_deref(),
                BufWriter::with_capacity(BUFFER, &file),
            )
        })
    });

    let (meta, mut meter, mut hash) = (object.meta.clone(), Meter::new(), Hash::new(&SHA256));
    let (mut chunks, mut asked_from, mut done) = (object.into_stream(), 0, 0);
    while let Some(chunk) = chunks.next().await {
        // The client resumes a broken body only in the first minute of its request.
        if chunk.is_err() && asked_from < done && done < meta.size {
            let rest = GetOptions {
                range: Some(GetRange::Offset(done)),
                if_match: meta.e_tag.clone(),
                ..GetOptions::default()
            };
            chunks = store
                .client
                .get_opts(&store.object, rest)
                .await
                .map_err(|error| store.explain(&error))?
                .into_stream();
            asked_from = done;
            continue;
        }
        let chunk = chunk.map_err(|error| store.explain(&error))?;
        done += chunk.len() as u64;
        meter.add(chunk.len(), meta.size.saturating_sub(done));
        hash.update(&chunk);
        // The rest is still hashed when decoding has failed: a changed object explains that best.
        if sender.send(chunk).await.is_err() && task.sha256.is_none() {
            break;
        }
    }
    drop(sender);
    let decoded = decoder.await?;
    if task
        .sha256
        .is_some_and(|wanted| wanted != hex::encode(hash.finish()))
    {
        return Err(Damaged(
            "the object is damaged: its SHA-256 is not the one that was recorded".into(),
        )
        .into());
    }
    decoded
}

/// Unmounting a container flushes the node's disk, and the Job's next step waits for that. This leaves it nothing to flush.
fn flush_during(
    file: &File,
    write: impl FnOnce() -> anyhow::Result<()> + Send,
) -> anyhow::Result<()> {
    thread::scope(|scope| {
        let writer = scope.spawn(write);
        while !writer.is_finished() {
            thread::sleep(Duration::from_millis(20));
            file.sync_data().context("cannot write the snapshot")?;
        }
        writer.join().map_err(|_| anyhow!("the decoder stopped"))?
    })
}

fn damaged(error: impl std::fmt::Display) -> anyhow::Error {
    Damaged(format!("the object is damaged: {error}")).into()
}

fn decode(object: impl Read, identity: Option<&str>, file: impl Write) -> anyhow::Result<()> {
    let (head, mut reader) = peek(object)?;
    if head.starts_with(b"age-encr") {
        reader = decrypt(reader, identity)?;
    }
    let (head, mut reader) = peek(reader)?;
    if head.starts_with(&[0x28, 0xb5, 0x2f, 0xfd]) {
        reader = Box::new(BufReader::with_capacity(
            BUFFER,
            zstd::Decoder::with_buffer(reader)?,
        ));
    } else if head.starts_with(&[0x1f, 0x8b]) {
        reader = Box::new(BufReader::with_capacity(
            BUFFER,
            flate2::bufread::MultiGzDecoder::new(reader),
        ));
    }
    save(reader, file)
}

/// Hashing is the slowest stage, so it has a thread of its own.
fn save(mut snapshot: impl BufRead, mut file: impl Write) -> anyhow::Result<()> {
    let (chunks, chunks_out) = mpsc::channel(4);
    let checker = thread::spawn(|| drain(chunks_out, io::sink()).is_ok());
    while let chunk @ [_, ..] = snapshot.fill_buf().map_err(damaged)? {
        let length = chunk.len();
        chunks.blocking_send(chunk.to_vec())?;
        file.write_all(chunk).context("cannot write the snapshot")?;
        snapshot.consume(length);
    }
    drop(chunks);
    if !checker.join().unwrap_or(false) {
        return Err(damaged(
            "it does not end with its checksum; is it a whole file from `etcdctl snapshot save`?",
        ));
    }
    file.flush().context("cannot write the snapshot")
}

/// The first bytes of a stream, and the whole stream again.
fn peek<'a>(mut reader: impl Read + 'a) -> anyhow::Result<(Vec<u8>, Box<dyn BufRead + 'a>)> {
    let mut head = Vec::new();
    reader
        .by_ref()
        .take(8)
        .read_to_end(&mut head)
        .map_err(damaged)?;
    Ok((
        head.clone(),
        Box::new(BufReader::with_capacity(
            BUFFER,
            io::Cursor::new(head).chain(reader),
        )),
    ))
}

fn decrypt<'a>(
    reader: Box<dyn BufRead + 'a>,
    identity: Option<&str>,
) -> anyhow::Result<Box<dyn BufRead + 'a>> {
    let identity = identity
        .context("the object is encrypted; set identitySecret to a Secret with its age key")?;
    let identities = age::IdentityFile::from_buffer(identity.as_bytes())
        .ok()
        .and_then(|file| file.into_identities().ok());
    let identities = identities
        .ok_or_else(|| anyhow!("the identity is not an age key; it is what `age-keygen` writes"))?;
    match age::Decryptor::new_buffered(reader)
        .map_err(damaged)?
        .decrypt(
            identities
                .iter()
                .map(|identity| identity.as_ref() as &dyn age::Identity),
        ) {
        Ok(plain) => Ok(Box::new(BufReader::with_capacity(BUFFER, plain))),
        Err(age::DecryptError::NoMatchingKeys) => {
            bail!("the age key is not the one that the object was encrypted to")
        }
        Err(error) => Err(damaged(error)),
    }
}
