//! The keys and signatures that Tapestry takes. They follow Go's, and so etcd's and Kubernetes'.
//!
//! aws-lc does nearly all the work. It refuses a few rare kinds of key that Go takes, and RustCrypto's
//! crates stand in for those alone.

mod anchor;
mod handshake_key;
mod rare_key;
mod signatures;
#[cfg(test)]
mod tests;
mod verifier;

use rustls::crypto::{CryptoProvider, aws_lc_rs};

pub use anchor::trust_anchor;
pub use handshake_key::handshake_key;
pub use rare_key::RareKey;
pub use verifier::Trusted;

pub fn provider() -> CryptoProvider {
    CryptoProvider {
        signature_verification_algorithms: signatures::algorithms(),
        key_provider: &handshake_key::Keys,
        ..aws_lc_rs::default_provider()
    }
}
