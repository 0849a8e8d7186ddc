//! Many bindings that start together share the host.

use futures::future::join_all;

use super::steps::bind;
use crate::harness::*;

const BINDINGS: usize = 12;
const NODES_EACH: usize = 16;
/// The process has 170 to 220 files open, and about 350 if each node gets a connection.
const MOST_OPEN_FILES: usize = 275;

#[tokio::test]
async fn many_bindings_do_not_open_a_connection_for_each_node() {
    let (host, edge) = tokio::join!(ExtraCluster::start(), ExtraCluster::start());
    let tapestry = Tapestry::unshared(&[("KUBECONFIG", &host.path)]).await;
    let kubeconfig = edge.kubeconfig_without_identity().await;
    for number in 0..NODES_EACH {
        let name = format!("worker-{number}");
        edge.kube.create(NODES, node(&name)).await;
        edge.kube
            .create(CSI_NODES, csi_node(&name, json!([])))
            .await;
    }

    let bind_and_wait = async |number: usize| {
        let name = format!("edge-{number}");
        let path = bind(&tapestry, &name, &kubeconfig, json!({"clusterID": name})).await;
        let is_mirrored = |binding: &Value| binding["status"]["csiNodeCount"] == NODES_EACH;
        tapestry.until(&path, "it is mirrored", is_mirrored).await;
    };
    join_all((0..BINDINGS).map(bind_and_wait)).await;

    // A connection stays in its pool for longer than this test takes.
    let open_files = std::fs::read_dir(format!("/proc/{}/fd", tapestry.pid()));
    let open_files = open_files.unwrap().count();
    assert!(open_files <= MOST_OPEN_FILES, "{open_files} files are open");
}
