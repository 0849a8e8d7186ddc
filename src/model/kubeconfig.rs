//! Vets a kubeconfig before any client sees it.
//!
//! A Kubernetes client runs the commands and reads the files that a kubeconfig names. So the text is
//! parsed as plain data, and a new kubeconfig is built from the allowed fields of one context.
//! No message quotes a credential.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde_json::{Map, Value, json};
use url::Url;

use super::document;

const FLATTEN: &str =
    "make a self-contained kubeconfig with `kubectl config view --flatten --minify`";
const USE_TOKEN: &str = "use a service-account token instead";

pub struct Vetted {
    /// A kubeconfig, in JSON, with one context and nothing but inline data.
    pub text: String,
    pub expires_at: Option<Timestamp>,
}

pub fn vet(bytes: &[u8], context: Option<&str>, allow_insecure: bool) -> Result<Vetted, String> {
    rebuild(bytes, context, allow_insecure)
        .map_err(|cause| format!("invalid kubeconfig format: {cause}"))
}

fn rebuild(bytes: &[u8], context: Option<&str>, allow_insecure: bool) -> Result<Vetted, String> {
    let text = document::decode(bytes)?;
    let file = document::yaml(&text)?;
    if !file.is_object() {
        let encoded = unbase64(&text)
            .is_some_and(|decoded| String::from_utf8_lossy(&decoded).contains("clusters"));
        return Err(if encoded {
            "the whole file is in base64; decode it first"
        } else {
            "it is not a kubeconfig: it has no clusters, users and contexts"
        }
        .into());
    }
    let name = choose_context(&file, context)?;
    let context = entry(&file, "context", name)?;
    let part = |part| {
        entry(
            &file,
            part,
            field(context, part).ok_or(format!("the context {name:?} names no {part}"))?,
        )
    };
    let cluster = cluster(part("cluster")?, allow_insecure)?;
    let (user, expires_at) = user(part("user")?)?;
    let rebuilt = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": "cluster", "user": "user"}}],
        "clusters": [{"name": "cluster", "cluster": cluster}],
        "users": [{"name": "user", "user": user}],
    });
    Ok(Vetted {
        text: rebuilt.to_string(),
        expires_at,
    })
}

fn field<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object
        .get(name)?
        .as_str()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

fn entries<'a>(file: &'a Value, part: &str) -> &'a [Value] {
    file.get(format!("{part}s"))
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}

fn entry<'a>(file: &'a Value, part: &str, name: &str) -> Result<&'a Value, String> {
    let found = entries(file, part)
        .iter()
        .find(|entry| field(entry, "name") == Some(name));
    found
        .and_then(|entry| entry.get(part))
        .ok_or(format!("it has no {part} named {name:?}"))
}

fn choose_context<'a>(file: &'a Value, wanted: Option<&'a str>) -> Result<&'a str, String> {
    let names: Vec<_> = entries(file, "context")
        .iter()
        .filter_map(|context| field(context, "name"))
        .collect();
    match (wanted.or(field(file, "current-context")), names.as_slice()) {
        (_, []) => Err("it has no contexts".into()),
        (Some(name), _) | (None, &[name]) => Ok(name),
        (None, _) => Err(format!(
            "it has several contexts and none is current; set spec.context to one of {}",
            names.join(", ")
        )),
    }
}

fn cluster(given: &Value, allow_insecure: bool) -> Result<Map<String, Value>, String> {
    let insecure = "the server's setting TAPESTRY_ALLOW_INSECURE_KUBECONFIGS would allow it";
    let server = field(given, "server").and_then(|server| Url::parse(server).ok());
    let server = server
        .filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or("the cluster's server is not a URL such as https://example.com:6443")?;
    if !server.username().is_empty() || server.password().is_some() || server.query().is_some() {
        return Err(format!(
            "the server's URL carries a credential or a query; {USE_TOKEN}"
        ));
    }
    if server.scheme() == "http" && !allow_insecure {
        return Err(format!(
            "the server uses plain http, which would expose the credential; use https ({insecure})"
        ));
    }
    let mut kept = Map::from_iter([(
        "server".into(),
        server.as_str().trim_end_matches('/').into(),
    )]);
    if given.get("insecure-skip-tls-verify") == Some(&Value::Bool(true)) {
        if !allow_insecure {
            return Err(format!(
                "insecure-skip-tls-verify would expose the credential; give certificate-authority-data ({insecure})"
            ));
        }
        kept.insert("insecure-skip-tls-verify".into(), true.into());
    }
    refuse_files(given, &["certificate-authority"])?;
    if let Some(pem) = inline_pem(given, "certificate-authority-data", &mut kept)? {
        certificate_end(&pem).ok_or("certificate-authority-data holds no PEM certificate")?;
    }
    if let Some(proxy) = field(given, "proxy-url") {
        Url::parse(proxy)
            .ok()
            .filter(|url| ["http", "https", "socks5"].contains(&url.scheme()))
            .ok_or("proxy-url is not an http, https or socks5 URL")?;
        kept.insert("proxy-url".into(), proxy.into());
    }
    kept.extend(
        field(given, "tls-server-name").map(|name| ("tls-server-name".into(), name.into())),
    );
    Ok(kept)
}

