//! The EtcdCluster controller: observe, plan, apply, report. Only it touches members.

mod apply;
mod clean_up;
mod furnish;
mod members;
mod memo;
pub mod names;
pub mod objects;
mod plan;
pub mod record;
mod render;
#[cfg(test)]
mod snapshot_tests;
mod status;
mod trust;
mod view;
mod want;
mod world;

use std::{sync::Arc, time::Duration};

use kube::api::DynamicObject;
pub use memo::Memos;
use memo::Reading;
use names::Names;
use objects::{Objects, whole};
use plan::Plan;
use record::Record;
use trust::Trust;
use view::View;
use world::World;

use super::{
    Etcd,
    job::{self, JobState},
    pki::{Authorities, Certificates, Identity},
    site::RECONNECTING,
};
use crate::{
    k8s::{
        UserSecret, cause_of,
        owned::{Owner, Shelf},
        queue::{AT_ONCE, Requeue, after},
        resource::Controller,
    },
    model::{
        backup::EtcdBackupSpec,
        cluster::{EtcdCluster, EtcdClusterSpec},
        cluster_status::{AVAILABLE, EtcdClusterStatus},
        kind::{Key, Kind},
        marks::{Action, Marked},
        status::{self as conditions, Cause, PROGRESSING, READY, phase},
    },
};

pub struct Clusters(Arc<Etcd>);

/// One look at a cluster, and what was decided.
struct Pass<'a> {
    etcd: &'a Etcd,
    cluster: &'a EtcdCluster,
    host: Shelf,
    site: Shelf,
    names: Names,
    reading: Arc<Reading>,
    world: World,
    /// The CAs and certificates as they are stored, and as they should be.
    trust: (Trust, Trust),
    plan: Plan,
    refusal: Option<Cause>,
    warning: Option<Cause>,
}

impl Clusters {
    pub fn new(etcd: Arc<Etcd>) -> Self {
        Self(etcd)
    }

    fn shelves(
        &self,
        cluster: &EtcdCluster,
        record: Option<&Record>,
    ) -> Result<(Shelf, Shelf), Cause> {
        let (sites, owner) = (&self.0.sites, Owner::of(cluster, cluster.name()));
        let site = sites.shelf(
            cluster.spec.binding(),
            record.map(|record| record.namespace.as_str()),
            cluster.namespace(),
            owner.clone(),
        )?;
        Ok((sites.on_host(cluster.namespace(), owner), site))
    }

    async fn stored(
        &self,
        cluster: &EtcdCluster,
    ) -> anyhow::Result<Option<(k8s_openapi::api::core::v1::ConfigMap, Record)>> {
        objects::read_record(
            &self
                .0
                .sites
                .on_host(cluster.namespace(), Owner::of(cluster, cluster.name())),
            cluster,
        )
        .await
    }

    async fn read(&self, cluster: &EtcdCluster) -> anyhow::Result<Reading> {
        let stored = self.stored(cluster).await?;
        if stored.is_none() {
            self.0
                .sites
                .check_allowed(cluster.spec.binding(), cluster.namespace())?;
        }
        let (host, site) = self.shelves(cluster, stored.as_ref().map(|(_, record)| record))?;
        let objects = Objects::read(&host, &site, cluster.spec.placement.is_some()).await?;
        let users_ca = match &cluster.spec.security.tls.ca_secret {
            Some(name) => Some(read_ca(&host, name).await.map_err(|error| {
                Cause::new(
                    "InvalidCA",
                    format!("caSecret {name}: {}", cause_of(&error).message),
                )
            })),
            None => None,
        };
        Ok(Reading {
            stored,
            objects,
            users_ca,
        })
    }

