//! Lists the host's pods that a binding runs. They are not recorded, so they are read from the host cluster.

use std::sync::Arc;

use axum::extract::{Path, State};
use k8s_openapi::api::core::v1::{Pod, PodStatus};
use kube::Api;
use schemars::JsonSchema;
use serde::Serialize;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use super::host_page::{list_problem, next_page_token, one_page_of};
use crate::{
    api::{
        access::AccessRule,
        app::App,
        extract::{
            checked::CheckedQuery,
            path::ResourcePath,
            query::{PageSizeQuery, PageTokenQuery},
        },
        problem::Problem,
        reply::{page::Page, success::Reply},
        resources::read::existing_row,
    },
    capacity::requests_of,
    k8s::error::{FORBIDDEN, none_if},
    model::{
        binding::is_virtual_node, kind::Kind, labels::Labels, metadata::HasMetadata,
        readiness::pod_condition,
    },
    store::Row,
};

/// A pod of the host that runs in a bound cluster, or that the binding has refused.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LentPod {
    /// The pod's namespace, in both clusters.
    namespace: String,
    /// The pod's name, in both clusters.
    name: String,
    /// Its virtual Node.
    node: String,
    /// Pending, Running, Succeeded or Failed.
    phase: String,
    /// Whether the pod is Ready.
    ready: bool,
    /// How often its containers have restarted, in all.
    restarts: i64,
    /// Why the pod is refused or has failed, or why a container of it does not start, in one word.
    reason: Option<String>,
    /// The same in a sentence.
    message: Option<String>,
    /// What the pod takes of its node, by resource name.
    requests: Labels,
}

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![routes!(list_pods)]
}

/// List a binding's pods
///
/// They are read from the host cluster, for all tenants. A page may be short, or empty, and still have a next one.
#[utoipa::path(
    get,
    path = "/api/v1/clusterbindings/{name}/pods",
    operation_id = "listLentPods",
    tag = "clusterbindings",
    extensions(("x-role" = json!(AccessRule::Viewer))),
    params(PageSizeQuery, PageTokenQuery),
    responses(Reply<Page<LentPod>>),
)]
async fn list_pods(
    State(app): State<Arc<App>>,
    Path(path): Path<ResourcePath>,
    CheckedQuery(page_size): CheckedQuery<PageSizeQuery>,
    CheckedQuery(page_token): CheckedQuery<PageTokenQuery>,
) -> Result<Reply<Page<LentPod>>, Problem> {
    let key = path.into_key(Kind::ClusterBinding);
    let binding: Row = existing_row(&app.store, &key).await?;

    let one_page = one_page_of(&binding.key.name, &page_size, &page_token)?;
    let listed = Api::<Pod>::all(app.kubernetes.clone())
        .list(&one_page)
        .await;
    // An installation that may not list pods runs none.
    let (items, next_page_token) = match none_if(FORBIDDEN, listed).map_err(list_problem)? {
        Some(list) => (list.items, next_page_token(&list.metadata)),
        None => (Vec::new(), None),
    };
    let covered = items
        .into_iter()
        .filter(|pod| app.admission.policy.covers(pod.namespace()));
    Ok(Reply(Page {
        items: covered.filter_map(lent_pod).collect(),
        next_page_token,
        cursor: None,
    }))
}

/// Anyone can put the binding's label on a pod, so its node is checked too.
fn lent_pod(mut pod: Pod) -> Option<LentPod> {
    let spec = pod.spec.take()?;
    let node = spec
        .node_name
        .clone()
        .filter(|node| is_virtual_node(node))?;
    let status = pod.status.take().unwrap_or_default();
    let ready = pod_condition(&status, "Ready").is_some_and(|ready| ready.status == "True");
    let containers = status.container_statuses.iter().flatten();
    let (reason, message) = trouble_of(&status);

    Some(LentPod {
        namespace: pod.namespace().into(),
        name: pod.name().into(),
        node,
        ready,
        restarts: containers
            .map(|container| i64::from(container.restart_count))
            .sum(),
        phase: status.phase.unwrap_or_default(),
        reason,
        message,
        requests: requests_of(&spec).to_text(),
    })
}

/// The pod's own reason and message, or else those of a container that does not start.
fn trouble_of(status: &PodStatus) -> (Option<String>, Option<String>) {
    const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
    let init_containers = status.init_container_statuses.iter().flatten();
    let stuck = init_containers
        .chain(status.container_statuses.iter().flatten())
        .filter_map(|container| container.state.as_ref()?.waiting.as_ref())
        .find(|waiting| !STARTING.contains(&waiting.reason.as_deref().unwrap_or_default()));

    match stuck {
        Some(waiting) if status.reason.is_none() => {
            (waiting.reason.clone(), waiting.message.clone())
        }
        _ => (status.reason.clone(), status.message.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_says_why_a_container_does_not_start() {
        let reason = |own: Option<&str>, waiting: &str| {
            let container = json!({
                "name": "app", "image": "", "imageID": "", "ready": false, "restartCount": 0,
                "state": {"waiting": {"reason": waiting}},
            });
            let status = json!({"reason": own, "containerStatuses": [container]});
            trouble_of(&serde_json::from_value(status).unwrap()).0
        };
        assert_eq!(reason(None, "ErrImagePull").unwrap(), "ErrImagePull");
        assert_eq!(reason(Some("Evicted"), "ErrImagePull").unwrap(), "Evicted");
        assert_eq!(reason(None, "ContainerCreating"), None);
    }
}
