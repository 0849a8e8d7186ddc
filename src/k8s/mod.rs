//! What controllers share: clients with deadlines, caches, work queues, leader election, and writes
//! that touch only what they mean to. Nothing here knows of etcd, bindings or Postgres.

mod agenda;
pub mod cache;
pub mod client;
pub mod client_key;
pub mod conflicts;
pub mod controller;
pub mod drift;
pub mod error;
pub mod events;
mod held;
pub mod host;
pub mod leader;
pub mod namespace;
pub mod owned;
pub mod owner;
pub mod queue;
pub mod resource;
pub mod secret;
pub mod slow_lane;
pub mod status;
mod transport;
pub mod trim;
pub mod untyped;
pub mod warnings;
pub mod watch;
