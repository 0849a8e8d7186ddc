use super::*;

#[tokio::test]
async fn two_clusters_share_the_host_and_the_outage_of_one_is_its_own() {
    let (tapestry, one, other) = tokio::join!(
        Tapestry::unshared(&[]),
        ExtraCluster::start(),
        ExtraCluster::start()
    );
    let (host, prefix) = (&tapestry.kube, &tapestry.prefix);
    let long = |length: usize| {
        format!(
            "{prefix}{}.{}",
            "a".repeat(37),
            vec!["b".repeat(49); 5].join(".")
        )[..length]
            .to_owned()
    };
    let names = [
        format!("{prefix}-same"),
        format!("{prefix}-taken"),
        long(48),
        long(63),
        long(253),
    ];
    let foreign = host.create(NODES, json!({"metadata": {"name": format!("vnode-{}", names[1])}, "spec": {"unschedulable": true}})).await;
    for name in &names {
        tokio::join!(
            one.kube.create(NODES, node(name)),
            other.kube.create(NODES, node(name)),
            one.kube.create(CSI_NODES, csi_node(name, json!([])))
        );
    }
    let (first, second, kubeconfig) = (
        format!("{prefix}-one"),
        format!("{prefix}-other"),
        one.kubeconfig().await,
    );
    let (path, other_path) = (
        bind(&tapestry, &first, &kubeconfig, json!({})).await,
        bind(&tapestry, &second, &other.kubeconfig().await, json!({})).await,
    );
    let mirrored = async |binding: &str| {
        host.each(
            &mirrors_of(binding),
            "/metadata/annotations/tapestry.io~1physical-node-name",
        )
        .await
    };
    for binding in [&first, &second] {
        until(
            "every node is mirrored",
            async || mirrored(binding).await,
            |seen| seen.len() == 5 && names.iter().all(|name| seen.contains(name)),
        )
        .await;
    }
    tapestry
        .until(&path, "the CSINodes are counted", |seen| {
            seen["status"]["csiNodeCount"] == 5
        })
        .await;
    let untouched = host.get(&format!("{NODES}/vnode-{}", names[1])).await;
    assert!(
        untouched["metadata"]["uid"] == foreign["metadata"]["uid"]
            && !untouched.says("tapestry.io")
    );
    let twice = json!({"secretRef": {"name": first, "namespace": tapestry.namespace}, "mountNamespace": "m", "clusterID": "another-name"});
    tapestry
        .failed(
            &tapestry
                .order(&format!("/clusterbindings/{prefix}-twice"), twice)
                .await,
            "already bound",
        )
        .await;
    set_kubeconfig(&tapestry, &first, &other.kubeconfig().await).await;
    tapestry
        .until(
            &path,
            "a kubeconfig that leads elsewhere is refused",
            |seen| seen.condition("Ready")["reason"] == "ClusterChanged",
        )
        .await;
    set_kubeconfig(&tapestry, &first, &kubeconfig).await;
    tapestry
        .until(&path, "it is Ready again", |seen| {
            seen["status"]["phase"] == "Ready"
        })
        .await;

    let given = host.each(&mirrors_of(&first), "/metadata/uid").await;
    let beat = async |binding: &str| {
        host.each(
            &format!("{LEASES}?labelSelector=tapestry.io/cluster-binding%3D{binding}"),
            "/spec/renewTime",
        )
        .await
        .into_iter()
        .max()
    };
    for (round, signal) in ["STOP", "KILL"].into_iter().enumerate() {
        one.signal(signal).await;
        let added = format!("{prefix}-{round}");
        other.kube.create(NODES, node(&added)).await;
        until(
            "the other binding goes on",
            async || mirrored(&second).await,
            |seen| seen.contains(&added),
        )
        .await;
        assert_eq!(
            tapestry.get(&path).await["status"]["phase"],
            "Ready",
            "the other binding waited for this one's probes"
        );
        tapestry
            .until(&path, "it has failed", |seen| {
                seen["status"]["phase"] == "Failed"
            })
            .await;
        let (stopped, running) = (beat(&first).await, beat(&second).await);
        until(
            "the other's Leases are renewed",
            async || beat(&second).await,
            |now| *now != running,
        )
        .await;
        assert_eq!(beat(&first).await, stopped);
        one.resume().await;
        one.kube
            .patch(
                &format!("{NODES}/{}", names[0]),
                json!({"metadata": {"labels": {"round": signal}}}),
            )
            .await;
        tapestry
            .until(&path, "it is Ready again", |seen| {
                seen["status"]["phase"] == "Ready"
            })
            .await;
        host.until(&mirrors_of(&first), "it has caught up", |seen| {
            seen["items"]
                .list()
                .iter()
                .any(|node| node["metadata"]["labels"]["round"] == signal)
                && seen["items"]
                    .list()
                    .iter()
                    .all(|node| node.condition("Ready")["status"] == "True")
        })
        .await;
        assert_eq!(host.each(&mirrors_of(&first), "/metadata/uid").await, given);
    }

    one.signal("KILL").await;
    host.delete(&tapestry.core(&format!("secrets/{first}")))
        .await;
    tokio::join!(tapestry.delete(&path), tapestry.delete(&other_path));
    assert!(mirrored(&first).await.is_empty() && beat(&first).await.is_none());
    host.delete(&format!("{NODES}/vnode-{}", names[1])).await;
}

#[tokio::test]
async fn a_new_token_reaches_the_watches_and_a_briefly_missing_secret_is_no_flap() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let name = &tapestry.prefix;
    let path = bind(&tapestry, name, &edge.kubeconfig().await, json!({})).await;
    let ready = tapestry.get(&path).await.condition("Ready").clone();
    let (renamed, resource) = (
        json!({"spec": {"clusterID": "other"}}),
        format!("/apis/cloud.tencent.com/v1beta1/clusterbindings/{name}"),
    );
    assert_eq!(
        tapestry
            .call("PATCH", &path, renamed.clone())
            .await
            .expect(422)["errors"][0]["pointer"],
        "/spec/clusterID"
    );
    assert!(
        tapestry
            .kube
            .call("PATCH", &resource, &renamed)
            .await
            .unwrap_err()
            .to_string()
            .contains("status.clusterID")
    );

    tapestry
        .kube
        .delete(&tapestry.core(&format!("secrets/{name}")))
        .await;
    throughout(4, "it is Ready", async || {
        tapestry.get(&path).await["status"]["phase"] == "Ready"
    })
    .await;

    // A new service account ends the old token, and a restart ends the watches that were opened with it.
    edge.kube
        .delete("/api/v1/namespaces/tapestry/serviceaccounts/tapestry")
        .await;
    let secret = json!({"metadata": {"name": name}, "stringData": {"kubeconfig": edge.kubeconfig().await.to_string()}});
    tapestry
        .kube
        .create(&tapestry.core("secrets"), secret)
        .await;
    tapestry
        .done("POST", &format!("{path}/retry"), Value::Null)
        .await;
    assert_eq!(
        tapestry.get(&path).await.condition("Ready")["lastTransitionTime"],
        ready["lastTransitionTime"]
    );
    edge.signal("KILL").await;
    edge.resume().await;
    edge.kube.create(NODES, node(name)).await;
    tapestry
        .kube
        .until(
            &format!("{NODES}/vnode-{name}"),
            "the watch works",
            Value::is_object,
        )
        .await;
    tapestry.delete(&path).await;
}
