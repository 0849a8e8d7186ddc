//! Verifies a Kubernetes API server's certificate as kubectl does.
//!
//! Go differs from rustls in two ways that people meet. It ignores constraints on subjects, as
//! [`trust_anchor`] does. And it believes a certificate that is itself among the trusted ones, even if
//! that is a CA, as one from `openssl req -x509` is.

use std::path::PathBuf;

use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};

use super::{anchor::trust_anchor, signatures::algorithms};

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
            check_may_serve(certificate, now)?;
        } else {
            let roots: RootCertStore = trusted.iter().filter_map(trust_anchor).collect();
            let accepted = algorithms().all;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots,
                intermediates,
                now,
                accepted,
            )?;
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

/// A trusted certificate needs no issuer, but its dates and its purposes still hold.
fn check_may_serve(der: &[u8], now: UnixTime) -> Result<(), CertificateError> {
    let parsed = x509_parser::parse_x509_certificate(der);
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
