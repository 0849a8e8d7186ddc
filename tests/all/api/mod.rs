mod access;
mod concurrency;
mod manifests;
mod oidc;
mod operations;
mod outages;

use crate::harness::*;

/// The API with no workers: nothing that is ordered is carried out.
async fn api_only(settings: &[(&str, &str)]) -> Tapestry {
    Tapestry::unshared(&[&[("TAPESTRY_COMPONENTS", "api")], settings].concat()).await
}

/// A schedule that is carried out at once, and runs nothing.
fn idle_schedule(tapestry: &Tapestry, more: Value) -> Value {
    let s3 = json!({"bucket": tapestry.prefix, "endpoint": variable("SANDBOX_S3_ENDPOINT"), "credentialsSecret": "s3"});
    merged(
        json!({"clusterName": "none", "storageType": "S3", "s3": s3, "schedule": "@daily", "suspend": true}),
        more,
    )
}
