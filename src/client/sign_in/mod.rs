//! Which server a command talks to, and as whom.

pub mod bearer;
pub mod browser;
pub mod config;
pub mod destination;
pub mod issuer;
