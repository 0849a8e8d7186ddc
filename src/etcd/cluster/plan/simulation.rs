//! Runs the planner against a model of etcd and Kubernetes, under seeded faults.
//! For a longer run: `PROPTEST_CASES=20000 cargo test --lib simulation`.

mod model;

use model::{Fault, Hitch, Model};
use proptest::prelude::*;

fn fault() -> impl Strategy<Value = Fault> {
    let member = 0..9_usize;
    prop_oneof![
        20 => Just(Fault::None),
        2 => (0..4_i32).prop_map(|half| Fault::Resize(2 * half + 1)),
        2 => prop::sample::select(vec!["3.5.28", "3.5.30", model::NO_SUCH_VERSION]).prop_map(Fault::Upgrade),
        1 => member.clone().prop_map(Fault::Hang),
        1 => member.clone().prop_map(Fault::Crash),
        1 => member.clone().prop_map(Fault::Wake),
        1 => member.clone().prop_map(Fault::LoseVolume),
        1 => member.clone().prop_map(Fault::LoseNode),
        1 => member.clone().prop_map(Fault::Replace),
        1 => member.prop_map(Fault::Elect),
        1 => Just(Fault::LongWait),
    ]
}

fn hitch() -> impl Strategy<Value = Hitch> {
    prop_oneof![8 => Just(Hitch::None), 1 => (0..3_u8).prop_map(Hitch::CrashAfter), 1 => Just(Hitch::StaleRead), 1 => Just(Hitch::SlowKubelet)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, max_shrink_time: 20_000, ..Default::default() })]

    /// The model itself asserts, at each step, that none costs quorum, that there is at most one
    /// learner, and that no claim of a member is deleted.
    #[test]
    fn no_step_does_harm_and_once_faults_stop_the_cluster_converges_and_rests(size in 0..3_i32, rounds in prop::collection::vec((fault(), hitch()), 0..120)) {
        let mut model = Model::new(2 * size + 1);
        for (fault, hitch) in rounds {
            model.inflict(fault);
            model.round(hitch);
        }
        model.stop_faults();
        let is_at_rest = (0..400).any(|_| !model.round(Hitch::None));
        prop_assert!(is_at_rest, "it never comes to rest: {model:#?}");
        model.assert_converged();
        for _ in 0..3 {
            model.inflict(Fault::LongWait);
            prop_assert!(!model.round(Hitch::None), "it does not stay at rest");
        }
    }
}
