//! Ways to break one member of an etcd cluster.

use super::{
    commands::{sandbox, shell},
    environment::variable,
    etcd::Etcd,
    values::Json,
};

impl Etcd<'_> {
    /// The folder that holds a member's volume.
    pub async fn volume(&self, member: &str) -> String {
        let claim = self.tapestry.kube.get(&self.claim_path(member)).await;
        let uid = &claim["metadata"]["uid"];
        assert!(uid.is_string(), "{member} has no claim");
        format!("{}/volumes/{}", variable("SANDBOX_STATE"), uid.text())
    }

    /// `kill -9`. The kubelet restarts the container.
    pub async fn kill(&self, member: &str) {
        let pod = format!("{member}-0");
        sandbox(&["kill-pod", &self.tapestry.namespace, &pod]).await;
    }

    pub async fn wait_for_restart(&self, member: &str) {
        let kube = &self.tapestry.kube;
        kube.until(&self.pod_path(member), "the member has restarted", |pod| {
            pod["status"]["containerStatuses"][0]["restartCount"] != 0
        })
        .await;
    }

    /// Keeps a member down with its data intact: etcd may not enter its folder.
    pub async fn take_down(&self, member: &str) {
        let volume = self.volume(member).await;
        shell(&format!("chmod 000 {volume}/data")).await;
        self.kill(member).await;
    }

    /// Undoes `take_down`.
    pub async fn bring_back(&self, member: &str) {
        let volume = self.volume(member).await;
        shell(&format!("chmod 700 {volume}/data")).await;
        self.delete_pod(member).await;
    }

    /// Lets each member that is a voter now send only so many kilobits a second. Zero ends that.
    pub async fn limit_bandwidth(&self, kilobits: usize) {
        let (namespace, rate) = (&self.tapestry.namespace, kilobits.to_string());
        for member in self.status().await["members"].list() {
            if member["role"] == "Leader" || member["role"] == "Follower" {
                let pod = format!("{}-0", member["name"].text());
                sandbox(&["limit-bandwidth", namespace, &pod, &rate]).await;
            }
        }
    }

    pub async fn delete_pod(&self, member: &str) {
        self.tapestry.kube.delete(&self.pod_path(member)).await;
    }

    /// Deletes a member's claim and its pod.
    pub async fn lose(&self, member: &str) {
        self.tapestry.kube.delete(&self.claim_path(member)).await;
        self.delete_pod(member).await;
    }
}
