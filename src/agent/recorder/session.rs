//! One watch of one member.
//!
//! Every revision has an event, so a number that is skipped proves a gap.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use etcd_client::{Client, GetOptions};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::timeout;
use tonic::transport::Channel;

use super::{
    shared::Shared,
    watch_stream::{Reply, WatchStream},
};
use crate::{
    agent::{
        error::Error,
        log::{clock, revision::Revision},
        member::call,
    },
    dial::CallErrorKind,
};

/// A watch that is this long silent while etcd has more is given up.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const LEASES_AT_ONCE: usize = 32;

pub struct Session<'a> {
    pub shared: &'a Shared,
    pub client: Client,
    pub channel: Channel,
}

impl Session<'_> {
    /// Returns without an error after a gap, when the watch must begin anew.
    pub async fn watch(&mut self) -> Result<(), Error> {
        let mut stream = self.open(false).await?;
        loop {
            let was_behind = self.shared.with_tape(|tape| tape.is_behind()) == Some(true);
            let reply = match timeout(STALL_TIMEOUT, stream.next()).await {
                Ok(reply) => reply?,
                Err(_) if was_behind => return Err(Error::EtcdSilent),
                Err(_) => continue,
            };
            match reply {
                Reply::Revisions(revisions) => self.take(revisions).await?,
                Reply::TooLarge => stream = self.open(true).await?,
                Reply::Compacted(revision) => {
                    self.skip_to(revision.max(self.received())).await;
                    return Ok(());
                }
            }
        }
    }

    /// On older patches, a watch from the very revision of a compaction lost its deletes. So it begins at
    /// the last revision that it has, and that repeat shows that the history is still the same.
    async fn open(&self, in_fragments: bool) -> Result<WatchStream, Error> {
        WatchStream::open(self.channel.clone(), self.received(), in_fragments).await
    }

    fn received(&self) -> i64 {
        self.shared
            .with_tape(|tape| tape.place.revision)
            .unwrap_or(0)
    }

    async fn skip_to(&self, revision: i64) {
        self.shared.flush().await;
        self.shared.with_tape(|tape| tape.skip_to(revision));
    }

    async fn take(&mut self, revisions: Vec<Revision>) -> Result<(), Error> {
        let arrived_at = clock::now();
        let ttls = self.ask_for_ttls(&revisions).await?;
        for revision in revisions {
            if revision.number <= self.received() {
                self.check_repeat(&revision).await?;
                continue;
            }
            if revision.number > self.received() + 1 {
                self.skip_to(revision.number - 1).await;
            }
            self.shared.wait_for_room().await;
            self.shared.with_tape(|tape| {
                for event in &revision.events {
                    if let Some(ttl) = ttls.get(&event.lease) {
                        tape.note_ttl(event.lease, *ttl);
                    }
                }
                tape.push(revision, arrived_at);
            });
        }
        Ok(())
    }

    async fn check_repeat(&mut self, repeat: &Revision) -> Result<(), Error> {
        if self
            .shared
            .with_tape(|tape| tape.is_contradicted_by(repeat))
            != Some(true)
        {
            return Ok(());
        }
        // A compaction at this very revision leaves only some of its events.
        let before = GetOptions::new().with_revision(repeat.number - 1);
        match call(self.client.get("tapestry.io/health", Some(before))).await {
            Ok(_) => Err(Error::HistoryChanged),
            Err(Error::Etcd(error)) if error.kind == CallErrorKind::AlreadyCompacted => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// An event has its lease's ID alone. The TTL is asked for at once, since a revoked lease does not
    /// tell. An ID can be granted again with another TTL, so an answer serves for one segment only.
    async fn ask_for_ttls(&self, revisions: &[Revision]) -> Result<HashMap<i64, i64>, Error> {
        let events = revisions.iter().flat_map(|revision| &revision.events);
        let leases = events.map(|event| event.lease);
        let leases: BTreeSet<_> = leases.filter(|lease| *lease != 0).collect();
        let answers = stream::iter(leases).map(async |lease| {
            if let Some(known) = self.shared.with_tape(|tape| tape.ttl_of(lease)).flatten() {
                return Ok::<_, Error>((lease, known));
            }
            let answer = call(self.client.lease_client().time_to_live(lease, None)).await?;
            Ok((lease, answer.granted_ttl()))
        });
        let mut ttls: HashMap<_, _> = answers
            .buffer_unordered(LEASES_AT_ONCE)
            .try_collect()
            .await?;
        ttls.retain(|_, ttl| *ttl > 0);
        Ok(ttls)
    }
}