fn user(given: &Value) -> Result<(Map<String, Value>, Option<Timestamp>), String> {
    let refusals = [
        ("exec", "runs a command (exec), which Tapestry never does"),
        (
            "auth-provider",
            "has an auth-provider, which Tapestry never runs",
        ),
        (
            "as",
            "impersonates another (as), which Tapestry does not do",
        ),
    ];
    if let Some((_, refusal)) = refusals.iter().find(|(name, _)| {
        given
            .get(name)
            .is_some_and(|value| !value.is_null() && value != "")
    }) {
        return Err(format!("the user {refusal}; {USE_TOKEN}"));
    }
    refuse_files(given, &["tokenFile", "client-certificate", "client-key"])?;
    let mut kept = Map::new();
    let mut expires_at = None;
    if let Some(token) = unredacted(given, "token")? {
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(
                "the token has a space, a line break or another character that no token has".into(),
            );
        }
        let claims = jsonwebtoken::dangerous::insecure_decode_claims::<Value>(token).ok();
        expires_at =
            claims.and_then(|claims| Timestamp::from_second(claims.get("exp")?.as_i64()?).ok());
        kept.insert("token".into(), token.into());
    }
    match (
        inline_pem(given, "client-certificate-data", &mut kept)?,
        inline_pem(given, "client-key-data", &mut kept)?,
    ) {
        (Some(certificate), Some(key)) => {
            expires_at = Some(
                certificate_end(&certificate)
                    .ok_or("client-certificate-data holds no PEM certificate")?,
            );
            PrivateKeyDer::from_pem_slice(&key)
                .map_err(|_| "client-key-data holds no unencrypted PEM private key")?;
        }
        (None, None) if kept.is_empty() => {
            return Err(format!(
                "the user has neither a token nor a client certificate; {USE_TOKEN}"
            ));
        }
        (None, None) => {}
        _ => {
            return Err(
                "client-certificate-data and client-key-data must be given together".into(),
            );
        }
    }
    Ok((kept, expires_at))
}

fn refuse_files(given: &Value, names: &[&str]) -> Result<(), String> {
    match names.iter().find(|name| field(given, name).is_some()) {
        Some(name) => Err(format!(
            "{name} names a file, which Tapestry never reads; {FLATTEN}"
        )),
        None => Ok(()),
    }
}

fn unredacted<'a>(given: &'a Value, name: &str) -> Result<Option<&'a str>, String> {
    match field(given, name) {
        Some(mark @ ("DATA+OMITTED" | "REDACTED")) => Err(format!(
            "{name} is {mark}, as `kubectl config view` prints it; {FLATTEN}"
        )),
        value => Ok(value),
    }
}

/// Decodes a field that holds PEM in base64, and keeps it in its plainest form.
fn inline_pem(
    given: &Value,
    name: &str,
    kept: &mut Map<String, Value>,
) -> Result<Option<Vec<u8>>, String> {
    let Some(encoded) = unredacted(given, name)? else {
        return Ok(None);
    };
    let pem = unbase64(encoded).ok_or(format!("{name} is not base64"))?;
    kept.insert(name.into(), BASE64_STANDARD.encode(&pem).into());
    Ok(Some(pem))
}

fn unbase64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD
        .decode(text.split_whitespace().collect::<String>())
        .ok()
}

/// When the first certificate in a PEM file ends.
pub fn certificate_end(pem: &[u8]) -> Option<Timestamp> {
    let der = CertificateDer::from_pem_slice(pem).ok()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
    Timestamp::from_second(certificate.validity().not_after.timestamp()).ok()
}
