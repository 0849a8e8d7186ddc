//! What each recorder has last said. It changes every second, so it is kept here and not in status.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use crate::{
    agent::recording::{LogLine, Pulse, Stored, Survey},
    k8s::host::Host,
    model::{
        backup::{EtcdBackup, EtcdBackupSpec},
        cluster::EtcdCluster,
        condition::ConditionType::Archiving,
        kind::Key,
        metadata::HasMetadata,
        recovery::cluster_id_of,
    },
};

/// A recorder's log is read more often than this, and it writes there more often still.
const PULSE_LASTS: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub struct RecorderReport {
    pub pulse: Option<Pulse>,
    pub survey: Option<Survey>,
}

impl RecorderReport {
    /// Takes in the end of the recorder's log. A line that is not the recorder's is passed over.
    pub fn read(&mut self, log: &str) {
        for line in log.lines().flat_map(serde_json::from_str) {
            match line {
                LogLine::Survey(survey) => self.survey = Some(survey),
                LogLine::Pulse(mut pulse) => {
                    // A recorder that has just started does not know yet how far the last one came.
                    if let Some(last) = self.pulse.take().filter(|_| pulse.stored.is_none()) {
                        pulse.stored = last.stored;
                        pulse.confirmed_at = last.confirmed_at;
                    }
                    self.pulse = Some(pulse);
                }
            }
        }
    }

    /// How far it has come, if that is in the history of this cluster as it is now.
    pub fn stored_of(&self, cluster: &EtcdCluster) -> Option<&Stored> {
        let stored = self.pulse.as_ref()?.stored.as_ref()?;
        (Some(cluster_id_of(&stored.timeline)) == cluster.status.cluster_id.as_deref())
            .then_some(stored)
    }

    /// For how long writes may have been made that are not in the store.
    pub fn lag(&self, now: Timestamp) -> Option<SignedDuration> {
        let pulse = self.pulse.as_ref()?;
        let is_fresh = now.duration_since(pulse.at) <= PULSE_LASTS;
        let until = if is_fresh { pulse.at } else { now };
        Some(
            until
                .duration_since(pulse.confirmed_at?)
                .max(SignedDuration::ZERO),
        )
    }
}

/// By schedule.
#[derive(Default)]
pub struct Recorders(Mutex<HashMap<Key, RecorderReport>>);

impl Recorders {
    pub fn report(&self, schedule: &Key) -> RecorderReport {
        self.0.lock().get(schedule).cloned().unwrap_or_default()
    }

    pub fn read_log(&self, schedule: Key, log: &str) {
        self.0.lock().entry(schedule).or_default().read(log);
    }

    pub fn forget(&self, schedule: &Key) {
        self.0.lock().remove(schedule);
    }

    /// The revision that all of a cluster's recorders have stored. `None` if none is at work.
    pub fn recorded_revision(&self, host: &Host, cluster: &EtcdCluster) -> Option<i64> {
        let schedules = host.select::<EtcdBackupSpec>(cluster.namespace(), "", |backup| {
            backup.is_continuous && backup.is_of_cluster(cluster.name())
        });
        let revision_of =
            |schedule: &EtcdBackup| match self.report(&schedule.key()).stored_of(cluster) {
                Some(stored) => Some(stored.revision),
                // This worker has yet to read its log.
                None => schedule.status.common.is_true(Archiving).then_some(0),
            };
        schedules.iter().filter_map(revision_of).min()
    }
}
