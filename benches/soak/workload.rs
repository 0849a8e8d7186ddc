//! A cluster that is written to for the whole of the soak.

use crate::harness::*;

pub struct Workload<'a> {
    pub etcd: Etcd<'a>,
    pub writer: Writer,
}

impl<'a> Workload<'a> {
    pub async fn start(tapestry: &'a Tapestry, name: &str) -> Self {
        let spec = json!({"healing": {"replaceAfter": "30s"}});
        let etcd = Etcd::create(tapestry, name, spec).await;
        let writer = etcd.writer().await;
        Self { etcd, writer }
    }

    pub fn last_acknowledged_key(&self) -> Option<String> {
        let acknowledged = self.writer.acknowledged.lock();
        acknowledged.last().map(|(key, ..)| key.clone())
    }
}
