//! Makes HTTP clients, and says in words why a request got no answer.

use std::{error::Error as StdError, io, sync::Arc, time::Duration};

use reqwest::{Certificate, Client, ClientBuilder, redirect};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use url::{Host, Url};

use super::error::{Error, Exit, Result};
use crate::tls::{self, Trusted};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ISSUER_TIMEOUT: Duration = Duration::from_secs(20);

/// If a `ca` is named, in PEM, no other is trusted.
pub fn for_server(url: &Url, ca: Option<&str>) -> Result<Client> {
    let mut builder = builder(url);
    if let Some(ca) = ca {
        let certificates = CertificateDer::pem_slice_iter(ca.as_bytes());
        let trusted = Trusted::Given(certificates.flatten().collect());
        let tls = rustls::ClientConfig::builder_with_provider(Arc::new(tls::provider()))
            .with_safe_default_protocol_versions()
            .map_err(Error::refused)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trusted))
            .with_no_client_auth();
        builder = builder.tls_backend_preconfigured(tls);
    }
    builder.build().map_err(cannot_build)
}

/// The issuer may be the company's or a public one, so the system's CAs are trusted beside `ca`.
pub fn for_issuer(url: &Url, ca: Option<&str>) -> Result<Client> {
    let certificates = Certificate::from_pem_bundle(ca.unwrap_or_default().as_bytes());
    builder(url)
        .tls_certs_merge(certificates.map_err(cannot_build)?)
        .timeout(ISSUER_TIMEOUT)
        .build()
        .map_err(cannot_build)
}

fn builder(url: &Url) -> ClientBuilder {
    // A redirect would take the token, or a body with credentials, to a place that nobody named.
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("tapestry/", env!("CARGO_PKG_VERSION")));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Reading the system's CAs would take longer than the request, and some images have none.
        builder = builder.tls_certs_only([]);
    }
    builder
}

fn cannot_build(error: reqwest::Error) -> Error {
    Error::refused(root_cause(&error)).at("cannot set up TLS")
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether others on the network cannot read what is sent there.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// A fault of TLS is a refusal, since trying again will not mend it.
pub fn explain(url: &Url, error: &reqwest::Error) -> Error {
    let server = url.origin().ascii_serialization();
    let explained = match causes(error).find_map(|cause| cause.downcast_ref::<rustls::Error>()) {
        Some(fault @ (rustls::Error::InvalidCertificate(_) | rustls::Error::Other(_))) => {
            Error::refused(format!("{server} is not trusted: {fault}"))
                .and("name a private CA with --ca-file or TAPESTRY_CA_FILE")
        }
        Some(fault) => Error::refused(format!("TLS with {server} failed: {fault}")),
        None => {
            let message = format!("no answer from {server}: {}", root_cause(error));
            Error::new(Exit::NoAnswer, message)
        }
    };
    explained.of_connection()
}

fn root_cause(error: &reqwest::Error) -> String {
    let last = causes(error).last();
    last.map(ToString::to_string).unwrap_or_default()
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    std::iter::successors(Some(error as &dyn StdError), |&error| {
        // An I/O error's `source` skips the error that it wraps.
        match error.downcast_ref::<io::Error>() {
            Some(error) => Some(error.get_ref()?),
            None => error.source(),
        }
    })
}
