//! What a continuous backup loses, and what it costs.

use std::time::{Duration, Instant};

use etcd_client::Client;
use fastrand::Rng;
use futures::{StreamExt, stream};
use tokio::time::{interval, sleep};

use crate::{
    counting_relay::counting_relay,
    harness::*,
    measure::{RUNS, machine_idle_seconds, median},
    report::{Runs, Target, print_figures},
    snapshots::{cluster_spec, flush_disks, restore},
};

const FLUSH_SECONDS: f64 = 2.0;
const KEYS: u32 = 100_000;
const MEMORY_TARGET_MEBIBYTES: f64 = 48.0;
/// The recorder surveys the store once in this time.
const QUIET_SECONDS: u64 = 300;

async fn cluster_and_store(tapestry: &Tapestry, spec: Value) -> (Etcd<'_>, Bucket, Value) {
    let (etcd, bucket, key) = tokio::join!(
        Etcd::create(tapestry, "a", spec),
        Bucket::create(tapestry),
        AgeKey::create(tapestry, "age")
    );
    let encryption = json!({"recipient": key.recipient, "identitySecret": "age"});
    let store = bucket.spec(json!({"compression": true, "encryption": encryption}));
    (etcd, bucket, store)
}

/// The value is hex, so it compresses by half. Gives the revision.
async fn put(mut client: Client, number: u32, bytes: usize) -> i64 {
    let mut value = vec![0; bytes / 2];
    Rng::with_seed(number.into()).fill(&mut value);
    let reply = client
        .put(
            format!("pods/{:06}", number % KEYS),
            hex::encode(value),
            None,
        )
        .await;
    reply.unwrap().header().unwrap().revision()
}

/// Writes at a steady rate, and gives each write's revision and the time of its answer.
async fn write_steadily(
    client: &Client,
    per_second: u32,
    until: impl Future,
) -> Vec<(i64, Instant)> {
    let mut ticks = interval(Duration::from_secs(1) / per_second);
    let ticks = stream::poll_fn(|context| ticks.poll_tick(context).map(Some));
    let writes = ticks.take_until(Box::pin(until)).zip(stream::iter(0..));
    let answers =
        writes.map(async |(_, number)| (put(client.clone(), number, 1024).await, Instant::now()));
    answers.buffer_unordered(500).collect().await
}

/// The recorder is frozen at a random moment, as if it went with the members. What the store has then is
/// all that a restore would get.
pub async fn loss() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket, _) = cluster_and_store(&tapestry, json!({})).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({"compression": true}))).await;
    let recorder = schedule.recorder_pid().await.to_string();
    let client = etcd.client().await;
    let mut random = Rng::with_seed(1);

    let mut losses = Vec::new();
    for _ in 0..20 {
        let disaster = async {
            sleep(Duration::from_millis(random.u64(4000..6000))).await;
            run("kill", &["-STOP", &recorder]).await;
        };
        let writes = write_steadily(&client, 200, disaster).await;
        let (_, reached) = schedule
            .archive(&bucket, None)
            .await
            .snapshot("--latest")
            .await
            .unwrap();
        let lost = writes
            .iter()
            .filter(|(revision, _)| Some(*revision) > reached["revision"].as_i64());
        let times: Vec<_> = lost.map(|(_, time)| *time).collect();
        let span = times
            .iter()
            .max()
            .zip(times.iter().min())
            .map(|(last, first)| *last - *first);
        losses.push(span.unwrap_or_default().as_secs_f64());
        run("kill", &["-CONT", &recorder]).await;
    }

    eprintln!("  each loss: {losses:.2?}, median {:.2}", median(&losses));
    let worst = Runs {
        tapestry: vec![losses.into_iter().fold(0.0, f64::max)],
        baseline: vec![FLUSH_SECONDS],
        ..Runs::default()
    };
    worst.print(
        "Writes lost, the worst of 20, against the flush interval",
        "s",
        Target::AtMost(1.5),
    );
}

pub async fn recording() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket, store) =
        cluster_and_store(&tapestry, merged(cluster_spec(), json!({"size": 3}))).await;
    let schedule = Schedule::create(&etcd, "s", store).await;
    let client = etcd.client().await;

    let writes = write_steadily(&client, 1000, sleep(Duration::from_secs(60))).await;
    let what = format!(
        "The recorder's memory at {} writes a second",
        writes.len() / 60
    );
    print_memory(&what, &schedule).await;

    let quota = schedule.stop_recorder().await;
    for number in 0..2000 {
        put(client.clone(), number, 100_000).await;
    }
    tapestry.kube.delete(&quota).await;
    schedule.catch_up(&bucket).await;
    print_memory("The same, catching up on 2,000 values of 100 kB", &schedule).await;

    // A second client would leave no core to spare.
    write_rates(&schedule, 1).await.print(
        "etcd's write rate with the recorder, against without",
        "/s",
        Target::AtLeast(0.9),
    );
}

