//! A record that disagrees with the claims, the members or the high-water mark.

use jiff::Timestamp;

use super::fixture::TestCluster;
use crate::{
    etcd::cluster::{
        observed::HashComparison,
        plan::check::{Checked, Evidence, check_record},
    },
    model::{hashes::Verdict, high_water::HighWaterMark, reason::Reason},
};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

impl TestCluster {
    /// The etcd cluster 1, on the members `m-0` to `m-2`, at revision 24.
    fn marked() -> Self {
        let mut cluster = Self::default();
        for id in 0..3 {
            let name = format!("m-{id}");
            let member = cluster.start(&name, id);
            cluster.record.members.push(member);
            cluster.mark(&name, 1);
            cluster.status(&name).revision = 24;
        }
        cluster.record.serve(1, Some(at(1)));
        cluster.elect(0);
        cluster
    }

    /// An etcd cluster's ID is also the second at which it was put in service.
    fn mark(&mut self, name: &str, cluster_id: u64) {
        let marks = &mut self.member(name).claim.get_or_insert_default().marks;
        marks.cluster_id = Some(cluster_id);
        marks.serving_since = Some(at(cluster_id as i64));
    }

    fn check(&self, mark: Option<&HighWaterMark>, accepted_choice: Option<&str>) -> Checked {
        let evidence = Evidence {
            observed: &self.observed,
            high_water_mark: mark,
            prefix: "m",
            is_record_missing: false,
            accepted_choice,
            keep_until: Timestamp::MAX,
            now: at(0),
        };
        check_record(&self.record, &evidence)
    }
}

fn members(checked: &Checked) -> Vec<&str> {
    checked
        .record
        .members
        .iter()
        .map(|member| member.name.as_str())
        .collect()
}

fn damaged(checked: &Checked) -> Vec<&str> {
    let damaged = checked
        .record
        .members
        .iter()
        .filter(|member| member.damaged);
    damaged.map(|member| member.name.as_str()).collect()
}

#[test]
fn a_later_etcd_cluster_is_taken_up_unless_the_earlier_one_runs_too() {
    let mut cluster = TestCluster::marked();
    cluster.mark("m-3", 2);
    cluster.observed.stateful_sets.push("m-3".into());

    let doubt = cluster.check(None, None).doubt.unwrap();
    assert_eq!(doubt.cause.reason, Reason::DataAmbiguous);
    let chosen = cluster.check(None, Some(&doubt.choices[0].id));
    assert_eq!(members(&chosen), ["m-0", "m-1", "m-2"]);
    assert!(chosen.record.has_retired("m-3"));
    assert!(chosen.record.serving_since > Some(at(2)));

    cluster.observed.stateful_sets = vec!["m-3".into()];
    let checked = cluster.check(None, None);
    assert_eq!(checked.doubt, None);
    assert_eq!(members(&checked), ["m-3"]);
    assert_eq!(checked.record.retired.len(), 3);
    assert_eq!(checked.record.next_member, 4);
}

#[test]
fn members_that_the_record_lacks_are_taken_up_with_or_without_quorum() {
    let mut cluster = TestCluster::marked();
    cluster.record.members.truncate(1);
    assert_eq!(members(&cluster.check(None, None)).len(), 3);
    cluster.observed.member_list = None;
    assert_eq!(members(&cluster.check(None, None)).len(), 3);
}

#[test]
fn a_revision_that_went_back_halts_until_its_own_choice_is_accepted() {
    let mut cluster = TestCluster::marked();
    let mark = cluster.check(None, None).high_water_mark;
    cluster.crash("m-2");
    let mut fall = |revision, mark: &Option<HighWaterMark>, choice: Option<&str>| {
        cluster.status("m-0").revision = revision;
        cluster.status("m-1").revision = revision;
        let checked = cluster.check(mark.as_ref(), choice);
        cluster.record.serving_since = checked.record.serving_since;
        checked
    };

    let halted = fall(13, &mark, None);
    let doubt = halted.doubt.unwrap();
    assert!(doubt.cause.message.contains("from 24 to 13"));
    assert!(doubt.cause.message.contains("claimName m-2"));
    // Later writes do not hide it.
    assert_eq!(
        fall(30, &halted.high_water_mark, None).doubt,
        Some(doubt.clone())
    );

    let choice = Some(doubt.choices[0].id.as_str());
    let accepted = fall(30, &halted.high_water_mark, choice);
    assert_eq!((&accepted.doubt, damaged(&accepted)), (&None, vec!["m-2"]));
    let mark = fall(30, &accepted.high_water_mark, choice).high_water_mark;
    assert!(
        fall(13, &mark, choice).doubt.is_some(),
        "the old request answers a new halt"
    );
}

#[test]
fn a_format_1_record_may_have_moved_on_from_the_mark_during_a_rollback() {
    let mut cluster = TestCluster::marked();
    cluster.record.serving_since = None;
    for name in ["m-0", "m-1", "m-2"] {
        cluster.member(name).claim.as_mut().unwrap().marks = Default::default();
    }
    let mark = HighWaterMark::new("7".into(), at(7));
    let doubt = cluster.check(Some(&mark), None).doubt.unwrap();
    assert_eq!(doubt.cause.reason, Reason::DataWentBack);

    cluster.record.restored_from.push("7".into());
    assert_eq!(cluster.check(Some(&mark), None).doubt, None);
}

#[test]
fn an_odd_member_is_set_aside_and_a_split_halts() {
    let mut cluster = TestCluster::marked();
    let mut judge = |verdict| {
        cluster.observed.hashes = Some(HashComparison {
            cluster_id: 1,
            verdict,
        });
        let checked = cluster.check(None, None);
        cluster.record = checked.record.clone();
        checked
    };
    assert_eq!(
        judge(Verdict::Split).doubt.unwrap().cause.reason,
        Reason::Corrupt
    );
    assert!(judge(Verdict::Incomplete).doubt.is_some());
    let checked = judge(Verdict::Odd(vec!["m-1".into()]));
    assert_eq!((&checked.doubt, damaged(&checked)), (&None, vec!["m-1"]));
}
