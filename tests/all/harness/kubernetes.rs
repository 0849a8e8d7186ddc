//! Plain JSON calls to a Kubernetes API server, by path.

use futures::{
    AsyncBufReadExt, StreamExt,
    stream::{self, BoxStream, LocalBoxStream},
};
use kube::config::Kubeconfig;
use serde_json::{Value, json};

use super::{commands::run, environment::install_crypto_provider, values::Json, wait::until};

const DOCUMENTED_RIGHTS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/deploy/bound-cluster-rbac.yaml"
);

#[derive(Clone)]
pub struct Kube(kube::Client);

struct Watch {
    kube: Kube,
    path: String,
    events: BoxStream<'static, Value>,
    last_version: Option<String>,
}

impl Watch {
    async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(event) = self.events.next().await {
                let version = event["object"]["metadata"]["resourceVersion"].as_str();
                self.last_version = version.map(str::to_owned);
                return Some(event);
            }
            let resumed = format!(
                "{}&resourceVersion={}",
                self.path,
                self.last_version.take()?
            );
            self.events = self.kube.events(&resumed).await;
        }
    }
}

impl Kube {
    /// `kubeconfig` is the path of a file.
    pub async fn at(kubeconfig: &str) -> Self {
        install_crypto_provider();
        let file = Kubeconfig::read_from(kubeconfig).unwrap();
        let config = kube::Config::from_custom_kubeconfig(file, &Default::default())
            .await
            .unwrap();
        Self(config.try_into().unwrap())
    }

    /// A PATCH is a JSON merge patch. A null `body` sends none.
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
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", media_type)
            .body(body)
            .unwrap();
        self.0.request(request).await
    }

    async fn call_allowing_404(&self, method: &str, path: &str) -> Value {
        match self.call(method, path, &Value::Null).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
            reply => reply.unwrap(),
        }
    }

    /// Null if there is no such object.
    pub async fn get(&self, path: &str) -> Value {
        self.call_allowing_404("GET", path).await
    }

    pub async fn delete(&self, path: &str) {
        self.call_allowing_404("DELETE", path).await;
    }

    pub async fn create(&self, path: &str, object: Value) -> Value {
        self.call("POST", path, &object).await.unwrap()
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Value {
        self.call("PATCH", path, &patch).await.unwrap()
    }

    /// One field of each item of a list, with "" for an item that lacks it.
    pub async fn each(&self, path: &str, pointer: &str) -> Vec<String> {
        let list = self.get(path).await;
        let field = |item: &Value| item.pointer(pointer).map_or("", Json::text).to_owned();
        list["items"].list().iter().map(field).collect()
    }

    pub async fn names(&self, path: &str) -> Vec<String> {
        self.each(path, "/metadata/name").await
    }

    pub async fn until(&self, path: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        until(what, async || self.get(path).await, check).await
    }

    /// Waits until the object exists, and returns it.
    pub async fn until_exists(&self, path: &str) -> Value {
        let what = format!("{path} exists");
        self.until(path, &what, Value::is_object).await
    }

    /// Waits until the object is missing, or the list is empty.
    pub async fn gone(&self, path: &str) {
        let is_gone = |seen: &Value| seen.is_null() || seen["items"] == json!([]);
        self.until(path, &format!("{path} is gone"), is_gone).await;
    }

    /// The events of a collection from now on, a line each.
    pub async fn watch(&self, path: &str) -> LocalBoxStream<'static, String> {
        let list = self.get(&format!("{path}?limit=1")).await;
        let version = list["metadata"]["resourceVersion"].text();
        let uri = format!("{path}?watch=true&resourceVersion={version}");
        let request = http::Request::get(uri).body(vec![]).unwrap();

        let events = self.0.request_stream(request).await.unwrap();
        events.lines().map(Result::unwrap).boxed_local()
    }

    /// Each object of a selection as it is, and then each change of one. `path` has a query.
    /// A busy API server ends a watch that lags, so this goes on from the last event.
    pub async fn follow(&self, path: &str) -> BoxStream<'static, Value> {
        let watch = Watch {
            kube: self.clone(),
            path: path.to_owned(),
            events: self.events(path).await,
            last_version: None,
        };
        let next = async |mut watch: Watch| Some((watch.next().await?, watch));
        stream::unfold(watch, next).boxed()
    }

    async fn events(&self, path: &str) -> BoxStream<'static, Value> {
        let request = http::Request::get(format!("{path}&watch=true"))
            .body(vec![])
            .unwrap();
        let events = self.0.request_stream(request).await.unwrap();
        events
            .lines()
            .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
            .boxed()
    }

    /// Makes a namespace, which may exist already.
    pub async fn namespace(&self, name: &str) {
        let namespace = json!({"metadata": {"name": name}});
        self.call("POST", "/api/v1/namespaces", &namespace)
            .await
            .ok();
    }

    /// Applies the documented rights, and returns a kubeconfig that has those and no more.
    pub async fn least_privilege(&self, kubeconfig: &str) -> Value {
        let apply = ["--kubeconfig", kubeconfig, "apply", "-f", DOCUMENTED_RIGHTS];
        run("kubectl", &apply).await;

        let path = "/api/v1/namespaces/tapestry/serviceaccounts/tapestry/token";
        let request = json!({"spec": {"expirationSeconds": 7200}});
        let issued = self.create(path, request).await;

        let text = std::fs::read_to_string(kubeconfig).unwrap();
        let mut file: Value = serde_json::from_str(&text).unwrap();
        file["users"][0]["user"] = json!({"token": issued["status"]["token"]});
        file
    }
}
