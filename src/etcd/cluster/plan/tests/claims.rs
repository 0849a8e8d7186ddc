//! When a claim that no member uses is kept, and when it goes.

use jiff::SignedDuration;

use super::fixture::TestCluster;
use crate::{etcd::cluster::observed::ClaimObservation, model::cluster_status::RetiredFor};

const DAY: i64 = 24 * 60;

impl TestCluster {
    fn add_claim(&mut self, name: &str) -> &mut ClaimObservation {
        let claim = self.member(name).claim.insert(ClaimObservation::default());
        claim.capacity_bytes = Some(1);
        claim
    }

    /// Steps, writes the marks that are planned, and gives the claims to delete.
    fn discards(&mut self, minutes_later: i64) -> Vec<String> {
        let step = self.step(minutes_later);
        for (name, marks) in self.object_changes().claim_marks {
            self.member(&name).claim.as_mut().unwrap().marks = marks;
        }
        step.discards
            .into_iter()
            .map(|discard| discard.claim)
            .collect()
    }
}

#[test]
fn a_claim_is_deleted_only_after_its_day_and_when_nothing_has_a_use_for_it() {
    let mut cluster = TestCluster::new();
    cluster.add_claim("unused");
    cluster.add_claim("being-read");
    cluster.add_claim("outlived").retained = true;
    cluster.observed.source_claims.insert("being-read".into());

    assert!(cluster.discards(0).is_empty());
    assert!(cluster.discards(DAY - 1).is_empty());
    assert_eq!(cluster.discards(1), ["unused"]);
}

#[test]
fn an_old_record_cannot_make_a_claim_expire() {
    let mut cluster = TestCluster::new();
    cluster.add_claim("old");
    cluster
        .record
        .retire("old", cluster.now, RetiredFor::Restore.into());
    assert!(cluster.discards(DAY).is_empty());
    assert!(cluster.discards(1).is_empty());
}

#[test]
fn no_claim_expires_while_the_cluster_has_no_quorum() {
    let mut cluster = TestCluster::new();
    cluster.add_claim("old");
    cluster.discards(0);
    cluster.observed.member_list = None;
    assert!(cluster.discards(2 * DAY).is_empty());
}

#[test]
fn a_full_quota_takes_only_a_claim_that_holds_nothing_of_its_own() {
    let mut cluster = TestCluster::new();
    cluster.step(0);
    let until = cluster.desired.keep_until;
    for (name, reason) in [("down", RetiredFor::Down), ("surplus", RetiredFor::Surplus)] {
        cluster.add_claim(name);
        cluster.record.retire(name, until, reason.into());
    }
    assert!(cluster.discards(0).is_empty());

    cluster.observed.is_over_storage_quota = true;
    assert_eq!(cluster.discards(0), ["surplus"]);
    cluster.member("surplus").claim = None;
    assert!(cluster.discards(0).is_empty());

    cluster.desired.discard_claim = Some("down".into());
    assert_eq!(cluster.discards(0), ["down"]);
}

#[test]
fn a_full_quota_spares_a_surplus_claim_once_a_restore_or_a_choice_has_changed_the_data() {
    let table = [
        ("nothing", 1, 0, true),
        ("a restore", 9, 60, false),
        ("a choice of older data", 1, 60, false),
    ];
    for (change, cluster_id, minutes_later, goes) in table {
        let mut cluster = TestCluster::new();
        cluster.step(0);
        let now = cluster.now;
        cluster.record.serving_since = Some(now + SignedDuration::from_mins(minutes_later));
        let claim = cluster.add_claim("surplus");
        claim.marks.cluster_id = Some(cluster_id);
        claim.marks.serving_since = Some(now);
        let until = cluster.desired.keep_until;
        cluster
            .record
            .retire("surplus", until, RetiredFor::Surplus.into());
        assert!(cluster.discards(0).is_empty());

        cluster.observed.is_over_storage_quota = true;
        assert_eq!(!cluster.discards(0).is_empty(), goes, "after {change}");
    }
}
