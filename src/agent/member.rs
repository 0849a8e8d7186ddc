//! Chooses an etcd member and reads its snapshot. Every call to etcd has a deadline.

use std::{iter, mem, time::Duration};

use etcd_client::{Client, ResponseHeader, StatusResponse};
use futures::future::join_all;
use tokio::{
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval, timeout},
};
use tonic::transport::Channel;

use super::{
    error::Error,
    progress::{ProgressLog, Stage},
    task::SnapshotSource,
};
use crate::{
    dial::{self, CallError, Route},
    model::{
        hashes::{HashScope, MemberHash, Verdict, agreeing, is_slow_to_hash},
        patience::time_to_read,
    },
};

/// How many chunks of a snapshot may wait for the thread that writes them.
pub const QUEUED_CHUNKS: usize = 4;
/// etcd's messages are gathered up to this size, so that the thread is woken less often.
const CHUNK_BYTES: usize = 256 << 10;

/// How long members are asked in turn. It outlasts an election or a restart.
const CHOICE_TIMEOUT: Duration = Duration::from_secs(60);
const PROBE_INTERVAL: Duration = Duration::from_millis(200);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a backup waits for a member that it needs only for its hash.
const WITNESS_TIMEOUT: Duration = Duration::from_secs(5);
const HASH_TIMEOUT: Duration = Duration::from_secs(600);
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a snapshot stream may be silent.
const STREAM_TIMEOUT: Duration = Duration::from_secs(60);

pub struct ChosenMember {
    pub host: String,
    pub channel: Channel,
    pub client: Client,
    pub status: StatusResponse,
}

impl ChosenMember {
    pub fn is_leader(&self) -> bool {
        let id = self.status.header().map(ResponseHeader::member_id);
        id == Some(self.status.leader())
    }

    /// A defragment may have begun during the snapshot, and the member answers only when that has ended.
    pub async fn status_after_snapshot(&mut self) -> Result<StatusResponse, Error> {
        let deadline = STREAM_TIMEOUT + 2 * time_to_read(self.status.db_size());
        call_within(deadline, self.client.status()).await
    }
}

/// The first member that is in touch with a quorum, and whose data is that of most members.
pub async fn choose(source: &SnapshotSource) -> Result<ChosenMember, Error> {
    first_sound(first_healthy(source).await?, source).await
}

/// `first`, unless its data differs from that of most members. For a large database, that is left to the
/// controller's comparisons, which do not hold up the cluster's writes.
pub async fn first_sound(
    first: ChosenMember,
    source: &SnapshotSource,
) -> Result<ChosenMember, Error> {
    if is_slow_to_hash(first.status.db_size()) {
        return Ok(first);
    }
    let hosts = iter::once(&source.host).chain(&source.others);
    let others = hosts
        .filter(|host| **host != first.host)
        .map(|host| probe(source, host, WITNESS_TIMEOUT));
    let others = join_all(others).await;
    let mut members = vec![first];
    members.extend(others.into_iter().flatten());
    if members.len() == 1 {
        return Ok(members.remove(0));
    }

    // A difference counts only if it is seen twice in a row.
    let voters = source.others.len() + 1;
    let mut hashes = read_hashes(&members).await;
    if Verdict::of(&hashes, voters).shows_a_difference() {
        hashes = read_hashes(&members).await;
    }
    let hosts: Vec<_> = members.iter().map(|member| member.host.clone()).collect();
    Ok(members.remove(sound_member(&hosts, &hashes, voters)?))
}

/// The index of the first of `hosts` that agrees with most others; of the first, if none gave a hash.
pub fn sound_member(
    hosts: &[String],
    hashes: &[MemberHash],
    voters: usize,
) -> Result<usize, Error> {
    if Verdict::of(hashes, voters) == Verdict::Split {
        return Err(Error::MembersDiffer);
    }
    let agreeing = agreeing(hashes);
    let agrees = |host: &String| agreeing.iter().any(|hash| hash.member == *host);
    Ok(hosts.iter().position(agrees).unwrap_or(0))
}

