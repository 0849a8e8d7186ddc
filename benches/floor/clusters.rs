//! Creating, upgrading and keeping etcd clusters.

use std::time::{Duration, Instant};

use base64::{Engine, prelude::BASE64_STANDARD};
use etcd_client::{Certificate, Client, ConnectOptions, Identity, TlsOptions};
use futures::{StreamExt, future::join_all, stream};

use crate::{harness::*, measure::*};

/// In the order in which the baseline creates them.
const KINDS: [(&str, &str); 6] = [
    ("/api/v1", "secrets"),
    ("/api/v1", "configmaps"),
    ("/api/v1", "services"),
    ("/apis/policy/v1", "poddisruptionbudgets"),
    ("/api/v1", "persistentvolumeclaims"),
    ("/apis/apps/v1", "statefulsets"),
];

/// Each member is dialled at its pod's address, with the certificate in the client Secret.
pub async fn all_answer(
    tapestry: &Tapestry,
    name: &str,
    size: usize,
    request: impl AsyncFn(Client) -> bool,
) {
    let pods = tapestry.core(&format!(
        "pods?labelSelector=app.kubernetes.io/name%3Detcd,tapestry.io/etcd-cluster%3D{name}"
    ));
    let addresses = soon("the pods have addresses", async || {
        Some(tapestry.kube.each(&pods, "/status/podIP").await)
            .filter(|all| all.iter().filter(|address| !address.is_empty()).count() == size)
    })
    .await;
    let secret = tapestry
        .kube
        .get(&tapestry.core(&format!("secrets/{name}-client-tls")))
        .await;
    let file = |name: &str| BASE64_STANDARD.decode(secret["data"][name].text()).unwrap();
    let tls = TlsOptions::new()
        .domain_name("localhost")
        .ca_certificate(Certificate::from_pem(file("ca.crt")));
    let options = ConnectOptions::new()
        .with_tls(tls.identity(Identity::from_pem(file("tls.crt"), file("tls.key"))));
    let answers = async |address: &String| {
        let client = Client::connect([format!("https://{address}:2379")], Some(options.clone()))
            .await
            .ok()?;
        tokio::time::timeout(Duration::from_millis(500), request(client))
            .await
            .ok()?
            .then_some(())
    };
    join_all(
        addresses
            .iter()
            .map(|address| soon("a member answers", async || answers(address).await)),
    )
    .await;
}

/// A cluster's objects as they were before it formed, each with the path to create it at.
async fn rendered(etcd: &Etcd<'_>) -> Vec<(String, Value)> {
    let (tapestry, mut objects) = (etcd.tapestry, Vec::new());
    let members = etcd.status().await["members"].list().to_vec();
    let peers: Vec<_> = members
        .iter()
        .map(|member| format!("{}={}", member["name"].text(), member["peerURL"].text()))
        .collect();
    for (group, plural) in KINDS {
        let path = format!("{group}/namespaces/{}/{plural}", tapestry.namespace);
        for object in tapestry
            .kube
            .get(&format!(
                "{path}?labelSelector=tapestry.io/etcd-cluster%3D{}",
                etcd.name
            ))
            .await["items"]
            .list()
        {
            let mut object = merged(
                as_manifest(object),
                json!({"metadata": {"annotations": null, "finalizers": null}, "status": null}),
            );
            if let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut) {
                spec.retain(|field, value| {
                    field != "volumeName" && (!field.starts_with("clusterIP") || value.says("None"))
                });
            }
            if object["data"]["state"].is_string() {
                object["data"]["state"] = "new".into();
                members.iter().for_each(|member| {
                    object["data"][member["name"].text()] = peers.join(",").into()
                });
            }
            objects.push((path.clone(), object));
        }
    }
    objects
}

