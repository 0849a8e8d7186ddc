//! Chooses an etcd member and reads its snapshot. Every call to etcd has a deadline.

use std::{iter, time::Duration};

use etcd_client::{Client, StatusResponse};
use tokio::{
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval, timeout},
};

use super::{error::Error, progress::ProgressLog, task::SnapshotSource};
use crate::dial::{self, CallError, Route};

/// How many chunks of a snapshot may wait for the thread that writes them.
pub const QUEUED_CHUNKS: usize = 64;

/// How long members are asked in turn. It outlasts an election or a restart.
const CHOICE_TIMEOUT: Duration = Duration::from_secs(60);
const PROBE_INTERVAL: Duration = Duration::from_millis(200);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a snapshot stream may be silent.
const STREAM_TIMEOUT: Duration = Duration::from_secs(60);

pub struct ChosenMember {
    pub client: Client,
    pub status: StatusResponse,
}

/// The first member that is in touch with a quorum.
pub async fn choose(source: &SnapshotSource) -> Result<ChosenMember, Error> {
    let started_at = Instant::now();
    let mut ticks = interval(PROBE_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    let hosts = iter::once(&source.host).chain(&source.others);
    let mut last_failure = String::new();
    for host in hosts.cycle() {
        if started_at.elapsed() >= CHOICE_TIMEOUT {
            break;
        }
        ticks.tick().await;

        let mut client = dial::connect(Route::Direct(host.clone()), host, source.tls.as_ref())
            .await
            .map_err(Error::Connect)?;
        let answer = timeout(PROBE_TIMEOUT, probe(&mut client)).await;
        match answer {
            Ok(Ok(status)) => return Ok(ChosenMember { client, status }),
            Ok(Err(error)) => last_failure = format!("{host}: {error}"),
            Err(_) => last_failure = format!("{host} does not answer"),
        }
    }
    Err(Error::NoHealthyMember { last_failure })
}

/// The member's status, once it has caught up with its quorum.
async fn probe(etcd: &mut Client) -> Result<StatusResponse, CallError> {
    dial::confirm_quorum(etcd).await?;
    Ok(etcd.status().await?)
}

/// Sends a member's snapshot down a channel. If the receiver goes away, this stops without an
/// error, because the receiver has one of its own.
pub async fn read_snapshot(etcd: &mut Client, chunks: mpsc::Sender<Vec<u8>>) -> Result<(), Error> {
    let mut stream = with_stream_timeout(etcd.snapshot()).await?;
    let mut progress = ProgressLog::default();

    // The checksum comes after `remaining_bytes` has reached zero, so all messages are read.
    while let Some(message) = with_stream_timeout(stream.message()).await? {
        progress.add(message.blob().len(), message.remaining_bytes());
        if chunks.send(message.blob().to_vec()).await.is_err() {
            break;
        }
    }
    Ok(())
}

async fn with_stream_timeout<T>(
    call: impl Future<Output = Result<T, etcd_client::Error>>,
) -> Result<T, Error> {
    match timeout(STREAM_TIMEOUT, call).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(error)) => Err(Error::SnapshotCall(error.into())),
        Err(elapsed) => Err(Error::SnapshotTimedOut(elapsed)),
    }
}
