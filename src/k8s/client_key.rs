//! Lets a Kubernetes client present any certificate that kubectl can.
//!
//! rustls checks that a key is its certificate's with a parser that refuses X.509 version 1, which
//! `openssl x509 -req` and MicroK8s issue. kube takes its keys from the process's provider and offers no
//! other way in, so that provider's keys do not tell their public half, and rustls skips the check.
//! [`is_key_of`] makes it instead.

use std::sync::Arc;

use rustls::{
    SignatureAlgorithm, SignatureScheme,
    crypto::{CryptoProvider, KeyProvider},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{Signer, SigningKey},
};

use crate::tls::{self, handshake_key};

pub fn provider() -> CryptoProvider {
    CryptoProvider {
        key_provider: &UncheckedKeys,
        ..tls::provider()
    }
}

/// Whether a key, in PEM, is of a kind that can make a handshake.
pub fn is_supported(key: &[u8]) -> bool {
    PrivateKeyDer::from_pem_slice(key).is_ok_and(|key| handshake_key(&key).is_ok())
}

/// Both are PEM. False too if either cannot be read.
pub fn is_key_of(key: &[u8], certificate: &[u8]) -> bool {
    let compare = || {
        let key = PrivateKeyDer::from_pem_slice(key).ok()?;
        let key = handshake_key(&key).ok()?;
        let der = CertificateDer::from_pem_slice(certificate).ok()?;
        let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
        Some(key.public_key()?.as_ref() == certificate.public_key().raw)
    };
    compare() == Some(true)
}

#[derive(Debug)]
struct UncheckedKeys;

impl KeyProvider for UncheckedKeys {
    fn load_private_key(
        &self,
        key: PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        let key = handshake_key(&key)?;
        Ok(Arc::new(UncheckedKey(key)))
    }
}

#[derive(Debug)]
struct UncheckedKey(Arc<dyn SigningKey>);

impl SigningKey for UncheckedKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_of_another_certificate_is_told_apart() {
        let make = || rcgen::generate_simple_self_signed([]).unwrap();
        let (own, other) = (make(), make());
        let key = own.signing_key.serialize_pem();
        assert!(is_key_of(key.as_bytes(), own.cert.pem().as_bytes()));
        assert!(!is_key_of(key.as_bytes(), other.cert.pem().as_bytes()));
    }
}
