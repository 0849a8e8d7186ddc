//! REST and the CRDs accept and refuse the same changes, and name the same field.

use Verdict::{Accepted, RefusedByController, RefusedByCrd};

use super::steps::idle_schedule;
use crate::harness::*;

/// The fields whose refusal by REST must give an example of a good value.
const FIELDS_WITH_EXAMPLES: [&str; 4] = [
    "/spec/schedule",
    "/spec/timeZone",
    "/spec/s3/endpoint",
    "/spec/retentionPolicy/maxAge",
];

/// What Kubernetes does with a change. A refusal has the pointer of the field at fault, and REST
/// must refuse the change at that field too.
enum Verdict {
    Accepted,
    RefusedByCrd(&'static str),
    /// The CRD cannot judge it, so the controller sets the condition `Stalled`.
    RefusedByController(&'static str),
}

/// Changes to one spec, each tried on a fresh copy of it.
struct Table {
    plural: &'static str,
    spec: Value,
    changes: Vec<(Value, Verdict)>,
}

fn cluster_table() -> Table {
    Table {
        plural: "etcdclusters",
        spec: json!({"paused": true, "storage": {"size": "1Gi", "storageClassName": "a"}}),
        changes: vec![
            (json!({"size": 4}), RefusedByCrd("/spec/size")),
            (json!({"size": 11}), RefusedByCrd("/spec/size")),
            (json!({"version": "latest"}), RefusedByCrd("/spec/version")),
            (
                json!({"storage": {"size": "1024Mi"}, "resources": {"limits": {"cpu": 1}}}),
                Accepted,
            ),
            (
                json!({"storage": {"size": "1023Mi"}}),
                RefusedByCrd("/spec/storage/size"),
            ),
            (
                json!({"storage": {"quota": "2Gi"}}),
                RefusedByCrd("/spec/storage/quota"),
            ),
            (
                json!({"storage": {"storageClassName": "b"}}),
                RefusedByCrd("/spec/storage/storageClassName"),
            ),
            (
                json!({"security": {"tls": {"enabled": false}}}),
                RefusedByCrd("/spec/security/tls/enabled"),
            ),
            (
                json!({"security": {"tls": {"caSecret": "a"}}}),
                RefusedByCrd("/spec/security/tls/caSecret"),
            ),
            (
                json!({"pod": {"priorityClassName": "system-node-critical"}}),
                RefusedByCrd("/spec/pod/priorityClassName"),
            ),
            (
                json!({"placement": {"clusterBinding": "a"}}),
                RefusedByCrd("/spec/placement"),
            ),
            (
                json!({"tuning": {"heartbeatInterval": 500}}),
                RefusedByCrd("/spec/tuning/electionTimeout"),
            ),
            (
                json!({"repository": "example.com/etcd"}),
                RefusedByController("/spec/repository"),
            ),
            (
                json!({"version": "3.5.1"}),
                RefusedByController("/spec/version"),
            ),
        ],
    }
}

fn backup_table(tapestry: &Tapestry) -> Table {
    Table {
        plural: "etcdbackups",
        spec: idle_schedule(tapestry, json!({})),
        changes: vec![
            (
                json!({"storageType": "GCS"}),
                RefusedByCrd("/spec/storageType"),
            ),
            (
                json!({"retentionPolicy": {"maxAge": "a month"}}),
                RefusedByCrd("/spec/retentionPolicy/maxAge"),
            ),
            (
                json!({"s3": {"endpoint": "10.77.0.1:9000"}}),
                RefusedByCrd("/spec/s3/endpoint"),
            ),
            (
                json!({"s3": {"path": "a/../../b"}}),
                RefusedByCrd("/spec/s3/path"),
            ),
            (json!({"schedule": null}), RefusedByCrd("/spec/schedule")),
            (
                json!({"schedule": "0 25 * * *"}),
                RefusedByController("/spec/schedule"),
            ),
            (
                json!({"timeZone": "Mars/Olympus"}),
                RefusedByController("/spec/timeZone"),
            ),
        ],
    }
}

fn restore_table() -> Table {
    Table {
        plural: "etcdrestores",
        spec: json!({"clusterName": "n", "restoreType": "New", "backupName": "none"}),
        changes: vec![(json!({"backupName": "other"}), RefusedByCrd("/spec"))],
    }
}

#[tokio::test]
async fn rest_and_the_crds_judge_one_table_of_cases_alike() {
    let tapestry = Tapestry::unshared(&[]).await;
    Bucket::put_keys(&tapestry).await;

    let mut cases_run = 0;
    for table in [cluster_table(), backup_table(&tapestry), restore_table()] {
        for (change, verdict) in &table.changes {
            check_case(&tapestry, &table, &format!("k{cases_run}"), change, verdict).await;
            cases_run += 1;
        }
    }

    let long_name = etcd_manifest("EtcdCluster", &"a".repeat(36), json!({}));
    let by_rest = tapestry
        .call("POST", "etcdclusters", long_name.clone())
        .await;
    let problem = by_rest.expect(422);
    assert_eq!(problem["errors"][0]["pointer"], "/metadata/name");
    let clusters = tapestry.resource("etcdclusters");
    let by_kubectl = tapestry.kube.call("POST", &clusters, &long_name).await;
    assert!(by_kubectl.is_err());
}

/// Tries the change on a resource that REST owns, and on a new one called `name` that Kubernetes
/// owns.
async fn check_case(
    tapestry: &Tapestry,
    table: &Table,
    name: &str,
    change: &Value,
    verdict: &Verdict,
) {
    let kube = &tapestry.kube;
    let rest_path = format!("{}/rest", table.plural);
    tapestry.order(&rest_path, table.spec.clone()).await;
    let ordered = tapestry.get(&rest_path).await;
    let collection = tapestry.resource(table.plural);
    let manifest = etcd_manifest(ordered["kind"].text(), name, table.spec.clone());
    kube.create(&collection, manifest).await;

    let patch = json!({"spec": change});
    let dry_run = format!("{rest_path}?validateOnly=true");
    let by_rest = tapestry.call("PATCH", &dry_run, patch.clone()).await;
    let resource = format!("{collection}/{name}");
    let by_kubectl = kube.call("PATCH", &resource, &patch).await;

    match verdict {
        Accepted => assert_eq!(by_rest.expect(200)["spec"], by_kubectl.unwrap()["spec"]),
        RefusedByCrd(pointer) => {
            check_rest_refusal(by_rest, &patch, pointer);
            let error = by_kubectl.unwrap_err().to_string();
            assert!(error.contains(&dotted(pointer)), "{patch}: {error}");
        }
        RefusedByController(pointer) => {
            check_rest_refusal(by_rest, &patch, pointer);
            kube.until(&resource, "a condition refuses it", |resource| {
                resource.condition("Stalled").mentions(&dotted(pointer))
            })
            .await;
        }
    }
}

fn check_rest_refusal(reply: Reply, patch: &Value, pointer: &str) {
    let problem = reply.expect(422);
    let errors = &problem["errors"];
    let names_the_field = |error: &Value| error["pointer"] == pointer;
    assert!(
        errors.list().iter().any(names_the_field),
        "{patch}: {errors}"
    );

    let removes_the_field = patch.mentions("null");
    if FIELDS_WITH_EXAMPLES.contains(&pointer) && !removes_the_field {
        assert!(errors.mentions("a good"), "{errors}");
    }
}

/// `/spec/storage/size` as Kubernetes writes it: `spec.storage.size`.
fn dotted(pointer: &str) -> String {
    pointer.trim_start_matches('/').replace('/', ".")
}
