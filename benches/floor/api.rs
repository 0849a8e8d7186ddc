//! The REST API beside kube-apiserver, through the same HTTP client. The resources are suspended
//! backup schedules, which start no pods.

use std::{ops::Range, time::Instant};

use futures::{StreamExt, future::join_all, stream};
use reqwest::RequestBuilder;

use crate::{
    contenders::{Contender, turns},
    harness::*,
    measure::{RUNS, poll, quantile, seconds, wait_until_quiet},
    report::{Runs, Target},
    setup::installation,
};

const CLIENTS: usize = 32;
/// How many resources there are to read.
const STORED: usize = 10_000;
const CREATES_PER_TURN: usize = 2000;

fn schedule(name: &str) -> Value {
    json!({
        "apiVersion": "etcd.etcd.io/v1alpha1",
        "kind": "EtcdBackup",
        "metadata": {"name": name, "labels": {"team": "shop"}},
        "spec": {
            "clusterName": "orders",
            "schedule": "0 3 * * *",
            "suspend": true,
            "retentionPolicy": {"maxBackups": 7},
            "storageType": "S3",
            "s3": {
                "bucket": "backups",
                "endpoint": variable("SANDBOX_S3_ENDPOINT"),
                "credentialsSecret": "s3",
            },
        },
    })
}

/// A collection of EtcdBackups, at Tapestry or at an API server.
pub struct Collection {
    http: reqwest::Client,
    url: String,
    token: String,
    /// The query that asks for 100 items.
    page_query: &'static str,
}

impl Collection {
    pub fn rest(tapestry: &Tapestry) -> Self {
        let namespace = &tapestry.namespace;
        Self {
            http: reqwest::Client::new(),
            url: format!("{}/api/v1/namespaces/{namespace}/etcdbackups", tapestry.url),
            token: tapestry.token.clone(),
            page_query: "pageSize=100",
        }
    }

    /// In a namespace that no Tapestry serves.
    async fn direct(host: &ExtraCluster) -> Self {
        host.kube.namespace("direct").await;
        let kubeconfig = std::fs::read_to_string(&host.path).unwrap();
        let kubeconfig: Value = serde_json::from_str(&kubeconfig).unwrap();
        let server = kubeconfig["clusters"][0]["cluster"]["server"].text();

        let ca = std::fs::read(format!("{}/ca.crt", pki_folder())).unwrap();
        let http = reqwest::Client::builder()
            .tls_certs_only([reqwest::Certificate::from_pem(&ca).unwrap()])
            .http1_only()
            .build()
            .unwrap();
        Self {
            http,
            url: format!("{server}/apis/etcd.etcd.io/v1alpha1/namespaces/direct/etcdbackups"),
            token: kubeconfig["users"][0]["user"]["token"].text().into(),
            page_query: "limit=100",
        }
    }

    /// The request must succeed, and its whole reply is read.
    async fn send(&self, request: RequestBuilder) {
        let reply = request.bearer_auth(&self.token).send().await.unwrap();
        reply.error_for_status().unwrap().bytes().await.unwrap();
    }

    async fn create(&self, name: &str) {
        let request = self.http.post(&self.url).json(&schedule(name));
        self.send(request).await;
    }

    pub async fn creates_a_second(&self, numbers: Range<usize>) -> f64 {
        let count = numbers.len() as f64;
        let create = async |number: usize| self.create(&format!("b{number}")).await;
        let creates = stream::iter(numbers).for_each_concurrent(CLIENTS, create);
        count / seconds(creates).await
    }

    async fn gets_a_second(&self) -> f64 {
        let any_name = || format!("/b{}", fastrand::usize(..STORED));
        self.reads_a_second(any_name).await
    }

    async fn lists_a_second(&self) -> f64 {
        let first_page = || format!("?{}", self.page_query);
        self.reads_a_second(first_page).await
    }

    /// Reads for three seconds. `suffix` gives what each request adds to the collection's URL.
    async fn reads_a_second(&self, suffix: impl Fn() -> String) -> f64 {
        let began = Instant::now();
        let client = async || {
            let mut count = 0.0;
            while began.elapsed().as_secs() < 3 {
                let url = format!("{}{}", self.url, suffix());
                self.send(self.http.get(url)).await;
                count += 1.0;
            }
            count
        };

        let counts: Vec<f64> = join_all((0..CLIENTS).map(|_| client())).await;
        counts.iter().sum::<f64>() / began.elapsed().as_secs_f64()
    }
}

