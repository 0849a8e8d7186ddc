//! Deletes a Released host volume and its data. This is the one place that deletes a claim which has a volume.

use k8s_openapi::api::core::v1::{Namespace, PersistentVolume, PersistentVolumeClaim};
use kube::Api;

use super::{
    plan::{claim_ref, may_delete_data},
    render::{BOUND_CLAIM_UID, claim_behind},
};
use crate::{
    capacity::ObjectPath,
    k8s::{
        error::{NOT_FOUND, none_if},
        queue::Requeue,
        resource::same_uid,
    },
    model::metadata::HasMetadata,
    pods::{context::Context, error::Error, marks::is_own},
};

/// The bound claim stays until the last pod that used it has gone.
const WHILE_THE_CLAIM_GOES: Requeue = Requeue::after_seconds(1);

pub async fn sync_volume(context: &Context, name: &str) -> Result<Requeue, Error> {
    let cached = context.view.volumes.get("", name);
    if !cached.is_some_and(|volume| may_delete_data(&volume, None)) {
        return Ok(Requeue::Never);
    }

    let api = Api::<PersistentVolume>::all(context.host.client.clone());
    let volume = api.get_opt(name).await?;
    let Some(volume) = volume.filter(|volume| is_own(volume, context.binding())) else {
        return Ok(Requeue::Never);
    };
    let (Some(reference), Some(behind)) = (claim_ref(&volume), claim_behind(&volume)) else {
        return Ok(Requeue::Never);
    };
    let host_claims = context.on_host::<PersistentVolumeClaim>(&behind.namespace);
    let namesake = host_claims.get_opt(reference.name.as_deref().unwrap_or_default());
    if !may_delete_data(&volume, namesake.await?.as_ref()) {
        return Ok(Requeue::Never);
    }

    // A claim of this name with another UID came from a restore of the bound cluster. It is reported.
    let claim = read_claim(context, &behind).await?;
    if let Some(claim) =
        claim.filter(|claim| volume.annotation(BOUND_CLAIM_UID) == Some(claim.uid()))
    {
        if !claim.is_terminating() {
            let claims = context.on_bound::<PersistentVolumeClaim>(&behind.namespace);
            none_if(
                NOT_FOUND,
                claims.delete(&behind.name, &same_uid(&claim)).await,
            )?;
        }
        return Ok(WHILE_THE_CLAIM_GOES);
    }
    none_if(NOT_FOUND, api.delete(name, &same_uid(&volume)).await)?;
    Ok(Requeue::Never)
}

/// The right to read a claim goes with its namespace.
async fn read_claim(
    context: &Context,
    path: &ObjectPath,
) -> kube::Result<Option<PersistentVolumeClaim>> {
    let namespaces = Api::<Namespace>::all(context.bound_client.clone());
    let namespace = namespaces.get_opt(&path.namespace).await?;
    if namespace.is_none_or(|namespace| namespace.is_terminating()) {
        return Ok(None);
    }
    context.on_bound(&path.namespace).get_opt(&path.name).await
}
