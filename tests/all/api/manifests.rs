use super::*;

const CLUSTER: &str = include_str!("../manifests/etcdcluster.yaml");

#[tokio::test]
async fn a_manifest_as_people_save_it_gives_the_same_result_or_says_why_not() {
    let tapestry = api_only(&[]).await;
    let post = async |body: Vec<u8>| {
        tapestry
            .send(
                tapestry
                    .request("POST", "etcdclusters?validateOnly=true")
                    .header("content-type", "application/yaml")
                    .body(body),
            )
            .await
    };
    let clean = post(CLUSTER.into()).await.expect(200);
    let exported = CLUSTER.replace(
        "metadata:\n",
        "metadata:\n  uid: u\n  resourceVersion: \"7\"\n  creationTimestamp: null\n  finalizers: [a]\n  annotations: {tapestry.io/id: x}\n",
    ) + "status: {phase: Running}\n";
    let utf16: Vec<u8> = format!("\u{feff}{CLUSTER}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let saved = [
        CLUSTER.replace('\n', "\r\n"),
        format!("\u{feff}{CLUSTER}"),
        format!("# note\n---\n{CLUSTER}# end\n---\n"),
        exported,
        clean.to_string(),
    ];
    for body in saved.map(Vec::from).into_iter().chain([utf16]) {
        let reply = post(body).await.expect(200);
        assert_eq!(
            (&reply["spec"], &reply["metadata"]["annotations"]),
            (&clean["spec"], &json!({}))
        );
    }
    let bomb: String = (1..12)
        .map(|level| {
            format!(
                "a{level}: &a{level} [{}]\n",
                format!("*a{},", level - 1).repeat(9)
            )
        })
        .collect();
    let bad = [
        (format!("{CLUSTER}---\n{CLUSTER}"), "2 documents"),
        (CLUSTER.replace("\"3.5.9\"", "3.5"), "put it in quotes"),
        (CLUSTER.replace("quay.io/coreos/etcd", "\"a\\0b\""), "NUL"),
        (
            CLUSTER.replace("size: 3", "sise: 3"),
            "spec.sise: is not a known field",
        ),
        (
            CLUSTER.replace("size: 3", "size: 3\n  size: 5"),
            "same key twice",
        ),
        ("[".repeat(100_000), "nested"),
        (format!("a0: &a0 [x]\n{bomb}"), "aliases"),
    ];
    for (body, cause) in bad {
        let began = std::time::Instant::now();
        let reply = post(body.into()).await;
        assert!(
            [400, 422].contains(&reply.status)
                && reply.body["detail"].says(cause)
                && began.elapsed().as_secs() < 5,
            "{cause}: {reply:?}"
        );
    }
    assert_eq!(tapestry.get("etcdclusters").await["items"], json!([]));
}

#[tokio::test]
async fn the_sample_manifests_are_accepted_unchanged_by_both_roads_with_the_same_result() {
    let host = ExtraCluster::start().await;
    let tapestry = Tapestry::unshared(&[
        ("KUBECONFIG", &host.path),
        ("TAPESTRY_TENANT_NAMESPACES", "*"),
    ])
    .await;
    Bucket::put_keys(&tapestry).await;
    let samples = [
        (
            "/clusterbindings",
            include_str!("../manifests/clusterbinding.yaml"),
        ),
        ("etcdclusters", CLUSTER),
        ("etcdbackups", include_str!("../manifests/etcdbackup.yaml")),
        (
            "etcdrestores",
            include_str!("../manifests/etcdrestore.yaml"),
        ),
    ];
    for (path, manifest) in samples {
        let by_kubectl: Value = serde_json::from_str(
            &tapestry
                .kubectl("apply --dry-run=server -o json -f -", manifest)
                .await
                .unwrap(),
        )
        .unwrap();
        let operation = tapestry
            .send(tapestry.request("POST", path).body(manifest))
            .await
            .expect(202);
        tapestry
            .until(
                &format!("/operations/{}", operation["id"].text()),
                "it is applied",
                |seen| seen["state"] == "Running" && !seen.says("cannot be applied"),
            )
            .await;
        assert_eq!(
            tapestry.get(path).await["items"][0]["spec"],
            by_kubectl["spec"]
        );
    }
    tapestry
        .until(
            "etcdbackups/etcdbackup-sample",
            "it says that it has no keys",
            |seen| seen.condition("Ready")["reason"] == "NoCredentials",
        )
        .await;
}

