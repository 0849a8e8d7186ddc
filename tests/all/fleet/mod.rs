//! etcd on a bound cluster, and more than one worker.

mod failover;
mod placement;
