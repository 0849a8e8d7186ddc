use super::*;

/// Has Kubernetes refuse what matches `rule` and fails `expression`, until the object at the returned path is deleted.
async fn deny(
    host: &ExtraCluster,
    name: &str,
    rule: Value,
    expression: &str,
    message: &str,
) -> String {
    let (admission, rule) = (
        "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic",
        merged(rule, json!({"apiVersions": ["*"]})),
    );
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression, "message": message}]});
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    host.kube
        .create(
            &format!("{admission}ies"),
            json!({"metadata": {"name": name}, "spec": policy}),
        )
        .await;
    host.kube
        .create(
            &format!("{admission}ybindings"),
            json!({"metadata": {"name": name}, "spec": binding}),
        )
        .await;
    format!("{admission}ybindings/{name}")
}

#[tokio::test]
async fn writes_wait_for_kubernetes_and_one_that_it_rejects_blocks_no_other() {
    let host = ExtraCluster::start().await;
    let tapestry = Tapestry::unshared(&[("KUBECONFIG", &host.path)]).await;
    Bucket::put_keys(&tapestry).await;
    host.signal("KILL").await;
    let operation = tapestry
        .order("etcdbackups/later", idle_schedule(&tapestry, json!({})))
        .await;
    host.resume().await;
    tapestry.succeeded(&operation).await;

    let rule = json!({"apiGroups": ["etcd.etcd.io"], "operations": ["CREATE"], "resources": ["etcdbackups"]});
    let ban = deny(
        &host,
        "names",
        rule,
        "object.metadata.name != 'banned'",
        "not that name",
    )
    .await;
    let banned = json!({"apiVersion": "etcd.etcd.io/v1alpha1", "kind": "EtcdBackup", "metadata": {"name": "banned"}, "spec": idle_schedule(&tapestry, json!({}))});
    until(
        "the policy is in force",
        async || {
            host.kube
                .call(
                    "POST",
                    &tapestry.resource("etcdbackups?dryRun=All"),
                    &banned,
                )
                .await
        },
        Result::is_err,
    )
    .await
    .ok();
    let blocked = tapestry.submit("POST", "etcdbackups", banned).await;
    tapestry
        .until(&blocked, "it says why", |seen| {
            seen["state"] == "Running" && seen.says("not that name")
        })
        .await;
    tapestry
        .make("etcdbackups/other", idle_schedule(&tapestry, json!({})))
        .await;
    host.kube.delete(&ban).await;
    tapestry.succeeded(&blocked).await;

    // A binding is remembered for as long as its kubeconfig cannot be removed.
    let inline = format!(
        "/api/v1/namespaces/{}-system/secrets/binding.own.kubeconfig",
        tapestry.prefix
    );
    let binding =
        json!({"spec": {"mountNamespace": "m"}, "kubeconfig": host.kubeconfig().await.to_string()});
    tapestry.done("PUT", "/clusterbindings/own", binding).await;
    let ban = deny(
        &host,
        "secrets",
        json!({"apiGroups": [""], "operations": ["DELETE"], "resources": ["secrets"]}),
        "false",
        "no",
    )
    .await;
    let try_delete = async || {
        host.kube
            .call("DELETE", &format!("{inline}?dryRun=All"), &Value::Null)
            .await
    };
    until("the policy is in force", try_delete, Result::is_err)
        .await
        .ok();
    let delete = tapestry
        .submit("DELETE", "/clusterbindings/own", Value::Null)
        .await;
    host.kube
        .gone("/apis/cloud.tencent.com/v1beta1/clusterbindings/own")
        .await;
    throughout(2, "the delete is open", async || {
        tapestry.get(&delete).await["finishedAt"].is_null()
    })
    .await;
    host.kube.delete(&ban).await;
    tapestry.succeeded(&delete).await;
    assert!(host.kube.get(&inline).await.is_null());
}

