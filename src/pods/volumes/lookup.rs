//! Finds the bound claim that a pod is to mount. Each link is read afresh and checked, since a tenant
//! can write any volume's name into a claim.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use kube::Api;

use super::{
    plan::{claim_ref, volume_of},
    render::claim_behind,
};
use crate::{
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
        text::OBJECT_NAME,
    },
    pods::{context::Context, error::Error, marks::is_own},
};

pub async fn bound_claim_for(
    context: &Context,
    namespace: &str,
    name: &str,
) -> Result<String, Error> {
    let binding = context.binding();
    let volume = volume_bound_to(context, namespace, name).await?;
    let behind = volume.filter(|volume| is_own(volume, binding));
    let Some(behind) = behind.as_ref().and_then(claim_behind) else {
        let message = format!(
            "the claim {name} is not bound to a volume of the ClusterBinding {binding}; \
             use one of the classes whose names begin with {binding}-"
        );
        return Err(Cause::new(Reason::VolumeNotLent, message).into());
    };

    let api = context.on_bound::<PersistentVolumeClaim>(namespace);
    let claim = api.get_opt(&behind.name).await.map_err(Error::of_lender)?;
    if claim.is_none_or(|claim| claim.is_terminating() || !is_own(&claim, binding)) {
        let message = format!(
            "the data of the claim {name} was in the bound cluster's claim {}, which has been \
             deleted; delete {name} to start empty",
            behind.name
        );
        return Err(Cause::new(Reason::VolumeLost, message).into());
    }
    Ok(behind.name)
}

async fn volume_bound_to(
    context: &Context,
    namespace: &str,
    name: &str,
) -> kube::Result<Option<PersistentVolume>> {
    if !OBJECT_NAME.fits(name) {
        return Ok(None);
    }
    let claims = context.on_host::<PersistentVolumeClaim>(namespace);
    let Some(claim) = claims.get_opt(name).await? else {
        return Ok(None);
    };
    let Some(volume_name) = volume_of(&claim).filter(|name| OBJECT_NAME.fits(name)) else {
        return Ok(None);
    };
    let volumes = Api::<PersistentVolume>::all(context.host.client.clone());
    let volume = volumes.get_opt(volume_name).await?;
    Ok(volume.filter(|volume| {
        let reference = claim_ref(volume);
        reference.is_some_and(|reference| reference.uid.as_deref() == Some(claim.uid()))
    }))
}
