//! One backup: choose a member, stream its snapshot, and test it.
//! Each stage is in status before its Job starts, and its result before the Job is removed.

use k8s_openapi::api::core::v1::Secret;

use super::Backups;
use crate::{
    agent::task::{Member, Task},
    etcd::{
        cluster::{names::Names, objects::whole},
        job::{self, JobState, Work},
        pki::Certificates,
    },
    k8s::{
        owned::{Owner, Shelf},
        queue::{AT_ONCE, Requeue, after},
    },
    model::{
        backup::{EtcdBackup, EtcdBackupStatus, VERIFIED},
        cluster::{EtcdCluster, EtcdClusterSpec},
        cluster_status::{AVAILABLE, role},
        fault::Faults,
        marks::{self, Marked},
        status::{self, Cause, STALLED, phase},
        storage::Location,
        text,
    },
};

/// A backup, and what it needs to start a Job.
pub(super) struct Run<'a> {
    backups: &'a Backups,
    backup: &'a EtcdBackup,
    cluster: Option<EtcdCluster>,
    pub site: Shelf,
}

impl Backups {
    pub(super) fn run<'a>(&'a self, backup: &'a EtcdBackup) -> Result<Run<'a>, Cause> {
        let binding = backup
            .status
            .cluster_binding
            .as_deref()
            .filter(|binding| self.0.sites.binding(binding).is_some());
        let site = self.0.sites.shelf(
            binding,
            None,
            backup.namespace(),
            Owner::of(backup, &backup.spec.cluster_name),
        )?;
        Ok(Run {
            backups: self,
            backup,
            cluster: self
                .0
                .host
                .get(backup.namespace(), &backup.spec.cluster_name),
            site,
        })
    }

    pub(super) async fn run_once(
        &self,
        backup: &EtcdBackup,
        status: &mut EtcdBackupStatus,
    ) -> Requeue {
        let is_judged = status.common.condition(VERIFIED).is_some_and(|test| {
            test.holds() || test.observed_generation == Some(backup.generation())
        });
        match (&status.location, &status.sha256) {
            _ if status.common.phase == phase::FAILED => status.common.restate(backup.generation()),
            (None, _) => return self.begin(backup, status).await,
            (Some(_), None) => return self.run(backup)?.snapshot(status).await,
            (Some(_), Some(_)) if backup.spec.verify && !is_judged => {
                return self.run(backup)?.verify(status).await;
            }
            (Some(_), Some(_))
                if status.common.observed_generation != Some(backup.generation()) =>
            {
                complete(backup, status)
            }
            (Some(_), Some(_)) => {}
        }
        if backup.status.common.is_finished() && status.start_time.is_some() {
            // A bound cluster that is away is no news about a backup that has ended.
            let Ok(run) = self.run(backup) else {
                return after(30);
            };
            job::clear(&run.site).await?;
        }
        Ok(None)
    }

    async fn begin(&self, backup: &EtcdBackup, status: &mut EtcdBackupStatus) -> Requeue {
        let (spec, host, now) = (&backup.spec, &self.0.host, status::now());
        let cluster = host.get::<EtcdClusterSpec>(backup.namespace(), &spec.cluster_name);
        let mut faults = Faults::default();
        if cluster
            .as_ref()
            .is_some_and(|cluster| cluster.spec.placement.is_some())
        {
            spec.destination
                .check_on_bound_cluster("/spec", &mut faults);
        }
        if let Some(refusal) = backup
            .refusal(&host.policy)
            .or(faults.into_result().err().map(|faults| faults.to_string()))
        {
            fail(backup, status, Cause::new("InvalidSpec", refusal));
            return Ok(None);
        }
        let keys = job::keys(&host.client, backup.namespace(), &spec.destination).await;
        let cause = match (keys, cluster) {
            // While this run waited, its schedule could start no other, even with a mended spec.
            (Err(error), _) if backup.label(marks::SCHEDULE).is_some() => {
                fail(backup, status, error.downcast()?);
                return Ok(None);
            }
            (Err(error), _) => error.downcast()?,
            (_, None) => Cause::new(
                "ClusterNotFound",
                format!("waiting for the EtcdCluster {} to exist", spec.cluster_name),
            ),
            (_, Some(cluster)) if !cluster.status.common.holds(AVAILABLE) => Cause::new(
                "ClusterUnavailable",
                format!(
                    "waiting for the cluster {} to have quorum",
                    spec.cluster_name
                ),
            ),
            (_, Some(cluster)) => {
                let suffixes = [
                    (spec.compression, ".zst"),
                    (spec.encryption.is_some(), ".age"),
                ];
                let suffix: String = suffixes
                    .into_iter()
                    .filter_map(|(applies, suffix)| applies.then_some(suffix))
                    .collect();
                let object = format!(
                    "{}/{}/{}-{}.db{suffix}",
                    backup.namespace(),
                    spec.cluster_name,
                    backup.name(),
                    backup.instance()
                );
                status.location = Some(Location {
                    destination: spec.destination.clone(),
                    object,
                });
                (status.start_time, status.cluster_binding) =
                    (Some(now), cluster.spec.binding().map(String::from));
                status.common.judge(backup.generation(), now).unfinished(
                    phase::RUNNING,
                    &Cause::new("Starting", "the backup is starting"),
                );
                return Ok(AT_ONCE);
            }
        };
        status
            .common
            .judge(backup.generation(), now)
            .unfinished(phase::PENDING, &cause);
        after(2)
    }
}

