use futures::{AsyncBufReadExt, StreamExt, stream::LocalBoxStream};
use kube::config::Kubeconfig;

use super::*;

pub const NODES: &str = "/api/v1/nodes";
pub const CSI_NODES: &str = "/apis/storage.k8s.io/v1/csinodes";
pub const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

/// Plain JSON calls to an API server.
#[derive(Clone)]
pub struct Kube(kube::Client);

impl Kube {
    pub async fn at(kubeconfig: &str) -> Self {
        rustls::crypto::aws_lc_rs::default_provider()
            .install_default()
            .ok();
        let config = kube::Config::from_custom_kubeconfig(
            Kubeconfig::read_from(kubeconfig).unwrap(),
            &Default::default(),
        )
        .await
        .unwrap();
        Self(config.try_into().unwrap())
    }

    pub async fn call(&self, method: &str, path: &str, body: &Value) -> Result<Value, kube::Error> {
        let media_type = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let body = if body.is_null() {
            vec![]
        } else {
            body.to_string().into_bytes()
        };
        self.0
            .request(
                http::Request::builder()
                    .method(method)
                    .uri(path)
                    .header("content-type", media_type)
                    .body(body)
                    .unwrap(),
            )
            .await
    }

    async fn unless_missing(&self, method: &str, path: &str) -> Value {
        match self.call(method, path, &Value::Null).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
            answer => answer.unwrap(),
        }
    }

    /// Null if there is no such thing.
    pub async fn get(&self, path: &str) -> Value {
        self.unless_missing("GET", path).await
    }

    pub async fn delete(&self, path: &str) {
        self.unless_missing("DELETE", path).await;
    }

    pub async fn create(&self, path: &str, object: Value) -> Value {
        self.call("POST", path, &object).await.unwrap()
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Value {
        self.call("PATCH", path, &patch).await.unwrap()
    }

    /// One field of each item of a list.
    pub async fn each(&self, path: &str, pointer: &str) -> Vec<String> {
        self.get(path).await["items"]
            .list()
            .iter()
            .map(|item| item.pointer(pointer).map_or("", Json::text).to_owned())
            .collect()
    }

    pub async fn names(&self, path: &str) -> Vec<String> {
        self.each(path, "/metadata/name").await
    }

    pub async fn until(&self, path: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        until(what, async || self.get(path).await, check).await
    }

    /// The events of a collection from now on, a line each.
    pub async fn watch(&self, path: &str) -> LocalBoxStream<'static, String> {
        let now = self.get(&format!("{path}?limit=1")).await["metadata"]["resourceVersion"]
            .text()
            .to_owned();
        let request = http::Request::get(format!("{path}?watch=true&resourceVersion={now}"))
            .body(vec![])
            .unwrap();
        self.0
            .request_stream(request)
            .await
            .unwrap()
            .lines()
            .map(Result::unwrap)
            .boxed_local()
    }

    pub async fn gone(&self, path: &str) {
        self.until(path, &format!("{path} is gone"), |seen| {
            seen.is_null() || seen["items"] == json!([])
        })
        .await;
    }

    pub async fn namespace(&self, name: &str) {
        self.call(
            "POST",
            "/api/v1/namespaces",
            &json!({"metadata": {"name": name}}),
        )
        .await
        .ok();
    }

    /// Applies the documented rights, and gives a kubeconfig that has those and no more.
    pub async fn least_privilege(&self, kubeconfig: &str) -> Value {
        run(
            "kubectl",
            &[
                "--kubeconfig",
                kubeconfig,
                "apply",
                "-f",
                concat!(
                    env!("CARGO_MANIFEST_DIR"),
                    "/deploy/bound-cluster-rbac.yaml"
                ),
            ],
        )
        .await;
        let token = self
            .create(
                "/api/v1/namespaces/tapestry/serviceaccounts/tapestry/token",
                json!({"spec": {"expirationSeconds": 7200}}),
            )
            .await;
        let mut file: Value =
            serde_json::from_str(&std::fs::read_to_string(kubeconfig).unwrap()).unwrap();
        file["users"][0]["user"] = json!({"token": token["status"]["token"]});
        file
    }
}

/// An API server of its own, with no controllers.
pub struct ExtraCluster {
    pub name: String,
    pub path: String,
    pub kube: Kube,
}

impl ExtraCluster {
    pub async fn start() -> Self {
        let name = unique("c");
        let path = sandbox(&["cluster", &name]).await;
        Self {
            name,
            kube: Kube::at(&path).await,
            path,
        }
    }

    pub async fn kubeconfig(&self) -> Value {
        self.kube.least_privilege(&self.path).await
    }

    pub async fn signal(&self, signal: &str) {
        sandbox(&["signal", &self.name, signal]).await;
    }

    pub async fn resume(&self) {
        sandbox(&["cluster", &self.name]).await;
    }
}

impl Drop for ExtraCluster {
    fn drop(&mut self) {
        std::process::Command::new(variable("SANDBOX"))
            .args(["signal", &self.name, "KILL"])
            .output()
            .ok();
    }
}

pub fn node(name: &str) -> Value {
    let ready = json!({"type": "Ready", "status": "True", "reason": "KubeletReady"});
    json!({"metadata": {"name": name, "labels": {"node-type": "worker"}}, "status": {"capacity": {"cpu": "4"}, "allocatable": {"cpu": "3"}, "conditions": [ready]}})
}

pub fn csi_node(name: &str, drivers: Value) -> Value {
    json!({"metadata": {"name": name}, "spec": {"drivers": drivers}})
}
