//! Steps that several API tests share.

use crate::harness::*;

/// The API with no workers: nothing that is ordered is carried out.
pub async fn api_only(settings: &[(&str, &str)]) -> Tapestry {
    let mut all = vec![("TAPESTRY_COMPONENTS", "api")];
    all.extend_from_slice(settings);
    Tapestry::unshared(&all).await
}

/// Another process of the installation, with no workers.
pub async fn api_replica(tapestry: &Tapestry) -> Tapestry {
    tapestry.replica(&[("TAPESTRY_COMPONENTS", "api")]).await
}

/// The spec of a schedule that is carried out at once, and runs nothing.
pub fn idle_schedule(tapestry: &Tapestry, more: Value) -> Value {
    let spec = json!({
        "clusterName": "none",
        "storageType": "S3",
        "s3": {
            "bucket": tapestry.prefix,
            "endpoint": variable("SANDBOX_S3_ENDPOINT"),
            "credentialsSecret": "s3",
        },
        "schedule": "@daily",
        "suspend": true,
    });
    merged(spec, more)
}

/// The body of a PUT of a binding whose cluster does not exist.
pub fn unreachable_binding(server: &str, token: &str) -> Value {
    let kubeconfig = json!({
        "clusters": [{"name": "c", "cluster": {"server": server}}],
        "users": [{"name": "u", "user": {"token": token}}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
    });
    json!({"spec": {"mountNamespace": "m"}, "kubeconfig": kubeconfig.to_string()})
}

/// The change feed's present position.
pub async fn current_cursor(tapestry: &Tapestry) -> String {
    tapestry.get("/changes").await["cursor"].text().to_owned()
}

/// Asks who the holder of `token` is.
pub async fn who_am_i(tapestry: &Tapestry, token: &str) -> Reply {
    let request = tapestry.request("GET", "/me").bearer_auth(token);
    tapestry.send(request).await
}
