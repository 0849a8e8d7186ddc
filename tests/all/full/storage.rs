//! Volumes of a real size, and a namespace with a tight storage quota.

use std::time::{Duration, Instant};

use crate::harness::*;

#[tokio::test]
async fn on_the_smallest_volume_the_quota_is_reached_again_and_again_and_the_disk_never() {
    let tapestry = Tapestry::start().await;
    tapestry.kube.namespace(&tapestry.namespace).await;
    let no_pods = forbid_pods(&tapestry).await;
    let etcd = Etcd::named(&tapestry, "a");
    // A limited volume holds its data on one node only, so the member must restart where it ran.
    let pod = json!({"nodeSelector": {"kubernetes.io/hostname": "node-1"}});
    let spec = json!({"size": 1, "storage": {"size": "512Mi"}, "pod": pod});
    let creation = tapestry.order(&etcd.path, spec).await;
    let claims = "persistentvolumeclaims";
    until(
        "the claim is bound",
        async || etcd.owned(claims, "/status/phase").await,
        |phases| *phases == ["Bound"],
    )
    .await;
    sandbox(&[
        "limit-volume",
        &etcd.owned(claims, "/metadata/uid").await[0],
        "512m",
    ])
    .await;
    tapestry.kube.delete(&no_pods).await;
    tapestry.succeeded(&creation).await;

    // More than the volume holds passes through the log.
    let mut client = etcd.client().await;
    let mut ticks = tokio::time::interval(Duration::from_millis(20));
    let (mut written, mut refused) = (0, 0);
    let began = Instant::now();
    while written < 560 {
        assert!(
            began.elapsed().as_secs() < 900,
            "only {written} MiB were taken"
        );
        ticks.tick().await;
        match client.put("k", vec![7; 1 << 20], None).await {
            Ok(_) => written += 1,
            Err(error) if error.to_string().contains("space exceeded") => refused += 1,
            Err(error) => panic!("after {written} MiB: {error}"),
        }
    }
    assert!(refused > 0);
    let pod = tapestry
        .kube
        .get(&etcd.pod_path(&etcd.members().await[0]))
        .await;
    assert_eq!(pod["status"]["containerStatuses"][0]["restartCount"], 0);

    assert!(
        tapestry
            .get(&etcd.path)
            .await
            .condition("StorageAdvisory")
            .is_null()
    );
    etcd.change(json!({"storage": {"quota": "200Mi"}})).await;
    assert_eq!(
        tapestry.get(&etcd.path).await.condition("StorageAdvisory")["reason"],
        "VolumeTooSmall"
    );
}

#[tokio::test]
async fn under_a_tight_quota_a_redundant_claim_makes_room_and_any_other_waits_for_a_user() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({"healing": {"replaceAfter": "10s"}})).await;
    let writer = etcd.writer().await;
    let quota =
        json!({"metadata": {"name": "storage"}, "spec": {"hard": {"requests.storage": "30Gi"}}});
    tapestry
        .kube
        .create(&tapestry.core("resourcequotas"), quota)
        .await;
    let is_in_force = |quota: &Value| quota["status"]["used"]["requests.storage"] == "30Gi";
    tapestry
        .kube
        .until(
            &tapestry.core("resourcequotas/storage"),
            "the quota is in force",
            is_in_force,
        )
        .await;

    let members = etcd.members().await;
    etcd.act(&format!("members/{}/replace", members[0])).await;
    assert_eq!(etcd.retired_claims().await, json!({}));

    etcd.take_down(&members[1]).await;
    let cluster = etcd
        .until("it says why it waits", |cluster| {
            let blocked = cluster.condition("Blocked");
            blocked["reason"] == "StorageQuotaExceeded" && blocked.mentions(&members[1])
        })
        .await;
    assert!(cluster.condition("Blocked").mentions("discard"));
    assert_eq!(cluster["status"]["retainedClaims"], json!([members[1]]));
    assert_eq!(etcd.retired_claims().await, json!({&members[1]: "Down"}));

    let discard = format!("annotate etcd a tapestry.io/request-discard={}", members[1]);
    tapestry.kubectl(&discard, "").await.unwrap();
    etcd.wait_until_settled(&members[..2]).await;
    writer.check(&etcd).await;
}

#[tokio::test]
async fn a_retired_claim_can_be_restored_from_and_goes_when_its_time_is_up() {
    let tapestry = Tapestry::with(&[("TAPESTRY_KEEP_RETIRED_CLAIMS", "45s")]).await;
    let etcd = Etcd::create(&tapestry, "a", json!({"size": 1})).await;
    etcd.fill(5).await;
    let first = etcd.members().await.remove(0);
    etcd.act(&format!("members/{first}/replace")).await;
    assert_eq!(etcd.retired_claims().await, json!({&first: "Surplus"}));

    let restore = restore_new(&tapestry, "copy", json!({"claimName": first})).await;
    tapestry.succeeded(&restore).await;
    assert_eq!(Etcd::named(&tapestry, "copy").keys("key/").await.len(), 5);
    etcd.wait_for_claim_count(1).await;
    tapestry
        .until_mentions("/events?pageSize=1000", "its time is up")
        .await;
}
