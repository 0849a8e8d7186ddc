//! etcd whose members run on a bound cluster, in a namespace that tenants share.

use crate::harness::*;

const BINDING: &str = "/clusterbindings/site";
const MOUNT_NAMESPACE: &str = "/api/v1/namespaces/tapestry";

/// One member on the bound cluster.
fn placed_spec() -> Value {
    json!({"size": 1, "placement": {"clusterBinding": "site"}})
}

/// The sandbox's cluster, which has the kubelets, is the bound one here.
#[tokio::test]
async fn two_tenants_run_etcd_on_a_bound_cluster_with_only_the_documented_rights() {
    let host = ExtraCluster::start().await;
    let tapestry = Tapestry::with(&[("KUBECONFIG", &host.path)]).await;
    let site = Kube::at(&variable("KUBECONFIG")).await;
    let other_tenant = format!("{}-b", tapestry.prefix);
    let kubeconfig = site.least_privilege(&variable("KUBECONFIG")).await;
    let binding = json!({
        "spec": {
            "mountNamespace": "tapestry",
            "allowedNamespaces": [tapestry.namespace, other_tenant],
        },
        "kubeconfig": kubeconfig.to_string(),
    });
    tapestry.done("PUT", BINDING, binding).await;

    // Both tenants give their cluster the same name.
    let theirs = Etcd {
        tapestry: &tapestry,
        name: "a".into(),
        path: format!("/namespaces/{other_tenant}/etcdclusters/a"),
    };
    let (etcd, bucket, _) = tokio::join!(
        Etcd::create(&tapestry, "a", placed_spec()),
        Bucket::create(&tapestry),
        tapestry.make(&theirs.path, placed_spec())
    );
    etcd.fill(5).await;
    assert!(theirs.contents("key/").await.is_empty());

    check_an_outsider_is_refused(&tapestry, &host).await;
    check_tenants_are_kept_apart(&tapestry, &bucket, &theirs).await;
    let in_use = tapestry.call("DELETE", BINDING, Value::Null).await;
    assert!(in_use.expect(409).mentions(&format!("{other_tenant}/a")));

    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let writer = etcd.writer().await;
    etcd.change(json!({"size": 3})).await;
    let members = etcd.members().await;
    let claim = format!("{MOUNT_NAMESPACE}/persistentvolumeclaims/{}", members[0]);
    site.delete(&claim).await;
    etcd.wait_until_settled(&members[..1]).await;
    check_an_outage_replaces_no_member(&etcd, &kubeconfig).await;
    writer.check(&etcd).await;
    check_a_deleted_key_is_merged_back(&schedule).await;

    // A second placement: the same cluster, used by another installation that has it as its host.
    let backup_spec = bucket.spec(json!({"clusterName": "a"}));
    let backup = tapestry.make("etcdbackups/b", backup_spec).await;
    let elsewhere = Tapestry::unshared(&[]).await;
    Bucket::put_keys(&elsewhere).await;
    restore_in_both(&tapestry, &elsewhere, &backup).await;

    tokio::join!(
        tapestry.delete(&etcd.path),
        tapestry.delete(&theirs.path),
        tapestry.delete("etcdclusters/b")
    );
    check_nothing_is_left(&site, &tapestry.prefix).await;
    tapestry.delete(BINDING).await;
}

/// The recorder and the Job of a Merge run at the site too, with the same rights.
async fn check_a_deleted_key_is_merged_back(schedule: &Schedule<'_>) {
    let etcd = schedule.etcd;
    let deleted = etcd.client().await.delete("key/3", None).await.unwrap();
    let spec = json!({
    "clusterName": "a", "restoreType": "Merge", "backupName": "s", "prefixes": ["key/"],
    "target": {"revision": deleted.header().unwrap().revision() - 1},
    });
    let merge = etcd.tapestry.make("etcdrestores/merge", spec).await;
    assert_eq!(merge["status"]["clusterBinding"], "site");
    assert_eq!(etcd.keys("key/").await.len(), 5);
    etcd.tapestry.delete(&schedule.path).await;
}

/// A tenant that the binding does not allow is refused, by REST and by the controller.
async fn check_an_outsider_is_refused(tapestry: &Tapestry, host: &ExtraCluster) {
    let outsider = format!("{}-c", tapestry.prefix);
    let rest_path = format!("/namespaces/{outsider}/etcdclusters/a");
    let body = json!({"spec": placed_spec()});
    tapestry.call("PUT", &rest_path, body).await.expect(422);

    host.kube.namespace(&outsider).await;
    let collection = format!("/apis/etcd.etcd.io/v1alpha1/namespaces/{outsider}/etcdclusters");
    let manifest = etcd_manifest("EtcdCluster", "a", placed_spec());
    host.kube.create(&collection, manifest).await;
    host.kube
        .until(&format!("{collection}/a"), "it is refused", |cluster| {
            cluster.condition("Ready")["reason"] == "PlacementNotAllowed"
        })
        .await;
    tapestry
        .until_mentions(&rest_path, "PlacementNotAllowed")
        .await;
}

