use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::*;

#[tokio::test]
async fn one_key_makes_one_resource_and_one_etag_lets_one_edit_win() {
    let tapestry = api_only(&[]).await;
    let post = async |size: u8| {
        tapestry
            .send(
                tapestry
                    .request("POST", "etcdclusters")
                    .header("idempotency-key", "k")
                    .json(&json!({"metadata": {"name": "a"}, "spec": {"size": size}})),
            )
            .await
    };
    let answers: BTreeSet<_> = join_all((0..50).map(|_| post(3)))
        .await
        .into_iter()
        .map(|reply| reply.expect(202).to_string())
        .collect();
    assert_eq!(
        (
            answers.len(),
            tapestry.get("/operations").await["items"].list().len()
        ),
        (1, 1)
    );
    assert_eq!(post(5).await.expect(422)["code"], "idempotency_key_reused");

    let etag = tapestry
        .call("GET", "etcdclusters/a", Value::Null)
        .await
        .headers["etag"]
        .clone();
    let edit = async |size: u8| {
        tapestry
            .send(
                tapestry
                    .request("PATCH", "etcdclusters/a")
                    .header("if-match", &etag)
                    .json(&json!({"spec": {"storage": {"size": format!("{size}Gi")}}})),
            )
            .await
            .status
    };
    let mut statuses = join_all((11..27).map(edit)).await;
    statuses.sort();
    assert_eq!(statuses, [vec![202], vec![412; 15]].concat());
    let operations = tapestry.get("/operations").await;
    assert_eq!(
        (
            operations["items"][0]["state"].text(),
            operations["items"][1]["state"].text()
        ),
        ("Pending", "Superseded")
    );
}

#[tokio::test]
async fn a_name_can_be_used_again_and_every_operation_ends() {
    let tapestry = Tapestry::unshared(&[]).await;
    Bucket::put_keys(&tapestry).await;
    let mut identities = BTreeSet::new();
    for _ in 0..5 {
        tapestry
            .order("etcdbackups/a", idle_schedule(&tapestry, json!({})))
            .await;
        tapestry
            .order(
                "etcdbackups/a",
                idle_schedule(&tapestry, json!({"compression": true})),
            )
            .await;
        identities.insert(tapestry.get("etcdbackups/a").await["metadata"]["id"].to_string());
        tapestry.delete("etcdbackups/a").await;
    }
    let last = tapestry
        .make("etcdbackups/a", idle_schedule(&tapestry, json!({})))
        .await;
    tapestry
        .done(
            "PATCH",
            "etcdbackups/a",
            json!({"metadata": {"labels": {"a": "b"}}}),
        )
        .await;
    assert!(identities.len() == 5 && last["status"]["observedGeneration"] == 1);
    assert_eq!(
        tapestry.get("etcdbackups/a").await["status"]["observedGeneration"],
        2
    );
    assert!(
        tapestry.get("/operations").await["items"]
            .list()
            .iter()
            .all(|operation| operation["finishedAt"].is_string())
    );
}

