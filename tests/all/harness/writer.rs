//! A client that writes to etcd in the background, so that a test can show that no acknowledged
//! write is lost. Dropping it stops the writes.

use std::{collections::HashSet, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::task::AbortOnDropHandle;

use super::{environment::unique, etcd::Etcd, etcd_clients::connect, wait::until};

/// A key, the ID of the etcd cluster that acknowledged it, and its revision.
pub type AcknowledgedWrite = (String, u64, i64);

pub struct Writer {
    /// Every key of this writer begins with it.
    pub prefix: String,
    pub acknowledged: Arc<Mutex<Vec<AcknowledgedWrite>>>,
    _task: AbortOnDropHandle<()>,
}

impl Etcd<'_> {
    /// Returns once the first writes are acknowledged.
    pub async fn writer(&self) -> Writer {
        let credentials = self.credentials().await;
        let prefix = unique("writer/");
        let acknowledged = Arc::new(Mutex::new(Vec::new()));
        let writes = write_steadily(credentials, prefix.clone(), acknowledged.clone());

        let writer = Writer {
            prefix,
            acknowledged,
            _task: AbortOnDropHandle::new(tokio::spawn(writes)),
        };
        writer.writes_again().await;
        writer
    }
}

impl Writer {
    /// Waits for three more acknowledged writes.
    pub async fn writes_again(&self) {
        let before = self.acknowledged.lock().len();
        let count = async || self.acknowledged.lock().len();
        until("writes are acknowledged", count, |now| *now > before + 2).await;
    }

    /// Checks that writes go through, and that no acknowledged one is lost.
    pub async fn check(&self, etcd: &Etcd<'_>) {
        self.writes_again().await;
        self.check_nothing_is_lost(etcd).await;
    }

    pub async fn check_nothing_is_lost(&self, etcd: &Etcd<'_>) {
        let acknowledged = self.acknowledged.lock().clone();
        let stored: HashSet<_> = etcd.keys(&self.prefix).await.into_iter().collect();
        let lost: Vec<_> = acknowledged
            .iter()
            .filter(|(key, ..)| !stored.contains(key))
            .collect();
        assert!(lost.is_empty(), "acknowledged writes are lost: {lost:?}");
    }
}

async fn write_steadily(
    credentials: Value,
    prefix: String,
    acknowledged: Arc<Mutex<Vec<AcknowledgedWrite>>>,
) {
    let mut client = connect(&credentials).await;
    let mut ticks = interval(Duration::from_millis(100));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    for number in 0..100_000 {
        ticks.tick().await;
        let key = format!("{prefix}/{number}");
        match client.put(key.clone(), "written", None).await {
            Ok(reply) => {
                let header = reply.header().unwrap();
                let write = (key, header.cluster_id(), header.revision());
                acknowledged.lock().push(write);
            }
            Err(_) => client = connect(&credentials).await,
        }
    }
}
