//! A bound cluster that hangs, dies or changes its credential disturbs no other, and loses no
//! virtual Node.

use super::steps::{bind, binding_resource, create_kubeconfig_secret, mirrors_of, set_kubeconfig};
use crate::harness::*;

/// A binding and its cluster.
struct Bound<'a> {
    tapestry: &'a Tapestry,
    cluster: &'a ExtraCluster,
    name: String,
    path: String,
}

impl<'a> Bound<'a> {
    async fn new(
        tapestry: &'a Tapestry,
        cluster: &'a ExtraCluster,
        suffix: &str,
        kubeconfig: &Value,
    ) -> Self {
        let name = format!("{}-{suffix}", tapestry.prefix);
        let path = bind(tapestry, &name, kubeconfig, json!({})).await;
        Self {
            tapestry,
            cluster,
            name,
            path,
        }
    }

    /// The names of the physical nodes that have a mirror.
    async fn mirrored_nodes(&self) -> Vec<String> {
        let pointer = "/metadata/annotations/tapestry.io~1physical-node-name";
        let mirrors = mirrors_of(&self.name);
        self.tapestry.kube.each(&mirrors, pointer).await
    }

    async fn mirror_uids(&self) -> Vec<String> {
        let mirrors = mirrors_of(&self.name);
        self.tapestry.kube.each(&mirrors, "/metadata/uid").await
    }

    /// When any of the virtual Nodes' Leases was last renewed.
    async fn last_renewal(&self) -> Option<String> {
        let name = &self.name;
        let leases = format!("{LEASES}?labelSelector=tapestry.io/cluster-binding%3D{name}");
        let times = self.tapestry.kube.each(&leases, "/spec/renewTime").await;
        times.into_iter().max()
    }
}

/// A valid node name of up to 253 characters.
fn long_name(prefix: &str, length: usize) -> String {
    let mut labels = vec![format!("{prefix}{}", "a".repeat(37))];
    labels.extend(vec!["b".repeat(49); 5]);
    labels.join(".")[..length].to_owned()
}

#[tokio::test]
async fn two_clusters_share_the_host_and_the_outage_of_one_is_its_own() {
    let (tapestry, one, other) = tokio::join!(
        Tapestry::unshared(&[]),
        ExtraCluster::start(),
        ExtraCluster::start()
    );
    let host = &tapestry.kube;
    let prefix = &tapestry.prefix;

    // Both clusters have nodes of these names. Something else holds the second one's virtual name.
    let names = [
        format!("{prefix}-same"),
        format!("{prefix}-taken"),
        long_name(prefix, 48),
        long_name(prefix, 63),
        long_name(prefix, 253),
    ];
    let foreign_name = format!("vnode-{}", names[1]);
    let foreign_path = format!("{NODES}/{foreign_name}");
    let foreign = json!({"metadata": {"name": foreign_name}, "spec": {"unschedulable": true}});
    let foreign = host.create(NODES, foreign).await;
    for name in &names {
        tokio::join!(
            one.kube.create(NODES, node(name)),
            other.kube.create(NODES, node(name)),
            one.kube.create(CSI_NODES, csi_node(name, json!([])))
        );
    }

    let kubeconfig = one.kubeconfig().await;
    let first = Bound::new(&tapestry, &one, "one", &kubeconfig).await;
    let second = Bound::new(&tapestry, &other, "other", &other.kubeconfig().await).await;
    for binding in [&first, &second] {
        until(
            "every node is mirrored",
            async || binding.mirrored_nodes().await,
            |mirrored| mirrored.len() == 5 && names.iter().all(|name| mirrored.contains(name)),
        )
        .await;
    }
    tapestry
        .until(&first.path, "the CSINodes are counted", |binding| {
            binding["status"]["csiNodeCount"] == 5
        })
        .await;
    let untouched = host.get(&foreign_path).await;
    assert_eq!(untouched["metadata"]["uid"], foreign["metadata"]["uid"]);
    assert!(!untouched.mentions("tapestry.io"));

    check_it_cannot_be_bound_twice(&first).await;

    set_kubeconfig(&tapestry, &first.name, &other.kubeconfig().await).await;
    tapestry
        .until(&first.path, "the other cluster is refused", |binding| {
            binding.condition("Ready")["reason"] == "ClusterChanged"
        })
        .await;
    set_kubeconfig(&tapestry, &first.name, &kubeconfig).await;
    tapestry.until_phase(&first.path, "Ready").await;

    let mirror_uids = first.mirror_uids().await;
    for (round, signal) in ["STOP", "KILL"].into_iter().enumerate() {
        one.signal(signal).await;
        check_only_one_is_affected(&first, &second, &format!("{prefix}-{round}")).await;
        one.resume().await;
        check_it_catches_up(&first, &names[0], signal).await;
        assert_eq!(first.mirror_uids().await, mirror_uids);
    }

    // A delete needs neither the cluster nor the kubeconfig.
    one.signal("KILL").await;
    let secret = tapestry.core(&format!("secrets/{}", first.name));
    host.delete(&secret).await;
    tokio::join!(tapestry.delete(&first.path), tapestry.delete(&second.path));
    assert!(first.mirrored_nodes().await.is_empty());
    assert!(first.last_renewal().await.is_none());
    host.delete(&foreign_path).await;
}