pub async fn requests() {
    let (host, today) = installation(Program::current()).await;
    let (released_host, released) = installation(Program::released()).await;
    let direct = Collection::direct(&host).await;

    let mut latencies = Runs::default();
    for contender in turns(RUNS) {
        wait_until_quiet().await;
        let milliseconds = match contender {
            Contender::Today => p99_until_applied(&today).await,
            Contender::Released => p99_until_applied(&released).await,
            Contender::Baseline => p99(async |name| seconds(direct.create(name)).await).await,
        };
        latencies.add(contender, milliseconds);
    }
    latencies.print(
        "POST until the resource exists in Kubernetes, p99",
        "ms",
        Target::AtMost(4.0),
    );

    // The API alone: on two cores, the workers would put the baseline's work on top of it.
    today.kill();
    released.kill();
    drop(released_host);
    let only_api = [("TAPESTRY_COMPONENTS", "api")];
    let today = today.replica(&only_api).await;
    let released = released.replica(&only_api).await;
    let collections = Collections {
        today: Collection::rest(&today),
        released: Collection::rest(&released),
        direct,
    };
    compare_throughput(&collections).await;
}

async fn p99_until_applied(tapestry: &Tapestry) -> f64 {
    let rest = Collection::rest(tapestry);
    let events = tapestry.kube.watch(&tapestry.resource("etcdbackups")).await;
    let events = tokio::sync::Mutex::new(events);

    let create = async |name: &str| {
        let appears = async { while !events.lock().await.next().await.unwrap().contains(name) {} };
        let elapsed = seconds(async { tokio::join!(rest.create(name), appears) }).await;
        wait_for_status(tapestry, name).await;
        elapsed
    };
    p99(create).await
}

/// The 99th percentile, in milliseconds, of the seconds that `create` reports for a new name. Each
/// create begins when the last has returned.
async fn p99(create: impl AsyncFn(&str) -> f64) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..200 {
        samples.push(1000.0 * create(&unique("p")).await);
    }
    quantile(&samples, 0.99)
}

/// Keeps the work that one create sets off out of the next one's time.
async fn wait_for_status(tapestry: &Tapestry, name: &str) {
    let path = format!("etcdbackups/{name}");
    let status = async || tapestry.get(&path).await.get("status").cloned();
    poll("it has a status", status).await;
}

struct Collections {
    today: Collection,
    released: Collection,
    direct: Collection,
}

impl Collections {
    async fn give_turn(&self, contender: Contender) -> &Collection {
        wait_until_quiet().await;
        match contender {
            Contender::Today => &self.today,
            Contender::Released => &self.released,
            Contender::Baseline => &self.direct,
        }
    }
}

async fn compare_throughput(collections: &Collections) {
    let mut creates = Runs::default();
    let mut create = async |(turn, contender): (usize, Contender)| {
        let first = turn / 3 * CREATES_PER_TURN;
        let collection = collections.give_turn(contender).await;
        let rate = collection.creates_a_second(first..first + CREATES_PER_TURN);
        creates.add(contender, rate.await);
    };
    let rounds_to_fill = STORED / CREATES_PER_TURN;
    let mut create_turns = turns(rounds_to_fill).enumerate();
    for turn in create_turns.by_ref().take(3 * rounds_to_fill) {
        create(turn).await;
    }

    let mut gets = Runs::default();
    let mut lists = Runs::default();
    for contender in turns(RUNS) {
        let collection = collections.give_turn(contender).await;
        gets.add(contender, collection.gets_a_second().await);
        lists.add(contender, collection.lists_a_second().await);
    }

    // The rounds that `REPEAT` adds come last, so that the reads meet no more than `STORED`.
    for turn in create_turns {
        create(turn).await;
    }

    gets.print("GET one of 10,000", "a second", Target::AtLeast(7.0));
    lists.print("List 100 of 10,000", "a second", Target::AtLeast(5.0));
    creates.print(
        "Accepted creates, durable",
        "a second",
        Target::AtLeast(2.5),
    );
}
