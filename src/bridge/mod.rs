//! Keeps Postgres and Kubernetes in step, in both directions.
//!
//! There is one unit of work, a *sync*: compare a name's row with its resource, and take the one
//! step that follows. A request, a watch event and a recovery from a lost database all end up
//! there, and a sync can be repeated at any time.
//!
//! A request travels like this:
//!
//! 1. The API commits the row. `outbox` notices, and wakes the row's key.
//! 2. `sync` reads the row and the resource, and `decide` picks the step.
//! 3. `apply` writes the resource that `render` builds from the row.
//! 4. A controller acts, and writes status. The host's watch wakes the key for another sync.
//! 5. Each sync ends in `save`. It stores the row that `reflect` derives from the resource, and
//!    what `outcome` makes of the request's operation.

mod apply;
mod decide;
mod error;
mod events;
mod inline_secret;
mod large;
mod maintenance;
mod outbox;
mod outcome;
mod reflect;
mod render;
mod save;
mod storable;
mod sync;
pub mod witness;

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream};
use tokio::time::timeout;

use self::large::LargeSyncs;
use crate::{
    k8s::{
        conflicts::Conflicts,
        host::Host,
        queue::{Limits, Queue},
    },
    model::kind::{Key, Kind},
    store::Store,
};

const LIMITS: Limits = Limits {
    name: "bridge",
    concurrency: 24,
    per_tenant: 16,
    deadline: Duration::from_secs(60),
    longest_backoff: Duration::from_secs(5),
};

const WITNESS_CONCURRENCY: usize = 64;
const WITNESS_DEADLINE: Duration = Duration::from_secs(5);

pub struct Bridge {
    host: Arc<Host>,
    store: Store,
    queue: Queue<Key>,
    conflicts: Conflicts,
    large_syncs: LargeSyncs,
}

impl Bridge {
    pub fn new(host: Arc<Host>, store: Store) -> Arc<Self> {
        Arc::new(Self {
            host,
            store,
            queue: Queue::default(),
            conflicts: Conflicts::default(),
            large_syncs: LargeSyncs::default(),
        })
    }

    /// Asks for a sync of one name.
    pub fn wake(&self, key: Key) {
        self.queue.wake(key);
    }

    /// Tells the clusters, restores and users what their rows remember. The host may just have been restored,
    /// so the etcd controllers wait for this, but not for a Postgres that is down.
    pub async fn pass_on_later_statuses(&self) {
        self.host.wait_for_caches().await;
        let mut keys = self.host.keys();
        keys.retain(|key| {
            matches!(
                key.kind,
                Kind::EtcdCluster | Kind::EtcdRestore | Kind::EtcdUser
            )
        });
        let all = stream::iter(keys).for_each_concurrent(WITNESS_CONCURRENCY, async |key| {
            // An ordinary sync tries again, and reports the error.
            sync::only_pass_on_later_status(&self.host, &self.store, &key)
                .await
                .ok();
        });
        timeout(WITNESS_DEADLINE, all).await.ok();
    }

    /// Never returns.
    pub async fn run(self: Arc<Self>) {
        self.host.wait_for_caches().await;
        let syncs = self.queue.run(LIMITS, |key| {
            let bridge = self.clone();
            async move {
                let Self {
                    host,
                    store,
                    conflicts,
                    large_syncs,
                    ..
                } = &*bridge;
                sync::sync(host, store, conflicts, large_syncs, &key).await
            }
        });
        tokio::join!(
            syncs,
            outbox::follow_submissions(&self.store, &self.queue),
            outbox::follow_due_rows(&self.store, &self.queue),
            maintenance::run(&self.host, &self.store, &self.queue),
            events::copy(&self.host, &self.store),
        );
    }
}
