//! Keeps a class on the host for each one that the binding offers.

use k8s_openapi::api::storage::v1::StorageClass;
use kube::{Api, api::PostParams};

use super::render::{class_name, host_class};
use crate::{
    k8s::{
        self,
        error::{CONFLICT, NOT_FOUND, none_if},
        queue::Requeue,
        resource::same_uid,
    },
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
    pods::{context::Context, error::Error, marks::is_own},
};

/// Why no claim of a class that is on offer could get a volume.
pub fn check_class(context: &Context, name: &str) -> Result<(), Cause> {
    let message = match context.bound.classes.get("", name) {
        None => format!("the bound cluster has no StorageClass {name}"),
        Some(class) if !context.nodes.has_driver(&class.provisioner) => {
            let driver = &class.provisioner;
            format!("no node has the CSI driver {driver}, which the StorageClass {name} needs")
        }
        Some(_) => return Ok(()),
    };
    Err(Cause::new(Reason::StorageUnavailable, message))
}

pub async fn sync_class(context: &Context, bound_name: &str) -> Result<Requeue, Error> {
    let binding = context.binding();
    let offered = &context.terms.settings.storage_classes;
    let is_offered = !context.terms.is_closing && offered.iter().any(|name| name == bound_name);
    let bound = context.bound.classes.get("", bound_name);
    // A provisioner's name has a slash unless it is a CSI driver's, and no label could be made of it.
    let bound = bound.filter(|class| is_offered && !class.provisioner.contains('/'));
    let desired = bound.map(|bound| host_class(binding, &bound));

    let name = class_name(binding, bound_name);
    let api = Api::<StorageClass>::all(context.host.client.clone());
    let observed = context.view.classes.get("", &name);
    if let Some(observed) = observed.filter(|class| is_own(&**class, binding)) {
        // Next to nothing in a class can be changed. The delete wakes this work again.
        if !desired.is_some_and(|desired| is_same(&desired, &observed)) {
            none_if(NOT_FOUND, api.delete(&name, &same_uid(&*observed)).await)?;
        }
        return Ok(Requeue::Never);
    }

    let Some(desired) = desired else {
        return Ok(Requeue::Never);
    };
    let present = match none_if(CONFLICT, api.create(&PostParams::default(), &desired).await)? {
        Some(created) => created,
        None => api.get(&name).await?,
    };
    if !is_own(&present, binding) {
        return Err(Error::Kubernetes(k8s::error::Error::NameTaken {
            kind: "StorageClass".into(),
            namespace: String::new(),
            name: present.name().into(),
        }));
    }
    context.view.classes.remember(present);
    Ok(Requeue::Never)
}

fn is_same(desired: &StorageClass, observed: &StorageClass) -> bool {
    desired.provisioner == observed.provisioner
        && desired.reclaim_policy == observed.reclaim_policy
        && desired.allowed_topologies == observed.allowed_topologies
}
