//! Vets a kubeconfig's cluster. What is kept names no file, and sends the credential only over
//! verified TLS unless the installation allows otherwise.

use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::{
    error::Defect,
    fields::{certificate_end, encode_base64, pem_field, refuse_files, text_field},
};

/// The only settings of a cluster that reach a client.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct VettedCluster {
    server: String,
    insecure_skip_tls_verify: Option<bool>,
    certificate_authority_data: Option<String>,
    proxy_url: Option<String>,
    tls_server_name: Option<String>,
}

pub fn vet(settings: &Value, allow_insecure: bool) -> Result<VettedCluster, Defect> {
    let server = server(settings)?;
    if server.scheme() == "http" && !allow_insecure {
        return Err(Defect::PlainHttp);
    }

    let mut insecure_skip_tls_verify = None;
    if settings.get("insecure-skip-tls-verify") == Some(&Value::Bool(true)) {
        if !allow_insecure {
            return Err(Defect::SkipsTlsVerification);
        }
        insecure_skip_tls_verify = Some(true);
    }

    Ok(VettedCluster {
        server: server.as_str().trim_end_matches('/').into(),
        insecure_skip_tls_verify,
        certificate_authority_data: certificate_authority(settings)?,
        proxy_url: proxy_url(settings)?,
        tls_server_name: text_field(settings, "tls-server-name").map(String::from),
    })
}

fn server(settings: &Value) -> Result<Url, Defect> {
    let text = text_field(settings, "server").ok_or(Defect::InvalidServer)?;
    let url = parse_url(text, &["http", "https"]).ok_or(Defect::InvalidServer)?;

    let has_credential = !url.username().is_empty() || url.password().is_some();
    if has_credential || url.query().is_some() {
        return Err(Defect::CredentialInUrl);
    }
    Ok(url)
}

fn certificate_authority(settings: &Value) -> Result<Option<String>, Defect> {
    refuse_files(settings, &["certificate-authority"])?;

    let field = "certificate-authority-data";
    let Some(pem) = pem_field(settings, field)? else {
        return Ok(None);
    };
    if certificate_end(&pem).is_none() {
        return Err(Defect::NoCertificate { field });
    }
    Ok(Some(encode_base64(&pem)))
}

fn proxy_url(settings: &Value) -> Result<Option<String>, Defect> {
    let Some(text) = text_field(settings, "proxy-url") else {
        return Ok(None);
    };
    if parse_url(text, &["http", "https", "socks5"]).is_none() {
        return Err(Defect::InvalidProxy);
    }
    Ok(Some(text.into()))
}

fn parse_url(text: &str, schemes: &[&str]) -> Option<Url> {
    let url = Url::parse(text).ok();
    url.filter(|url| schemes.contains(&url.scheme()))
}
