//! Lends the bound cluster's storage.
//!
//! A claim on the host gets a claim in the lent namespace, and then a volume on the host that stands for
//! that claim. A claim that has a volume is deleted only when its host volume is Released with the
//! policy `Delete`. Tapestry never makes a volume in the bound cluster, nor names one.

mod claims;
mod classes;
mod lookup;
mod plan;
mod reclaim;
mod render;
#[cfg(test)]
mod tests;

pub use claims::{is_ordered_from, sync_claim};
pub use classes::{check_class, sync_class};
pub use lookup::bound_claim_for;
pub use reclaim::sync_volume;
pub use render::{BOUND_CLASS, claim_behind};
