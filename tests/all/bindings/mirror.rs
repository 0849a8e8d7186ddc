use super::*;

#[tokio::test]
async fn a_mirror_follows_its_node_and_is_repaired() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let (host, name) = (&tapestry.kube, &tapestry.prefix);
    let [physical, physical_csi, mirror, mirror_csi] = [
        (NODES, ""),
        (CSI_NODES, ""),
        (NODES, "vnode-"),
        (CSI_NODES, "vnode-"),
    ]
    .map(|(path, stem)| format!("{path}/{stem}{name}"));
    let driver = |name: &str, more: Value| {
        merged(
            json!({"name": name, "nodeID": "one", "topologyKeys": ["zone"]}),
            more,
        )
    };
    edge.kube
        .create(CSI_NODES, csi_node(name, json!([driver("a", json!({}))])))
        .await;
    let path = bind(
        &tapestry,
        name,
        &edge.kubeconfig().await,
        json!({"nodeSelector": {"node-type": "worker"}}),
    )
    .await;
    tapestry
        .until(&path, "it is synced", |seen| {
            seen.condition("Synced")["status"] == "True"
        })
        .await;
    assert!(host.get(&mirror_csi).await.is_null());

    let taints = json!([{"key": "gpu", "effect": "NoSchedule"}, {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]);
    let more = json!({"metadata": {"labels": {"zone": "z", "node-role.kubernetes.io/control-plane": ""}}, "spec": {"providerID": "cloud://1", "taints": taints}});
    edge.kube.create(NODES, merged(node(name), more)).await;
    edge.kube
        .create(
            NODES,
            merged(
                node(&format!("{name}-virtual")),
                json!({"metadata": {"labels": {"type": "virtual-kubelet"}}}),
            ),
        )
        .await;
    let keys = |node: &Value| {
        node["spec"]["taints"]
            .list()
            .iter()
            .map(|taint| taint["key"].text().to_owned())
            .collect::<Vec<_>>()
    };
    let seen = host
        .until(&mirror, "only the user's taints are copied", |seen| {
            keys(seen) == ["gpu", "tapestry.io/vnode"]
        })
        .await;
    let labels = &seen["metadata"]["labels"];
    assert!(
        labels["zone"] == "z"
            && labels["type"] == "virtual-kubelet"
            && labels["kubernetes.io/hostname"] == seen["metadata"]["name"]
            && !labels.says("node-role")
    );
    assert!(seen["spec"]["providerID"].is_null() && seen["status"]["allocatable"]["cpu"] == "3");

    let changes = [
        json!({"nodeID": "two"}),
        json!({"topologyKeys": ["rack"]}),
        json!({"allocatable": {"count": 9}}),
    ]
    .map(|change| json!([driver("a", change), driver("b", json!({}))]));
    for drivers in changes
        .into_iter()
        .chain([json!([]), json!([driver("b", json!({}))])])
    {
        // Changed while Tapestry is down, so that it never sees the entry absent.
        tapestry.stop().await;
        edge.kube
            .patch(&physical_csi, json!({"spec": {"drivers": []}}))
            .await;
        edge.kube
            .patch(&physical_csi, json!({"spec": {"drivers": drivers}}))
            .await;
        tapestry.resume().await;
        host.until(&mirror_csi, "the drivers follow", |seen| {
            seen.is_object() && seen["spec"]["drivers"].list() == drivers.list()
        })
        .await;
    }

    let by_hand = json!({"metadata": {"labels": {"mine": "yes", "zone": "wrong", "tapestry.io/cluster-binding": null}}, "spec": {"unschedulable": true, "taints": [{"key": "mine", "effect": "NoSchedule"}]}});
    host.patch(&mirror, by_hand).await;
    host.until(&mirror, "it is repaired", |seen| {
        seen["metadata"]["labels"]["zone"] == "z"
            && keys(seen).contains(&"gpu".into())
            && seen["metadata"]["labels"]["tapestry.io/cluster-binding"] == **name
    })
    .await;
    edge.kube
        .patch(
            &physical,
            json!({"metadata": {"labels": {"zone": null}}, "spec": {"taints": []}}),
        )
        .await;
    let seen = host
        .until(&mirror, "what was copied goes", |seen| {
            seen["metadata"]["labels"]["zone"].is_null() && !keys(seen).contains(&"gpu".into())
        })
        .await;
    assert!(
        seen["metadata"]["labels"]["mine"] == "yes"
            && seen["spec"]["unschedulable"] == true
            && keys(&seen).contains(&"mine".into())
    );

    let renewed = async |change: &str| {
        let old = host.get(&mirror).await["metadata"]["uid"].clone();
        match change {
            "mirror" => host.delete(&mirror).await,
            _ => {
                if change == "while down" {
                    tapestry.stop().await;
                }
                edge.kube.delete(&physical).await;
                edge.kube.create(NODES, node(name)).await;
                if change == "while down" {
                    tapestry.resume().await;
                }
            }
        }
        let new = host
            .until(&mirror, change, |seen| {
                seen.is_object() && seen["metadata"]["uid"] != old
            })
            .await;
        for dependant in [&mirror_csi, &format!("{LEASES}/vnode-{name}")] {
            host.until(dependant, "the new Node owns it", |seen| {
                seen["metadata"]["ownerReferences"][0]["uid"] == new["metadata"]["uid"]
            })
            .await;
        }
    };
    for change in ["mirror", "physical", "while down"] {
        renewed(change).await;
    }
    host.delete(&mirror_csi).await;
    host.until(&mirror_csi, "it is made again", Value::is_object)
        .await;
    edge.kube.delete(&physical_csi).await;
    host.gone(&mirror_csi).await;
    edge.kube
        .patch(
            &physical,
            json!({"metadata": {"labels": {"node-type": "other"}}}),
        )
        .await;
    host.gone(&mirrors_of(name)).await;
    edge.kube
        .patch(
            &physical,
            json!({"metadata": {"labels": {"node-type": "worker"}}}),
        )
        .await;
    host.until(&mirror, "it is back", Value::is_object).await;
    tapestry.stop().await;
    edge.kube.delete(&physical).await;
    tapestry.resume().await;
    host.gone(&mirrors_of(name)).await;
}

