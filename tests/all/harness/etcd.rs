use std::sync::Arc;

use etcd_client::{Certificate, Client, ConnectOptions, GetOptions, Identity, TlsOptions};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::*;

/// An etcd cluster of the first tenant's.
pub struct Etcd<'a> {
    pub tapestry: &'a Tapestry,
    pub name: String,
    pub path: String,
}

impl<'a> Etcd<'a> {
    pub fn named(tapestry: &'a Tapestry, name: &str) -> Self {
        Self {
            tapestry,
            name: name.into(),
            path: format!("etcdclusters/{name}"),
        }
    }

    pub async fn create(tapestry: &'a Tapestry, name: &str, spec: Value) -> Self {
        let etcd = Self::named(tapestry, name);
        tapestry.make(&etcd.path, spec).await;
        etcd
    }

    pub async fn status(&self) -> Value {
        self.tapestry.get(&self.path).await["status"].clone()
    }

    pub async fn until(&self, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        self.tapestry.until(&self.path, what, check).await
    }

    /// Waits until it is at rest with all its members, and none of `without`.
    pub async fn whole(&self, without: &[String]) {
        let has_none = |seen: &Value| {
            seen["status"]["members"]
                .list()
                .iter()
                .all(|member| !without.iter().any(|name| member["name"] == **name))
        };
        self.until("it is whole", |seen| {
            seen.condition("Ready")["status"] == "True"
                && seen.condition("Progressing")["status"] == "False"
                && has_none(seen)
        })
        .await;
    }

    pub async fn begin(&self, spec: Value) -> String {
        self.tapestry
            .submit("PATCH", &self.path, json!({"spec": spec}))
            .await
    }

    pub async fn change(&self, spec: Value) -> Value {
        self.tapestry.succeeded(&self.begin(spec).await).await;
        self.status().await
    }

    pub async fn act(&self, action: &str) {
        self.tapestry
            .done("POST", &format!("{}/{action}", self.path), Value::Null)
            .await;
    }

    /// The members' names, the leader's last.
    pub async fn members(&self) -> Vec<String> {
        let mut members = self.status().await["members"].list().to_vec();
        members.sort_by_key(|member| member["role"] == "Leader");
        members
            .iter()
            .map(|member| member["name"].text().into())
            .collect()
    }

    pub async fn owned(&self, plural: &str, pointer: &str) -> Vec<String> {
        self.tapestry
            .kube
            .each(
                &self.tapestry.core(&format!(
                    "{plural}?labelSelector=tapestry.io/etcd-cluster%3D{}",
                    self.name
                )),
                pointer,
            )
            .await
    }

    pub async fn volume(&self, member: &str) -> String {
        let claim = self
            .tapestry
            .kube
            .get(
                &self
                    .tapestry
                    .core(&format!("persistentvolumeclaims/{member}")),
            )
            .await;
        assert!(claim["metadata"]["uid"].is_string());
        format!(
            "{}/volumes/{}",
            variable("SANDBOX_STATE"),
            claim["metadata"]["uid"].text()
        )
    }

    pub async fn kill(&self, member: &str) {
        sandbox(&["kill-pod", &self.tapestry.namespace, &format!("{member}-0")]).await;
    }

    /// Keeps a member down with its data intact: etcd may not enter its folder.
    pub async fn take_down(&self, member: &str) {
        shell(&format!("chmod 000 {}/data", self.volume(member).await)).await;
        self.kill(member).await;
    }

    pub async fn bring_back(&self, member: &str) {
        shell(&format!("chmod 700 {}/data", self.volume(member).await)).await;
        self.delete_pod(member).await;
    }

    pub async fn delete_pod(&self, member: &str) {
        self.tapestry
            .kube
            .delete(&self.tapestry.core(&format!("pods/{member}-0")))
            .await;
    }

    pub async fn lose(&self, member: &str) {
        self.tapestry
            .kube
            .delete(
                &self
                    .tapestry
                    .core(&format!("persistentvolumeclaims/{member}")),
            )
            .await;
        self.delete_pod(member).await;
    }

    pub async fn credentials(&self) -> Value {
        self.tapestry
            .call("GET", &format!("{}/credentials", self.path), Value::Null)
            .await
            .expect(200)
    }

    /// A client that has had an answer: a Service takes a moment to follow its pods.
    pub async fn client(&self) -> Client {
        let credentials = self.credentials().await;
        until(
            "etcd answers",
            async || connect(&credentials).await.get("k", None).await.map(drop),
            Result::is_ok,
        )
        .await
        .unwrap();
        connect(&credentials).await
    }

    pub async fn fill(&self, keys: usize) {
        let mut client = self.client().await;
        for key in 0..keys {
            client
                .put(format!("key/{key}"), format!("value {key}"), None)
                .await
                .unwrap();
        }
    }

