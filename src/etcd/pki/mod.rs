//! A cluster's two CAs, their rotation, and the certificates that they issue. No I/O.
//!
//! The peer CA signs nothing but the members' peer certificate, so no client can pose as a member.

mod authorities;
mod identity;

pub use authorities::{Authorities, CertificateRequest, Certificates};
pub use identity::{Identity, InvalidCa, IssueError};
