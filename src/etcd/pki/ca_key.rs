//! A CA's private key, of any kind that etcd can verify.

use rcgen::{KeyPair, PublicKeyData, SignatureAlgorithm, SigningKey};

use crate::tls::RareKey;

/// rcgen reads ML-DSA keys too, which etcd does not know.
const USUAL_ALGORITHMS: [&SignatureAlgorithm; 5] = [
    &rcgen::PKCS_RSA_SHA256,
    &rcgen::PKCS_ECDSA_P256_SHA256,
    &rcgen::PKCS_ECDSA_P384_SHA384,
    &rcgen::PKCS_ECDSA_P521_SHA512,
    &rcgen::PKCS_ED25519,
];

pub enum CaKey {
    Usual(Box<KeyPair>),
    Rare { key: RareKey, public_key: Vec<u8> },
}

impl CaKey {
    /// The format is told from the bytes, since a stored key has one PEM label whatever its format.
    pub fn read(der: &[u8]) -> Option<Self> {
        if let Ok(key) = KeyPair::try_from(der) {
            let is_known = USUAL_ALGORITHMS.contains(&key.algorithm());
            return is_known.then(|| Self::Usual(Box::new(key)));
        }
        let key = RareKey::read(der)?;
        let public_key = key.public_key()?;
        Some(Self::Rare { key, public_key })
    }
}

impl PublicKeyData for CaKey {
    fn der_bytes(&self) -> &[u8] {
        match self {
            Self::Usual(key) => key.der_bytes(),
            Self::Rare { public_key, .. } => public_key,
        }
    }

    /// rcgen writes only the signature's half of an issuer's algorithm, and that names no curve.
    fn algorithm(&self) -> &'static SignatureAlgorithm {
        match self {
            Self::Usual(key) => key.algorithm(),
            Self::Rare { key, .. } => match key {
                RareKey::Rsa(_) => &rcgen::PKCS_RSA_SHA256,
                RareKey::P224(_) => &rcgen::PKCS_ECDSA_P256_SHA256,
            },
        }
    }
}

impl SigningKey for CaKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        match self {
            Self::Usual(key) => key.sign(message),
            Self::Rare { key, .. } => key.sign(message).ok_or(rcgen::Error::RemoteKeyError),
        }
    }
}
