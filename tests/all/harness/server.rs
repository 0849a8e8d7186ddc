use std::{
    collections::BTreeMap,
    fs::File,
    process::{Child, Command, Stdio},
    time::Instant,
};

use parking_lot::Mutex;
use tokio::sync::RwLockReadGuard;

use super::*;

/// The program under test, which is also the sandbox's agent image.
fn program() -> Command {
    Command::new(variable("TAPESTRY_BIN"))
}

pub struct Tapestry {
    pub prefix: String,
    /// The first tenant.
    pub namespace: String,
    pub url: String,
    pub token: String,
    pub kube: Kube,
    pub variables: BTreeMap<String, String>,
    http: reqwest::Client,
    process: Mutex<Option<Child>>,
    nodes: Option<RwLockReadGuard<'static, ()>>,
    is_replica: bool,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub body: Value,
}

impl Reply {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }
}

impl Tapestry {
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    /// `SANDBOX_POSTGRES_URL` and `KUBECONFIG` among the settings choose other servers.
    pub async fn with(settings: &[(&str, &str)]) -> Self {
        let nodes = NODES_IN_USE.read().await;
        let mut tapestry = Self::unshared(settings).await;
        tapestry.nodes = Some(nodes);
        tapestry
    }

    /// Returns once the workers lead and have carried a request out: the Secret `s3`.
    pub async fn at_work(settings: &[(&str, &str)]) -> Self {
        let tapestry = Self::with(settings).await;
        Bucket::put_keys(&tapestry).await;
        tapestry
    }

    /// For a test that holds the nodes alone, or uses none.
    pub async fn unshared(settings: &[(&str, &str)]) -> Self {
        rustls::crypto::aws_lc_rs::default_provider()
            .install_default()
            .ok();
        let prefix = unique("t");
        let given = |name: &str| {
            settings
                .iter()
                .find(|(key, _)| *key == name)
                .map_or_else(|| variable(name), |(_, value)| value.to_string())
        };
        let postgres = given("SANDBOX_POSTGRES_URL");
        run(
            "psql",
            &[&postgres, "-c", &format!("CREATE DATABASE {prefix}")],
        )
        .await;
        let own = [
            (
                "DATABASE_URL",
                format!("{}/{prefix}", postgres.rsplit_once('/').unwrap().0),
            ),
            ("KUBECONFIG", given("KUBECONFIG")),
            (
                "TAPESTRY_JWT_SECRET",
                "a secret of thirty-two bytes or more".into(),
            ),
            (
                "TAPESTRY_ENCRYPTION_KEY",
                "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=".into(),
            ),
            ("TAPESTRY_NAMESPACE", format!("{prefix}-system")),
            ("TAPESTRY_TENANT_NAMESPACES", format!("{prefix}-*")),
            ("TAPESTRY_DIAL", "direct".into()),
            ("TAPESTRY_LOG_FORMAT", "text".into()),
        ];
        Self::launch(
            prefix,
            own.map(|(name, value)| (name.into(), value)).into(),
            settings,
            false,
        )
        .await
    }

    /// Another process of the same installation.
    pub async fn replica(&self, settings: &[(&str, &str)]) -> Self {
        Self::launch(self.prefix.clone(), self.variables.clone(), settings, true).await
    }

