//! The order of the checks: which etcd cluster, which members, how far its data has come, and whether
//! the members agree on it. The first doubt ends them.

use super::checker::{Checker, Doubt, Evidence};
use crate::{
    etcd::cluster::record::Record,
    model::{high_water::HighWaterMark, reason::Cause},
};

pub struct Checked {
    pub record: Record,
    pub high_water_mark: Option<HighWaterMark>,
    pub doubt: Option<Doubt>,
    /// What was changed in the record, for events.
    pub notices: Vec<Cause>,
}

pub fn check_record(record: &Record, evidence: &Evidence) -> Checked {
    let mut checker = Checker {
        evidence,
        record: record.clone(),
        mark: evidence.high_water_mark.cloned(),
        notices: Vec::new(),
    };
    let doubt = run_checks(&mut checker).err();
    Checked {
        record: checker.record,
        high_water_mark: checker.mark,
        doubt,
        notices: checker.notices,
    }
}

fn run_checks(checker: &mut Checker) -> Result<(), Doubt> {
    checker.skip_used_numbers();
    checker.note_switched_restores();
    checker.settle_lineage()?;
    checker.recall_formation();
    checker.account_for_claims()?;
    checker.match_members();
    checker.check_cluster_id()?;
    checker.check_revision()?;
    checker.check_hashes()
}
