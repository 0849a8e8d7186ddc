//! From a host pod to its bound pod, and from that pod's status back. No I/O.
//!
//! The bound pod is built only from the fields that `allowed` lets through, so whatever a tenant
//! writes, it is within the Pod Security level `baseline`. Every name in it is one that Tapestry gave.

mod allowed;
mod baseline;
mod changes;
mod downward;
mod pod;
mod references;
mod status;
#[cfg(test)]
mod tests;
mod tokens;

pub use changes::patch_for;
pub use pod::{Placement, bound_pod, check_fields};
pub use references::{claims_of, sources_of};
pub use status::{ended_status, has_started, is_finished, refused_status, running_status};
pub use tokens::{token_key, token_requests};