/// A tenant may name no claim and no service account of the shared namespace.
async fn check_tenants_are_kept_apart(tapestry: &Tapestry, bucket: &Bucket, theirs: &Etcd<'_>) {
    let by_service_account = json!({"s3": {"credentialsSecret": null, "serviceAccountName": "s"}});
    for store in [
        json!({"storageType": "Local", "local": {"claimName": "c"}}),
        bucket.spec(by_service_account),
    ] {
        let body = json!({"spec": merged(store, json!({"clusterName": "a"}))});
        let reply = tapestry.call("PUT", "etcdbackups/no", body).await;
        reply.expect(422);
    }

    let their_members = theirs.members().await;
    let from_their_claim = json!({
        "clusterName": "b",
        "restoreType": "New",
        "claimName": their_members[0],
        "clusterTemplate": placed_spec(),
    });
    let restore = tapestry
        .order("etcdrestores/stolen", from_their_claim)
        .await;
    tapestry
        .failed(&restore, "no cluster of this namespace")
        .await;
}

async fn check_an_outage_replaces_no_member(etcd: &Etcd<'_>, kubeconfig: &Value) {
    let tapestry = etcd.tapestry;
    let members_before = etcd.members().await;

    let mut unreachable = kubeconfig.clone();
    unreachable["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1".into();
    let cut_off = json!({"kubeconfig": unreachable.to_string()});
    tapestry.submit("PATCH", BINDING, cut_off).await;
    etcd.until("the outage is reported", |cluster| {
        cluster.condition("Ready")["reason"] == "ClusterUnreachable"
    })
    .await;

    let reconnect = json!({"kubeconfig": kubeconfig.to_string()});
    tapestry.done("PATCH", BINDING, reconnect).await;
    etcd.wait_until_settled(&[]).await;
    for member in etcd.members().await {
        assert!(members_before.contains(&member), "{member} is new");
    }
}

async fn restore_in_both(tapestry: &Tapestry, elsewhere: &Tapestry, backup: &Value) {
    let by_name = json!({
        "clusterName": "b",
        "restoreType": "New",
        "backupName": "b",
        "clusterTemplate": placed_spec(),
    });
    let by_location = json!({
        "clusterName": "b",
        "restoreType": "New",
        "location": backup["status"]["location"],
        "clusterTemplate": {"size": 1},
    });
    tokio::join!(
        tapestry.make("etcdrestores/r", by_name),
        elsewhere.make("etcdrestores/r", by_location)
    );

    for installation in [tapestry, elsewhere] {
        let restored = Etcd::named(installation, "b").contents("key/").await;
        assert_eq!(restored.len(), 5);
    }
}

async fn check_nothing_is_left(site: &Kube, prefix: &str) {
    for plural in [
        "pods",
        "persistentvolumeclaims",
        "services",
        "secrets",
        "configmaps",
    ] {
        let path = format!("{MOUNT_NAMESPACE}/{plural}");
        let owners = site
            .each(&path, "/metadata/annotations/tapestry.io~1owner")
            .await;
        assert!(
            owners.iter().all(|owner| !owner.contains(prefix)),
            "{plural} are left"
        );
    }
}

#[tokio::test]
async fn etcd_on_a_cluster_that_is_gone_for_good_can_be_abandoned() {
    let (tapestry, site) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let binding = format!("/clusterbindings/{}", tapestry.prefix);
    let kubeconfig = site.kubeconfig().await.to_string();
    let body = json!({
        "spec": {"mountNamespace": "tapestry", "allowedNamespaces": ["*"]},
        "kubeconfig": kubeconfig,
    });
    tapestry.done("PUT", &binding, body).await;

    let pull_secret = json!({".dockerconfigjson": "{}"});
    tapestry.secret("pull", pull_secret).await;
    let etcd = Etcd::named(&tapestry, "a");
    let spec = json!({
        "size": 1,
        "placement": {"clusterBinding": tapestry.prefix},
        "pod": {"antiAffinity": "Required", "imagePullSecrets": [{"name": "pull"}]},
    });
    tapestry.order(&etcd.path, spec).await;

    let sets_path = "/apis/apps/v1/namespaces/tapestry/statefulsets";
    let sets = site
        .kube
        .until(sets_path, "it is placed", |sets| {
            sets["items"][0].is_object()
        })
        .await;
    let pod = &sets["items"][0]["spec"]["template"]["spec"];
    assert!(pod["affinity"].mentions("requiredDuringScheduling"));
    let copy_name = pod["imagePullSecrets"][0]["name"].text();
    let copy = format!("{MOUNT_NAMESPACE}/secrets/{copy_name}");
    // "e30=" is "{}" in base64.
    let is_copy = |secret: &Value| secret.mentions("a-") && secret["data"].mentions("e30=");
    site.kube
        .until(&copy, "the pull secret has a renamed copy", is_copy)
        .await;

    site.signal("KILL").await;
    let delete = tapestry.submit("DELETE", &etcd.path, Value::Null).await;
    tapestry
        .until_mentions(&delete, "tapestry.io/abandon")
        .await;
    let abandon = "annotate etcd a tapestry.io/abandon=true";
    tapestry.kubectl(abandon, "").await.unwrap();
    tapestry.succeeded(&delete).await;
    assert!(etcd.owned_names("secrets").await.is_empty());
    assert!(etcd.owned_names("configmaps").await.is_empty());
    tapestry.delete(&binding).await;
}
