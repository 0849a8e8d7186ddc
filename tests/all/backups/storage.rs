use super::*;

#[tokio::test]
async fn every_key_value_and_lease_comes_back_from_each_kind_of_store() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket, gcs) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry),
        sandbox(&["gcs"])
    );
    bulk_up(&etcd, 18).await;
    let mut client = etcd.client().await;
    let lease = client.lease_grant(3600, None).await.unwrap().id();
    client
        .put(
            "key/leased",
            "v",
            Some(etcd_client::PutOptions::new().with_lease(lease)),
        )
        .await
        .unwrap();
    let (contents, (identity, recipient)) =
        (etcd.contents("key/").await, age_key(&tapestry, "age").await);
    tapestry
        .secret(
            "gcs",
            json!({"credentials.json": r#"{"private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": true}"#}),
        )
        .await;
    let claim = json!({"metadata": {"name": "backups"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    tapestry
        .kube
        .create(&tapestry.core("persistentvolumeclaims"), claim)
        .await;
    let stores = [
        ("s3", bucket.spec(json!({"compression": true, "verify": true, "encryption": {"recipient": recipient, "identitySecret": "age"}}))),
        (
            "gcs",
            json!({"storageType": "GCS", "gcs": {"bucket": "backups", "endpoint": gcs, "credentialsSecret": "gcs"}, "compression": true}),
        ),
        ("local", json!({"storageType": "Local", "local": {"claimName": "backups", "path": "/etcd/"}})),
    ];
    let round_trip = async |(name, store): (&str, Value)| {
        let backup = tapestry
            .make(
                &format!("etcdbackups/{name}"),
                merged(
                    store,
                    json!({"clusterName": "a", "deletionPolicy": "Delete"}),
                ),
            )
            .await;
        assert!(
            backup["status"]["backupSize"].as_i64() > Some(16 << 20),
            "it must have several parts"
        );
        tapestry
            .succeeded(&restore_new(&tapestry, name, json!({"backupName": name})).await)
            .await;
        let restored = Etcd::named(&tapestry, name);
        assert!(restored.contents("key/").await == contents);
        assert!(
            restored
                .client()
                .await
                .lease_time_to_live(lease, None)
                .await
                .unwrap()
                .ttl()
                > 0
        );
        backup
    };
    let backup = futures::future::join_all(stores.map(round_trip))
        .await
        .remove(0);
    assert_eq!(backup.condition("Verified")["status"], "True");

    let (folder, object) = (
        tempfile::tempdir().unwrap(),
        backup["status"]["location"]["object"].text(),
    );
    std::fs::write(folder.path().join("object"), bucket.read(object).await).unwrap();
    std::fs::write(folder.path().join("identity"), identity).unwrap();
    let by_hand = format!(
        "cd {}; age -d -i identity object | zstd -d > db; etcdutl snapshot restore db --data-dir data >&2; sha256sum < object",
        folder.path().display()
    );
    assert!(
        shell(&by_hand)
            .await
            .starts_with(backup["status"]["sha256"].text())
    );
    assert_eq!(
        serde_json::from_slice::<Value>(&bucket.read(&format!("{object}.json")).await).unwrap()["sha256"],
        backup["status"]["sha256"]
    );
    tokio::join!(
        tapestry.delete("etcdbackups/s3"),
        tapestry.delete("etcdbackups/gcs"),
        tapestry.delete("etcdbackups/local")
    );
    assert!(bucket.keys().await.is_empty());
}

#[tokio::test]
async fn the_bucket_alone_is_enough_and_so_is_a_file_that_etcdctl_saved() {
    let (first, second) = (Tapestry::start().await, Tapestry::unshared(&[]).await);
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&first, "a", json!({"size": 1})),
        Bucket::create(&first)
    );
    etcd.fill(5).await;
    first
        .make(
            "etcdbackups/b",
            bucket.spec(json!({"clusterName": "a", "compression": true})),
        )
        .await;
    let (ours, folder) = (bucket.keys().await.remove(0), tempfile::tempdir().unwrap());
    let file = folder.path().join("db").display().to_string();
    etcd.etcdctl(&format!("snapshot save {file}")).await;
    run("gzip", &["-k", &file]).await;
    bucket
        .write("saved/db", std::fs::read(&file).unwrap())
        .await;
    bucket
        .write("saved/db.gz", std::fs::read(format!("{file}.gz")).unwrap())
        .await;

    // The second installation knows nothing of the first's namespace or database.
    Bucket::put_keys(&second).await;
    let restore = async |(name, object): (&str, &str)| {
        second
            .succeeded(
                &restore_new(
                    &second,
                    name,
                    json!({"location": bucket.spec(json!({"object": object}))}),
                )
                .await,
            )
            .await;
        assert_eq!(Etcd::named(&second, name).contents("key/").await.len(), 5);
    };
    futures::future::join_all(
        [
            ("ours", ours.as_str()),
            ("plain", "saved/db"),
            ("gzipped", "saved/db.gz"),
        ]
        .map(restore),
    )
    .await;
}

#[tokio::test]
async fn a_schedule_runs_by_itself_and_on_request_and_prunes_what_it_made() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    tapestry
        .make("etcdbackups/s", bucket.spec(json!({"clusterName": "a", "schedule": "@yearly", "retentionPolicy": {"maxBackups": 1}})))
        .await;
    tapestry
        .done("POST", "etcdbackups/s/run", Value::Null)
        .await;
    let asked = bucket.keys().await;
    assert_eq!(asked.len(), 2);
    etcd.fill(3).await;
    tapestry
        .done(
            "PATCH",
            "etcdbackups/s",
            json!({"spec": {"schedule": "* * * * *"}}),
        )
        .await;
    until(
        "a scheduled run has pushed the first out",
        async || bucket.keys().await,
        |keys| keys.len() == 2 && *keys != asked,
    )
    .await;
    tapestry
        .done("PATCH", "etcdbackups/s", json!({"spec": {"suspend": true}}))
        .await;
    let runs = tapestry
        .until(
            "etcdbackups?labelSelector=tapestry.io/schedule=s",
            "one run is left",
            |runs| runs["items"].list().len() == 1,
        )
        .await;
    tapestry
        .succeeded(&restore_new(&tapestry, "newest", json!({"backupName": "s"})).await)
        .await;
    assert_eq!(
        tapestry.get("etcdrestores/newest").await["status"]["source"]["backupName"],
        runs["items"][0]["metadata"]["name"]
    );
    assert!(etcd.status().await["lastBackupTime"].is_string());
    tokio::join!(
        tapestry.delete("etcdbackups/s"),
        tapestry.delete(&etcd.path)
    );
    assert_eq!(bucket.keys().await.len(), 2);
}
