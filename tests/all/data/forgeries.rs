//! Tenants who may write every object in their own namespace, and share a bound cluster with others.

use std::collections::HashMap;

use aws_lc_rs::digest::{SHA256, digest};

use super::steps::{create, until_reason};
use crate::harness::*;

const BINDING: &str = "/clusterbindings/shared";
const FORBIDDEN: &str = "forbidden.example/etcd";

fn placed(more: Value) -> Value {
    let spec = json!({"size": 1, "placement": {"clusterBinding": "shared"}, "security": {"tls": {"enabled": false}}});
    merged(spec, more)
}

fn annotated(manifest: Value, key: &str, value: &str) -> Value {
    merged(
        manifest,
        json!({"metadata": {"annotations": {format!("tapestry.io/{key}"): value}}}),
    )
}

/// The first tenant is the one that forges. The sandbox's cluster is the bound one.
#[tokio::test]
async fn a_tenant_gains_nothing_by_forging_a_status_a_record_or_an_id() {
    let host = ExtraCluster::start().await;
    let tapestry = Tapestry::with(&[("KUBECONFIG", &host.path)]).await;
    let site = Kube::at(&variable("KUBECONFIG")).await;
    let victim = format!("{}-b", tapestry.prefix);
    let binding = json!({
        "spec": {"mountNamespace": "tapestry", "allowedNamespaces": [tapestry.namespace, victim]},
        "kubeconfig": site.least_privilege(&variable("KUBECONFIG")).await.to_string(),
    });
    tapestry.done("PUT", BINDING, binding).await;
    let bucket = Bucket::create(&tapestry).await;

    let (own_id, their_id) = ids_with_one_instance(&tapestry.namespace, &victim);
    let theirs = etcd_manifest(
        "EtcdCluster",
        "v",
        placed(json!({"deletionPolicy": "Retain"})),
    );
    let theirs = create(&tapestry, &victim, annotated(theirs, "id", &their_id)).await;
    let own = create(
        &tapestry,
        &tapestry.namespace,
        etcd_manifest("EtcdCluster", "a", placed(json!({}))),
    )
    .await;
    let their_claim =
        until_reason(&tapestry, &theirs, "Healthy").await["status"]["members"][0]["claimName"]
            .clone();
    let own_status = until_reason(&tapestry, &own, "Healthy").await["status"].clone();

    let twin = annotated(
        etcd_manifest("EtcdCluster", "v", placed(json!({}))),
        "id",
        &own_id,
    );
    let twin = create(&tapestry, &tapestry.namespace, twin).await;
    until_reason(&tapestry, &twin, "NameTaken").await;
    delete(&tapestry, &twin).await;
    let pod = site
        .get(&format!(
            "/api/v1/namespaces/tapestry/pods/{}-0",
            their_claim.text()
        ))
        .await;
    assert!(pod.is_object() && pod["metadata"]["deletionTimestamp"].is_null());

    delete(&tapestry, &theirs).await;
    check_their_claim_cannot_be_read(&tapestry, &their_claim, &own_status).await;
    check_jobs_use_the_accepted_image(&tapestry, &bucket, &own).await;
    check_an_outsider_runs_nothing(&tapestry, &bucket).await;

    let all = "get statefulsets,jobs,pods,configmaps -n tapestry -o json";
    let at_site = run("kubectl", &all.split(' ').collect::<Vec<_>>()).await;
    assert!(!at_site.contains(FORBIDDEN) && !at_site.contains(&format!("{}-c", tapestry.prefix)));
    let cluster = tapestry.kube.get(&own).await;
    assert_eq!(cluster["status"]["clusterID"], own_status["clusterID"]);
    delete(&tapestry, &own).await;
}

async fn delete(tapestry: &Tapestry, path: &str) {
    tapestry.kube.delete(path).await;
    tapestry.kube.gone(path).await;
}

/// The first 40 bits of the hash that tells a resource's objects from another's.
fn instance(namespace: &str, name: &str, id: &str) -> [u8; 5] {
    let hash = digest(
        &SHA256,
        format!("EtcdCluster/{namespace}/{name}/{id}").as_bytes(),
    );
    hash.as_ref()[..5].try_into().unwrap()
}

/// A tenant would need 2^40 tries. Choosing both IDs takes 2^20, and gives the same state.
fn ids_with_one_instance(one: &str, other: &str) -> (String, String) {
    let ids = |count: u32| (0..count).map(|number| number.to_string());
    let known: HashMap<_, _> = ids(1 << 20)
        .map(|id| (instance(one, "v", &id), id))
        .collect();
    let found =
        ids(1 << 26).find_map(|id| Some((known.get(&instance(other, "v", &id))?.clone(), id)));
    found.unwrap()
}

