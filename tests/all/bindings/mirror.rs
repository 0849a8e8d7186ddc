//! A virtual Node follows its physical one, and costs no writes while nothing changes.

use std::time::Instant;

use super::steps::{bind, mirrors_of};
use crate::harness::*;

#[tokio::test]
async fn a_mirror_follows_its_node_and_is_repaired() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let mirror = MirroredNode::new(&tapestry, &edge);
    let name = mirror.name;

    // A CSINode is not mirrored without its Node.
    let drivers = json!([driver("a", json!({}))]);
    edge.kube.create(CSI_NODES, csi_node(name, drivers)).await;
    let workers_only = json!({"nodeSelector": {"node-type": "worker"}});
    let path = bind(&tapestry, name, &edge.kubeconfig().await, workers_only).await;
    tapestry
        .until(&path, "it is synced", |binding| {
            binding.condition("Synced")["status"] == "True"
        })
        .await;
    assert!(tapestry.kube.get(&mirror.virtual_csi).await.is_null());

    mirror.check_what_is_copied().await;
    mirror.check_drivers_follow().await;
    mirror.check_edits_are_repaired_and_additions_kept().await;
    mirror.check_deleted_nodes_are_made_again().await;
    mirror.check_removals_follow().await;
}

/// One node, with the paths of its objects in the bound cluster and in the host.
struct MirroredNode<'a> {
    tapestry: &'a Tapestry,
    host: &'a Kube,
    edge: &'a Kube,
    /// The node's name, and the binding's.
    name: &'a str,
    physical_node: String,
    physical_csi: String,
    virtual_node: String,
    virtual_csi: String,
}

impl<'a> MirroredNode<'a> {
    fn new(tapestry: &'a Tapestry, edge: &'a ExtraCluster) -> Self {
        let name = tapestry.prefix.as_str();
        Self {
            tapestry,
            host: &tapestry.kube,
            edge: &edge.kube,
            name,
            physical_node: format!("{NODES}/{name}"),
            physical_csi: format!("{CSI_NODES}/{name}"),
            virtual_node: format!("{NODES}/vnode-{name}"),
            virtual_csi: format!("{CSI_NODES}/vnode-{name}"),
        }
    }

    async fn until_virtual_node(&self, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        self.host.until(&self.virtual_node, what, check).await
    }

