//! Waiting on a condition. Every wait has a deadline, and says what it waited for when it fails.

use std::{
    fmt::Debug,
    time::{Duration, Instant},
};

use tokio::time::{MissedTickBehavior, interval};

/// The deadline of a wait.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// Calls `observe` until `check` holds of its result, and returns that result.
pub async fn until<T: Debug>(
    what: &str,
    observe: impl AsyncFn() -> T,
    check: impl Fn(&T) -> bool,
) -> T {
    let began = Instant::now();
    let mut ticks = interval(Duration::from_millis(400));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    loop {
        ticks.tick().await;
        let observed = observe().await;
        if check(&observed) {
            return observed;
        }
        assert!(
            began.elapsed() < PATIENCE,
            "gave up waiting until {what}; last seen: {observed:.3000?}"
        );
    }
}

/// Checks that something stays true for a while.
pub async fn throughout(seconds: u64, what: &str, holds: impl AsyncFn() -> bool) {
    let began = Instant::now();
    let mut ticks = interval(Duration::from_millis(500));

    while began.elapsed().as_secs() < seconds {
        ticks.tick().await;
        assert!(holds().await, "it did not stay true that {what}");
    }
}
