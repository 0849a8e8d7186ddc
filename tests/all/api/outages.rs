//! Kubernetes or Postgres is down, refuses a write, or loses its data. Nothing accepted is lost,
//! and nothing is deleted.

use std::time::Instant;

use super::steps::{api_replica, current_cursor, idle_schedule};
use crate::harness::*;

const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";

/// Has Kubernetes refuse what matches `rule` and fails `validation`, until the object at the
/// returned path is deleted.
async fn deny(host: &Kube, name: &str, rule: Value, validation: Value) -> String {
    let rule = merged(rule, json!({"apiVersions": ["*"]}));
    let policy = json!({
        "metadata": {"name": name},
        "spec": {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]},
    });
    let policies = format!("{ADMISSION}/validatingadmissionpolicies");
    host.create(&policies, policy).await;

    let binding = json!({
        "metadata": {"name": name},
        "spec": {"policyName": name, "validationActions": ["Deny"]},
    });
    let bindings = format!("{ADMISSION}/validatingadmissionpolicybindings");
    host.create(&bindings, binding).await;
    format!("{bindings}/{name}")
}

/// A new policy takes a moment to come into force.
async fn wait_until_denied(host: &Kube, method: &str, path: &str, body: &Value) {
    let dry_run = format!("{path}?dryRun=All");
    let is_denied = async || host.call(method, &dry_run, body).await.is_err();
    until("the policy is in force", is_denied, |denied| *denied).await;
}

#[tokio::test]
async fn writes_wait_for_kubernetes_and_one_that_it_rejects_blocks_no_other() {
    let host = ExtraCluster::start().await;
    let tapestry = Tapestry::unshared(&[("KUBECONFIG", &host.path)]).await;
    Bucket::put_keys(&tapestry).await;

    host.signal("KILL").await;
    let spec = idle_schedule(&tapestry, json!({}));
    let operation = tapestry.order("etcdbackups/later", spec).await;
    host.resume().await;
    tapestry.succeeded(&operation).await;

    check_a_rejected_write_blocks_no_other(&tapestry, &host.kube).await;
    check_a_delete_waits_for_the_kubeconfig(&tapestry, &host).await;
}

async fn check_a_rejected_write_blocks_no_other(tapestry: &Tapestry, host: &Kube) {
    let rule = json!({
        "apiGroups": ["etcd.etcd.io"],
        "operations": ["CREATE"],
        "resources": ["etcdbackups"],
    });
    let validation = json!({
        "expression": "object.metadata.name != 'banned'",
        "message": "not that name",
    });
    let ban = deny(host, "names", rule, validation).await;
    let spec = idle_schedule(tapestry, json!({}));
    let banned = etcd_manifest("EtcdBackup", "banned", spec.clone());
    wait_until_denied(host, "POST", &tapestry.resource("etcdbackups"), &banned).await;

    let blocked = tapestry.submit("POST", "etcdbackups", banned).await;
    tapestry
        .until(&blocked, "it gives the cause", |operation| {
            operation["state"] == "Running" && operation.mentions("not that name")
        })
        .await;
    tapestry.make("etcdbackups/other", spec).await;

    host.delete(&ban).await;
    tapestry.succeeded(&blocked).await;
}

/// A binding is remembered for as long as the Secret with its kubeconfig cannot be removed.
async fn check_a_delete_waits_for_the_kubeconfig(tapestry: &Tapestry, host: &ExtraCluster) {
    let path = "/clusterbindings/own";
    let prefix = &tapestry.prefix;
    let secret = format!("/api/v1/namespaces/{prefix}-system/secrets/binding.own.kubeconfig");
    let kubeconfig = host.kubeconfig().await.to_string();
    let binding = json!({"spec": {"mountNamespace": "m"}, "kubeconfig": kubeconfig});
    tapestry.done("PUT", path, binding).await;

    let rule = json!({"apiGroups": [""], "operations": ["DELETE"], "resources": ["secrets"]});
    let validation = json!({"expression": "false", "message": "no"});
    let ban = deny(&host.kube, "secrets", rule, validation).await;
    wait_until_denied(&host.kube, "DELETE", &secret, &Value::Null).await;

    let delete = tapestry.submit("DELETE", path, Value::Null).await;
    let resource = "/apis/cloud.tencent.com/v1beta1/clusterbindings/own";
    host.kube.gone(resource).await;
    throughout(2, "the delete is open", async || {
        tapestry.get(&delete).await["finishedAt"].is_null()
    })
    .await;

    host.kube.delete(&ban).await;
    tapestry.succeeded(&delete).await;
    assert!(host.kube.get(&secret).await.is_null());
}

