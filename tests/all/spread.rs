//! The arithmetic by which the benchmarks tell a gain from luck.

#[path = "../../benches/floor/ratio.rs"]
mod ratio;

use ratio::Ratio;

#[test]
fn a_spread_leaves_out_more_rounds_as_there_are_more() {
    // The ranks are those of a sign test at 90%.
    for (rounds, expected) in [
        (1, "1.00"),
        (5, "3.00 (1.00 to 5.00)"),
        (10, "5.50 (2.00 to 9.00)"),
        (15, "8.00 (4.00 to 12.00)"),
    ] {
        let above: Vec<f64> = (1..=rounds).rev().map(f64::from).collect();
        let ratio = Ratio::of(&above, &vec![1.0; above.len()]);
        assert_eq!(ratio.to_string(), expected);
    }
}

#[test]
fn luck_alone_seldom_shows_as_a_gain_and_a_real_gain_mostly_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut gains_shown = |true_ratio: f64| {
        let mut shows = || {
            let mut noisy = |figure: f64| figure * (0.8 + 0.4 * random.f64());
            let above: Vec<f64> = (0..15).map(|_| noisy(true_ratio)).collect();
            let below: Vec<f64> = (0..15).map(|_| noisy(1.0)).collect();
            !Ratio::of(&above, &below).could_be(1.0)
        };
        (0..1000).filter(|_| shows()).count()
    };
    assert!(gains_shown(1.0) < 100);
    assert!(gains_shown(0.75) > 900);
}
