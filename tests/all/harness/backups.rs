//! Steps of the tests that back up and restore.

use serde_json::{Value, json};

use super::{
    commands::{run, try_run},
    server::Tapestry,
    values::merged,
};

pub struct AgeKey {
    /// The text of the private key's file.
    pub identity: String,
    pub recipient: String,
}

impl AgeKey {
    /// Makes a key, and puts its identity in the Secret `secret`.
    pub async fn create(tapestry: &Tapestry, secret: &str) -> Self {
        let identity = run("age-keygen", &[]).await;
        tapestry.secret(secret, json!({"identity": identity})).await;
        let recipient = try_run("age-keygen", &["-y"], &identity).await.unwrap();
        Self {
            identity,
            recipient,
        }
    }
}

/// Begins to restore `source` to a new cluster of one member, and returns the operation. The
/// restore and the cluster are both called `name`.
pub async fn restore_new(tapestry: &Tapestry, name: &str, source: Value) -> String {
    let path = format!("etcdrestores/{name}");
    let spec = json!({"clusterName": name, "restoreType": "New", "clusterTemplate": {"size": 1}});
    tapestry.order(&path, merged(spec, source)).await
}

/// Holds new pods back with a quota, until the object at the returned path is deleted.
pub async fn forbid_pods(tapestry: &Tapestry) -> String {
    let kube = &tapestry.kube;
    let quota = json!({"metadata": {"name": "pods"}, "spec": {"hard": {"pods": "0"}}});
    kube.create(&tapestry.core("resourcequotas"), quota).await;

    let path = tapestry.core("resourcequotas/pods");
    kube.until(&path, "the quota is in force", |quota| {
        quota["status"]["used"]["pods"].is_string()
    })
    .await;
    path
}