    async fn check_what_is_copied(&self) {
        let details = json!({
            "metadata": {"labels": {"zone": "z", "node-role.kubernetes.io/control-plane": ""}},
            "spec": {
                "providerID": "cloud://1",
                "taints": [
                    {"key": "gpu", "effect": "NoSchedule"},
                    {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"},
                ],
            },
        });
        let physical = merged(node(self.name), details);
        self.edge.create(NODES, physical).await;
        // A node that is virtual already must not be mirrored.
        let virtual_label = json!({"metadata": {"labels": {"type": "virtual-kubelet"}}});
        let already_virtual = merged(node(&format!("{}-virtual", self.name)), virtual_label);
        self.edge.create(NODES, already_virtual).await;

        let mirror = self
            .until_virtual_node("only the user's taints are copied", |mirror| {
                taint_keys(mirror) == ["gpu", "tapestry.io/vnode"]
            })
            .await;
        let labels = &mirror["metadata"]["labels"];
        assert_eq!(labels["zone"], "z");
        assert_eq!(labels["type"], "virtual-kubelet");
        assert_eq!(labels["kubernetes.io/hostname"], mirror["metadata"]["name"]);
        assert!(!labels.mentions("node-role"));
        assert_eq!(
            mirror["spec"]["providerID"],
            format!("tapestry://vnode-{}", self.name)
        );
        assert_eq!(mirror["status"]["allocatable"]["cpu"], "3");
    }

    async fn check_drivers_follow(&self) {
        let other = driver("b", json!({}));
        let driver_lists = [
            json!([driver("a", json!({"nodeID": "two"})), other]),
            json!([driver("a", json!({"topologyKeys": ["rack"]})), other]),
            json!([driver("a", json!({"allocatable": {"count": 9}})), other]),
            json!([]),
            json!([other]),
        ];

        for drivers in driver_lists {
            // Changed while Tapestry is down, so that it never sees the entry absent.
            self.tapestry.stop().await;
            let clear = json!({"spec": {"drivers": []}});
            self.edge.patch(&self.physical_csi, clear).await;
            let set = json!({"spec": {"drivers": drivers}});
            self.edge.patch(&self.physical_csi, set).await;
            self.tapestry.resume().await;

            self.host
                .until(&self.virtual_csi, "the drivers follow", |csi| {
                    csi.is_object() && csi["spec"]["drivers"].list() == drivers.list()
                })
                .await;
        }
    }

    async fn check_edits_are_repaired_and_additions_kept(&self) {
        let by_hand = json!({
            "metadata": {
                "labels": {"mine": "yes", "zone": "wrong", "tapestry.io/cluster-binding": null},
            },
            "spec": {"unschedulable": true, "taints": [{"key": "mine", "effect": "NoSchedule"}]},
        });
        self.host.patch(&self.virtual_node, by_hand).await;
        self.until_virtual_node("it is repaired", |mirror| {
            let labels = &mirror["metadata"]["labels"];
            labels["zone"] == "z"
                && taint_keys(mirror).contains(&"gpu")
                && labels["tapestry.io/cluster-binding"] == self.name
        })
        .await;

        let removal = json!({"metadata": {"labels": {"zone": null}}, "spec": {"taints": []}});
        self.edge.patch(&self.physical_node, removal).await;
        let mirror = self
            .until_virtual_node("what was copied goes", |mirror| {
                mirror["metadata"]["labels"]["zone"].is_null()
                    && !taint_keys(mirror).contains(&"gpu")
            })
            .await;
        assert_eq!(mirror["metadata"]["labels"]["mine"], "yes");
        assert_eq!(mirror["spec"]["unschedulable"], true);
        assert!(taint_keys(&mirror).contains(&"mine"));
    }

    async fn check_deleted_nodes_are_made_again(&self) {
        let old_uid = self.virtual_node_uid().await;
        self.host.delete(&self.virtual_node).await;
        self.wait_for_new_virtual_node(&old_uid).await;

        let old_uid = self.virtual_node_uid().await;
        self.recreate_physical_node().await;
        self.wait_for_new_virtual_node(&old_uid).await;

        let old_uid = self.virtual_node_uid().await;
        self.tapestry.stop().await;
        self.recreate_physical_node().await;
        self.tapestry.resume().await;
        self.wait_for_new_virtual_node(&old_uid).await;

        self.host.delete(&self.virtual_csi).await;
        self.host.until_exists(&self.virtual_csi).await;
    }

    async fn virtual_node_uid(&self) -> Value {
        self.host.get(&self.virtual_node).await["metadata"]["uid"].clone()
    }

    async fn recreate_physical_node(&self) {
        self.edge.delete(&self.physical_node).await;
        self.edge.create(NODES, node(self.name)).await;
    }

    /// Also waits until the new Node owns its CSINode and its Lease.
    async fn wait_for_new_virtual_node(&self, old_uid: &Value) {
        let new = self
            .until_virtual_node("the Node is made again", |mirror| {
                mirror.is_object() && mirror["metadata"]["uid"] != *old_uid
            })
            .await;

        let lease = format!("{LEASES}/vnode-{}", self.name);
        for path in [&self.virtual_csi, &lease] {
            self.host
                .until(path, "the new Node owns it", |object| {
                    object["metadata"]["ownerReferences"][0]["uid"] == new["metadata"]["uid"]
                })
                .await;
        }
    }

    async fn check_removals_follow(&self) {
        self.edge.delete(&self.physical_csi).await;
        self.host.gone(&self.virtual_csi).await;

        // The node leaves the binding's selector, and comes back.
        self.set_node_type("other").await;
        self.host.gone(&mirrors_of(self.name)).await;
        self.set_node_type("worker").await;
        self.host.until_exists(&self.virtual_node).await;

        self.tapestry.stop().await;
        self.edge.delete(&self.physical_node).await;
        self.tapestry.resume().await;
        self.host.gone(&mirrors_of(self.name)).await;
    }

    async fn set_node_type(&self, node_type: &str) {
        let patch = json!({"metadata": {"labels": {"node-type": node_type}}});
        self.edge.patch(&self.physical_node, patch).await;
    }
}

fn driver(name: &str, more: Value) -> Value {
    let driver = json!({"name": name, "nodeID": "one", "topologyKeys": ["zone"]});
    merged(driver, more)
}

fn taint_keys(node: &Value) -> Vec<&str> {
    let taints = node["spec"]["taints"].list();
    taints.iter().map(|taint| taint["key"].text()).collect()
}

#[tokio::test]
async fn at_rest_a_minute_passes_with_no_write_but_leases() {
    let (tapestry, edge) = tokio::join!(Tapestry::start(), ExtraCluster::start());
    let host = &tapestry.kube;
    let name = &tapestry.prefix;
    edge.kube.create(NODES, node(name)).await;
    let drivers = json!([{"name": "a", "nodeID": "one"}]);
    edge.kube.create(CSI_NODES, csi_node(name, drivers)).await;
    let path = bind(&tapestry, name, &edge.kubeconfig().await, json!({})).await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    let schedule = bucket.spec(json!({"clusterName": "a", "schedule": "@yearly"}));
    tapestry.make("etcdbackups/s", schedule).await;
    tapestry
        .until(&path, "it is synced", |binding| {
            binding["status"]["csiNodeCount"] == 1
        })
        .await;
    let writer = etcd.writer().await;
    let began = Instant::now();

    let reasons = ["Healthy", "Scheduled", "Mirrored"];
    until(
        "the last events are recorded",
        async || (writes(&tapestry).await, tapestry.get("/events").await),
        |(_, events)| reasons.iter().all(|reason| events.mentions(reason)),
    )
    .await;
    let lease = format!("{LEASES}/vnode-{name}");
    let renew_time = async || host.get(&lease).await["spec"]["renewTime"].clone();
    let writes_before = writes(&tapestry).await;
    let renew_time_before = renew_time().await;
    assert!(!writes_before.kubernetes.is_empty());

    let virtual_node = format!("{NODES}/vnode-{name}");
    throughout(60, "the Node stays Ready", async || {
        host.get(&virtual_node).await.condition("Ready")["status"] == "True"
    })
    .await;

    assert!(
        began.elapsed().as_secs() < 240,
        "too slow to tell: the five-minute refresh may be due"
    );
    assert_eq!(writes(&tapestry).await, writes_before);
    assert_ne!(renew_time().await, renew_time_before);
    writer.check(&etcd).await;
    tapestry.delete(&path).await;
}

/// What Tapestry has written so far.
#[derive(Debug, PartialEq)]
struct Writes {
    /// The lines of the request counter, without reads, Leases and access reviews.
    kubernetes: Vec<String>,
    last_change_in_postgres: String,
}

async fn writes(tapestry: &Tapestry) -> Writes {
    let ignored = ["\"GET\"", "\"leases\"", "selfsubject"];
    let is_write = |line: &&str| {
        line.starts_with("tapestry_kubernetes_requests_total")
            && !ignored.iter().any(|word| line.contains(word))
    };
    let metrics = tapestry.metrics().await;
    let mut kubernetes: Vec<_> = metrics.lines().filter(is_write).map(String::from).collect();
    kubernetes.sort();

    Writes {
        kubernetes,
        last_change_in_postgres: tapestry.sql("SELECT max(serial) FROM changes").await,
    }
}
