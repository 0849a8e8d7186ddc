//! Verifies what aws-lc does, and also signatures by RSA keys of 1024 to 2047 bits, and on P-224.

use std::sync::LazyLock;

use p224::ecdsa::{DerSignature, VerifyingKey, signature::hazmat::PrehashVerifier};
use rsa::{
    pkcs1::DecodeRsaPublicKey,
    sha2::{Digest, Sha256, Sha384, Sha512},
    traits::PublicKeyParts,
};
use rustls::{
    crypto::{WebPkiSupportedAlgorithms, aws_lc_rs},
    pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id},
};

const SHORT_RSA_BITS: std::ops::Range<u32> = 1024..2048;

const P224_KEY: AlgorithmIdentifier = AlgorithmIdentifier::from_slice(&[
    0x06, 0x07, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x02, 0x01, // id-ecPublicKey
    0x06, 0x05, 0x2b, 0x81, 0x04, 0x00, 0x21, // secp224r1
]);

const P224_ALGORITHMS: [Algorithm; 3] = [
    &P224 {
        id: alg_id::ECDSA_SHA256,
        hash: |message| Sha256::digest(message).to_vec(),
    },
    &P224 {
        id: alg_id::ECDSA_SHA384,
        hash: |message| Sha384::digest(message).to_vec(),
    },
    &P224 {
        id: alg_id::ECDSA_SHA512,
        hash: |message| Sha512::digest(message).to_vec(),
    },
];

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

/// rustls wants lists that live for ever, so they are made once, and leaked.
pub(super) fn algorithms() -> WebPkiSupportedAlgorithms {
    static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
        let usual = aws_lc_rs::default_provider().signature_verification_algorithms;
        let mut for_certificates = with_short_rsa(usual.all);
        for_certificates.extend(P224_ALGORITHMS);

        let mut for_handshakes = Vec::new();
        for (scheme, algorithms) in usual.mapping {
            for_handshakes.push((*scheme, &*with_short_rsa(algorithms).leak()));
        }
        WebPkiSupportedAlgorithms {
            all: for_certificates.leak(),
            mapping: for_handshakes.leak(),
        }
    });
    *ALGORITHMS
}

/// webpki tries only the first algorithm that fits a key's type, so each one for RSA is replaced.
fn with_short_rsa(usual: &[Algorithm]) -> Vec<Algorithm> {
    let replace = |&algorithm: &Algorithm| -> Algorithm {
        if algorithm.public_key_alg_id() == alg_id::RSA_ENCRYPTION {
            Box::leak(Box::new(AnyRsa { usual: algorithm }))
        } else {
            algorithm
        }
    };
    usual.iter().map(replace).collect()
}

#[derive(Debug)]
struct AnyRsa {
    usual: Algorithm,
}

impl AnyRsa {
    fn verify_short(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
        let key = rsa::PublicKey::from_pkcs1_der(key).ok()?;
        if !SHORT_RSA_BITS.contains(&key.n().bit_width()) {
            return None;
        }
        let verdict = match self.signature_alg_id() {
            alg_id::RSA_PKCS1_SHA256 => key.pkcs1v15_verify::<Sha256>(message, signature),
            alg_id::RSA_PKCS1_SHA384 => key.pkcs1v15_verify::<Sha384>(message, signature),
            alg_id::RSA_PKCS1_SHA512 => key.pkcs1v15_verify::<Sha512>(message, signature),
            alg_id::RSA_PSS_SHA256 => key.pss_verify::<Sha256>(message, signature),
            alg_id::RSA_PSS_SHA384 => key.pss_verify::<Sha384>(message, signature),
            alg_id::RSA_PSS_SHA512 => key.pss_verify::<Sha512>(message, signature),
            _ => return None,
        };
        verdict.ok()
    }
}

impl SignatureVerificationAlgorithm for AnyRsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let verdict = self.usual.verify_signature(key, message, signature);
        verdict.or_else(|error| self.verify_short(key, message, signature).ok_or(error))
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::RSA_ENCRYPTION
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.usual.signature_alg_id()
    }
}

#[derive(Debug)]
struct P224 {
    id: AlgorithmIdentifier,
    hash: fn(&[u8]) -> Vec<u8>,
}

impl SignatureVerificationAlgorithm for P224 {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(key).map_err(|_| InvalidSignature)?;
        let signature = DerSignature::from_bytes(signature).map_err(|_| InvalidSignature)?;
        let verdict = key.verify_prehash(&(self.hash)(message), &signature);
        verdict.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        P224_KEY
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.id
    }
}
