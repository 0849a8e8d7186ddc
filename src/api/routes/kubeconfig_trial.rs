//! The route that tries a kubeconfig before it takes the place of a binding's.

use std::sync::Arc;

use axum::extract::Path;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use crate::{
    api::{
        access::AccessRule,
        app::App,
        extract::{path::ResourcePath, write::WriteRequest},
        problem::Problem,
        reply::success::Reply,
        resources::read::existing_row,
        schema_name::SchemaRef,
    },
    binding::try_kubeconfig,
    model::{
        binding::{ClusterBindingSpec, ClusterBindingStatus},
        fault::{Faults, child},
        kind::Kind,
    },
    store::Row,
};

/// A kubeconfig to try.
#[derive(JsonSchema)]
pub struct KubeconfigTrial {
    /// The file's content.
    #[schemars(extend("example" = "apiVersion: v1\nkind: Config\n…"))]
    kubeconfig: String,
    /// The context to use. The default is the current or only one.
    context: Option<String>,
}

type KubeconfigTrialBody = SchemaRef<KubeconfigTrial>;

/// What a kubeconfig that works has shown.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkingKubeconfig {
    /// The version of the bound cluster.
    kubernetes_version: String,
    /// When the credential ends, if it says so.
    credential_expires_at: Option<Timestamp>,
    /// What the binding could not do with it, such as mirroring nodes.
    warnings: Vec<String>,
}

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![routes!(try_binding_kubeconfig)]
}

/// Try a kubeconfig for a binding
///
/// The API probes the cluster with it, and stores nothing. One that does not work, or that leads to another cluster, is a 422.
#[utoipa::path(
    post,
    path = "/api/v1/clusterbindings/{name}/try-kubeconfig",
    operation_id = "tryClusterBindingKubeconfig",
    tag = "clusterbindings",
    extensions(("x-role" = json!(AccessRule::Admin))),
    request_body = KubeconfigTrialBody,
    responses(Reply<WorkingKubeconfig>),
)]
async fn try_binding_kubeconfig(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Reply<WorkingKubeconfig>, Problem> {
    let app = &request.app;
    let binding: Row = existing_row(&app.store, &path.into_key(Kind::ClusterBinding)).await?;
    let trial = admit(&request.document()?)?;

    let mut spec = ClusterBindingSpec::deserialize(&binding.spec).map_err(Problem::internal)?;
    spec.context = trial.context;
    let status = binding.status.as_ref();
    let status = status.and_then(|status| ClusterBindingStatus::deserialize(status).ok());
    let status = status.unwrap_or_default();

    let cluster = try_kubeconfig(&trial.kubeconfig, &spec, &status, &app.admission.policy)
        .await
        .map_err(|cause| Faults::one("/kubeconfig", cause.message))?;
    let flaws = [cluster.missing_rights, cluster.mount_problem];
    let warnings = flaws.into_iter().flatten().map(|cause| cause.message);
    Ok(Reply(WorkingKubeconfig {
        kubernetes_version: cluster.kubernetes_version,
        credential_expires_at: cluster.credential_expires_at,
        warnings: warnings.collect(),
    }))
}

/// Checks the body by hand, because serde's own errors would quote the credential.
fn admit(body: &Value) -> Result<KubeconfigTrial, Faults> {
    let mut faults = Faults::default();
    for (field, value) in body.as_object().into_iter().flatten() {
        let pointer = child("", field);
        if field == "kubeconfig" || field == "context" {
            faults.require(value.is_string(), &pointer, "must be a string");
        } else {
            faults.add(&pointer, "is not a known field");
        }
    }
    faults.into_result()?;

    let Some(kubeconfig) = body["kubeconfig"].as_str() else {
        return Err(Faults::one("/kubeconfig", "is required"));
    };
    Ok(KubeconfigTrial {
        kubeconfig: kubeconfig.into(),
        context: body["context"].as_str().map(String::from),
    })
}