    async fn look<'a>(
        &'a self,
        cluster: &'a EtcdCluster,
        reading: Arc<Reading>,
    ) -> anyhow::Result<Pass<'a>> {
        let (etcd, key, now, objects) =
            (&*self.0, cluster.key(), conditions::now(), &reading.objects);
        let stored = reading.stored.as_ref().map(|(_, record)| record);
        let (host, site) = self.shelves(cluster, stored)?;
        let names = Names::of(cluster, &site.namespace);
        let mut record = stored
            .cloned()
            .unwrap_or_else(|| objects.first_record(cluster, &site.namespace));
        let refusal = want::accept(cluster, &mut record, &etcd.host.policy);
        let restores = etcd.host.list(cluster.namespace());
        let mut world = World {
            borrowed: want::borrowed(&restores),
            ..objects.world(&record, now)
        };
        let held = Trust {
            authorities: whole(&objects.host_secrets, &names.authorities()),
            certificates: whole(&objects.secrets, &names.certificates()),
        };

        let tls = held.certificates.as_ref().map(Certificates::client_tls);
        let dialling = members::Dialling {
            site: &site,
            names: &names,
            pods: &objects.pods,
            forwards: etcd.sites.forwards(cluster.spec.binding()),
            tls,
        };
        let mut connections = etcd.wakers.memos.connections(&key);
        connections.ask(&dialling, &record, &mut world).await;
        etcd.wakers.memos.keep_connections(&key, connections);

        let view = View {
            record,
            world: &world,
        };
        let asked = trust::Asked {
            tls: &view.record.spec.security.tls,
            users_ca: reading.users_ca.clone(),
            rotate: cluster
                .status
                .common
                .open_request(cluster, Action::RotateCa),
            may_begin_anew: view.record.cluster_id.is_none()
                || (view.is_data_lost() && view.record.restoring.is_some()),
            settled_on: view.settled_trust(),
        };
        let (trust, warning) = if view.record.spec.paused {
            (held.clone(), None)
        } else {
            held.next(&asked, &names, now)?
        };
        let mut record = view.record;
        let want = want::want(
            cluster,
            &names,
            &record,
            &world,
            trust.authorities.as_ref().map(Authorities::epoch),
            &restores,
        );
        // A rebuilt record does not know what its members run, and a restore's first member may get its CAs late.
        record
            .members
            .iter_mut()
            .filter(|member| member.config.image.is_empty())
            .for_each(|member| member.config = want.config.clone());
        record
            .restoring
            .iter_mut()
            .for_each(|restoring| restoring.seed.config.trust = want.config.trust.clone());
        let mut plan = plan::plan(&want, &record, &world, now);
        if record.spec.paused {
            plan = Plan {
                record,
                action: None,
                then: None,
                activity: plan.activity,
            };
        }
        let trust = if plan.halts() { held.clone() } else { trust };
        Ok(Pass {
            etcd,
            cluster,
            host,
            site,
            names,
            world,
            trust: (held, trust),
            plan,
            refusal,
            warning,
            reading: reading.clone(),
        })
    }

    async fn pass(&self, cluster: &EtcdCluster, status: &mut EtcdClusterStatus) -> Requeue {
        let (memos, key) = (&self.0.wakers.memos, cluster.key());
        let (changes, remembered) = (memos.changes(&key), memos.reading(&key));
        let reading = match &remembered {
            Some(reading) => reading.clone(),
            None => Arc::new(self.read(cluster).await?),
        };
        if let Some(refusal) = cluster
            .refusal(&self.0.host.policy)
            .filter(|_| reading.stored.is_none() && status.cluster_id.is_none())
        {
            status
                .common
                .judge(cluster.generation(), conditions::now())
                .failed(&Cause::new("InvalidSpec", refusal));
            return Ok(None);
        }
        let pass = self.look(cluster, reading.clone()).await?;
        if remembered.is_some() && pass.has_work() {
            memos.invalidate(&key);
            return Ok(AT_ONCE);
        }
        let applied = if remembered.is_some() {
            Ok(apply::Applied::Nothing)
        } else {
            pass.apply().await
        };
        if remembered.is_none() && matches!(applied, Ok(apply::Applied::Nothing)) {
            memos.keep(&key, changes, reading);
        }
        // A record that was not saved is not reported: status would remember a cluster that never formed.
        if !matches!(&applied, Err(apply::Failure { saved: false, .. })) {
            pass.report(status, matches!(applied, Ok(apply::Applied::Nothing)))
                .await;
        }
        Ok(Some(match applied.map_err(|failure| failure.error)? {
            apply::Applied::Step => Duration::ZERO,
            apply::Applied::NotYet => Duration::from_millis(500),
            // etcd tells of no change by itself, so it is asked: often while something is under way.
            _ if pass.plan.activity.is_some()
                && memos.quiet_for(&key) < Duration::from_secs(15)
                && pass.world.restore_job == JobState::Absent =>
            {
                Duration::from_millis(150)
            }
            _ if pass.plan.activity.is_some() => Duration::from_secs(2),
            _ => Duration::from_secs(5),
        }))
    }
}