async fn check_it_cannot_be_bound_twice(bound: &Bound<'_>) {
    let tapestry = bound.tapestry;
    let path = format!("/clusterbindings/{}-twice", tapestry.prefix);
    let spec = json!({
        "secretRef": {"name": bound.name, "namespace": tapestry.namespace},
        "mountNamespace": "m",
        "clusterID": "another-name",
    });
    let operation = tapestry.order(&path, spec).await;
    tapestry.failed(&operation, "already bound").await;
}

async fn check_only_one_is_affected(down: &Bound<'_>, up: &Bound<'_>, new_node: &str) {
    let tapestry = down.tapestry;
    up.cluster.kube.create(NODES, node(new_node)).await;
    until(
        "the other binding goes on",
        async || up.mirrored_nodes().await,
        |mirrored| mirrored.iter().any(|name| name == new_node),
    )
    .await;
    assert_eq!(
        tapestry.get(&down.path).await["status"]["phase"],
        "Ready",
        "the other binding waited for this one's probes"
    );

    tapestry.until_phase(&down.path, "Failed").await;
    let down_renewal = down.last_renewal().await;
    let up_renewal = up.last_renewal().await;
    until(
        "the other's Leases are renewed",
        async || up.last_renewal().await,
        |renewal| *renewal != up_renewal,
    )
    .await;
    assert_eq!(down.last_renewal().await, down_renewal);
}

/// Labels a node of a cluster that has just come back, and waits for its mirrors to recover.
async fn check_it_catches_up(bound: &Bound<'_>, node_name: &str, label: &str) {
    let tapestry = bound.tapestry;
    let node_path = format!("{NODES}/{node_name}");
    let patch = json!({"metadata": {"labels": {"round": label}}});
    bound.cluster.kube.patch(&node_path, patch).await;

    tapestry.until_phase(&bound.path, "Ready").await;
    let has_label = |node: &Value| node["metadata"]["labels"]["round"] == label;
    let is_ready = |node: &Value| node.condition("Ready")["status"] == "True";
    tapestry
        .kube
        .until(&mirrors_of(&bound.name), "it has caught up", |list| {
            let nodes = list["items"].list();
            nodes.iter().any(has_label) && nodes.iter().all(is_ready)
        })
        .await;
}

#[tokio::test]
async fn a_new_token_reaches_the_watches_and_a_briefly_missing_secret_is_no_flap() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let host = &tapestry.kube;
    let name = &tapestry.prefix;
    let path = bind(&tapestry, name, &edge.kubeconfig().await, json!({})).await;
    let ready_since = async || {
        let binding = tapestry.get(&path).await;
        binding.condition("Ready")["lastTransitionTime"].clone()
    };
    let first_ready = ready_since().await;

    // Neither REST nor the CRD lets the cluster's ID change.
    let rename = json!({"spec": {"clusterID": "other"}});
    let by_rest = tapestry.call("PATCH", &path, rename.clone()).await;
    let problem = by_rest.expect(422);
    assert_eq!(problem["errors"][0]["pointer"], "/spec/clusterID");
    let by_kubectl = host.call("PATCH", &binding_resource(name), &rename).await;
    let error = by_kubectl.unwrap_err().to_string();
    assert!(error.contains("status.clusterID"), "{error}");

    let secret = tapestry.core(&format!("secrets/{name}"));
    host.delete(&secret).await;
    throughout(4, "it is Ready", async || {
        tapestry.get(&path).await["status"]["phase"] == "Ready"
    })
    .await;

    // A new service account ends the old token.
    let account = "/api/v1/namespaces/tapestry/serviceaccounts/tapestry";
    edge.kube.delete(account).await;
    create_kubeconfig_secret(&tapestry, name, &edge.kubeconfig().await).await;
    tapestry.act(&path, "retry").await;
    assert_eq!(ready_since().await, first_ready);

    // A restart ends the watches that were opened with the old token.
    edge.signal("KILL").await;
    edge.resume().await;
    edge.kube.create(NODES, node(name)).await;
    host.until_exists(&format!("{NODES}/vnode-{name}")).await;
    tapestry.delete(&path).await;
}
