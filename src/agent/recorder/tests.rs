//! How revisions are dated, and what is packed, deleted and asked for.

use jiff::Timestamp;

use super::{
    housekeeper::{CheckedBases, Housekeeper, Store},
    pack::pack,
    resume::find_place,
    shared::{Orders, Shared},
    tape::{Place, Reading, Tape},
    upkeep::{base_need, drop_expired_bases, packs, redundant, useless},
};
use crate::{
    agent::{
        log::{
            catalog::{Timeline, path_in},
            documents::Head,
            reader::SegmentReader,
            revision::Revision,
            segment::SegmentName,
            test_log::{Model, TIMELINE, TestLog, name, time_of},
            windows::spans,
        },
        recording::{BaseNeed, BaseOrders},
    },
    model::recovery::RecoveryGap,
};

fn tape_at(revision: i64, head: Option<Head>) -> Tape {
    Tape::new(
        Place {
            timeline: TIMELINE.into(),
            revision,
            digest: None,
            confirmed_at: time_of(0),
            head,
            base_revision: 0,
        },
        "key",
    )
}

fn read(tape: &mut Tape, revision: i64, second: i64) {
    tape.note_reading(Reading {
        revision,
        asked_at: time_of(second),
        answered_at: time_of(second + 1),
    });
}

fn receive(tape: &mut Tape, number: i64, second: i64) {
    tape.push(
        Revision {
            number,
            ..Revision::default()
        },
        time_of(second),
    );
}

#[test]
fn a_revision_is_dated_by_its_arrival_or_by_the_first_reading_that_had_it() {
    let mut tape = tape_at(1, None);
    read(&mut tape, 1, 10);
    receive(&mut tape, 2, 12);
    // The watch is held up meanwhile.
    read(&mut tape, 4, 20);
    read(&mut tape, 4, 30);
    read(&mut tape, 5, 40);
    assert_eq!(tape.place.confirmed_at, time_of(10));
    for number in 3..=5 {
        receive(&mut tape, number, 90);
    }

    let flush = tape.take();
    let second = |millis: i64| (millis - time_of(0).as_millisecond()) / 1000;
    let times: Vec<_> = flush
        .batch
        .revisions
        .iter()
        .map(|it| (second(it.made_after), second(it.made_by)))
        .collect();
    assert_eq!(times, [(10, 12), (10, 21), (10, 21), (30, 41)]);
    assert_eq!(
        flush.head,
        Head {
            revision: 5,
            time: time_of(40)
        }
    );
}

#[test]
fn a_gap_counts_only_once_the_head_shows_it_and_the_head_never_goes_back() {
    let mut tape = tape_at(
        5,
        Some(Head {
            revision: 7,
            time: time_of(7),
        }),
    );
    assert_eq!(tape.highest_revision(), 7);
    receive(&mut tape, 6, 10);
    let flush = tape.take();
    assert!(!flush.may_write_head);
    tape.note_stored(&flush, None);

    tape.skip_to(50);
    assert!(!tape.is_flushed());
    assert_eq!(tape.stored.unbroken_since, 5);
    let flush = tape.take();
    assert!(flush.may_write_head);
    tape.note_stored(&flush, None);
    assert_eq!((tape.stored.unbroken_since, tape.stored.revision), (50, 50));
}

async fn log_with(segments: &[(i64, i64)], bases: &[i64]) -> (TestLog, Timeline) {
    let log = TestLog::new().await;
    let model = Model::random(1, 40);
    for (first, last) in segments {
        log.add_segment(&model, *first, *last).await;
    }
    for revision in bases {
        log.add_base(TIMELINE, *revision, *revision, vec![0]).await;
    }
    let timeline = log.catalog().await.timelines.remove(0);
    (log, timeline)
}

#[tokio::test]
async fn a_pack_spans_no_hole_and_no_period_and_its_parts_go_once_it_has_been_read_back() {
    let segments = [
        (2, 3),
        (3, 5),
        (6, 6),
        (8, 8),
        (9, 9),
        (10, 12),
        (13, 19),
        (20, 21),
        (22, 23),
    ];
    let (log, timeline) = log_with(&segments, &[]).await;
    let planned = packs(&timeline, 10, time_of(25));
    let firsts: Vec<Vec<_>> = planned
        .iter()
        .map(|pack| pack.iter().map(|part| part.name.first_revision).collect())
        .collect();
    assert_eq!(firsts, [vec![2, 3, 6], vec![8, 9], vec![10, 13]]);

    pack(&log.folder, TIMELINE, &planned[0]).await.unwrap();
    SegmentReader::check(&log.folder, TIMELINE, name(2, 6))
        .await
        .unwrap();
    let timeline = log.catalog().await.timelines.remove(0);
    assert_eq!(
        redundant(&timeline, |segment| segment.name != name(2, 6)),
        []
    );
    assert_eq!(
        redundant(&timeline, |_| true),
        [name(2, 3), name(3, 5), name(6, 6)]
    );
    assert_eq!(packs(&timeline, 10, time_of(25)).len(), 2);
}

#[tokio::test]
async fn trimming_keeps_the_log_from_the_oldest_base_on_and_spares_an_unrelated_cluster() {
    let (log, _) = log_with(&[(2, 5), (6, 10), (11, 20)], &[1, 10, 15]).await;
    log.begin("b2", 2, &[]).await;
    log.add_base("b2", 3, 3, vec![0]).await;
    let mut catalog = log.catalog().await;
    assert_eq!(useless(&catalog.timelines[0]), []);

    let orders = BaseOrders {
        oldest: Some("a1-10.db".into()),
        ..BaseOrders::default()
    };
    drop_expired_bases(&mut catalog, &orders, Some(TIMELINE));
    assert_eq!(useless(catalog.timeline(TIMELINE).unwrap()), [name(2, 5)]);
    assert_eq!(catalog.timeline("b2").unwrap().bases.len(), 1);
}

