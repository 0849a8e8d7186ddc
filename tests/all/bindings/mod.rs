//! Bindings and their mirrors, against real API servers.

mod certificates;
mod corrections;
mod host_safety;
mod kubeconfigs;
mod many;
mod mirror;
mod outages;
mod proxies;
pub mod steps;
