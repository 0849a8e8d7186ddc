//! What can be wrong with a CA.

use jiff::Timestamp;

#[derive(Debug, thiserror::Error)]
pub enum InvalidCa {
    #[error("tls.crt holds no PEM certificate")]
    NoCertificate,
    #[error("tls.crt cannot be read")]
    Unreadable,
    #[error("tls.key holds no unencrypted PEM private key")]
    NoKey,
    #[error(
        "tls.key is not RSA of 1024 to 8192 bits (to 4096 with more than two primes), \
         ECDSA on P-224, P-256, P-384 or P-521, or Ed25519"
    )]
    UnsupportedKey,
    #[error("a certificate in tls.crt has {0}, so etcd cannot read it")]
    UnreadableByEtcd(&'static str),
    #[error("the RSA key of tls.crt has an exponent of more than 31 bits, which etcd refuses")]
    LargeExponent,
    #[error("tls.crt is not a CA certificate")]
    NotCa,
    #[error("the key usage of tls.crt does not allow signing certificates (keyCertSign)")]
    MayNotSign,
    #[error("the extended key usage of tls.crt must allow both serverAuth and clientAuth")]
    WrongPurpose,
    #[error("tls.crt has a critical extension that etcd does not know, {0}")]
    UnknownExtension(String),
    #[error(
        "the name constraints of tls.crt are critical, and have a kind of name that etcd does not \
         know, such as a directory name"
    )]
    UnknownConstraint,
    #[error("tls.crt is not valid before {0}")]
    NotYetValid(Timestamp),
    #[error("tls.crt has expired, at {0}")]
    Expired(Timestamp),
    #[error("tls.key is not the key of tls.crt")]
    WrongKey,
    #[error("the name constraints of tls.crt do not permit {0}")]
    NameNotPermitted(String),
    #[error("a certificate that tls.crt signs does not verify: {0}")]
    DoesNotVerify(rustls::Error),
}