async fn check_their_claim_cannot_be_read(tapestry: &Tapestry, claim: &Value, own_status: &Value) {
    let namespace = &tapestry.namespace;
    let status = json!({"phase": "Running", "source": {"claimName": claim}, "replacedClusterID": own_status["clusterID"]});
    let spec = json!({"clusterName": "a", "restoreType": "Replace", "backupName": "none"});
    let restore = annotated(
        etcd_manifest("EtcdRestore", "r", spec),
        "remembered-status",
        &status.to_string(),
    );
    let restore = create(tapestry, namespace, restore).await;
    let refused = until_reason(tapestry, &restore, "RestoreFailed").await;
    assert!(
        refused
            .condition("Ready")
            .mentions("no cluster of this namespace")
    );

    // As the volume to back up to, which a Job mounts.
    let location = json!({"storageType": "Local", "local": {"claimName": claim}, "object": "x"});
    let spec = json!({"clusterName": "a", "storageType": "Local", "local": {"claimName": "own"}});
    let backup = create(tapestry, namespace, started_backup(spec, location)).await;
    let refused = until_reason(tapestry, &backup, "InvalidSpec").await;
    assert!(
        refused
            .condition("Ready")
            .mentions("cannot use Local storage")
    );
}

fn started_backup(spec: Value, location: Value) -> Value {
    let status = json!({"phase": "Running", "location": location, "clusterBinding": "shared"});
    annotated(
        etcd_manifest("EtcdBackup", "forged", spec),
        "remembered-status",
        &status.to_string(),
    )
}

/// The forbidden image does not exist, so a backup that is verified did not use it.
async fn check_jobs_use_the_accepted_image(tapestry: &Tapestry, bucket: &Bucket, cluster: &str) {
    let kube = &tapestry.kube;
    kube.patch(cluster, json!({"spec": {"repository": FORBIDDEN}}))
        .await;
    let etcd = Etcd::named(tapestry, "a");
    tapestry
        .until_mentions(&etcd.path, "is not allowed here")
        .await;
    let spec = bucket.spec(json!({"clusterName": "a", "verify": true}));
    let backup = tapestry.make("etcdbackups/verified", spec).await;
    assert_eq!(backup.condition("Verified")["status"], "True");

    // Written into the record, the spec looks as if it had been accepted.
    let record = etcd.record().await;
    let forged = record["data"]["record.json"]
        .text()
        .replace("quay.io/coreos/etcd", FORBIDDEN);
    let path = tapestry.core(&format!("configmaps/{}", record["metadata"]["name"].text()));
    kube.patch(&path, json!({"data": {"record.json": forged}}))
        .await;
    etcd.wait_until_halted("RecordRefused").await;
}

/// A tenant that the binding does not allow writes a record, and a backup's status, that name it.
async fn check_an_outsider_runs_nothing(tapestry: &Tapestry, bucket: &Bucket) {
    let outsider = format!("{}-c", tapestry.prefix);
    let instance = hex::encode(instance(&outsider, "a", "id"));
    let labels = json!({"tapestry.io/managed-by": "tapestry", "tapestry.io/instance": instance});
    let record = json!({
        "metadata": {"name": format!("a-{instance}-record"), "labels": labels},
        "data": {"record.json": json!({"spec": placed(json!({})), "namespace": "tapestry"}).to_string()},
    });
    tapestry.kube.namespace(&outsider).await;
    tapestry
        .kube
        .create(&format!("/api/v1/namespaces/{outsider}/configmaps"), record)
        .await;
    let cluster = annotated(
        etcd_manifest("EtcdCluster", "a", placed(json!({}))),
        "id",
        "id",
    );
    let cluster = create(tapestry, &outsider, cluster).await;
    until_reason(tapestry, &cluster, "PlacementNotAllowed").await;

    let backup = started_backup(
        bucket.spec(json!({"clusterName": "a"})),
        bucket.spec(json!({"object": "x"})),
    );
    let backup = create(tapestry, &outsider, backup).await;
    until_reason(tapestry, &backup, "PlacementNotAllowed").await;
}

#[tokio::test]
async fn a_rule_that_only_tapestry_checks_holds_for_rest_and_for_kubectl() {
    let tapestry = Tapestry::unshared(&[]).await;
    let unconfined = json!({"container.apparmor.security.beta.kubernetes.io/etcd": "unconfined"});
    let table = [
        (
            "unconfined",
            json!({"pod": {"annotations": unconfined}}),
            "confined",
        ),
        (
            "small",
            json!({"storage": {"size": "64Mi"}}),
            "at least 512Mi",
        ),
        (
            "port",
            json!({"service": {"nodePort": 30_080}}),
            "needs the type NodePort",
        ),
        (
            "hosts",
            json!({"service": {"externalHosts": ["etcd.example.com"]}}),
            "needs the type NodePort",
        ),
    ];
    for (name, spec, words) in table {
        let reply = tapestry
            .call("PUT", "etcdclusters/a", json!({"spec": spec}))
            .await;
        assert!(reply.expect(422).mentions(words));

        let path = create(
            &tapestry,
            &tapestry.namespace,
            etcd_manifest("EtcdCluster", name, spec),
        )
        .await;
        assert!(
            until_reason(&tapestry, &path, "InvalidSpec")
                .await
                .mentions(words)
        );
        assert!(Etcd::named(&tapestry, name).claim_names().await.is_empty());
    }
}
