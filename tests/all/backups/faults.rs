use std::time::Duration;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::*;

async fn minio() -> TcpStream {
    TcpStream::connect(variable("SANDBOX_S3_ENDPOINT").replace("http://", ""))
        .await
        .unwrap()
}

async fn relay(listener: TcpListener) {
    while let Ok((mut near, _)) = listener.accept().await {
        let mut far = minio().await;
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
    }
}

#[tokio::test]
async fn a_backup_that_cannot_be_taken_says_why_and_publishes_nothing() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    tapestry
        .secret(
            "wrong",
            json!({"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "hunter2"}),
        )
        .await;
    let order = async |name: &str, s3: Value| {
        tapestry
            .order(
                &format!("etcdbackups/{name}"),
                bucket.spec(json!({"clusterName": "a", "s3": s3})),
            )
            .await
    };
    let faults = [
        (
            "keys",
            json!({"credentialsSecret": "wrong"}),
            "refuses the credentials",
        ),
        (
            "bucket",
            json!({"bucket": "no-such-bucket"}),
            "the bucket does not exist",
        ),
    ];
    let down = order("down", json!({"endpoint": "http://10.77.0.1:1"})).await;
    let keyless = order("keyless", json!({"credentialsSecret": null})).await;
    futures::future::join_all(
        faults.map(async |(name, s3, cause)| tapestry.failed(&order(name, s3).await, cause).await),
    )
    .await;
    tapestry
        .until(&keyless, "it waits", |seen| {
            seen["state"] == "Running" && seen.says("no credentials")
        })
        .await;

    // A relay to MinIO holds the upload up in its first part, so the member dies in mid-stream.
    bulk_up(&etcd, 80).await;
    let (listener, (open, opened)) = (
        TcpListener::bind("10.77.0.1:0").await.unwrap(),
        tokio::sync::watch::channel(false),
    );
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let (mut opened, far) = (opened.clone(), minio().await);
            let ((mut from_agent, mut to_agent), (mut from_store, mut to_store)) =
                (near.into_split(), far.into_split());
            tokio::spawn(async move { tokio::io::copy(&mut from_store, &mut to_agent).await });
            tokio::spawn(async move {
                tokio::io::copy(&mut (&mut from_agent).take(1 << 20), &mut to_store)
                    .await
                    .ok();
                opened.wait_for(|open| *open).await.ok();
                tokio::io::copy(&mut from_agent, &mut to_store).await
            });
        }
    });
    let cut = order("cut", json!({"endpoint": endpoint})).await;
    tapestry
        .until(&cut, "it reports its stage and bytes", |seen| {
            seen.says("streaming")
                && seen["progress"]["unit"] == "bytes"
                && seen["progress"]["done"].as_i64() > Some(0)
        })
        .await;
    tapestry.crash().await;
    etcd.kill(&etcd.members().await[0]).await;
    open.send_replace(true);
    tapestry.failed(&cut, "cut short").await;
    tapestry.failed(&down, "cannot be reached").await;
    assert!(bucket.keys().await.is_empty());

    // A Job whose result was lost may have published its object, and a store that refuses keeps no failed backup from going.
    bucket
        .write(
            tapestry.get("etcdbackups/cut").await["status"]["location"]["object"].text(),
            vec![1],
        )
        .await;
    for path in ["etcdbackups/cut", "etcdbackups/keys"] {
        tapestry
            .submit("PATCH", path, json!({"spec": {"deletionPolicy": "Delete"}}))
            .await;
    }
    tokio::join!(
        tapestry.delete("etcdbackups/cut"),
        tapestry.delete("etcdbackups/keys")
    );
    assert!(bucket.keys().await.is_empty());
}

#[tokio::test]
async fn a_backup_outlasts_the_loss_of_its_member_and_a_restart_of_the_store() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({})),
        Bucket::create(&tapestry)
    );
    let listener = TcpListener::bind("10.77.0.1:0").await.unwrap();
    let spec = bucket.spec(json!({"clusterName": "a", "s3": {"endpoint": format!("http://{}", listener.local_addr().unwrap())}}));
    tokio::spawn(async move {
        for _hung_up_on in 0..7 {
            listener.accept().await.unwrap();
        }
        let (mut garbled, _) = listener.accept().await.unwrap();
        garbled.read_u8().await.unwrap();
        garbled.write_all(b"not HTTP\r\n\r\n").await.unwrap();
        relay(listener).await;
    });

    // The Job's pod is kept back until the member that was chosen for it is down.
    let quota = forbid_pods(&tapestry).await;
    let (chosen, backup) = (
        etcd.members().await.remove(0),
        tapestry.order("etcdbackups/b", spec).await,
    );
    tapestry
        .until(&backup, "its Job is made", |seen| seen.says("the Job"))
        .await;
    etcd.take_down(&chosen).await;
    tapestry.kube.delete(&quota).await;
    tapestry.succeeded(&backup).await;
    assert_eq!(bucket.keys().await.len(), 2);
}

