//! Writes a copy to the bound cluster. What is already right is not written, and an object that is not
//! the binding's is left alone.

use k8s_openapi::api::{
    core::v1::{ConfigMap, Secret, Service},
    discovery::v1::EndpointSlice,
};
use kube::api::PostParams;

use super::render::HEADLESS;
use crate::{
    k8s::{
        cache::Cache,
        error::{CONFLICT, NOT_FOUND, none_if},
        owner::Namespaced,
        resource::same_uid,
        watch::Watchable,
    },
    model::metadata::HasMetadata,
    pods::{context::Context, error::Error, marks::is_own},
};

pub trait Copyable: Namespaced + Watchable + PartialEq {
    /// Takes the fields that Tapestry sets, and keeps those that the bound cluster has filled in.
    fn take_content(&mut self, desired: Self);

    /// Whether they differ in a field that cannot be changed.
    fn must_be_remade_as(&self, _desired: &Self) -> bool {
        false
    }
}

impl Copyable for ConfigMap {
    fn take_content(&mut self, desired: Self) {
        self.data = desired.data;
        self.binary_data = desired.binary_data;
    }
}

impl Copyable for Secret {
    fn take_content(&mut self, desired: Self) {
        self.data = desired.data;
        self.metadata.owner_references = desired.metadata.owner_references;
    }

    fn must_be_remade_as(&self, desired: &Self) -> bool {
        self.type_ != desired.type_
    }
}

impl Copyable for Service {
    fn take_content(&mut self, desired: Self) {
        let desired = desired.spec.unwrap_or_default();
        let spec = self.spec.get_or_insert_default();
        spec.external_name = desired.external_name;
        spec.ports = desired.ports;
        spec.selector = desired.selector;
        spec.publish_not_ready_addresses = desired.publish_not_ready_addresses;
        spec.session_affinity = desired.session_affinity;
        spec.session_affinity_config = desired.session_affinity_config;
    }

    fn must_be_remade_as(&self, desired: &Self) -> bool {
        let form = |service: &Self| {
            let spec = service.spec.clone().unwrap_or_default();
            (spec.type_, spec.cluster_ip.as_deref() == Some(HEADLESS))
        };
        form(self) != form(desired)
    }
}

impl Copyable for EndpointSlice {
    fn take_content(&mut self, desired: Self) {
        self.endpoints = desired.endpoints;
        self.ports = desired.ports;
    }

    fn must_be_remade_as(&self, desired: &Self) -> bool {
        self.address_type != desired.address_type
    }
}

pub async fn put<K: Copyable>(
    context: &Context,
    cache: &Cache<K>,
    desired: K,
) -> Result<(), Error> {
    let api = context.on_bound::<K>(desired.namespace());
    let params = PostParams::default();

    let mut observed = cache.get(desired.namespace(), desired.name());
    if let Some(outdated) = observed.take_if(|old| old.must_be_remade_as(&desired)) {
        remove(context, &*outdated).await?;
    }
    let observed = match observed {
        Some(observed) => observed,
        None => {
            let created = none_if(CONFLICT, api.create(&params, &desired).await);
            let present = match created.map_err(Error::of_lender)? {
                Some(created) => created,
                None => api.get(desired.name()).await?,
            };
            if !is_own(&present, context.binding()) {
                return Err(Error::name_taken(&K::kind(&()), desired.name()));
            }
            cache.remember(present)
        }
    };

    let mut updated = (*observed).clone();
    let annotations = updated.meta_mut().annotations.get_or_insert_default();
    annotations.extend(desired.meta().annotations.clone().unwrap_or_default());
    updated.take_content(desired);
    if updated != *observed {
        let written = api.replace(updated.name(), &params, &updated).await;
        cache.remember(written.map_err(Error::of_lender)?);
    }
    Ok(())
}

pub async fn remove<K: Copyable>(context: &Context, copy: &K) -> Result<(), Error> {
    let api = context.on_bound::<K>(copy.namespace());
    none_if(NOT_FOUND, api.delete(copy.name(), &same_uid(copy)).await)?;
    Ok(())
}
