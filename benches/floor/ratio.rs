//! The ratio of two contenders' figures, and how far luck could have moved it. No I/O.

use std::fmt;

/// The chance that a spread misses the true median is at most this, given five rounds or more.
const RISK: f64 = 0.1;

#[derive(Debug, PartialEq)]
pub struct Ratio {
    /// Of the rounds' own ratios. A machine that slows down for a while moves both sides of a round.
    pub median: f64,
    /// The bounds of the spread, which is a confidence interval of that median.
    pub low: f64,
    pub high: f64,
}

impl Ratio {
    /// Each side has one figure for each round.
    pub fn of(above: &[f64], below: &[f64]) -> Self {
        assert_eq!(above.len(), below.len(), "a round lacks a figure");
        let rounds = above.iter().zip(below);
        let mut ratios: Vec<f64> = rounds.map(|(above, below)| above / below).collect();
        ratios.sort_by(f64::total_cmp);

        let last = ratios.len() - 1;
        let left_out = outliers_left_out(ratios.len());
        Self {
            median: ratios[last / 2].midpoint(ratios[last.div_ceil(2)]),
            low: ratios[left_out],
            high: ratios[last - left_out],
        }
    }

    /// Whether luck alone could have put the median on the other side of `value`.
    pub fn could_be(&self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.2}", self.median)?;
        if self.low < self.high {
            write!(formatter, " ({:.2} to {:.2})", self.low, self.high)?;
        }
        Ok(())
    }
}

/// How many rounds at each end may lie outside the spread. Each round falls below the true median
/// as a coin falls heads, so this assumes nothing about the shape of the noise.
fn outliers_left_out(rounds: usize) -> usize {
    let mut chance_of_exactly = 0.5_f64.powi(rounds as i32);
    let mut chance_of_at_most = chance_of_exactly;
    let mut left_out = 0;
    loop {
        chance_of_exactly *= (rounds - left_out) as f64 / (left_out + 1) as f64;
        chance_of_at_most += chance_of_exactly;
        if 2.0 * chance_of_at_most > RISK {
            return left_out;
        }
        left_out += 1;
    }
}
