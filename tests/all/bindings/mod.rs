//! Bindings and their mirrors, against real API servers.

mod kubeconfigs;
mod mirror;
mod outages;
mod proxies;
mod steps;
