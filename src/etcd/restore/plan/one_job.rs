//! Plans a restore that is one Job, and touches no member: a Merge, or a dry run.

use jiff::{SignedDuration, Timestamp};

use super::{
    outcome::{Halt, RestorePlan, conclude},
    target::new_cluster_spec,
};
use crate::{
    agent::task::{MergeTask, Report, Target, Task},
    etcd::{
        cluster::{accepted::AcceptedCluster, record::hex},
        job::{JobRequest, JobState, Work},
    },
    model::{
        metadata::HasMetadata,
        pod::PodSettings,
        policy::Policy,
        reason::Reason,
        restore::{EtcdRestore, RestoreType},
        text,
    },
};

/// A Merge that has not begun by then never does. An old copy of one that ran must not overwrite what
/// has been written since, and nothing but its age tells it from a new one.
const BEGIN_WITHIN: SignedDuration = SignedDuration::from_mins(15);

#[derive(Default)]
pub struct JobObservation {
    pub state: JobState,
    /// A dry run reports the windows even if it fails.
    pub report: Report,
}

pub fn job_name(restore: &EtcdRestore) -> String {
    text::suffixed(restore.name(), &format!("{}-run", restore.instance()))
}

fn begin_by(restore: &EtcdRestore) -> Timestamp {
    let started = restore.status.start_time.unwrap_or_default();
    started.checked_add(BEGIN_WITHIN).unwrap_or(started)
}

/// `None` says to start the Job.
pub fn follow(restore: &EtcdRestore, job: JobObservation, now: Timestamp) -> Option<RestorePlan> {
    let mut status = restore.status.clone();
    status.windows = job.report.windows;
    let writes = !restore.spec.is_dry_run();
    let is_late = writes && now > begin_by(restore);

    let result = match (job.state, restore.cancellation()) {
        (JobState::Succeeded(report), _) => {
            status.reached = report.reached;
            status.keys = report.keys;
            Ok(())
        }
        (JobState::Failed { message, .. }, _) => Err(Halt::fail(Reason::RestoreFailed, message)),
        (_, Some(why)) if writes => Err(Halt::fail(
            Reason::RestoreFailed,
            format!("{why}; any keys that it had written stay"),
        )),
        (_, Some(why)) => Err(Halt::fail(Reason::RestoreFailed, why)),
        (JobState::Absent, None) if is_late => Err(too_late("it has no Job, or has lost it")),
        (JobState::Waiting(cause), None) if is_late => Err(too_late(&cause.message)),
        (JobState::Absent, None) => return None,
        (state, None) => {
            status.common.advance_progress(state.progress());
            Err(Halt::Wait(state.activity()?))
        }
    };
    Some(conclude(restore, status, result, now))
}

fn too_late(why: &str) -> Halt {
    let message = format!("a merge must begin within 15 minutes, and this one is given up: {why}");
    Halt::fail(Reason::RestoreFailed, message)
}

/// The cluster that a Merge or a dry run of a Replace is for, if it is still the one that was pinned.
pub fn check_cluster(restore: &EtcdRestore, cluster: &AcceptedCluster) -> Result<(), Halt> {
    let is_same = cluster.cluster_id.map(hex) == restore.status.replaced_cluster_id;
    if is_same && cluster.spec.binding() == restore.status.cluster_binding.as_deref() {
        return Ok(());
    }
    let message = "the cluster is no longer the one that this restore was for";
    Err(Halt::fail(Reason::Overtaken, message))
}

/// The caller adds the keys, and for a Merge the members. With no cluster, the Job runs on the host.
pub fn request(
    restore: &EtcdRestore,
    cluster: Option<&AcceptedCluster>,
    policy: &Policy,
    agent_image: &str,
) -> JobRequest {
    let spec = cluster.map_or_else(
        || new_cluster_spec(restore, policy),
        |cluster| cluster.spec.clone(),
    );
    let (pod, jobs) = match cluster {
        Some(cluster) => (
            cluster.names.pod_settings(&spec.pod_under(policy)),
            spec.jobs.clone(),
        ),
        None if spec.placement.is_none() => (spec.pod_under(policy), spec.jobs.clone()),
        // The template's settings name nodes and Secrets of another cluster.
        None => (
            PodSettings {
                user: Some(policy.pod_user),
                ..PodSettings::default()
            },
            None,
        ),
    };

    let mut task = Task::reading(&restore.status.source.clone().unwrap_or_default());
    let work = if restore.spec.restore_type == RestoreType::Merge {
        task.merge = Some(MergeTask {
            prefixes: restore.spec.prefixes.clone().unwrap_or_default(),
            is_dry_run: restore.spec.is_dry_run(),
            begin_by: begin_by(restore),
        });
        Work::Merge
    } else {
        task.target = Some(Target::of(&spec));
        Work::Inspect
    };

    let jobs = jobs.unwrap_or_default();
    JobRequest {
        name: job_name(restore),
        agent_image: agent_image.into(),
        pod: jobs.applied_to(&pod),
        resources: jobs.resources.unwrap_or_default(),
        proxy: jobs.proxy,
        task,
        work,
    }
}
