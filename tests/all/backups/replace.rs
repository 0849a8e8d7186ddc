use etcd_client::WatchOptions;

use super::*;

#[tokio::test]
async fn replace_switches_a_live_client_over_through_crashes_and_can_be_undone() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({})),
        Bucket::create(&tapestry)
    );
    etcd.fill(5).await;
    tapestry
        .make("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    let (writers, credentials) = (
        [etcd.writer().await, etcd.writer().await],
        etcd.credentials().await,
    );
    let operation = replace(&etcd, "r", json!({"backupName": "b"})).await;
    let record = tapestry.core(&format!(
        "configmaps/{}",
        etcd.owned("configmaps", "/metadata/name")
            .await
            .into_iter()
            .find(|name| name.ends_with("-record"))
            .unwrap()
    ));
    let stages = ["fetching", "starting", "stopping", "undoClaim"];
    for reached in 0..stages.len() {
        tapestry
            .kube
            .until(&record, stages[reached], |seen| {
                stages[reached..]
                    .iter()
                    .any(|stage| seen["data"].says(stage))
            })
            .await;
        tapestry.crash().await;
    }
    tapestry.succeeded(&operation).await;
    writers[0].writes_again().await;
    assert_eq!(
        (etcd.credentials().await, etcd.contents("key/").await.len()),
        (credentials, 5)
    );

    let all: Vec<_> = writers
        .iter()
        .map(|writer| writer.acknowledged.lock().clone())
        .collect();
    let (old_id, prefixes) = (all[0][0].1, writers.map(|writer| writer.prefix));
    assert!(
        all.iter()
            .all(|writes| writes.is_sorted_by_key(|(_, id, revision)| (*id != old_id, *revision))),
        "the old cluster took a write after the new one"
    );
    let (old, new): (Vec<_>, Vec<_>) = all
        .concat()
        .into_iter()
        .partition(|(_, id, _)| *id == old_id);
    let last_old = old.iter().map(|(.., revision)| *revision).max().unwrap();
    assert!(!new.is_empty() && new.iter().all(|(.., revision)| *revision > last_old));
    let mut watch = etcd
        .client()
        .await
        .watch(
            "key/",
            Some(
                WatchOptions::new()
                    .with_prefix()
                    .with_start_revision(last_old + 1),
            ),
        )
        .await
        .unwrap();
    let mut told = watch.message().await.unwrap().unwrap();
    if !told.canceled() {
        told = tokio::time::timeout(PATIENCE, watch.message())
            .await
            .unwrap()
            .unwrap()
            .unwrap();
    }
    assert!(
        told.compact_revision() > last_old,
        "a watcher is not told to start again"
    );

    let (done, resource) = (
        tapestry
            .kube
            .get(&tapestry.resource("etcdrestores/r"))
            .await,
        tapestry.resource("etcdrestores/r"),
    );
    tapestry.kube.delete(&resource).await;
    let again = tapestry
        .kube
        .until(&resource, "it is made again", |seen| {
            seen["status"].is_object() && seen["metadata"]["uid"] != done["metadata"]["uid"]
        })
        .await;
    assert!(
        again["status"]["phase"] == "Completed"
            && again["status"]["completionTime"] == done["status"]["completionTime"]
    );

    tapestry
        .succeeded(
            &replace(
                &etcd,
                "undo",
                json!({"claimName": done["status"]["undoClaim"]}),
            )
            .await,
        )
        .await;
    let stored: Vec<_> =
        futures::future::join_all(prefixes.iter().map(|prefix| etcd.contents(prefix)))
            .await
            .concat()
            .into_iter()
            .map(|(key, ..)| key)
            .collect();
    assert!(
        old.iter().all(|(key, ..)| stored.contains(key)),
        "the undo lost an acknowledged write"
    );
}

