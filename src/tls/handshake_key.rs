//! The keys with which Tapestry proves itself in a TLS handshake.

use std::sync::Arc;

use rsa::{pkcs8::EncodePublicKey, sha2::Sha256};
use rustls::{
    SignatureAlgorithm, SignatureScheme,
    crypto::{KeyProvider, aws_lc_rs},
    pki_types::{PrivateKeyDer, SubjectPublicKeyInfoDer},
    sign::{Signer, SigningKey},
};

use super::rare_key::RareKey;

/// The better one first. TLS 1.3 has only that one.
const RSA_SCHEMES: [SignatureScheme; 2] = [
    SignatureScheme::RSA_PSS_SHA256,
    SignatureScheme::RSA_PKCS1_SHA256,
];

/// A key on P-224 is refused, as Go refuses it: TLS 1.3 has no scheme for that curve.
pub fn handshake_key(key: &PrivateKeyDer) -> Result<Arc<dyn SigningKey>, rustls::Error> {
    let usual = aws_lc_rs::sign::any_supported_type(key);
    if usual.is_err()
        && let Some(RareKey::Rsa(rare)) = RareKey::read(key.secret_der())
    {
        return Ok(Arc::new(RareRsaKey(rare.into())));
    }
    usual
}

#[derive(Debug)]
pub(super) struct Keys;

impl KeyProvider for Keys {
    fn load_private_key(
        &self,
        key: PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        handshake_key(&key)
    }
}

#[derive(Debug)]
struct RareRsaKey(Arc<rsa::PrivateKey>);

impl SigningKey for RareRsaKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        let mut schemes = RSA_SCHEMES.into_iter();
        let scheme = schemes.find(|scheme| offered.contains(scheme))?;
        let key = self.0.clone();
        Some(Box::new(RareRsaSigner { key, scheme }))
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        let der = self.0.as_public_key().to_public_key_der().ok()?;
        Some(der.into_vec().into())
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::RSA
    }
}

#[derive(Debug)]
struct RareRsaSigner {
    key: Arc<rsa::PrivateKey>,
    scheme: SignatureScheme,
}

impl Signer for RareRsaSigner {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let signature = match self.scheme {
            SignatureScheme::RSA_PSS_SHA256 => self.key.pss_sign::<Sha256>(message),
            _ => self.key.pkcs1v15_sign::<Sha256>(message),
        };
        signature.map_err(|error| rustls::Error::General(error.to_string()))
    }

    fn scheme(&self) -> SignatureScheme {
        self.scheme
    }
}
