//! Holds today's binary to every release in `tests/releases`.
//!
//! What a release offered must still be offered, and what it stored must still be read.
//! Additions pass.

mod chart;
mod crds;
mod fixtures;
mod help;
mod labels;
mod openapi;
mod schema;

#[cfg(feature = "sandbox")]
mod backups;
#[cfg(feature = "sandbox")]
mod database;
#[cfg(feature = "sandbox")]
mod metrics;
#[cfg(feature = "sandbox")]
mod resources;
#[cfg(feature = "sandbox")]
mod superset;
