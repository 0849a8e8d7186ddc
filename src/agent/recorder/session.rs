//! One watch of one member.
//!
//! Only events are trusted: while a watch catches up, a reply's header is ahead of them. Every revision
//! has an event, so a number that is skipped proves a gap.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use etcd_client::{Client, Event, EventType, GetOptions, WatchOptions};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::timeout;

use super::shared::Shared;
use crate::{
    agent::{
        error::Error,
        log::{
            clock,
            revision::{KeyValue, Revision},
        },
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
    pub digest_key: &'a str,
}

impl Session<'_> {
    /// Returns without an error after a gap, when the watch must begin anew.
    pub async fn watch(&mut self) -> Result<(), Error> {
        // Before 3.5.16, a watch from the very revision of a compaction lost its deletes. So it begins
        // at the last revision that it has, and that repeat shows that the history is still the same.
        let options = WatchOptions::new()
            .with_all_keys()
            .with_start_revision(self.received());
        // One revision can be far over gRPC's usual limit, and in fragments it takes 30 times as long.
        let mut watches = self
            .client
            .watch_client()
            .max_decoding_message_size(usize::MAX);
        let mut replies = call(watches.watch("", Some(options))).await?;

        loop {
            self.shared.wait_for_room().await;
            let was_behind = self.shared.with_tape(|tape| tape.is_behind()) == Some(true);
            let reply = match timeout(STALL_TIMEOUT, replies.message()).await {
                Ok(reply) => reply.map_err(|error| Error::Etcd(error.into()))?,
                Err(_) if was_behind => return Err(Error::EtcdSilent),
                Err(_) => continue,
            };
            let reply = reply.ok_or_else(|| Error::WatchEnded("the member is stopping".into()))?;
            if reply.compact_revision() > self.received() {
                self.skip_to(reply.compact_revision()).await;
                return Ok(());
            }
            if reply.canceled() {
                return Err(Error::WatchEnded(reply.cancel_reason().into()));
            }
            self.take(reply.events()).await?;
        }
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

    async fn take(&mut self, events: &[Event]) -> Result<(), Error> {
        let arrived_at = clock::now();
        let ttls = self.ask_for_ttls(events).await?;
        let mut revisions = events
            .chunk_by(|one, next| revision_of(one) == revision_of(next))
            .peekable();

        while let Some(events) = revisions.next() {
            let revision = Revision {
                number: events.first().map_or(0, revision_of),
                events: events.iter().filter_map(pair_of).collect(),
                ..Revision::default()
            };
            if revision.number <= self.received() {
                self.check_repeat(&revision).await?;
                continue;
            }
            if revision.number > self.received() + 1 {
                self.skip_to(revision.number - 1).await;
            }

            // The session can end at any wait, and the next one needs the digest of where it ended.
            let is_last_before_wait = revisions.peek().is_none();
            let digest = is_last_before_wait.then(|| revision.digest(self.digest_key));
            self.shared.with_tape(|tape| {
                for event in &revision.events {
                    if let Some(ttl) = ttls.get(&event.lease) {
                        tape.note_ttl(event.lease, *ttl);
                    }
                }
                tape.push(revision, arrived_at);
                tape.place.digest = digest;
            });
        }
        Ok(())
    }

    async fn check_repeat(&mut self, repeat: &Revision) -> Result<(), Error> {
        let place = self.shared.with_tape(|tape| tape.place.clone());
        let known = place
            .filter(|place| place.revision == repeat.number)
            .and_then(|place| place.digest);
        if known.is_none_or(|digest| digest == repeat.digest(self.digest_key)) {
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
    async fn ask_for_ttls(&self, events: &[Event]) -> Result<HashMap<i64, i64>, Error> {
        let leases = events.iter().filter_map(|event| Some(event.kv()?.lease()));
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

fn revision_of(event: &Event) -> i64 {
    event.kv().map_or(0, |pair| pair.mod_revision())
}

fn pair_of(event: &Event) -> Option<KeyValue> {
    let pair = event.kv()?;
    Some(match event.event_type() {
        EventType::Delete => KeyValue::deleted(pair.key().into()),
        EventType::Put => KeyValue {
            key: pair.key().into(),
            create_revision: pair.create_revision(),
            mod_revision: pair.mod_revision(),
            version: pair.version(),
            value: pair.value().into(),
            lease: pair.lease(),
        },
    })
}
