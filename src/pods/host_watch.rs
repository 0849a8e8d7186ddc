//! Turns the host's objects into work.

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};

use super::{
    context::Context,
    host_view::HostChange,
    lent_namespace::service_of,
    marks,
    volumes::{BOUND_CLASS, is_ordered_from},
    work::{Subject, Work},
};
use crate::{
    capacity::ObjectPath,
    model::{lending::is_held_by, metadata::HasMetadata},
};

pub fn on_change(context: &Context, change: &HostChange<'_>) {
    let work = match change {
        HostChange::Pod(pod) => work_for_pod(context, pod),
        HostChange::ConfigMap(source) => if_used(context, Subject::ConfigMap.of(*source)),
        HostChange::Secret(source) => if_used(context, Subject::Secret.of(*source)),
        HostChange::Claim(claim) => work_for_claim(context, claim),
        HostChange::Volume(volume) => {
            marks::is_own(*volume, context.binding()).then(|| Subject::Volume.of(*volume))
        }
        HostChange::Class(class) => class
            .annotation(BOUND_CLASS)
            .map(|name| Subject::StorageClass.named("", name)),
        HostChange::Service(service) => if_shared(context, Subject::Service.of(*service)),
        HostChange::Slice(slice) => if_shared(context, service_of(slice)),
    };
    if let Some(work) = work {
        context.queue.wake(work);
    }
}

fn work_for_pod(context: &Context, pod: &Pod) -> Option<Work> {
    let has_guest = || context.guest(pod.namespace(), pod.name()).is_some();
    if !context.is_responsible_for(pod) && !has_guest() {
        return None;
    }
    context.note_uses(&ObjectPath::of(pod));
    Some(Subject::Pod.of(pod))
}

fn work_for_claim(context: &Context, claim: &PersistentVolumeClaim) -> Option<Work> {
    let is_ours = is_held_by(claim, context.binding()) || is_ordered_from(context, claim);
    is_ours.then(|| Subject::Claim.of(claim))
}

fn if_used(context: &Context, source: Work) -> Option<Work> {
    let is_used = context.uses.lock().is_used(&source);
    is_used.then_some(source)
}

fn if_shared(context: &Context, service: Work) -> Option<Work> {
    let is_shared = context.terms.shares_services_of(&service.namespace);
    is_shared.then_some(service)
}

/// All the work in a namespace, for what either cluster has there.
pub fn work_in(context: &Context, namespace: &str) -> Vec<Work> {
    let view = &context.view;
    let mut work = Vec::new();
    for pod in view.pods.within(namespace, "") {
        work.extend(work_for_pod(context, &pod));
    }
    for pod in context.bound.pods.within(namespace, "") {
        work.push(Subject::Pod.of(&*pod));
    }
    for claim in view.claims.within(namespace, "") {
        work.extend(work_for_claim(context, &claim));
    }
    for service in view.services.within(namespace, "") {
        work.extend(if_shared(context, Subject::Service.of(&*service)));
    }

    work.extend(context.uses.lock().sources_in(namespace));
    let lent = context.lent.lock().get(namespace).cloned();
    work.extend(lent.iter().flat_map(|lent| lent.copies()));
    work
}

/// All the work that there is. It also fills [`Context::uses`].
pub fn all_work(context: &Context) -> Vec<Work> {
    let view = &context.view;
    let mut work = Vec::new();
    for pod in view.pods.all() {
        work.extend(work_for_pod(context, &pod));
    }
    for claim in view.claims.all() {
        work.extend(work_for_claim(context, &claim));
    }
    for volume in context.host_volumes() {
        work.push(Subject::Volume.of(&*volume));
    }
    for class in view.classes.all() {
        let name = class.annotation(BOUND_CLASS).unwrap_or_default();
        work.push(Subject::StorageClass.named("", name));
    }
    for name in &context.terms.settings.storage_classes {
        work.push(Subject::StorageClass.named("", name));
    }
    for namespace in context.bound.namespaces.all() {
        work.extend(work_in(context, namespace.name()));
    }
    work
}
