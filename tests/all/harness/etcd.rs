//! An EtcdCluster, as REST and Kubernetes show it.

use serde_json::Value;

use super::{server::Tapestry, values::Json, wait::until};

/// An etcd cluster of the first tenant's.
pub struct Etcd<'a> {
    pub tapestry: &'a Tapestry,
    pub name: String,
    /// Its REST path.
    pub path: String,
}

impl<'a> Etcd<'a> {
    /// Refers to a cluster, and does not make it.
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
        self.tapestry.read(&self.path).await["status"].clone()
    }

    pub async fn until(&self, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        self.tapestry.until(&self.path, what, check).await
    }

    /// Waits until the cluster is Ready, has no change under way, and has none of the members
    /// named in `without`.
    pub async fn wait_until_settled(&self, without: &[String]) {
        let is_unwanted = |member: &Value| without.iter().any(|name| member["name"] == **name);
        self.until("the cluster has settled", |cluster| {
            cluster.condition("Ready")["status"] == "True"
                && cluster.condition("Progressing")["status"] == "False"
                && !cluster["status"]["members"].list().iter().any(is_unwanted)
        })
        .await;
    }

    /// Waits until status lists more than `size` members, learners included.
    pub async fn wait_until_larger_than(&self, size: usize) {
        self.until("the cluster has begun to grow", |cluster| {
            cluster["status"]["members"].list().len() > size
        })
        .await;
    }

    /// PATCHes the spec, and returns the operation.
    pub async fn begin(&self, spec: Value) -> String {
        self.tapestry.begin_change(&self.path, spec).await
    }

    /// PATCHes the spec, waits for that to succeed, and returns the status.
    pub async fn change(&self, spec: Value) -> Value {
        self.tapestry.change(&self.path, spec).await;
        self.status().await
    }

    pub async fn act(&self, action: &str) {
        self.tapestry.act(&self.path, action).await;
    }

    pub async fn check_all_members_run(&self, version: &str) {
        for member in self.status().await["members"].list() {
            assert_eq!(member["version"], version);
        }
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

    /// The field at `pointer` of each of the cluster's objects of one core kind.
    pub async fn owned(&self, plural: &str, pointer: &str) -> Vec<String> {
        let selector = format!("labelSelector=tapestry.io/etcd-cluster%3D{}", self.name);
        let path = self.tapestry.core(&format!("{plural}?{selector}"));
        self.tapestry.kube.each(&path, pointer).await
    }

    pub async fn owned_names(&self, plural: &str) -> Vec<String> {
        self.owned(plural, "/metadata/name").await
    }

    pub async fn pod_uids(&self) -> Vec<String> {
        self.owned("pods", "/metadata/uid").await
    }

    pub async fn claim_names(&self) -> Vec<String> {
        self.owned_names("persistentvolumeclaims").await
    }

    pub async fn wait_for_claim_count(&self, count: usize) {
        let what = format!("the cluster has {count} claims");
        let claims = async || self.claim_names().await;
        until(&what, claims, |claims| claims.len() == count).await;
    }

    /// The Kubernetes path of a member's pod.
    pub fn pod_path(&self, member: &str) -> String {
        self.tapestry.core(&format!("pods/{member}-0"))
    }

    /// The Kubernetes path of a member's claim.
    pub fn claim_path(&self, member: &str) -> String {
        self.tapestry
            .core(&format!("persistentvolumeclaims/{member}"))
    }
}
