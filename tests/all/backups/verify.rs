use super::*;

#[tokio::test]
async fn a_missing_secret_holds_no_schedule_up() {
    let tapestry = Tapestry::start().await;
    let (_, bucket, (_, recipient)) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry),
        age_key(&tapestry, "age")
    );
    let encryption = json!({"recipient": recipient, "identitySecret": "mistyped"});
    let spec = json!({"clusterName": "a", "schedule": "@yearly", "verify": true, "encryption": encryption});
    tapestry.make("etcdbackups/tested", bucket.spec(spec)).await;
    tapestry
        .done("POST", "etcdbackups/tested/run", Value::Null)
        .await;
    let degraded = tapestry
        .get("etcdbackups/tested")
        .await
        .condition("Degraded")
        .clone();
    assert!(
        degraded["reason"] == "LastRunNotVerified" && degraded.says("mistyped not found"),
        "{degraded}"
    );
    tapestry
        .done(
            "PATCH",
            "etcdbackups/tested",
            json!({"spec": {"encryption": {"identitySecret": "age"}}}),
        )
        .await;
    tapestry
        .done("POST", "etcdbackups/tested/run", Value::Null)
        .await;
    assert!(
        tapestry
            .get("etcdbackups/tested")
            .await
            .condition("Degraded")
            .is_null()
    );

    // The keys move to another Secret while a run waits for its cluster.
    tapestry
        .secret(
            "old",
            json!({"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "sandbox-secret"}),
        )
        .await;
    let spec =
        json!({"clusterName": "absent", "schedule": "@yearly", "s3": {"credentialsSecret": "old"}});
    tapestry.make("etcdbackups/moved", bucket.spec(spec)).await;
    let run = tapestry
        .submit("POST", "etcdbackups/moved/run", Value::Null)
        .await;
    tapestry
        .until("etcdbackups/moved", "its run waits", |seen| {
            seen.says("absent to exist")
        })
        .await;
    tapestry
        .done(
            "PATCH",
            "etcdbackups/moved",
            json!({"spec": {"s3": {"credentialsSecret": "s3"}}}),
        )
        .await;
    tapestry.delete("secrets/old").await;
    tapestry.failed(&run, "old not found").await;
}

#[tokio::test]
async fn a_backup_stays_completed_while_it_is_tested_later() {
    let tapestry = Tapestry::start().await;
    let (_, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    tapestry
        .make("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    let quota = forbid_pods(&tapestry).await;
    let test = tapestry
        .submit("PATCH", "etcdbackups/b", json!({"spec": {"verify": true}}))
        .await;
    let waiting = tapestry
        .until("etcdbackups/b", "its Job is made", |seen| {
            seen.says("the Job")
        })
        .await;
    assert_eq!(waiting["status"]["phase"], "Completed");
    assert!(tapestry.get(&test).await["finishedAt"].is_null());
    tapestry.kube.delete(&quota).await;
    tapestry.succeeded(&test).await;
    assert_eq!(
        tapestry.get("etcdbackups/b").await.condition("Verified")["status"],
        "True"
    );
}
