//! Checks the record against what exists, before anything is planned from it.
//!
//! The record, the status and each Kubernetes object can be an old copy. The claims and the members
//! outrank them. Where they disagree and one reading is safe, the record is taken forward to it.
//! Otherwise the cluster halts with a [`Doubt`], until a user accepts a choice or restores.

mod checker;
mod damage;
mod lineage;
mod membership;
mod progress;
mod stages;

pub use checker::{Doubt, Evidence};
pub use stages::{Checked, check_record};
