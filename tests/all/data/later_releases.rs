//! What a later release leaves behind, or adds to a CRD, stops nothing.

use crate::harness::*;

#[tokio::test]
async fn a_row_of_an_unknown_kind_and_a_new_default_hold_up_no_request() {
    let tapestry = Tapestry::unshared(&[]).await;
    let spec = json!({"size": 1, "paused": true});
    tapestry.make("etcdclusters/a", spec).await;
    let cursor = tapestry.get("etcdclusters").await["cursor"].clone();
    let resource = tapestry.resource("etcdclusters/a");
    tapestry.stop().await;

    let namespace = &tapestry.namespace;
    let statements = format!(
        "INSERT INTO resources (kind, namespace, name, id, origin, generation, labels, annotations, spec)
         VALUES ('EtcdFuture', '{namespace}', 'f', 'f', 'api', 1, '{{}}', '{{}}', '{{}}');
         INSERT INTO events VALUES (gen_random_uuid(), 'EtcdFuture', '{namespace}', 'f', 'Normal', 'Made', '', now())"
    );
    tapestry.sql(&statements).await;
    let api = tapestry.replica(&[("TAPESTRY_COMPONENTS", "api")]).await;
    let labelled = json!({"metadata": {"labels": {"a": "b"}}});
    let operation = api.submit("PATCH", "etcdclusters/a", labelled).await;
    // As if the row were from before `compaction` had a default.
    tapestry
        .sql("UPDATE resources SET spec = spec - 'compaction' WHERE name = 'a'")
        .await;

    // Only the outbox's query can tell this worker of a request that another process took.
    tapestry.resume().await;
    tapestry.succeeded(&operation).await;
    api.secret("s", json!({"k": "v"})).await;
    assert_eq!(
        tapestry.kube.get(&resource).await["metadata"]["labels"]["a"],
        "b"
    );

    let changes = tapestry
        .call(
            "GET",
            &format!("/changes?cursor={}", cursor.text()),
            Value::Null,
        )
        .await;
    assert!(changes.expect(200).mentions("EtcdCluster"));
    let events = tapestry.call("GET", "/events", Value::Null).await;
    assert!(events.expect(200).mentions("EtcdFuture"));
}
