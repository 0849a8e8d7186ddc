//! Progress, which never goes back and is not full before the end.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far some work has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// How much is done.
    pub done: i64,
    /// How much there is in all.
    pub total: i64,
    /// What is counted: members or bytes.
    pub unit: String,
}

impl Progress {
    pub fn of_bytes(done: i64, total: i64) -> Self {
        let unit = "bytes".into();
        Self { done, total, unit }
    }

    /// What to show of unfinished work that has come as far as `new`, after `shown` has been shown.
    pub fn after(shown: Option<Self>, new: Option<Self>) -> Option<Self> {
        let Some(mut new) = new.filter(|new| new.total > 0) else {
            return shown;
        };
        new.done = new.done.clamp(0, new.total - 1);
        match shown {
            Some(shown) if shown.done < shown.total && shown.is_beyond(&new) => Some(shown),
            _ => Some(new),
        }
    }

    /// From 0 to 99.
    pub fn percent(&self) -> i128 {
        (i128::from(self.done) * 100 / i128::from(self.total.max(1))).clamp(0, 99)
    }

    fn is_beyond(&self, other: &Self) -> bool {
        i128::from(self.done) * i128::from(other.total)
            > i128::from(other.done) * i128::from(self.total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_never_goes_back_and_is_never_full() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut shown = None;
            let mut last_share = 0.0;
            for _ in 0..10 {
                let progress = Progress {
                    done: random.i64(-1..12),
                    total: random.i64(0..10),
                    unit: "bytes".into(),
                };
                shown = Progress::after(shown, random.bool().then_some(progress));

                let shown = shown.as_ref();
                let share = shown.map_or(0.0, |shown| shown.done as f64 / shown.total as f64);
                assert!((last_share..1.0).contains(&share), "{shown:?}");
                last_share = share;
            }
        }
    }
}
