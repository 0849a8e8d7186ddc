//! The endpoints for clients outside Kubernetes are in the certificate, and stay put.

use crate::harness::*;

/// Below the range from which Kubernetes prefers to choose.
const NODE_PORT: u16 = 30_079;

/// The sandbox has one kube-proxy, so whatever the endpoint, the connection goes to that.
async fn check_certificate_is_good_for(etcd: &Etcd<'_>, endpoint: &str) {
    let files = etcd.files().await;
    let script = format!(
        "cd {}; curl -sSf --cacert ca --cert certificate --key key --max-time 5 \
         --connect-to ::10.77.0.1:{NODE_PORT} {endpoint}/version",
        files.path().display()
    );
    let get = async || try_run("bash", &["-c", &script], "").await;
    until("the endpoint verifies", get, Result::is_ok)
        .await
        .unwrap();
}

#[tokio::test]
async fn external_endpoints_verify_and_stay_when_the_member_moves() {
    let tapestry = Tapestry::start().await;
    let on_node = |name: &str| json!({"pod": {"nodeSelector": {"kubernetes.io/hostname": name}}});
    let spec = json!({"size": 1, "service": {"type": "NodePort", "nodePort": NODE_PORT}});
    let etcd = Etcd::create(&tapestry, "a", merged(spec, on_node("node-1"))).await;
    let first = format!("https://10.77.0.11:{NODE_PORT}");
    assert_eq!(etcd.status().await["externalEndpoints"], json!([first]));
    check_certificate_is_good_for(&etcd, &first).await;

    let moved = etcd.change(on_node("node-2")).await;
    assert_eq!(moved["members"][0]["nodeName"], "node-2");
    assert_eq!(moved["externalEndpoints"], json!([first]));

    // The address goes only with its node.
    let mut record = etcd.record().await;
    let text = record["data"]["record.json"]
        .text()
        .replace("node-1", "node-gone");
    record["data"]["record.json"] = text.into();
    etcd.put_record_back(&record).await;
    let second = format!("https://10.77.0.12:{NODE_PORT}");
    etcd.until("the member's node takes its place", |cluster| {
        cluster["status"]["externalEndpoints"] == json!([second])
    })
    .await;

    let named = etcd
        .change(json!({"service": {"externalHosts": ["etcd.example.com"]}}))
        .await;
    let endpoint = format!("https://etcd.example.com:{NODE_PORT}");
    assert_eq!(named["externalEndpoints"], json!([endpoint]));
    check_certificate_is_good_for(&etcd, &endpoint).await;

    check_a_load_balancers_name_is_added(&etcd).await;
}

async fn check_a_load_balancers_name_is_added(etcd: &Etcd<'_>) {
    etcd.change(json!({"service": {"type": "LoadBalancer", "externalHosts": null}}))
        .await;
    let status = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example.com"}]}}});
    let path = etcd.tapestry.core("services/a-client/status");
    etcd.tapestry.kube.patch(&path, status).await;

    let endpoint = "https://lb.example.com:2379";
    etcd.until("the load balancer is the endpoint", |cluster| {
        cluster["status"]["externalEndpoints"] == json!([endpoint])
    })
    .await;
    check_certificate_is_good_for(etcd, endpoint).await;
}
