//! A cluster that is written to, and recorded, for the whole of the soak.

use crate::harness::*;

/// Where in the bucket the continuous backups go. Each cluster's schedule has the cluster's name.
pub const LOG_PATH: &str = "continuous";

/// The two newest of 3.5, which can both be recorded. From another minor version there is no way back.
pub fn patches() -> Vec<String> {
    let newest_first = versions().into_iter().rev();
    let of_minor = newest_first.filter(|version| version.starts_with("3.5."));
    of_minor.take(2).collect()
}

pub struct Workload<'a> {
    pub etcd: Etcd<'a>,
    pub writer: Writer,
}

impl<'a> Workload<'a> {
    pub async fn start(tapestry: &'a Tapestry, name: &str, bucket: &Bucket) -> Self {
        let spec = json!({
            "version": patches()[0],
            "healing": {"replaceAfter": "30s"},
            "compaction": {"mode": "Off"},
        });
        let etcd = Etcd::create(tapestry, name, spec).await;
        let store = bucket.spec(json!({"s3": {"path": LOG_PATH}, "deletionPolicy": "Delete"}));
        Schedule::create(&etcd, name, store).await;
        let writer = etcd.writer().await;
        Self { etcd, writer }
    }

    pub fn last_acknowledged_key(&self) -> Option<String> {
        let acknowledged = self.writer.acknowledged.lock();
        acknowledged.last().map(|(key, ..)| key.clone())
    }
}
