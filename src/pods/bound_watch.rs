//! Fills the caches of the bound cluster, keeps the ledger in line with them, and turns changes into work.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::api::core::v1::{PersistentVolume, Pod};
use kube::Api;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::{
    context::Context,
    host_watch::work_in,
    lent_namespace::{LentNamespace, original},
    loads,
    work::Subject,
};
use crate::{
    capacity::ObjectPath,
    k8s::watch::selection,
    model::{lending::LENT_TO, metadata::HasMetadata},
};

/// Never returns.
pub async fn keep_filled(context: &Arc<Context>) {
    let client = || context.bound_client.clone();
    let binding = context.binding();
    let namespaces_changed = Notify::new();

    let pods = context.bound.pods.fill(
        Api::all(client()),
        selection(""),
        |pod| loads::trim(pod, binding),
        |pod| on_pod_change(context, pod),
    );
    let namespaces = context.bound.namespaces.fill(
        Api::all(client()),
        selection(&format!("{LENT_TO}={binding}")),
        |namespace| {
            context
                .host
                .policy
                .tenant_refusal(namespace.name())
                .is_none()
        },
        |namespace| {
            namespaces_changed.notify_one();
            wake_namespace(context, namespace.name());
        },
    );
    let classes = context.bound.classes.fill(
        Api::all(client()),
        selection(""),
        |_| true,
        |class| context.queue.wake(Subject::StorageClass.of(class)),
    );
    let volumes = context.bound.volumes.fill(
        Api::all(client()),
        selection(""),
        |_| true,
        |volume| on_volume_change(context, volume),
    );
    let lent = keep_watching_lent(context, &namespaces_changed);
    tokio::join!(pods, namespaces, classes, volumes, lent);
}

pub async fn wait_until_listed(context: &Context) {
    tokio::join!(
        context.bound.pods.wait_until_complete(),
        context.bound.namespaces.wait_until_complete(),
        context.bound.classes.wait_until_complete(),
        context.bound.volumes.wait_until_complete(),
    );
}

pub fn list_error(context: &Context) -> Option<String> {
    let bound = &context.bound;
    bound
        .pods
        .problem()
        .or_else(|| bound.namespaces.problem())
        .or_else(|| bound.classes.problem())
        .or_else(|| bound.volumes.problem())
}

fn on_pod_change(context: &Context, pod: &Pod) {
    let path = ObjectPath::of(pod);
    context.account_for(&path);
    if !loads::is_guest(pod, context.binding()) {
        return;
    }
    if context.guest(&path.namespace, &path.name).is_none() {
        context.departed.lock().insert(path, pod.clone());
    }
    context.queue.wake(Subject::Pod.of(pod));
}

fn on_volume_change(context: &Context, volume: &PersistentVolume) {
    let Some(spec) = &volume.spec else {
        return;
    };
    let Some(claim) = &spec.claim_ref else {
        return;
    };
    let namespace = claim.namespace.as_deref().unwrap_or_default();
    let name = claim.name.as_deref().unwrap_or_default();

    // A claim's name is used again before its old volume has gone, so only a bound volume speaks for it.
    let current = context.bound.volumes.get("", volume.name());
    let is_bound = |volume: &PersistentVolume| {
        let status = volume.status.as_ref();
        status.is_some_and(|status| status.phase.as_deref() == Some("Bound"))
    };
    if is_bound(volume) {
        let driver = spec.csi.as_ref().map(|csi| csi.driver.as_str());
        let driver = driver.filter(|_| current.as_deref().is_some_and(is_bound));
        let path = ObjectPath::new(namespace, name);
        context.lending.ledger.set_driver(path, driver);
    }

    let lent = context.lent.lock().get(namespace).cloned();
    if let Some(claim) = lent.and_then(|lent| lent.claims.get(namespace, name)) {
        context.queue.wake(original(Subject::Claim, &*claim));
    }
}

fn wake_namespace(context: &Context, namespace: &str) {
    for work in work_in(context, namespace) {
        context.queue.wake(work);
    }
}

/// Watches each namespace for as long as it has the binding's label. Never returns.
async fn keep_watching_lent(context: &Arc<Context>, namespaces_changed: &Notify) {
    let mut watches = HashMap::new();
    loop {
        namespaces_changed.notified().await;

        // By UID, since the caches of a namespace that was made again must start empty.
        let namespaces = context.bound.namespaces.all();
        let names_by_uid: HashMap<_, _> = namespaces
            .iter()
            .map(|namespace| (namespace.uid(), namespace.name()))
            .collect();
        watches.retain(|uid: &String, _| names_by_uid.contains_key(uid.as_str()));

        let mut all_lent = context.lent.lock();
        all_lent.retain(|name, _| context.is_labelled_as_lent(name));
        for (uid, name) in names_by_uid {
            watches.entry(uid.to_owned()).or_insert_with(|| {
                let lent = Arc::new(LentNamespace::default());
                all_lent.insert(name.to_owned(), lent.clone());
                let watch = watch_lent(context.clone(), name.to_owned(), lent);
                AbortOnDropHandle::new(tokio::spawn(watch))
            });
        }
    }
}

async fn watch_lent(context: Arc<Context>, name: String, lent: Arc<LentNamespace>) {
    let wake_when_listed = async {
        lent.wait_until_listed().await;
        wake_namespace(&context, &name);
        for warning in lent.warnings.all() {
            context.queue.add_routine(Subject::Warning.of(&*warning));
        }
    };
    let client = &context.bound_client;
    let fill = lent.keep_filled(client, &name, context.binding(), &context.queue);
    tokio::join!(fill, wake_when_listed);
}