    async fn launch(
        prefix: String,
        mut variables: BTreeMap<String, String>,
        settings: &[(&str, &str)],
        is_replica: bool,
    ) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        variables.extend(
            settings
                .iter()
                .chain(&[("TAPESTRY_LISTEN", address.as_str())])
                .map(|(name, value)| (name.to_string(), value.to_string())),
        );
        let (kube, http) = (
            Kube::at(&variables["KUBECONFIG"]).await,
            reqwest::Client::new(),
        );
        let (namespace, url) = (format!("{prefix}-a"), format!("http://{address}"));
        let mut tapestry = Self {
            prefix,
            namespace,
            url,
            token: String::new(),
            kube,
            variables,
            http,
            process: Mutex::default(),
            nodes: None,
            is_replica,
        };
        tapestry.token = tapestry.token_for(&["admin"]);
        tapestry.resume().await;
        tapestry
    }

    pub fn log_path(&self) -> String {
        format!(
            "{}/log/tapestry-{}.log",
            variable("SANDBOX_STATE"),
            self.prefix
        )
    }

    pub async fn resume(&self) {
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.log_path())
            .unwrap();
        *self.process.lock() = Some(
            program()
                .arg("serve")
                .envs(&self.variables)
                .stdout(Stdio::null())
                .stderr(log)
                .spawn()
                .unwrap(),
        );
        until(
            "Tapestry is ready",
            async || {
                self.http
                    .get(format!("{}/readyz", self.url))
                    .send()
                    .await
                    .map(|reply| reply.status())
            },
            |status| status.as_ref().is_ok_and(|status| *status == 200),
        )
        .await
        .unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.process.lock().as_ref().unwrap().id()
    }

    pub async fn signal(&self, signal: &str) {
        shell(&format!("kill -{signal} {}", self.pid())).await;
    }

    pub fn kill(&self) {
        if let Some(mut process) = self.process.lock().take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn lease(&self) -> String {
        format!(
            "/apis/coordination.k8s.io/v1/namespaces/{}-system/leases/tapestry-manager",
            self.prefix
        )
    }

    /// `kill -9`, and the Lease is given up so that the next process need not wait for it.
    pub async fn stop(&self) {
        self.kill();
        self.kube.delete(&self.lease()).await;
    }

    pub async fn crash(&self) {
        self.stop().await;
        self.resume().await;
    }

    pub fn token_for(&self, roles: &[&str]) -> String {
        let output = program()
            .args(["token", "--subject", roles[0], "--role"])
            .args(roles)
            .envs(&self.variables)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    pub async fn sql(&self, statement: &str) -> String {
        run(
            "psql",
            &[&self.variables["DATABASE_URL"], "-Atc", statement],
        )
        .await
    }

    pub async fn metrics(&self) -> String {
        self.http
            .get(format!("{}/metrics", self.url))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    }

    /// A path with no leading slash is in the first tenant's namespace.
    pub fn request(&self, method: &str, path: &str) -> reqwest::RequestBuilder {
        let path = if path.starts_with('/') {
            path.into()
        } else {
            format!("/namespaces/{}/{path}", self.namespace)
        };
        self.http.request(
            method.parse().unwrap(),
            format!("{}/api/v1{path}", self.url),
        )
    }

    pub async fn send(&self, request: reqwest::RequestBuilder) -> Reply {
        let mut request = request.build().unwrap();
        request
            .headers_mut()
            .entry("authorization")
            .or_insert(format!("Bearer {}", self.token).parse().unwrap());
        let reply = self.http.execute(request).await.unwrap();
        Reply {
            status: reply.status().as_u16(),
            headers: reply.headers().clone(),
            body: reply.json().await.unwrap_or_default(),
        }
    }

    pub async fn call(&self, method: &str, path: &str, body: Value) -> Reply {
        let request = self.request(method, path);
        self.send(if body.is_null() {
            request
        } else {
            request.json(&body)
        })
        .await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null).await.body
    }

    pub async fn until(&self, path: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        until(what, async || self.get(path).await, check).await
    }

    /// Gives the path of the operation.
    pub async fn submit(&self, method: &str, path: &str, body: Value) -> String {
        format!(
            "/operations/{}",
            self.call(method, path, body).await.expect(202)["id"].text()
        )
    }

    pub async fn ended(&self, operation: &str) -> Value {
        let began = Instant::now();
        loop {
            let seen = self.get(&format!("{operation}?wait=5s")).await;
            if seen["finishedAt"].is_string() {
                return seen;
            }
            assert!(
                began.elapsed() < PATIENCE,
                "the operation did not end: {seen}"
            );
        }
    }

    pub async fn succeeded(&self, operation: &str) -> Value {
        let ended = self.ended(operation).await;
        assert_eq!(ended["state"], "Succeeded", "{ended}");
        ended
    }

    pub async fn failed(&self, operation: &str, words: &str) {
        let ended = self.ended(operation).await;
        assert!(
            ended["state"] == "Failed" && ended["message"].says(words),
            "wanted {words:?}: {ended}"
        );
    }

    pub async fn done(&self, method: &str, path: &str, body: Value) -> Value {
        self.succeeded(&self.submit(method, path, body).await).await
    }

    pub async fn order(&self, path: &str, spec: Value) -> String {
        self.submit("PUT", path, json!({"spec": spec})).await
    }

    /// Makes a resource, waits for that to succeed, and gives it.
    pub async fn make(&self, path: &str, spec: Value) -> Value {
        self.succeeded(&self.order(path, spec).await).await;
        self.get(path).await
    }

    pub async fn delete(&self, path: &str) {
        self.done("DELETE", path, Value::Null).await;
    }

    pub async fn secret(&self, name: &str, values: Value) {
        self.done(
            "PUT",
            &format!("secrets/{name}"),
            json!({"stringData": values}),
        )
        .await;
    }

    /// The Kubernetes path of what REST has at `path`.
    pub fn resource(&self, path: &str) -> String {
        format!(
            "/apis/etcd.etcd.io/v1alpha1/namespaces/{}/{path}",
            self.namespace
        )
    }

    pub fn core(&self, path: &str) -> String {
        format!("/api/v1/namespaces/{}/{path}", self.namespace)
    }

    pub async fn kubectl(&self, arguments: &str, input: &str) -> Result<String, String> {
        let line = format!(
            "--kubeconfig {} -n {} {arguments}",
            self.variables["KUBECONFIG"], self.namespace
        );
        try_run("kubectl", &line.split(' ').collect::<Vec<_>>(), input).await
    }
}

impl Drop for Tapestry {
    /// What a test leaves running would slow the others down.
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("Tapestry's log is {}", self.log_path());
        }
        if !self.is_replica {
            Command::new("kubectl")
                .args([
                    "delete",
                    "statefulsets,jobs",
                    "--all",
                    "--wait=false",
                    "-n",
                    &self.namespace,
                ])
                .output()
                .ok();
        }
    }
}
