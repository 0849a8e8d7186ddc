//! Mirrors a bound cluster's Nodes and CSINodes into the host.
//!
//! A *physical* node is a Node of the bound cluster. Its *virtual* Node is the copy on the host,
//! which has a Lease, and a CSINode while the physical node has one.
//!
//! A mirror runs only while its cluster answers, and acts only on complete lists, so an outage
//! removes nothing. It never writes to the bound cluster.

mod concurrency;
mod context;
mod delete;
mod error;
mod heartbeat;
mod nodes;
mod offer;
mod render;
mod restraint;
mod source;
mod state;
pub mod stranded_pods;
mod sync;
mod task;
mod watch;

pub use concurrency::Concurrency;
pub use delete::remove_all;
pub use nodes::MirroredNodes;
pub use offer::{NodeLending, allocatable_of};
pub use source::MirrorSource;
pub use state::MirrorState;
pub use task::Mirror;
