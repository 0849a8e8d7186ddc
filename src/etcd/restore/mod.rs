//! The EtcdRestore controller. It resolves the source once and pins the cluster that is to be
//! replaced. The cluster controller then does the work (`cluster::plan::restore`), and this one
//! reports it. A Merge or a dry run is one Job, which this controller runs itself. A restore that has
//! ended never runs again.

mod controller;
mod error;
mod one_job;
mod plan;

pub use controller::RestoreController;
