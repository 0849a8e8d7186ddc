//! The stored format, and the windows and choices that follow from a folder.

use super::{
    block::{Block, Encoding},
    catalog::path_in,
    choice::choose,
    folder::ManifestCache,
    reader::SegmentReader,
    revision::{Batch, KeyValue, Revision},
    segment::SegmentName,
    test_log::{Model, TIMELINE, TestLog, name, time_of},
    windows::{gaps, spans},
};
use crate::{agent::error::Error, model::recovery::Goal};

/// A block of format 1. It must be read so for good.
const FORMAT_1: &str = "\
    54415045534c4f47000000010000000000000000000000a100000000000000020000000000000002bef605b8\
    234362cf000000230a1b080210091808220e0a016b1002180220012a0176300722030a016412040807103c6c\
    8f41b138661596ec2eadf29db787bd05ebe893bbf81a5097f288c49b8c4de6";

#[tokio::test]
async fn format_1_is_written_and_read_as_it_is_documented() {
    let put = KeyValue {
        key: "k".into(),
        create_revision: 2,
        mod_revision: 2,
        version: 1,
        value: "v".into(),
        lease: 7,
    };
    let events = vec![put, KeyValue::deleted("d".into())];
    let batch = Batch {
        revisions: vec![Revision {
            number: 2,
            made_by: 9,
            made_after: 8,
            events,
        }],
        leases: [(7, 60)].into(),
    };
    let written = Block::encode(&batch, 0xa1, "key", &Encoding::default()).unwrap();
    assert_eq!(hex::encode(written.bytes), FORMAT_1);

    let file = "0000000000000000002-0000000000000000002-0000000000009-0000000000009.seg";
    let log = TestLog::new().await;
    let stored = hex::decode(FORMAT_1).unwrap();
    log.folder
        .write(&path_in(TIMELINE, file), stored.into())
        .await
        .unwrap();
    let reader =
        SegmentReader::open(&log.folder, TIMELINE, SegmentName::parse(file).unwrap()).await;
    let block = reader.unwrap().next().await.unwrap().unwrap();
    assert_eq!(block.decode(None).unwrap(), batch);
}

#[test]
fn a_file_that_is_no_segment_is_passed_over() {
    let good = name(2, 5).file();
    assert_eq!(SegmentName::parse(&good), Some(name(2, 5)));
    let huge = format!("{:019}-{}-0000000000009-0000000000009.seg", 2, i64::MAX);
    for file in [
        "head.json",
        "2-5-9-9.seg",
        &format!("{good}#1"),
        &name(5, 2).file(),
        &huge,
        "",
    ] {
        assert_eq!(SegmentName::parse(file), None, "{file}");
    }
}

#[tokio::test]
async fn any_byte_that_is_changed_or_cut_off_is_noticed_without_the_key() {
    let log = TestLog::new().await;
    let model = Model::random(3, 5);
    let pack = [log.block(&model, 2, 3).bytes, log.block(&model, 3, 5).bytes].concat();
    assert!(pack.len() < 2000);
    let check = async |timeline: &str, name: SegmentName, bytes: &[u8]| {
        log.folder
            .write(&path_in(timeline, &name.file()), bytes.to_vec().into())
            .await
            .unwrap();
        SegmentReader::check(&log.folder, timeline, name).await
    };
    assert_eq!(
        check(TIMELINE, name(2, 5), &pack)
            .await
            .unwrap()
            .last_revision,
        5
    );

    for at in 0..pack.len() {
        let mut changed = pack.clone();
        changed[at] ^= 0x40;
        for bytes in [&changed, &pack[..at]] {
            assert!(
                matches!(
                    check(TIMELINE, name(2, 5), bytes).await,
                    Err(Error::Damaged(_))
                ),
                "at {at}"
            );
        }
    }
    for (timeline, name) in [
        ("b2", name(2, 5)),
        (TIMELINE, name(1, 5)),
        (TIMELINE, name(2, 4)),
        (TIMELINE, name(2, 6)),
    ] {
        assert!(
            check(timeline, name, &pack).await.is_err(),
            "{timeline} {name:?}"
        );
    }
}

async fn log_with(segments: &[(i64, i64)], bases: &[(i64, i64)]) -> TestLog {
    let log = TestLog::new().await;
    let model = Model::random(1, 40);
    for (first, last) in segments {
        log.add_segment(&model, *first, *last).await;
    }
    for (first, last) in bases {
        log.add_base(TIMELINE, *first, *last, vec![0]).await;
    }
    log
}

#[tokio::test]
async fn a_window_begins_where_its_base_is_certain_and_ends_at_the_first_hole() {
    type Ranges = &'static [(i64, i64)];
    let table: [(Ranges, Ranges, Ranges, usize); 7] = [
        (&[(2, 9)], &[], &[], 0),
        (&[], &[(1, 1)], &[(1, 1)], 0),
        (&[(2, 9), (5, 12), (13, 20)], &[(3, 6)], &[(6, 20)], 0),
        // The base may be ahead of the log, or before its start.
        (&[(2, 9)], &[(8, 11)], &[], 0),
        (&[(5, 9)], &[(3, 6)], &[], 0),
        (&[(2, 9), (11, 20)], &[(1, 1)], &[(1, 9)], 1),
        (
            &[(2, 9), (11, 20)],
            &[(1, 1), (10, 14), (18, 18)],
            &[(1, 9), (14, 20)],
            1,
        ),
    ];
    for (segments, bases, expected, gap_count) in table {
        let catalog = log_with(segments, bases).await.catalog().await;
        let found: Vec<_> = spans(&catalog)
            .iter()
            .map(|span| (span.first_revision, span.last_revision))
            .collect();
        assert_eq!(found, expected, "{segments:?} {bases:?}");
        assert_eq!(gaps(&catalog).len(), gap_count, "{segments:?} {bases:?}");
    }
}