impl Run<'_> {
    pub fn job_name(&self, step: &str) -> String {
        text::suffixed(
            self.backup.name(),
            &format!("{}-{step}", self.backup.instance()),
        )
    }

    pub async fn start(&self, step: &str, mut task: Task, work: Work<'_>) -> anyhow::Result<()> {
        let (etcd, backup) = (&self.backups.0, self.backup);
        task.location = backup.status.location.clone();
        if let Some(location) = &task.location {
            task.keys =
                job::keys(&etcd.host.client, backup.namespace(), &location.destination).await?;
        }
        let beside = self
            .cluster
            .as_ref()
            .filter(|cluster| cluster.spec.binding() == backup.status.cluster_binding.as_deref());
        let pod = beside
            .map(|cluster| Names::of(cluster, "").pod_settings(&cluster.spec.pod))
            .unwrap_or_default();
        job::start(
            &self.site,
            job::Order {
                name: &self.job_name(step),
                agent_image: &etcd.agent_image,
                pod: &pod,
                task,
                work,
            },
        )
        .await
    }

    async fn report_progress(
        &self,
        running: &Result<(String, String), Cause>,
        status: &mut EtcdBackupStatus,
    ) -> Requeue {
        let (cause, progress) = job::progress(&self.site, running).await;
        // A backup that is tested later can be restored meanwhile.
        let phase = if status.completion_time.is_some() {
            phase::COMPLETED
        } else {
            phase::RUNNING
        };
        status
            .common
            .judge(self.backup.generation(), status::now())
            .unfinished(phase, &cause);
        status.common.progress = progress;
        after(1)
    }

    async fn snapshot(&self, status: &mut EtcdBackupStatus) -> Requeue {
        let backup = self.backup;
        match job::observe(&self.site, &self.job_name("snapshot")).await? {
            JobState::Running(running) => return self.report_progress(&running, status).await,
            JobState::Failed { message, .. } => {
                fail(backup, status, Cause::new("BackupFailed", message))
            }
            JobState::Succeeded(report) if report.sha256.is_none() => fail(
                backup,
                status,
                Cause::new("BackupFailed", "the Job ended without a report"),
            ),
            JobState::Succeeded(report) => {
                (status.sha256, status.backup_size, status.cluster_id) =
                    (report.sha256, report.size, report.cluster_id);
                (status.etcd_version, status.etcd_revision) =
                    (report.etcd_version, report.etcd_revision);
                status.storage_path = status.location.as_ref().map(Location::url);
                if !backup.spec.verify {
                    complete(backup, status);
                }
            }
            JobState::Absent => match self.member().await? {
                None => fail(
                    backup,
                    status,
                    Cause::new("BackupFailed", "the cluster is gone"),
                ),
                member => {
                    let recipient = backup
                        .spec
                        .encryption
                        .as_ref()
                        .map(|encryption| encryption.recipient.clone());
                    let source = format!("{}/{}", backup.namespace(), backup.spec.cluster_name);
                    let task = Task {
                        member,
                        source,
                        compression: backup.spec.compression,
                        recipient,
                        ..Task::default()
                    };
                    match self.start("snapshot", task, Work::Snapshot).await {
                        Ok(()) => return after(1),
                        Err(error) => fail(backup, status, error.downcast()?),
                    }
                }
            },
        }
        Ok(AT_ONCE)
    }

    /// A healthy follower comes first, so that the leader is spared.
    async fn member(&self) -> anyhow::Result<Option<Member>> {
        let Some(cluster) = &self.cluster else {
            return Ok(None);
        };
        let mut members: Vec<_> = cluster.status.members.iter().collect();
        members.sort_by_key(|member| (!member.ready, member.role == role::LEADER));
        let mut hosts = members.iter().filter_map(|member| {
            Some(
                url::Url::parse(&member.client_url)
                    .ok()?
                    .host_str()?
                    .to_owned(),
            )
        });
        let (Some(host), others) = (hosts.next(), hosts.collect()) else {
            return Ok(None);
        };
        let name = Names::of(cluster, "").certificates();
        let secret = self
            .site
            .api::<Secret>()
            .get_opt(&name)
            .await?
            .filter(|secret| Owner::of(cluster, cluster.name()).owns(secret));
        let tls = whole(secret.as_slice(), &name)
            .as_ref()
            .map(Certificates::client_tls);
        anyhow::ensure!(
            tls.is_some() || !cluster.spec.security.tls.enabled,
            "the cluster's Secret {name} is missing"
        );
        Ok(Some(Member { host, others, tls }))
    }

    async fn verify(&self, status: &mut EtcdBackupStatus) -> Requeue {
        let (backup, now, step) = (
            self.backup,
            status::now(),
            format!("verify-{}", self.backup.generation()),
        );
        let (message, damaged) = match job::observe(&self.site, &self.job_name(&step)).await? {
            JobState::Running(running) => return self.report_progress(&running, status).await,
            JobState::Succeeded(_) => {
                complete(backup, status);
                let cause = Cause::new("Restorable", "the stored object was fetched and restored");
                status
                    .common
                    .judge(backup.generation(), now)
                    .set(VERIFIED, true, &cause);
                return Ok(AT_ONCE);
            }
            JobState::Failed { message, damaged } => (message, damaged),
            JobState::Absent => match self.start_test(&step, status).await {
                Ok(()) => return after(1),
                Err(error) => (error.downcast::<Cause>()?.message, false),
            },
        };
        let cause = Cause::new(
            if damaged { "Damaged" } else { "NotVerified" },
            format!("the backup could not be restored: {message}"),
        );
        // A store that is down, or a key that is wrong or missing, says nothing against the object.
        if damaged {
            fail(backup, status, cause.clone())
        } else {
            complete(backup, status)
        }
        status
            .common
            .judge(backup.generation(), now)
            .set(VERIFIED, false, &cause)
            .flag(STALLED, Some(&cause));
        Ok(AT_ONCE)
    }

    async fn start_test(&self, step: &str, status: &EtcdBackupStatus) -> anyhow::Result<()> {
        let mut spec = self
            .cluster
            .as_ref()
            .map(|cluster| cluster.spec.clone())
            .unwrap_or_default();
        spec.version = status.etcd_version.clone().unwrap_or(spec.version);
        let identity = job::identity(
            &self.backups.0.host.client,
            self.backup.namespace(),
            self.backup.spec.identity_secret(),
        )
        .await?;
        let restore = job::Restore {
            image: spec.image(),
            version: spec.etcd_version(),
            from_claim: None,
            to_claim: None,
            flags: Vec::new(),
        };
        self.start(
            step,
            Task {
                identity,
                sha256: status.sha256.clone(),
                ..Task::default()
            },
            Work::Restore(Box::new(restore)),
        )
        .await
    }
}

fn complete(backup: &EtcdBackup, status: &mut EtcdBackupStatus) {
    let cause = Cause::new(
        "Completed",
        format!(
            "the backup is stored at {}",
            status.storage_path.as_deref().unwrap_or_default()
        ),
    );
    status.completion_time.get_or_insert(status::now());
    status
        .common
        .judge(backup.generation(), status::now())
        .succeeded(phase::COMPLETED, &cause);
}

fn fail(backup: &EtcdBackup, status: &mut EtcdBackupStatus, cause: Cause) {
    status.completion_time.get_or_insert(status::now());
    status
        .common
        .judge(backup.generation(), status::now())
        .failed(&cause);
}
