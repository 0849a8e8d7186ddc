//! The `merge` step: puts keys of the past back into a running cluster.
//!
//! Nothing is written until the whole source has been read and checked. Only keys that are missing or
//! differ are written, so the step can be repeated, and none is deleted.

use std::{path::Path, time::Duration};

use etcd_client::{Client, LeaseGrantOptions, PutOptions};
use futures::{TryStreamExt, stream};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{sync::mpsc, task::spawn_blocking, time::sleep};

use super::{
    error::Error,
    log::revision::KeyValue,
    member::{self, call},
    rebuild::{self, Keyspace, Rebuilt},
    task::{Report, SCRATCH, SnapshotSource, Task},
};
use crate::{dial::CallErrorKind, model::recovery::MergedKeys};

const KEYS_AT_ONCE: usize = 32;
/// A member can restart, and the leader change, while keys are written.
const TRIES_PER_KEY: usize = 5;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_secs(1);

struct WantedKey {
    pair: KeyValue,
    /// Of its lease, if it has one.
    ttl: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Finding {
    Missing,
    Different,
    Unchanged,
}

pub async fn merge(task: &Task) -> Result<Report, Error> {
    let (Some(order), Some(members)) = (&task.merge, &task.member) else {
        return Err(Error::UnknownTask);
    };
    if !order.is_dry_run && Timestamp::now() > order.begin_by {
        return Err(Error::MergeTooLate);
    }
    let Rebuilt { keyspace, reached } = rebuild::from_task(task, Path::new(SCRATCH)).await?;

    let merger = Merger {
        members,
        client: Mutex::new(member::first_healthy(members).await?.client),
        is_dry_run: order.is_dry_run,
        keys: Mutex::default(),
    };
    let (sender, mut receiver) = mpsc::channel(KEYS_AT_ONCE);
    let (prefixes, drops_leases) = (order.prefixes.clone(), task.drops_leases);
    let reading = spawn_blocking(move || send_keys(&keyspace, &prefixes, drops_leases, &sender));
    let merged = stream::poll_fn(move |context| receiver.poll_recv(context).map(|key| key.map(Ok)))
        .try_for_each_concurrent(KEYS_AT_ONCE, |key| merger.merge_with_retries(key))
        .await;
    let read = reading.await?;

    let keys = *merger.keys.lock();
    match merged.and(read) {
        Ok(()) => Ok(Report {
            reached: Some(reached),
            keys: Some(keys),
            ..Report::default()
        }),
        Err(cause) if order.is_dry_run => Err(cause),
        Err(cause) => Err(Error::MergeStopped {
            written: keys.missing + keys.different,
            cause: cause.into(),
        }),
    }
}

fn send_keys(
    keyspace: &Keyspace,
    prefixes: &[String],
    drops_leases: bool,
    sender: &mpsc::Sender<WantedKey>,
) -> Result<(), Error> {
    keyspace.for_each_key(|pair, ttl| {
        let has_prefix = prefixes
            .iter()
            .any(|prefix| pair.key.starts_with(prefix.as_bytes()));
        if !has_prefix || (drops_leases && pair.lease != 0) {
            return Ok(());
        }
        let sent = sender.blocking_send(WantedKey { pair, ttl });
        sent.map_err(|_| Error::DecoderStopped)
    })
}

/// A key that is the same but for its lease's ID has been registered again. With the old lease, which
/// nobody renews, it would expire.
fn compare(wanted: &KeyValue, present: Option<(&[u8], i64)>) -> Finding {
    match present {
        None => Finding::Missing,
        Some((value, lease)) if value == wanted.value && (lease == 0) == (wanted.lease == 0) => {
            Finding::Unchanged
        }
        Some(_) => Finding::Different,
    }
}

struct Merger<'a> {
    members: &'a SnapshotSource,
    client: Mutex<Client>,
    is_dry_run: bool,
    keys: Mutex<MergedKeys>,
}

impl Merger<'_> {
    async fn merge_with_retries(&self, wanted: WantedKey) -> Result<(), Error> {
        // A write whose answer was lost makes the key look unchanged to the next try.
        let mut first_finding = None;
        let mut tries = 1;
        while let Err(error) = self.merge_key(&wanted, &mut first_finding).await {
            if tries == TRIES_PER_KEY {
                return Err(error);
            }
            tries += 1;
            sleep(PAUSE_BETWEEN_TRIES).await;
            let member = member::first_healthy(self.members).await?;
            *self.client.lock() = member.client;
        }

        let mut keys = self.keys.lock();
        match first_finding {
            Some(Finding::Missing) => keys.missing += 1,
            Some(Finding::Different) => keys.different += 1,
            Some(Finding::Unchanged) | None => keys.unchanged += 1,
        }
        Ok(())
    }

    async fn merge_key(
        &self,
        wanted: &WantedKey,
        first_finding: &mut Option<Finding>,
    ) -> Result<(), Error> {
        let pair = &wanted.pair;
        let mut client = self.client.lock().clone();
        let mut keys = client.kv_client().max_decoding_message_size(usize::MAX);
        let answer = call(keys.get(pair.key.clone(), None)).await?;
        let present = answer
            .kvs()
            .first()
            .map(|present| (present.value(), present.lease()));
        let finding = compare(pair, present);
        first_finding.get_or_insert(finding);
        if finding == Finding::Unchanged || self.is_dry_run {
            return Ok(());
        }

        if pair.lease != 0 {
            revive_lease(&mut client, pair.lease, wanted.ttl).await?;
        }
        let options = PutOptions::new().with_lease(pair.lease);
        call(keys.put(pair.key.clone(), pair.value.clone(), Some(options))).await?;
        Ok(())
    }
}

/// Grants a lease again under its old ID, unless it exists.
async fn revive_lease(client: &mut Client, id: i64, ttl: i64) -> Result<(), Error> {
    let options = LeaseGrantOptions::new().with_id(id);
    match call(client.lease_grant(ttl, Some(options))).await {
        Err(Error::Etcd(error)) if error.kind == CallErrorKind::LeaseExists => Ok(()),
        granted => granted.map(drop),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_differs_by_its_value_or_by_having_a_lease_and_not_by_which_lease() {
        let wanted = |lease| KeyValue {
            value: b"v".into(),
            lease,
            ..KeyValue::default()
        };
        let table = [
            (0, None, Finding::Missing),
            (0, Some((&b"v"[..], 0)), Finding::Unchanged),
            (0, Some((b"w", 0)), Finding::Different),
            (0, Some((b"v", 7)), Finding::Different),
            (7, Some((b"v", 0)), Finding::Different),
            (7, Some((b"v", 8)), Finding::Unchanged),
        ];
        for (lease, present, expected) in table {
            assert_eq!(compare(&wanted(lease), present), expected);
        }
    }
}
