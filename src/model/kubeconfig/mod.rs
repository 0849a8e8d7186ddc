//! Vets a kubeconfig before any client sees it.
//!
//! A Kubernetes client runs the commands and reads the files that a kubeconfig names. So the text
//! is parsed as plain data, and a new kubeconfig is built from the allowed fields of one context.
//! No message quotes a credential.

mod cluster;
mod error;
mod fields;
mod files;
mod user;

pub use error::KubeconfigError;
pub use fields::certificate_end;
pub use files::certificates_in;
use jiff::Timestamp;
use serde_json::{Value, json};

use self::{
    cluster::VettedCluster,
    error::Defect,
    fields::{decode_base64, text_field},
    files::ReadFile,
    user::{ClientCertificate, VettedUser},
};
use super::{document, object::to_json};

pub struct Vetted {
    /// A kubeconfig, in JSON, with one context and nothing but inline data.
    pub text: String,
    /// When the credential ends, if it says so.
    pub expires_at: Option<Timestamp>,
    pub client_certificate: Option<ClientCertificate>,
}

/// `context` names the context to keep. The default is the current one, or else the only one.
pub fn vet(
    bytes: &[u8],
    context: Option<&str>,
    allow_insecure: bool,
) -> Result<Vetted, KubeconfigError> {
    let file = parse(bytes)?;
    let context_name = choose_context(&file, context)?;
    let context = find_entry(&file, "context", context_name)?;

    let cluster = referenced_entry(&file, "cluster", context, context_name)?;
    let cluster = cluster::vet(cluster, allow_insecure)?;
    let user = referenced_entry(&file, "user", context, context_name)?;
    Ok(rebuild(context_name, cluster, user::vet(user)?))
}

/// As [`vet`], for a kubeconfig on its owner's disk. `read_file` gives the files that the chosen
/// context names. Whether plain http will do is left to the server.
pub fn flatten(
    bytes: &[u8],
    context: Option<&str>,
    read_file: &ReadFile,
) -> Result<Vetted, KubeconfigError> {
    let file = parse(bytes)?;
    let names = context_names(&file);
    let context_name = match choose_context(&file, context) {
        Ok(name) if names.contains(&name) => name,
        Err(Defect::NoContexts) => return Err(Defect::NoContexts.into()),
        _ => {
            let names = names.join(", ");
            return Err(Defect::ContextNotChosen { names }.into());
        }
    };
    let context = find_entry(&file, "context", context_name)?;

    let cluster = referenced_entry(&file, "cluster", context, context_name)?;
    let allow_insecure = true;
    let cluster = cluster::vet(&files::inline(cluster, read_file)?, allow_insecure)?;
    let user = referenced_entry(&file, "user", context, context_name)?;
    let user = user::vet(&files::inline(user, read_file)?)?;
    Ok(rebuild(context_name, cluster, user))
}

fn rebuild(context_name: &str, cluster: VettedCluster, user: VettedUser) -> Vetted {
    let rebuilt = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": context_name,
        "contexts": [{"name": context_name, "context": {"cluster": "cluster", "user": "user"}}],
        "clusters": [{"name": "cluster", "cluster": to_json(&cluster)}],
        "users": [{"name": "user", "user": to_json(&user)}],
    });
    Vetted {
        text: rebuilt.to_string(),
        expires_at: user.expires_at,
        client_certificate: user.client_certificate,
    }
}

fn parse(bytes: &[u8]) -> Result<Value, Defect> {
    let text = document::decode(bytes)?;
    let file = document::yaml(&text)?;
    if file.is_object() {
        return Ok(file);
    }

    // A kubeconfig that was copied out of a Secret is still in base64, and parses as one string.
    let decoded = decode_base64(&text).unwrap_or_default();
    if String::from_utf8_lossy(&decoded).contains("clusters") {
        Err(Defect::FileInBase64)
    } else {
        Err(Defect::NotAKubeconfig)
    }
}

fn context_names(file: &Value) -> Vec<&str> {
    let contexts = entries(file, "context").iter();
    contexts
        .filter_map(|entry| text_field(entry, "name"))
        .collect()
}

fn choose_context<'a>(file: &'a Value, requested: Option<&'a str>) -> Result<&'a str, Defect> {
    let names = context_names(file);
    if names.is_empty() {
        return Err(Defect::NoContexts);
    }

    if let Some(name) = requested.or(text_field(file, "current-context")) {
        return Ok(name);
    }
    match names.as_slice() {
        &[only] => Ok(only),
        _ => Err(Defect::AmbiguousContext {
            names: names.join(", "),
        }),
    }
}

/// A kubeconfig has three sections, each a list of named entries: `contexts`, `clusters` and
/// `users`. `section` is the singular, which is also the field that holds an entry's settings.
fn entries<'a>(file: &'a Value, section: &str) -> &'a [Value] {
    match file.get(format!("{section}s")) {
        Some(Value::Array(entries)) => entries,
        _ => &[],
    }
}

/// The settings of the entry with this name.
fn find_entry<'a>(file: &'a Value, section: &'static str, name: &str) -> Result<&'a Value, Defect> {
    let entry = entries(file, section)
        .iter()
        .find(|entry| text_field(entry, "name") == Some(name));
    let settings = entry.and_then(|entry| entry.get(section));
    settings.ok_or_else(|| Defect::NoSuchEntry {
        section,
        name: name.into(),
    })
}

/// The settings of the cluster or the user that a context names.
fn referenced_entry<'a>(
    file: &'a Value,
    section: &'static str,
    context: &Value,
    context_name: &str,
) -> Result<&'a Value, Defect> {
    let Some(name) = text_field(context, section) else {
        return Err(Defect::IncompleteContext {
            context: context_name.into(),
            section,
        });
    };
    find_entry(file, section, name)
}
