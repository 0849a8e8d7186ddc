//! Lets schedules that are reconciled at the same moment share one check of their keys. A schedule
//! is spared its own only by a check that began after it asked, so nothing is believed for longer.

use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
};

use parking_lot::Mutex;

use crate::{
    etcd::job::{Error, credentials},
    k8s::host::Host,
    model::{object::to_json, storage::Destination},
};

/// The checks of one tenant's destination, which are numbered from 1 and run one at a time.
#[derive(Default)]
struct Line {
    last_begun: AtomicU64,
    last_passed: tokio::sync::Mutex<u64>,
}

#[derive(Default)]
pub struct KeyChecks(Mutex<HashMap<String, Weak<Line>>>);

impl KeyChecks {
    pub async fn check(
        &self,
        host: &Host,
        tenant: &str,
        destination: &Destination,
    ) -> Result<(), Error> {
        let line = self.line(format!("{tenant}/{}", to_json(destination)));
        let begun_before = line.last_begun.load(SeqCst);

        let mut last_passed = line.last_passed.lock().await;
        if *last_passed <= begun_before {
            let number = line.last_begun.fetch_add(1, SeqCst) + 1;
            credentials::check_keys(host, tenant, destination).await?;
            *last_passed = number;
        }
        Ok(())
    }

    /// A line lasts while somebody stands in it.
    fn line(&self, name: String) -> Arc<Line> {
        let mut lines = self.0.lock();
        if let Some(line) = lines.get(&name).and_then(Weak::upgrade) {
            return line;
        }
        lines.retain(|_, line| line.strong_count() > 0);
        let line = Arc::default();
        lines.insert(name, Arc::downgrade(&line));
        line
    }
}
