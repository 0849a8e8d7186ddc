//! Acts on a comparison of the members' hashes.

use super::checker::{Checker, Doubt};
use crate::model::{
    hashes::Verdict,
    reason::{Cause, Reason},
};

impl Checker<'_> {
    pub fn check_hashes(&mut self) -> Result<(), Doubt> {
        let hashes = self.evidence.observed.hashes.as_ref();
        let comparison = hashes.filter(|hashes| Some(hashes.cluster_id) == self.record.cluster_id);
        match comparison.map(|comparison| &comparison.verdict) {
            None | Some(Verdict::Incomplete) => {}
            Some(Verdict::Same | Verdict::MostAgree) => self.record.diverged = false,
            Some(Verdict::Split) => self.record.diverged = true,
            Some(Verdict::Odd(members)) => {
                self.record.diverged = false;
                self.set_aside(members);
            }
        }
        if !self.record.diverged {
            return Ok(());
        }

        let message = "the members' data differs, and no majority agrees, so nothing is changed; bring \
                       back any member that is down, or make an EtcdRestore of the type Replace, from a \
                       backup or from the claim of the member that you trust";
        Err(Doubt {
            cause: Cause::new(Reason::Corrupt, message),
            choices: Vec::new(),
            allows_restore: true,
        })
    }

    /// Takes members out of the client Service, and has them replaced.
    pub fn set_aside(&mut self, names: &[String]) {
        for member in &mut self.record.members {
            if names.contains(&member.name) && !member.damaged {
                member.damaged = true;
                let message = format!(
                    "the data of member {} differs from the others'; replacing it, and keeping its claim",
                    member.name
                );
                self.notices.push(Cause::new(Reason::DataDiffers, message));
            }
        }
    }
}
