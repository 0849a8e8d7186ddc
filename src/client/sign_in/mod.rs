//! Which server a command talks to, and as whom.

pub mod bearer;
pub mod browser;
pub mod claims;
pub mod config;
pub mod destination;
pub mod discovery;
pub mod issuer;
mod issuer_http;
