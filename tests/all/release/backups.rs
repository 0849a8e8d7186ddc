//! Today's binary restores each form of backup that a release stored, from the object alone.

use std::fs;

use futures::future::join_all;
use serde_json::{Value, json};

use super::{
    fixtures::{Release, read_json, read_text},
    metrics,
};
use crate::harness::{Bucket, Etcd, Tapestry};

const OBJECTS: [&str; 4] = [
    "plain.db",
    "compressed.db.zst",
    "encrypted.db.age",
    "both.db.zst.age",
];

/// The metrics are checked here because they need a running cluster, which is slow to make.
#[tokio::test]
async fn the_backups_of_each_release_restore_and_its_metrics_are_served() {
    for release in Release::all() {
        let tapestry = Tapestry::start().await;
        let bucket = Bucket::create(&tapestry).await;
        let identity = read_text(&release.path("backups/identity.txt"));
        tapestry.secret("age", json!({"identity": identity})).await;

        let frozen_contents = read_json(&release.path("backups/contents.json"));
        let restores = OBJECTS.map(|object| restore(&tapestry, &bucket, &release, object));
        let restored_contents = join_all(restores).await;
        for (object, contents) in OBJECTS.iter().zip(restored_contents) {
            assert_eq!(contents, frozen_contents, "{object} of {}", release.name);
        }

        let backup = bucket.spec(json!({"clusterName": "plain"}));
        tapestry.make("etcdbackups/again", backup).await;
        metrics::assert_served(&tapestry, &release).await;
    }
}

/// Restores an object to a new cluster named after it, and gives that cluster's keys and values.
async fn restore(tapestry: &Tapestry, bucket: &Bucket, release: &Release, object: &str) -> Value {
    let bytes = fs::read(release.path("backups").join(object)).unwrap();
    bucket.write(object, bytes).await;

    let (name, _) = object.split_once('.').unwrap();
    let mut spec = json!({
        "clusterName": name,
        "restoreType": "New",
        "clusterTemplate": {"size": 1},
        "location": bucket.spec(json!({"object": object})),
    });
    if object.ends_with(".age") {
        spec["identitySecret"] = json!("age");
    }
    tapestry.make(&format!("etcdrestores/{name}"), spec).await;

    let mut contents = json!({});
    for (key, value, _lease) in Etcd::named(tapestry, name).contents("").await {
        contents[key] = Value::String(String::from_utf8(value).unwrap());
    }
    contents
}
