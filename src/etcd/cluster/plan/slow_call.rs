//! The calls to etcd that can take minutes. Each goes on in the background while the cluster is
//! repaired, and is named once more when it has ended, so that its result is recorded.

use super::planner::{CONTINUE, Flow, Planner, wait};
use crate::{
    etcd::cluster::{
        etcd_call::EtcdCall,
        record::{Reclaimed, Record},
    },
    model::{phase::Phase, reason::Reason, units::time_so_far},
};

pub const ADVANCING_LOG: &str =
    "having the members write a snapshot, so that etcd 3.6 replays no entry of 3.4's";

impl Planner<'_> {
    pub fn follow_slow_call(&mut self) -> Flow {
        match &self.observed.slow_call {
            None => CONTINUE,
            Some(slow) if slow.is_running => {
                let (phase, reason, message) = describe(&slow.call);
                wait(phase, reason, message + &time_so_far(slow.age))
            }
            Some(slow) => self.make_slow_call(slow.call.clone()),
        }
    }

    pub fn make_slow_call(&mut self, call: EtcdCall) -> Flow {
        self.record_after_command = self.record_after(&call);
        let (phase, reason, message) = describe(&call);
        self.call(call, phase, reason, message)
    }

    fn record_after(&self, call: &EtcdCall) -> Option<Record> {
        let mut record = self.record.clone();
        match call {
            EtcdCall::Defragment { member } => {
                record.defragmenting = None;
                record.fragmented.remove(member);
            }
            EtcdCall::Compact { revision } => {
                record.recorder_wait = None;
                record.reclaimed = Some(Reclaimed {
                    revision: *revision,
                    at: self.now,
                });
                record.fragmented.extend(self.voters_where(|_| true));
            }
            _ => return None,
        }
        Some(record)
    }
}

fn describe(call: &EtcdCall) -> (Phase, Reason, String) {
    match call {
        EtcdCall::Defragment { member } => (
            Phase::Running,
            Reason::Defragmenting,
            format!("defragmenting member {member}"),
        ),
        EtcdCall::Compact { .. } => {
            let message = "the quota is full (NOSPACE); discarding old revisions";
            (Phase::Running, Reason::Compacting, message.into())
        }
        _ => (Phase::Upgrading, Reason::Upgrading, ADVANCING_LOG.into()),
    }
}