#[tokio::test]
async fn a_download_that_breaks_after_its_first_minute_goes_on() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    etcd.fill(5).await;
    let backup = tapestry
        .make("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    let listener = TcpListener::bind("10.77.0.1:0").await.unwrap();
    let relayed = json!({"endpoint": format!("http://{}", listener.local_addr().unwrap())});
    tokio::spawn(async move {
        let (mut near, mut far) = (listener.accept().await.unwrap().0, minio().await);
        let ((mut from_agent, mut to_agent), (from_store, mut to_store)) =
            (near.split(), far.split());
        let mut beginning = from_store.take(8 << 10);
        let stalled = async {
            tokio::join!(
                tokio::io::copy(&mut from_agent, &mut to_store),
                tokio::io::copy(&mut beginning, &mut to_agent)
            )
        };
        assert!(
            tokio::time::timeout(Duration::from_secs(62), stalled)
                .await
                .is_err()
        );
        drop((near, far));
        relay(listener).await;
    });
    let location =
        bucket.spec(json!({"object": backup["status"]["location"]["object"], "s3": relayed}));
    tapestry
        .succeeded(&restore_new(&tapestry, "new", json!({"location": location})).await)
        .await;
    assert_eq!(
        Etcd::named(&tapestry, "new").contents("key/").await,
        etcd.contents("key/").await
    );
}

#[tokio::test]
async fn a_bad_object_or_key_fails_the_restore_before_the_cluster_is_touched() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    let ((_, recipient), _) = tokio::join!(age_key(&tapestry, "age"), age_key(&tapestry, "other"));
    let encrypted = json!({"clusterName": "a", "compression": true, "encryption": {"recipient": recipient, "identitySecret": "age"}});
    let (plain, _) = tokio::join!(
        tapestry.make(
            "etcdbackups/plain",
            bucket.spec(json!({"clusterName": "a"}))
        ),
        tapestry.make("etcdbackups/sealed", bucket.spec(encrypted))
    );
    let (object, writer, before) = (
        plain["status"]["location"]["object"].text(),
        etcd.writer().await,
        etcd.status().await,
    );
    let mut bytes = bucket.read(object).await;
    bucket
        .write("truncated", bytes[..bytes.len() / 2].into())
        .await;
    bytes[9000] ^= 1;
    bucket.write(object, bytes).await;
    let sources = [
        (
            "truncated",
            json!({"location": bucket.spec(json!({"object": "truncated"}))}),
            "damaged",
        ),
        (
            "flipped",
            json!({"location": bucket.spec(json!({"object": object}))}),
            "damaged",
        ),
        (
            "key",
            json!({"backupName": "sealed", "identitySecret": "other"}),
            "age key is not the one",
        ),
    ];
    for (name, source, cause) in sources {
        tapestry
            .failed(&replace(&etcd, name, source).await, cause)
            .await;
    }
    tapestry
        .failed(
            &restore_new(&tapestry, "new", json!({"backupName": "plain"})).await,
            "damaged",
        )
        .await;
    tapestry
        .until("etcdclusters/new", "the name is free again", |seen| {
            seen["status"] == 404
        })
        .await;
    tapestry
        .failed(
            &tapestry
                .submit(
                    "PATCH",
                    "etcdbackups/plain",
                    json!({"spec": {"verify": true}}),
                )
                .await,
            "damaged",
        )
        .await;
    assert_eq!(
        tapestry
            .get("etcdbackups/plain")
            .await
            .condition("Verified")["reason"],
        "Damaged"
    );
    assert_eq!(etcd.status().await["clusterID"], before["clusterID"]);
    writer.check(&etcd).await;
    until(
        "only the member's claim is left",
        async || etcd.owned("persistentvolumeclaims", "/metadata/name").await,
        |claims| claims.len() == 1,
    )
    .await;
}
