//! Steps that the tests of the mode `company` share.

use crate::harness::*;

/// Returns once the first tenant's quota is in force.
pub async fn start(settings: &[(&str, &str)]) -> Tapestry {
    assert_eq!(variable("SANDBOX_MODE"), "company");
    let tapestry = Tapestry::with(settings).await;
    tapestry.kube.namespace(&tapestry.namespace).await;
    let quota = tapestry.core("resourcequotas/company");
    let is_in_force = |quota: &Value| quota["status"]["used"].is_object();
    tapestry
        .kube
        .until(&quota, "the quota is in force", is_in_force)
        .await;
    tapestry
}

/// The `resources` of a spec or of its `jobs`, as the quota demands them.
pub fn resources() -> Value {
    json!({"resources": {
        "requests": {"cpu": "10m", "memory": "64Mi"},
        "limits": {"cpu": "2", "memory": "512Mi"},
    }})
}

/// A spec that the quota lets through.
pub fn within_quota(more: Value) -> Value {
    let spec = json!({"storage": {"size": "1Gi"}, "jobs": resources()});
    merged(merged(spec, resources()), more)
}
