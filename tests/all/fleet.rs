//! etcd on a bound cluster, and more than one worker.

use std::time::Instant;

use crate::harness::*;

#[tokio::test]
async fn two_tenants_run_etcd_on_a_bound_cluster_with_only_the_documented_rights() {
    let host = ExtraCluster::start().await;
    let (tapestry, site) = (
        Tapestry::with(&[("KUBECONFIG", &host.path)]).await,
        Kube::at(&variable("KUBECONFIG")).await,
    );
    let (other, kubeconfig) = (
        format!("{}-b", tapestry.prefix),
        site.least_privilege(&variable("KUBECONFIG")).await,
    );
    let binding =
        json!({"mountNamespace": "tapestry", "allowedNamespaces": [tapestry.namespace, other]});
    tapestry
        .done(
            "PUT",
            "/clusterbindings/site",
            json!({"spec": binding, "kubeconfig": kubeconfig.to_string()}),
        )
        .await;
    let spec = json!({"size": 1, "placement": {"clusterBinding": "site"}});
    let theirs = Etcd {
        tapestry: &tapestry,
        name: "a".into(),
        path: format!("/namespaces/{other}/etcdclusters/a"),
    };
    let (etcd, bucket, _) = tokio::join!(
        Etcd::create(&tapestry, "a", spec.clone()),
        Bucket::create(&tapestry),
        tapestry.make(&theirs.path, spec.clone())
    );
    etcd.fill(5).await;
    assert!(theirs.contents("key/").await.is_empty());

    let outsider = format!("{}-c", tapestry.prefix);
    tapestry
        .call(
            "PUT",
            &format!("/namespaces/{outsider}/etcdclusters/a"),
            json!({"spec": spec}),
        )
        .await
        .expect(422);
    host.kube.namespace(&outsider).await;
    let by_kubectl = format!("/apis/etcd.etcd.io/v1alpha1/namespaces/{outsider}/etcdclusters");
    host.kube
        .create(&by_kubectl, json!({"apiVersion": "etcd.etcd.io/v1alpha1", "kind": "EtcdCluster", "metadata": {"name": "a"}, "spec": spec}))
        .await;
    host.kube
        .until(&format!("{by_kubectl}/a"), "it is refused", |seen| {
            seen.condition("Ready")["reason"] == "PlacementNotAllowed"
        })
        .await;
    tapestry
        .until(
            &format!("/namespaces/{outsider}/etcdclusters/a"),
            "REST shows that",
            |seen| seen.says("PlacementNotAllowed"),
        )
        .await;
    for store in [
        json!({"storageType": "Local", "local": {"claimName": "c"}}),
        bucket.spec(json!({"s3": {"credentialsSecret": null, "serviceAccountName": "s"}})),
    ] {
        tapestry
            .call(
                "PUT",
                "etcdbackups/no",
                json!({"spec": merged(store, json!({"clusterName": "a"}))}),
            )
            .await
            .expect(422);
    }
    let stolen = json!({"clusterName": "b", "restoreType": "New", "claimName": theirs.members().await[0], "clusterTemplate": spec});
    tapestry
        .failed(
            &tapestry.order("etcdrestores/stolen", stolen).await,
            "no cluster of this namespace",
        )
        .await;
    assert!(
        tapestry
            .call("DELETE", "/clusterbindings/site", Value::Null)
            .await
            .expect(409)
            .says(&format!("{other}/a"))
    );

    let writer = etcd.writer().await;
    etcd.change(json!({"size": 3})).await;
    let members = etcd.members().await;
    site.delete(&format!(
        "/api/v1/namespaces/tapestry/persistentvolumeclaims/{}",
        members[0]
    ))
    .await;
    etcd.whole(&members[..1]).await;
    let (healed, mut cut_off) = (etcd.members().await, kubeconfig.clone());
    cut_off["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1".into();
    tapestry
        .submit(
            "PATCH",
            "/clusterbindings/site",
            json!({"kubeconfig": cut_off.to_string()}),
        )
        .await;
    etcd.until("it says that the cluster is away", |seen| {
        seen.condition("Ready")["reason"] == "ClusterUnreachable"
    })
    .await;
    tapestry
        .done(
            "PATCH",
            "/clusterbindings/site",
            json!({"kubeconfig": kubeconfig.to_string()}),
        )
        .await;
    etcd.whole(&[]).await;
    assert!(
        etcd.members()
            .await
            .iter()
            .all(|member| healed.contains(member))
    );
    writer.check(&etcd).await;

    // A second placement: the same cluster, bound by another installation that has it as its host.
    let backup = tapestry
        .make("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    let elsewhere = Tapestry::unshared(&[]).await;
    Bucket::put_keys(&elsewhere).await;
    tokio::join!(
        tapestry.make("etcdrestores/r", json!({"clusterName": "b", "restoreType": "New", "backupName": "b", "clusterTemplate": spec})),
        elsewhere.make(
            "etcdrestores/r",
            json!({"clusterName": "b", "restoreType": "New", "location": backup["status"]["location"], "clusterTemplate": {"size": 1}})
        ),
    );
    for installation in [&tapestry, &elsewhere] {
        assert_eq!(
            Etcd::named(installation, "b").contents("key/").await.len(),
            5
        );
    }
    tokio::join!(
        tapestry.delete(&etcd.path),
        tapestry.delete(&theirs.path),
        tapestry.delete("etcdclusters/b")
    );
    for plural in [
        "pods",
        "persistentvolumeclaims",
        "services",
        "secrets",
        "configmaps",
    ] {
        let owners = site
            .each(
                &format!("/api/v1/namespaces/tapestry/{plural}"),
                "/metadata/annotations/tapestry.io~1owner",
            )
            .await;
        assert!(
            owners.iter().all(|owner| !owner.contains(&tapestry.prefix)),
            "{plural} are left"
        );
    }
    tapestry.delete("/clusterbindings/site").await;
}

#[tokio::test]
async fn etcd_on_a_cluster_that_is_gone_for_good_can_be_abandoned() {
    let (tapestry, site) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let (binding, etcd) = (
        format!("/clusterbindings/{}", tapestry.prefix),
        Etcd::named(&tapestry, "a"),
    );
    let spec = json!({"mountNamespace": "tapestry", "allowedNamespaces": ["*"]});
    tapestry
        .done(
            "PUT",
            &binding,
            json!({"spec": spec, "kubeconfig": site.kubeconfig().await.to_string()}),
        )
        .await;
    tapestry
        .secret("pull", json!({".dockerconfigjson": "{}"}))
        .await;
    let pod = json!({"antiAffinity": "Required", "imagePullSecrets": [{"name": "pull"}]});
    tapestry
        .order(
            &etcd.path,
            json!({"size": 1, "placement": {"clusterBinding": tapestry.prefix}, "pod": pod}),
        )
        .await;
    let sets = site
        .kube
        .until(
            "/apis/apps/v1/namespaces/tapestry/statefulsets",
            "it is placed",
            |sets| sets["items"][0].is_object(),
        )
        .await;
    let pod = &sets["items"][0]["spec"]["template"]["spec"];
    assert!(pod["affinity"].says("requiredDuringScheduling"));
    let copy = format!(
        "/api/v1/namespaces/tapestry/secrets/{}",
        pod["imagePullSecrets"][0]["name"].text()
    );
    site.kube
        .until(
            &copy,
            "the pull secret is copied under a name of its own",
            |seen| seen.says("a-") && seen["data"].says("e30="),
        )
        .await;

    site.signal("KILL").await;
    let delete = tapestry.submit("DELETE", &etcd.path, Value::Null).await;
    tapestry
        .until(&delete, "it names the way out", |seen| {
            seen.says("tapestry.io/abandon")
        })
        .await;
    tapestry
        .kubectl("annotate etcd a tapestry.io/abandon=true", "")
        .await
        .unwrap();
    tapestry.succeeded(&delete).await;
    assert!(
        etcd.owned("secrets", "/metadata/name").await.is_empty()
            && etcd.owned("configmaps", "/metadata/name").await.is_empty()
    );
    tapestry.delete(&binding).await;
}

#[tokio::test]
async fn a_second_worker_takes_over_from_a_dead_a_frozen_and_a_departing_leader() {
    let first = Tapestry::start().await;
    let etcd = Etcd::create(&first, "a", json!({"size": 1})).await;
    let (second, writer) = (first.replica(&[]).await, etcd.writer().await);
    let leads = async |worker: &Tapestry| {
        until(
            "it leads",
            async || worker.metrics().await.contains("tapestry_leader{} 1"),
            |leads| *leads,
        )
        .await
    };
    let scale = etcd.begin(json!({"size": 3})).await;
    etcd.until("it has begun to grow", |seen| {
        seen["status"]["members"].list().len() > 1
    })
    .await;
    first.kill();
    let killed = Instant::now();
    leads(&second).await;
    assert!(killed.elapsed().as_secs() < 20);
    second.succeeded(&scale).await;

    first.resume().await;
    let writes = async || {
        let is_write = |line: &&str| {
            line.starts_with("tapestry_kubernetes_requests_total")
                && !line.contains("\"GET\"")
                && !line.contains("\"leases\"")
        };
        second
            .metrics()
            .await
            .lines()
            .filter(is_write)
            .map(String::from)
            .collect::<std::collections::BTreeSet<_>>()
    };
    until(
        "the last event is written",
        async || first.get("/events?pageSize=1").await,
        |events| events.says("Healthy"),
    )
    .await;
    let before = writes().await;
    second.signal("STOP").await;
    // It wakes to work that it would once have done.
    let change = etcd.begin(json!({"healing": {"replaceAfter": "6m"}})).await;
    first.succeeded(&change).await;
    second.signal("CONT").await;
    until(
        "it has noticed",
        async || second.metrics().await.contains("tapestry_leader{} 0"),
        |noticed| *noticed,
    )
    .await;
    assert_eq!(writes().await, before);

    first.signal("TERM").await;
    let left = Instant::now();
    leads(&second).await;
    assert!(left.elapsed().as_secs() < 8);
    writer.check(&Etcd::named(&second, "a")).await;
}