#[tokio::test]
async fn etcd_heals_while_postgres_is_down_and_status_catches_up() {
    let postgres = unique("p");
    let tapestry = Tapestry::with(&[(
        "SANDBOX_POSTGRES_URL",
        &sandbox(&["postgres", &postgres]).await,
    )])
    .await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let lost = etcd.members().await[..1].to_vec();
    sandbox(&["signal", &postgres, "KILL"]).await;
    let began = std::time::Instant::now();
    let refused = tapestry.call("GET", &etcd.path, Value::Null).await;
    assert!(
        refused.status == 503
            && refused.headers.contains_key("retry-after")
            && began.elapsed().as_secs() < 5,
        "{refused:?}"
    );
    etcd.lose(&lost[0]).await;
    tapestry
        .kube
        .until(&tapestry.resource(&etcd.path), "it has healed", |seen| {
            seen["status"]["readyReplicas"] == 3 && !seen["status"]["members"].says(&lost[0])
        })
        .await;
    sandbox(&["postgres", &postgres]).await;
    etcd.whole(&lost).await;
    tapestry
        .until("/events", "the repair is told", |events| {
            events.says("RemovingMember")
        })
        .await;
    sandbox(&["signal", &postgres, "KILL"]).await;
}

#[tokio::test]
async fn neither_kubectl_nor_a_lost_database_takes_anything_away() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    let (kube, resource, pods) = (
        &tapestry.kube,
        tapestry.resource(&etcd.path),
        etcd.owned("pods", "/metadata/uid").await,
    );
    let first = kube.patch(&resource, json!({"metadata": {"labels": {"by": "kubectl"}}, "spec": {"deletionPolicy": "Retain"}})).await;
    kube.until(&resource, "the edit is put back", |seen| {
        seen["spec"]["deletionPolicy"] == "Delete" && seen["metadata"]["labels"]["by"].is_null()
    })
    .await;
    kube.delete(&resource).await;
    kube.until(&resource, "it has returned", |seen| {
        seen["status"]["phase"] == "Running" && seen["metadata"]["uid"] != first["metadata"]["uid"]
    })
    .await;

    let (url, folder) = (
        &tapestry.variables["DATABASE_URL"],
        tempfile::tempdir().unwrap(),
    );
    let dump = folder.path().join("dump.sql").display().to_string();
    tapestry.stop().await;
    let api = tapestry.replica(&[("TAPESTRY_COMPONENTS", "api")]).await;
    let ordered = api
        .order("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    shell(&format!("pg_dump {url} > {dump}")).await;
    drop(api);
    tapestry.resume().await;
    tapestry.succeeded(&ordered).await;
    etcd.change(json!({"healing": {"replaceAfter": "7m"}}))
        .await;
    let (backup, cursor) = (
        tapestry.get("etcdbackups/b").await,
        tapestry.get("/changes").await["cursor"].text().to_owned(),
    );

    for refill in [format!("psql -q {url} -f {dump}"), "true".into()] {
        tapestry.stop().await;
        shell(&format!(
            "psql {} -c 'DROP DATABASE {1} WITH (FORCE)' -c 'CREATE DATABASE {1}'; {refill}",
            variable("SANDBOX_POSTGRES_URL"),
            tapestry.prefix
        ))
        .await;
        tapestry.resume().await;
        etcd.until("it is listed as it is", |seen| {
            seen["spec"]["healing"]["replaceAfter"] == "7m" && seen["metadata"]["origin"] == "api"
        })
        .await;
        tapestry
            .until("etcdbackups/b", "the backup is listed as it was", |seen| {
                seen["status"] == backup["status"]
            })
            .await;
        tapestry
            .until("secrets/s3", "the Secret is listed", |seen| {
                seen["keys"].list().len() == 2
            })
            .await;
        tapestry
            .call("GET", &format!("/changes?cursor={cursor}"), Value::Null)
            .await
            .expect(410);
    }
    etcd.change(json!({"healing": {"replaceAfter": "8m"}}))
        .await;
    until(
        "only the first member's pod is there",
        async || etcd.owned("pods", "/metadata/uid").await,
        |now| *now == pods,
    )
    .await;
}

