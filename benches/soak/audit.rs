//! What must be true when the faults have stopped.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};

use crate::{Subject, harness::*, orders::Ledger};

pub async fn all(
    tapestry: &Tapestry,
    subjects: Vec<Subject<'_>>,
    ledger: &Ledger,
    bucket: &Bucket,
) -> String {
    let (mut states, mut specs, mut backups) = (
        BTreeMap::<String, usize>::new(),
        BTreeMap::new(),
        Vec::new(),
    );
    let mut failed = Vec::new();
    for (operation, order) in &ledger.accepted {
        let ended = tapestry.ended(operation).await;
        *states.entry(ended["state"].text().into()).or_default() += 1;
        json_patch::merge(specs.entry(&order.path).or_insert(Value::Null), &order.spec);
        match (&order.must_hold, ended["state"].text()) {
            (Some(key), "Succeeded") => backups.push((&order.path, key)),
            (Some(_), _) => {
                println!("{} failed: {}", order.path, ended["message"]);
                failed.push(&order.path);
            }
            (None, state) => assert_ne!(state, "Failed", "{ended}"),
        }
    }
    for (path, spec) in &specs {
        let applied = tapestry.kube.get(&tapestry.resource(path)).await["spec"].clone();
        assert_eq!(
            merged(applied.clone(), spec.clone()),
            applied,
            "an accepted request is lost"
        );
    }
    assert_eq!(
        tapestry
            .sql("SELECT count(*) FROM operations WHERE finished_at IS NULL")
            .await,
        "0"
    );

    let mut writes = 0;
    for Subject { etcd, writer } in subjects {
        etcd.whole(&[]).await;
        writer.check(&etcd).await;
        writes += writer.acknowledged.lock().len();
        drop(writer);
        members_agree_and_have_no_leftovers(&etcd).await;
        tapestry.delete(&etcd.path).await;
    }
    stream::iter(&backups)
        .for_each_concurrent(3, |(path, key)| restores(tapestry, path, key))
        .await;
    stream::iter(failed)
        .for_each_concurrent(3, |path| tapestry.delete(path))
        .await;
    assert_eq!(
        bucket.keys().await.len(),
        2 * backups.len(),
        "the store has an object of no Completed backup"
    );
    stream::iter(&backups)
        .for_each_concurrent(3, |(path, _)| tapestry.delete(path))
        .await;
    nothing_is_left(tapestry, bucket).await;
    format!(
        "{writes} acknowledged writes, none lost; operations {states:?}; {} backups restored; nothing left over",
        backups.len()
    )
}

async fn members_agree_and_have_no_leftovers(etcd: &Etcd<'_>) {
    let (spec, mut members) = (
        etcd.tapestry.get(&etcd.path).await["spec"].clone(),
        etcd.members().await,
    );
    assert!(
        etcd.status().await["members"]
            .list()
            .iter()
            .all(|member| member["version"] == spec["version"])
    );
    let revision = etcd
        .client()
        .await
        .get("k", None)
        .await
        .unwrap()
        .header()
        .unwrap()
        .revision();
    let hashes: Value = serde_json::from_str(
        &etcd
            .etcdctl(&format!(
                "endpoint hashkv --cluster --rev {revision} -w json"
            ))
            .await,
    )
    .unwrap();
    let hashes: Vec<_> = hashes
        .list()
        .iter()
        .map(|member| member["HashKV"]["hash"].as_u64().unwrap())
        .collect();
    assert_eq!(
        hashes,
        vec![hashes[0]; spec["size"].as_u64().unwrap() as usize],
        "the members' data differs"
    );
    members.sort();
    until(
        "only the members have claims",
        async || etcd.owned("persistentvolumeclaims", "/metadata/name").await,
        |all| *all == members,
    )
    .await;
}

async fn restores(tapestry: &Tapestry, backup: &str, key: &str) {
    let name = backup.trim_start_matches("etcdbackups/");
    let (restore, copy) = (format!("etcdrestores/{name}"), Etcd::named(tapestry, name));
    tapestry.make(&restore, json!({"clusterName": name, "restoreType": "New", "backupName": name, "clusterTemplate": {"size": 1}})).await;
    assert!(
        copy.contents(key)
            .await
            .iter()
            .any(|(found, ..)| found == key),
        "{backup} lacks a write from before it"
    );
    tokio::join!(tapestry.delete(&restore), tapestry.delete(&copy.path));
}

async fn nothing_is_left(tapestry: &Tapestry, bucket: &Bucket) {
    let kinds = "pods,persistentvolumeclaims,services,secrets,configmaps,statefulsets,jobs,poddisruptionbudgets";
    let left = async || {
        tapestry
            .kubectl(
                &format!("get {kinds} -l tapestry.io/managed-by -o name"),
                "",
            )
            .await
            .unwrap()
    };
    until("nothing is left", left, String::is_empty).await;
    assert_eq!(
        tapestry
            .sql("SELECT count(*) FROM resources WHERE kind <> 'Secret'")
            .await,
        "0"
    );
    assert_eq!(bucket.keys().await, Vec::<String>::new());
}
