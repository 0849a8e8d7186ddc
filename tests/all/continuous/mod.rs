//! Continuous backup, and restores to a point in time. `full::continuous` has the slower ones.

mod exactness;
mod merge;
mod outages;
mod pitfalls;
pub mod steps;
mod stores;
mod timelines;
