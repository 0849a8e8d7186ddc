//! Bindings and their mirrors, against real API servers.

mod certificates;
mod host_safety;
mod kubeconfigs;
mod mirror;
mod outages;
mod proxies;
pub mod steps;
