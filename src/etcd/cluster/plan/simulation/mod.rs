//! Runs the planner against a model of etcd and Kubernetes, under seeded faults.
//! For a longer run: `PROPTEST_CASES=20000 cargo test --lib simulation`.

mod faults;
mod infrastructure;
mod model;

use faults::{Disturbance, Interruption, disturbance, interruption};
use model::Model;
use proptest::{prelude::*, test_runner::RngSeed};

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_time: 20_000,
        ..Default::default()
    })]

    /// The model itself asserts, at each step, that none costs quorum, that there is at most one
    /// learner, and that no claim of a member is deleted.
    #[test]
    fn no_step_does_harm_and_once_faults_stop_the_cluster_converges_and_rests(
        half_size in 0..3_i32,
        rounds in prop::collection::vec((disturbance(), interruption()), 0..120),
    ) {
        let mut model = Model::new(2 * half_size + 1);
        for (disturbance, interruption) in rounds {
            model.disturb(disturbance);
            model.reconcile(interruption);
        }

        model.stop_faults();
        let is_at_rest = (0..400).any(|_| !model.reconcile(Interruption::None));
        prop_assert!(is_at_rest, "it never comes to rest: {model:#?}");
        model.assert_converged();

        for _ in 0..3 {
            model.disturb(Disturbance::LongWait);
            prop_assert!(!model.reconcile(Interruption::None), "it does not stay at rest");
        }
    }
}
