//! Lets schedules that are reconciled at the same moment share one check of their keys. A schedule
//! is spared its own only by a check that began after it asked, so nothing is believed for longer.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::{
    etcd::job::{Error, credentials},
    k8s::host::Host,
    model::{object::to_json, shared_by_key::SharedByKey, storage::Destination},
};

/// The checks of one tenant's destination, which are numbered from 1 and run one at a time.
#[derive(Default)]
struct Line {
    last_begun: AtomicU64,
    last_passed: tokio::sync::Mutex<u64>,
}

#[derive(Default)]
pub struct KeyChecks(SharedByKey<String, Line>);

impl KeyChecks {
    pub async fn check(
        &self,
        host: &Host,
        tenant: &str,
        destination: &Destination,
    ) -> Result<(), Error> {
        let name = format!("{tenant}/{}", to_json(destination));
        let line = self.0.join(name, Line::default);
        let begun_before = line.last_begun.load(SeqCst);

        let mut last_passed = line.last_passed.lock().await;
        if *last_passed <= begun_before {
            let number = line.last_begun.fetch_add(1, SeqCst) + 1;
            credentials::check_keys(host, tenant, destination).await?;
            *last_passed = number;
        }
        Ok(())
    }
}
