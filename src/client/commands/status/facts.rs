//! All that `status` knows of a cluster.

use jiff::Timestamp;

use crate::{
    client::resource::Typed,
    model::{
        backup::EtcdBackupSpec, cluster::EtcdClusterSpec, operation::Operation, replies::Finding,
        restore::EtcdRestoreSpec,
    },
};

pub struct Facts {
    pub cluster: Typed<EtcdClusterSpec>,
    /// With its schedules and their runs.
    pub backups: Vec<Typed<EtcdBackupSpec>>,
    pub open_restores: Vec<Typed<EtcdRestoreSpec>>,
    pub open_operations: Vec<Operation>,
    /// What the members' metrics show just now, or why they could not be read.
    pub findings: Result<Vec<Finding>, String>,
    pub now: Timestamp,
}

impl Facts {
    pub fn schedules(&self) -> impl Iterator<Item = &Typed<EtcdBackupSpec>> {
        self.backups
            .iter()
            .filter(|backup| backup.spec.schedule.is_some())
    }
}