async fn read_hashes(members: &[ChosenMember]) -> Vec<MemberHash> {
    let headers = members.iter().filter_map(|member| member.status.header());
    let revision = headers.map(ResponseHeader::revision).min().unwrap_or(0);
    let answers = members.iter().map(async |member| {
        let mut client = member.client.clone();
        let answer = timeout(HASH_TIMEOUT, dial::hash_keys(&mut client, revision))
            .await
            .ok()?
            .ok()?;
        Some(MemberHash {
            member: member.host.clone(),
            hash: answer.hash,
            scope: HashScope {
                version: member.status.version().into(),
                compacted_revision: answer.compacted_revision,
                revision: answer.revision,
            },
        })
    });
    join_all(answers).await.into_iter().flatten().collect()
}

pub async fn first_healthy(source: &SnapshotSource) -> Result<ChosenMember, Error> {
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
        match probe(source, host, PROBE_TIMEOUT).await {
            Ok(member) => return Ok(member),
            Err(Error::NoHealthyMember {
                last_failure: failure,
            }) => last_failure = failure,
            Err(error) => return Err(error),
        }
    }
    Err(Error::NoHealthyMember { last_failure })
}

/// The member with its status, once it has caught up with its quorum.
pub async fn probe(
    source: &SnapshotSource,
    host: &str,
    deadline: Duration,
) -> Result<ChosenMember, Error> {
    let unhealthy = |last_failure| Error::NoHealthyMember { last_failure };
    let channel = dial::channel(Route::Direct(host.into()), host, source.tls.as_ref());
    let channel = channel.map_err(Error::Connect)?;
    let mut client = dial::client(channel.clone())
        .await
        .map_err(Error::Connect)?;

    let status = timeout(deadline, confirmed_status(&mut client))
        .await
        .map_err(|_| unhealthy(format!("{host} does not answer")))?
        .map_err(|error| unhealthy(format!("{host}: {error}")))?;
    let cluster_id = status
        .header()
        .map(|header| format!("{:x}", header.cluster_id()));
    if source.cluster_id.is_some() && cluster_id != source.cluster_id {
        return Err(unhealthy(format!(
            "{host} is a member of another etcd cluster"
        )));
    }
    Ok(ChosenMember {
        host: host.into(),
        channel,
        client,
        status,
    })
}

async fn confirmed_status(etcd: &mut Client) -> Result<StatusResponse, CallError> {
    dial::confirm_quorum(etcd).await?;
    Ok(etcd.status().await?)
}

/// Sends a member's snapshot down a channel. If the receiver goes away, this stops without an
/// error, because the receiver has one of its own.
pub async fn read_snapshot(etcd: &mut Client, chunks: mpsc::Sender<Vec<u8>>) -> Result<(), Error> {
    let mut stream = with_stream_timeout(etcd.snapshot()).await?;
    let mut progress = ProgressLog::of(Stage::Transfer);
    let mut chunk = Vec::new();

    // The checksum comes after `remaining_bytes` has reached zero, so all messages are read.
    while let Some(message) = with_stream_timeout(stream.message()).await? {
        progress.add(message.blob().len(), message.remaining_bytes());
        if chunk.len() + message.blob().len() > CHUNK_BYTES {
            let full = mem::replace(&mut chunk, Vec::with_capacity(CHUNK_BYTES));
            if chunks.send(full).await.is_err() {
                return Ok(());
            }
        }
        chunk.extend_from_slice(message.blob());
    }
    chunks.send(chunk).await.ok();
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

/// A short call to etcd, with a deadline.
pub async fn call<T, E: Into<CallError>>(
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, Error> {
    call_within(CALL_TIMEOUT, call).await
}

async fn call_within<T, E: Into<CallError>>(
    deadline: Duration,
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, Error> {
    let answer = timeout(deadline, call)
        .await
        .map_err(|_| Error::EtcdSilent)?;
    answer.map_err(|error| Error::Etcd(error.into()))
}