#[tokio::test]
async fn the_survivor_of_a_lost_quorum_brings_back_all_that_it_held() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    for step in [
        "user add root --no-password",
        "user grant-role root root",
        "auth enable",
    ] {
        etcd.etcdctl(step).await;
    }
    etcd.fill(50).await;
    let (members, contents) = (etcd.members().await, etcd.contents("key/").await);
    tapestry
        .failed(
            &replace(&etcd, "early", json!({"claimName": members[0]})).await,
            "has quorum",
        )
        .await;
    tapestry.stop().await;
    tokio::join!(etcd.lose(&members[1]), etcd.lose(&members[2]));
    until(
        "they are gone",
        async || etcd.owned("persistentvolumeclaims", "/metadata/name").await,
        |claims| claims.len() == 1,
    )
    .await;
    etcd.kill(&members[0]).await;
    tapestry
        .kube
        .until(
            &tapestry.core(&format!("pods/{}-0", members[0])),
            "it is restarted",
            |pod| pod["status"]["containerStatuses"][0]["restartCount"] != 0,
        )
        .await;
    tapestry.resume().await;
    etcd.until("it names the way out", |seen| {
        seen.condition("Available")
            .says(&format!("claimName {}", members[0]))
    })
    .await;
    tapestry
        .succeeded(&replace(&etcd, "rescue", json!({"claimName": members[0]})).await)
        .await;
    assert!(etcd.status().await["readyReplicas"] == 3 && etcd.contents("key/").await == contents);
}

#[tokio::test]
async fn restores_of_one_cluster_take_turns_and_an_old_version_needs_leave_to_roll_back() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = (Etcd::named(&tapestry, "a"), Bucket::create(&tapestry).await);
    let spec = json!({"size": 1, "version": versions()[0], "deletionProtection": true});
    let manifest = json!({"apiVersion": "etcd.etcd.io/v1alpha1", "kind": "EtcdCluster", "metadata": {"name": "a"}, "spec": spec});
    until(
        "the CRD is there",
        async || tapestry.kubectl("create -f -", &manifest.to_string()).await,
        Result::is_ok,
    )
    .await
    .unwrap();
    etcd.whole(&[]).await;
    etcd.fill(5).await;
    tapestry
        .make("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    let bare = json!({"spec": {"clusterName": "a", "restoreType": "Replace", "backupName": "b"}});
    assert_eq!(
        tapestry
            .call("PUT", "etcdrestores/bare", bare)
            .await
            .expect(422)["errors"][0]["pointer"],
        "/spec/allowRevisionRollback"
    );

    // A restore that hangs in its fetch is cancelled by deleting it.
    let silent = std::net::TcpListener::bind("10.77.0.1:0").unwrap();
    let location = bucket.spec(json!({"object": "x", "s3": {"endpoint": format!("http://{}", silent.local_addr().unwrap())}}));
    let (id, hung) = (
        etcd.status().await["clusterID"].clone(),
        replace(
            &etcd,
            "hung",
            json!({"location": location, "allowRevisionRollback": true}),
        )
        .await,
    );
    tapestry
        .until(&hung, "it is fetching", |seen| seen.says("fetching"))
        .await;
    tapestry.delete("etcdrestores/hung").await;
    etcd.until("the cluster is as it was", |seen| {
        seen["status"]["phase"] == "Running" && seen["status"]["clusterID"] == id
    })
    .await;

    // A protected cluster that has been deleted runs on, so it can be restored too.
    tapestry.kube.delete(&tapestry.resource(&etcd.path)).await;
    let (source, mut operations) = (
        json!({"backupName": "b", "allowRevisionRollback": true}),
        Vec::new(),
    );
    for name in ["r1", "r2", "r3"] {
        operations.push(replace(&etcd, name, source.clone()).await);
        tapestry
            .until(&format!("etcdrestores/{name}"), "it is in line", |seen| {
                seen["status"].is_object()
            })
            .await;
    }
    futures::future::join_all(
        operations
            .iter()
            .map(|operation| tapestry.succeeded(operation)),
    )
    .await;
    let restores = tapestry.get("etcdrestores").await;
    assert_eq!(restores["items"].list().len(), 3);
    for pair in restores["items"].list().windows(2) {
        let (one, next) = (&pair[0]["status"], &pair[1]["status"]);
        assert!(
            one["completionTime"].text() <= next["startTime"].text()
                && one["replacedClusterID"] != next["replacedClusterID"]
        );
    }
    assert_eq!(etcd.contents("key/").await.len(), 5);
}
