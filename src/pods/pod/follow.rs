//! Keeps a pod that has been handed over in step: status goes up, and changes and tokens go down.

use k8s_openapi::api::core::v1::Pod;
use kube::api::{Patch, PatchParams};

use super::{plan::is_gated, report::write_status, tokens};
use crate::{
    k8s::{
        error::{NOT_FOUND, none_if},
        queue::Requeue,
    },
    model::{metadata::HasMetadata, status::now},
    pods::{
        context::Context,
        copies,
        error::Error,
        translate::{is_finished, patch_for, running_status, sources_of},
    },
};

pub async fn follow(context: &Context, host: &Pod, bound: &Pod) -> Result<Requeue, Error> {
    let settings = &context.terms.settings;
    if is_gated(bound) {
        // A container reads its variables once, so they must be there, and current, before it starts.
        context.check_namespace(host.namespace())?;
        for source in sources_of(host, settings) {
            copies::copy_source(context, &source).await?;
        }
    } else {
        write_status(context, host, running_status(host, bound, settings, now())).await?;
    }
    if is_finished(bound) {
        return Ok(Requeue::Never);
    }

    let next_renewal = tokens::keep_fresh(context, host, bound).await;
    if is_gated(bound) && next_renewal.is_err() {
        return next_renewal;
    }
    if let Some(patch) = patch_for(host, bound) {
        let api = context.on_bound::<Pod>(bound.namespace());
        let params = PatchParams::default();
        let patched = api
            .patch(bound.name(), &params, &Patch::Strategic(patch))
            .await;
        if let Some(patched) = none_if(NOT_FOUND, patched).map_err(Error::of_lender)? {
            context.remember_guest(patched);
        }
    }
    next_renewal
}
