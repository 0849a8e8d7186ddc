//! What a schedule's plan is made from.

use crate::{
    etcd::{job::JobState, recorders::RecorderReport},
    model::{backup::EtcdBackup, cluster::EtcdCluster, reason::Cause, restore::EtcdRestore},
};

#[derive(Default)]
pub struct ScheduleObservation {
    pub runs: Vec<EtcdBackup>,
    /// `None` if it does not exist, or is being deleted.
    pub cluster: Option<EtcdCluster>,
    /// The Job that checks the store, while status says that one runs.
    pub check_job: Option<JobState>,
    /// The restores in the schedule's namespace.
    pub restores: Vec<EtcdRestore>,
    /// The continuous schedules there, if this is one.
    pub continuous_schedules: Vec<EtcdBackup>,
    pub recorder: RecorderReport,
    /// Why the recorder is not running, if it is not.
    pub recorder_problem: Option<Cause>,
    /// Why its BackupStore does not work, if it does not.
    pub store_problem: Option<Cause>,
    /// For a policy's schedule: something that its tenant cannot know, so cannot take a run's name first.
    pub run_name_salt: Option<String>,
}