#[tokio::test]
async fn the_head_extends_a_quiet_window_and_shows_a_lost_ending() {
    let log = log_with(&[(2, 9)], &[(1, 1)]).await;
    log.set_head(9, time_of(500)).await;
    assert_eq!(spans(&log.catalog().await)[0].last_time, time_of(500));

    log.set_head(10, time_of(500)).await;
    let catalog = log.catalog().await;
    assert_eq!(spans(&catalog)[0].last_time, time_of(9));
    for goal in [Goal::Latest, Goal::Time(time_of(400)), Goal::Revision(10)] {
        let why = choose(&catalog, goal, None).err().unwrap();
        assert!(why.contains("before it is revision 9 at"), "{why}");
    }
}

#[tokio::test]
async fn a_base_whose_object_is_gone_or_cut_short_makes_no_window() {
    let log = log_with(&[(2, 9)], &[]).await;
    let gone = log.add_base(TIMELINE, 2, 2, vec![0; 9]).await;
    let short = log.add_base(TIMELINE, 3, 3, vec![0; 9]).await;
    log.folder.delete(&gone).await.unwrap();
    log.folder.write(&short, vec![0; 8].into()).await.unwrap();
    assert_eq!(spans(&log.catalog().await), []);
}

#[tokio::test]
async fn a_target_that_fits_unrelated_timelines_needs_one_to_be_named() {
    for (ancestors, is_related) in [(&[][..], false), (&[TIMELINE], true)] {
        let log = log_with(&[(2, 30)], &[(1, 1)]).await;
        log.begin("b2", 31, ancestors).await;
        log.add_base("b2", 32, 32, vec![0]).await;
        log.add_base("b2", 20, 20, vec![0]).await;
        let catalog = log.catalog().await;
        let chosen =
            |goal, only| choose(&catalog, goal, only).map(|choice| choice.timeline.id.as_str());

        assert_eq!(chosen(Goal::Latest, None).is_ok(), is_related);
        assert_eq!(chosen(Goal::Latest, Some(TIMELINE)), Ok(TIMELINE));
        assert!(
            chosen(Goal::Revision(20), None)
                .unwrap_err()
                .contains("set target.timeline")
        );
        assert_eq!(chosen(Goal::Revision(20), Some("b2")), Ok("b2"));
        assert_eq!(chosen(Goal::Time(time_of(25)), None), Ok(TIMELINE));
        assert_eq!(chosen(Goal::Time(time_of(32)), None), Ok("b2"));
    }
}

#[tokio::test]
async fn a_later_format_is_refused_by_its_number() {
    let log = TestLog::new().await;
    let start = serde_json::json!({"format": 2});
    log.folder
        .write_json(&path_in(TIMELINE, "timeline.json"), &start)
        .await
        .unwrap();
    let refused = log.folder.catalog(&mut ManifestCache::default()).await;
    assert!(matches!(refused, Err(Error::LaterFormat { format: 2, .. })));
}

#[tokio::test]
async fn the_latest_write_is_not_taken_from_a_log_that_a_newer_cluster_has_left_behind() {
    let log = log_with(&[(2, 30)], &[(1, 1)]).await;
    log.add_base("b2", 99, 99, vec![0]).await;
    let catalog = log.catalog().await;
    let why = choose(&catalog, Goal::Latest, None).err().unwrap();
    assert!(why.contains("b2-99.db"), "{why}");
    assert!(choose(&catalog, Goal::Latest, Some(TIMELINE)).is_ok());
}

#[tokio::test]
async fn a_timeline_carries_on_its_parents_ancestors() {
    let log = log_with(&[], &[(1, 1)]).await;
    for (id, revision, parent) in [("b2", 10, TIMELINE), ("c3", 20, "b2")] {
        log.begin(id, revision, &[parent]).await;
        log.add_base(id, revision, revision, vec![0]).await;
    }
    assert_eq!(
        choose(&log.catalog().await, Goal::Latest, None)
            .unwrap()
            .timeline
            .id,
        "c3"
    );
}

#[tokio::test]
async fn a_late_base_that_is_behind_the_log_does_not_lengthen_the_window() {
    let mut catalog = log_with(&[(2, 30)], &[(1, 1), (20, 20)])
        .await
        .catalog()
        .await;
    catalog.timelines[0].bases[1].facts.taken_at = time_of(900);
    assert_eq!(spans(&catalog)[0].last_time, time_of(30));
}

#[tokio::test]
async fn a_segment_in_a_subfolder_is_not_part_of_the_log() {
    let log = log_with(&[], &[]).await;
    let path = path_in(TIMELINE, &format!("old/{}", name(2, 5).file()));
    log.folder.write(&path, vec![0].into()).await.unwrap();
    assert_eq!(log.catalog().await.timelines[0].segments, []);
}
