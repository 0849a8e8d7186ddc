//! Lost replies, servers that are not there, and text that is meant for the terminal.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{Router, extract::Request, response::IntoResponse};
use http::StatusCode;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy, copy_bidirectional},
    net::{TcpListener, TcpStream},
};

use crate::{api::steps::api_only, harness::*};

/// Passes requests on, but closes each of the first `losses` connections when its reply comes.
async fn lossy_relay(server_url: &str, losses: usize) -> (String, Arc<AtomicUsize>) {
    let server = server_url.trim_start_matches("http://").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let lost = Arc::new(AtomicUsize::new(0));
    let counter = lost.clone();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut server = TcpStream::connect(&server).await.unwrap();
            if counter.load(Ordering::SeqCst) == losses {
                copy_bidirectional(&mut client, &mut server).await.ok();
                continue;
            }
            let (mut from_server, mut to_server) = server.split();
            tokio::select! {
                _ = copy(&mut client, &mut to_server) => {}
                _ = from_server.read_u8() => {
                    counter.fetch_add(1, Ordering::SeqCst);
                }
            }
            client.shutdown().await.ok();
        }
    });
    (url, lost)
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_carried_out_once() {
    let tapestry = api_only(&[]).await;
    tapestry.order("etcdclusters/orders", json!({})).await;
    let (url, lost) = lossy_relay(&tapestry.url, 3).await;
    let mut cli = tapestry.cli();
    cli.variables.insert("TAPESTRY_URL", url);

    let operation = cli.json("restart orders").await;
    assert_eq!(lost.load(Ordering::SeqCst), 3);
    let recorded = tapestry.read("/operations").await;
    assert_eq!(recorded["items"].list().len(), 2, "{recorded}");
    assert_eq!(recorded["items"][0]["id"], operation["id"]);
}

#[tokio::test]
async fn the_exit_status_tells_the_outcomes_apart() {
    let tapestry = api_only(&[]).await;
    let cli = tapestry.cli();
    tapestry.order("etcdclusters/orders", json!({})).await;

    cli.run("scale orders many")
        .await
        .expect(2, "invalid value");
    cli.run("scale orders 5 --timeout 5")
        .await
        .expect(2, "with its unit");
    cli.refused("scale orders 4 --wait", "spec.size: ").await;
    cli.run("scale orders 5 --timeout 5s")
        .await
        .expect(TIMED_OUT, "the work goes on");

    let overtaken = cli.start("scale orders 7 --wait");
    overtaken.until_shows("waiting to be applied").await;
    cli.ok("scale orders 1").await;
    overtaken.end().await.expect(FAILED, "superseded");

    tapestry.signal("STOP").await;
    cli.run("restart orders --timeout 1s")
        .await
        .expect(TIMED_OUT, "may have been recorded");
    tapestry.kill();
    let ended = cli
        .run("restart orders --wait")
        .await
        .expect(NO_ANSWER, "no answer from");
    assert!(
        !ended.err.contains("may have been recorded"),
        "{}",
        ended.err
    );
}

const ESCAPES: &str = "\x1b]0;title\x07\x1b[2J\u{9b}2J\r\u{202e}";

#[track_caller]
fn check_is_harmless(shown: &str) {
    for code in ["\x1b]0", "\x1b[2J", "\x07", "\u{9b}", "\u{202e}"] {
        assert!(!shown.contains(code), "{shown:?}");
    }
    assert!(shown.contains("title"), "{shown:?}");
}