async fn read_ca(host: &Shelf, name: &str) -> anyhow::Result<Identity> {
    let secret = UserSecret::read(&host.client, &host.namespace, name).await?;
    Identity::users_ca(
        &secret.value("tls.crt")?,
        &secret.value("tls.key")?,
        conditions::now(),
    )
}

impl Pass<'_> {
    async fn report(&self, status: &mut EtcdClusterStatus, is_furnished: bool) {
        let (cluster, now) = (self.cluster, conditions::now());
        let mut activity = self.plan.activity.clone();
        let mut bytes = None;
        if let (JobState::Running(running), Some(activity)) = (
            &self.world.restore_job,
            activity
                .as_mut()
                .filter(|activity| activity.phase == phase::RESTORING),
        ) {
            (activity.cause, bytes) = job::progress(&self.site, running).await;
        }
        let view = &View {
            record: self.plan.record.clone(),
            world: &self.world,
        };
        let (activity, refusal, warning) = (
            activity.as_ref(),
            self.refusal.as_ref(),
            self.warning.as_ref(),
        );
        status::Facts {
            cluster,
            view,
            names: &self.names,
            objects: &self.reading.objects,
            trust: &self.trust.1,
            activity,
            refusal,
            warning,
            is_furnished,
            now,
        }
        .write(status);
        status.common.progress = bytes.or(status.common.progress.take());
        if !is_furnished {
            return;
        }
        let is_own = |id: &String| {
            status.cluster_id.as_ref() == Some(id) || status.restored_from.contains(id)
        };
        let backups = self
            .etcd
            .host
            .select::<EtcdBackupSpec>(cluster.namespace(), "", |raw| {
                raw.data["spec"]["clusterName"] == cluster.name()
            });
        let good = backups.iter().filter(|backup| {
            backup.is_good() && backup.status.cluster_id.as_ref().is_some_and(is_own)
        });
        status.last_backup_time = good
            .map(|backup| backup.status.completion_time)
            .fold(status.last_backup_time, Option::max);
    }
}

impl Controller for Clusters {
    type Spec = EtcdClusterSpec;

    async fn reconcile(&self, cluster: &EtcdCluster, status: &mut EtcdClusterStatus) -> Requeue {
        let outcome = self.pass(cluster, status).await;
        match outcome
            .as_ref()
            .err()
            .and_then(|error| error.downcast_ref::<Cause>())
        {
            Some(Cause {
                reason: RECONNECTING,
                ..
            }) => after(1),
            Some(
                cause @ Cause {
                    reason: "ClusterUnreachable",
                    ..
                },
            ) => {
                let phase = if status.cluster_id.is_some() {
                    phase::FAILED
                } else {
                    phase::CREATING
                };
                status
                    .common
                    .judge(cluster.generation(), conditions::now())
                    .phase(phase)
                    .set(READY, false, cause)
                    .set(AVAILABLE, false, cause)
                    .set(PROGRESSING, false, cause);
                after(2)
            }
            _ => outcome,
        }
    }

    async fn clean_up(&self, cluster: &EtcdCluster, status: &mut EtcdClusterStatus) -> Requeue {
        if cluster.is_protected() {
            self.reconcile(cluster, status).await?;
            return Err(Cause::new(
                "DeletionProtected",
                "the cluster has deletionProtection, so it runs on; set that to false to let the delete finish",
            )
            .into());
        }
        self.remove(cluster, status).await
    }

    fn forget(&self, key: &Key) {
        self.0.wakers.memos.forget(key);
    }

    fn is_at_rest(&self, cached: &DynamicObject) -> bool {
        !cached.is_terminating()
            && self
                .0
                .wakers
                .memos
                .reading(&Kind::EtcdCluster.key(cached.namespace(), cached.name()))
                .is_some()
    }
}
