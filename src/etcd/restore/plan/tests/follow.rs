//! A running restore, and its end.

use serde_json::{Value, json};

use crate::{
    etcd::{
        cluster::record::{FinishedRestore, Record},
        restore::plan::{
            ending::{discards_cluster, has_ended_in},
            follow::follow,
        },
        test_resources::{NOW, cluster, condition, restore, summary},
    },
    k8s::resource::child,
    model::{
        condition::ConditionType::Ready,
        phase::Phase::{Completed, Failed, Running},
        policy::Policy,
        reason::Reason,
        restore::EtcdRestore,
    },
    snapshots,
};

fn running(restore_type: &str, restored_cluster: Option<&str>) -> EtcdRestore {
    let status = json!({"phase": "Running", "source": {}, "restoredCluster": restored_cluster});
    restore(
        "r",
        json!({"spec": {"restoreType": restore_type}, "status": status}),
    )
}

/// The record of the etcd cluster b2, in which the restore has ended.
fn ended(error: Option<&str>) -> Record {
    Record {
        cluster_id: Some(0xb2),
        finished_restores: vec![FinishedRestore {
            reached: None,
            id: "r".into(),
            error: error.map(String::from),
            undo_claim: Some("old".into()),
        }],
        ..Record::default()
    }
}

#[test]
fn a_restore_is_complete_only_when_the_restored_cluster_is_ready() {
    let table = [
        (Record::default(), json!({}), (Running, Reason::Restoring)),
        // The cluster's status is still about the replaced etcd cluster.
        (ended(None), json!({}), (Running, Reason::Restoring)),
        (
            ended(None),
            json!({"clusterID": "b2", "phase": "Restoring"}),
            (Running, Reason::Restoring),
        ),
        (
            ended(None),
            json!({"clusterID": "b2"}),
            (Completed, Reason::Completed),
        ),
        (
            ended(Some("why")),
            json!({}),
            (Failed, Reason::RestoreFailed),
        ),
    ];
    for (record, status, expected) in table {
        let cluster = cluster(json!({"status": status}));
        let restore = running("Replace", None);
        let plan = follow(
            &restore,
            Some(&cluster),
            Some(&record),
            &Policy::default(),
            NOW,
        );
        assert_eq!(summary(&plan.status.common), expected, "{status}");
        assert_eq!(plan.status.undo_claim.is_some(), record == ended(None));
        assert_eq!(plan.status.completion_time.is_some(), expected.0 != Running);
    }
}

#[test]
fn a_restore_repeats_what_its_cluster_does_or_waits_for() {
    let ready = condition("Ready", "True", "Healthy");
    let at_rest = condition("Progressing", "False", "Healthy");
    let stuck = condition("Progressing", "False", "Unschedulable");
    let table = [
        (json!([ready, at_rest]), "waiting for the cluster"),
        (json!([ready, stuck]), "because Unschedulable"),
        (
            json!([ready, condition("Progressing", "True", "Restoring")]),
            "because Restoring",
        ),
        (
            json!([stuck, condition("Stalled", "True", "InvalidSpec")]),
            "because InvalidSpec",
        ),
        (
            json!([at_rest, condition("Ready", "False", "Alarm")]),
            "because Alarm",
        ),
    ];
    for (conditions, expected) in table {
        let cluster = cluster(json!({"status": {"conditions": conditions}}));
        let plan = follow(
            &running("Replace", None),
            Some(&cluster),
            Some(&Record::default()),
            &Policy::default(),
            NOW,
        );
        let ready = plan.status.common.condition(Ready).unwrap();
        assert_eq!(ready.message, expected);
    }
}

#[test]
fn a_cluster_is_made_once_and_only_by_a_new_restore() {
    let deleted = json!({"metadata": {"deletionTimestamp": NOW}});
    let table: [(_, _, Option<Value>, _, _); 6] = [
        ("New", None, None, (Running, Reason::Starting), true),
        (
            "New",
            Some("orders"),
            None,
            (Completed, Reason::Completed),
            false,
        ),
        (
            "New",
            None,
            Some(json!({})),
            (Failed, Reason::ClusterExists),
            false,
        ),
        (
            "Replace",
            None,
            None,
            (Running, Reason::ClusterNotFound),
            false,
        ),
        (
            "Replace",
            None,
            Some(deleted.clone()),
            (Failed, Reason::ClusterDeleted),
            false,
        ),
        (
            "Replace",
            Some("orders"),
            Some(deleted),
            (Completed, Reason::Completed),
            false,
        ),
    ];
    for (restore_type, restored_cluster, patch, expected, creates) in table {
        let restore = running(restore_type, restored_cluster);
        let cluster = patch.map(cluster);
        let plan = follow(&restore, cluster.as_ref(), None, &Policy::default(), NOW);
        assert_eq!(summary(&plan.status.common), expected);
        assert_eq!(plan.create_cluster.is_some(), creates);
    }
}

#[test]
fn a_deleted_restore_waits_until_the_record_has_its_end() {
    let table = [
        (Some(Record::default()), false),
        (Some(ended(Some("cancelled"))), true),
        (None, true),
    ];
    for (record, expected) in table {
        assert_eq!(
            has_ended_in(record.as_ref(), &running("New", None)),
            expected
        );
    }
}

#[test]
fn a_restore_that_has_switched_discards_no_cluster_whose_status_and_record_are_missing() {
    let restore = running("New", Some("orders"));
    let cluster = cluster(json!({
        "metadata": {"labels": {"tapestry.io/restored-by": restore.instance()}},
        "status": null,
    }));
    assert!(!discards_cluster(&restore, &cluster, None));
}

#[test]
fn only_an_unformed_cluster_that_this_restore_made_is_discarded() {
    let restore = running("New", None);
    let instance = restore.instance();
    let table = [
        (instance.as_str(), None, None, true),
        (&instance, None, Some(Record::default()), true),
        (&instance, None, Some(ended(None)), false),
        (&instance, Some("b2"), None, false),
        ("another", None, None, false),
    ];
    for (made_by, cluster_id, record, expected) in table {
        let cluster = cluster(json!({
            "metadata": {"labels": {"tapestry.io/restored-by": made_by}},
            "status": {"clusterID": cluster_id},
        }));
        assert_eq!(
            discards_cluster(&restore, &cluster, record.as_ref()),
            expected
        );
    }
}

#[test]
fn a_restore_makes_the_cluster_in_its_snapshot() {
    snapshots::check("restored-clusters", |given| {
        let restore: EtcdRestore = snapshots::resource(&given["restore"]);
        let plan = follow(&restore, None, None, &Policy::default(), NOW);
        let cluster = plan.create_cluster.unwrap();
        vec![json!(child(
            &restore,
            &restore.spec.cluster_name,
            cluster.labels,
            &cluster.spec
        ))]
    });
}
