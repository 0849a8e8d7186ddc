//! Ways to take a cluster's stored state back, or to damage it.

use serde_json::{Value, json};

use super::{
    commands::{shell, try_run},
    etcd::Etcd,
    values::Json,
    wait::until,
};

impl Etcd<'_> {
    /// The ConfigMap that holds the record.
    pub async fn record(&self) -> Value {
        let names = self.owned_names("configmaps").await;
        let name = names.iter().find(|name| name.ends_with("-record")).unwrap();
        self.tapestry
            .kube
            .get(&self.tapestry.core(&format!("configmaps/{name}")))
            .await
    }

    /// Writes a copy of the record over the present one, and waits until Tapestry has written again.
    /// The copy must be one that differs from what is true.
    pub async fn put_record_back(&self, copy: &Value) {
        let path = self
            .tapestry
            .core(&format!("configmaps/{}", copy["metadata"]["name"].text()));
        let kube = &self.tapestry.kube;
        kube.patch(&path, json!({"data": copy["data"]})).await;
        kube.until(&path, "the record is taken forward", |record| {
            record["data"] != copy["data"]
        })
        .await;
    }

    /// Changes `text` wherever it is in a member's database file, and starts the member again.
    pub async fn damage(&self, member: &str, text: &str) {
        let file = format!("{}/data/member/snap/db", self.volume(member).await);
        let is_stored = async || try_run("grep", &["-q", text, &file], "").await.is_ok();
        until("the value is in the database file", is_stored, |found| {
            *found
        })
        .await;

        self.take_down(member).await;
        self.wait_until_stopped(member).await;
        let changed = text.to_uppercase();
        shell(&format!("LC_ALL=C sed 's/{text}/{changed}/g' {file} > {file}.new; cat {file}.new > {file}; rm {file}.new")).await;
        self.bring_back(member).await;
    }

    /// For a member that has been taken down.
    pub async fn wait_until_stopped(&self, member: &str) {
        let kube = &self.tapestry.kube;
        kube.until(&self.pod_path(member), "the member has stopped", |pod| {
            pod["status"]["containerStatuses"][0]["ready"] == false
        })
        .await;
    }

    /// Waits until the cluster has halted for `reason`, and returns it.
    pub async fn wait_until_halted(&self, reason: &str) -> Value {
        let what = format!("the cluster has halted as {reason}");
        let cluster = self
            .until(&what, |cluster| {
                cluster.condition("Stalled")["reason"] == reason
            })
            .await;
        assert_eq!(cluster.condition("Ready")["status"], "False");
        cluster
    }

    /// Why each retired claim was retired, by name.
    pub async fn retired_claims(&self) -> Value {
        let status = self.status().await;
        let claims = status["retiredClaims"].list().iter();
        claims
            .map(|claim| (claim["name"].text(), claim["reason"].clone()))
            .collect()
    }
}
