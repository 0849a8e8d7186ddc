//! Steps that several benchmarks share.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use etcd_client::{Certificate, Client, ConnectOptions, Identity, TlsOptions};
use futures::future::join_all;
use tokio::time::{sleep, timeout};

use crate::{harness::*, measure::poll};

/// How many objects a baseline writes at a time.
pub const WRITERS: usize = 16;

/// A Tapestry whose workers run, on an API server of its own, which has no controllers to add work.
pub async fn installation(program: Program) -> (ExtraCluster, Tapestry) {
    let host = ExtraCluster::start().await;
    let tapestry = Tapestry::start_program(program, &[("KUBECONFIG", &host.path)]).await;
    // A request that is carried out shows that the workers run.
    Bucket::put_keys(&tapestry).await;
    // For five seconds after a CRD is installed, an API server holds each create up for two.
    sleep(Duration::from_secs(5)).await;
    (host, tapestry)
}

/// An object as it was read, without what its API server added.
pub fn as_manifest(object: &Value) -> Value {
    let removal = json!({
        "metadata": {
            "uid": null,
            "resourceVersion": null,
            "creationTimestamp": null,
            "managedFields": null,
            "generation": null,
        },
    });
    merged(object.clone(), removal)
}

/// Waits until `request` has succeeded on each member of the cluster `name`. Each is dialled at
/// its pod's address, with the certificate in the client Secret.
pub async fn all_members_answer(
    tapestry: &Tapestry,
    name: &str,
    size: usize,
    request: impl AsyncFn(Client) -> bool,
) {
    let addresses = pod_addresses(tapestry, name, size).await;
    let options = client_options(tapestry, name).await;

    let ask = async |address: &String| {
        let endpoint = format!("https://{address}:2379");
        let client = Client::connect([endpoint], Some(options.clone()))
            .await
            .ok()?;
        match timeout(Duration::from_millis(500), request(client)).await {
            Ok(true) => Some(()),
            Ok(false) | Err(_) => None,
        }
    };
    join_all(
        addresses
            .iter()
            .map(|address| poll("a member answers", async || ask(address).await)),
    )
    .await;
}

async fn pod_addresses(tapestry: &Tapestry, name: &str, size: usize) -> Vec<String> {
    let selector = format!("app.kubernetes.io/name%3Detcd,tapestry.io/etcd-cluster%3D{name}");
    let pods = tapestry.core(&format!("pods?labelSelector={selector}"));
    poll("the pods have addresses", async || {
        let addresses = tapestry.kube.each(&pods, "/status/podIP").await;
        let assigned = addresses.iter().filter(|ip| !ip.is_empty()).count();
        if assigned == size {
            Some(addresses)
        } else {
            None
        }
    })
    .await
}

async fn client_options(tapestry: &Tapestry, name: &str) -> ConnectOptions {
    let path = tapestry.core(&format!("secrets/{name}-client-tls"));
    let secret = tapestry.kube.get(&path).await;
    let file = |key: &str| BASE64_STANDARD.decode(secret["data"][key].text()).unwrap();

    let tls = TlsOptions::new()
        .domain_name("localhost")
        .ca_certificate(Certificate::from_pem(file("ca.crt")))
        .identity(Identity::from_pem(file("tls.crt"), file("tls.key")));
    ConnectOptions::new().with_tls(tls)
}
