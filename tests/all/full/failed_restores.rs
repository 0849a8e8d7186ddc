//! Restores that must be refused, or must leave nothing behind.

use crate::{
    backups::steps::cluster_and_bucket,
    data::steps::{create, until_reason},
    harness::*,
};

#[tokio::test]
async fn a_schedule_with_runs_of_two_unrelated_clusters_is_refused_with_the_choices() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    etcd.fill(5).await;
    let schedule = "etcdbackups/s";
    tapestry
        .make(
            schedule,
            bucket.spec(json!({"clusterName": "a", "schedule": "@yearly"})),
        )
        .await;
    tapestry.act(schedule, "run").await;
    let full_run = tapestry.get(schedule).await["status"]["lastSuccessfulBackup"].clone();

    tapestry.delete(&etcd.path).await;
    Etcd::create(&tapestry, "a", json!({"size": 1})).await;
    tapestry.act(schedule, "run").await;
    let empty_run = tapestry.get(schedule).await["status"]["lastSuccessfulBackup"].clone();

    let ambiguous = restore_new(&tapestry, "r", json!({"backupName": "s"})).await;
    tapestry.failed(&ambiguous, full_run.text()).await;
    tapestry.failed(&ambiguous, empty_run.text()).await;
    let chosen = restore_new(&tapestry, "chosen", json!({"backupName": full_run})).await;
    tapestry.succeeded(&chosen).await;
    assert_eq!(Etcd::named(&tapestry, "chosen").keys("key/").await.len(), 5);
}

/// Installs the chart's admission policy, for this installation's tenants only.
async fn install_admission_policy(tapestry: &Tapestry) {
    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/helm/tapestry");
    let prefix = &tapestry.prefix;
    shell(&format!(
        "helm template {prefix} {chart} -n {prefix}-system --set image.repository=unused \
         --set 'tenantNamespaces={{{prefix}-*}}' -s templates/admission-policy.yaml | kubectl apply -f -"
    ))
    .await;
}

#[tokio::test]
async fn a_protected_cluster_that_its_restore_never_filled_is_removed_under_the_admission_policy() {
    let tapestry = Tapestry::start().await;
    install_admission_policy(&tapestry).await;
    let protected = json!({"size": 1, "deletionProtection": true});
    let (_, bucket) = cluster_and_bucket(&tapestry, protected.clone()).await;
    let is_refused = async |name: &str| {
        let delete = tapestry
            .kubectl(&format!("delete etcd {name} --dry-run=server"), "")
            .await;
        delete.is_err_and(|refusal| refusal.contains("deletionProtection"))
    };
    until(
        "the policy is in force",
        async || is_refused("a").await,
        |refused| *refused,
    )
    .await;

    let key = AgeKey::create(&tapestry, "right").await;
    AgeKey::create(&tapestry, "wrong").await;
    let spec = bucket.spec(json!({"clusterName": "a", "encryption": {"recipient": key.recipient}}));
    tapestry.make("etcdbackups/b", spec).await;
    let restore = |name: &str, identity: &str| json!({"clusterName": name, "restoreType": "New", "backupName": "b", "identitySecret": identity, "clusterTemplate": protected});

    let by_rest = tapestry
        .order("etcdrestores/rest", restore("rest", "wrong"))
        .await;
    let manifest = etcd_manifest("EtcdRestore", "kubectl", restore("kubectl", "wrong"));
    let by_kubectl = create(&tapestry, &tapestry.namespace, manifest).await;
    tapestry.failed(&by_rest, "age key").await;
    until_reason(&tapestry, &by_kubectl, "RestoreFailed").await;
    for name in ["rest", "kubectl"] {
        let path = format!("etcdclusters/{name}");
        tapestry.kube.gone(&tapestry.resource(&path)).await;
        tapestry
            .until(&path, "the name is free", |reply| reply["status"] == 404)
            .await;
    }

    tapestry
        .make("etcdrestores/again", restore("rest", "right"))
        .await;
    assert!(is_refused("rest").await);
}
