//! Removes a deleted cluster's objects. The record goes last, so that a crash leaves nothing behind.

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    batch::v1::Job,
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use serde_json::json;

use super::{Clusters, objects::RETAINED};
use crate::{
    k8s::{
        owned::{Owner, Shelf},
        queue::{Requeue, after},
    },
    model::{
        cluster::{DeletionPolicy, EtcdCluster},
        cluster_status::{AVAILABLE, EtcdClusterStatus},
        marks::{self, Marked},
        status::{self, Cause, PROGRESSING, phase},
    },
};

impl Clusters {
    pub(super) async fn remove(
        &self,
        cluster: &EtcdCluster,
        status: &mut EtcdClusterStatus,
    ) -> Requeue {
        let cause = Cause::new(
            "Deleting",
            "waiting for the members' pods and volumes to go",
        );
        status
            .common
            .judge(cluster.generation(), status::now())
            .unfinished(phase::DELETING, &cause)
            .set(AVAILABLE, false, &cause)
            .set(PROGRESSING, true, &cause);
        let record = self
            .stored(cluster)
            .await
            .ok()
            .flatten()
            .map(|(_, record)| record);
        let was_never_placed = record.is_none()
            && self
                .0
                .sites
                .check_allowed(cluster.spec.binding(), cluster.namespace())
                .is_err()
            && status.members.is_empty();
        let left: anyhow::Result<usize> = match self.shelves(cluster, record.as_ref()) {
            _ if was_never_placed => Ok(0),
            Ok((_, site)) => clear_site(&site, cluster).await.map_err(Into::into),
            Err(unreachable) => {
                let message = format!(
                    "{}; if it is gone for good, annotate this EtcdCluster with {}=true",
                    unreachable.message,
                    marks::ABANDON
                );
                Err(Cause::new(unreachable.reason, message).into())
            }
        };
        if cluster.annotation(marks::ABANDON).is_none() && left? > 0 {
            return after(2);
        }
        let host = self
            .0
            .sites
            .on_host(cluster.namespace(), Owner::of(cluster, cluster.name()));
        host.clear::<Secret>().await?;
        host.clear::<ConfigMap>().await?;
        Ok(None)
    }
}

/// Says how many objects are still to be waited for.
async fn clear_site(site: &Shelf, cluster: &EtcdCluster) -> kube::Result<usize> {
    let (sets, jobs, services, budgets) = tokio::try_join!(
        site.clear::<StatefulSet>(),
        site.clear::<Job>(),
        site.clear::<Service>(),
        site.clear::<PodDisruptionBudget>()
    )?;
    let pods = site.clear::<Pod>().await?;
    let claims = match cluster.spec.deletion_policy {
        DeletionPolicy::Delete => site.clear::<PersistentVolumeClaim>().await?,
        DeletionPolicy::Retain => {
            for claim in site
                .list::<PersistentVolumeClaim>()
                .await?
                .iter()
                .filter(|claim| claim.label(RETAINED).is_none())
            {
                site.patch(claim, json!({"metadata": {"labels": {RETAINED: "true"}}}))
                    .await?;
            }
            0
        }
    };
    let left = sets + jobs + services + budgets + pods + claims;
    if left == 0 && cluster.spec.placement.is_some() {
        tokio::try_join!(site.clear::<Secret>(), site.clear::<ConfigMap>())?;
    }
    Ok(left)
}