    pub async fn contents(&self, prefix: &str) -> Vec<(String, Vec<u8>, i64)> {
        let credentials = self.credentials().await;
        let read = async || {
            connect(&credentials)
                .await
                .kv_client()
                .max_decoding_message_size(1 << 28)
                .get(prefix, Some(GetOptions::new().with_prefix()))
                .await
        };
        let found = until("etcd is read", read, Result::is_ok).await.unwrap();
        found
            .kvs()
            .iter()
            .map(|pair| {
                (
                    pair.key_str().unwrap().into(),
                    pair.value().into(),
                    pair.lease(),
                )
            })
            .collect()
    }

    /// Writes the credentials as `ca`, `certificate` and `key`.
    pub async fn files(&self) -> tempfile::TempDir {
        let (folder, credentials) = (tempfile::tempdir().unwrap(), self.credentials().await);
        for name in ["ca", "certificate", "key"] {
            std::fs::write(folder.path().join(name), credentials[name].text()).unwrap();
        }
        folder
    }

    pub async fn etcdctl_with(
        &self,
        files: &tempfile::TempDir,
        arguments: &str,
    ) -> Result<String, String> {
        self.etcdctl_at(
            self.status().await["clientEndpoints"][0].text(),
            files,
            arguments,
        )
        .await
    }

    pub async fn etcdctl_at(
        &self,
        endpoint: &str,
        files: &tempfile::TempDir,
        arguments: &str,
    ) -> Result<String, String> {
        let folder = files.path().display();
        let line = format!(
            "--endpoints {endpoint} --cacert {folder}/ca --cert {folder}/certificate --key {folder}/key {arguments}"
        );
        try_run("etcdctl", &line.split(' ').collect::<Vec<_>>(), "").await
    }

    pub async fn etcdctl(&self, arguments: &str) -> String {
        until(
            "etcdctl works",
            async || self.etcdctl_with(&self.files().await, arguments).await,
            Result::is_ok,
        )
        .await
        .unwrap()
    }

    pub async fn writer(&self) -> Writer {
        let (credentials, acknowledged, prefix) = (
            self.credentials().await,
            Arc::new(Mutex::new(Vec::new())),
            unique("writer/"),
        );
        let (shared, stem) = (acknowledged.clone(), prefix.clone());
        let task = tokio::spawn(async move {
            let (mut client, mut ticks) = (
                connect(&credentials).await,
                tokio::time::interval(Duration::from_millis(100)),
            );
            ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
            for key in (0..100_000).map(|number| format!("{stem}/{number}")) {
                ticks.tick().await;
                match client.put(key.clone(), "written", None).await {
                    Ok(put) => shared.lock().push((
                        key,
                        put.header().unwrap().cluster_id(),
                        put.header().unwrap().revision(),
                    )),
                    Err(_) => client = connect(&credentials).await,
                }
            }
        });
        let writer = Writer {
            prefix,
            acknowledged,
            _task: AbortOnDropHandle::new(task),
        };
        writer.writes_again().await;
        writer
    }
}

async fn connect(credentials: &Value) -> Client {
    let mut options = ConnectOptions::new()
        .with_timeout(Duration::from_secs(10))
        .with_connect_timeout(Duration::from_secs(2));
    if credentials["ca"].is_string() {
        let identity =
            Identity::from_pem(credentials["certificate"].text(), credentials["key"].text());
        options = options.with_tls(
            TlsOptions::new()
                .ca_certificate(Certificate::from_pem(credentials["ca"].text()))
                .identity(identity),
        );
    }
    Client::connect([credentials["endpoints"][0].text()], Some(options))
        .await
        .unwrap()
}

/// Writes steadily, and remembers each acknowledged key with the cluster's ID and revision.
pub struct Writer {
    pub prefix: String,
    pub acknowledged: Arc<Mutex<Vec<(String, u64, i64)>>>,
    _task: AbortOnDropHandle<()>,
}

impl Writer {
    pub async fn writes_again(&self) {
        let before = self.acknowledged.lock().len();
        until(
            "writes are acknowledged",
            async || self.acknowledged.lock().len(),
            |count| *count > before + 2,
        )
        .await;
    }

    /// Writes go through, and no acknowledged one is lost.
    pub async fn check(&self, etcd: &Etcd<'_>) {
        self.writes_again().await;
        let acknowledged = self.acknowledged.lock().clone();
        let stored: std::collections::HashSet<_> = etcd
            .contents(&self.prefix)
            .await
            .into_iter()
            .map(|(key, ..)| key)
            .collect();
        let lost: Vec<_> = acknowledged
            .iter()
            .filter(|(key, ..)| !stored.contains(key))
            .collect();
        assert!(lost.is_empty(), "acknowledged writes are lost: {lost:?}");
    }
}