#[tokio::test]
async fn credentials_are_encrypted_under_a_key_that_can_be_rotated_and_foreign_secrets_are_left() {
    let (old, new) = (
        "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=",
        "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE=",
    );
    let tapestry = Tapestry::unshared(&[]).await;
    tapestry
        .send(
            tapestry
                .request("PUT", "secrets/s")
                .header("idempotency-key", "k")
                .body("stringData: {password: hunter2}"),
        )
        .await
        .expect(202);
    let cluster = json!({"name": "c", "cluster": {"server": "https://127.0.0.1:1"}});
    let kubeconfig = json!({"clusters": [cluster], "users": [{"name": "u", "user": {"token": "hunter2"}}], "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}]});
    let binding = format!("/clusterbindings/{}", tapestry.prefix);
    tapestry
        .submit(
            "PUT",
            &binding,
            json!({"spec": {"mountNamespace": "m"}, "kubeconfig": kubeconfig.to_string()}),
        )
        .await;
    tapestry
        .until(&binding, "it was probed", |seen| {
            seen.condition("Connected")["reason"] == "NetworkError"
        })
        .await;
    let dump = run("pg_dump", &[&tapestry.variables["DATABASE_URL"]]).await
        + &std::fs::read_to_string(tapestry.log_path()).unwrap();
    assert!(
        ["hunter2", "aHVudGVyMg", &hex::encode("hunter2")]
            .iter()
            .all(|clear| !dump.contains(clear))
    );

    tapestry
        .kube
        .create(
            &tapestry.core("secrets"),
            json!({"metadata": {"name": "foreign"}, "stringData": {"a": "b"}}),
        )
        .await;
    tapestry
        .failed(
            &tapestry
                .submit("PUT", "secrets/foreign", json!({"stringData": {"a": "c"}}))
                .await,
            "not made through this API",
        )
        .await;
    tapestry
        .call("DELETE", "secrets/foreign", Value::Null)
        .await
        .expect(404);
    assert_eq!(
        tapestry.kube.get(&tapestry.core("secrets/foreign")).await["data"]["a"],
        "Yg=="
    );

    tapestry
        .kube
        .patch(
            &tapestry.core("secrets/s"),
            json!({"stringData": {"password": "edited"}}),
        )
        .await;
    tapestry
        .kube
        .until(&tapestry.core("secrets/s"), "an edit is put back", |seen| {
            seen["data"]["password"] == "aHVudGVyMg=="
        })
        .await;
    tapestry
        .kube
        .patch(
            &tapestry.core("secrets/s"),
            json!({"metadata": {"labels": null}}),
        )
        .await;
    tapestry
        .kube
        .until(
            &tapestry.core("secrets/s"),
            "its label is put back",
            |seen| seen["metadata"]["labels"].is_object(),
        )
        .await;
    let inline = format!(
        "/api/v1/namespaces/{0}-system/secrets/binding.{0}.kubeconfig",
        tapestry.prefix
    );
    let sent = tapestry.kube.get(&inline).await["data"].clone();
    tapestry
        .kube
        .patch(&inline, json!({"stringData": {"kubeconfig": "edited"}}))
        .await;
    tapestry
        .kube
        .until(&inline, "the kubeconfig is put back", |seen| {
            seen["data"] == sent
        })
        .await;

    let key_ids = async || {
        tapestry
            .sql("SELECT DISTINCT substring(credential FOR 8) FROM resources")
            .await
    };
    let before = key_ids().await;
    tapestry.stop().await;
    let both = tapestry
        .replica(&[("TAPESTRY_ENCRYPTION_KEY", &format!("{new},{old}"))])
        .await;
    until("all is under the new key", key_ids, |ids| {
        !ids.contains(&before)
    })
    .await;
    both.stop().await;
    tapestry.kube.delete(&tapestry.core("secrets/s")).await;
    let rotated = tapestry.replica(&[("TAPESTRY_ENCRYPTION_KEY", new)]).await;
    tapestry
        .kube
        .until(&tapestry.core("secrets/s"), "it is made again", |seen| {
            seen["data"]["password"] == "aHVudGVyMg=="
        })
        .await;
    rotated.delete("secrets/s").await;
    assert!(
        tapestry
            .kube
            .get(&tapestry.core("secrets/s"))
            .await
            .is_null()
    );
}
