//! Postgres as companies run it: behind PgBouncer, with TLS, and with few rights.

use std::time::{Duration, Instant};

use crate::harness::*;

const POOLER_GUIDE: &str = include_str!("../../../docs/tasks/use-pgbouncer.md");

/// Starts a pooler, and returns the URL of Tapestry's database through it.
async fn behind_a_transaction_pooler(tapestry: &Tapestry) -> String {
    let pooler = sandbox(&["pgbouncer", &tapestry.prefix, "transaction"]).await;
    let (server, _) = pooler.rsplit_once('/').unwrap();
    format!("{server}/{}", tapestry.prefix)
}

#[tokio::test]
async fn requests_are_carried_out_at_once_behind_a_transaction_pooler() {
    let tapestry = Tapestry::unshared(&[]).await;
    tapestry.stop().await;
    // The migrations must run through the pooler too.
    tapestry
        .sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        .await;

    let pooled = behind_a_transaction_pooler(&tapestry).await;
    let with = |components| {
        [
            ("DATABASE_URL", pooled.as_str()),
            (
                "TAPESTRY_DATABASE_LISTEN_URL",
                &tapestry.variables["DATABASE_URL"],
            ),
            ("TAPESTRY_COMPONENTS", components),
        ]
    };
    let (api, workers) = (with("api"), with("workers"));
    let (api, _workers) = tokio::join!(tapestry.replica(&api), tapestry.replica(&workers));
    api.secret("first", json!({"a": "b"})).await;

    // Each would wait five seconds or more if notifications did not arrive.
    let began = Instant::now();
    for number in 0..10 {
        api.secret("again", json!({"a": number.to_string()})).await;
    }
    assert!(began.elapsed() < Duration::from_secs(40));

    // A migration that left its lock on a pooled connection would block the next one.
    api.crash().await;
    let log = std::fs::read_to_string(tapestry.log_path()).unwrap();
    assert!(!log.contains("starting without it"), "{log}");
    sandbox(&["signal", &tapestry.prefix, "KILL"]).await;
}

#[tokio::test]
async fn the_guides_role_settings_hold_behind_a_transaction_pooler() {
    let tapestry = Tapestry::unshared(&[]).await;
    tapestry.stop().await;
    let (_, block) = POOLER_GUIDE.split_once("```sql\n").unwrap();
    let (statements, _) = block.split_once("```").unwrap();
    // The other tests have the same role.
    let only_here = format!("ROLE tapestry IN DATABASE {}", tapestry.prefix);
    tapestry
        .sql(&statements.replace("ROLE tapestry", &only_here))
        .await;
    tapestry
        .sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        .await;

    let pooled = behind_a_transaction_pooler(&tapestry).await;
    let expected = [
        ("statement_timeout", "10s"),
        ("lock_timeout", "3s"),
        ("enable_seqscan", "off"),
        ("enable_bitmapscan", "off"),
        ("jit", "off"),
    ];
    for (setting, value) in expected {
        let shown = run("psql", &[&pooled, "-Atc", &format!("SHOW {setting}")]).await;
        assert_eq!(shown.trim(), value, "{setting}");
    }

    let direct = tapestry.variables["DATABASE_URL"].as_str();
    let settings = [
        ("DATABASE_URL", pooled.as_str()),
        ("TAPESTRY_DATABASE_LISTEN_URL", direct),
    ];
    let replica = tapestry.replica(&settings).await;
    replica.secret("first", json!({"a": "b"})).await;
    sandbox(&["signal", &tapestry.prefix, "KILL"]).await;
}

/// What a process logs until it has either ended or begun to listen.
async fn start_up_log(tapestry: &Tapestry, database_url: &str) -> String {
    let mut variables = tapestry.variables.clone();
    variables.insert("DATABASE_URL".into(), database_url.into());
    variables.insert("TAPESTRY_LISTEN".into(), "[::]:0".into());
    variables.insert("TAPESTRY_COMPONENTS".into(), "api".into());
    let log = tempfile::NamedTempFile::new().unwrap();
    let _process = tokio::process::Command::new(variable("TAPESTRY_BIN"))
        .arg("serve")
        .envs(variables)
        .stderr(log.reopen().unwrap())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let read = async || std::fs::read_to_string(log.path()).unwrap();
    until("start-up has ended", read, |log| {
        log.contains("listening") || log.contains("tapestry: cannot prepare")
    })
    .await
}

#[tokio::test]
async fn a_failed_start_up_names_its_cause() {
    let name = unique("p");
    let postgres = sandbox(&["postgres", &name]).await;
    let (state, pki) = (variable("SANDBOX_STATE"), pki_folder());
    let script = format!(
        "install -o postgres -m 600 -t {state}/servers/{name}/data {pki}/server.crt {pki}/server.key; \
         psql {postgres} -c 'ALTER SYSTEM SET ssl = on' -c 'SELECT pg_reload_conf()' -c 'CREATE USER guest'"
    );
    shell(&script).await;
    let tapestry = Tapestry::unshared(&[]).await;
    let with_tls = format!("{postgres}?sslmode=require");
    let connect = async || try_run("psql", &[&with_tls, "-c", "SELECT"], "").await;
    until("Postgres has TLS", connect, Result::is_ok)
        .await
        .unwrap();

    let table = [
        (
            format!("{postgres}?sslmode=verify-full"),
            "UnknownIssuer",
            false,
        ),
        (
            postgres.replace("tapestry@", "guest@"),
            "permission denied",
            false,
        ),
        (
            postgres.replace("tapestry@", "nobody@"),
            "does not exist",
            false,
        ),
        (
            "postgres://tapestry@127.0.0.1:1/x".into(),
            "Connection refused",
            true,
        ),
    ];
    for (url, cause, goes_on) in table {
        let log = start_up_log(&tapestry, &url).await;
        assert!(log.contains(cause), "{url}: {log}");
        assert_eq!(log.contains("listening"), goes_on, "{url}: {log}");
    }
    sandbox(&["signal", &name, "KILL"]).await;
}
