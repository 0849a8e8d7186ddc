//! Requests that overtake each other, and how their operations end.

use super::*;

#[tokio::test]
async fn a_delete_that_overtakes_a_change_of_its_policy_keeps_the_volume() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(
        &tapestry,
        "a",
        json!({"size": 1, "deletionProtection": true}),
    )
    .await;
    let members = etcd.members().await;
    tapestry.stop().await;
    let api = tapestry.replica(&[("TAPESTRY_COMPONENTS", "api")]).await;
    api.submit(
        "PATCH",
        &etcd.path,
        json!({"spec": {"deletionPolicy": "Retain", "deletionProtection": false}}),
    )
    .await;
    let delete = api.submit("DELETE", &etcd.path, Value::Null).await;
    tapestry.resume().await;
    tapestry.succeeded(&delete).await;
    assert_eq!(
        etcd.owned("persistentvolumeclaims", "/metadata/name").await,
        members
    );
}

#[tokio::test]
async fn a_request_on_a_row_from_an_older_dump_is_not_reported_as_done() {
    let tapestry = Tapestry::at_work(&[]).await;
    for hour in 1..4 {
        tapestry
            .make(
                "etcdbackups/a",
                idle_schedule(&tapestry, json!({"schedule": format!("0 {hour} * * *")})),
            )
            .await;
    }
    tapestry.stop().await;
    tapestry
        .sql("UPDATE resources SET generation = 1, applied_generation = 1 WHERE name = 'a'")
        .await;
    let api = tapestry.replica(&[("TAPESTRY_COMPONENTS", "api")]).await;
    let late = api
        .submit(
            "PATCH",
            "etcdbackups/a",
            json!({"spec": {"compression": true}}),
        )
        .await;
    tapestry.resume().await;
    assert_eq!(tapestry.ended(&late).await["state"], "Superseded");
    assert_eq!(
        tapestry.get("etcdbackups/a").await["spec"]["schedule"],
        "0 3 * * *"
    );
}

#[tokio::test]
async fn an_operation_that_stands_still_fails_and_old_records_go() {
    let tapestry = Tapestry::unshared(&[]).await;
    let old = format!(
        "/operations/{}",
        tapestry
            .done("PUT", "secrets/s", json!({"stringData": {}}))
            .await["id"]
            .text()
    );
    let stuck = tapestry
        .order("etcdbackups/a", idle_schedule(&tapestry, json!({})))
        .await;
    tapestry
        .until(&stuck, "it says what it waits for", |seen| {
            seen.says("s3 not found")
        })
        .await;
    tapestry.stop().await;
    tapestry.sql("UPDATE operations SET updated_at = now() - interval '61 minutes', finished_at = finished_at - interval '91 days'").await;
    tapestry.resume().await;
    tapestry.failed(&stuck, "no progress for an hour").await;
    tapestry
        .until(&old, "it is forgotten", |seen| seen["status"] == 404)
        .await;
}

#[tokio::test]
async fn operations_are_paged_and_tenants_share_no_idempotency_key() {
    let tapestry = api_only(&[]).await;
    let mut made = Vec::new();
    for tenant in ["a", "b", "c"] {
        let request = tapestry
            .request(
                "PUT",
                &format!("/namespaces/{}-{tenant}/etcdbackups/b", tapestry.prefix),
            )
            .header("idempotency-key", "k");
        let body = json!({"spec": idle_schedule(&tapestry, json!({"clusterName": tenant}))});
        made.insert(0, tapestry.send(request.json(&body)).await.expect(202));
    }
    let first = tapestry.get("/operations?pageSize=2").await;
    let second = tapestry
        .get(&format!(
            "/operations?pageSize=2&pageToken={}",
            first["nextPageToken"].text()
        ))
        .await;
    assert_eq!(
        (
            [first["items"].list(), second["items"].list()].concat(),
            &second["nextPageToken"]
        ),
        (made, &Value::Null)
    );
    let of_one = tapestry.get("/etcdbackups?clusterName=b").await;
    assert!(of_one["items"].list().len() == 1 && of_one["items"][0]["spec"]["clusterName"] == "b");
}

#[tokio::test]
async fn a_retry_takes_the_place_of_a_probe_that_is_awaited() {
    let tapestry = api_only(&[("TAPESTRY_ALLOW_INSECURE_KUBECONFIGS", "true")]).await;
    let kubeconfig = json!({
        "clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1:1"}}],
        "users": [{"name": "u", "user": {"token": "t"}}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
    });
    let body = json!({"spec": {"mountNamespace": "m"}, "kubeconfig": kubeconfig.to_string()});
    tapestry
        .submit("PUT", "/clusterbindings/a", body.clone())
        .await;
    let update = tapestry.submit("PUT", "/clusterbindings/a", body).await;
    tapestry
        .submit("POST", "/clusterbindings/a/retry", Value::Null)
        .await;
    assert_eq!(tapestry.get(&update).await["state"], "Superseded");
}
