//! Writes a host pod's status.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{Pod, PodStatus};
use kube::api::PostParams;
use serde_json::json;

use super::plan::{is_bound_pod_of, is_gated};
use crate::{
    model::{binding::BINDING_LABEL, metadata::HasMetadata, reason::Cause},
    pods::{
        context::Context,
        error::Error,
        hold::patch_metadata,
        translate::{has_started, refused_status},
        warnings,
    },
};

/// Writes only if the status differs, and only on the version that was read.
pub async fn write_status(
    context: &Context,
    host: &Pod,
    status: PodStatus,
) -> Result<Arc<Pod>, Error> {
    if host.status.as_ref() == Some(&status) {
        return Ok(Arc::new(host.clone()));
    }
    let update = Pod {
        metadata: host.metadata.clone(),
        spec: None,
        status: Some(status),
    };
    let api = context.on_host::<Pod>(host.namespace());
    let params = PostParams::default();
    let written = api.replace_status(host.name(), &params, &update).await?;
    Ok(context.view.pods.remember(written))
}

/// Says why in an event, and in the status of a pod that has not started.
pub async fn refuse(context: &Context, read: &Pod, cause: &Cause) -> Result<(), Error> {
    // The step that was refused may have written to the pod.
    let cached = context.view.pods.get(read.namespace(), read.name());
    let Some(mut host) = cached.filter(|cached| cached.uid() == read.uid()) else {
        return Ok(());
    };
    // Once the gate is lifted the status is the bound pod's, and two writers would undo each other.
    let guest = context.guest(host.namespace(), host.name());
    let is_followed =
        guest.is_some_and(|guest| is_bound_pod_of(&guest, &host) && !is_gated(&guest));
    if is_followed || has_started(&host) {
        return warnings::explain(context, &*host, cause).await;
    }

    let status = refused_status(&host, cause);
    if host.status.as_ref() == Some(&status) {
        return Ok(());
    }
    if host.label(BINDING_LABEL) != Some(context.binding()) {
        let label = json!({"labels": {BINDING_LABEL: context.binding()}});
        host = Arc::new(patch_metadata(&context.host.client, &*host, label).await?);
    }
    warnings::explain(context, &*host, cause).await?;
    write_status(context, &host, status).await?;
    Ok(())
}
