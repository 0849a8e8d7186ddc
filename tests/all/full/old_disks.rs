//! Volumes that are put back from older snapshots.

use futures::future::join_all;

use crate::{
    backups::steps::restore_replace,
    data::steps::{put, refresh_status},
    harness::*,
};

/// Stops members, runs a script in each one's volume, and starts them again.
pub async fn while_stopped(etcd: &Etcd<'_>, members: &[String], script: &str) {
    let each = members.iter().map(async |member| {
        etcd.take_down(member).await;
        etcd.wait_until_stopped(member).await;
    });
    join_all(each).await;
    for member in members {
        shell(&format!("cd {}; {script}", etcd.volume(member).await)).await;
        etcd.bring_back(member).await;
    }
}

/// Two of three members go back to before a key was written, and then the sound one starts. Returns
/// the halted cluster and the sound member.
async fn take_two_disks_back(etcd: &Etcd<'_>) -> (Value, String) {
    etcd.fill(10).await;
    let members = etcd.members().await;
    let (older, sound) = members.split_at(2);
    while_stopped(etcd, older, "cp -a data older").await;
    etcd.etcdctl("get k").await;
    etcd.wait_until_settled(&[]).await;
    for number in 0..10 {
        put(etcd, &format!("later/{number}")).await;
    }
    refresh_status(etcd).await;
    let revision = etcd.status().await["highWaterMark"]["revision"].clone();

    let credentials = etcd.files().await;
    let endpoint = etcd.status().await["clientEndpoints"][0].clone();
    etcd.tapestry.stop().await;
    etcd.take_down(&sound[0]).await;
    while_stopped(etcd, older, "rm -r data; mv older data").await;
    let read = async || {
        etcd.etcdctl_at(endpoint.text(), &credentials, "get later/ --prefix")
            .await
    };
    let later = until("the older disks serve", read, Result::is_ok).await;
    assert_eq!(later.unwrap().trim(), "");
    etcd.tapestry.resume().await;
    etcd.wait_until_halted("DataWentBack").await;
    etcd.bring_back(&sound[0]).await;

    // Not even a member that has been down for too long is replaced.
    etcd.begin(json!({"healing": {"replaceAfter": "10s"}}))
        .await;
    throughout(20, "every member is kept", async || {
        etcd.members().await.len() == 3
    })
    .await;
    let cluster = etcd.wait_until_halted("DataWentBack").await;
    assert!(
        cluster
            .condition("Stalled")
            .mentions(&format!("went back from {revision} to 11")),
        "{cluster}"
    );
    assert_eq!(etcd.retired_claims().await, json!({}));
    (cluster, sound[0].clone())
}

#[tokio::test]
async fn a_revision_that_went_back_halts_and_the_member_that_is_ahead_brings_the_writes_back() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let (cluster, sound) = take_two_disks_back(&etcd).await;
    assert!(
        cluster
            .condition("Stalled")
            .mentions(&format!("claimName {sound}"))
    );

    // A restore that is cancelled gives back the member that it stopped.
    let no_pods = forbid_pods(&tapestry).await;
    restore_replace(&etcd, "cancelled", json!({"claimName": sound})).await;
    tapestry.kube.gone(&etcd.pod_path(&sound)).await;
    tapestry.delete("etcdrestores/cancelled").await;
    tapestry.kube.delete(&no_pods).await;
    tapestry.kube.until_exists(&etcd.pod_path(&sound)).await;

    let restore = restore_replace(&etcd, "r", json!({"claimName": sound})).await;
    tapestry.succeeded(&restore).await;
    assert_eq!(etcd.keys("later/").await.len(), 10);
}

#[tokio::test]
async fn a_user_can_go_on_with_the_older_data_and_the_member_that_is_ahead_is_retired() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let (cluster, sound) = take_two_disks_back(&etcd).await;

    let unknown = tapestry
        .call(
            "POST",
            &format!("{}/choices/other/accept", etcd.path),
            Value::Null,
        )
        .await;
    unknown.expect(404);
    let cli = tapestry.cli();
    let accept = format!("accept a {}", cluster["status"]["choices"][0]["id"].text());
    assert!(cli.ok("status a").await.contains(&accept));
    cli.ok(&format!("{accept} --yes --wait")).await;
    etcd.wait_until_settled(std::slice::from_ref(&sound)).await;
    assert_eq!(etcd.retired_claims().await[&sound], "Damaged");
    assert_eq!(etcd.keys("key/").await.len(), 10);
}