/// The spec before, the change, the field that is refused, and whether the CRD can judge that.
#[rustfmt::skip]
fn cases(schedule: &Value) -> Vec<(&'static str, Value, Value, &'static str, bool)> {
    let (c, b, r) = ("etcdclusters", "etcdbackups", "etcdrestores");
    let (paused, restore) = (json!({"paused": true, "storage": {"size": "1Gi", "storageClassName": "a"}}), json!({"clusterName": "n", "restoreType": "New", "backupName": "none"}));
    let cluster = |change: Value, field, by_crd| (c, paused.clone(), change, field, by_crd);
    let backup = |change: Value, field, by_crd| (b, schedule.clone(), change, field, by_crd);
    vec![
        cluster(json!({"size": 4}), "size", true),
        cluster(json!({"size": 11}), "size", true),
        cluster(json!({"version": "latest"}), "version", true),
        cluster(json!({"storage": {"size": "1024Mi"}, "resources": {"limits": {"cpu": 1}}}), "", true),
        cluster(json!({"storage": {"size": "1023Mi"}}), "storage/size", true),
        cluster(json!({"storage": {"quota": "2Gi"}}), "storage/quota", true),
        cluster(json!({"storage": {"storageClassName": "b"}}), "storage/storageClassName", true),
        cluster(json!({"security": {"tls": {"enabled": false}}}), "security/tls/enabled", true),
        cluster(json!({"security": {"tls": {"caSecret": "a"}}}), "security/tls/caSecret", true),
        cluster(json!({"pod": {"priorityClassName": "system-node-critical"}}), "pod/priorityClassName", true),
        cluster(json!({"placement": {"clusterBinding": "a"}}), "placement", true),
        cluster(json!({"tuning": {"heartbeatInterval": 500}}), "tuning/electionTimeout", true),
        cluster(json!({"repository": "example.com/etcd"}), "repository", false),
        cluster(json!({"version": "3.5.1"}), "version", false),
        backup(json!({"storageType": "GCS"}), "storageType", true),
        backup(json!({"retentionPolicy": {"maxAge": "a month"}}), "retentionPolicy/maxAge", true),
        backup(json!({"s3": {"endpoint": "10.77.0.1:9000"}}), "s3/endpoint", true),
        backup(json!({"s3": {"path": "a/../../b"}}), "s3/path", true),
        backup(json!({"schedule": null}), "schedule", true),
        backup(json!({"schedule": "0 25 * * *"}), "schedule", false),
        backup(json!({"timeZone": "Mars/Olympus"}), "timeZone", false),
        (r, restore.clone(), json!({"backupName": "other"}), "/", true),
    ]
}

#[tokio::test]
async fn rest_and_the_crds_judge_one_table_of_cases_alike() {
    let tapestry = Tapestry::unshared(&[]).await;
    Bucket::put_keys(&tapestry).await;
    for (index, (plural, before, change, field, by_crd)) in
        cases(&idle_schedule(&tapestry, json!({})))
            .into_iter()
            .enumerate()
    {
        let (by_rest, by_kubectl, patch) = (
            format!("{plural}/rest"),
            tapestry.resource(&format!("{plural}/k{index}")),
            json!({"spec": change}),
        );
        tapestry.order(&by_rest, before.clone()).await;
        let kind = tapestry.get(&by_rest).await["kind"].clone();
        tapestry
            .kube
            .create(
                &tapestry.resource(plural),
                json!({"apiVersion": "etcd.etcd.io/v1alpha1", "kind": kind, "metadata": {"name": format!("k{index}")}, "spec": before}),
            )
            .await;
        let (reply, patched) = (
            tapestry
                .call(
                    "PATCH",
                    &format!("{by_rest}?validateOnly=true"),
                    patch.clone(),
                )
                .await,
            tapestry.kube.call("PATCH", &by_kubectl, &patch).await,
        );
        if field.is_empty() {
            assert_eq!(reply.expect(200)["spec"], patched.unwrap()["spec"]);
            continue;
        }
        let pointer = format!("/spec/{field}").trim_end_matches('/').to_owned();
        let faults = reply.expect(422)["errors"].clone();
        assert!(
            faults
                .list()
                .iter()
                .any(|fault| fault["pointer"] == pointer),
            "{patch}: {faults}"
        );
        if [
            "schedule",
            "timeZone",
            "s3/endpoint",
            "retentionPolicy/maxAge",
        ]
        .contains(&field)
            && !patch.says("null")
        {
            assert!(faults.says("a good"), "{faults}");
        }
        let dotted = pointer[1..].replace('/', ".");
        if by_crd {
            assert!(
                patched.unwrap_err().to_string().contains(&dotted),
                "{patch}"
            );
        } else {
            tapestry
                .kube
                .until(&by_kubectl, "a condition refuses it", |seen| {
                    seen.condition("Stalled").says(&dotted)
                })
                .await;
        }
    }
    let long = json!({"apiVersion": "etcd.etcd.io/v1alpha1", "kind": "EtcdCluster", "metadata": {"name": "a".repeat(36)}, "spec": {}});
    assert_eq!(
        tapestry
            .call("POST", "etcdclusters", long.clone())
            .await
            .expect(422)["errors"][0]["pointer"],
        "/metadata/name"
    );
    assert!(
        tapestry
            .kube
            .call("POST", &tapestry.resource("etcdclusters"), &long)
            .await
            .is_err()
    );
}
