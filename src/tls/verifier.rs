//! Verifies a Kubernetes API server's certificate, with the rules of kubectl's that rustls lacks.
//!
//! Go ignores constraints on subjects, as [`trust_anchor`] does. It believes a certificate that is
//! itself among the trusted ones, even if that is a CA, as one from `openssl req -x509` is. And it asks
//! of every CA, a trusted one too, whether it may sign.

use std::{path::PathBuf, sync::Arc};

use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use x509_parser::{parse_x509_certificate, x509::X509Version};

use super::{anchor::trust_anchor, signatures::algorithms};

#[derive(Debug, thiserror::Error)]
#[error("a CA of the server's certificate is outside its dates, or may not sign for servers")]
struct UnfitCa;

/// The certificates by which a server is believed.
#[derive(Debug)]
pub enum Trusted {
    Given(Vec<CertificateDer<'static>>),
    /// It is read for each new connection, since a pod's CA changes while the pod runs.
    File(PathBuf),
}

impl Trusted {
    fn read(&self) -> Result<Vec<CertificateDer<'static>>, Error> {
        match self {
            Self::Given(certificates) => Ok(certificates.clone()),
            Self::File(path) => CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .map_err(|error| Error::General(format!("{}: {error}", path.display()))),
        }
    }
}

impl ServerCertVerifier for Trusted {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        server_name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        let trusted = self.read()?;
        if trusted.contains(certificate) {
            check_dates_and_purpose(certificate, now)?;
        } else {
            check_issuers(&parsed, intermediates, &trusted, now)?;
        }
        verify_server_name(&parsed, server_name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &algorithms())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &algorithms())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        algorithms().supported_schemes()
    }
}

/// A CA that may not sign is passed over, since a bundle may hold its successor too.
fn check_issuers(
    certificate: &ParsedCertificate,
    intermediates: &[CertificateDer],
    trusted: &[CertificateDer],
    now: UnixTime,
) -> Result<(), Error> {
    let verify_with = |is_wanted: &dyn Fn(&&CertificateDer) -> bool| {
        let anchors = trusted.iter().filter(is_wanted).filter_map(trust_anchor);
        let roots: RootCertStore = anchors.collect();
        let links: Vec<_> = intermediates.iter().filter(is_wanted).cloned().collect();
        let accepted = algorithms().all;
        verify_server_cert_signed_by_trust_anchor(certificate, &roots, &links, now, accepted)
    };
    if verify_with(&|ca| may_sign(ca, now)).is_ok() {
        return Ok(());
    }

    // The chain is refused. It remains to say whether one of those CAs is the cause.
    verify_with(&|_| true)?;
    Err(OtherError(Arc::new(UnfitCa)).into())
}

/// A certificate of version 1 has no extensions, and may be a CA.
fn may_sign(der: &[u8], now: UnixTime) -> bool {
    let Ok((_, certificate)) = parse_x509_certificate(der) else {
        return false;
    };
    let Ok(usage) = certificate.key_usage() else {
        return false;
    };
    let is_ca = certificate.is_ca() || certificate.version() == X509Version::V1;
    let signs_certificates = usage.is_none_or(|usage| usage.value.key_cert_sign());
    is_ca && signs_certificates && check_dates_and_purpose(der, now).is_ok()
}

/// These hold for a trusted certificate too, which needs no issuer.
fn check_dates_and_purpose(der: &[u8], now: UnixTime) -> Result<(), CertificateError> {
    let parsed = parse_x509_certificate(der);
    let (_, certificate) = parsed.map_err(|_| CertificateError::BadEncoding)?;

    let now = now.as_secs().cast_signed();
    if now < certificate.validity().not_before.timestamp() {
        return Err(CertificateError::NotValidYet);
    }
    if now > certificate.validity().not_after.timestamp() {
        return Err(CertificateError::Expired);
    }

    let purposes = certificate.extended_key_usage();
    match purposes.map_err(|_| CertificateError::BadEncoding)? {
        Some(purposes) if !purposes.value.server_auth && !purposes.value.any => {
            Err(CertificateError::InvalidPurpose)
        }
        _ => Ok(()),
    }
}
