//! The REST API beside kube-apiserver, through the same HTTP client. The resources are suspended
//! backup schedules, which start no pods.

use std::time::Instant;

use futures::{StreamExt, future::join_all, stream};
use reqwest::RequestBuilder;

use crate::{harness::*, measure::*};

const CLIENTS: usize = 32;

fn schedule(name: &str) -> Value {
    let s3 = json!({"bucket": "backups", "endpoint": variable("SANDBOX_S3_ENDPOINT"), "credentialsSecret": "s3"});
    let spec = json!({"clusterName": "orders", "schedule": "0 3 * * *", "suspend": true, "retentionPolicy": {"maxBackups": 7}, "storageType": "S3", "s3": s3});
    json!({"apiVersion": "etcd.etcd.io/v1alpha1", "kind": "EtcdBackup", "metadata": {"name": name, "labels": {"team": "shop"}}, "spec": spec})
}

/// A collection of EtcdBackups, at Tapestry or at an API server.
struct Collection {
    http: reqwest::Client,
    url: String,
    token: String,
    page: &'static str,
}

impl Collection {
    fn rest(tapestry: &Tapestry) -> Self {
        let url = format!(
            "{}/api/v1/namespaces/{}/etcdbackups",
            tapestry.url, tapestry.namespace
        );
        Self {
            http: reqwest::Client::new(),
            url,
            token: tapestry.token.clone(),
            page: "pageSize=100",
        }
    }

    /// In a namespace that no Tapestry serves.
    async fn direct(host: &ExtraCluster) -> Self {
        host.kube.namespace("direct").await;
        let config: Value =
            serde_json::from_str(&std::fs::read_to_string(&host.path).unwrap()).unwrap();
        let ca = std::fs::read(format!("{}/pki/ca.crt", variable("SANDBOX_STATE"))).unwrap();
        Self {
            http: reqwest::Client::builder()
                .tls_certs_only([reqwest::Certificate::from_pem(&ca).unwrap()])
                .http1_only()
                .build()
                .unwrap(),
            url: format!(
                "{}/apis/etcd.etcd.io/v1alpha1/namespaces/direct/etcdbackups",
                config["clusters"][0]["cluster"]["server"].text()
            ),
            token: config["users"][0]["user"]["token"].text().into(),
            page: "limit=100",
        }
    }

    async fn send(&self, request: RequestBuilder) {
        request
            .bearer_auth(&self.token)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
            .bytes()
            .await
            .unwrap();
    }

    async fn create(&self, name: &str) {
        self.send(self.http.post(&self.url).json(&schedule(name)))
            .await;
    }

    async fn creates_a_second(&self, numbers: std::ops::Range<usize>) -> f64 {
        let creates = stream::iter(numbers.clone()).for_each_concurrent(CLIENTS, async |number| {
            self.create(&format!("b{number}")).await
        });
        numbers.len() as f64 / seconds(creates).await
    }

    async fn reads_a_second(&self, suffix: impl Fn() -> String) -> f64 {
        let began = Instant::now();
        let client = async |_| {
            let mut count = 0.0;
            while began.elapsed().as_secs() < 3 {
                self.send(self.http.get(format!("{}{}", self.url, suffix())))
                    .await;
                count += 1.0;
            }
            count
        };
        join_all((0..CLIENTS).map(client))
            .await
            .into_iter()
            .sum::<f64>()
            / began.elapsed().as_secs_f64()
    }
}

/// The 99th percentile, in milliseconds, of the time that `create` takes. Each begins when the last has settled.
async fn p99(create: impl AsyncFn(&str) -> f64) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..200 {
        samples.push(1000.0 * create(&unique("p")).await);
    }
    quantile(&samples, 0.99)
}

pub async fn requests() {
    let (host, tapestry) = installation().await;
    let (rest, direct) = (Collection::rest(&tapestry), Collection::direct(&host).await);
    let [mut exists, mut creates, mut gets, mut lists] = <[Runs; 4]>::default();
    let events = tokio::sync::Mutex::new(host.kube.watch(&tapestry.resource("etcdbackups")).await);
    let until_it_exists = async |name: &str| {
        let heard = async { while !events.lock().await.next().await.unwrap().contains(name) {} };
        let elapsed = seconds(async { tokio::join!(rest.create(name), heard) }).await;
        soon("it has a status", async || {
            tapestry
                .get(&format!("etcdbackups/{name}"))
                .await
                .get("status")
                .cloned()
        })
        .await;
        elapsed
    };
    for _ in 0..RUNS {
        exists.ours.push(p99(until_it_exists).await);
        exists
            .floor
            .push(p99(async |name| seconds(direct.create(name)).await).await);
    }
    exists.print(
        "POST until the resource exists in Kubernetes, p99",
        "ms",
        Target::AtMost(4.0),
    );

    // The API alone: on two cores, the workers would put the baseline's work on top of it.
    tapestry.kill();
    let api = tapestry.replica(&[("TAPESTRY_COMPONENTS", "api")]).await;
    let rest = Collection::rest(&api);
    for numbers in [0..3400, 3400..6700, 6700..10_000] {
        creates
            .ours
            .push(rest.creates_a_second(numbers.clone()).await);
        creates.floor.push(direct.creates_a_second(numbers).await);
    }
    let any = || format!("/b{}", fastrand::usize(..10_000));
    for _ in 0..RUNS {
        gets.ours.push(rest.reads_a_second(any).await);
        gets.floor.push(direct.reads_a_second(any).await);
        lists
            .ours
            .push(rest.reads_a_second(|| format!("?{}", rest.page)).await);
        lists
            .floor
            .push(direct.reads_a_second(|| format!("?{}", direct.page)).await);
    }
    gets.print("GET one of 10,000", "a second", Target::AtLeast(5.0));
    lists.print("List 100 of 10,000", "a second", Target::AtLeast(5.0));
    creates.print(
        "Accepted creates, durable",
        "a second",
        Target::AtLeast(1.5),
    );
}

/// From the first POST until every operation has ended. One run of each size.
pub async fn resources() {
    for count in [1000, 10_000] {
        let (_host, tapestry) = installation().await;
        let newest_open =
            "SELECT id FROM operations WHERE finished_at IS NULL ORDER BY id DESC LIMIT 1";
        let work = async {
            Collection::rest(&tapestry).creates_a_second(0..count).await;
            let began = Instant::now();
            while let Some(id) = Some(tapestry.sql(newest_open).await).filter(|id| !id.is_empty()) {
                tapestry.get(&format!("/operations/{id}?wait=60s")).await;
                assert!(
                    began.elapsed() < 5 * PATIENCE,
                    "gave up waiting until every operation has ended"
                );
            }
        };
        note_cost(
            &format!("Carrying out {count} resources"),
            &[cost(&tapestry, work).await],
        );
        assert_eq!(
            tapestry.sql("SELECT DISTINCT state FROM operations").await,
            "Succeeded"
        );
    }
}