pub async fn create() {
    let (tapestry, mut runs) = (Tapestry::at_work(&[]).await, Runs::default());
    let put = async |mut client: Client| client.put("k", "v", None).await.is_ok();
    // An election takes one to two seconds at random, so this row needs more runs than the others.
    for run in 0..3 * RUNS {
        let etcd = Etcd::named(&tapestry, &format!("c{run}"));
        let order = async {
            tokio::join!(
                tapestry.order(&etcd.path, json!({})),
                all_answer(&tapestry, &etcd.name, 3, put)
            )
        };
        runs.ours.push(seconds(order).await);
        etcd.whole(&[]).await;
        let objects = rendered(&etcd).await;
        tapestry.delete(&etcd.path).await;

        tapestry.stop().await;
        let by_hand = async {
            for kind in objects.chunk_by(|one, other| one.0 == other.0) {
                join_all(
                    kind.iter()
                        .map(|(path, object)| tapestry.kube.create(path, object.clone())),
                )
                .await;
            }
        };
        runs.floor.push(
            seconds(async { tokio::join!(by_hand, all_answer(&tapestry, &etcd.name, 3, put)) })
                .await,
        );
        let all = KINDS.map(|(_, plural)| plural).join(",");
        tapestry
            .kubectl(
                &format!("delete {all} -l tapestry.io/etcd-cluster={}", etcd.name),
                "",
            )
            .await
            .unwrap();
        tapestry.resume().await;
        Bucket::put_keys(&tapestry).await;
    }
    runs.print(
        "A 3-member TLS cluster, until all take a write",
        "s",
        Target::AtMost(1.3),
    );
}

/// A write goes to the client Service every 10 ms, whether or not the last one has been answered.
pub async fn upgrade() {
    let (tapestry, versions, mut runs) = (Tapestry::start().await, versions(), Runs::default());
    for run in 0..RUNS {
        let etcd = Etcd::create(
            &tapestry,
            &format!("u{run}"),
            json!({"version": versions[1]}),
        )
        .await;
        let (client, mut ticks) = (
            etcd.client().await,
            tokio::time::interval(Duration::from_millis(10)),
        );
        let upgraded = Box::pin(etcd.change(json!({"version": versions[2]})));
        let writes = stream::poll_fn(|context| ticks.poll_tick(context).map(Some))
            .take_until(upgraded)
            .map(|_| {
                let mut client = client.clone();
                async move {
                    client
                        .put("k", "v", None)
                        .await
                        .ok()
                        .map(|_| Instant::now())
                }
            });
        let acknowledged: Vec<_> = writes
            .buffer_unordered(2000)
            .filter_map(async |at| at)
            .collect()
            .await;
        runs.ours.push(
            acknowledged
                .windows(2)
                .map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1000.0)
                .fold(0.0, f64::max),
        );
        runs.floor.push(1000.0);
        tapestry.delete(&etcd.path).await;
    }
    runs.print(
        "Longest write gap in a rolling upgrade, against the election timeout",
        "ms",
        Target::AtMost(0.5),
    );
}

pub async fn idle() {
    const WINDOW: f64 = 60.0;
    let tapestry = Tapestry::start().await;
    let paths: Vec<_> = (0..30)
        .map(|number| format!("etcdclusters/i{number}"))
        .collect();
    stream::iter(&paths)
        .for_each_concurrent(5, async |path| drop(tapestry.make(path, json!({})).await))
        .await;
    let used = async || {
        let metrics = tapestry.metrics().await;
        let requests = |of: fn(&str) -> bool| -> f64 {
            let lines = metrics.lines().filter(|line| {
                line.starts_with("tapestry_kubernetes_requests_total") && !line.contains("leases")
            });
            lines
                .filter(|line| of(line))
                .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
                .sum()
        };
        [
            cpu_seconds(tapestry.pid()),
            requests(|line| line.contains("\"GET\"")),
            requests(|line| !line.contains("\"GET\"")),
        ]
    };
    let before = used().await;
    tokio::time::sleep(Duration::from_secs_f64(WINDOW)).await;
    let after = used().await;
    let [cpu, reads, writes] = [0, 1, 2].map(|part| (after[part] - before[part]) / WINDOW);
    let memory = peak_mebibytes(tapestry.pid()).unwrap();
    note(
        "30 idle 3-member clusters",
        format!(
            "{:.1}% of a core, {memory:.0} MiB, {reads:.1} reads and {writes:.2} writes a second to Kubernetes",
            cpu * 100.0
        ),
    );
    join_all(paths.iter().map(|path| tapestry.delete(path))).await;
}