#[tokio::test]
async fn text_from_the_server_cannot_control_the_terminal() {
    let tapestry = api_only(&[]).await;
    let mut cli = tapestry.cli();
    let body = json!({"metadata": {"annotations": {"note": ESCAPES}}, "spec": {}});
    tapestry.submit("PUT", "etcdclusters/orders", body).await;
    let condition = json!({
        "type": "Ready", "status": "False", "reason": "Later", "message": ESCAPES,
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    let status = json!({"phase": ESCAPES, "conditions": [condition]});
    tapestry
        .sql(&format!("UPDATE resources SET status = '{status}'"))
        .await;
    tapestry
        .sql(&format!("UPDATE operations SET message = '{ESCAPES}'"))
        .await;
    let id = tapestry.read("/operations").await["items"][0]["id"]
        .text()
        .to_owned();

    cli.write(
        "orders.yaml",
        "{kind: EtcdCluster, metadata: {name: orders}, spec: {}}",
    );
    for line in [
        "get etcd -o wide",
        "get etcd -o json",
        "get etcd -o yaml",
        "get operations",
        "status orders",
        "history",
        "diff -f orders.yaml",
        &format!("wait {id} --timeout 5s"),
    ] {
        let (piped, on_terminal) = tokio::join!(cli.run(line), cli.start_on_terminal(line).end());
        check_is_harmless(&(piped.out + &piped.err));
        check_is_harmless(&on_terminal.out);
    }
    assert_eq!(
        cli.json("get etcd orders").await["metadata"]["annotations"]["note"],
        ESCAPES
    );

    // A proxy that repeats the token in its error, and one that sends it elsewhere.
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    cli.variables.insert(
        "TAPESTRY_URL",
        format!("http://{}", listener.local_addr().unwrap()),
    );
    let answer = async |request: Request| {
        if request.uri().path().ends_with("/me") {
            return axum::response::Redirect::temporary("/api/v1/other").into_response();
        }
        let detail = format!("{ESCAPES} {:?}", request.headers());
        (
            StatusCode::FORBIDDEN,
            axum::Json(json!({"code": "new", "detail": detail})),
        )
            .into_response()
    };
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    let errors = cli.refused("get etcd", "Bearer REDACTED").await;
    check_is_harmless(&errors);
    cli.refused("whoami", "307 Temporary Redirect").await;
}

/// A stand-in for a proxy, which gives these answers in turn.
async fn cli_of_scripted_server(answers: Vec<(u16, Value)>) -> Cli {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let cli = Cli::of(
        &format!("http://{}", listener.local_addr().unwrap()),
        "token",
    );
    let answers = Arc::new(parking_lot::Mutex::new(answers.into_iter()));
    let answer = async move || {
        let (status, body) = answers.lock().next().unwrap();
        (StatusCode::from_u16(status).unwrap(), axum::Json(body))
    };
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    cli
}

#[tokio::test]
async fn a_proxy_s_errors_end_no_wait_and_are_not_taken_for_a_refusal() {
    let operation = |state: &str| {
        json!({
            "id": uuid::Uuid::nil(), "verb": "restart", "state": state, "actor": "", "message": "",
            "target": {"kind": "EtcdCluster", "name": "orders"},
            "createdAt": "2026-01-01T00:00:00Z", "updatedAt": "2026-01-01T00:00:00Z",
        })
    };
    let cli = cli_of_scripted_server(vec![
        (524, json!("a timeout")),
        (202, operation("Pending")),
        (404, json!("no backend")),
        (500, json!({"code": "internal", "detail": "a fault"})),
        (200, operation("Succeeded")),
    ]);
    cli.await.ok("restart orders --wait").await;

    let expired = json!({"code": "unauthenticated", "detail": "the token has expired"});
    let cli = cli_of_scripted_server(vec![(502, json!("a lost reply")), (401, expired)]).await;
    cli.run("restart orders")
        .await
        .expect(NO_ANSWER, "may have been recorded");
}

#[tokio::test]
async fn a_watch_whose_cursor_has_expired_lists_again_and_prints_only_what_changed() {
    let list = |names: [&str; 2]| {
        let items = names.map(|name| json!({"metadata": {"namespace": "default", "name": name}}));
        (200, json!({"items": items}))
    };
    let cursor = || (200, json!({"items": [], "cursor": "1"}));
    let refusal = |status, code: &str| (status, json!({"code": code, "detail": code}));
    let cli = cli_of_scripted_server(vec![
        cursor(),
        list(["gone", "kept"]),
        refusal(410, "cursor_expired"),
        cursor(),
        list(["kept", "new"]),
        refusal(403, "forbidden"),
    ]);
    let ended = cli
        .await
        .run("get etcd --watch --no-headers")
        .await
        .expect(REFUSED, "forbidden");
    let rows: Vec<_> = ended
        .out
        .lines()
        .map(|row| row.split_whitespace().take(2).collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows,
        ["gone <none>", "kept <none>", "gone Deleted", "new <none>"]
    );
}
