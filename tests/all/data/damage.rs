//! A member whose data differs from the others'.

use crate::{backups::steps::cluster_and_bucket, harness::*};

const VALUE: &str = "a-value-that-is-stored-once";

#[tokio::test]
async fn a_damaged_member_is_not_backed_up_and_is_replaced_with_its_claim_kept() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({})).await;
    etcd.client().await.put("k", VALUE, None).await.unwrap();

    // The Job is made while all is well, and held back. Its first choice is then damaged, and Tapestry
    // is stopped, so only the Job's own comparison stands between the damage and the store.
    let quota = forbid_pods(&tapestry).await;
    let spec = bucket.spec(json!({"clusterName": "a", "verify": true}));
    let backup = tapestry.order("etcdbackups/b", spec).await;
    tapestry.until_mentions(&backup, "the Job").await;
    let odd = etcd.members().await.remove(0);
    tapestry.stop().await;
    let job = tapestry.kubectl("get jobs -o name", "").await.unwrap();
    let suspend = async |is_suspended: bool| {
        let patch = format!(r#"patch {job} -p {{"spec":{{"suspend":{is_suspended}}}}}"#);
        tapestry.kubectl(&patch, "").await.unwrap();
    };
    suspend(true).await;
    tapestry.kube.delete(&quota).await;
    etcd.damage(&odd, VALUE).await;
    tapestry
        .kube
        .until(&etcd.pod_path(&odd), "the member is back", |pod| {
            pod["metadata"]["deletionTimestamp"].is_null()
                && pod["status"]["containerStatuses"][0]["ready"] == true
        })
        .await;
    suspend(false).await;
    until(
        "the backup is stored",
        async || bucket.keys().await,
        |keys| keys.len() == 2,
    )
    .await;

    tapestry.resume().await;
    tapestry.succeeded(&backup).await;
    let stored = bucket.read(&bucket.keys().await[0]).await;
    let has = |text: &str| {
        stored
            .windows(text.len())
            .any(|bytes| bytes == text.as_bytes())
    };
    assert!(
        has(VALUE) && !has(&VALUE.to_uppercase()),
        "the damaged value was backed up"
    );

    let named = format!("the data of member {odd} differs");
    tapestry
        .until_mentions("/events?pageSize=1000", &named)
        .await;
    etcd.wait_until_settled(std::slice::from_ref(&odd)).await;
    assert_eq!(etcd.retired_claims().await, json!({&odd: "Damaged"}));
    assert!(etcd.claim_names().await.contains(&odd));
    assert_eq!(etcd.contents("k").await[0].1, VALUE.as_bytes());
    assert!(etcd.status().await["lastHashCheckTime"].is_string());
}