#[tokio::test]
async fn a_base_is_wanted_for_a_new_log_a_gap_a_long_log_and_new_users() {
    let need = async |segments: &[(i64, i64)], bases: &[i64], users| {
        base_need(&log_with(segments, bases).await.1, users)
    };
    assert_eq!(need(&[], &[], None).await, Some(BaseNeed::Uncovered));
    assert_eq!(
        need(&[(2, 5), (7, 9)], &[1], None).await,
        Some(BaseNeed::Uncovered)
    );
    assert_eq!(need(&[(2, 5), (7, 9)], &[6], None).await, None);
    assert_eq!(need(&[(2, 5)], &[30], Some("off/1")).await, None);
    assert_eq!(
        need(&[(2, 5)], &[1], Some("off/2")).await,
        Some(BaseNeed::UsersChanged)
    );

    let (_, mut timeline) = log_with(&[(2, 5), (6, 9)], &[1]).await;
    timeline.segments[1].stamp.bytes = 2 << 30;
    assert_eq!(base_need(&timeline, None), Some(BaseNeed::LongLog));
    timeline.segments[1].stamp.bytes = 1;
    timeline.segments[1].name.last_revision = 3_000_000;
    assert_eq!(base_need(&timeline, None), Some(BaseNeed::LongLog));
}

#[tokio::test]
async fn a_restart_trusts_only_the_head_for_its_time_and_knows_how_far_the_bases_are() {
    let (log, _) = log_with(&[(2, 20)], &[1, 35]).await;
    let orders = orders_for(&log);
    let now = Reading {
        revision: 30,
        asked_at: time_of(100),
        answered_at: time_of(100),
    };
    for (head_time, confirmed) in [(5, 5), (500, 1)] {
        log.set_head(20, time_of(head_time)).await;
        let place = find_place(&orders, TIMELINE, now, None).await.unwrap();
        assert_eq!(
            (place.revision, place.confirmed_at),
            (20, time_of(confirmed))
        );
        assert_eq!(Tape::new(place, "key").highest_revision(), 35);
    }
    let next = find_place(&orders, TIMELINE, now, Some(TIMELINE))
        .await
        .unwrap();
    assert_eq!((next.timeline.as_str(), next.revision), ("a1-2", 30));
}

fn orders_for(log: &TestLog) -> Orders {
    Orders {
        folder: log.folder.clone(),
        encoding: Default::default(),
        members: None,
        recording: Default::default(),
    }
}

#[tokio::test]
async fn a_new_recorder_offers_neither_a_known_gap_nor_a_base_that_changes() {
    let (log, _) = log_with(&[(2, 5), (6, 9), (10, 12)], &[1, 11]).await;
    log.folder
        .write(&path_in(TIMELINE, &name(6, 9).file()), vec![0].into())
        .await
        .unwrap();
    let mut orders = orders_for(&log);
    let gap = RecoveryGap {
        timeline: TIMELINE.into(),
        after_revision: 5,
        ..RecoveryGap::default()
    };
    orders.recording.known_gaps = vec![gap];
    let keeper = Housekeeper {
        shared: &Shared::new(orders_for(&log)),
        orders: &orders,
    };
    let mut bases = CheckedBases::default();
    let mut window_ends = async || {
        let mut catalog = log.catalog().await;
        keeper.mark_damaged_segments(&mut catalog).await.unwrap();
        keeper
            .drop_altered_bases(&mut catalog, &mut bases)
            .await
            .unwrap();
        Vec::from_iter(spans(&catalog).iter().map(|span| span.last_revision))
    };

    assert_eq!(window_ends().await, [5, 12]);
    log.folder.write("a1-11.db", vec![1].into()).await.unwrap();
    assert_eq!(window_ends().await, [5]);
    log.folder.write("a1-11.db", vec![0].into()).await.unwrap();
    assert_eq!(window_ends().await, [5, 12]);
}

#[tokio::test]
async fn a_damaged_pack_is_made_again_and_its_parts_stay_until_then() {
    let log = TestLog::new().await;
    let model = Model::random(1, 9);
    // Only a period that is over is packed, so these are dated in the past.
    let path = |first, last| {
        let name = SegmentName {
            first_time: Timestamp::UNIX_EPOCH,
            last_time: Timestamp::UNIX_EPOCH,
            ..name(first, last)
        };
        path_in(TIMELINE, &name.file())
    };
    for (first, last) in [(2, 5), (6, 9)] {
        log.folder
            .write(&path(first, last), log.block(&model, first, last).bytes)
            .await
            .unwrap();
    }
    log.folder.write(&path(2, 9), vec![0].into()).await.unwrap();

    let keeper = Housekeeper {
        shared: &Shared::new(orders_for(&log)),
        orders: &orders_for(&log),
    };
    let mut steps = Vec::new();
    for _ in 0..5 {
        let mut catalog = log.catalog().await;
        keeper.mark_damaged_segments(&mut catalog).await.unwrap();
        let step = keeper
            .keep_up(&catalog, catalog.timeline(TIMELINE), false)
            .await;
        steps.push((catalog.timelines[0].segments.len(), step.ok()));
    }
    let changed = || Some(Store::Changed);
    assert_eq!(
        steps,
        [
            (3, changed()),
            (3, None),
            (2, changed()),
            (3, changed()),
            (1, Some(Store::AsListed))
        ]
    );
}
