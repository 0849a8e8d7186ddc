//! Fills etcd with values of about 3 kB.

use etcd_client::{Txn, TxnOp};
use fastrand::Rng;

use crate::harness::*;

pub const MEGABYTE: i64 = 1_000_000;

pub type MakeValue = fn(&mut Rng) -> Vec<u8>;

pub async fn fill_to(etcd: &Etcd<'_>, random: &mut Rng, bytes: i64, value: MakeValue) {
    let mut client = etcd.client().await;
    while client.status().await.unwrap().db_size() < bytes {
        let mut puts = Vec::new();
        for _ in 0..128 {
            let key = format!("pods/{:016x}", random.u64(..));
            puts.push(TxnOp::put(key, value(random), None));
        }
        client.txn(Txn::new().and_then(puts)).await.unwrap();
    }
}

/// Like a pod: the same field names everywhere, and IDs that never repeat.
pub fn pod_like_value(random: &mut Rng) -> Vec<u8> {
    let containers: Vec<_> = (0..6).map(|number| container(number, random)).collect();
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": random_id(random), "uid": random_id(random)},
        "spec": {"containers": containers},
    });
    pod.to_string().into_bytes()
}

fn container(number: usize, random: &mut Rng) -> Value {
    json!({
        "name": format!("worker-{number}"),
        "image": format!("registry.example.com/shop/worker@sha256:{}", random_id(random)),
        "args": ["--listen=0.0.0.0:8080", "--log-level=info"],
        "imagePullPolicy": "IfNotPresent",
        "resources": {
            "limits": {"cpu": "2", "memory": "512Mi"},
            "requests": {"cpu": "100m", "memory": "128Mi"},
        },
        "volumeMounts": [{
            "name": "token",
            "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
            "readOnly": true,
        }],
        "terminationMessagePath": "/dev/termination-log",
        "containerID": format!("containerd://{}", random_id(random)),
    })
}

fn random_id(random: &mut Rng) -> String {
    format!("{:032x}", random.u128(..))
}

/// Like an encrypted Secret: it does not compress.
pub fn random_value(random: &mut Rng) -> Vec<u8> {
    let mut value = vec![0; 3000];
    random.fill(&mut value);
    value
}
