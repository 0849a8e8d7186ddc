//! Ends the restores that nobody wants any more. It runs even while the cluster is paused or halted,
//! so that a cancel is in the record before the restore's resource is gone.
//!
//! A restore goes on only while its resource asks for it. So a cancel holds even if the record misses
//! it, or is put back to before it.

use jiff::{SignedDuration, Timestamp};

use crate::{
    etcd::cluster::{observed::Observed, record::Record},
    model::{
        cluster::EtcdCluster,
        metadata::HasMetadata,
        phase::Phase,
        reason::{Cause, Reason},
        restore::{EtcdRestore, RestoreType},
    },
};

/// The bridge needs less than this to make a resource again that kubectl deleted.
const MAY_BE_MISSING_FOR: SignedDuration = SignedDuration::from_secs(15);
/// Far fewer than the record has room for, or they would push each other out.
const FAILED_RESTORES_NOTED: usize = 20;

/// Gives what to publish.
pub fn end_unwanted_restores(
    cluster: &EtcdCluster,
    record: &mut Record,
    observed: &Observed,
    restores: &[EtcdRestore],
    now: Timestamp,
) -> Vec<Cause> {
    let own: Vec<_> = restores
        .iter()
        .filter(|restore| restore.spec.cluster_name == cluster.name())
        .collect();
    let mut ended = Vec::new();

    let under_way = own.iter().filter(|restore| restore.is_under_way());
    for restore in under_way {
        if let Some(why) = restore.cancellation()
            && record.finished_restore(restore.id()).is_none()
        {
            record.fail_restore(restore.id(), &why);
            ended.push(why);
        }
    }
    if let Some(why) = why_active_restore_ends(record, observed, &own, now)
        && let Some(id) = record.restoring.as_ref().map(|active| active.id.clone())
    {
        record.fail_restore(&id, why);
        ended.push(why.into());
    }
    note_failed_restores(record, &own);

    let notice = |why| Cause::new(Reason::RestoreFailed, ended_message(why));
    ended.iter().map(String::as_str).map(notice).collect()
}

pub fn ended_message(why: &str) -> String {
    format!("the restore ended, and the cluster's data is as it was: {why}")
}

fn why_active_restore_ends(
    record: &mut Record,
    observed: &Observed,
    restores: &[&EtcdRestore],
    now: Timestamp,
) -> Option<&'static str> {
    let active = record.restoring.as_mut()?;
    if observed.member(&active.seed.name).is_marked_retired() {
        return Some("the restore had been given up");
    }
    match restores.iter().find(|restore| restore.id() == active.id) {
        Some(restore) if restore.is_under_way() => {
            active.missing_since = None;
            None
        }
        Some(restore) if restore.status.common.is_finished() => {
            Some("the restore had ended already")
        }
        _ => {
            let since = *active.missing_since.get_or_insert(now);
            (now.duration_since(since) >= MAY_BE_MISSING_FOR).then_some("the restore was cancelled")
        }
    }
}

/// A Replace that failed before the record heard of it must not run if an old copy of it comes back.
fn note_failed_restores(record: &mut Record, restores: &[&EtcdRestore]) {
    let mut failed = restores.to_vec();
    failed.retain(|restore| {
        restore.spec.restore_type == RestoreType::Replace
            && restore.status.common.phase == Phase::Failed
    });
    failed.sort_by_key(|restore| restore.status.completion_time);
    for restore in failed.iter().rev().take(FAILED_RESTORES_NOTED) {
        if record.finished_restore(restore.id()).is_none() {
            record.fail_restore(restore.id(), "the restore had failed already");
        }
    }
}