#[tokio::test]
async fn etcd_heals_while_postgres_is_down_and_status_catches_up() {
    let postgres = unique("p");
    let url = sandbox(&["postgres", &postgres]).await;
    let tapestry = Tapestry::with(&[("SANDBOX_POSTGRES_URL", &url)]).await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let lost = etcd.members().await.remove(0);

    sandbox(&["signal", &postgres, "KILL"]).await;
    let began = Instant::now();
    let refused = tapestry.call("GET", &etcd.path, Value::Null).await;
    assert_eq!(refused.status, 503, "{refused:?}");
    assert!(refused.headers.contains_key("retry-after"), "{refused:?}");
    assert!(began.elapsed().as_secs() < 5, "{refused:?}");

    etcd.lose(&lost).await;
    let resource = tapestry.resource(&etcd.path);
    tapestry
        .kube
        .until(&resource, "it has healed", |cluster| {
            let status = &cluster["status"];
            status["readyReplicas"] == 3 && !status["members"].mentions(&lost)
        })
        .await;

    sandbox(&["postgres", &postgres]).await;
    etcd.wait_until_settled(&[lost]).await;
    tapestry.until_mentions("/events", "RemovingMember").await;
    sandbox(&["signal", &postgres, "KILL"]).await;
}

#[tokio::test]
async fn neither_kubectl_nor_a_lost_database_takes_anything_away() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    let pods = etcd.pod_uids().await;
    check_kubectl_is_undone(&etcd).await;

    // The dump has the backup as ordered and not yet taken, and the cluster before its change.
    let database = &tapestry.variables["DATABASE_URL"];
    let folder = tempfile::tempdir().unwrap();
    let dump = folder.path().join("dump.sql").display().to_string();
    tapestry.stop().await;
    let api = api_replica(&tapestry).await;
    let spec = bucket.spec(json!({"clusterName": "a"}));
    let ordered = api.order("etcdbackups/b", spec).await;
    shell(&format!("pg_dump {database} > {dump}")).await;
    drop(api);

    tapestry.resume().await;
    tapestry.succeeded(&ordered).await;
    etcd.change(replace_after("7m")).await;
    let backup = tapestry.get("etcdbackups/b").await;
    let old_feed = format!("/changes?cursor={}", current_cursor(&tapestry).await);

    // The database comes back from the dump, and then empty.
    for refill in [format!("psql -q {database} -f {dump}"), "true".into()] {
        tapestry.stop().await;
        recreate_database(&tapestry, &refill).await;
        tapestry.resume().await;

        etcd.until("it is listed as it is", |cluster| {
            cluster["spec"]["healing"]["replaceAfter"] == "7m"
                && cluster["metadata"]["origin"] == "api"
        })
        .await;
        tapestry
            .until("etcdbackups/b", "it is listed as it was", |listed| {
                listed["status"] == backup["status"]
            })
            .await;
        tapestry
            .until("secrets/s3", "the Secret is listed", |secret| {
                secret["keys"].list().len() == 2
            })
            .await;
        let reply = tapestry.call("GET", &old_feed, Value::Null).await;
        reply.expect(410);
    }

    etcd.change(replace_after("8m")).await;
    until(
        "only the first member's pod is there",
        async || etcd.pod_uids().await,
        |now| *now == pods,
    )
    .await;
}

fn replace_after(duration: &str) -> Value {
    json!({"healing": {"replaceAfter": duration}})
}

/// Postgres owns a resource that came through REST.
async fn check_kubectl_is_undone(etcd: &Etcd<'_>) {
    let kube = &etcd.tapestry.kube;
    let resource = etcd.tapestry.resource(&etcd.path);

    let edit = json!({
        "metadata": {"labels": {"by": "kubectl"}},
        "spec": {"deletionPolicy": "Retain"},
    });
    let edited = kube.patch(&resource, edit).await;
    kube.until(&resource, "the edit is put back", |cluster| {
        cluster["spec"]["deletionPolicy"] == "Delete"
            && cluster["metadata"]["labels"]["by"].is_null()
    })
    .await;

    kube.delete(&resource).await;
    kube.until(&resource, "it has returned", |cluster| {
        cluster["status"]["phase"] == "Running"
            && cluster["metadata"]["uid"] != edited["metadata"]["uid"]
    })
    .await;
}

/// `refill` is a shell command that runs on the empty database.
async fn recreate_database(tapestry: &Tapestry, refill: &str) {
    let postgres = variable("SANDBOX_POSTGRES_URL");
    let name = &tapestry.prefix;
    let script = format!(
        "psql {postgres} -c 'DROP DATABASE {name} WITH (FORCE)' -c 'CREATE DATABASE {name}'; \
         {refill}"
    );
    shell(&script).await;
}
