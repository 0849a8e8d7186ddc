//! A cluster's two CAs, their rotation, and the certificates that they issue. No I/O.
//!
//! The peer CA signs nothing but the members' peer certificate, so no client can pose as a member.

mod authorities;
mod ca;
mod ca_key;
mod certificates;
mod go_rules;
mod identity;
mod invalid_ca;
mod issue;
#[cfg(test)]
mod tests;

pub use authorities::{Authorities, Hold};
pub use ca::user_ca;
pub use certificates::{CertificateRequest, Certificates};
pub use identity::Identity;
pub use invalid_ca::InvalidCa;
pub use issue::IssueError;
