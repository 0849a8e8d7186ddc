//! Reads from a database that holds much, beside the same reads from one that holds little.

use crate::{
    harness::{bulk::HistoryQuery, *},
    measure::{RUNS, median, seconds, wait_until_quiet},
    report::{Runs, Target},
};

/// Enough that every page is as full as it is in the large database.
const FEW: usize = 2000;
const READS_PER_TURN: usize = 50;

async fn api_alone() -> Tapestry {
    Tapestry::unshared(&[("TAPESTRY_COMPONENTS", "api")]).await
}

async fn with_history(count: usize) -> (Tapestry, Vec<HistoryQuery>) {
    let tapestry = api_alone().await;
    let feed = tapestry.get("/changes").await;
    tapestry.add_history(count).await;
    // Postgres would do this by itself within minutes, in the middle of a turn.
    tapestry.sql("VACUUM ANALYZE").await;
    let queries = tapestry.history_queries(feed["cursor"].text());
    (tapestry, queries)
}

pub async fn compare() {
    let (large, large_queries) = with_history(1_000_000).await;
    let (small, small_queries) = with_history(FEW).await;
    wait_until_quiet().await;

    for (of_large, of_small) in large_queries.iter().zip(&small_queries) {
        let mut times = Runs::default();
        for _ in 0..2 * RUNS {
            let large_time = milliseconds(async || large.read_history(of_large).await);
            times.tapestry.push(large_time.await);
            let small_time = milliseconds(async || small.read_history(of_small).await);
            times.baseline.push(small_time.await);
        }
        let work = format!("Among a million: {}", of_large.what);
        times.print(&work, "ms", Target::AtMost(1.5));
    }

    let mut times = Runs::default();
    for _ in 0..RUNS {
        times.tapestry.push(first_lists_after(50_000).await);
        times.baseline.push(first_lists_after(200).await);
    }
    let work = "A list just after 50,000 resources came at once";
    times.print(work, "ms", Target::AtMost(1.5));
}

async fn first_lists_after(count: usize) -> f64 {
    let tapestry = api_alone().await;
    tapestry.order("etcdclusters/first", json!({})).await;
    tapestry.copy_resource(count).await;
    let list = async || {
        let reply = tapestry.call("GET", "etcdclusters?pageSize=100", Value::Null);
        reply.await.expect(200);
    };
    milliseconds(list).await
}

/// The median time of a read.
async fn milliseconds(read: impl AsyncFn()) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..READS_PER_TURN {
        samples.push(1000.0 * seconds(read()).await);
    }
    median(&samples)
}
