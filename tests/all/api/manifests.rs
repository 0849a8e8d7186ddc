//! YAML manifests as people save them, sent to REST and to kubectl.

use std::time::Instant;

use super::steps::api_only;
use crate::harness::*;

const BINDING: &str = include_str!("../manifests/clusterbinding.yaml");
const CLUSTER: &str = include_str!("../manifests/etcdcluster.yaml");
const BACKUP: &str = include_str!("../manifests/etcdbackup.yaml");
const RESTORE: &str = include_str!("../manifests/etcdrestore.yaml");

#[tokio::test]
async fn a_manifest_as_people_save_it_gives_the_same_result_or_says_why_not() {
    let tapestry = api_only(&[]).await;
    let validate = async |body: Vec<u8>| {
        let request = tapestry
            .request("POST", "etcdclusters?validateOnly=true")
            .header("content-type", "application/yaml")
            .body(body);
        tapestry.send(request).await
    };
    let clean = validate(CLUSTER.into()).await.expect(200);

    let with_byte_order_mark = format!("\u{feff}{CLUSTER}");
    let utf16 = with_byte_order_mark
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let saved: [Vec<u8>; 6] = [
        CLUSTER.replace('\n', "\r\n").into(),
        with_byte_order_mark.into(),
        format!("# note\n---\n{CLUSTER}# end\n---\n").into(),
        exported_by_kubectl().into(),
        clean.to_string().into(),
        utf16,
    ];
    for body in saved {
        let cluster = validate(body).await.expect(200);
        assert_eq!(cluster["spec"], clean["spec"]);
        assert_eq!(cluster["metadata"]["annotations"], json!({}));
    }

    let bad = [
        (format!("{CLUSTER}---\n{CLUSTER}"), "2 documents"),
        (CLUSTER.replace("\"3.5.9\"", "3.5"), "put it in quotes"),
        (CLUSTER.replace("quay.io/coreos/etcd", "\"a\\0b\""), "NUL"),
        (
            CLUSTER.replace("size: 3", "size: 3\n  $serde_json::private::RawValue: x"),
            "which is reserved",
        ),
        (
            CLUSTER.replace("size: 3", "sise: 3"),
            "spec.sise: is not a known field",
        ),
        (
            CLUSTER.replace("size: 3", "size: 3\n  size: 5"),
            "same key twice",
        ),
        ("[".repeat(100_000), "nested"),
        (alias_bomb(), "aliases"),
    ];
    for (body, cause) in bad {
        let began = Instant::now();
        let reply = validate(body.into()).await;
        assert!([400, 422].contains(&reply.status), "{cause}: {reply:?}");
        assert!(reply.body["detail"].mentions(cause), "{cause}: {reply:?}");
        assert!(began.elapsed().as_secs() < 5, "{cause}: {reply:?}");
    }

    assert_eq!(tapestry.get("etcdclusters").await["items"], json!([]));
}

/// The sample with what `kubectl get -o yaml` adds.
fn exported_by_kubectl() -> String {
    let metadata = concat!(
        "metadata:\n",
        "  uid: u\n",
        "  resourceVersion: \"7\"\n",
        "  creationTimestamp: null\n",
        "  finalizers: [a]\n",
        "  annotations: {tapestry.io/id: x}\n",
    );
    CLUSTER.replace("metadata:\n", metadata) + "status: {phase: Running}\n"
}

/// Eleven levels of lists, each with nine aliases of the one before.
fn alias_bomb() -> String {
    let mut yaml = String::from("a0: &a0 [x]\n");
    for level in 1..12 {
        let aliases = format!("*a{},", level - 1).repeat(9);
        yaml += &format!("a{level}: &a{level} [{aliases}]\n");
    }
    yaml
}

#[tokio::test]
async fn the_sample_manifests_are_accepted_unchanged_by_both_roads_with_the_same_result() {
    let host = ExtraCluster::start().await;
    let settings = [
        ("KUBECONFIG", host.path.as_str()),
        ("TAPESTRY_TENANT_NAMESPACES", "*"),
    ];
    let tapestry = Tapestry::unshared(&settings).await;
    Bucket::put_keys(&tapestry).await;

    let samples = [
        ("/clusterbindings", BINDING),
        ("etcdclusters", CLUSTER),
        ("etcdbackups", BACKUP),
        ("etcdrestores", RESTORE),
    ];
    for (path, manifest) in samples {
        let dry_run = "apply --dry-run=server -o json -f -";
        let output = tapestry.kubectl(dry_run, manifest).await.unwrap();
        let by_kubectl: Value = serde_json::from_str(&output).unwrap();

        let request = tapestry.request("POST", path).body(manifest);
        let operation = operation_path(&tapestry.send(request).await.expect(202));
        tapestry
            .until(&operation, "it is applied", |operation| {
                operation["state"] == "Running" && !operation.mentions("cannot be applied")
            })
            .await;

        let by_rest = tapestry.get(path).await;
        assert_eq!(by_rest["items"][0]["spec"], by_kubectl["spec"]);
    }

    let schedule = "etcdbackups/etcdbackup-sample";
    tapestry
        .until(schedule, "it reports that it has no keys", |schedule| {
            schedule.condition("Ready")["reason"] == "NoCredentials"
        })
        .await;
}
