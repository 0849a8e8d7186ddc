//! Reads a CA from its files, and checks that it can sign.

use jiff::Timestamp;
use rcgen::PublicKeyData;
use rustls::pki_types::{PrivateKeyDer, TrustAnchor, pem::PemObject};
use x509_parser::{
    certificate::X509Certificate, extensions::ParsedExtension, parse_x509_certificate,
};

use super::{
    ca_key::CaKey,
    go_rules::{check_readable, check_signer, check_validity},
    identity::{Identity, certificates_in, key_to_pem, to_pem},
    invalid_ca::InvalidCa,
};
use crate::tls::trust_anchor;

/// A CA that can sign now.
pub struct Ca {
    pub anchor: TrustAnchor<'static>,
    pub key: CaKey,
    /// As the certificate has it, byte for byte.
    pub subject: Vec<u8>,
    pub key_id: Option<Vec<u8>>,
    pub ends_at: Timestamp,
    /// The PEM certificates that lead from what it signs to a root, its own first. Empty for a root.
    pub intermediates: String,
}

/// A CA that a user brought, checked so that a mistake shows before any member depends on it.
pub fn user_ca(certificate: &str, key: &str, now: Timestamp) -> Result<Identity, InvalidCa> {
    // It is handed to clients, so a key in the same file must not go with it.
    let certificates = certificates_in(certificate);
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| InvalidCa::NoKey)?;
    let identity = Identity {
        certificate: certificates.iter().map(|der| to_pem(der)).collect(),
        key: key_to_pem(key.secret_der()),
    };
    Ca::load(&identity, now)?;
    for der in &certificates {
        let (_, parsed) = parse_x509_certificate(der).map_err(|_| InvalidCa::Unreadable)?;
        check_readable(&parsed)?;
    }
    Ok(identity)
}

impl Ca {
    /// The certificate that signs is the one whose key is there, wherever it stands in the file. If it
    /// has been renewed, it is the one that ends last.
    pub fn load(identity: &Identity, now: Timestamp) -> Result<Self, InvalidCa> {
        let key = pem::parse(&identity.key).map_err(|_| InvalidCa::NoKey)?;
        let key = CaKey::read(key.contents()).ok_or(InvalidCa::UnsupportedKey)?;
        let ders = certificates_in(&identity.certificate);
        if ders.is_empty() {
            return Err(InvalidCa::NoCertificate);
        }
        let mut chain = Vec::new();
        for der in &ders {
            let (_, parsed) = parse_x509_certificate(der).map_err(|_| InvalidCa::Unreadable)?;
            chain.push((der, parsed));
        }

        let (der, own) = chain
            .iter()
            .filter(|(_, parsed)| parsed.public_key().subject_public_key.data == key.der_bytes())
            .max_by_key(|(_, parsed)| parsed.validity().not_after)
            .ok_or(InvalidCa::WrongKey)?;
        check_signer(own)?;
        let ends_at = check_validity(own, now)?;

        let mut intermediates = String::new();
        if !is_root(own) {
            let others = chain
                .iter()
                .filter(|(other, parsed)| other != der && !is_root(parsed));
            intermediates = to_pem(der);
            intermediates.extend(others.map(|(other, _)| to_pem(other)));
        }
        Ok(Self {
            anchor: trust_anchor(der).ok_or(InvalidCa::Unreadable)?,
            key,
            subject: own.subject().as_raw().into(),
            key_id: key_id(own),
            ends_at,
            intermediates,
        })
    }
}

fn is_root(certificate: &X509Certificate) -> bool {
    certificate.subject().as_raw() == certificate.issuer().as_raw()
}

fn key_id(certificate: &X509Certificate) -> Option<Vec<u8>> {
    let mut extensions = certificate.iter_extensions();
    extensions.find_map(|extension| match extension.parsed_extension() {
        ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0.into()),
        _ => None,
    })
}