#[tokio::test]
async fn at_rest_a_minute_passes_with_no_write_but_leases() {
    let (tapestry, edge) = tokio::join!(Tapestry::start(), ExtraCluster::start());
    let name = &tapestry.prefix;
    edge.kube.create(NODES, node(name)).await;
    edge.kube
        .create(
            CSI_NODES,
            csi_node(name, json!([{"name": "a", "nodeID": "one"}])),
        )
        .await;
    let path = bind(&tapestry, name, &edge.kubeconfig().await, json!({})).await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    tapestry
        .make(
            "etcdbackups/s",
            bucket.spec(json!({"clusterName": "a", "schedule": "@yearly"})),
        )
        .await;
    tapestry
        .until(&path, "it is synced", |seen| {
            seen["status"]["csiNodeCount"] == 1
        })
        .await;
    let (writer, began) = (etcd.writer().await, std::time::Instant::now());
    let writes = async || {
        let metrics = tapestry.metrics().await;
        let is_write = |line: &&str| {
            line.starts_with("tapestry_kubernetes_requests_total")
                && !["\"GET\"", "\"leases\"", "selfsubject"]
                    .iter()
                    .any(|read| line.contains(read))
        };
        let mut lines: Vec<_> = metrics.lines().filter(is_write).map(String::from).collect();
        lines.sort();
        (lines, tapestry.sql("SELECT max(serial) FROM changes").await)
    };
    until(
        "the last events are recorded",
        async || (writes().await, tapestry.get("/events").await),
        |(_, events)| events.says("Healthy") && events.says("Scheduled") && events.says("Mirrored"),
    )
    .await;
    let lease = async || {
        tapestry.kube.get(&format!("{LEASES}/vnode-{name}")).await["spec"]["renewTime"].clone()
    };
    let (before, beat) = (writes().await, lease().await);
    assert!(!before.0.is_empty());
    throughout(60, "the Node stays Ready", async || {
        tapestry
            .kube
            .get(&format!("{NODES}/vnode-{name}"))
            .await
            .condition("Ready")["status"]
            == "True"
    })
    .await;
    assert!(
        began.elapsed().as_secs() < 240,
        "too slow to tell: the five-minute refresh may be due"
    );
    assert_eq!(writes().await, before);
    assert_ne!(lease().await, beat);
    writer.check(&etcd).await;
    tapestry.delete(&path).await;
}
