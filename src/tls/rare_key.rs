//! The private keys that Go takes and aws-lc does not: RSA of under 2048 bits or with more than two
//! primes, and ECDSA on P-224.

use p224::{
    SecretKey,
    ecdsa::{DerSignature, SigningKey, signature::hazmat::PrehashSigner},
};
use rsa::{
    BoxedUint,
    pkcs1::{self, EncodeRsaPublicKey, RsaPrivateKeyRef, UintRef},
    pkcs8::{DecodePrivateKey, PrivateKeyInfoRef},
    sha2::{Digest, Sha256},
    traits::PublicKeyParts,
};

/// Go refuses a shorter key. With a longer one, a signature would hold up other tenants' work.
const RSA_BITS: std::ops::RangeInclusive<u32> = 1024..=4096;
/// Room for any key of those sizes. No arithmetic is done on a longer one.
const LONGEST_RSA_KEY_BYTES: usize = 4096;

pub enum RareKey {
    Rsa(Box<rsa::PrivateKey>),
    P224(SigningKey),
}

impl RareKey {
    /// `der` is in PKCS #8, PKCS #1 or SEC 1.
    pub fn read(der: &[u8]) -> Option<Self> {
        read_pkcs8(der)
            .or_else(|| read_rsa(der))
            .or_else(|| read_sec1(der))
    }

    /// As a certificate has it, without the algorithm.
    pub fn public_key(&self) -> Option<Vec<u8>> {
        match self {
            Self::Rsa(key) => Some(key.as_public_key().to_pkcs1_der().ok()?.into_vec()),
            Self::P224(key) => {
                let is_compressed = false;
                let point = key.verifying_key().to_sec1_point(is_compressed);
                Some(point.as_bytes().into())
            }
        }
    }

    /// Signs with SHA-256, as a certificate is signed.
    pub fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Rsa(key) => key.pkcs1v15_sign::<Sha256>(message).ok(),
            Self::P224(key) => {
                let signature: DerSignature = key.sign_prehash(&Sha256::digest(message)).ok()?;
                Some(signature.as_bytes().into())
            }
        }
    }
}

fn read_pkcs8(der: &[u8]) -> Option<RareKey> {
    let wrapper = PrivateKeyInfoRef::try_from(der).ok()?;
    if wrapper.algorithm.oid == pkcs1::ALGORITHM_OID {
        return read_rsa(wrapper.private_key.as_bytes());
    }
    let key = SecretKey::from_pkcs8_der(der).ok()?;
    Some(RareKey::P224(key.into()))
}

fn read_sec1(der: &[u8]) -> Option<RareKey> {
    let key = SecretKey::from_sec1_der(der).ok()?;
    Some(RareKey::P224(key.into()))
}

/// The rsa crate can sign with more than two primes, but does not read such a key by itself.
fn read_rsa(der: &[u8]) -> Option<RareKey> {
    if der.len() > LONGEST_RSA_KEY_BYTES {
        return None;
    }
    let parts = RsaPrivateKeyRef::try_from(der).ok()?;
    let number = |part: UintRef| BoxedUint::from_be_slice_vartime(part.as_bytes());
    let mut primes = vec![number(parts.prime1), number(parts.prime2)];
    for other in parts.other_prime_infos.iter().flatten() {
        primes.push(number(other.prime));
    }

    let key = rsa::PrivateKey::from_components(
        number(parts.modulus),
        number(parts.public_exponent),
        number(parts.private_exponent),
        primes,
    )
    .ok()?;
    let has_right_size = RSA_BITS.contains(&key.n().bit_width());
    has_right_size.then(|| RareKey::Rsa(Box::new(key)))
}