#[tokio::test]
async fn a_list_and_the_feed_lose_nothing_with_two_replicas_and_a_postgres_restart() {
    let postgres = unique("p");
    let one = api_only(&[(
        "SANDBOX_POSTGRES_URL",
        &sandbox(&["postgres", &postgres]).await,
    )])
    .await;
    let other = one.replica(&[]).await;
    join_all((0..60).map(async |number| {
        one.order(&format!("etcdclusters/m{number}"), json!({}))
            .await
    }))
    .await;
    let read = async |tapestry: &Tapestry, path: String| {
        until(
            "it is read",
            async || tapestry.call("GET", &path, Value::Null).await,
            |reply| reply.status != 503,
        )
        .await
        .expect(200)
    };
    let write = async |writer: usize| {
        for round in 0..12 {
            let (tapestry, path) = (
                [&one, &other][writer % 2],
                format!(
                    "etcdclusters/{}{writer}-{}",
                    ["a", "z"][writer % 2],
                    round / 2
                ),
            );
            let body = json!({"metadata": {"labels": {"round": round.to_string()}}, "spec": {}});
            until(
                "it is accepted",
                async || tapestry.call("PUT", &path, body.clone()).await.status,
                |status| {
                    *status != 503 && {
                        assert_eq!(*status, 202);
                        true
                    }
                },
            )
            .await;
            if (writer, round) == (0, 5) {
                sandbox(&["signal", &postgres, "KILL"]).await;
                sandbox(&["postgres", &postgres]).await;
            }
        }
    };
    let note = |view: &mut BTreeMap<String, Value>, item: &Value| {
        view.insert(
            item["metadata"]["name"].text().into(),
            item["metadata"].clone(),
        )
    };
    let list = async || {
        let (mut view, mut token, mut cursor) = (BTreeMap::new(), String::new(), None);
        for _ in 0..100 {
            let page = read(&one, format!("/etcdclusters?pageSize=7&pageToken={token}")).await;
            assert!(
                page["items"]
                    .list()
                    .iter()
                    .all(|item| note(&mut view, item).is_none()),
                "a page repeats an item"
            );
            cursor.get_or_insert(page["cursor"].text().to_owned());
            token = page["nextPageToken"].text().into();
            if token.is_empty() {
                break;
            }
        }
        assert_eq!(view.keys().filter(|name| name.starts_with('m')).count(), 60);
        (view, cursor.unwrap())
    };
    let (truth, began) = (std::sync::OnceLock::new(), std::time::Instant::now());
    let follow = async {
        let (mut view, mut cursor) = list().await;
        while truth.get() != Some(&view) {
            assert!(began.elapsed() < PATIENCE, "the feed lost a change");
            let feed = read(&other, format!("/changes?wait=1s&cursor={cursor}")).await;
            for change in feed["items"]
                .list()
                .iter()
                .filter(|change| change["type"] == "Changed")
            {
                note(&mut view, &change["etcdCluster"]);
            }
            cursor = feed["cursor"].text().into();
        }
        assert_eq!(view.len(), 60 + 16 * 6);
    };
    let writers = async {
        join_all((0..16).map(write)).await;
        truth.set(list().await.0).unwrap();
    };
    tokio::join!(follow, writers);
    for (selector, count) in [
        ("round=11", 16),
        ("round%20in%20(1,3)", 32),
        ("!round", 60),
        ("round,round!=11", 80),
    ] {
        assert_eq!(
            read(&one, format!("etcdclusters?labelSelector={selector}")).await["items"]
                .list()
                .len(),
            count,
            "{selector}"
        );
    }
    sandbox(&["signal", &postgres, "KILL"]).await;
}

#[tokio::test]
async fn a_thousand_long_polls_hold_no_database_connection() {
    let tapestry = api_only(&[("TAPESTRY_DATABASE_CONNECTIONS", "2")]).await;
    let path = format!(
        "/changes?wait=60s&cursor={}",
        tapestry.get("/changes").await["cursor"].text()
    );
    let polls = join_all((0..1000).map(|_| tapestry.call("GET", &path, Value::Null)));
    let write = async {
        until(
            "all are waiting",
            async || {
                tapestry
                    .metrics()
                    .await
                    .contains("tapestry_http_requests_in_flight{} 1000")
            },
            |waiting| *waiting,
        )
        .await;
        tapestry.order("etcdclusters/a", json!({})).await;
    };
    let (replies, ()) = tokio::join!(polls, write);
    assert!(
        replies
            .into_iter()
            .all(|reply| !reply.expect(200)["items"].list().is_empty())
    );
}

#[tokio::test]
async fn reads_that_share_a_query_each_get_their_own_row_as_it_was_last_written() {
    let tapestry = api_only(&[]).await;
    let client = async |number: usize| {
        let path = format!("etcdclusters/c{number}");
        tapestry.call("GET", &path, Value::Null).await.expect(404);
        for generation in 1..6 {
            tapestry.order(&path, json!({})).await;
            for seen in join_all([tapestry.get(&path), tapestry.get(&path)]).await {
                assert!(
                    seen["metadata"]["name"] == format!("c{number}")
                        && seen["metadata"]["generation"] == generation,
                    "{seen}"
                );
            }
        }
    };
    join_all((0..32).map(client)).await;
}
