//! Keeps a watch on the cluster, through restarts, elections and restores.
//!
//! It watches the leader. That has each write first, and a Replace stops it last, so the log gets
//! every write of the replaced cluster.

use std::{iter, time::Duration};

use etcd_client::Client;
use futures::{StreamExt, stream::FuturesUnordered};
use jiff::{SignedDuration, Timestamp};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};

use super::{
    resume::find_place,
    session::Session,
    shared::{AuthReading, Orders, RETRY_PAUSE, Shared},
    tape::{Reading, Tape},
};
use crate::{
    agent::{
        auth_state::auth_state,
        error::Error,
        log::clock,
        member::{self, ChosenMember, call},
        task::SnapshotSource,
    },
    dial,
    model::recovery::cluster_id_of,
};

const READ_EVERY: Duration = Duration::from_secs(1);
/// Comparing hashes takes long in a large database, so a mere election goes without.
const LONG_ABSENCE: SignedDuration = SignedDuration::from_secs(15);
/// A member that is cut off keeps its watches open and silent. Only a read that needs quorum shows that.
const QUORUM_TIMEOUT: Duration = Duration::from_secs(3);
/// The question goes through raft, so it is not asked every time.
const ASK_FOR_USERS_EVERY: Duration = Duration::from_secs(10);

/// Never returns.
pub async fn run(shared: &Shared) {
    let mut left = None;
    loop {
        let orders = shared.orders();
        let result = match &orders.members {
            Some(members) => follow(shared, &orders, members, left.as_deref()).await,
            None => Ok(()),
        };
        if let Err(Error::HistoryChanged) = result {
            shared.flush().await;
            left = shared
                .state
                .lock()
                .tape
                .take()
                .map(|tape| tape.place.timeline);
        }
        shared.state.lock().watch_problem = result.err().map(|error| error.to_string());
        sleep(RETRY_PAUSE).await;
    }
}

/// Returns without an error when another member, or another watch, is called for.
async fn follow(
    shared: &Shared,
    orders: &Orders,
    members: &SnapshotSource,
    left: Option<&str>,
) -> Result<(), Error> {
    let cluster_id = orders.cluster_id().ok_or(Error::UnknownTask)?;
    let mut member = connect(members).await?;

    let is_on_tape = shared.with_tape(|tape| cluster_id_of(&tape.place.timeline) == cluster_id);
    if is_on_tape != Some(true) {
        shared.flush().await;
        let reading = read_revision(&mut member.client).await?;
        let place = find_place(orders, cluster_id, reading, left).await?;
        let mut state = shared.state.lock();
        state.tape = Some(Tape::new(place, &orders.recording.digest_key));
        state.auth = None;
    }
    take_reading(shared, &mut member.client).await?;

    // A backlog is read from the member's disk, which can be damaged, so the members are compared first.
    let is_old = |time| Timestamp::now().duration_since(time) > LONG_ABSENCE;
    if shared.with_tape(|tape| tape.is_behind() && is_old(tape.place.confirmed_at)) == Some(true) {
        member = member::first_sound(member, members).await?;
    }

    let mut session = Session {
        shared,
        client: member.client.clone(),
        channel: member.channel.clone(),
    };
    tokio::select! {
        result = session.watch() => result,
        result = keep_reading(shared, member, cluster_id) => result,
    }
}

/// The leader, or any member with quorum if the leader is not among `members`.
async fn connect(members: &SnapshotSource) -> Result<ChosenMember, Error> {
    let hosts = iter::once(&members.host).chain(&members.others);
    let mut probes: FuturesUnordered<_> = hosts
        .map(|host| member::probe(members, host, QUORUM_TIMEOUT))
        .collect();
    let mut best = Err(Error::EtcdSilent);
    while let Some(probed) = probes.next().await {
        match probed {
            Ok(member) if member.is_leader() => return Ok(member),
            Err(_) if best.is_ok() => {}
            Err(Error::NoHealthyMember { last_failure }) => {
                best = Err(Error::NoQuorum { last_failure })
            }
            other => best = other,
        }
    }
    best
}

async fn read_revision(client: &mut Client) -> Result<Reading, Error> {
    let asked_at = clock::from_millis(Timestamp::now().as_millisecond());
    let answer = timeout(QUORUM_TIMEOUT, dial::confirm_quorum(client)).await;
    let revision = answer
        .map_err(|_| Error::EtcdSilent)?
        .map_err(Error::Etcd)?;
    Ok(Reading {
        revision: revision.ok_or(Error::NoUser)?,
        asked_at,
        answered_at: clock::now(),
    })
}

async fn take_reading(shared: &Shared, client: &mut Client) -> Result<(), Error> {
    let seen = shared.with_tape(|tape| tape.highest_revision());
    let reading = read_revision(client).await?;
    if Some(reading.revision) < seen {
        return Err(Error::HistoryChanged);
    }
    shared.with_tape(|tape| tape.note_reading(reading));
    Ok(())
}

/// Returns without an error when the member is no longer the one to watch.
async fn keep_reading(
    shared: &Shared,
    mut member: ChosenMember,
    cluster_id: &str,
) -> Result<(), Error> {
    let was_leader = member.is_leader();
    let mut ticks = interval(READ_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut ask_for_users_at = Instant::now();
    loop {
        ticks.tick().await;
        take_reading(shared, &mut member.client).await?;
        let runs = shared.orders().recording.bases.runs.clone();
        let is_current = shared
            .state
            .lock()
            .auth
            .as_ref()
            .is_some_and(|auth| auth.runs == runs);
        if !is_current || ask_for_users_at <= Instant::now() {
            let state = call(auth_state(member.channel.clone())).await?;
            shared.state.lock().auth = Some(AuthReading { state, runs });
            ask_for_users_at = Instant::now() + ASK_FOR_USERS_EVERY;
        }
        shared.state.lock().watch_problem = None;

        member.status = call(member.client.status()).await?;
        let orders = shared.orders();
        let is_listed = |members: &SnapshotSource| {
            members.host == member.host || members.others.contains(&member.host)
        };
        let is_wanted = orders.cluster_id() == Some(cluster_id)
            && orders.members.as_ref().is_some_and(is_listed);
        if !is_wanted || (was_leader && !member.is_leader()) {
            return Ok(());
        }
    }
}
