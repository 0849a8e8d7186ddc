//! What Kubernetes refuses is in status soon, in its own words, and correcting the spec is enough.

use std::time::{Duration, Instant};

use super::steps::{resources, start, within_quota};
use crate::{backups::steps::restore_replace, harness::*};

const QUOTAS_WORDS: &str = "must specify limits.cpu";

/// The limit leaves room for a loaded machine.
async fn check_is_told(tapestry: &Tapestry, operation: &str, words: &str) {
    let began = Instant::now();
    tapestry.until_mentions(operation, words).await;
    println!("{words:?} took {:?}", began.elapsed());
    assert!(began.elapsed() < Duration::from_secs(60));
}

#[tokio::test]
async fn a_refused_member_job_or_volume_says_why_and_goes_on_once_corrected() {
    let tapestry = start(&[]).await;
    let bucket = Bucket::create(&tapestry).await;
    let etcd = Etcd::named(&tapestry, "a");
    let create = tapestry
        .order(&etcd.path, json!({"size": 1, "storage": {"size": "1Gi"}}))
        .await;
    check_is_told(&tapestry, &create, QUOTAS_WORDS).await;
    etcd.change(resources()).await;
    etcd.fill(3).await;

    let backup = tapestry
        .order("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    check_is_told(&tapestry, &backup, QUOTAS_WORDS).await;
    tapestry
        .until_mentions(&backup, "set those in jobs.resources")
        .await;
    tapestry
        .change("etcdbackups/b", json!({"jobs": resources()}))
        .await;

    let restore = restore_replace(&etcd, "back", json!({"backupName": "b"})).await;
    check_is_told(&tapestry, &restore, QUOTAS_WORDS).await;
    etcd.change(json!({"jobs": resources()})).await;
    tapestry.succeeded(&restore).await;
    assert_eq!(etcd.keys("key/").await.len(), 3);

    let table = [
        (
            "priority",
            json!({"pod": {"priorityClassName": "gold"}}),
            "no PriorityClass with name gold",
        ),
        (
            "class",
            json!({"storage": {"storageClassName": "fast"}}),
            "storageclass.storage.k8s.io",
        ),
        (
            "taint",
            json!({"pod": {"nodeSelector": {"dedicated": "batch"}}}),
            "untolerated taint",
        ),
    ];
    for (name, spec, words) in table {
        let spec = within_quota(merged(json!({"size": 1}), spec));
        let create = tapestry.order(&format!("etcdclusters/{name}"), spec).await;
        check_is_told(&tapestry, &create, words).await;
    }
}
