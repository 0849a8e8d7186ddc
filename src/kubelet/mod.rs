//! Answers the host's API server in a kubelet's place, for the logs, exec, attach and port-forward of
//! pods on virtual Nodes.
//!
//! Each request becomes the same request to the bound cluster's API server. After an upgrade the bytes
//! are passed on unread, so any version of SPDY or WebSocket works.

mod access;
mod certificate;
mod relay;
mod route;
mod server;

pub use certificate::Signer;
pub use server::serve;
