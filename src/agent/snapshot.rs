//! Streams snapshot → checksum → zstd → age → multipart upload, in constant memory and with the
//! stages overlapped. The object is published only after the snapshot's own checksum has held.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use aws_lc_rs::digest::{Context as Hash, SHA256};
use etcd_client::{Client, StatusResponse};
use futures::{StreamExt, stream::FuturesUnordered};
use object_store::{MultipartUpload, ObjectStoreExt, PutPayload, PutPayloadMut};
use serde_json::json;
use tokio::{
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval, timeout},
};

use super::{
    Meter,
    checksum::Checked,
    store::Store,
    task::{Member, Report, Task},
};
use crate::{
    etcd::dial::{self, Route},
    model::{backup::Recipient, object::to_json},
};

/// The least that S3 takes. Parts are most of the agent's memory, so only a huge database gets larger ones.
const SMALLEST_PART: usize = 5 << 20;
/// A store takes 10,000. The rest is room for the database to grow before the snapshot begins.
const MOST_PARTS: usize = 8000;
const PARTS_IN_FLIGHT: usize = 2;
const ASK: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(60);
/// The fastest level: on JSON values the others gain little, and the upload would wait for them.
const ZSTD_LEVEL: i32 = 1;
pub const CUT_SHORT: &str = "the snapshot stream was cut short";

pub async fn upload(task: &Task) -> anyhow::Result<Report> {
    let (store, member) = (
        Store::open(task)?,
        task.member.as_ref().context("the task names no member")?,
    );
    let (mut etcd, status) = choose(member).await?;
    let header = status
        .header()
        .context("the member's answer has no header")?;

    let mut upload = store
        .client
        .put_multipart(&store.object)
        .await
        .map_err(|error| store.explain(&error))?;
    let ((chunks, chunks_out), (parts, parts_out)) = (mpsc::channel(64), mpsc::channel(1));
    let (compression, recipient) = (task.compression, task.recipient.clone());
    let parts = Parts::new(parts, status.db_size().try_into()?);
    let encoder =
        tokio::task::spawn_blocking(move || encode(chunks_out, parts, compression, recipient));
    let (read, sent) = tokio::join!(read(&mut etcd, chunks), send(&mut *upload, parts_out));
    // A stage that fails makes its neighbours fail too, so the errors are taken in the order of cause.
    let encoded = sent
        .map_err(|error| store.explain(&error))
        .and(read)
        .and(encoder.await?);
    if encoded.is_err() {
        timeout(Duration::from_secs(10), upload.abort()).await.ok();
    }
    let (size, sha256) = encoded?;
    upload
        .complete()
        .await
        .map_err(|error| store.explain(&error))?;

    let report = Report {
        size: Some(size),
        sha256: Some(sha256),
        etcd_version: Some(status.version().into()),
        etcd_revision: Some(header.revision()),
        cluster_id: Some(format!("{:x}", header.cluster_id())),
        ..Report::default()
    };
    if let Err(error) = store
        .client
        .put(&store.manifest, manifest(task, &report).into())
        .await
    {
        store.delete().await.ok();
        return Err(store.explain(&error));
    }
    Ok(report)
}

/// The first member that is in touch with a quorum. They are asked in turn for a minute, which outlasts an election or a restart.
async fn choose(member: &Member) -> anyhow::Result<(Client, StatusResponse)> {
    let (began, mut ticks) = (Instant::now(), interval(Duration::from_millis(200)));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut last = String::new();
    for host in std::iter::once(&member.host)
        .chain(&member.others)
        .cycle()
        .take_while(|_| began.elapsed() < SILENCE)
    {
        ticks.tick().await;
        let mut etcd =
            dial::connect(Route::Direct(host.clone()), host, member.tls.as_ref()).await?;
        let caught_up = async {
            dial::confirm_quorum(&mut etcd).await?;
            etcd.status().await
        };
        match timeout(ASK, caught_up).await {
            Ok(Ok(status)) => return Ok((etcd, status)),
            Ok(Err(error)) => last = format!("{host}: {}", dial::explain(&error)),
            Err(_) => last = format!("{host} does not answer"),
        }
    }
    bail!("no member has been healthy for a minute; {last}")
}

