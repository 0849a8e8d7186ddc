//! Keeps a copy of each Service of `serviceNamespaces`, with the endpoints that it has on the host.

use std::sync::Arc;

use k8s_openapi::api::{core::v1::Service, discovery::v1::EndpointSlice};

use super::{
    render,
    write::{put, remove},
};
use crate::{
    k8s::{cache::Cache, queue::Requeue},
    model::metadata::HasMetadata,
    pods::{
        context::Context,
        error::Error,
        lent_namespace::{LentNamespace, SERVICE_NAME_LABEL},
        marks::COPY_PREFIX,
        warnings,
        work::Work,
    },
};

/// A slice's name begins with this much of its Service's, at least.
const KEPT_IN_SLICE_NAMES: usize = 57;

pub async fn sync_service(context: &Context, work: &Work) -> Result<Requeue, Error> {
    let namespace = &work.namespace;
    if !context.is_labelled_as_lent(namespace) {
        return Ok(Requeue::Never);
    }
    let lent = context.lent_namespace(namespace)?;

    let is_shared = context.terms.shares_services_of(namespace) && !context.is_vacated();
    let original = context.view.services.get(namespace, &work.name);
    let Some(original) = original.filter(|_| is_shared) else {
        if let Some(copy) = lent.services.get(namespace, &work.name) {
            remove(context, &*copy).await?;
        }
        return set_slices(context, &lent, work, Vec::new()).await;
    };

    let result = copy(context, &lent, work, &original).await;
    if let Err(Error::Refused(cause)) = &result {
        warnings::explain(context, &*original, cause).await?;
    }
    result
}

async fn copy(
    context: &Context,
    lent: &LentNamespace,
    work: &Work,
    original: &Service,
) -> Result<Requeue, Error> {
    let binding = context.binding();
    context.check_namespace(&work.namespace)?;
    put(context, &lent.services, render::service(binding, original)).await?;

    let slices = slices_of(&context.view.slices, work, "");
    let desired = slices
        .iter()
        .filter_map(|slice| render::slice(binding, slice, &context.terms.settings))
        .collect();
    set_slices(context, lent, work, desired).await
}

/// The new ones come first, so that the Service is never without endpoints on the way.
async fn set_slices(
    context: &Context,
    lent: &LentNamespace,
    service: &Work,
    desired: Vec<EndpointSlice>,
) -> Result<Requeue, Error> {
    let mut unwanted = slices_of(&lent.slices, service, COPY_PREFIX);
    for slice in desired {
        unwanted.retain(|present| present.name() != slice.name());
        put(context, &lent.slices, slice).await?;
    }
    for slice in unwanted {
        remove(context, &*slice).await?;
    }
    Ok(Requeue::Never)
}

fn slices_of(
    cache: &Cache<EndpointSlice>,
    service: &Work,
    prefix: &str,
) -> Vec<Arc<EndpointSlice>> {
    let stem: String = service.name.chars().take(KEPT_IN_SLICE_NAMES).collect();
    let mut slices = cache.within(&service.namespace, &format!("{prefix}{stem}"));
    slices.retain(|slice| slice.label(SERVICE_NAME_LABEL) == Some(&service.name));
    slices
}
