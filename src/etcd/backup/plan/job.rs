//! The Jobs that a backup can have: their names, and what each is asked to do.

use crate::{
    agent::task::Task,
    etcd::{
        cluster::accepted::AcceptedCluster,
        job::{JobRequest, RestoreWork, Work},
    },
    model::{
        admission::check_schema, backup::EtcdBackup, cluster::EtcdClusterSpec, fault::Faults,
        jobs::JobSettings, labels, metadata::HasMetadata, pod::PodSettings, policy::Policy,
        storage::Location, text, version::Version,
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BackupJob {
    Snapshot,
    /// Restores the stored object into a scratch volume.
    Verify,
    /// Deletes the stored object.
    Prune,
    /// Checks that a schedule's store takes an upload.
    Check,
    /// Records a continuous schedule's cluster. It is no Job, but has a Job's settings.
    Record,
}

impl BackupJob {
    pub fn name(self, backup: &EtcdBackup) -> String {
        let purpose = match self {
            Self::Snapshot => "snapshot".into(),
            // A changed spec, such as one with another key, gets another try.
            Self::Verify => format!("verify-{}", backup.generation()),
            Self::Prune => "prune".into(),
            Self::Check => "check".into(),
            Self::Record => "recorder".into(),
        };
        text::suffixed(backup.name(), &format!("{}-{purpose}", backup.instance()))
    }

    /// `cluster` is what [`job_settings`] gives.
    /// The caller adds the keys to the task, and for a snapshot, the members.
    pub fn request(
        self,
        backup: &EtcdBackup,
        cluster: EtcdClusterSpec,
        agent_image: &str,
    ) -> JobRequest {
        let spec = &backup.spec;
        let mut task = Task {
            location: backup.status.location.clone(),
            ..Task::default()
        };
        let work = match self {
            Self::Snapshot => {
                task.source = format!("{}/{}", backup.namespace(), spec.cluster_name);
                task.compression = spec.compression;
                task.recipient = spec.encryption.as_ref().map(|age| age.recipient.clone());
                task.is_base = backup.label(labels::BASE).is_some();
                Work::Snapshot
            }
            Self::Verify => {
                task.sha256 = backup.status.sha256.clone();
                Work::Restore(Box::new(test_restore(backup, cluster.clone())))
            }
            Self::Prune => {
                if backup.status.sha256.is_none() && backup.status.storage_path.is_none() {
                    task.written_since = backup.status.start_time;
                }
                Work::Prune
            }
            Self::Check => {
                task.location = Some(Location {
                    destination: spec.destination.clone(),
                    object: backup.object_stem(),
                });
                Work::Check
            }
            Self::Record => {
                task.location = Some(backup.folder());
                task.compression = spec.compression;
                task.recipient = spec.encryption.as_ref().map(|age| age.recipient.clone());
                Work::Record
            }
        };
        let jobs = cluster.jobs.unwrap_or_default();
        JobRequest {
            name: self.name(backup),
            agent_image: agent_image.into(),
            pod: jobs.applied_to(&cluster.pod),
            resources: jobs.resources.unwrap_or_default(),
            proxy: jobs.proxy,
            task,
            work,
        }
    }
}

/// The spec from which a Job that runs on `binding` takes its image and its settings.
pub fn job_settings(
    backup: &EtcdBackup,
    cluster: Option<&AcceptedCluster>,
    binding: Option<&str>,
    policy: &Policy,
) -> EtcdClusterSpec {
    let mut spec = cluster.map_or_else(|| stand_in(policy), |cluster| cluster.spec.clone());
    // A cluster's settings name Secrets and nodes of its own site.
    match cluster {
        Some(cluster) if cluster.spec.binding() == binding => {
            spec.pod = cluster.names.pod_settings(&cluster.spec.pod_under(policy));
        }
        _ => {
            spec.pod = PodSettings::default();
            spec.jobs = None;
            if binding.is_none() {
                spec.pod.user = Some(policy.pod_user);
            }
            if backup.status.cluster_binding.as_deref() == binding {
                spec.jobs = backup.status.cluster_jobs.clone();
            }
        }
    }

    let jobs = backup.spec.jobs.clone().or(spec.jobs.take());
    spec.jobs = jobs.filter(are_allowed);
    spec
}

/// They may come from a status, which the tenant can write.
fn are_allowed(jobs: &JobSettings) -> bool {
    let in_a_spec = EtcdClusterSpec {
        jobs: Some(jobs.clone()),
        ..EtcdClusterSpec::default()
    };
    let mut faults = Faults::default();
    check_schema(&in_a_spec, &mut faults);
    jobs.check(&mut faults);
    faults.into_result().is_ok()
}

/// The spec to go by when the cluster is gone.
fn stand_in(policy: &Policy) -> EtcdClusterSpec {
    let mut spec = EtcdClusterSpec::default();
    if !policy.repositories.contains(&spec.repository)
        && let Some(allowed) = policy.repositories.first()
    {
        spec.repository = allowed.clone();
    }
    spec
}

/// It uses the etcd version that gave the snapshot, from the cluster's repository.
fn test_restore(backup: &EtcdBackup, mut spec: EtcdClusterSpec) -> RestoreWork {
    let reported = backup.status.etcd_version.as_deref().unwrap_or_default();
    if let Ok(version) = reported.parse::<Version>() {
        spec.version = version.to_string();
    }
    RestoreWork {
        etcd_image: spec.image(),
        etcd_version: spec.etcd_version(),
        from_claim: None,
        to_claim: None,
        member_resources: None,
    }
}
