//! The long steps on a database of 8 GB, beside the same on a tenth of it. Each is run once.

use std::time::Instant;

use etcd_client::GetOptions;
use fastrand::Rng;

use crate::{
    filling::{MEGABYTE, MakeValue, fill_to, pod_like_value, random_value},
    harness::*,
    measure::{agent_peak_mebibytes, wait_until_quiet},
    report::print_figures,
    snapshots::flush_disks,
};

const SIZES_IN_MEGABYTES: [i64; 2] = [800, 8000];

fn cluster_spec() -> Value {
    json!({"size": 1, "storage": {"size": "30Gi", "quota": "8Gi"}})
}

pub async fn steps() {
    let tapestry = Tapestry::start_and_wait_for_workers(&[]).await;
    let bucket = Bucket::create(&tapestry).await;
    let kinds: [(&str, MakeValue); 2] = [("random", random_value), ("json", pod_like_value)];

    for (kind, value) in kinds {
        let etcd = Etcd::create(&tapestry, kind, cluster_spec()).await;
        let mut random = Rng::with_seed(1);
        for megabytes in SIZES_IN_MEGABYTES {
            fill_to(&etcd, &mut random, megabytes * MEGABYTE, value).await;
            let data = format!("{megabytes} MB of {kind} values");
            back_up_and_restore(&etcd, &bucket, &data).await;
            // These two compress nothing, so one kind of values will do.
            if kind == "random" {
                defragment_and_replace(&etcd, &data).await;
            }
        }
        tapestry.delete(&etcd.path).await;
    }
}

async fn back_up_and_restore(etcd: &Etcd<'_>, bucket: &Bucket, data: &str) {
    let tapestry = etcd.tapestry;
    let spec = json!({"clusterName": etcd.name, "compression": true, "deletionPolicy": "Delete"});
    let order = tapestry.order("etcdbackups/b", bucket.spec(spec));
    let (times, memory) = tokio::join!(follow(tapestry, order), agent_peak_mebibytes("snapshot"));
    let stored = tapestry.get("etcdbackups/b").await["status"]["backupSize"].as_i64();
    let stored = stored.unwrap() / MEGABYTE;
    let figures = format!("{times}; the agent has {memory:.0} MiB, and stores {stored} MB");
    print_figures(&format!("Backup of {data}"), &figures);

    let copy = Etcd::named(tapestry, &unique("copy"));
    let spec = json!({
        "clusterName": copy.name,
        "backupName": "b",
        "restoreType": "New",
        "clusterTemplate": cluster_spec(),
    });
    let path = format!("etcdrestores/{}", copy.name);
    let order = tapestry.order(&path, spec);
    let (times, memory) = tokio::join!(follow(tapestry, order), agent_peak_mebibytes("restore"));
    print_figures(
        "Restore of it",
        &format!("{times}; the agent has {memory:.0} MiB"),
    );

    assert_eq!(count_keys(&copy).await, count_keys(etcd).await);
    tapestry.delete(&copy.path).await;
    tapestry.delete("etcdbackups/b").await;
}

async fn defragment_and_replace(etcd: &Etcd<'_>, data: &str) {
    let tapestry = etcd.tapestry;
    let path = format!("{}/defragment", etcd.path);
    let times = follow(tapestry, tapestry.submit("POST", &path, Value::Null)).await;
    print_figures(&format!("Defragmenting {data}"), &times);

    // A lone member's successor joins before it leaves.
    let old = etcd.members().await.remove(0);
    let path = format!("{}/members/{old}/replace", etcd.path);
    let times = follow(tapestry, tapestry.submit("POST", &path, Value::Null)).await;
    print_figures("A new member for it", &times);
    etcd.act(&format!("retired-claims/{old}/discard")).await;
}

/// Orders an operation, and says how long it took and how long it went without news.
async fn follow(tapestry: &Tapestry, order: impl Future<Output = String>) -> String {
    flush_disks().await;
    wait_until_quiet().await;
    let began = Instant::now();
    let operation = order.await;

    let mut last = (Value::Null, began);
    let mut longest_silence: f64 = 0.0;
    loop {
        let seen = tapestry.get(&format!("{operation}?wait=1s")).await;
        longest_silence = longest_silence.max(last.1.elapsed().as_secs_f64());
        if seen["finishedAt"].is_string() {
            assert_eq!(seen["state"], "Succeeded", "{seen}");
            break;
        }
        if seen["message"] != last.0["message"] {
            eprintln!("  {:.0?}: {}", began.elapsed(), seen["message"]);
        }
        if seen != last.0 {
            last = (seen, Instant::now());
        }
        assert!(last.1.elapsed() < PATIENCE, "it stands still: {}", last.0);
    }
    let elapsed = began.elapsed().as_secs_f64();
    format!("{elapsed:.1} s, with news at least every {longest_silence:.0} s")
}

async fn count_keys(etcd: &Etcd<'_>) -> i64 {
    let options = GetOptions::new().with_prefix().with_count_only();
    let answer = etcd.client().await.get("pods/", Some(options)).await;
    answer.unwrap().count()
}
