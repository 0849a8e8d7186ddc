//! Runs the host's pods on a bound cluster, with their volumes, configuration and Services.
//!
//! A *host* pod is one that the host has put on a virtual Node. Its *bound* pod is the one that really
//! runs, in a namespace of the same name that the bound cluster has *lent*.
//!
//! Nothing is decided before both sides have been listed in full, and nothing is ended because of what
//! a cache lacks: that takes a fresh read. `translate` and each `plan` have no I/O.

mod admission;
mod bound_watch;
mod context;
mod copies;
mod error;
mod hold;
mod host_view;
mod host_watch;
mod lent_namespace;
mod loads;
mod marks;
mod pod;
mod runner;
mod runners;
mod state;
mod terms;
mod translate;
mod unbind;
mod uses;
mod volumes;
mod warnings;
mod work;

pub use runner::Runner;
pub use runners::Runners;
pub use state::RunnerState;
pub use terms::Terms;
pub use unbind::{holdings, let_go};
