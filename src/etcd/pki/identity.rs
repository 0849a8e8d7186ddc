//! A certificate with its key, as it is stored.

use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde::{Deserialize, Serialize};

/// A certificate and its key, in PEM. Other certificates of its chain may stand beside it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

/// One value for each of the two CAs.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PerCa<T> {
    pub client: T,
    pub peer: T,
}

impl Identity {
    /// Whether both have the same certificates, however their files are laid out.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self == other || certificates_in(&self.certificate) == certificates_in(&other.certificate)
    }
}

/// Other PEM blocks, and text between them, are passed over.
pub fn certificates_in(text: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(text.as_bytes())
        .flatten()
        .collect()
}

pub fn to_pem(certificate: &[u8]) -> String {
    pem_block("CERTIFICATE", certificate)
}

pub fn key_to_pem(key: &[u8]) -> String {
    pem_block("PRIVATE KEY", key)
}

fn pem_block(label: &str, der: &[u8]) -> String {
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    pem::encode_config(&pem::Pem::new(label, der), config)
}
