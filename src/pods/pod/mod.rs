//! A pod's life: handing it over, following it, and ending it.

mod create;
mod follow;
mod plan;
mod report;
#[cfg(test)]
mod simulation;
mod sync;
mod tokens;

pub use plan::is_bound_pod_of;
pub use sync::sync;
