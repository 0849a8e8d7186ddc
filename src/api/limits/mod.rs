//! Keeps any one caller from taking the API from the rest. docs/reference/limits.md has the
//! figures.
//!
//! hyper bounds what one connection holds. tower's concurrency limit knows nothing of callers, and
//! counts no bytes, so those bounds are here.

pub mod connections;
mod for_requests;
mod quota;
mod share;
mod turns;
mod unsent;

pub use for_requests::{LARGEST_HEAD, Limits};
pub use quota::Hold;
pub use share::Share;
pub use turns::{Turn, Work};
