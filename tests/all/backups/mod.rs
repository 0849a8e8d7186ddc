mod faults;
mod replace;
mod storage;
mod verify;

use crate::harness::*;

/// Restores `source` to a new cluster of one member, and gives the operation.
async fn restore_new(tapestry: &Tapestry, name: &str, source: Value) -> String {
    tapestry
        .order(
            &format!("etcdrestores/{name}"),
            merged(
                json!({"clusterName": name, "restoreType": "New", "clusterTemplate": {"size": 1}}),
                source,
            ),
        )
        .await
}

async fn replace(etcd: &Etcd<'_>, name: &str, source: Value) -> String {
    etcd.tapestry
        .order(
            &format!("etcdrestores/{name}"),
            merged(
                json!({"clusterName": etcd.name, "restoreType": "Replace"}),
                source,
            ),
        )
        .await
}

/// Writes values that do not compress.
async fn bulk_up(etcd: &Etcd<'_>, mebibytes: usize) {
    let (mut client, mut value) = (etcd.client().await, vec![0; 1 << 20]);
    for number in 0..mebibytes {
        aws_lc_rs::rand::fill(&mut value).unwrap();
        client
            .put(format!("key/bulk/{number}"), value.clone(), None)
            .await
            .unwrap();
    }
}

/// Puts a new age key in a Secret, and gives its file's text and its recipient.
async fn age_key(tapestry: &Tapestry, secret: &str) -> (String, String) {
    let identity = run("age-keygen", &[]).await;
    tapestry.secret(secret, json!({"identity": identity})).await;
    (
        identity.clone(),
        try_run("age-keygen", &["-y"], &identity).await.unwrap(),
    )
}

/// Keeps new pods back with a quota, and gives its path.
async fn forbid_pods(tapestry: &Tapestry) -> String {
    let quota = tapestry.core("resourcequotas/pods");
    tapestry
        .kube
        .create(
            &tapestry.core("resourcequotas"),
            json!({"metadata": {"name": "pods"}, "spec": {"hard": {"pods": "0"}}}),
        )
        .await;
    tapestry
        .kube
        .until(&quota, "it is in force", |seen| {
            seen["status"]["used"]["pods"].is_string()
        })
        .await;
    quota
}
