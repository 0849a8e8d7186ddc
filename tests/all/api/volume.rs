//! Many requests at once, which share their statements, and reads from tables that hold much.

use futures::future::join_all;
use sqlx::{Connection, Executor, PgConnection};

use super::steps::{api_only, api_replica, current_cursor};
use crate::harness::{bulk::RARE_ROWS, *};

async fn create(tapestry: &Tapestry, name: &str) -> u16 {
    let manifest = json!({"metadata": {"name": name}, "spec": {}});
    tapestry.call("POST", "etcdclusters", manifest).await.status
}

#[tokio::test]
async fn creates_share_their_commits_and_each_is_seen_at_once_on_another_replica() {
    let one = api_only(&[]).await;
    let other = api_replica(&one).await;

    let create_and_read = async |number: usize| {
        let path = format!("etcdclusters/c{number}");
        other.call("GET", &path, Value::Null).await.expect(404);
        assert_eq!(create(&one, &format!("c{number}")).await, 202);
        other.call("GET", &path, Value::Null).await.expect(200);
    };
    join_all((0..100).map(create_and_read)).await;

    assert_eq!(one.sql("SELECT count(*) FROM operations").await, "100");
    let commits = "SELECT count(DISTINCT xmin::text) FROM resources";
    let commits: usize = one.sql(commits).await.parse().unwrap();
    assert!(commits < 100, "each create had a commit of its own");

    let rivals = (0..20).map(|number| create([&one, &other][number % 2], "same"));
    let mut statuses = join_all(rivals).await;
    statuses.sort();
    assert_eq!(statuses[0], 202);
    assert_eq!(statuses[1..], [409; 19]);
    assert_eq!(one.sql("SELECT count(*) FROM operations").await, "101");
}

#[tokio::test]
async fn a_create_that_postgres_refuses_fails_no_other() {
    let tapestry = api_only(&[]).await;
    let refuse = "ALTER TABLE operations ADD CHECK (name NOT LIKE 'refused%')";
    tapestry.sql(refuse).await;

    let pair = async |number: usize| {
        let (good, bad) = (format!("good{number}"), format!("refused{number}"));
        tokio::join!(create(&tapestry, &good), create(&tapestry, &bad))
    };
    assert_eq!(join_all((0..30).map(pair)).await, [(202, 500); 30]);
    assert_eq!(tapestry.sql("SELECT count(*) FROM resources").await, "30");
}

#[tokio::test]
async fn creates_that_wait_for_a_lock_hold_up_no_other_and_leave_connections_free() {
    let tapestry = api_only(&[]).await;
    // Whoever records one of these names waits for a lock, as if its row were locked.
    let block = "
        CREATE FUNCTION block() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF NEW.name LIKE 'held%' THEN PERFORM pg_advisory_xact_lock(1); END IF;
            RETURN NEW;
        END $$;
        CREATE TRIGGER block BEFORE INSERT ON resources FOR EACH ROW EXECUTE FUNCTION block()";
    tapestry.sql(block).await;
    let database = &tapestry.variables["DATABASE_URL"];
    let mut holder = PgConnection::connect(database).await.unwrap();
    holder.execute("SELECT pg_advisory_lock(1)").await.unwrap();

    let pair = async |number: usize| {
        let (free, held) = (format!("free{number}"), format!("held{number}"));
        tokio::join!(create(&tapestry, &free), create(&tapestry, &held))
    };
    assert_eq!(join_all((0..20).map(pair)).await, [(202, 429); 20]);
}

/// How many rows `reads` takes from a table. A connection reports its counts when it ends.
async fn rows_read(tapestry: &Tapestry, reads: impl Future<Output = ()>) -> usize {
    let close_connections = async || {
        tapestry.kill();
        let others = "SELECT count(*) FROM pg_stat_activity \
                      WHERE datname = current_database() AND pid <> pg_backend_pid()";
        let count = async || tapestry.sql(others).await;
        until("no connection is left", count, |count| count == "0").await;
    };
    close_connections().await;
    tapestry.sql("SELECT pg_stat_reset()").await;
    tapestry.resume().await;

    reads.await;
    close_connections().await;
    let read = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_user_tables";
    tapestry.sql(read).await.parse().unwrap()
}

#[tokio::test]
async fn no_filter_reads_a_long_history_through() {
    let tapestry = api_only(&[]).await;
    let cursor = current_cursor(&tapestry).await;
    tapestry.add_history(20_000).await;
    tapestry.sql("VACUUM ANALYZE").await;

    let reads = async {
        for query in tapestry.history_queries(&cursor) {
            tapestry.read_history(&query).await;
        }
    };
    let rows = rows_read(&tapestry, reads).await;
    assert!((RARE_ROWS..5000).contains(&rows), "{rows} rows were read");
}

#[tokio::test]
async fn a_list_just_after_a_bulk_insert_reads_only_its_page() {
    let tapestry = api_only(&[]).await;
    tapestry.order("etcdclusters/first", json!({})).await;
    tapestry.copy_resource(5000).await;

    let reads = async {
        for path in ["etcdclusters?pageSize=10", "/etcdclusters?pageSize=10"] {
            assert_eq!(tapestry.read(path).await["items"].list().len(), 10);
        }
    };
    let rows = rows_read(&tapestry, reads).await;
    assert!((20..500).contains(&rows), "{rows} rows were read");
}

#[tokio::test]
async fn what_has_expired_goes_and_the_rest_stays() {
    let api = api_only(&[]).await;
    let cursor = current_cursor(&api).await;
    api.add_history(2000).await;
    let age = "
        INSERT INTO operation_details (id) SELECT id FROM operations;
        UPDATE operations SET finished_at = now() - interval '91 days' WHERE name = 'rare';
        UPDATE events SET created_at = now() - interval '31 days' WHERE name = 'rare';
        UPDATE changes SET created_at = now() - interval '25 hours' WHERE revision <= 100";
    api.sql(age).await;

    let _worker = api.replica(&[("TAPESTRY_COMPONENTS", "workers")]).await;
    let left = "SELECT (SELECT count(*) FROM operations), (SELECT count(*) FROM operation_details), \
                       (SELECT count(*) FROM events), (SELECT min(revision) FROM changes)";
    let counts = async || api.sql(left).await;
    until("only the expired are gone", counts, |counts| {
        counts == "1980|1980|1980|100"
    })
    .await;
    let path = format!("/changes?cursor={cursor}");
    api.call("GET", &path, Value::Null).await.expect(410);
}