/// One member does less for each write than three, so the recorder's watch weighs most here.
pub async fn recording_one_member() {
    let tapestry = Tapestry::start().await;
    let (etcd, _bucket, store) =
        cluster_and_store(&tapestry, merged(cluster_spec(), json!({"size": 1}))).await;
    let schedule = Schedule::create(&etcd, "s", store).await;
    write_rates(&schedule, 2).await.print(
        "One member's write rate with the recorder, against without",
        "/s",
        Target::AtLeast(0.9),
    );
}

async fn write_rates(schedule: &Schedule<'_>, writers: usize) -> Runs {
    let tapestry = schedule.etcd.tapestry;
    let client = schedule.etcd.client().await;
    let recorders = tapestry.core("pods?labelSelector=tapestry.io/recorder");
    let mut rates = Runs::default();
    for _ in 0..RUNS + 2 {
        rates.tapestry.push(write_rate(&client, writers).await);
        tapestry
            .change(&schedule.path, json!({"continuous": null}))
            .await;
        tapestry.kube.gone(&recorders).await;
        rates.baseline.push(write_rate(&client, writers).await);
        tapestry
            .change(&schedule.path, json!({"continuous": {}}))
            .await;
    }
    rates
}

/// Each writer writes as fast as it is answered.
async fn write_rate(client: &Client, writers: usize) -> f64 {
    flush_disks().await;
    let (began, idle_before) = (Instant::now(), machine_idle_seconds());
    let numbers = (0..).take_while(|_| began.elapsed().as_secs() < 10);
    let puts = stream::iter(numbers).map(|number| put(client.clone(), number, 1024));
    let writes = puts.buffer_unordered(writers).count().await;
    let seconds = began.elapsed().as_secs_f64();
    eprintln!(
        "  {:.2} cores were idle",
        (machine_idle_seconds() - idle_before) / seconds
    );
    writes as f64 / seconds
}

async fn print_memory(work: &str, schedule: &Schedule<'_>) {
    let peak = peak_mebibytes(schedule.recorder_pid().await).unwrap();
    let memory = Runs {
        tapestry: vec![peak],
        baseline: vec![MEMORY_TARGET_MEBIBYTES],
        ..Runs::default()
    };
    memory.print(
        &format!("{work}, against its limit"),
        "MiB",
        Target::AtMost(1.0),
    );
}

pub async fn replay() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket, store) = cluster_and_store(&tapestry, cluster_spec()).await;
    let client = etcd.client().await;
    let write = async |count: u32| {
        let puts = stream::iter(0..count).map(|number| put(client.clone(), number, 512));
        puts.buffer_unordered(500).for_each(async |_| {}).await;
    };
    write(KEYS).await;
    let schedule = Schedule::create(&etcd, "s", store.clone()).await;

    write(900_000).await;
    let quota = schedule.stop_recorder().await;
    write(100_000).await;
    tapestry.kube.delete(&quota).await;
    let last = schedule.catch_up(&bucket).await;
    print_memory(
        "The recorder's memory, catching up on 100,000 revisions",
        &schedule,
    )
    .await;
    assert_eq!(
        schedule.runs().await.len(),
        1,
        "the restore must begin at the first base"
    );

    // The baseline gets the smallest snapshot that there can be of the same keys.
    etcd.etcdctl(&format!(
        "compact --physical --command-timeout 200s {}",
        last.revision
    ))
    .await;
    etcd.act("defragment").await;
    tapestry
        .make(
            "etcdbackups/plain",
            merged(store, json!({"clusterName": "a"})),
        )
        .await;
    tapestry.delete(&etcd.path).await;

    let mut restores = Runs::default();
    for run in 0..RUNS {
        flush_disks().await;
        let latest = json!({"backupName": "s", "target": {"latest": true}});
        restores
            .tapestry
            .push(restore(&tapestry, &format!("log{run}"), latest).await);
        flush_disks().await;
        let plain = json!({"backupName": "plain"});
        restores
            .baseline
            .push(restore(&tapestry, &format!("plain{run}"), plain).await);
    }
    restores.print(
        "A base and a million revisions, until the first read",
        "s",
        Target::AtMost(2.0),
    );
}

pub async fn quiet() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket, store) = cluster_and_store(&tapestry, json!({"size": 1})).await;
    let (endpoint, requests) = counting_relay().await;
    let schedule = Schedule::create(
        &etcd,
        "s",
        merged(store, json!({"s3": {"endpoint": endpoint}})),
    )
    .await;

    // The surveys that follow the first base are not those of a quiet day.
    sleep(Duration::from_secs(15)).await;
    requests.lock().clear();
    sleep(Duration::from_secs(QUIET_SECONDS)).await;
    let seen = requests.lock().clone();
    let per_day =
        |kind| seen.iter().filter(|seen| **seen == kind).count() as u64 * 86_400 / QUIET_SECONDS;
    let segments = schedule.segments(&bucket).await.len();
    let figures = format!(
        "{segments} segments; a day has {} PUT, {} GET and {} LIST",
        per_day("PUT"),
        per_day("GET"),
        per_day("LIST")
    );
    print_figures("An idle cluster's log", &figures);
}
