//! Brings one physical node's mirror up to date.

use std::sync::Arc;

use anyhow::bail;
use k8s_openapi::api::{core::v1::Node, storage::v1::CSINode};
use kube::{Api, api::PostParams};

use super::{State, lease, render};
use crate::{
    k8s::{cache::Watchable, queue::Requeue, resource::same_uid, unless},
    model::{marks::Marked, status},
};

impl State {
    pub(super) async fn sync(&self, name: &str) -> Requeue {
        let given = self.names.lock().get(name).cloned();
        let live = given.as_ref().and_then(|given| self.nodes.get("", given));
        let Some(physical) = self.physical_nodes.get("", name) else {
            self.remove(given.as_deref(), live.as_deref()).await?;
            self.names.lock().remove(name);
            return Ok(None);
        };
        // A Node that is made again under the same name is a new Node.
        let live = match live {
            Some(old)
                if old
                    .annotation(render::PHYSICAL_UID)
                    .is_some_and(|uid| uid != physical.uid()) =>
            {
                return self
                    .remove(given.as_deref(), Some(&old))
                    .await
                    .map(|()| None);
            }
            Some(live) => live,
            None => self.create(&physical, given).await?,
        };
        let node = self.update(&physical, live).await?;
        tokio::try_join!(
            lease::start(self, &node, name),
            self.sync_csi_node(&node, name)
        )?;
        Ok(None)
    }

    async fn create(&self, physical: &Node, given: Option<String>) -> anyhow::Result<Arc<Node>> {
        let api = Api::<Node>::all(self.host.clone());
        let mut candidates: Vec<_> = given
            .into_iter()
            .chain(self.source.names(physical.name()))
            .collect();
        candidates.dedup();
        for name in &candidates {
            let node = match unless(
                409,
                api.create(
                    &PostParams::default(),
                    &self.source.node(name, physical, None),
                )
                .await,
            )? {
                Some(created) => created,
                None => api.get(name).await?,
            };
            if self.source.owns(&node, physical.name()) {
                self.names
                    .lock()
                    .insert(physical.name().into(), name.clone());
                return Ok(self.nodes.learn(node));
            }
        }
        bail!(
            "the names {} are held by other Nodes",
            candidates.join(" and ")
        )
    }

    async fn update(&self, physical: &Node, mut live: Arc<Node>) -> anyhow::Result<Arc<Node>> {
        let (api, params) = (Api::<Node>::all(self.host.clone()), PostParams::default());
        let wanted = self.source.node(live.name(), physical, Some(&live));
        if wanted != *live {
            live = self
                .nodes
                .learn(api.replace(live.name(), &params, &wanted).await?);
        }
        if let Some(status) = render::status(physical, &live) {
            // Without a fresh Lease the host would mark the Node Unknown again at once.
            lease::renew(self, &live, physical.name()).await?;
            live = self.nodes.learn(
                api.replace_status(
                    live.name(),
                    &params,
                    &Node {
                        status: Some(status),
                        ..(*live).clone()
                    },
                )
                .await?,
            );
        }
        Ok(live)
    }

    async fn sync_csi_node(&self, node: &Node, name: &str) -> anyhow::Result<()> {
        let (api, params) = (
            Api::<CSINode>::all(self.host.clone()),
            PostParams::default(),
        );
        let mut live = self.csi_nodes.get("", node.name());
        let Some(physical) = self.physical_csi_nodes.get("", name) else {
            return delete(&api, live.as_deref()).await;
        };
        // At most: adopt, take out the changed drivers, put them back.
        for _ in 0..3 {
            let Some(wanted) =
                self.source
                    .csi_node(node, &physical, live.as_deref(), status::now())
            else {
                break;
            };
            let written = match live {
                Some(_) => api.replace(node.name(), &params, &wanted).await?,
                None => match unless(409, api.create(&params, &wanted).await)? {
                    Some(created) => created,
                    None => api.get(node.name()).await?,
                },
            };
            if !self.source.owns(&written, name) {
                bail!(
                    "the CSINode {} exists and is not this binding's; remove it",
                    node.name()
                );
            }
            live = Some(self.csi_nodes.learn(written));
        }
        Ok(())
    }

    /// The Node goes last, so that what is left after a crash is found again.
    async fn remove(&self, name: Option<&str>, node: Option<&Node>) -> anyhow::Result<()> {
        let Some(name) = name else { return Ok(()) };
        delete(
            &Api::all(self.host.clone()),
            self.csi_nodes.get("", name).as_deref(),
        )
        .await?;
        lease::end(self, name).await?;
        delete(&Api::all(self.host.clone()), node).await
    }
}

pub(super) async fn delete<K: Watchable>(api: &Api<K>, object: Option<&K>) -> anyhow::Result<()> {
    if let Some(object) = object {
        unless(404, api.delete(object.name(), &same_uid(object)).await)?;
    }
    Ok(())
}
