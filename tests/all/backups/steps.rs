//! Steps that several backup tests share.

use crate::harness::*;

/// Makes the cluster `a` and a bucket, side by side.
pub async fn cluster_and_bucket(tapestry: &Tapestry, spec: Value) -> (Etcd<'_>, Bucket) {
    tokio::join!(Etcd::create(tapestry, "a", spec), Bucket::create(tapestry))
}

/// Takes a plain backup, and returns it once it has completed.
pub async fn back_up(etcd: &Etcd<'_>, bucket: &Bucket, name: &str) -> Value {
    let path = format!("etcdbackups/{name}");
    let spec = bucket.spec(json!({"clusterName": etcd.name}));
    etcd.tapestry.make(&path, spec).await
}

/// Begins to replace the cluster's data with `source`, and returns the operation.
pub async fn restore_replace(etcd: &Etcd<'_>, name: &str, source: Value) -> String {
    let path = format!("etcdrestores/{name}");
    let spec = json!({"clusterName": etcd.name, "restoreType": "Replace"});
    etcd.tapestry.order(&path, merged(spec, source)).await
}

/// Writes values that do not compress.
pub async fn write_random_values(etcd: &Etcd<'_>, mebibytes: usize) {
    let mut client = etcd.client().await;
    let mut value = vec![0; 1 << 20];
    for number in 0..mebibytes {
        aws_lc_rs::rand::fill(&mut value).unwrap();
        let key = format!("key/bulk/{number}");
        client.put(key, value.clone(), None).await.unwrap();
    }
}
