//! Steps that several tests of continuous backup share.

use jiff::Timestamp;

use crate::harness::*;

/// One member, of a version that the sandbox can also run outside a pod.
pub fn small_cluster() -> Value {
    json!({"size": 1, "version": newest("3.5")})
}

pub async fn put(etcd: &Etcd<'_>, key: &str, value: &str) -> i64 {
    let reply = etcd.client().await.put(key, value, None).await.unwrap();
    reply.header().unwrap().revision()
}

/// A moment after all writes so far, and before any later one. The recorder dates a write by its
/// arrival, so it must have had them.
pub async fn mark_time(schedule: &Schedule<'_>, bucket: &Bucket) -> (Timestamp, Checkpoint) {
    let checkpoint = schedule.catch_up(bucket).await;
    (Timestamp::now(), checkpoint)
}

/// Orders a dry run of a restore of the schedule, and returns the restore when it has ended.
pub async fn dry_run(schedule: &Schedule<'_>, target: Value) -> Value {
    let tapestry = schedule.etcd.tapestry;
    let name = unique("dry");
    let source = json!({"backupName": schedule.name, "target": target, "dryRun": true});
    tapestry
        .ended(&restore_new(tapestry, &name, source).await)
        .await;
    tapestry.read(&format!("etcdrestores/{name}")).await
}