/// With this beside each object, the bucket is enough on its own.
fn manifest(task: &Task, report: &Report) -> String {
    let manifest = json!({
        "format": 1,
        "cluster": task.source,
        "clusterID": report.cluster_id,
        "createdAt": crate::model::status::now(),
        "etcdVersion": report.etcd_version,
        "etcdRevision": report.etcd_revision,
        "size": report.size,
        "sha256": report.sha256,
        "compression": task.compression.then_some("zstd"),
        "ageRecipient": task.recipient,
    });
    format!("{:#}\n", to_json(&manifest))
}

/// Sends a member's snapshot down a channel. The checksum comes after `remaining_bytes` has reached zero.
pub async fn read(etcd: &mut Client, chunks: mpsc::Sender<Vec<u8>>) -> anyhow::Result<()> {
    let broken = |error| anyhow!("{CUT_SHORT}: {}", dial::explain(&error));
    let (mut stream, mut meter) = (
        timeout(SILENCE, etcd.snapshot())
            .await
            .context(CUT_SHORT)?
            .map_err(broken)?,
        Meter::new(),
    );
    while let Some(message) = timeout(SILENCE, stream.message())
        .await
        .context(CUT_SHORT)?
        .map_err(broken)?
    {
        meter.add(message.blob().len(), message.remaining_bytes());
        if chunks.send(message.blob().to_vec()).await.is_err() {
            break;
        }
    }
    Ok(())
}

/// Writes what comes down a channel, and gives the writer back if it was a whole snapshot.
pub fn drain<W: Write>(mut chunks: mpsc::Receiver<Vec<u8>>, writer: W) -> anyhow::Result<W> {
    let mut checked = Checked::new(writer);
    while let Some(chunk) = chunks.blocking_recv() {
        checked.write_all(&chunk)?;
    }
    checked
        .finish()
        .with_context(|| format!("{CUT_SHORT}: its checksum does not match"))
}

fn encode(
    chunks: mpsc::Receiver<Vec<u8>>,
    mut parts: Parts,
    compression: bool,
    recipient: Option<String>,
) -> anyhow::Result<(i64, String)> {
    let compress_into = |writer: &mut dyn Write| {
        if !compression {
            return drain(chunks, writer).map(drop);
        }
        drain(chunks, zstd::Encoder::new(writer, ZSTD_LEVEL)?)?.finish()?;
        Ok(())
    };
    match recipient {
        None => compress_into(&mut parts)?,
        Some(recipient) => {
            let recipient: Recipient = recipient
                .parse()
                .map_err(|error| anyhow!("the recipient is not an age public key: {error}"))?;
            let mut encrypted =
                age::Encryptor::with_recipients([&recipient as &dyn age::Recipient].into_iter())?
                    .wrap_output(&mut parts)?;
            compress_into(&mut encrypted)?;
            encrypted.finish()?;
        }
    }
    Ok(parts.finish()?)
}

/// Cuts what is written into parts of one size, as some stores demand.
struct Parts {
    sender: mpsc::Sender<PutPayload>,
    /// In small blocks, which the allocator uses again at once. It would keep several whole parts.
    part: PutPayloadMut,
    part_size: usize,
    hash: Hash,
    size: i64,
}

impl Parts {
    fn new(sender: mpsc::Sender<PutPayload>, database_size: usize) -> Self {
        let part_size = SMALLEST_PART.max(database_size / MOST_PARTS);
        Self {
            sender,
            part: PutPayloadMut::new(),
            part_size,
            hash: Hash::new(&SHA256),
            size: 0,
        }
    }

    fn send(&mut self) -> io::Result<()> {
        self.sender
            .blocking_send(std::mem::take(&mut self.part).freeze())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn finish(mut self) -> io::Result<(i64, String)> {
        self.send()?;
        Ok((self.size, hex::encode(self.hash.finish())))
    }
}

impl Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.part.content_length() == self.part_size {
            self.send()?;
        }
        let taken = &bytes[..bytes.len().min(self.part_size - self.part.content_length())];
        // A block has 8 KiB, unless more comes at once.
        taken
            .chunks(8 << 10)
            .for_each(|piece| self.part.extend_from_slice(piece));
        self.hash.update(taken);
        self.size += taken.len() as i64;
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

async fn send(
    upload: &mut dyn MultipartUpload,
    mut parts: mpsc::Receiver<PutPayload>,
) -> object_store::Result<()> {
    let mut in_flight = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some(part) = parts.recv(), if in_flight.len() < PARTS_IN_FLIGHT => in_flight.push(upload.put_part(part)),
            Some(sent) = in_flight.next() => sent?,
            else => return Ok(()),
        }
    }
}
