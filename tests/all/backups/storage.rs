//! What is stored, where, and for how long.

use etcd_client::PutOptions;
use futures::future::join_all;

use super::steps::{cluster_and_bucket, write_random_values};
use crate::harness::*;

#[tokio::test]
async fn every_key_value_and_lease_comes_back_from_each_kind_of_store() {
    let tapestry = Tapestry::start().await;
    let ((etcd, bucket), gcs_endpoint) = tokio::join!(
        cluster_and_bucket(&tapestry, json!({"size": 1})),
        sandbox(&["gcs"])
    );
    write_random_values(&etcd, 18).await;
    let mut client = etcd.client().await;
    let lease = client.lease_grant(3600, None).await.unwrap().id();
    let leased = PutOptions::new().with_lease(lease);
    client.put("key/leased", "v", Some(leased)).await.unwrap();
    let contents = etcd.contents("key/").await;

    let key = AgeKey::create(&tapestry, "age").await;
    let s3 = bucket.spec(json!({
        "compression": true,
        "verify": true,
        "encryption": {"recipient": key.recipient, "identitySecret": "age"},
    }));
    let gcs = prepare_gcs(&tapestry, &gcs_endpoint).await;
    let local = prepare_volume(&tapestry).await;

    let round_trip = async |name: &str, store: Value| {
        let spec = merged(
            store,
            json!({"clusterName": "a", "deletionPolicy": "Delete"}),
        );
        let backup = tapestry.make(&format!("etcdbackups/{name}"), spec).await;
        let size = backup["status"]["backupSize"].as_i64();
        assert!(size > Some(16 << 20), "it must have several parts");

        let restore = restore_new(&tapestry, name, json!({"backupName": name})).await;
        tapestry.succeeded(&restore).await;
        let restored = Etcd::named(&tapestry, name);
        // Not assert_eq, which would print megabytes.
        assert!(restored.contents("key/").await == contents);
        let mut client = restored.client().await;
        let remaining = client.lease_time_to_live(lease, None).await.unwrap();
        assert!(remaining.ttl() > 0);
        backup
    };
    let (in_s3, _, _) = tokio::join!(
        round_trip("s3", s3),
        round_trip("gcs", gcs),
        round_trip("local", local)
    );
    assert_eq!(in_s3.condition("Verified")["status"], "True");
    check_it_opens_without_tapestry(&bucket, &in_s3, &key).await;

    tokio::join!(
        tapestry.delete("etcdbackups/s3"),
        tapestry.delete("etcdbackups/gcs"),
        tapestry.delete("etcdbackups/local")
    );
    assert!(bucket.keys().await.is_empty());
}

/// age, zstd and etcdutl open the object, and both status and the bucket have its checksum.
async fn check_it_opens_without_tapestry(bucket: &Bucket, backup: &Value, key: &AgeKey) {
    let object = backup["status"]["location"]["object"].text();
    let sha256 = &backup["status"]["sha256"];
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("object"), bucket.read(object).await).unwrap();
    std::fs::write(folder.path().join("identity"), &key.identity).unwrap();

    let script = format!(
        "cd {}; age -d -i identity object | zstd -d > db; \
         etcdutl snapshot restore db --data-dir data >&2; sha256sum < object",
        folder.path().display()
    );
    assert!(shell(&script).await.starts_with(sha256.text()));

    let description = bucket.read(&format!("{object}.json")).await;
    let description: Value = serde_json::from_slice(&description).unwrap();
    assert_eq!(description["sha256"], *sha256);
}

#[tokio::test]
async fn the_bucket_alone_is_enough_and_so_is_a_file_that_etcdctl_saved() {
    let first = Tapestry::start().await;
    let second = Tapestry::unshared(&[]).await;
    let (etcd, bucket) = cluster_and_bucket(&first, json!({"size": 1})).await;
    etcd.fill(5).await;
    let spec = bucket.spec(json!({"clusterName": "a", "compression": true}));
    first.make("etcdbackups/b", spec).await;
    let ours = bucket.keys().await.remove(0);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("db").display().to_string();
    etcd.etcdctl(&format!("snapshot save {file}")).await;
    run("gzip", &["-k", &file]).await;
    let plain = std::fs::read(&file).unwrap();
    bucket.write("saved/db", plain).await;
    let gzipped = std::fs::read(format!("{file}.gz")).unwrap();
    bucket.write("saved/db.gz", gzipped).await;

    // The second installation knows nothing of the first's namespace or database.
    Bucket::put_keys(&second).await;
    let check_restores = async |name: &str, object: &str| {
        let location = bucket.spec(json!({"object": object}));
        let restore = restore_new(&second, name, json!({"location": location})).await;
        second.succeeded(&restore).await;
        assert_eq!(Etcd::named(&second, name).contents("key/").await.len(), 5);
    };
    let objects = [
        ("ours", ours.as_str()),
        ("plain", "saved/db"),
        ("gzipped", "saved/db.gz"),
    ];
    join_all(objects.map(|(name, object)| check_restores(name, object))).await;
}

#[tokio::test]
async fn a_schedule_runs_by_itself_and_on_request_and_prunes_what_it_made() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    let schedule = "etcdbackups/s";
    let spec = bucket.spec(json!({
        "clusterName": "a",
        "schedule": "@yearly",
        "retentionPolicy": {"maxBackups": 1},
    }));
    tapestry.make(schedule, spec).await;

    tapestry.act(schedule, "run").await;
    let first_run = bucket.keys().await;
    assert_eq!(first_run.len(), 2);

    etcd.fill(3).await;
    let every_minute = json!({"schedule": "* * * * *"});
    tapestry.change(schedule, every_minute).await;
    until(
        "a scheduled run has pushed the first out",
        async || bucket.keys().await,
        |keys| keys.len() == 2 && *keys != first_run,
    )
    .await;
    tapestry.change(schedule, json!({"suspend": true})).await;
    let runs_path = "etcdbackups?labelSelector=tapestry.io/schedule=s";
    let runs = tapestry
        .until(runs_path, "one run is left", |runs| {
            runs["items"].list().len() == 1
        })
        .await;

    // A restore that names the schedule takes its newest run.
    let operation = restore_new(&tapestry, "newest", json!({"backupName": "s"})).await;
    tapestry.succeeded(&operation).await;
    let restore = tapestry.get("etcdrestores/newest").await;
    assert_eq!(
        restore["status"]["source"]["backupName"],
        runs["items"][0]["metadata"]["name"]
    );
    assert!(etcd.status().await["lastBackupTime"].is_string());

    tokio::join!(tapestry.delete(schedule), tapestry.delete(&etcd.path));
    assert_eq!(bucket.keys().await.len(), 2);
}
