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
    pub registers: Registers,
    /// The user as which the registers' clients connect, with its first credentials.
    pub user: Option<Account>,
    /// The storage fields of its backups.
    pub storage: Value,
}

impl<'a> Workload<'a> {
    /// Its clients are `root`, and its backups use the namespace's own keys.
    pub async fn on_its_own(tapestry: &'a Tapestry, name: &str, bucket: &Bucket) -> Self {
        let etcd = recorded_cluster(tapestry, name, bucket, json!({})).await;
        Self {
            writer: etcd.writer().await,
            registers: Registers::start(tapestry, &etcd.path).await,
            user: None,
            storage: bucket.spec(json!({})),
            etcd,
        }
    }

    /// It has authentication and a user, and its backups go to a BackupStore.
    pub async fn of_a_tenant(
        tapestry: &'a Tapestry,
        name: &str,
        bucket: &Bucket,
        store: &str,
    ) -> Self {
        let with_users = json!({"security": {"auth": {"enabled": true}}});
        let etcd = recorded_cluster(tapestry, name, bucket, with_users).await;
        let grants = json!({"grants": [grant(REGISTERS, "ReadWrite")]});
        let user = Account::create(&etcd, "application", grants).await;
        Self {
            writer: etcd.writer().await,
            registers: Registers::start(tapestry, &user.path).await,
            user: Some(user),
            storage: json!({"storeName": store}),
            etcd,
        }
    }

    pub fn last_acknowledged_key(&self) -> Option<String> {
        let acknowledged = self.writer.acknowledged.lock();
        acknowledged.last().map(|(key, ..)| key.clone())
    }
}

async fn recorded_cluster<'a>(
    tapestry: &'a Tapestry,
    name: &str,
    bucket: &Bucket,
    more: Value,
) -> Etcd<'a> {
    let spec = json!({
        "version": patches()[0],
        "healing": {"replaceAfter": "30s"},
        "compaction": {"mode": "Off"},
    });
    let etcd = Etcd::create(tapestry, name, merged(spec, more)).await;
    let storage = bucket.spec(json!({"s3": {"path": LOG_PATH}, "deletionPolicy": "Delete"}));
    Schedule::create(&etcd, name, storage).await;
    etcd
}
