//! Regains access to members whose CA has expired, or could never be used.
//!
//! They keep their quorum, since the peer CA is another. But they read the client CA only when they
//! start, and until then Tapestry cannot ask them anything. No client can connect either, so restarting
//! them one at a time would spare nobody.

use super::planner::{CONTINUE, Flow, Planner, wait_for};
use crate::{etcd::cluster::record::MemberConfig, model::phase::Phase};

impl Planner<'_> {
    pub fn report_lockout(&self) -> Flow {
        match &self.desired.lockout {
            Some(cause) => wait_for(Phase::Failed, cause.clone()),
            None => CONTINUE,
        }
    }

    /// A restore's seed is locked out too, so this comes before a restore.
    pub fn regain_access(&mut self) -> Flow {
        if !self.desired.is_recovering_ca || self.desired.doubt.is_some() {
            return CONTINUE;
        }

        let members: Vec<_> = self.record.members_and_seed().cloned().collect();
        for member in members {
            // Any other change could be a mistake, so it waits for an ordinary roll.
            let config = MemberConfig {
                ca_epoch: self.desired.config.ca_epoch.clone(),
                ..member.config.clone()
            };
            let view = self.view();
            let runs_new_ca = member.config == config && view.runs_its_config(&member);
            if !runs_new_ca && view.observation(&member).status.is_none() {
                self.restart_with(&member, &config)?;
            }
        }
        CONTINUE
    }
}
