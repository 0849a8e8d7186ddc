//! What goes when a backup is deleted.

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{
    etcd::{
        backup::plan::removal::{
            RemovalError, RemovalObservation,
            RemovalStep::{DeleteJobs, StartPrune},
            plan, prune_not_started,
        },
        job::JobState,
        test_resources::{NOW, backup, location, restore, with_own_object},
    },
    k8s::controller::CleanUp,
    model::backup::EtcdBackup,
};

fn stored(policy: &str, patch: Value) -> EtcdBackup {
    let status = json!({"location": location(), "storagePath": "pvc://v/b.db", "startTime": NOW});
    let mut base = json!({"spec": {"deletionPolicy": policy}, "status": status});
    json_patch::merge(&mut base, &patch);
    with_own_object(backup("nightly", base))
}

fn observed(prune_job: JobState) -> RemovalObservation {
    RemovalObservation {
        is_prune_job_outdated: false,
        restores: Vec::new(),
        has_job_objects: prune_job != JobState::Absent,
        newest_job_created_at: (prune_job != JobState::Absent).then_some(NOW),
        prune_job,
    }
}

fn failed_prune() -> RemovalObservation {
    observed(JobState::Failed {
        message: "denied".into(),
        damaged: false,
        missing: false,
    })
}

#[test]
fn the_object_goes_only_by_the_deletion_policy_or_by_retention() {
    let table = [
        ("Retain", "true", None),
        ("Retain", "pruned", Some(StartPrune)),
        ("Delete", "true", Some(StartPrune)),
    ];
    for (policy, annotation, step) in table {
        let metadata = json!({"annotations": {"tapestry.io/delete": annotation}});
        let backup = stored(policy, json!({"metadata": metadata}));
        let plan = plan(&backup, &observed(JobState::Absent), NOW);
        assert_eq!(plan.step, step);
        assert_eq!(plan.outcome == Ok(CleanUp::Done), step.is_none());
    }
}

#[test]
fn an_object_that_a_restore_reads_stays() {
    let mut observed = observed(JobState::Absent);
    observed.restores.push(restore("r", json!({})));
    let plan = plan(&stored("Delete", json!({})), &observed, NOW);
    assert_eq!(plan.outcome, Err(RemovalError::InUse));
    assert_eq!(plan.step, None);
}

#[test]
fn an_upload_is_stopped_before_its_object_is_deleted() {
    let mut observed = observed(JobState::Absent);
    observed.has_job_objects = true;
    let plan = plan(&stored("Delete", json!({})), &observed, NOW);
    assert_eq!(plan.step, Some(DeleteJobs));
}

#[test]
fn an_object_is_forgotten_only_when_it_is_gone_or_was_never_known_to_exist() {
    let completed = stored("Delete", json!({}));
    let unfinished = stored("Delete", json!({"status": {"storagePath": null}}));
    let table = [
        (
            &completed,
            observed(JobState::Succeeded(Box::default())),
            true,
        ),
        (&completed, failed_prune(), false),
        (&unfinished, failed_prune(), true),
    ];
    for (backup, observed, forgets_object) in table {
        assert_eq!(plan(backup, &observed, NOW).forgets_object, forgets_object);
    }
}

#[test]
fn a_failed_prune_is_reported_and_tried_again_after_a_minute() {
    for (seconds, step) in [(59, None), (60, Some(DeleteJobs))] {
        let now = NOW + SignedDuration::from_secs(seconds);
        let plan = plan(&stored("Delete", json!({})), &failed_prune(), now);
        assert_eq!(
            plan.outcome,
            Err(RemovalError::PruneFailed("denied".into()))
        );
        assert_eq!(plan.step, step);
    }
}

#[test]
fn only_a_namespace_that_is_being_deleted_lets_the_object_stay_behind() {
    for (reason, is_done) in [("NamespaceTerminating", true), ("Quota", false)] {
        let refusal = json!({"code": 403, "details": {"causes": [{"reason": reason}]}});
        let error = kube::Error::Api(serde_json::from_value(refusal).unwrap());
        let backup = stored("Delete", json!({}));
        let plan = prune_not_started(&backup, &observed(JobState::Absent), &error.into(), NOW);
        assert_eq!(plan.outcome == Ok(CleanUp::Done), is_done);
    }
}

#[test]
fn a_copy_in_another_namespace_does_not_delete_the_originals_object() {
    let mut copy = stored("Delete", json!({}));
    copy.metadata.namespace = Some("staging".into());
    let plan = plan(&copy, &observed(JobState::Absent), NOW);
    assert_eq!((plan.step, plan.outcome), (None, Ok(CleanUp::Done)));
}
